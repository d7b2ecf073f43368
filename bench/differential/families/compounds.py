"""Ops that stand for a chain of plainer ones."""

import tensorflow.compat.v1 as tf
from tensorflow.python.framework import op_def_library, op_def_registry

from ..draw import WIDE_FLOATS, Draw, Outputs, Tensor, op

ACTIVATIONS = [[], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"]]


def _hidden_op(name: str, **arguments: object) -> Outputs:
    """One that tf.raw_ops leaves out."""
    signature = op_def_registry.get(name)
    inferred = {
        a for x in signature.input_arg for a in (x.type_attr, x.type_list_attr, x.number_attr)
    }
    defaults = {attr.name: None for attr in signature.attr if attr.name not in inferred}
    return op_def_library.apply_op(name, **defaults | arguments)


def _images_and_filter(d: Draw, batch: int) -> tuple[Tensor, Tensor]:
    channels, dtype = d.integer(1, 3), tf.float32
    images = d.tensor([batch, d.integer(3, 6), d.integer(3, 6), channels], dtype, -1, 1)
    shape = [d.integer(1, 3), d.integer(1, 3), channels, d.integer(1, 4)]
    return images, d.tensor(shape, dtype, -1, 1)


def _steps(d: Draw, channels: int, may_normalize: bool) -> dict[str, object]:
    first, count = ("FusedBatchNorm", 4) if may_normalize and d.flip() else ("BiasAdd", 1)
    return {
        "args": [d.tensor([channels], tf.float32, 0.1, 2) for _ in range(d.mistake(count, 2))],
        "fused_ops": [first, *d.choice(ACTIVATIONS)],
        "epsilon": 0.01,
        "leakyrelu_alpha": 0.3,
    }


def fused_convolution(d: Draw) -> Outputs:
    images, weights = _images_and_filter(d, d.integer(1, 2))
    steps = _steps(d, weights.shape[-1], may_normalize=True)
    return _hidden_op(
        "_FusedConv2D",
        input=images,
        filter=weights,
        host_args=[],
        num_args=4 if "FusedBatchNorm" in str(steps["fused_ops"]) else 1,
        strides=[1, d.integer(1, 2), d.integer(1, 2), 1],
        padding=d.choice(["SAME", "VALID"]),
        **steps,
    )


def fused_product(d: Draw) -> Outputs:
    rows, depth, columns = d.shape(3, 3, empty=0)
    flips = d.flip(), d.flip()
    a, b = (
        d.tensor(sides[:: -1 if flip else 1], tf.float32)
        for sides, flip in zip([[rows, depth], [depth, columns]], flips, strict=True)
    )
    steps = _steps(d, columns, may_normalize=False)
    return _hidden_op("_FusedMatMul", a=a, b=b, transpose_a=flips[0], transpose_b=flips[1], **steps)


def padded_convolution(d: Draw) -> Outputs:
    images, weights = _images_and_filter(d, 1)  # TensorFlow repeats the first image of a batch.
    paddings = [[0, 0], *d.integers([2, 2], 0, d.mistake(2, 30)).tolist(), [0, 0]]
    rest = [paddings, weights, d.choice(["REFLECT", "SYMMETRIC"]), [1, d.integer(1, 2), 1, 1]]
    padding = d.choice(["SAME", "VALID"])
    if d.flip():
        return op("FusedPadConv2D", images, *rest, padding)
    size = [d.integer(3, 9), d.integer(3, 9)]
    return op("FusedResizeAndPadConv2D", images, size, *rest, padding, d.flip())


def general_convolution(d: Draw) -> Outputs:
    batch, rank, dtype = d.shape(1, 3), d.integer(2, 3), d.choice([*WIDE_FLOATS, tf.float16])
    if len(batch) > 1:  # TensorFlow joins the axes of an empty batch, and leaves them joined.
        batch = [max(size, 1) for size in batch]
    channels = d.integer(1, 3)
    return op(
        "Conv",
        d.tensor([*batch, *d.integers([rank], 3, 5), channels], dtype, -1, 1),
        d.tensor([*d.integers([rank], 1, 3), d.mistake(channels, 4), 2], dtype, -1, 1),
        strides=[1, *d.integers([rank], 1, 2).tolist(), 1],
        padding=d.choice(["SAME", "VALID"]),
        batch_dims=len(batch),
    )
