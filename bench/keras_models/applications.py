"""A model of each family in keras.applications, with few and narrow blocks where it can."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
from keras.src.applications import convnext, densenet, efficientnet, efficientnet_v2, nasnet, resnet

from .instance import Instance, floats


def residual(stack: Callable[..., Any], preact: bool) -> Callable[..., Any]:
    return partial(
        resnet.ResNet, lambda x: stack(stack(x, 8, 2, name="a"), 8, 2, name="b"), preact, True
    )


def applications() -> dict[str, Instance]:
    public = keras.applications
    # Each with the side of its smallest image, and the largest value of a pixel that it expects.
    families: dict[str, tuple[Callable[..., Any], int, int]] = {
        "ConvNeXt": (partial(convnext.ConvNeXt, [1, 1, 1, 1], [8, 8, 16, 16], 0.0, 0.5), 32, 255),
        "DenseNet": (partial(densenet.DenseNet, [2, 1, 1, 1]), 32, 1),
        "EfficientNet": (partial(efficientnet.EfficientNet, 0.25, 0.3, 32), 32, 255),
        "EfficientNetV2": (
            partial(efficientnet_v2.EfficientNetV2, 0.25, 0.15, 32, name="efficientnetv2-b0"),
            32,
            255,
        ),
        "MobileNet": (partial(public.MobileNet, alpha=0.25), 32, 1),
        "MobileNetV2": (partial(public.MobileNetV2, alpha=0.35), 32, 1),
        "MobileNetV3": (partial(public.MobileNetV3Small, alpha=0.35), 32, 255),
        "NASNet": (
            partial(
                nasnet.NASNet,
                penultimate_filters=96,
                num_blocks=1,
                stem_block_filters=8,
                default_size=32,
            ),
            32,
            1,
        ),
        "ResNet": (residual(resnet.stack_residual_blocks_v1, preact=False), 32, 1),
        "ResNetV2": (residual(resnet.stack_residual_blocks_v2, preact=True), 32, 1),
        # Its head alone has 20 million weights.
        "VGG": (partial(public.VGG16, include_top=False, pooling="avg"), 32, 1),
        "Xception": (public.Xception, 71, 1),
        "InceptionV3": (public.InceptionV3, 75, 1),
        "InceptionResNetV2": (public.InceptionResNetV2, 75, 1),
    }
    return {
        f"applications.{name}": Instance(
            partial(make, weights=None, input_shape=(side, side, 3), classes=4),
            [floats(1, side, side, 3, low=0, high=brightest)],
        )
        for name, (make, side, brightest) in families.items()
    }
