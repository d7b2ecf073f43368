"""Checks that TensorFlow loads the SavedModels that Sluice writes, and gets the right results.

Each is loaded by tf.saved_model.load, by the loader of TensorFlow 1, which works as that of
TensorFlow's servers does, and by Sluice.
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

v1 = tf.compat.v1

Arrays = dict[str, Any]
Sluice = Callable[..., None]
# The arguments of `sluice convert` before its output, and the inputs and outputs of the result.
Conversion = tuple[list[str | Path], Arrays, Arrays]

SERVING = "serving_default"
WORDS = np.array([b"cat", b"emu", b"ant"])

PADDLE_CONFIG = """
layers { name: "x" type: "data" size: 2 }
layers { name: "__y__" type: "recurrent" size: 2 active_type: "tanh"
         inputs { input_layer_name: "x" input_parameter_name: "_w" } }
parameters { name: "_w" size: 4 dims: [2, 2] initial_mean: 0.5 initial_std: 0 }
output_layer_names: "__y__"
"""


class Tagger(tf.Module):  # type: ignore[misc]
    """It has a vocabulary among its assets, a table that changes, and a variable."""

    def __init__(self, vocabulary: Path) -> None:
        vocabulary.write_text("ant\nbee\ncat\n")
        self.vocabulary = tf.saved_model.Asset(str(vocabulary))
        lines = tf.lookup.TextFileInitializer(self.vocabulary, tf.string, -2, tf.int64, -1)
        self.lines = tf.lookup.StaticHashTable(lines, 3)
        self.bonus = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, 0.0)
        self.bonus.insert(["emu"], [10.0])
        self.scores = tf.Variable([1.0, 2.0, 3.0, 4.0])

    def __call__(self, x: Any) -> Arrays:  # noqa: ANN401
        y = tf.gather(self.scores, self.lines.lookup(x)) + self.bonus.lookup(x)
        return {
            "y": y,
            "found": tf.strings.regex_full_match(self.vocabulary, ".*written/assets/.*"),
        }


def with_assets(folder: Path, _: Sluice) -> Iterator[Conversion]:
    tagger, model = Tagger(folder / "words.txt"), folder / "tagger"
    serve = tf.function(tagger.__call__, input_signature=[tf.TensorSpec([None], tf.string)])
    tf.saved_model.save(tagger, model, serve)
    (folder / "words.txt").unlink()
    tagger.scores.assign_add([0.5] * 4)
    tuned = tf.train.Checkpoint(tagger).write(str(folder / "tuned"))
    wanted = {"y": np.array([3.5, 14.5, 1.5], np.float32), "found": True}
    yield [model, "--restore", tuned], {"x": WORDS}, wanted
    yield [model, "--restore", tuned, "--signature", SERVING], {"x": WORDS}, wanted


def from_keras(folder: Path, sluice: Sluice) -> Iterator[Conversion]:
    layers = [
        keras.layers.LSTM(3),
        keras.layers.BatchNormalization(),
        keras.layers.Dense(2, "silu"),
    ]
    model = keras.Sequential([keras.Input([4, 2], name="x"), *layers])
    model.export(str(folder / "lstm"), verbose=False)
    x = tf.random.normal([2, 4, 2])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = model(x)
    yield [folder / "lstm"], {"x": x.numpy()}, {"output_0": y}

    # With the loops that Sluice builds for a gradient.
    derived = folder / "slope.meta"
    sluice("grad", folder / "lstm", "--of=StatefulPartitionedCall", "--wrt=serve_x", "-o", derived)
    signature = ["--input", "x=serve_x", "--output", "slope=grad/serve_x"]
    yield (
        [derived, "--restore", folder / "lstm", *signature],
        {"x": x.numpy()},
        {"slope": tape.gradient(y, x)},
    )


def from_tensorflow_1(folder: Path, _: Sluice) -> Iterator[Conversion]:
    with tf.Graph().as_default() as graph:
        words = v1.placeholder(tf.string, [None], "x")
        table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["cat"], [2.0]), 1.0)
        old = v1.get_variable("old", initializer=3.0, use_resource=False)
        new = v1.get_variable("new", initializer=0.5, use_resource=True)
        tf.identity(table.lookup(words) * old + new, "y")
        tf.group(v1.global_variables_initializer(), v1.tables_initializer(), name="start")
    (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    arguments = ["--init", "start", "--input", "x", "--output", "y"]
    yield [folder / "graph.pb", *arguments], {"x": WORDS}, {"y": [6.5, 3.5, 3.5]}


def from_the_builder(folder: Path, _: Sluice) -> Iterator[Conversion]:
    """A Paddle config is made into a graph by the functions that a C++ program calls."""
    (folder / "rnn.protostr").write_text(PADDLE_CONFIG)
    x = np.array([[1, 0], [0, 1]], np.float32)
    first = np.tanh(x[0])
    inputs = {"x": x, "starts": np.array([0, 2], np.int32)}
    signature = ["--input", "x", "--input", "starts=x/starts", "--output", "y=__y__"]
    wanted = {"y": [first, np.tanh(x[1] + 0.5 * first.sum())]}
    yield [folder / "rnn.protostr", "--init", "init", *signature], inputs, wanted


def by_tensorflow_2(model: Path, inputs: Arrays) -> Arrays:
    loaded = tf.saved_model.load(str(model))
    return dict(loaded.signatures[SERVING](**{key: tf.constant(x) for key, x in inputs.items()}))


def by_tensorflow_1(model: Path, inputs: Arrays) -> Arrays:
    with tf.Graph().as_default(), v1.Session() as session:
        signature = v1.saved_model.load(session, ["serve"], str(model)).signature_def[SERVING]
        fetches = {key: tensor.name for key, tensor in signature.outputs.items()}
        return dict(session.run(fetches, {signature.inputs[k].name: x for k, x in inputs.items()}))


def by_sluice(model: Path, inputs: Arrays, keys: list[str], sluice: Sluice) -> Arrays:
    files = {key: model.parent / f"{key}.npy" for key in [*inputs, *keys]}
    for key, x in inputs.items():
        np.save(files[key], x)
    feeds = [f"--feed={key}={files[key]}" for key in inputs]
    sluice("run", model, "--signature", SERVING, *feeds, *(f"--fetch={k}={files[k]}" for k in keys))
    return {key: np.load(files[key]) for key in keys}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sluice", type=Path, default=Path("build/bin/sluice"))
    program = parser.parse_args().sluice

    def sluice(*arguments: str | Path) -> None:
        subprocess.check_call([program, *arguments])

    keras.utils.set_random_seed(1)
    for source in [with_assets, from_keras, from_tensorflow_1, from_the_builder]:
        with tempfile.TemporaryDirectory() as scratch:
            written = Path(scratch, "written")
            for arguments, inputs, wanted in source(Path(scratch), sluice):
                sluice("convert", arguments[0], written, "--saved-model", *arguments[1:])
                for outputs in [
                    by_tensorflow_2(written, inputs),
                    by_tensorflow_1(written, inputs),
                    by_sluice(written, inputs, list(wanted), sluice),
                ]:
                    for key, values in wanted.items():
                        np.testing.assert_allclose(outputs[key], values, rtol=1e-4, atol=1e-6)
                shutil.rmtree(written)
                print(f"{source.__name__}: all three loaders agree", flush=True)


if __name__ == "__main__":
    main()
