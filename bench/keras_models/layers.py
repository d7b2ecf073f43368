"""An instance of each class in keras.layers. A name with a dot is a further one of its class."""

import inspect
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import keras
import numpy as np

from .instance import Input, Instance, floats, given

LEFT_OUT = {
    "Layer": "a base class",
    "Wrapper": "a base class",
    "InputLayer": "it computes nothing, and starts each model",
    "FlaxLayer": "it needs JAX",
    "JaxLayer": "it needs JAX",
    "TorchModuleWrapper": "it needs PyTorch",
}

ROWS = floats(2, 4)
STEPS = floats(2, 5, 4)
GRIDS = {1: STEPS, 2: floats(2, 5, 6, 2), 3: floats(2, 4, 5, 4, 2)}
IMAGES = floats(2, 8, 8, 3, low=0, high=255)
IDS = given(np.array([[1, 3, 3, 0, 0], [2, 4, 1, 1, 5]], np.int64))
WORDS = given(np.array([[b"a", b"zebra"], [b"c", b"b"]], object))
SOUND = floats(2, 128)

Instances = dict[str, Instance]


def of(name: str, inputs: Input | Sequence[Input], *arguments: object, **more: object) -> Instances:
    make = partial(getattr(keras.layers, name.partition(".")[0]), *arguments, **more)
    return {name: Instance(make, [inputs] if callable(inputs) else inputs)}


def called(instances: Instances, **changes: Any) -> Instances:  # noqa: ANN401
    return {name: replace(instance, **changes) for name, instance in instances.items()}


def training(instances: Instances) -> Instances:
    return called(instances, keywords={"training": True})


def joined(*parts: Instances) -> Instances:
    return {name: instance for part in parts for name, instance in part.items()}


def exported_dense() -> keras.Layer:
    model = keras.Sequential([keras.Input([4]), keras.layers.Dense(3)])
    with tempfile.TemporaryDirectory() as folder:
        model.export(folder, verbose=False)
        return keras.layers.TFSMLayer(folder)


def core() -> Instances:
    merging = ["Add", "Average", "Concatenate", "Maximum", "Minimum", "Multiply", "Subtract"]
    plain = ["ELU", "Flatten", "Identity", "LeakyReLU", "Masking", "PReLU", "Softmax"]
    return joined(
        *(of(name, [ROWS, ROWS]) for name in merging),
        *(of(name, STEPS) for name in plain),
        of("Activation", ROWS, "gelu"),
        of("ActivityRegularization", ROWS, l2=0.1),
        of("Dense", STEPS, 3, activation="silu"),
        of("Dot", [STEPS, STEPS], axes=2, normalize=True),
        of("EinsumDense", STEPS, "abc,cde->abde", (5, 2, 3), bias_axes="de"),
        of("Embedding", IDS, 6, 3),
        of("Lambda", ROWS, keras.ops.square),
        of("Permute", STEPS, (2, 1)),
        of("ReLU", STEPS, max_value=0.5, negative_slope=0.1, threshold=0.2),
        of("RepeatVector", ROWS, 3),
        of("Reshape", STEPS, (-1, 2)),
        of("ReversibleEmbedding", IDS, 6, 3),
        called(of("ReversibleEmbedding.reverse", STEPS, 6, 4), keywords={"reverse": True}),
        {"TFSMLayer": Instance(exported_dense, [ROWS])},
        of("TimeDistributed", STEPS, keras.layers.Dense(3)),
    )


def windows(rank: int) -> Instances:
    x, d = GRIDS[rank], f"{rank}D"
    pools = [
        joined(
            of(f"{kind}Pooling{d}", x, 2, padding="same"),
            of(f"Global{kind}Pooling{d}", x),
            of(f"Adaptive{kind}Pooling{d}", x, 3),
        )
        for kind in ["Average", "Max"]
    ]
    by_channel = ["DepthwiseConv", "SeparableConv"] if rank < 3 else []
    frames = floats(2, 3, *[3] * rank, 2)
    return joined(
        *pools,
        *(of(f"{kind}{d}", x, 3, 2, depth_multiplier=2) for kind in by_channel),
        of(f"Conv{d}", x, 3, 2, strides=2, padding="same"),
        of(f"Conv{d}Transpose", x, 3, 2, strides=2),
        of(f"ConvLSTM{d}", frames, 2, 2, return_sequences=True),
        of(f"Cropping{d}", x, 1),
        of(f"UpSampling{d}", x),
        of(f"ZeroPadding{d}", x),
        training(of(f"SpatialDropout{d}", x, 0.4)),
    )


def regularizing() -> Instances:
    norms = ["Batch", "Layer", "RMS", "Unit"]
    noises = ["AlphaDropout", "Dropout", "GaussianDropout", "GaussianNoise"]
    return joined(
        *(of(f"{kind}Normalization", STEPS) for kind in norms),
        *(training(of(name, STEPS, 0.4)) for name in noises),
        training(of("BatchNormalization.training", GRIDS[2])),
        of("GroupNormalization", STEPS, 2),
        training(of("SpectralNormalization", ROWS, keras.layers.Dense(3))),
    )


def attention() -> Instances:
    heads = of("MultiHeadAttention", [STEPS, STEPS], 2, 3, dropout=0.2)
    heads |= of("GroupQueryAttention", [STEPS, STEPS], 3, 4, 2)
    return joined(
        of("AdditiveAttention", [STEPS, STEPS]),
        of("Attention", [STEPS, STEPS], use_scale=True),
        called(heads, arrange=tuple, keywords={"use_causal_mask": True, "training": True}),
    )


def recurrent() -> Instances:
    def masked() -> keras.Layer:
        table = keras.layers.Embedding(6, 3, mask_zero=True)
        return keras.Sequential([table, keras.layers.LSTM(3, return_sequences=True)])

    def with_states(inputs: list[Any]) -> tuple[Any, ...]:
        return inputs[0], inputs[1:]

    kinds = ["GRU", "LSTM", "SimpleRNN"]
    stacked = keras.layers.StackedRNNCells([keras.layers.GRUCell(3), keras.layers.LSTMCell(2)])
    cells = of("GRUCell", [ROWS] * 2, 4) | of("LSTMCell", [ROWS] * 3, 4)
    return joined(
        *(of(kind, STEPS, 3, return_sequences=True, return_state=True) for kind in kinds),
        *(
            training(of(f"{k}.dropout", STEPS, 3, dropout=0.3, recurrent_dropout=0.3))
            for k in kinds
        ),
        {"LSTM.masked": Instance(masked, [IDS])},
        called(cells | of("SimpleRNNCell", [ROWS] * 2, 4), arrange=with_states),
        of("Bidirectional", STEPS, keras.layers.GRU(2, return_sequences=True)),
        of("RNN", STEPS, keras.layers.SimpleRNNCell(3), go_backwards=True, stateful=True),
        {"StackedRNNCells": Instance(partial(keras.layers.RNN, stacked), [STEPS])},
    )


def features() -> Instances:
    sentences = given(np.array([b"The cat, the hat!", b"a dog"], object))
    column = given(np.array([[1], [7]], np.int64))
    return joined(
        of("CategoryEncoding", IDS, 6, "count"),
        of("Discretization", ROWS, [-0.5, 0.0, 0.5]),
        of("HashedCrossing", [column, column], 5),
        of("Hashing", WORDS, 7),
        of("Hashing.salted", WORDS, 7, salt=[1, 2]),
        of("IntegerLookup", IDS, vocabulary=[3, 1, 4]),
        of("MelSpectrogram", SOUND, 32, 16, num_mel_bins=6),
        of("Normalization", ROWS, mean=[0.0, 1.0, 2.0, 3.0], variance=[1.0, 2.0, 3.0, 4.0]),
        of("STFTSpectrogram", floats(2, 64, 1), frame_length=16),
        of("StringLookup", WORDS, vocabulary=["a", "b", "c"], output_mode="multi_hot"),
        of("TextVectorization", sentences, vocabulary=["the", "cat", "the cat", "dog"], ngrams=2),
    )


def images() -> Instances:
    plain = ["AugMix", "AutoContrast", "CutMix", "Equalization", "MixUp", "RandAugment"]
    plain += ["RandomElasticTransform", "RandomErasing", "RandomFlip", "RandomPerspective"]
    by_factor = ["Brightness", "ColorDegeneration", "Contrast", "GaussianBlur", "Grayscale", "Hue"]
    by_factor += ["Invert", "Rotation", "Saturation", "Sharpness"]
    boxes = [IMAGES, floats(2, 3, 4, low=0, high=8), floats(2, 3)]

    def with_boxes(x: list[Any]) -> tuple[Any, ...]:
        return ({"images": x[0], "bounding_boxes": {"boxes": x[1], "labels": x[2]}},)

    changing = joined(
        *(of(name, IMAGES) for name in plain),
        *(of(f"Random{name}", IMAGES, 0.7) for name in by_factor),
        *(of(f"Random{name}", IMAGES, 0.3, 0.3) for name in ["Shear", "Translation", "Zoom"]),
        of("CenterCrop", IMAGES, 5, 4),
        of("ContrastLimitedAdaptiveHistogramEqualization", IMAGES, tile_grid_size=(2, 2)),
        called(of("MaxNumBoundingBoxes", boxes, 5, bounding_box_format="xyxy"), arrange=with_boxes),
        of("Pipeline", IMAGES, [keras.layers.RandomFlip(), keras.layers.Rescaling(0.5)]),
        of("RandomColorJitter", IMAGES, (0, 255), 0.2, 0.2, 0.2, 0.2),
        of("RandomCrop", IMAGES, 5, 4),
        of("RandomPosterization", IMAGES, 4),
        of("Resizing", IMAGES, 5, 11),
        of("Resizing.antialiased", IMAGES, 3, 5, "bicubic", antialias=True),
        of("Solarization", IMAGES, 0.2, 0.5),
    )
    return training(changing) | of("Rescaling", IMAGES, 1 / 255, -0.5)


def layers() -> Instances:
    grids = [windows(rank) for rank in GRIDS]
    instances = joined(
        core(), *grids, regularizing(), attention(), recurrent(), features(), images()
    )
    instances["RNN"].fixed_batch = True  # Its state has a row for each sequence.
    return instances


def layers_without_instance() -> list[str]:
    """Of the names that one class has, any will do."""
    classes = {
        name: value
        for name, value in inspect.getmembers(keras.layers, inspect.isclass)
        if issubclass(value, keras.Layer)
    }
    covered = {classes.get(name.partition(".")[0]) for name in [*layers(), *LEFT_OUT]}
    return [name for name, value in classes.items() if value not in covered]
