"""Checks that a Keras 3 model, fine-tuned by examples/embed, learns as it does in Keras.

The model is a CNN with batch norm and a frozen layer. Its loss must follow Keras's, what is not
trainable must stay as it was, and tf.saved_model.load must give the tuned outputs.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

# As in examples/embed.
STEPS = 100
LEARNING_RATE = 0.01

LOSS_TOLERANCE = 1e-3  # Relative.
OUTPUT_TOLERANCE = 1e-3


def build_model(images: np.ndarray) -> keras.Model:
    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input(images.shape[1:]),
            layers.Conv2D(4, 3, activation="tanh", trainable=False),
            layers.Conv2D(8, 3, use_bias=False),
            layers.BatchNormalization(momentum=0.5),
            layers.Activation("silu"),  # It has a custom gradient.
            layers.GlobalAveragePooling2D(),
            layers.Dense(3),
        ]
    )
    model(images, training=True)  # Moves batch norm's statistics off their first values.
    return model


def tune_in_keras(model: keras.Model, images: np.ndarray, labels: np.ndarray) -> list[float]:
    """The loss before each step. An exported model runs as with training=False."""
    optimizer = keras.optimizers.Adam(LEARNING_RATE, epsilon=1e-8)
    losses = []
    for _ in range(STEPS):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(images, training=False) - labels))
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        losses.append(float(loss))
    return losses


def tune_in_sluice(embed: Path, folder: Path) -> dict[int, float]:
    """Tunes `folder`/model into `folder`/tuned, and returns the losses that were printed."""
    shutil.copytree(folder / "model", folder / "tuned")
    paths = ["model", "images.npy", "labels.npy", "tuned/variables/variables"]
    run = subprocess.run(
        [embed, *(folder / path for path in paths)], check=True, capture_output=True, text=True
    )
    assert not run.stderr, run.stderr
    printed = re.findall(r"step (\d+): loss float32\[\] (\S+)", run.stdout)
    return {int(step): float(loss) for step, loss in printed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embed", type=Path, default=Path("build/bin/embed"))
    args = parser.parse_args()
    keras.utils.set_random_seed(1)
    random = np.random.default_rng(1)
    images = random.normal(size=(16, 10, 10, 3)).astype(np.float32)
    labels = random.normal(size=(16, 3)).astype(np.float32)
    model = build_model(images)
    fixed = [variable.numpy() for variable in model.non_trainable_variables]

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model.export(str(folder / "model"), verbose=False)
        np.save(folder / "images.npy", images)
        np.save(folder / "labels.npy", labels)
        ours = tune_in_sluice(args.embed, folder)
        loaded = tf.saved_model.load(str(folder / "tuned"))
    theirs = tune_in_keras(model, images, labels)

    print("step  Sluice    Keras")
    for step, loss in ours.items():
        print(f"{step:4}  {loss:.6f}  {theirs[step]:.6f}")
    loss_error = max(abs(loss / theirs[step] - 1) for step, loss in ours.items())
    output_error = np.abs(loaded.serve(images) - model(images, training=False)).max()
    print(f"the losses differ by at most {loss_error:.2g} of Keras's")
    print(f"under tf.saved_model.load, the outputs differ from Keras's by {output_error:.2g}")
    assert loss_error <= LOSS_TOLERANCE
    assert output_error <= OUTPUT_TOLERANCE
    for before, after in zip(fixed, loaded.non_trainable_variables, strict=True):
        np.testing.assert_array_equal(after.numpy(), before)
    print(f"the {len(fixed)} variables that are not trainable are unchanged")


if __name__ == "__main__":
    main()
