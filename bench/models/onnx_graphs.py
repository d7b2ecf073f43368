"""A Keras model as an ONNX graph with the same weights. Its images have their channels first."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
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

    def affine(self, x: str, kernel: np.ndarray, bias: np.ndarray) -> str:
        return self.add("Add", self.add("MatMul", x, kernel.reshape(-1, bias.size)), bias.ravel())


def activate(graph: Builder, layer: keras.Layer, x: str) -> str:
    name = layer.activation.__name__
    return x if name == "linear" else graph.add(name.title(), x)


def convolve(graph: Builder, layer: keras.Layer, x: str) -> str:
    kernel, *bias = layer.get_weights()
    is_depthwise = isinstance(layer, keras.layers.DepthwiseConv2D)
    result = graph.add(
        "Conv",
        x,
        kernel.transpose((2, 3, 0, 1) if is_depthwise else (3, 2, 0, 1)),
        *bias,
        strides=layer.strides,
        auto_pad="SAME_UPPER" if layer.padding == "same" else "NOTSET",
        group=kernel.shape[2] if is_depthwise else 1,
    )
    return activate(graph, layer, result)


def pad(graph: Builder, layer: keras.Layer, x: str) -> str:
    (top, bottom), (left, right) = layer.padding
    return graph.add("Pad", x, [0, 0, top, left, 0, 0, bottom, right])


def attend(graph: Builder, layer: keras.Layer, query: str, value: str) -> str:
    weights = layer.get_weights()
    width, heads, depth = weights[0].shape

    def project(x: str, index: int, order: list[int]) -> str:
        projected = graph.affine(x, *weights[2 * index : 2 * index + 2])
        split = graph.add("Reshape", projected, [0, 0, heads, depth])
        return graph.add("Transpose", split, perm=order)

    scores = graph.add("MatMul", project(query, 0, [0, 2, 1, 3]), project(value, 1, [0, 2, 3, 1]))
    shares = graph.add("Softmax", graph.add("Mul", scores, np.float32(depth**-0.5)))
    mixed = graph.add("MatMul", shares, project(value, 2, [0, 2, 1, 3]))
    joined = graph.add("Reshape", graph.add("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, width])
    return graph.affine(joined, *weights[6:])


# By the class of a layer. Each takes the graph, the layer and its inputs.
TRANSLATIONS: dict[str, Callable[..., str]] = {
    "Activation": activate,
    "Add": lambda graph, _, x, y: graph.add("Add", x, y),
    "BatchNormalization": lambda graph, layer, x: graph.add(
        "BatchNormalization", x, *layer.get_weights(), epsilon=layer.epsilon
    ),
    "Conv2D": convolve,
    "Dense": lambda graph, layer, x: activate(graph, layer, graph.affine(x, *layer.get_weights())),
    "DepthwiseConv2D": convolve,
    "GlobalAveragePooling2D": lambda graph, _, x: graph.add(
        "Flatten", graph.add("GlobalAveragePool", x)
    ),
    "LayerNormalization": lambda graph, layer, x: graph.add(
        "LayerNormalization", x, *layer.get_weights(), epsilon=layer.epsilon
    ),
    "MaxPooling2D": lambda graph, layer, x: graph.add(
        "MaxPool", x, kernel_shape=layer.pool_size, strides=layer.strides
    ),
    "MultiHeadAttention": attend,
    "ReLU": lambda graph, layer, x: graph.add(
        "Clip", x, np.float32(0), np.float32(layer.max_value)
    ),
    "ZeroPadding2D": pad,
}


def translate(model: keras.Model, batch: int) -> bytes:
    graph = Builder()
    names = {model.inputs[0].name: "x"}
    for layer in model.operations[1:]:
        inputs = [names[x.name] for x in keras.tree.flatten(layer.input)]
        names[layer.output.name] = TRANSLATIONS[type(layer).__name__](graph, layer, *inputs)
    shape = [batch, *model.input_shape[1:]]
    if len(shape) == 4:
        shape.insert(1, shape.pop())
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)
    y = helper.make_tensor_value_info(names[model.outputs[0].name], TensorProto.FLOAT, None)
    whole = helper.make_graph(graph.nodes, "model", [x], [y], graph.constants)
    onnx = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    return bytes(onnx.SerializeToString())
