"""Arithmetic on sparse tensors, cutting and packing them, and sets and counts."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import (
    ANY,
    COMPLEX,
    INDICES,
    NUMBERS,
    SIGNED_INTEGERS,
    WIDE_FLOATS,
    Draw,
    DType,
    Outputs,
    Tensor,
    constant,
    op,
)

MOVABLE = [*ANY, tf.string]


def _longs(values: object) -> Tensor:
    return constant(values, tf.int64)


def _another(d: Draw, shape: list[int]) -> list[int]:
    """The same shape, or now and then one that differs in its first size or its rank."""
    return d.mistake(shape, [shape[0] + 1, *shape[1:]], [*shape, 1])


def add(d: Draw) -> Outputs:
    shape, dtype = d.shape(1, 3), d.choice([*WIDE_FLOATS, *SIGNED_INTEGERS, *COMPLEX])
    threshold = constant(d.mistake(d.choice([0, 1]), [1]), dtype.real_dtype)
    a, b = d.sparse(shape, dtype), d.sparse(_another(d, shape), dtype)
    total = op("SparseAdd", *a, *b, threshold)
    upstream = constant(d.values([250], dtype), dtype)[: tf.size(total[1])]
    return [*total, *op("SparseAddGrad", upstream, a[0], b[0], total[0])]


def extremum(d: Draw) -> Outputs:
    shape, dtype = d.shape(1, 3), d.choice(NUMBERS)
    operands = *d.sparse(shape, dtype), *d.sparse(_another(d, shape), dtype)
    d.skip_gradients()  # TensorFlow has none.
    return op("SparseSparse" + d.choice(["Maximum", "Minimum"]), *operands)


def with_dense(d: Draw) -> Outputs:
    shape, dtype = d.shape(1, 3, empty=0), d.choice(NUMBERS)
    name = d.choice(["Add", "Mul", "Div"])
    x = d.sparse(shape, dtype, is_sorted=False)
    dense = d.tensor(d.mistake(d.broadcastable(shape), [*shape[:-1], 7], [2, *shape]), dtype, 1, 3)
    if name == "Add":
        d.skip_gradients()  # TensorFlow has none.
    return op("SparseDenseCwise" + name, *x, dense)


def add_to_dense(d: Draw) -> Outputs:
    shape, dtype, index = d.shape(1), d.choice([*NUMBERS, *COMPLEX]), d.choice(INDICES)
    points, values, sizes = d.sparse(shape, dtype, is_sorted=False)
    points = tf.cast(points + d.mistake(0, 9, -9), index)
    b = d.tensor(_another(d, shape), dtype)
    return op("SparseTensorDenseAdd", points, values, tf.cast(sizes, index), b)


def reduce(d: Draw) -> Outputs:
    shape, name = d.shape(1, empty=0), d.choice(["Sum", "Max", "SumSparse", "MaxSparse"])
    x = d.sparse(shape, d.choice(NUMBERS + COMPLEX * ("Sum" in name)), is_sorted=False)
    axes = d.mistake(d.axes(len(shape)), [len(shape)], [-len(shape) - 1])
    return op("SparseReduce" + name, *x, constant(axes, tf.int32), d.flip())


def softmax(d: Draw) -> Outputs:
    shape = d.mistake(d.shape(2, empty=0), [4])
    return op("SparseSoftmax", *d.sparse(shape, d.choice([*WIDE_FLOATS, tf.float16])))


def concat(d: Draw) -> Outputs:
    shape, dtype = d.shape(1, 3), d.choice(MOVABLE)
    axis, parts = d.axis(len(shape)), []
    for _ in range(d.integer(2, 3)):
        shape[axis] = d.integer(0, 3)
        parts.append(d.sparse(_another(d, shape), dtype, is_sorted=False))
    return op("SparseConcat", *map(list, zip(*parts, strict=True)), d.mistake(axis, 5, -6))


def slice_(d: Draw) -> Outputs:
    shape = d.shape(1, 3)
    start, size = d.integers([len(shape)], 0, 2), d.integers([len(shape)], 0, 6)
    x = d.sparse(shape, d.choice(MOVABLE), is_sorted=False)
    return op("SparseSlice", *x, _longs(start), _longs(d.mistake(size, size - 7, [*size, 1])))


def split(d: Draw) -> Outputs:
    shape = d.shape(1, 3, empty=0)
    axis = d.axis(len(shape))
    count = d.mistake(d.integer(1, shape[axis]), shape[axis] + 1)
    x = d.sparse(shape, d.choice(MOVABLE), is_sorted=False)
    return op("SparseSplit", _longs(d.mistake(axis, 3, -4)), *x, count)


def fill_empty_rows_grad(d: Draw) -> Outputs:
    size = d.integer(0, 6)
    places = d.random.permutation(size)[: d.integer(0, size)] + d.mistake(0, 6)
    name = d.choice(["Sparse", "Ragged"]) + "FillEmptyRowsGrad"
    return op(name, _longs(places), d.tensor([size], d.choice(NUMBERS + COMPLEX), 0, 3))


def dense_matmul(d: Draw) -> Outputs:
    rows, depth, columns = d.shape(3, 3)
    turns_a, turns_b = d.flip(), d.flip()
    shapes = [rows, depth][:: -1 if turns_a else 1], [d.mistake(depth, 9), columns]
    a = d.tensor(shapes[0], d.choice([tf.float32, tf.float32, tf.bfloat16]))
    b = d.tensor(shapes[1][:: -1 if turns_b else 1], d.choice([tf.float32, tf.bfloat16]))
    return op("SparseMatMul", a, b, turns_a, turns_b, d.flip(), d.flip())


def serialize(d: Draw) -> Outputs:
    dtype, form, rank = d.choice(MOVABLE), d.choice([tf.string, tf.variant]), d.integer(1, 3)
    batch = d.shape(0, 2, empty=0)
    ranks = [d.mistake(rank, rank + 1) for _ in range(min(int(np.prod(batch)), 2))]
    items = [op("SerializeSparse", *d.sparse(d.shape(n, n), dtype), form) for n in ranks]
    packed = tf.stack([d.choice(items) for _ in range(int(np.prod(batch)))])
    packed = tf.reshape(packed, [*batch, 3])
    whole = op("DeserializeSparse", packed, d.mistake(dtype, tf.uint16))
    return [*whole, packed] if form == tf.string else whole


def serialize_many(d: Draw) -> Outputs:
    dtype, x_shape = d.choice(MOVABLE), d.mistake(d.shape(2), [3])
    x = d.sparse(x_shape, dtype, is_sorted=d.mistake(True, False))
    if d.flip(0.3):
        return op("DeserializeSparse", op("SerializeManySparse", *x, tf.variant), dtype)
    packed = op("SerializeManySparse", *x)
    damaged = tf.strings.substr(packed, 0, 3)
    return [packed, *op("DeserializeManySparse", d.mistake(packed, damaged, packed[:, :2]), dtype)]


def tensors_map(d: Draw) -> Outputs:
    dtype, name = d.choice(MOVABLE), tf.get_default_graph().get_name_scope()
    many = op("AddManySparseToTensorsMap", *d.sparse(d.shape(2, 2, empty=0), dtype), "", name)
    one = op("AddSparseToTensorsMap", *d.sparse(d.shape(1, 1), dtype), "", name)
    handles = tf.concat([[one + d.mistake(0, 99)], many[::-1]], 0)
    return op("TakeManySparseFromTensorsMap", handles, dtype, "", name)


def _set_dtype(d: Draw) -> DType:
    return d.choice([*SIGNED_INTEGERS, tf.uint8, tf.uint16, tf.string])


def set_operation(d: Draw) -> Outputs:
    batch, dtype, validates = d.shape(1, 2), _set_dtype(d), d.flip()
    forms = d.choice([["Dense", "Dense"], ["Dense", "Sparse"], ["Sparse", "Sparse"]])
    operands = []
    for form in forms:
        shape = [*_another(d, batch), d.integer(0, 6)]
        is_sorted = d.mistake(True, False) or not validates
        operands += (
            d.sparse(shape, dtype, is_sorted) if form == "Sparse" else [d.tensor(shape, dtype)]
        )
    operation = d.mistake(d.choice(["a-b", "b-a", "intersection", "union", "Union"]), "a+b")
    return op("To".join(forms) + "SetOperation", *operands, operation, validates)


def set_size(d: Draw) -> Outputs:
    shape = d.mistake(d.shape(2), [3])
    return op("SetSize", *d.sparse(shape, _set_dtype(d), is_sorted=d.mistake(True, False)))


def _weights(d: Draw, shape: list[int], is_binary: bool) -> Tensor:
    dtype = d.choice([*WIDE_FLOATS, *INDICES])
    shape = [0] if is_binary or d.flip() else d.mistake(shape, [shape[0] + 1, *shape[1:]])
    return constant(d.values(shape, dtype), dtype)


def _counted(d: Draw, form: str, index: DType) -> tuple[list[Tensor], list[int]]:
    """The inputs that hold the numbers, and the shape of the numbers."""
    if form == "Dense":
        shape = d.mistake(d.shape(1, 2, empty=0), [2, 2, 2])
        return [constant(d.integers(shape, d.mistake(0, -1), 6), index)], shape
    if form == "Ragged":
        splits = d.splits(d.integer(1, 4))
        numbers = constant(d.integers([splits[-1]], d.mistake(0, -1), 6), index)
        return [_longs(splits + d.mistake(0, 1)), numbers], [splits[-1]]
    points, values, sizes = d.sparse(d.shape(1, 2, empty=0), index)
    return [points, tf.abs(values) * 2, sizes], [points.shape[0]]


def bincount(d: Draw) -> Outputs:
    form, index, is_binary = d.choice(["Sparse", "Ragged"]), d.choice(INDICES), d.flip(0.3)
    inputs, shape = _counted(d, form, index)
    size = constant(d.mistake(d.integer(1, 7), -1), index)
    weights = _weights(d, shape, is_binary)
    if form == "Sparse":  # TensorFlow does not count its weights.
        weights = weights[: shape[0]]
    return op(form + "Bincount", *inputs, size, weights, is_binary)


def count(d: Draw) -> Outputs:
    form, is_binary = d.choice(["Dense", "Sparse", "Ragged"]), d.flip(0.3)
    inputs, shape = _counted(d, form, d.choice(INDICES))
    limits = d.integer(-1, 9), d.choice([-1, d.integer(0, 9)])
    return op(
        form + "CountSparseOutput", *inputs, _weights(d, shape, is_binary), is_binary, *limits
    )
