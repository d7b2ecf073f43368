"""Calls, conditionals and loops, which Sluice differentiates by its own means."""

from collections.abc import Callable

import tensorflow.compat.v1 as tf

from ..draw import ANY, WIDE_FLOATS, Draw, Outputs, Tensor, op


def _either_version(d: Draw) -> None:
    """TensorFlow 1 writes frames and arrays where TensorFlow 2 writes functions and lists."""
    if d.flip():
        tf.disable_control_flow_v2()


def _step(d: Draw, x: Tensor, w: Tensor, depth: int) -> Tensor:
    """A function of two tensors of one shape, with control flow nested up to `depth` deep."""
    kinds = ["plain", "if", "while", *(["call", "case"] if tf.control_flow_v2_enabled() else [])]
    kind = d.choice(kinds) if depth > 0 else "plain"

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
    _either_version(d)
    shape, dtype = d.shape(0, 2), d.choice(WIDE_FLOATS)
    return _step(d, d.tensor(shape, dtype, -1, 1), d.tensor(shape, dtype, -1, 1), depth=3)


def over_rows(d: Draw) -> Outputs:
    _either_version(d)
    shape, dtype = d.shape(0, 2, empty=0), d.choice(WIDE_FLOATS)
    rows, w = d.tensor([d.integer(1, 4), *shape], dtype, -1, 1), d.tensor(shape, dtype, -1, 1)
    if d.flip():
        return tf.map_fn(lambda row: _step(d, row, w, depth=1), rows)
    return tf.scan(lambda y, row: _step(d, y + row, w, depth=1), rows, w, reverse=d.flip())


def growing_variable(d: Draw) -> Outputs:
    _either_version(d)
    x, times = d.tensor([d.integer(1, 3)], tf.float64), d.integer(0, 3)
    return tf.while_loop(
        lambda i, _: i < times,
        lambda i, y: (i + 1, tf.concat([tf.sin(y), x], 0)),
        [0, x],
        shape_invariants=[tf.TensorShape([]), tf.TensorShape([None])],
    )[1]


def nested_scans(d: Draw) -> Outputs:
    _either_version(d)
    x = d.tensor([d.integer(1, 3), d.integer(1, 3), 2], d.choice(WIDE_FLOATS), -1, 1)
    w = d.tensor([2], x.dtype, -1, 1)
    return tf.map_fn(lambda rows: tf.scan(lambda y, row: _step(d, y + row, w, depth=1), rows, w), x)


def reading_by_turn(d: Draw) -> Outputs:
    """Each turn reads a part of one tensor, or several parts."""
    _either_version(d)
    turns = d.integer(0, 3)
    table = d.tensor([4, 4], d.choice(WIDE_FLOATS), -1, 1)
    readers: list[Callable[[Tensor], Tensor]] = [
        lambda i: tf.gather(table, i),
        lambda i: tf.reduce_sum(tf.gather(table, [i, 3, i]), 0),
        lambda i: table[i],
        lambda i: table[::-1, -i],
        lambda _: tf.reduce_sum(table, 0),
    ]
    chosen = [d.choice(readers) for _ in range(d.integer(1, 2))]

    def step(i: Tensor, y: Tensor) -> Outputs:
        return i + 1, tf.sin(y + tf.add_n([read(i) for read in chosen]))

    return tf.while_loop(lambda i, _: i < turns, step, [0, d.tensor([4], table.dtype)])[1]


def with_dropout_and_state(d: Draw) -> Outputs:
    _either_version(d)
    x, w = d.tensor([6], tf.float32), d.tensor([6], tf.float32)
    turns, seed = d.integer(0, 4), d.integer(1, 100)
    counter = op("VarHandleOp", tf.float32, [], shared_name=x.op.name)

    def step(i: Tensor, y: Tensor) -> Outputs:
        with tf.control_dependencies([op("AssignAddVariableOp", counter, tf.cast(i, tf.float32))]):
            count = op("ReadVariableOp", counter, tf.float32)
        with tf.control_dependencies([count]):
            return i + 1, tf.tanh(tf.nn.dropout(y * w, rate=0.3, seed=seed) * count + x)

    with tf.control_dependencies([op("AssignVariableOp", counter, 1.0)]):
        start = [tf.identity(0), tf.identity(x)]
    return tf.while_loop(lambda i, _: i < turns, step, start, parallel_iterations=1)[1]


def symbolic_gradient(d: Draw) -> Outputs:
    shape, dtype = d.shape(0, 2), d.choice(WIDE_FLOATS)
    x, w, upstream = (d.tensor(s, dtype) for s in [shape, d.broadcastable(shape), shape])
    d.skip_gradients()  # TensorFlow has none for the op itself.
    if d.flip():
        f = tf.NameAttrList(name=d.choice(["Mul", "Sub", "Maximum"]))
        f.attr["T"].type = dtype.as_datatype_enum
    else:
        outer = d.choice([tf.tanh, tf.square, tf.exp])
        function = tf.function(lambda a, b: outer(a * b) - a, autograph=False)
        concrete = function.get_concrete_function(x, w)
        concrete.add_to_graph(tf.get_default_graph())
        f = tf.NameAttrList(name=concrete.name)
    return op("SymbolicGradient", d.mistake([x, w, upstream], [x, w]), [dtype, dtype], f)


def reshaped_variant(d: Draw) -> Outputs:
    rows = d.tensor(d.shape(1, 3, empty=0), d.choice(ANY))
    held = tf.reshape(op("TensorListFromTensor", rows, -1), d.mistake([1] * d.integer(0, 2), [2]))
    d.skip_gradients()
    return op("TensorListStack", tf.reshape(held, []), -1, rows.dtype)
