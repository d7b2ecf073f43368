"""Ops on segments and on sparse tensors."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import (
    ANY,
    COMPLEX,
    FLOATS,
    INDICES,
    NUMBERS,
    WIDE_FLOATS,
    Array,
    Draw,
    Outputs,
    constant,
    op,
)


def _entries(d: Draw, shape: list[int]) -> Array:
    """Distinct coordinates, in no order."""
    return d.random.permutation(np.argwhere(d.random.random(shape) < 0.4))


def segment(d: Draw) -> Outputs:
    shape = d.shape(1, 3)
    ids = d.index(np.sort(d.integers(shape[:1], 0, 4)))
    name = "Segment" + d.choice(["Sum", "Mean", "Prod", "Max", "Min"])
    return op(name, d.tensor(shape, d.choice(NUMBERS), 0, 3), ids)


def unsorted_segment(d: Draw) -> Outputs:
    shape, count = d.shape(1, 3), d.integer(1, 5)
    ids = d.index(d.integers(shape[: d.integer(1, len(shape))], -1, count - 1))
    name = "UnsortedSegment" + d.choice(["Sum", "Prod", "Max", "Min"])
    return op(name, d.tensor(shape, d.choice(NUMBERS), 0.5, 1.3), ids, d.index(count))


def sparse_segment(d: Draw) -> Outputs:
    shape, count = d.shape(1, 3, empty=0), d.integer(0, 9)
    rows = d.index(d.integers([count], 0, shape[0] - 1))
    inputs = [d.tensor(shape, d.choice(FLOATS)), rows, d.index(np.sort(d.integers([count], 0, 4)))]
    name = "SparseSegment" + d.choice(["Sum", "Mean", "SqrtN"])
    if count == 0:
        d.skip_gradients()  # TensorFlow's is then uninitialised memory.
    if d.flip():
        return op(name + "WithNumSegments", *inputs, d.index(d.integer(5, 7)))
    return op(name, *inputs, sparse_gradient=d.flip())


def sparse_segment_grad(d: Draw) -> Outputs:
    shape, count, rows = d.shape(1, 3, empty=0), d.integer(1, 9), d.integer(1, 6)
    indices = d.index(d.integers([count], 0, rows - 1))
    ids = d.index(np.sort(d.integers([count], 0, shape[0] - 1)))
    name = "SparseSegment" + d.choice(["Sum", "Mean", "SqrtN"]) + d.choice(["Grad", "GradV2"])
    return op(name, d.tensor(shape, d.choice(FLOATS)), indices, ids, rows)


def bincount(d: Draw) -> Outputs:
    shape, size, dtype = d.shape(1, 2), d.integer(1, 6), d.choice([*WIDE_FLOATS, *INDICES])
    values, is_binary = d.integers(shape, 0, 7), d.flip(0.3)
    weights = constant(d.values([0] if is_binary or d.flip() else shape, dtype), dtype)
    if d.flip(0.3):
        return op("Bincount", constant(values, tf.int32), size, weights)
    index = d.choice(INDICES)
    inputs = constant(values, index), constant(size, index), weights
    return op("DenseBincount", *inputs, binary_output=is_binary)


def fill_empty_rows(d: Draw) -> Outputs:
    shape, dtype = d.shape(1, 3), d.choice(ANY)
    points = _entries(d, shape)
    inputs = constant(points, tf.int64), d.tensor([len(points)], dtype), constant(shape, tf.int64)
    return op("SparseFillEmptyRows", *inputs, d.tensor([], dtype))


def reorder(d: Draw) -> Outputs:
    shape = d.shape(1, 3, empty=0)
    points = _entries(d, shape)
    values = d.tensor([len(points)], d.choice(ANY))
    return op("SparseReorder", constant(points, tf.int64), values, constant(shape, tf.int64))


def reshape(d: Draw) -> Outputs:
    shape = d.shape(1, empty=0)
    wanted = d.random.permutation(shape)[: d.integer(1, len(shape))]
    wanted[d.axis(len(wanted))] = -1
    return op(
        "SparseReshape", *(constant(x, tf.int64) for x in (_entries(d, shape), shape, wanted))
    )


def matmul(d: Draw) -> Outputs:
    rows, depth, columns = d.shape(3, 3, empty=0)
    adjoint_a, adjoint_b, dtype = d.flip(), d.flip(), d.choice([*FLOATS, *COMPLEX, tf.int32])
    shape = [depth, rows] if adjoint_a else [rows, depth]
    points = _entries(d, shape)
    a = d.index(points), d.tensor([len(points)], dtype, -1, 1), constant(shape, tf.int64)
    b = d.tensor([columns, depth] if adjoint_b else [depth, columns], dtype, -1, 1)
    return op("SparseTensorDenseMatMul", *a, b, adjoint_a=adjoint_a, adjoint_b=adjoint_b)
