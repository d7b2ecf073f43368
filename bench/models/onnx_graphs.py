"""Two of the Keras models as ONNX graphs, with the same weights."""

from typing import Any

import numpy as np
from keras import Model, layers
from onnx import TensorProto, helper, numpy_helper


class Builder:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, op: str, *inputs: object, **attrs: object) -> str:
        """An input is the name of a tensor, or a constant."""
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        self.nodes.append(helper.make_node(op, names, [f"t{len(self.nodes)}"], **attrs))
        return f"t{len(self.nodes) - 1}"

    def constant(self, value: object) -> str:
        self.constants.append(numpy_helper.from_array(np.array(value), f"c{len(self.constants)}"))
        return f"c{len(self.constants) - 1}"

    def dense(self, x: str, kernel: np.ndarray, bias: np.ndarray) -> str:
        return self.add("Add", self.add("MatMul", x, kernel.reshape(-1, bias.size)), bias.ravel())

    def serialize(self, model: Model, y: str) -> bytes:
        ends = [
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape[1:]])]
            for name, shape in (("x", model.input_shape), (y, model.output_shape))
        ]
        graph = helper.make_graph(self.nodes, "model", *ends, self.constants)
        onnx = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
        return bytes(onnx.SerializeToString())


def of_type(model: Model, kind: type) -> list[Any]:
    return [layer for layer in model.layers if isinstance(layer, kind)]


def mlp(model: Model) -> bytes:
    graph, x = Builder(), "x"
    for layer in of_type(model, layers.Dense):
        x = graph.add(layer.activation.__name__.title(), graph.dense(x, *layer.get_weights()))
    return graph.serialize(model, x)


def attention(graph: Builder, x: str, layer: layers.Layer) -> str:
    weights = layer.get_weights()
    width, heads, depth = weights[0].shape

    def project(index: int, order: list[int]) -> str:
        projected = graph.dense(x, *weights[2 * index : 2 * index + 2])
        return graph.add(
            "Transpose", graph.add("Reshape", projected, [0, 0, heads, depth]), perm=order
        )

    scores = graph.add("MatMul", project(0, [0, 2, 1, 3]), project(1, [0, 2, 3, 1]))
    shares = graph.add("Softmax", graph.add("Mul", scores, np.float32(depth**-0.5)))
    mixed = graph.add("MatMul", shares, project(2, [0, 2, 1, 3]))
    joined = graph.add("Reshape", graph.add("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, width])
    return graph.dense(joined, *weights[6:])


def encoder(model: Model) -> bytes:
    graph, x = Builder(), "x"
    dense, norms = (
        iter(of_type(model, kind)) for kind in (layers.Dense, layers.LayerNormalization)
    )

    def add_and_norm(x: str, y: str) -> str:
        norm = next(norms)
        total = graph.add("Add", x, y)
        return graph.add("LayerNormalization", total, *norm.get_weights(), epsilon=norm.epsilon)

    for layer in of_type(model, layers.MultiHeadAttention):
        x = add_and_norm(x, attention(graph, x, layer))
        hidden = graph.add("Gelu", graph.dense(x, *next(dense).get_weights()))
        x = add_and_norm(x, graph.dense(hidden, *next(dense).get_weights()))
    return graph.serialize(model, x)
