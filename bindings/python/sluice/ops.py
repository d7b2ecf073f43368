"""Functions that add nodes to the graph of their first tensor.

These are the common ones. `Graph.op` adds any other, by TensorFlow's name for it.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from sluice import _native
from sluice.graph import Graph, Operand, Operation, Output

Axes: TypeAlias = int | Sequence[int] | None


def _graph_of(*values: Operand) -> Graph:
    for value in values:
        if isinstance(value, Output):
            return value.graph
    raise TypeError("at least one argument must be a tensor of a graph")


def _apply(op: str, *inputs: Operand, **attrs: object) -> Output:
    return _graph_of(*inputs).op(op, *inputs, name=None, **attrs)


def _tensor(value: Operand, like: Output) -> Output:
    return value if isinstance(value, Output) else like.graph.constant(value, like.dtype)


# Elementwise


def exp(x: Output) -> Output:
    """e to the power of each element."""
    return _apply("Exp", x)


def log(x: Output) -> Output:
    """The natural logarithm of each element."""
    return _apply("Log", x)


def sqrt(x: Output) -> Output:
    """The square root of each element."""
    return _apply("Sqrt", x)


def square(x: Output) -> Output:
    """x * x"""
    return _apply("Square", x)


def tanh(x: Output) -> Output:
    """The hyperbolic tangent of each element."""
    return _apply("Tanh", x)


def sigmoid(x: Output) -> Output:
    """1 / (1 + exp(-x))"""
    return _apply("Sigmoid", x)


def relu(x: Output) -> Output:
    """maximum(x, 0)"""
    return _apply("Relu", x)


def maximum(x: Operand, y: Operand) -> Output:
    """The greater of each pair."""
    return _apply("Maximum", x, y)


def minimum(x: Operand, y: Operand) -> Output:
    """The lesser of each pair."""
    return _apply("Minimum", x, y)


def equal(x: Operand, y: Operand) -> Output:
    """x == y, for each pair."""
    return _apply("Equal", x, y)


def where(condition: Operand, if_true: Operand, if_false: Operand) -> Output:
    """Chooses each element. All three are computed; `cond` computes only one side."""
    return _apply("SelectV2", condition, if_true, if_false)


def stop_gradient(x: Output) -> Output:
    """`x`, through which no gradient passes."""
    return _apply("StopGradient", x)


# Along axes


def _reduce(op: str, x: Output, axis: Axes, keepdims: bool) -> Output:
    axes: Operand
    if axis is not None:
        axes = axis if isinstance(axis, int) else [*axis]
    elif x.shape is not None:
        axes = [*range(len(x.shape))]
    else:
        axes = _apply("Range", 0, _apply("Rank", x), 1)
    return _apply(op, x, axes, keep_dims=keepdims)


def sum(x: Output, axis: Axes = None, *, keepdims: bool = False) -> Output:
    """The sum along some axes, or of all elements."""
    return _reduce("Sum", x, axis, keepdims)


def mean(x: Output, axis: Axes = None, *, keepdims: bool = False) -> Output:
    """The mean along some axes, or of all elements."""
    return _reduce("Mean", x, axis, keepdims)


def max(x: Output, axis: Axes = None, *, keepdims: bool = False) -> Output:
    """The greatest element along some axes, or of all."""
    return _reduce("Max", x, axis, keepdims)


def argmax(x: Output, axis: int = -1) -> Output:
    """Where the first greatest element lies along an axis, as int64."""
    return _apply("ArgMax", x, axis)


def softmax(logits: Output) -> Output:
    """Probabilities along the last axis."""
    return _apply("Softmax", logits)


def einsum(equation: str, *operands: Operand) -> Output:
    """A sum of products of one or two tensors, such as "bij,bjk->bik"."""
    return _apply("Einsum", *operands, equation=equation)


# Shapes


def reshape(x: Output, shape: Operand) -> Output:
    """The same elements in another shape, of which one size may be -1."""
    return _apply("Reshape", x, shape)


def transpose(x: Output, axes: Sequence[int] = (1, 0)) -> Output:
    """Puts the axes in this order."""
    return _apply("Transpose", x, [*axes])


def concat(values: Sequence[Operand], axis: int = 0) -> Output:
    """Joins tensors along an axis that they have."""
    return _apply("ConcatV2", *values, axis)


def stack(values: Sequence[Operand], axis: int = 0) -> Output:
    """Joins tensors along a new axis."""
    return _apply("Pack", *values, axis=axis)


def one_hot(indices: Output, depth: int) -> Output:
    """Adds a last axis of floats, with 1 at each index and 0 elsewhere."""
    return _apply("OneHot", indices, depth, 1.0, 0.0)


# Layers add their variables under `name`. A seed of 0 gives other numbers in each session.


def dense(
    x: Output, units: int, *, use_bias: bool = True, seed: int = 0, name: str | None = None
) -> Output:
    """x @ kernel + bias, with new variables. The size of the last axis must be known."""
    return x.graph._output(_native.dense(x.graph._named(name), x._native, units, use_bias, seed))


def layer_norm(x: Output, *, epsilon: float = 1e-6, name: str | None = None) -> Output:
    """Normalises the last axis, with new variables for the gain and the bias."""
    return x.graph._output(_native.layer_norm(x.graph._named(name), x._native, epsilon))


def attention(
    x: Output,
    memory: Output,
    *,
    heads: int = 1,
    causal: bool = False,
    seed: int = 0,
    name: str | None = None,
) -> Output:
    """Each step of `x`, [batch, steps, width], takes a weighted mean of those of `memory`."""
    builder = x.graph._named(name)
    return x.graph._output(
        _native.attention(builder, x._native, memory._native, heads, causal, seed)
    )


def dropout(x: Output, rate: Operand, *, seed: int = 0) -> Output:
    """Sets a share of the elements to 0, and scales the rest. Feed the rate 0 for inference."""
    return x.graph._output(_native.dropout(x._native, _tensor(rate, x)._native, seed))


# Losses are means over all examples.


def mean_squared_error(predictions: Output, labels: Operand) -> Output:
    """Of two tensors of one shape."""
    loss = _native.mean_squared_error(predictions._native, _tensor(labels, predictions)._native)
    return predictions.graph._output(loss)


def binary_cross_entropy(logits: Output, labels: Operand) -> Output:
    """The labels are probabilities, of the shape of the logits."""
    loss = _native.binary_cross_entropy(logits._native, _tensor(labels, logits)._native)
    return logits.graph._output(loss)


def categorical_cross_entropy(logits: Output, labels: Operand) -> Output:
    """The logits are [..., classes], and the labels the numbers of classes, [...]."""
    classes = labels if isinstance(labels, Output) else logits.graph.constant(labels)
    return logits.graph._output(_native.categorical_cross_entropy(logits._native, classes._native))


# Gradients and control flow


def gradients(y: Output, xs: Sequence[Output]) -> list[Output | None]:
    """The derivative of the sum of `y` by each of `xs`, or None where `y` does not depend on it."""
    found = y.graph._checked(_native.gradients(y._native, [x._native for x in xs]))
    return [None if gradient is None else Output(y.graph, gradient) for gradient in found]


def group(first: Output | Operation, *others: Output | Operation) -> Operation:
    """A node that does nothing, once all of these have run."""
    with first.graph.control_dependencies(first, *others):
        return first.graph.add_op("NoOp")


def _natives(graph: Graph, values: Operand | Sequence[Operand]) -> list[_native.Output]:
    several: Sequence[Any] = values if isinstance(values, list | tuple) else [values]
    return [(x if isinstance(x, Output) else graph.constant(x))._native for x in several]


def cond(
    condition: Output, if_true: Callable[[], Operand], if_false: Callable[[], Operand]
) -> Output:
    """The result of one of two branches, by a scalar bool. The other does not run.

    Each function is called once, now, to add its nodes.
    """
    graph = condition.graph
    results = _native.cond(
        condition._native,
        lambda: _natives(graph, [if_true()]),
        lambda: _natives(graph, [if_false()]),
    )
    return Output(graph, graph._checked(results)[0])


def while_loop(
    condition: Callable[..., Output],
    body: Callable[..., Operand | Sequence[Operand]],
    initial: Sequence[Operand],
) -> list[Output]:
    """Replaces the values by `body(*values)` for as long as `condition(*values)` is true.

    Each function is called once, now, to add its nodes. The values keep their shapes.
    """
    graph = _graph_of(*initial)

    def wrap(values: list[_native.Output]) -> list[Output]:
        return [Output(graph, value) for value in values]

    results = _native.while_loop(
        graph._builder,
        _natives(graph, [*initial]),
        lambda values: condition(*wrap(values))._native,
        lambda values: _natives(graph, body(*wrap(values))),
    )
    return wrap(graph._checked(results))
