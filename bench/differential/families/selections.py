"""Ops that pick elements by their values, and those that change a part of a copy."""

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.compiler.tf2xla.python import xla

from ..draw import (
    ANY,
    COMPLEX,
    FLOATS,
    INDICES,
    NUMBERS,
    WIDE_FLOATS,
    Draw,
    Outputs,
    constant,
    op,
)


def unique(d: Draw) -> Outputs:
    shape, dtype = d.shape(1, 3), d.choice([*NUMBERS, tf.bool, tf.string])
    x = constant(
        d.values(shape, dtype, 0, 1) if dtype == tf.string else d.integers(shape, 0, 1), dtype
    )
    axis = d.mistake([d.axis(len(shape))], [], [3], [0, 0])
    return op(d.choice(["UniqueV2", "UniqueWithCountsV2"]), x, d.index(axis), d.choice(INDICES))


def unravel(d: Draw) -> Outputs:
    dims, dtype = d.shape(1), d.choice(INDICES)
    offsets = d.integers(d.shape(0, 1, empty=0), 0, int(np.prod(dims)) - 1) + d.mistake(0, 999)
    return op("UnravelIndex", constant(offsets, dtype), constant(dims, dtype))


def histogram(d: Draw) -> Outputs:
    dtype = d.choice([*WIDE_FLOATS, *INDICES])
    ends = d.mistake([d.integer(-4, 0), d.integer(1, 4)], [1, 1], [1, 2, 3])
    x, bins = constant(d.values(d.shape(), dtype, -5, 5), dtype), d.mistake(d.integer(1, 7), 0, -1)
    return op("HistogramFixedWidth", x, constant(ends, dtype), bins, d.choice(INDICES))


def nth_element(d: Draw) -> Outputs:
    shape = [*d.shape(0, 2), d.integer(1, 7)]
    n = d.mistake(d.integer(0, shape[-1] - 1), -1, shape[-1])
    return op("NthElement", d.tensor(shape, d.choice(NUMBERS)), n, d.flip())


def approximate_equal(d: Draw) -> Outputs:
    shape, dtype = d.shape(), d.choice(WIDE_FLOATS)
    x, y = d.tensor(shape, dtype), d.tensor(d.mistake(shape, [*shape, 2]), dtype)
    return op("ApproximateEqual", x, y, d.choice([0.0, 0.5, 2.0]))


def sum_and_stack(d: Draw) -> Outputs:
    shape, dtype, count = d.shape(0, 3, empty=0), d.choice(NUMBERS + COMPLEX), d.integer(1, 3)
    xs = [d.tensor([1, *shape], dtype, 0, 3) for _ in range(count)]
    xs += d.mistake([], [d.tensor([1, 7, *shape], dtype, 0, 3)])
    if d.flip():
        return op("AccumulateNV2", xs, [1, *shape])
    return op("ParallelConcat", xs, [len(xs), *shape])


def change_rows(d: Draw) -> Outputs:
    shape, dtype, count = d.shape(1, 3, empty=0), d.choice(NUMBERS), d.integer(0, 4)
    # TensorFlow writes into its input, so that must be a tensor of its own.
    x = op("DeepCopy", d.tensor(shape, dtype)) if d.flip() else op("Empty", shape, dtype, True)
    rows = constant(d.integers([count], -7, 7), tf.int32)
    updates = d.tensor([d.mistake(count, 5), *shape[1:]], dtype)
    return op("Inplace" + d.choice(["Update", "Add", "Sub"]), x, rows, updates)


def scatter_add(d: Draw) -> Outputs:
    shape, dtype, count = d.shape(1, 3, empty=0), d.choice(NUMBERS + COMPLEX), d.integer(0, 4)
    depth = d.integer(1, len(shape))
    points = d.random.integers(0, shape[:depth], [count, depth]) + d.mistake(0, 9)
    updates = d.tensor([count, *shape[depth:]], dtype)
    return op("ScatterNdNonAliasingAdd", d.tensor(shape, dtype), d.index(points), updates)


def update_slice(d: Draw) -> Outputs:
    shape, dtype, index = d.shape(1, 3), d.choice([*ANY, tf.string]), d.choice(INDICES)
    begin, end = d.integers([2, len(shape)], -5, 5)
    steps = [d.choice([-2, -1, 1, 1, 2]) for _ in shape]
    sizes = list(np.empty(shape)[tuple(map(slice, begin, end, steps))].shape)
    value = d.tensor(
        d.mistake(d.choice([sizes, d.broadcastable(sizes)]), [9] if all(sizes) else []), dtype
    )
    bounds = [constant(x, index) for x in (begin, end, d.mistake(steps, [0] * len(shape)))]
    return op("TensorStridedSliceUpdate", d.tensor(shape, dtype), *bounds, value)


def approx_top_k(d: Draw) -> Outputs:
    """TensorFlow runs this op, and the next ones, only through XLA."""
    shape = d.shape(1, 3, empty=0)
    axis, wants_greatest = d.integer(0, len(shape) - 1), d.flip()
    k = d.integer(1, shape[axis])
    distinct = d.random.permutation(int(np.prod(shape))).reshape(shape)
    top = tf.function(
        lambda x: tuple(op("ApproxTopK", x, k, axis, is_max_k=wants_greatest)),
        jit_compile=True,
        autograph=False,
    )
    return top(d.input(distinct, d.choice(FLOATS[:1] + FLOATS[-2:])))


def dynamic_slice(d: Draw) -> Outputs:
    shape, dtype = d.shape(1, 3, empty=0), d.choice(NUMBERS)
    block = [d.integer(1, size) + d.mistake(0, 5) for size in shape]
    start = constant(d.integers([len(shape)], -2, 5), tf.int32)
    slices = tf.function(
        lambda x, y, at: (xla.dynamic_update_slice(x, y, at), xla.dynamic_slice(x, at, block)),
        jit_compile=True,
        autograph=False,
    )
    inputs = d.tensor(shape, dtype), d.tensor(block, dtype)
    d.skip_gradients()  # TensorFlow has none.
    return slices(*inputs, start)
