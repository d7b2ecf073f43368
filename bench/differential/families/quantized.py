"""Ops that turn floats into integers within a range, and back."""

import tensorflow.compat.v1 as tf

from ..draw import WIDE_FLOATS, Draw, DType, Outputs, Tensor, as_of_version, constant, op

QUANTIZED = [tf.qint8, tf.quint8, tf.qint16, tf.quint16]
MODES = ["MIN_COMBINED", "MIN_FIRST", "SCALED"]


def _ranges(d: Draw, shape: list[int], axis: int, dtype: DType) -> list[Tensor]:
    sizes = d.mistake(shape[axis : axis + 1] if axis >= 0 else [], [7])
    low = d.values(sizes, dtype, -3, 1)
    return [constant(low, dtype), constant(low + d.values(sizes, dtype, 0.5, 4), dtype)]


def _axis(d: Draw, shape: list[int], mode: str = "") -> int:
    """TensorFlow has no MIN_FIRST along an axis."""
    return -1 if mode == "MIN_FIRST" else d.integer(-1, len(shape) - 1)


def quantize(d: Draw) -> Outputs:
    shape, mode = d.shape(empty=0), d.choice(MODES)
    axis = _axis(d, shape, mode)
    to_even = d.flip() if mode == "SCALED" else d.mistake(False, True)
    levels, *bounds = op(
        "QuantizeV2",
        constant(d.values(shape, tf.float32), tf.float32),
        *_ranges(d, shape, axis, tf.float32),
        d.choice(QUANTIZED),
        mode=mode,
        round_mode="HALF_TO_EVEN" if to_even else "HALF_AWAY_FROM_ZERO",
        narrow_range=d.flip(),
        axis=axis,
        ensure_minimum_range=d.choice([0.01, 0, 2]),
    )
    # Along an axis of size 1, TensorFlow gives scalars against its own shape rule.
    return levels, tf.reshape(tf.stack(bounds), [-1])


def dequantize(d: Draw) -> Outputs:
    shape, mode, dtype = d.shape(), d.choice(MODES), d.choice([*QUANTIZED, tf.qint32])
    axis = _axis(d, shape, mode)
    stored = dtype.as_numpy_dtype[0]
    levels = tf.constant(d.integers(shape, -(2**31), 2**31).astype(stored), dtype)
    result = d.choice([tf.float32, tf.bfloat16]) if mode == "MIN_COMBINED" else tf.float32
    ranges = _ranges(d, shape, axis, tf.float32)
    return op(
        "Dequantize", levels, *ranges, mode=mode, narrow_range=d.flip(), axis=axis, dtype=result
    )


def first_round_trip(d: Draw) -> Outputs:
    as_of_version(21)
    x, bits = d.tensor(d.shape(empty=0), d.choice(WIDE_FLOATS)), d.mistake(d.integer(2, 10), 0)
    return op("QuantizeAndDequantize", x, d.flip(), bits, d.flip(), d.mistake(-1, 3), 2)


def round_trip(d: Draw) -> Outputs:
    shape, dtype, version = d.shape(empty=0), d.choice(WIDE_FLOATS), d.choice(["V2", "V3", "V4"])
    axis, has_range = _axis(d, shape), d.flip()
    # Without a range the bounds are not read. TensorFlow refuses any along an axis, and a scalar.
    if not has_range or axis >= 0 or not shape:
        d.skip_refusal()
    attrs = {} if version == "V3" else {"round_mode": d.choice(["HALF_TO_EVEN", "HALF_UP"])}
    x, bounds = d.tensor(shape, dtype), _ranges(d, shape, axis, dtype)
    return op(
        "QuantizeAndDequantize" + version,
        x,
        *bounds,
        num_bits=d.mistake(d.integer(2, 10), 0, 64),
        signed_input=d.flip(),
        range_given=has_range,
        narrow_range=d.flip(),
        axis=axis,
        **attrs,
    )
