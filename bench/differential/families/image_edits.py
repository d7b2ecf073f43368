"""Ops that recolor, warp, crop and mark images."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import INDICES, WIDE_FLOATS, Draw, Outputs, Tensor, as_of_version, constant, op

FILTERS = ["lanczos1", "lanczos3", "lanczos5", "gaussian"]
FILTERS += ["box", "triangle", "keyscubic", "mitchellcubic"]


def _image_shape(d: Draw, least: int = 1) -> list[int]:
    batch = 0 if d.flip(0.03) else d.integer(1, 2)
    return [batch, d.integer(least, 9), d.integer(least, 9), d.integer(1, 3)]


def _floats(values: object) -> Tensor:
    return constant(values, tf.float32)


def color_space(d: Draw) -> Outputs:
    shape = [*d.shape(0, 3), d.mistake(3, 2, 4)]
    dtype = d.choice([*WIDE_FLOATS, *WIDE_FLOATS, tf.float16])
    pixels = d.tensor(shape, dtype, 0.05, 1)
    if len(shape) != 4:
        d.skip_gradients()  # TensorFlow's are for a batch of images only.
    return op(d.choice(["RGBToHSV", "HSVToRGB"]), pixels)


def adjust(d: Draw) -> Outputs:
    name, low, high = d.choice(
        [("AdjustHue", -1, 1), ("AdjustSaturation", 0, 3), ("AdjustContrastv2", -1, 3)]
    )
    shape = [*d.mistake(d.shape(2, 4), [2]), d.mistake(3, 1)]
    setting = _floats(d.values(d.mistake([], [2]), tf.float32, low, high))
    return op(name, d.tensor(shape, tf.float32, 0, d.choice([1, 2])), setting)


def first_adjust_contrast(d: Draw) -> Outputs:
    as_of_version(1)
    images = constant(d.values(_image_shape(d), tf.float32, 0, 9), d.choice([tf.uint8, tf.float32]))
    return op("AdjustContrast", images, d.mistake(d.choice([0.5, 2.0]), [1.0]), 1.0, 8.0)


def projective_transform(d: Draw) -> Outputs:
    shape = _image_shape(d)
    dtype = d.choice([*WIDE_FLOATS, tf.float32, tf.uint8, *INDICES, tf.float16])
    count = d.mistake(d.choice([1, shape[0]]), 3)
    spread = np.array([0.4, 0.4, 6, 0.4, 0.4, 6, 0.02, 0.02])
    transforms = np.array([1, 0, 0, 0, 1, 0, 0, 0]) + spread * d.values(
        [count, 8], tf.float32, -1, 1
    )
    size = d.mistake([d.integer(1, 9), d.integer(1, 9)], [0, 2], [3])
    # TensorFlow's gradients go through an inverse in float32.
    images = d.tensor(shape, dtype, 0, 1)
    if dtype.is_integer:
        # Between equal neighbours, the last bit of a weight would decide how the sum is cut off.
        images = constant(np.arange(np.prod(shape)).reshape(shape) * 37 % 251, dtype)
    if dtype == tf.float64:
        d.skip_gradients()
    fill = d.choice([[], [d.integer(0, 1)]])
    warped = op(
        "ImageProjectiveTransformV" + str(2 + len(fill)),
        images,
        _floats(transforms),
        size,
        *map(_floats, fill),
        interpolation=d.choice(["NEAREST", "BILINEAR"]),
        fill_mode=d.choice(["CONSTANT", "REFLECT", "WRAP", "NEAREST"]),
    )
    return tf.cast(warped, tf.float32) if dtype == tf.float64 else warped


def scale_and_translate(d: Draw) -> Outputs:
    dtype = d.choice([tf.float32, tf.float32, tf.uint8, tf.int32, tf.float16])
    return op(
        "ScaleAndTranslate",
        d.tensor(_image_shape(d), dtype),
        d.mistake([d.integer(1, 9), d.integer(1, 9)], [0, 2]),
        _floats(d.mistake(d.values([2], tf.float32, 0.2, 3), [1, -1])),
        _floats(d.values([2], tf.float32, -2, 2) * d.flip()),
        kernel_type=d.mistake(d.choice(FILTERS), "sharp"),
        antialias=d.flip(),
    )


def glimpse(d: Draw) -> Outputs:
    shape, normalized = _image_shape(d), d.flip()
    offsets = d.values([d.mistake(shape[0], 3), 2], tf.float32, -1, 1) * (1 if normalized else 6)
    return op(
        d.choice(["ExtractGlimpse", "ExtractGlimpseV2"]),
        d.tensor(shape, tf.float32),
        d.shape(2, 2),
        _floats(offsets),
        centered=d.flip(),
        normalized=normalized,
        uniform_noise=d.mistake(False, True),
        noise="zero",
    )


def draw_boxes(d: Draw) -> Outputs:
    shape = [*_image_shape(d)[:3], d.mistake(d.choice([1, 3, 4]), 2)]
    corners = np.sort(d.values([shape[0], d.integer(0, 12), 2, 2], tf.float32, -0.3, 1.3), 2)
    boxes = _floats(corners.reshape([*corners.shape[:2], 4]))
    images = d.tensor(shape, d.choice([tf.float32, tf.float16]))
    d.skip_gradients()
    if d.flip():
        return op("DrawBoundingBoxes", images, boxes)
    return op(
        "DrawBoundingBoxesV2", images, boxes, _floats(d.values([d.integer(0, 3), 4], tf.float32))
    )


def combined_suppression(d: Draw) -> Outputs:
    batch, count, classes = d.integer(1, 3), d.integer(0, 12), d.integer(1, 4)
    shape = [batch, count, d.mistake(d.choice([1, classes]), 5), 4]
    return op(
        "CombinedNonMaxSuppression",
        _floats(d.values(shape, tf.float32, -0.2, 1.2)),
        _floats(d.values([batch, count, classes], tf.float32, 0, 1)),
        d.mistake(d.integer(1, 5), 0),
        d.mistake(d.integer(1, 15), 0),
        _floats(d.mistake(d.values([], tf.float32, 0, 1), 1.5)),
        _floats(d.values([], tf.float32, -0.2, 0.7)),
        pad_per_class=d.flip(),
        clip_boxes=d.flip(),
    )


def suppression_by_overlaps(d: Draw) -> Outputs:
    count = d.integer(0, 9)
    overlaps, scores, limit, floor = (
        _floats(d.values(shape, tf.float32, 0, 1))
        for shape in [[count, d.mistake(count, count + 1)], [count], [], []]
    )
    return op("NonMaxSuppressionWithOverlaps", overlaps, scores, d.integer(0, 9), limit, floor)


def distorted_box(d: Draw) -> Outputs:
    size = d.index([d.integer(1, 400), d.mistake(d.integer(1, 400), -1), 3])
    corners = np.sort(d.values([1, d.integer(0, 3), 2, 2], tf.float32, d.mistake(0, -1), 1), 2)
    boxes, covered = _floats(corners.reshape([1, corners.shape[1], 4])), d.choice([0, 0.1, 0.7])
    attrs = {
        "aspect_ratio_range": d.mistake(d.choice([[0.75, 1.33], [0.3, 3.0]]), [0.0, 1.0]),
        "area_range": d.mistake(d.choice([[0.05, 1.0], [0.3, 0.4]]), [0.5, 2.0]),
        "max_attempts": d.choice([1, 10, 100]),
        "use_image_if_no_bounding_boxes": d.flip(0.8),
    }
    seeds = d.integers([2], 1, 999).tolist()
    if d.flip():
        return op(
            "StatelessSampleDistortedBoundingBox", size, boxes, covered, d.index(seeds), **attrs
        )
    name = "SampleDistortedBoundingBox" + d.choice(["", "V2"])
    return op(name, size, boxes, min_object_covered=covered, seed=seeds[0], seed2=seeds[1], **attrs)


def dilation(d: Draw) -> Outputs:
    shape = _image_shape(d, least=5)
    dtype = d.choice([*WIDE_FLOATS, *WIDE_FLOATS, *INDICES, tf.uint8, tf.float16])
    window = [d.integer(1, 3), d.integer(1, 3), d.mistake(shape[3], 4)]
    return op(
        "Dilation2D",
        d.tensor(shape, dtype),
        d.tensor(window, dtype),
        strides=[1, d.integer(1, 3), d.integer(1, 3), 1],
        rates=[1, d.integer(1, 2), d.integer(1, 2), 1],
        padding=d.choice(["SAME", "VALID"]),
    )


def volume_patches(d: Draw) -> Outputs:
    shape = [d.integer(1, 2), *d.integers([3], 3, 5), d.integer(1, 2)]
    sizes, strides = ([1, *d.integers([d.mistake(3, 4)], 1, 3).tolist(), 1] for _ in range(2))
    volumes = d.tensor(shape, d.choice([*WIDE_FLOATS, tf.int32, tf.float16]))
    return op("ExtractVolumePatches", volumes, sizes, strides, d.choice(["SAME", "VALID"]))


def fractional_pool(d: Draw) -> Outputs:
    ratios = [d.mistake(d.choice([1, 1.3, 1.5, 2, 2.7]), 0.5, 20) for _ in range(2)]
    shape = _image_shape(d, least=3)
    if 0 in shape:
        d.skip_refusal()
    return op(
        d.choice(["FractionalMaxPool", "FractionalAvgPool"]),
        d.tensor(shape, d.choice([*WIDE_FLOATS, *WIDE_FLOATS, *INDICES]), -9, 9),
        [1, *ratios, 1],
        pseudo_random=d.flip(),
        overlapping=d.flip(),
        deterministic=d.mistake(True, False),
        seed=d.integer(1, 999),
        seed2=d.integer(0, 999),
    )
