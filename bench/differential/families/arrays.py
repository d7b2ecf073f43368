"""Ops that move elements around."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import (
    ANY,
    COMPLEX,
    FLOATS,
    INDICES,
    INTEGERS,
    NUMBERS,
    Array,
    Draw,
    Outputs,
    constant,
    op,
)


def _coordinates(d: Draw, shape: list[int], are_distinct: bool) -> tuple[Array, list[int]]:
    """Returns points along the first axes, and the shape of the slices there."""
    depth = d.integer(1, len(shape))
    count = int(np.prod(shape[:depth]))
    batch = [d.integer(1, count)] if are_distinct else d.shape(1, 2)
    offsets = d.random.choice(count, batch, replace=not are_distinct)
    return np.stack(np.unravel_index(offsets, shape[:depth]), -1), batch + shape[depth:]


def gather_nd(d: Draw) -> Outputs:
    shape = d.shape(1, empty=0)
    points, _ = _coordinates(d, shape, are_distinct=False)
    return op("GatherNd", d.tensor(shape, d.choice(ANY)), d.index(points))


def scatter_nd(d: Draw) -> Outputs:
    shape, index = d.shape(1, empty=0), d.choice(INDICES)
    points, slices = _coordinates(d, shape, are_distinct=False)
    updates = d.tensor(slices, d.choice(ANY), 0, 3)
    return op("ScatterNd", constant(points, index), updates, constant(shape, index))


def tensor_scatter(d: Draw) -> Outputs:
    kind = d.choice(["Update", "Add", "Sub", "Min", "Max"])
    shape, dtype = d.shape(1, empty=0), d.choice(NUMBERS)
    points, slices = _coordinates(d, shape, are_distinct=kind == "Update")
    return op(
        "TensorScatter" + kind, d.tensor(shape, dtype), d.index(points), d.tensor(slices, dtype)
    )


def ignored_indices(d: Draw) -> Outputs:
    shape, count = d.shape(2, 2, empty=0), d.integer(1, 6)
    points = constant(d.integers([count, 2], -1, 4), tf.int32)
    table = constant(d.values(shape, tf.float32), tf.float32)
    picked = op("GatherNd", table, points, bad_indices_policy="IGNORE")
    return picked, op("TensorScatterAdd", table, points, picked + 1, bad_indices_policy="IGNORE")


def reverse(d: Draw) -> Outputs:
    shape = d.shape()
    x = d.tensor(shape, d.choice(ANY))
    if d.flip(0.3):
        return op("Reverse", x, constant(d.values([len(shape)], tf.bool), tf.bool))
    return op("ReverseV2", x, d.index(d.axes(len(shape))))


def reverse_sequence(d: Draw) -> Outputs:
    shape = d.shape(2)
    batch, time = d.random.permutation(len(shape))[:2].tolist()
    lengths = d.index(d.integers([shape[batch]], 0, shape[time]))
    x = d.tensor(shape, d.choice(ANY))
    return op("ReverseSequence", x, lengths, seq_dim=time, batch_dim=batch)


def roll(d: Draw) -> Outputs:
    shape, moves = d.shape(1, empty=0), d.shape(0, 1, empty=0)
    axes = d.index(d.integers(moves, -len(shape), len(shape) - 1))
    return op("Roll", d.tensor(shape, d.choice(ANY)), d.index(d.integers(moves, -9, 9)), axes)


def mirror_pad(d: Draw) -> Outputs:
    shape, mode = d.shape(1, empty=0), d.choice(["REFLECT", "SYMMETRIC"])
    paddings = np.array([d.integers([2], 0, size - (mode == "REFLECT")) for size in shape])
    if d.flip():
        return op("MirrorPad", d.tensor(shape, d.choice(NUMBERS)), d.index(paddings), mode=mode)
    padded = d.tensor(shape + paddings.sum(1), d.choice(NUMBERS), 0, 2)
    return op("MirrorPadGrad", padded, d.index(paddings), mode=mode)


def split_v(d: Draw) -> Outputs:
    shape, sizes = d.shape(1), d.integers([d.integer(1, 4)], 0, 3)
    axis = d.axis(len(shape))
    shape[axis] = sizes.sum()
    if d.flip():
        sizes[d.axis(len(sizes))] = -1
    if len(sizes) == 1:
        d.skip_refusal()  # TensorFlow takes no -1 for a single part.
    return op("SplitV", d.tensor(shape, d.choice(ANY)), d.index(sizes), axis, num_split=len(sizes))


def one_hot(d: Draw) -> Outputs:
    shape, depth, dtype = d.shape(0, 3), d.integer(0, 5), d.choice(ANY)
    indices = d.index(d.integers(shape, -1, depth), [*INDICES, tf.uint8, tf.int8])
    on, off = d.tensor([], dtype), d.tensor([], dtype)
    return op("OneHot", indices, depth, on, off, axis=d.integer(-1, len(shape)))


def where(d: Draw) -> Outputs:
    return op("Where", d.input(d.integers(d.shape(1), 0, 1), d.choice(ANY)))


def sets(d: Draw) -> Outputs:
    dtype, index = d.choice(NUMBERS), d.choice(INDICES)
    x, y = (constant(d.integers([d.integer(0, most)], 0, 6), dtype) for most in (12, 4))
    return [*op("UniqueWithCounts", x, out_idx=index), *op("ListDiff", x, y, out_idx=index)]


def bitcast(d: Draw) -> Outputs:
    source, target = d.choice(NUMBERS), d.choice(INTEGERS)
    last = [target.size // source.size] if target.size > source.size else []
    return op("Bitcast", d.tensor(d.shape(0, 2) + last, source, -99, 99), type=target)


def lin_space(d: Draw) -> Outputs:
    dtype = d.choice(FLOATS)
    return op("LinSpace", d.tensor([], dtype), d.tensor([], dtype), d.index(d.integer(1, 9)))


def shapes(d: Draw) -> Outputs:
    shape, index = d.shape(), d.choice(INDICES)
    both = op("BroadcastArgs", *(constant(d.broadcastable(shape), index) for _ in range(2)))
    x = d.tensor(shape, d.choice([*NUMBERS, *COMPLEX]))
    x = op("EnsureShape", op("Snapshot", x), shape=[d.choice([None, size]) for size in shape])
    return both, op("ConjugateTranspose", x, d.index(d.random.permutation(len(shape))))
