"""Checks that TensorFlow runs frozen Paddle models, and gives what Sluice gives.

Give it ModelConfig files. Each is initialised, saved as parameter files and frozen. Both programs
then compute its outputs on a random batch, Sluice from the config itself. All inputs get as
many rows, so a model that takes one row for each sequence refuses that batch.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf

ROWS = 4


def random_feed(placeholder: tf.Tensor, rng: np.random.Generator) -> np.ndarray:
    if placeholder.op.name.endswith("starts"):
        return np.array([0, 1, ROWS], np.int32)
    if placeholder.dtype == tf.int32:
        return rng.integers(0, 2, ROWS, np.int32)
    return rng.random((ROWS, placeholder.shape[1]), np.float32)


def check(sluice: Path, config: Path, scratch: Path) -> int:
    """Returns the number of outputs that it compared."""
    parameters, frozen = scratch / "pass-00000", scratch / "frozen.pb"
    restore: list[str | Path] = []
    if re.search(r"^parameters\b", config.read_text(), re.MULTILINE):
        subprocess.check_call([sluice, "run", config, "--init", "init", "--save", parameters])
        restore = ["--restore", parameters]
    command: list[str | Path] = [sluice, "convert", config, frozen, "--freeze", *restore]
    notes = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    new_names = dict(re.findall(r"^'(.*)' is named '(.*)'", notes, re.MULTILINE))
    inputs = re.findall(r"^input '(.*)' is", notes, re.MULTILINE)
    outputs = re.findall(r"^output '(.*)' is", notes, re.MULTILINE)

    rng = np.random.default_rng(1)
    with tf.Graph().as_default() as graph, tf.Session() as session:
        tf.import_graph_def(tf.GraphDef.FromString(frozen.read_bytes()), name="")
        tensors = {
            name: graph.get_tensor_by_name(new_names.get(name, name) + ":0")
            for name in inputs + outputs
        }
        feeds = {name: random_feed(tensors[name], rng) for name in inputs}
        # Each program would draw other negatives.
        for node in graph.get_operations():
            if node.name.endswith("/negatives"):
                old_names = {new: old for old, new in new_names.items()}
                layer = node.name.removesuffix("/negatives")
                name = old_names.get(layer, layer) + "/negatives"
                tensors[name] = node.outputs[0]
                feeds[name] = rng.integers(0, 2, (ROWS, tensors[name].shape[1]), np.int32)
        theirs = session.run(
            [tensors[name] for name in outputs], {tensors[name]: x for name, x in feeds.items()}
        )

    command = [sluice, "run", config, *restore]
    for i, (name, value) in enumerate(feeds.items()):
        np.save(scratch / f"feed{i}.npy", value)
        command += ["--feed", f"{name}={scratch}/feed{i}.npy"]
    for i, name in enumerate(outputs):
        command += ["--fetch", f"{name}={scratch}/fetch{i}.npy"]
    subprocess.check_call(command)
    for i, wanted in enumerate(theirs):
        ours = np.load(scratch / f"fetch{i}.npy")
        np.testing.assert_allclose(ours, wanted, rtol=1e-4, atol=1e-5, err_msg=outputs[i])
    return len(outputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", type=Path, nargs="+")
    parser.add_argument("--sluice", type=Path, default=Path("build/bin/sluice"))
    args = parser.parse_args()
    for config in args.configs:
        with tempfile.TemporaryDirectory() as scratch:
            count = check(args.sluice, config, Path(scratch))
        print(f"{config}: the outputs agree ({count})", flush=True)


if __name__ == "__main__":
    main()
