"""Ragged tensors, and the crossing of features."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import ANY, INDICES, WIDE_FLOATS, Array, Draw, DType, Outputs, Tensor, constant, op

MOVABLE = [*ANY, tf.string]


def _levels(d: Draw, rows: int, count: int) -> list[Array]:
    levels: list[Array] = []
    for _ in range(count):
        levels.append(d.splits(levels[-1][-1] if levels else rows))
    return levels


def _ragged(d: Draw, rows: int, count: int, dtype: DType) -> tuple[list[Tensor], Tensor]:
    levels, index = _levels(d, rows, count), d.choice(INDICES)
    values = d.tensor([levels[-1][-1] if levels else rows, *d.shape(0, 2)], dtype)
    return [constant(level, index) for level in levels], values


def _spoiled(d: Draw, splits: list[Tensor]) -> list[Tensor]:
    """Now and then, with a level that points past the next."""
    return d.mistake(splits, [*splits[:-1], splits[-1] + 1], [splits[0][:0], *splits[1:]])


def gather(d: Draw) -> Outputs:
    rows, count, shape = d.integer(1, 4), d.integer(1, 3), d.shape(0, 2)
    splits, values = _ragged(d, rows, count, d.choice(MOVABLE))
    indices = d.index(d.integers(shape, 0, rows - 1) + d.mistake(0, rows, -rows))
    return op("RaggedGather", _spoiled(d, splits), values, indices, count + len(shape) - 1)


def range_(d: Draw) -> Outputs:
    rows, dtype = d.integer(0, 4), d.choice([*WIDE_FLOATS, *INDICES])
    shapes = [d.mistake(d.choice([[], [rows]]), [7], [1, 1]) for _ in range(3)]
    deltas = d.values(shapes[2], dtype, 1, 3) * d.mistake(d.choice([1, -1]), 0)
    ends = [constant(d.values(shape, dtype, -9, 9), dtype) for shape in shapes[:2]]
    return op("RaggedRange", *ends, constant(deltas, dtype), d.choice(INDICES))


def to_sparse(d: Draw) -> Outputs:
    splits, values = _ragged(d, d.integer(0, 4), d.integer(1, 3), d.choice(MOVABLE))
    return op("RaggedTensorToSparse", _spoiled(d, splits), values)


def to_dense(d: Draw) -> Outputs:
    rows, dtype, index = d.integer(0, 4), d.choice(MOVABLE), d.choice(INDICES)
    levels, item = _levels(d, rows, d.integer(1, 3)), d.shape(0, 2, empty=0)
    kinds = [d.choice(["ROW_SPLITS", "VALUE_ROWIDS"]) for _ in levels]
    parts = [
        level if kind == "ROW_SPLITS" else np.repeat(np.arange(len(level) - 1), np.diff(level))
        for level, kind in zip(levels, kinds, strict=True)
    ]
    if kinds[0] == "VALUE_ROWIDS":
        parts, kinds = [rows, *parts], ["FIRST_DIM_SIZE", *kinds]
    sizes = [*d.integers([len(levels) + 1], -1, 4), *(d.choice([-1, size]) for size in item)]
    shape = d.index(d.mistake(d.choice([-1, sizes]), [*sizes, 1]))
    values = d.tensor([levels[-1][-1], *item], dtype)
    default_shape = d.mistake(d.broadcastable(item), [*item, 7])
    if 0 < len(default_shape) < len(item):
        d.skip_refusal()  # TensorFlow's shape function lines the two up from the left.
    default = d.tensor(default_shape, dtype)
    partitions = [constant(part, index) for part in parts]
    return op("RaggedTensorToTensor", shape, values, default, partitions, kinds)


def fill_empty_rows(d: Draw) -> Outputs:
    rows, dtype = d.integer(1, 5), d.choice(MOVABLE)
    ids = d.integers([d.integer(0, 6)], 0, rows - 1) + d.mistake(0, rows, -rows)
    values, default = d.tensor([len(ids)], dtype), d.tensor(d.mistake([], [1]), dtype)
    return op("RaggedFillEmptyRows", constant(ids, tf.int64), values, rows, default)


def through_variants(d: Draw) -> Outputs:
    count, dtype, by_rows = d.integer(1, 3), d.choice(MOVABLE), d.flip()
    splits, values = _ragged(d, d.integer(1, 4), count, dtype)
    packed = op("RaggedTensorToVariant", splits, values, by_rows)
    inner = d.mistake(d.choice([-1, count - by_rows]), count + 1)
    wanted = d.mistake(dtype, tf.uint16), splits[0].dtype
    return op("RaggedTensorFromVariant", packed, inner, count, *wanted)


def stack_of_variants(d: Draw) -> Outputs:
    count, dtype, batch, item = d.integer(0, 2), d.choice(MOVABLE), d.shape(1, 2, 0), d.shape(0, 1)
    variants = []
    for _ in range(int(np.prod(batch))):
        rows = d.integer(0, 3)
        levels = _levels(d, rows, count)
        values = d.tensor([levels[-1][-1] if levels else rows, *item], dtype)
        splits = [constant(level, tf.int64) for level in levels]
        variants.append(op("RaggedTensorToVariant", splits, values, False))
    packed = tf.reshape(tf.stack(variants), batch)
    if len(batch) > 1:
        d.skip_gradients()  # TensorFlow has none.
    return op("RaggedTensorFromVariant", packed, count, count + len(batch), dtype)


def map_rows(d: Draw) -> Outputs:
    dtype = d.choice(WIDE_FLOATS)
    levels = _levels(d, d.integer(1, 4), d.integer(1, 2))
    x = tf.RaggedTensor.from_nested_row_splits(
        d.tensor([levels[-1][-1]], dtype), levels, validate=False
    )
    spec = tf.RaggedTensorSpec([None] * len(levels), dtype, ragged_rank=len(levels) - 1)

    def mapped(rows: Tensor) -> Tensor:
        return tf.map_fn(lambda row: (row * row)[1:], rows, fn_output_signature=spec)

    y = tf.function(mapped, autograph=False)(x)
    return [y.flat_values, *y.nested_row_splits]


def _feature_dtype(d: Draw) -> DType:
    return d.choice([tf.int64, tf.string])


def _sparse_columns(d: Draw, rows: int, least: int) -> list[list[Tensor]]:
    shapes = [d.mistake([rows, d.integer(1, 4)], [rows, 1, 1]) for _ in range(d.integer(least, 2))]
    columns = [d.sparse(shape, _feature_dtype(d)) for shape in shapes]
    return [[column[part] for column in columns] for part in range(3)]


def _dense_columns(d: Draw, rows: int, dtypes: list[DType]) -> list[Tensor]:
    shapes = [[d.mistake(rows, rows + 1), d.integer(1, 2)] for _ in range(d.integer(0, 2))]
    return [d.tensor(shape, d.choice(dtypes)) for shape in shapes]


def sparse_cross(d: Draw) -> Outputs:
    rows, form = d.integer(0, 4), d.choice(["", "V2", "Hashed"])
    is_strong, buckets = d.flip(), d.choice([0, 7, 10**9])
    # TensorFlow crashes on a strong hash of dense integers.
    dtypes = [tf.string] if form == "Hashed" and is_strong else [tf.string, tf.int64]
    columns = *_sparse_columns(d, rows, least=1), _dense_columns(d, rows, dtypes)
    if form == "V2":
        return op("SparseCrossV2", *columns, d.mistake(d.choice(["", "+"]), ["+"]))
    if form == "Hashed":
        salt = constant(d.integers([2], -(2**62), 2**62), tf.int64)
        return op("SparseCrossHashed", *columns, buckets, is_strong, salt)
    dtype = _feature_dtype(d)
    hashing = dtype == tf.int64, buckets, d.integer(-(2**62), 2**62)
    return op("SparseCross", *columns, *hashing, dtype, tf.int64)


def ragged_cross(d: Draw) -> Outputs:
    rows, dtype = d.integer(0, 4), _feature_dtype(d)
    levels = [d.splits(rows) for _ in range(d.integer(1, 2))]
    ragged = [d.tensor([level[-1]], _feature_dtype(d)) for level in levels]
    sparse, dense = _sparse_columns(d, rows, 0), _dense_columns(d, rows, [tf.string, tf.int64])
    kinds = "R" * len(ragged) + "S" * len(sparse[0]) + "D" * len(dense)
    order = "".join(d.random.permutation(list(kinds))) + d.mistake("", "S", "X")
    hashing = dtype == tf.int64, d.choice([0, 7, 10**9]), d.integer(0, 2**62)
    index = d.choice(INDICES)  # TensorFlow crashes unless all splits have one dtype.
    splits = [constant(level, index) for level in levels]
    return op("RaggedCross", ragged, splits, *sparse, dense, order, *hashing, dtype, index)
