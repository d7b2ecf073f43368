"""Ops that fold, scan or rank the elements along an axis."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import COMPLEX, FLOATS, INDICES, NUMBERS, WIDE_FLOATS, Draw, Outputs, constant, op


def reduction(d: Draw) -> Outputs:
    name = d.choice(["Sum", "Mean", "Prod", "Max", "Min", "EuclideanNorm"])
    shape = d.shape(empty=0 if name == "Mean" else 0.04)
    dtypes = [*WIDE_FLOATS, *INDICES, *([] if name in ("Max", "Min") else COMPLEX)]
    x = d.tensor(shape, d.choice(dtypes), 0.3, 1.2)
    return op(name, x, d.index(d.axes(len(shape)), [tf.int32]), keep_dims=d.flip())


def l2_loss(d: Draw) -> Outputs:
    return op("L2Loss", d.tensor(d.shape(0, 2), d.choice(FLOATS)))


def scan(d: Draw) -> Outputs:
    shape = d.shape(1)
    x = d.tensor(shape, d.choice([*NUMBERS, *COMPLEX]), 0, 2)
    axis = d.index(d.axis(len(shape)))
    name = d.choice(["Cumsum", "Cumprod"])
    if name == "Cumprod" and x.dtype.is_complex:
        d.skip_gradients()  # TensorFlow's lacks a conjugate.
    return op(name, x, axis, exclusive=d.flip(), reverse=d.flip())


def arg_extremum(d: Draw) -> Outputs:
    shape = d.shape(1, empty=0)
    x, axis = d.tensor(shape, d.choice([*NUMBERS, tf.bool])), d.index(d.axis(len(shape)))
    return op(d.choice(["ArgMax", "ArgMin"]), x, axis, output_type=d.choice(INDICES))


def top_k(d: Draw) -> Outputs:
    shape = [*d.shape(0, 2), d.integer(1, 20)]
    x = d.tensor(shape, d.choice(NUMBERS))
    return list(op("TopKV2", x, d.integer(0, shape[-1])))


def in_top_k(d: Draw) -> Outputs:
    rows, classes, dtype = d.integer(0, 6), d.integer(1, 6), d.choice(INDICES)
    scores = d.random.choice([0, 1, 2, 3] * 6 + [np.nan, np.inf], [rows, classes])
    inputs = constant(scores, tf.float32), constant(d.integers([rows], -1, classes), dtype)
    k = d.integer(0, classes)
    return op("InTopK", *inputs, k=k), op("InTopKV2", *inputs, constant(k, dtype))


def search(d: Draw) -> Outputs:
    rows, dtype = d.integer(1, 3), d.choice(NUMBERS)
    haystack = d.input(np.sort(d.integers([rows, d.integer(0, 8)], 0, 6)), dtype)
    needles = d.input(d.integers([rows, d.integer(0, 5)], 0, 7), dtype)
    return op(d.choice(["LowerBound", "UpperBound"]), haystack, needles, out_type=d.choice(INDICES))


def bucketize(d: Draw) -> Outputs:
    boundaries = sorted((d.integers([d.integer(0, 5)], -6, 6) / 2).tolist())
    x = d.tensor(d.shape(), d.choice([*WIDE_FLOATS, *INDICES]))
    return op("Bucketize", x, boundaries=boundaries)
