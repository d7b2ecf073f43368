"""The Keras models, with random weights."""

import keras
import numpy as np
from keras import layers


def mlp() -> keras.Model:
    x = keras.Input([64])
    hidden = layers.Dense(64, "relu")(layers.Dense(128, "relu")(x))
    return keras.Model(x, layers.Dense(10, "softmax")(hidden))


def wide_layer() -> keras.Model:
    x = keras.Input([4096])
    return keras.Model(x, layers.Dense(4096)(x))


def lstm() -> keras.Model:
    x = keras.Input([32, 128])
    return keras.Model(x, layers.Dense(10)(layers.LSTM(128)(x)))


def encoder(depth: int, width: int, heads: int, length: int) -> keras.Model:
    """BERT's layers, without its embeddings."""
    x = start = keras.Input([length, width])
    for _ in range(depth):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(heads, width // heads)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(width)(layers.Dense(4 * width, "gelu")(x)))
    return keras.Model(start, x)


def small_cnn() -> keras.Model:
    x = start = keras.Input([32, 32, 3])
    for channels in (32, 64, 64):
        x = layers.MaxPool2D()(layers.Conv2D(channels, 3, padding="same", activation="relu")(x))
    return keras.Model(start, layers.Dense(10)(layers.Dense(128, "relu")(layers.Flatten()(x))))


def image_model(name: str) -> keras.Model:
    """Its batch norms are fitted to noise. Otherwise its output would not depend on its input."""
    model = getattr(keras.applications, name)(weights=None, classifier_activation=None)
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(np.random.default_rng(1).random((4, 224, 224, 3), np.float32), training=True)
    return model
