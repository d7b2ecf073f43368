"""Writes the folder of each workload that has none yet: python -m bench.models.build FOLDER..."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from . import networks, onnx_graphs
from .workload import Workload

v1 = tf.compat.v1
TRIVIAL_NODES = 10_000


def write_graph(folder: Path, graph: tf.Graph, feeds: list[Any]) -> None:
    (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    for index, value in enumerate(feeds):
        np.save(folder / f"{index}.npy", value)


def noise(shape: list[int]) -> np.ndarray:
    return np.random.default_rng(2).random(shape, np.float32)


def inference(make: Callable[[], Any], folder: Path, batches: tuple[int, ...] = ()) -> Workload:
    """Sluice gets the model as Keras exports it. TensorFlow is faster on a frozen one.

    ONNX Runtime and XNNPACK get a model of fixed shapes for each of `batches`.
    """
    model = make()
    shape = model.input_shape[1:]
    spec = tf.TensorSpec([None, *shape], name="x")
    model.export(str(folder / "model"), input_signature=[spec], verbose=False)
    frozen = convert_variables_to_constants_v2(tf.function(model).get_concrete_function(spec))
    write_graph(folder, frozen.graph, [noise([1, *shape])])
    for batch in batches:
        (folder / f"{batch}.onnx").write_bytes(onnx_graphs.translate(model, batch))
        x, y = frozen.inputs[0].op.name, frozen.outputs[0].op.name
        converter = v1.lite.TFLiteConverter.from_frozen_graph(
            str(folder / "graph.pb"), [x], [y], {x: [batch, *shape]}
        )
        (folder / f"{batch}.tflite").write_bytes(converter.convert())
    return Workload([frozen.inputs[0].name], frozen.outputs[0].name, batches=list(batches))


def training(make: Callable[[], Any], batch: int, folder: Path) -> Workload:
    """Steps of momentum on a squared error, with gradients that TensorFlow wrote."""
    model = make()
    feeds = [noise([batch, *model.input_shape[1:]]), noise([batch, *model.output_shape[1:]])]
    first_values = model.get_weights()
    with tf.Graph().as_default() as graph:
        x, wanted = (v1.placeholder(tf.float32, value.shape) for value in feeds)
        weights = [v1.Variable(value, use_resource=True) for value in first_values]
        y, _ = model.stateless_call([weight.value() for weight in weights], [], x)
        loss = tf.reduce_mean(tf.square(y - wanted))
        step = v1.train.MomentumOptimizer(0.01, 0.9).minimize(loss, var_list=weights)
        init = v1.global_variables_initializer()
    write_graph(folder, graph, feeds)
    return Workload([x.name, wanted.name], loss.name, [step.name], [init.name])


def word2vec(folder: Path) -> Workload:
    words, dimensions, batch = 50_000, 128, 128
    with tf.Graph().as_default() as graph:
        v1.set_random_seed(1)
        inputs, labels = v1.placeholder(tf.int32, [batch]), v1.placeholder(tf.int32, [batch, 1])
        embeddings, weights, biases = (
            v1.Variable(value, use_resource=False)
            for value in (
                v1.random_uniform([words, dimensions], -1, 1),
                v1.truncated_normal([words, dimensions], stddev=dimensions**-0.5),
                tf.zeros([words]),
            )
        )
        looked_up = v1.nn.embedding_lookup(embeddings, inputs)
        loss = tf.reduce_mean(v1.nn.nce_loss(weights, biases, labels, looked_up, 64, words))
        step = v1.train.GradientDescentOptimizer(1.0).minimize(loss)
        init = v1.global_variables_initializer()
    ids = (words ** noise([2, batch])).astype(np.int32) - 1
    write_graph(folder, graph, [ids[0], ids[1, :, None]])
    return Workload([inputs.name, labels.name], loss.name, [step.name], [init.name])


def trivial(is_chain: bool, folder: Path) -> Workload:
    with tf.Graph().as_default() as graph:
        nodes = [v1.placeholder(tf.float32, [])]
        for _ in range(TRIVIAL_NODES):
            nodes.append(-nodes[-1 if is_chain else 0])
        with tf.control_dependencies([] if is_chain else nodes[1:]):
            y = tf.identity(nodes[-1])
    write_graph(folder, graph, [np.float32(1)])
    return Workload([nodes[0].name], y.name, optimize=False)


small_encoder = partial(networks.encoder, 2, 128, 4, 32)
bert = partial(networks.encoder, 4, 768, 12)
BUILDERS: dict[str, Callable[[Path], Workload]] = {
    "word2vec-step": word2vec,
    "chain": partial(trivial, True),
    "fan": partial(trivial, False),
    "mlp": partial(inference, networks.mlp, batches=(1,)),
    "one-row": partial(inference, networks.wide_layer, batches=(1,)),
    "lstm": partial(inference, networks.lstm),
    "transformer": partial(inference, small_encoder, batches=(1,)),
    "mobilenet": partial(inference, partial(networks.image_model, "MobileNetV2"), batches=(1, 8)),
    "resnet": partial(inference, partial(networks.image_model, "ResNet50"), batches=(1, 8)),
    "bert-128": partial(inference, partial(bert, 128), batches=(1,)),
    "bert-512": partial(inference, partial(bert, 512), batches=(1,)),
    "cnn-step": partial(training, networks.small_cnn, 32),
    "transformer-step": partial(training, small_encoder, 16),
}

if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        if not (path / "workload.json").exists():
            path.mkdir(parents=True, exist_ok=True)
            keras.utils.set_random_seed(1)
            BUILDERS[path.name](path).save(path)
