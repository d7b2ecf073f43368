"""Checks that a Keras 3 model, fine-tuned by examples/embed, learns as it does in Keras.

The model has batch norm, dropout, an LSTM with dropout of its own, and a frozen layer. Its loss
must follow Keras's, and the SavedModel that Sluice writes must have Keras's weights and statistics.
"""

import argparse
import re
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
    return keras.Sequential(
        [
            keras.Input(images.shape[1:]),
            layers.Conv2D(4, 3, activation="tanh", trainable=False),
            layers.Conv2D(8, 3, use_bias=False),
            layers.BatchNormalization(momentum=0.5),
            layers.Activation("silu"),  # It has a custom gradient.
            layers.Dropout(0.2),
            layers.Reshape((6, -1)),
            layers.LSTM(5, recurrent_dropout=0.2),
            layers.Dense(3),
        ]
    )


def export(model: keras.Model, path: Path) -> None:
    """As in docs/fine-tuning.md."""
    inputs = [tf.TensorSpec(model.input_shape, tf.float32, name="x")]
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", lambda x: model(x, training=False), inputs)
    archive.add_endpoint("train", lambda x: model(x, training=True), inputs)
    archive.write_out(str(path), verbose=False)


def tune_in_keras(model: keras.Model, images: np.ndarray, labels: np.ndarray) -> list[float]:
    """The loss before each step."""
    optimizer = keras.optimizers.Adam(LEARNING_RATE, epsilon=1e-8)
    losses = []
    for _ in range(STEPS):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(images, training=True) - labels))
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        losses.append(float(loss))
    return losses


def tune_in_sluice(embed: Path, folder: Path) -> dict[int, float]:
    """Tunes `folder`/model into `folder`/tuned, and returns the losses that were printed."""
    paths = ["model", "images.npy", "labels.npy", "tuned"]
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

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        export(model, folder / "model")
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
    for wanted, actual in zip(model.variables, loaded.variables, strict=True):
        np.testing.assert_allclose(actual, wanted, atol=OUTPUT_TOLERANCE, err_msg=wanted.path)
    print(f"all {len(model.variables)} variables are Keras's, statistics and seeds among them")


if __name__ == "__main__":
    main()
