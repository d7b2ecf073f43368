"""Writes the SavedModels in models/, and prints the gradients that the tests expect.

It needs TensorFlow 2.19 and Keras 3. The tests need only what it has written.
"""

from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

MODELS = Path(__file__).parent / "models"


def with_gradient(gradient: Callable[[tf.Tensor], tf.Tensor], x: tf.Tensor) -> tf.Tensor:
    """Twice x, with `gradient` of the upstream gradient as its own."""
    return tf.custom_gradient(lambda value: (2 * value, gradient))(x)


def write_gradients() -> None:
    model = tf.Module()
    model.k = tf.Variable([3.0, 4.0], name="k")
    model.c = tf.constant([7.0, 11.0])

    def by_square(x: tf.Tensor) -> tf.Tensor:
        square = x * x
        return with_gradient(lambda dy: dy * square, x)

    def by_variable(x: tf.Tensor) -> tf.Tensor:
        return with_gradient(lambda dy: dy * model.k, x)

    def twice(body: Callable[[tf.Tensor], tf.Tensor], x: tf.Tensor) -> tf.Tensor:
        return tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, body(y)), (0, x))[1]

    def loop_by_outer_tensor(x: tf.Tensor) -> tf.Tensor:
        outer = tf.stop_gradient(x + 1)
        return twice(lambda y: with_gradient(lambda dy: dy * outer, y) + outer, x)

    def out_of_reach(x: tf.Tensor) -> tf.Tensor:
        outer = x + 1
        return tf.function(lambda y: with_gradient(lambda dy: dy * outer, y))(x)

    def overridden(name: str, x: tf.Tensor) -> tf.Tensor:
        with tf.compat.v1.get_default_graph().gradient_override_map({"Sign": name}):
            return tf.sign(x)

    tf.RegisterGradient("Triple")(lambda _, dy: 3 * dy)
    second_only = tf.custom_gradient(lambda a, b: (a * b, lambda dy: (None, 5 * dy)))
    with_integer = tf.custom_gradient(lambda a, _: (2 * a, lambda dy: (7 * dy, None)))
    cases = {
        "by_square": by_square,
        "by_variable": by_variable,
        "by_constant": lambda x: with_gradient(lambda dy: dy * model.c, x) + model.c,
        "second_only": lambda x: second_only(x, 2 * x),
        "with_integer": lambda x: with_integer(x, tf.constant(1)),
        "sparse": lambda x: with_gradient(
            lambda dy: tf.IndexedSlices(6 * dy[:1], tf.constant([1]), tf.shape(dy)), x
        ),
        "in_branch": lambda x: tf.cond(x[0] > 0, lambda: by_square(x), lambda: by_variable(x)),
        "in_loop": lambda x: twice(by_square, x),
        "loop_by_variable": lambda x: twice(by_variable, x),
        "loop_by_outer_tensor": loop_by_outer_tensor,
        "as_identity": lambda x: overridden("Identity", x),
        "as_registered": lambda x: overridden("Triple", x),
        "out_of_reach": out_of_reach,
    }
    signatures = {
        name: tf.function(lambda x, case=case: {"y": case(x)}).get_concrete_function(
            tf.TensorSpec([2], name="x")
        )
        for name, case in cases.items()
    }
    for name, case in cases.items():
        x = tf.constant([1.0, 2.0])
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.function(case)(x) if name.startswith("as_") else case(x)
        print(name, tf.convert_to_tensor(tape.gradient(y, x)).numpy())
    tf.saved_model.save(model, MODELS / "gradients", signatures)


def write_keras() -> None:
    """y = x, by way of a frozen layer, a batch norm and a layer that can learn."""
    model = keras.Sequential(
        [
            keras.Input((1,), name="x"),
            keras.layers.Dense(1, use_bias=False, name="frozen", trainable=False),
            keras.layers.BatchNormalization(epsilon=0, center=False, scale=False, name="norm"),
            keras.layers.Dense(1, use_bias=False, name="head"),
        ],
        name="net",
    )
    for name in ("frozen", "head"):
        model.get_layer(name).set_weights([np.ones((1, 1))])
    model.export(str(MODELS / "keras"), verbose=False)


def write_namesakes() -> None:
    """y = x * a * b, where both are called "Variable" and only a is trainable."""
    model = tf.Module()
    model.a = tf.Variable(1.0)
    model.b = tf.Variable(2.0, trainable=False)
    function = tf.function(lambda x: x * model.a * model.b)
    signature = function.get_concrete_function(tf.TensorSpec([1, 1], name="x"))
    tf.saved_model.save(model, MODELS / "namesakes", signature)


if __name__ == "__main__":
    write_gradients()
    write_keras()
    write_namesakes()
    for fingerprint in MODELS.glob("*/fingerprint.pb"):
        fingerprint.unlink()
