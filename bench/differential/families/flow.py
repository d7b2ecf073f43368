"""Calls, conditionals and loops, which Sluice differentiates by its own means."""

import tensorflow.compat.v1 as tf

from ..draw import WIDE_FLOATS, Draw, Outputs, Tensor

tf.enable_control_flow_v2()


def _step(d: Draw, x: Tensor, w: Tensor, depth: int) -> Tensor:
    """A function of two tensors of one shape, with control flow nested up to `depth` deep."""
    kind = d.choice(["plain", "call", "if", "case", "while"] if depth > 0 else ["plain"])

    def inner(x: Tensor = x, w: Tensor = w) -> Tensor:
        return _step(d, x, w, depth - 1)

    if kind == "call":
        return tf.function(inner, autograph=False)(x, w)
    if kind == "if":
        return tf.cond(tf.reduce_sum(x) > 0, inner, inner)
    if kind == "case":
        return tf.switch_case(tf.identity(d.integer(-1, 3)), [inner, lambda: w, inner])
    if kind == "while":
        times = d.integer(0, 3)
        return tf.while_loop(lambda i, _: i < times, lambda i, y: (i + 1, inner(y)), [0, x])[1]
    return d.choice([tf.tanh, tf.sin])(x * w + d.choice([x, w]))


def nested(d: Draw) -> Outputs:
    shape, dtype = d.shape(0, 2), d.choice(WIDE_FLOATS)
    return _step(d, d.tensor(shape, dtype, -1, 1), d.tensor(shape, dtype, -1, 1), depth=3)


def over_rows(d: Draw) -> Outputs:
    shape, dtype = d.shape(0, 2, empty=0), d.choice(WIDE_FLOATS)
    rows, w = d.tensor([d.integer(1, 4), *shape], dtype, -1, 1), d.tensor(shape, dtype, -1, 1)
    if d.flip():
        return tf.map_fn(lambda row: _step(d, row, w, depth=1), rows)
    return tf.scan(lambda y, row: _step(d, y + row, w, depth=1), rows, w, reverse=d.flip())


def growing_variable(d: Draw) -> Outputs:
    x, times = d.tensor([d.integer(1, 3)], tf.float64), d.integer(0, 3)
    return tf.while_loop(
        lambda i, _: i < times,
        lambda i, y: (i + 1, tf.concat([tf.sin(y), x], 0)),
        [0, x],
        shape_invariants=[tf.TensorShape([]), tf.TensorShape([None])],
    )[1]
