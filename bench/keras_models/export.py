"""Writes a SavedModel of each instance, with what TensorFlow computes from it."""

import random as python_random
import re
import shutil
import zlib
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from .applications import applications
from .case import SIGNATURE, Case
from .instance import Array, Instance
from .layers import layers, layers_without_instance

# Of a large model, the gradients by so many evenly spaced variables are kept.
MOST_VARIABLES = 16


def weighted_sum(outputs: list[Any]) -> Any:  # noqa: ANN401
    """A plain sum would hide a gradient that sends the right values to the wrong places."""
    total = tf.constant(0.0)
    for output in outputs:
        if output.dtype.is_floating:
            flat = tf.reshape(output, [-1])
            total += tf.reduce_sum(flat * tf.cos(tf.range(tf.size(flat), dtype=flat.dtype)))
    return total


def build(instance: Instance, inputs: list[Any], random: np.random.Generator) -> keras.Layer:
    layer = instance.make()
    if not layer.built:
        instance.call(layer, inputs)
    # Biases of 0 and scales of 1 would hide a mistake in their use.
    for weight in layer.weights:
        if len(weight.shape) == 1 and weight.dtype == "float32":
            weight.assign(weight.numpy() + random.uniform(0, 0.1, weight.shape))
    return layer


def write_model(instance: Instance, layer: keras.Layer, inputs: list[Any], path: Path) -> Any:  # noqa: ANN401
    """Returns the function that the signature calls."""

    def serve(*arguments: Any) -> dict[str, Any]:  # noqa: ANN401
        python_random.seed(0)  # AugMix draws its steps anew each time that it is traced.
        outputs = tf.nest.flatten(instance.call(layer, list(arguments)))
        return {"loss": weighted_sum(outputs)} | {f"y{i}": y for i, y in enumerate(outputs)}

    specs = [
        tf.TensorSpec(
            [x.shape[0] if instance.fixed_batch else None, *x.shape[1:]], x.dtype, f"x{i}"
        )
        for i, x in enumerate(inputs)
    ]
    archive = keras.export.ExportArchive()
    archive.track(layer)
    function = archive.add_endpoint(SIGNATURE, serve, specs)
    archive.write_out(str(path), verbose=False)
    return function.get_concrete_function()


def evaluate(
    function: Any,  # noqa: ANN401
    inputs: list[Any],
    sources: dict[str, Any],
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The outputs, and the gradients that TensorFlow has."""
    try:
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(list(sources.values()))
            outputs = function(*inputs)
    except LookupError:  # An op has no gradient, which shows before anything runs.
        return function(*inputs), {}
    gradients = tape.gradient(outputs["loss"], sources)
    return outputs, {
        name: tf.convert_to_tensor(g) for name, g in gradients.items() if g is not None
    }


def export(name: str, instance: Instance, folder: Path) -> None:
    seed = zlib.crc32(name.encode())
    keras.backend.clear_session(free_memory=False)
    keras.utils.set_random_seed(seed)
    random = np.random.default_rng(seed)
    inputs = [tf.constant(draw(random)) for draw in instance.inputs]
    layer = build(instance, inputs, random)
    function = write_model(instance, layer, inputs, folder / "model")

    meta = SavedModel.FromString((folder / "model/saved_model.pb").read_bytes()).meta_graphs[0]
    signature = meta.signature_def[SIGNATURE]
    feeds = {signature.inputs[f"x{i}"].name.removesuffix(":0"): x for i, x in enumerate(inputs)}
    loss = signature.outputs["loss"].name
    # The last inputs of the signature's call are what its function has captured.
    call = next(node for node in meta.graph_def.node if node.name == loss.split(":")[0])
    captured = zip(function.captured_inputs, call.input[len(inputs) :], strict=True)
    node_of = {id(handle): node for handle, node in captured}
    variables = [v for v in function.trainable_variables if v.dtype.is_floating]
    variables = variables[:: -(-len(variables) // MOST_VARIABLES) or 1]
    sources = {node: x for node, x in feeds.items() if x.dtype.is_floating}
    sources |= {node_of[id(variable.handle)]: variable for variable in variables}
    outputs, gradients = evaluate(function, inputs, sources)

    def save(prefix: str, tensors: dict[str, Any]) -> dict[str, str]:
        files = {key: f"{prefix}_{i}.npy" for i, key in enumerate(tensors)}
        for key, tensor in tensors.items():
            values: Array = tensor.numpy()
            np.save(folder / files[key], values.astype("S") if values.dtype == object else values)
        return files

    fetches = {signature.outputs[key].name: y for key, y in outputs.items() if key != "loss"}
    Case(save("feed", feeds), save("fetch", fetches), loss, save("grad", gradients)).write(folder)


def export_all(root: Path, only: str) -> bool:
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    lacking = layers_without_instance()
    if lacking:
        print("there is no instance of", ", ".join(lacking))
    failed = []
    for name, instance in (layers() | applications()).items():
        folder = root / name
        if not re.search(only, name) or (folder / "case.json").exists():
            continue
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            export(name, instance, folder)
            print(name, flush=True)
        except Exception as error:  # The other cases are worth their minutes all the same.
            failed.append(name)
            print(f"{name}: TensorFlow fails: {error!r}", flush=True)
    return not lacking and not failed
