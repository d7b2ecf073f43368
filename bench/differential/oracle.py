"""Builds a case, and has TensorFlow compute what it should give."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from .draw import COMPLEX, WIDE_FLOATS, Array, Draw, DType, Outputs, Tensor, constant

Generator = Callable[[Draw], Outputs]

# Gradients in narrower floats differ with the order of their roundings.
DIFFERENTIABLE = [*WIDE_FLOATS, *COMPLEX]

CONFIG = tf.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=-1)
CONFIG.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
CONFIG.graph_options.rewrite_options.disable_meta_optimizer = True
CONFIG.graph_options.place_pruned_graph = True  # A substitute has no kernel.

BAD_ARGUMENT = (tf.errors.InvalidArgumentError, tf.errors.OutOfRangeError)
# TensorFlow calls it a bad argument too when it merely lacks a kernel, or has it only for a GPU.
NO_KERNEL = re.compile(
    "No OpKernel|No registered|Could not find device|CPU implementation|type CPU"
    "|only support|not supported on CPU"
)


@dataclass
class Expected:
    value: Array
    dtype: DType  # The one that it was computed in.


@dataclass
class Case:
    name: str  # All its nodes are in this scope.
    graph: Any = None
    expected: dict[str, Expected] = field(default_factory=dict)  # By node.
    loss: str | None = None
    wrt: list[str] = field(default_factory=list)
    ops: set[str] = field(default_factory=set)  # With those of TensorFlow's gradients.


@dataclass
class Refusal:
    """A case with a bad argument."""

    name: str
    graph: Any
    targets: list[str]  # The nodes whose run must fail.
    reason: str  # TensorFlow's.


class RecordingGraph(tf.Graph):  # type: ignore[misc]
    """Keeps the node that shape inference refuses, which TensorFlow leaves out of the graph."""

    refused: Any = None

    def _create_op_internal(
        self, op: str, inputs: Sequence[Tensor], *rest: object, **named: object
    ) -> object:
        try:
            return super()._create_op_internal(op, inputs, *rest, **named)
        except ValueError:
            names = [x.name for x in inputs]
            self.refused = tf.NodeDef(name="refused", op=op, input=names, attr=named["attrs"])
            raise


def fetchable(tensor: Tensor) -> Tensor:
    """The first output of a node, in a dtype that NumPy's files have."""
    if tensor.dtype == tf.string:
        return tf.strings.join([tensor, "."])  # NumPy drops the zeros at a string's end.
    return tf.cast(tensor, tf.float32) if tensor.dtype == tf.bfloat16 else tf.identity(tensor)


def weighted_sum(draw: Draw, outputs: list[Tensor], values: list[Array]) -> Tensor | None:
    """A plain sum would hide a gradient that sends the right values to the wrong places."""
    terms = []
    for output, value in zip(outputs, values, strict=True):
        dtype = output.dtype.base_dtype
        if dtype in DIFFERENTIABLE:
            weights = constant(draw.values(np.shape(value), dtype, 0.5, 1.5), dtype)
            terms.append(tf.cast(tf.reduce_sum(tf.real(output * weights)), tf.float64))
    return tf.add_n(terms) if terms else None


def dense_gradients(loss: Tensor, inputs: list[Tensor]) -> dict[str, Tensor]:
    """By the name of the input's node, where TensorFlow has one."""
    try:
        gradients = tf.gradients(loss, inputs)
    except (LookupError, ValueError):
        return {}
    pairs = zip(inputs, gradients, strict=True)
    return {x.op.name: tf.convert_to_tensor(dx) for x, dx in pairs if dx is not None}


def expect(
    case: Case, draw: Draw, outputs: list[Tensor], fetches: list[Tensor], values: list[Array]
) -> None:
    """Fills in the values, and the gradients."""
    for output, fetch, value in zip(outputs, fetches, values, strict=True):
        case.expected[fetch.op.name] = Expected(value, output.dtype.base_dtype)

    inputs = [x for x in draw.inputs if x.dtype in DIFFERENTIABLE]
    loss = weighted_sum(draw, outputs, values) if inputs else None
    case.graph = tf.get_default_graph().as_graph_def()
    if loss is not None and (gradients := dense_gradients(loss, inputs)):
        case.loss, case.wrt = loss.op.name, list(gradients)
        # Differentiating a loop changes it, which a session that has run it would not see.
        with tf.Session(config=CONFIG) as fresh:
            results = fresh.run(gradients)
        for node, value in results.items():
            case.expected[f"grad/{node}"] = Expected(value, gradients[node].dtype)


def consult(name: str, generator: Generator, draw: Draw) -> Case | Refusal:
    tf.enable_control_flow_v2()  # A generator may turn it off, for its gradients too.
    graph = RecordingGraph()
    with graph.as_default(), tf.name_scope(name), tf.Session(config=CONFIG) as session:
        try:
            outputs = tf.nest.flatten(generator(draw))
        except ValueError as error:
            if graph.refused is None:
                raise
            nodes = graph.as_graph_def()
            nodes.node.append(graph.refused)
            return Refusal(name, nodes, [graph.refused.name], str(error))

        fetches = [fetchable(output) for output in outputs]
        try:
            values = session.run(fetches)
        except BAD_ARGUMENT as error:
            if NO_KERNEL.search(error.message):
                raise
            reason = error.message.rpartition("\nNode: ")[2]  # A Python stack comes first.
            return Refusal(name, graph.as_graph_def(), [x.op.name for x in fetches], reason)
        case = Case(name)
        expect(case, draw, outputs, fetches, values)
        whole = graph.as_graph_def()
        bodies = [whole.node, *(function.node_def for function in whole.library.function)]
        case.ops = {node.op for nodes in bodies for node in nodes}
        return case


def build(name: str, generator: Generator, draw: Draw) -> Case | Refusal | None:
    """Gives None for a case that TensorFlow cannot judge, as when it lacks a kernel."""
    try:
        case = consult(name, generator, draw)
    except tf.OpError:
        return None
    except UnicodeDecodeError:  # Python cannot read an error that quotes bytes.
        return None
    if isinstance(case, Refusal) and not draw.compares_refusal:
        return None

    for node in case.graph.node:
        if node.name in draw.substitutes:
            node.input[0] = draw.substitutes[node.name]
    if draw.flip():
        hidden = {x.op.name for x in draw.inputs}
        for node in case.graph.node:
            if node.name in hidden:
                node.attr["shape"].shape.CopyFrom(tf.TensorShape(None).as_proto())
    return case
