"""Convolution, pooling, normalisation and other ops on images.

TensorFlow's own kernels refuse channels first, and the gradients of dilated or grouped
convolutions. With TF_ENABLE_ONEDNN_OPTS=1, most of those cases are compared too.
"""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import ANY, FLOATS, INDICES, INTEGERS, Draw, DType, Outputs, Tensor, constant, op

SINGLES = [tf.float32, tf.float32, tf.float32, tf.float16, tf.bfloat16]
PIXELS = [tf.float32, tf.float32, tf.float64, tf.float16, *INTEGERS]


def _each(d: Draw, count: int, low: int, high: int) -> list[int]:
    return [d.integer(low, high) for _ in range(count)]


def _batch(d: Draw) -> int:
    return 0 if d.flip(0.03) else d.integer(1, 3)


def _in_order(batch: int, spatial: list[int], channels: int, first: bool = False) -> list[int]:
    return [batch, channels, *spatial] if first else [batch, *spatial, channels]


def _format(rank: int, first: bool) -> str:
    axes = "DHW"[-rank:]
    return f"NC{axes}" if first else f"N{axes}C"


def _padding(d: Draw, most: list[int] | None, first: bool = False) -> dict[str, object]:
    """It is explicit only if `most` says how large it may be along each axis."""
    if most is None or d.flip(0.7):
        return {"padding": d.choice(["SAME", "VALID"])}
    pads = [pad for limit in most for pad in _each(d, 2, 0, limit)]
    pads = [0, 0, 0, 0, *pads] if first else [0, 0, *pads, 0, 0]
    return {"padding": "EXPLICIT", "explicit_paddings": pads}


def _strides(d: Draw, window: list[int]) -> list[int]:
    """In 3-D, TensorFlow's own kernels shift a window that skips two elements; oneDNN's do not."""
    return [d.integer(1, min(k + 1, 3) if len(window) == 3 else 3) for k in window]


def _distinct(d: Draw, shape: list[int], dtype: DType) -> Tensor:
    """Which of equal elements wins a pool differs among TensorFlow's own kernels."""
    count = int(np.prod(shape))
    values = d.random.permutation(count).reshape(shape)
    return d.input(values if dtype.is_integer else values / 8 - 3, dtype)


def _convolution(d: Draw, rank: int, depthwise: bool) -> tuple[Tensor, Tensor, dict[str, object]]:
    dtype, first = d.choice(FLOATS), d.flip(0.1)
    window = _each(d, rank, 1, 3)
    strides = _each(d, 1, 1, 3) * rank if depthwise else _strides(d, window)
    # TensorFlow's depthwise kernel ignores dilations, and its 3-D shape rule mixes up their axes.
    most = 2 if not depthwise and d.flip(0.3) else 1
    dilations = [most] * 3 if rank == 3 else _each(d, rank, 1, most)
    sizes = [(k - 1) * rate + d.integer(1, 6) for k, rate in zip(window, dilations, strict=True)]
    groups, ins, outs = d.choice([1, 1, 1, 2, 3]), d.integer(1, 4), d.choice([1, 2, 3, 18])
    groups = 1 if depthwise or rank == 3 else groups
    # TensorFlow leaves the gradient of a depthwise filter unset if the batch is empty.
    batch = max(_batch(d), int(depthwise))
    x = d.tensor(_in_order(batch, sizes, groups * ins, first), dtype, -0.5, 0.5)
    w = d.tensor([*window, ins, groups * outs], dtype, -0.5, 0.5)
    attrs = {
        "strides": _in_order(1, strides, 1, first),
        "dilations": _in_order(1, dilations, 1, first),
        "data_format": _format(rank, first),
        **_padding(d, [2, 2] if rank == 2 else None, first),
    }
    return x, w, attrs


def _convolve(d: Draw, name: str, rank: int, depthwise: bool = False) -> Outputs:
    x, w, attrs = _convolution(d, rank, depthwise)
    y = op(name, x, w, **attrs)
    if d.flip():
        return y if d.flip() else tf.stop_gradient(y)
    dy, version = d.tensor(y.shape.as_list(), y.dtype, -0.5, 0.5), "V2" if rank == 3 else ""
    d.skip_refusal()  # These arguments fit, but TensorFlow takes no groups here.
    if d.flip():
        return op(f"{name}BackpropInput{version}", x.shape.as_list(), w, dy, **attrs)
    return op(f"{name}BackpropFilter{version}", x, w.shape.as_list(), dy, **attrs)


def conv2d(d: Draw) -> Outputs:
    return _convolve(d, "Conv2D", 2)


def conv3d(d: Draw) -> Outputs:
    return _convolve(d, "Conv3D", 3)


def depthwise(d: Draw) -> Outputs:
    return _convolve(d, "DepthwiseConv2dNative", 2, depthwise=True)


def _pool(d: Draw, rank: int, first: bool = False) -> tuple[list[int], list[int], list[int]]:
    window = _each(d, rank, 1, 3)
    sizes = [k + d.integer(0, 6 // rank) for k in window]
    return (
        _in_order(_batch(d), sizes, d.integer(1, 3), first),
        _in_order(1, window, 1, first),
        _in_order(1, _strides(d, window), 1, first),
    )


def max_pool(d: Draw) -> Outputs:
    name = d.choice(["MaxPool", "MaxPoolV2", "MaxPool3D"])
    shape, window, strides = _pool(d, 3 if name == "MaxPool3D" else 2)
    x = _distinct(d, shape, d.choice([tf.float32, tf.float32, tf.float16]))
    if name != "MaxPool3D" and d.flip(0.3):
        x = _distinct(d, shape, d.choice([tf.float64, *INTEGERS]))
    most = [k - 1 for k in window[1:3]] if name == "MaxPool" else None
    padding = _padding(d, most)
    y = op(name, x, window, strides, **padding)
    # Where a pool keeps the shape, TensorFlow's second derivative can come out as all zeros.
    keeps_shape = y.shape == x.shape
    if padding["padding"] == "EXPLICIT" or not x.dtype.is_floating or keeps_shape or d.flip():
        return y
    backward = d.choice(["Grad", "GradGrad"])
    grad = d.tensor(y.shape.as_list() if backward == "Grad" else shape, x.dtype)
    name = f"MaxPool{backward}V2" if name == "MaxPoolV2" else name + backward
    return op(name, x, y, grad, window, strides, **padding)


def max_pool_with_argmax(d: Draw) -> Outputs:
    shape, window, strides = _pool(d, 2)
    x = _distinct(d, shape, d.choice([tf.float32, tf.float64, tf.int32]))
    if 0 in shape:
        d.skip_refusal()
    return op(
        "MaxPoolWithArgmax",
        x,
        window,
        strides,
        include_batch_in_index=d.flip(),
        **_padding(d, None),
    )


def max_pool_over_channels(d: Draw) -> Outputs:
    window = [1, 1, 1, d.integer(2, 4)]
    x = constant(
        d.values([*d.shape(3, 3, empty=0), window[3] * d.integer(1, 3)], tf.float32), tf.float32
    )
    return op("MaxPool", x, window, window, **_padding(d, None))


def avg_pool(d: Draw) -> Outputs:
    rank, first = d.integer(2, 3), d.flip(0.1)
    name = "AvgPool3D" if rank == 3 else "AvgPool"
    shape, window, strides = _pool(d, rank, first)
    attrs = {"data_format": _format(rank, first), **_padding(d, None)}
    y = op(
        name,
        d.tensor(shape, d.choice(SINGLES if rank == 3 else FLOATS), -1, 1),
        window,
        strides,
        **attrs,
    )
    if d.flip(0.7):
        return y
    return op(f"{name}Grad", shape, d.tensor(y.shape.as_list(), y.dtype), window, strides, **attrs)


def patches(d: Draw) -> Outputs:
    window, rates = _each(d, 2, 1, 3), _each(d, 2, 1, 2)
    sizes = [(k - 1) * rate + d.integer(1, 5) for k, rate in zip(window, rates, strict=True)]
    x = d.tensor(_in_order(d.integer(1, 3), sizes, d.integer(1, 3)), d.choice(ANY))
    lists = [_in_order(1, entries, 1) for entries in (window, _each(d, 2, 1, 3), rates)]
    return op("ExtractImagePatches", x, *lists, **_padding(d, None))


def batch_norm(d: Draw) -> Outputs:
    version, first, training = d.choice(["", "V2", "V3"]), d.flip(0.3), d.flip()
    rank, channels = d.integer(2, 3) if version == "V3" else 2, d.integer(1, 5)
    shape = _in_order(d.integer(2, 3), _each(d, rank, 1, 3), channels, first)
    x = d.tensor(shape, d.choice(SINGLES) if version else tf.float32)
    scale, offset = (d.tensor([channels], tf.float32, -1, 1) for _ in range(2))
    mean, variance = (
        constant(d.values([channels], tf.float32, 0.5, 2), tf.float32) for _ in range(2)
    )
    attrs = {
        "epsilon": d.choice([0.01, 0.3]),
        "data_format": _format(rank, first),
        "is_training": training,
    }
    share = d.choice([1.0, 0.25])
    y, *moments = op(
        f"FusedBatchNorm{version}",
        x,
        scale,
        offset,
        mean,
        variance,
        exponential_avg_factor=share,
        **attrs,
    )
    if d.flip(0.7):
        return [y, *map(tf.stop_gradient, moments[:2])]
    saved = [*(moments[2:4] if training else [mean, variance]), *moments[4:]]
    dy = d.tensor(shape, x.dtype, -1, 1)
    return list(
        op(f"FusedBatchNormGrad{version}", dy, x, scale, *map(tf.stop_gradient, saved), **attrs)[:3]
    )


def local_response(d: Draw) -> Outputs:
    x = d.tensor(
        [*d.shape(3, 3, empty=0), d.integer(1, 9)], d.choice([tf.float32, tf.float32, tf.float16])
    )
    return op(
        "LRN",
        x,
        d.integer(0, 5),
        d.choice([1, 2.5]),
        d.choice([1e-4, 0.5]),
        d.choice([0.5, 0.75, 1]),
    )


def bias(d: Draw) -> Outputs:
    shape, dtype = d.shape(2, 4), d.choice([*FLOATS, *INDICES])
    return op("BiasAddV1", d.tensor(shape, dtype), d.tensor(shape[-1:], dtype))


def resize(d: Draw) -> Outputs:
    name = "Resize" + d.choice(["Area", "Bicubic", "Bilinear", "NearestNeighbor"])
    # ResizeArea divides by zero where it aligns the corners of one pixel.
    sizes = _each(d, 2, 2 if name == "ResizeArea" else 1, 9)
    shape = _in_order(d.integer(1, 2), sizes, d.integer(1, 4))
    alignments = ["align_corners"] + ([] if name == "ResizeArea" else ["half_pixel_centers"])
    attrs = {d.choice(alignments): d.flip(0.7)}
    dtype = d.choice(PIXELS)
    # The gradient of float64 images passes through float32.
    is_exact = dtype == tf.float64 and name != "ResizeNearestNeighbor"
    x = constant(d.values(shape, dtype), dtype) if is_exact else d.tensor(shape, dtype)
    return op(name, x, _each(d, 2, 1, 12), **attrs)


def crop_and_resize(d: Draw) -> Outputs:
    shape, count = _in_order(d.integer(1, 3), _each(d, 2, 1, 7), d.integer(1, 3)), d.integer(0, 4)
    return op(
        "CropAndResize",
        d.tensor(shape, d.choice([tf.float32, tf.float32, tf.float16, *INTEGERS]), -1, 1),
        d.tensor([count, 4], tf.float32, -0.2, 1.2),
        constant(d.integers([count], 0, shape[0] - 1), tf.int32),
        _each(d, 2, 1, 4),
        d.choice(["bilinear", "nearest"]),
        d.choice([0, -2.5]),
    )


def suppression(d: Draw) -> Outputs:
    version, count = d.integer(1, 5), d.integer(0, 25)
    boxes = constant(d.values([count, 4], tf.float32, 0, 1), tf.float32)
    scores = constant(np.round(d.values([count], tf.float32, 0, 1), d.choice([1, 5])), tf.float32)
    limits = [d.choice([0.0, 0.1, 0.3, 1.0]), d.choice([-1.0, 0.25]), d.choice([0.0, 0.1, 0.5])]
    name = "NonMaxSuppression" + (f"V{version}" if version > 1 else "")
    attrs = {"pad_to_max_output_size": d.flip()} if version > 3 else {}
    return op(
        name, boxes, scores, d.integer(0, 30), *limits[: [1, 1, 2, 2, 3][version - 1]], **attrs
    )


def space_and_depth(d: Draw) -> Outputs:
    block, (batch, height, width, channels) = d.integer(2, 3), d.shape(4, 4)
    if d.flip():
        shape, name = [batch, height * block, width * block, channels], "SpaceToDepth"
    else:
        shape, name = [batch, height, width, channels * block * block], "DepthToSpace"
    return op(name, d.tensor(shape, d.choice(ANY)), block)


def space_and_batch(d: Draw) -> Outputs:
    is_square, to_space = d.flip(0.3), d.flip()
    block = [d.integer(2, 3)] * 2 if is_square else _each(d, d.integer(1, 3), 1, 3)
    counts = _each(d, len(block), 1, 3)
    whole = [size * count for size, count in zip(block, counts, strict=True)]
    margins = [_each(d, 2, 0, size // 2) for size in whole]
    inside = [size - sum(pair) for size, pair in zip(whole, margins, strict=True)]
    batch, rest = d.integer(1, 2), d.shape(1, 1) if is_square else d.shape(0, 2)
    shape = [batch * int(np.prod(block)), *counts] if to_space else [batch, *inside]
    x = d.tensor(shape + rest, d.choice([*FLOATS, *INTEGERS]))
    name = "BatchToSpace" if to_space else "SpaceToBatch"
    if is_square:
        return op(name, x, d.index(margins), block[0])
    return op(f"{name}ND", x, d.index(block), d.index(margins))
