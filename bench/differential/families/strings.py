"""Unicode, hashing, formatting, and the distances and decoders of sequences."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import (
    ANY,
    FLOATS,
    INDICES,
    INTEGERS,
    NUMBERS,
    WIDE_FLOATS,
    Draw,
    Outputs,
    Tensor,
    constant,
    op,
)

ENCODINGS = ["UTF-8", "UTF-16-BE", "UTF-32-BE"]
CHARACTERS = "a\0\n\x7fé仅今\ufeff\ufffd\uffff😊"
CODES = [*map(ord, CHARACTERS), -1, 0xFDD0, 0x10FFFF, 0x110000]


def _strings(texts: list[bytes], shape: list[int]) -> Tensor:
    return tf.reshape(tf.constant(texts, tf.string), shape)


def _bytes(d: Draw, shape: list[int], longest: int = 40) -> Tensor:
    return _strings([d.random.bytes(d.integer(0, longest)) for _ in np.ndindex(*shape)], shape)


def _encoded(d: Draw, encoding: str) -> bytes:
    """Text, at times with stray bytes in it."""
    parts = [d.choice(CHARACTERS).encode(encoding, "ignore") for _ in range(d.integer(0, 6))]
    return b"".join(d.random.bytes(d.integer(1, 2)) if d.flip(0.08) else part for part in parts)


def _faults(d: Draw) -> dict[str, object]:
    errors = d.choice(["replace", "replace", "ignore", "ignore", "strict"])
    replacement = d.mistake(d.choice([0xFFFD, 0, 0x1F60A]), -1, 0x110000)
    return {"errors": errors, "replacement_char": replacement}


def decode_unicode(d: Draw) -> Outputs:
    shape, encoding = d.shape(0, 2), d.choice([*ENCODINGS, "UTF-16-LE", "latin1", "shift_jis"])
    x = _strings([_encoded(d, encoding) for _ in np.ndindex(*shape)], shape)
    attrs = {"replace_control_characters": d.flip(0.3), **_faults(d)}
    encoding = d.mistake(encoding, "runes")
    if d.flip(0.4):
        return op("UnicodeTranscode", x, encoding, d.choice(ENCODINGS), **attrs)
    name = "UnicodeDecode" + d.choice(["", "WithOffsets"])
    # TensorFlow aborts if it is to give offsets beside narrow splits.
    splits = tf.int64 if name.endswith("Offsets") else d.choice(INDICES)
    return op(name, x, encoding, Tsplits=splits, **attrs)


def encode_unicode(d: Draw) -> Outputs:
    splits = d.splits(d.integer(0, 3))
    faults = _faults(d)
    # Told to ignore a surrogate, TensorFlow may write it, and so give text that is not valid.
    surrogates = [] if faults["errors"] == "ignore" else [0xD800, 0xDFFF]
    codes = constant([d.choice(CODES + surrogates) for _ in range(splits[-1])], tf.int32)
    splits = d.index(splits + d.mistake(0, 1))
    return op("UnicodeEncode", codes, splits, d.choice(ENCODINGS), **faults)


def script(d: Draw) -> Outputs:
    """The blocks whose scripts no recent version of Unicode has added to."""
    low, high = d.choice([(-9, 0x5FF), (0x3000, 0x30FF), (0x4E00, 0x9FA5), (0x10FFF0, 0x110009)])
    return op("UnicodeScript", constant(d.integers(d.shape(), low, high), tf.int32))


def hash_(d: Draw) -> Outputs:
    x, buckets = _bytes(d, d.shape(0, 2)), d.choice([1, 7, 2**62])
    key = d.integers([d.mistake(2, 1, 3)], -(2**62), 2**62).tolist()
    return [op("StringToHashBucket", x, buckets), op("StringToHashBucketStrong", x, buckets, key)]


def fingerprint(d: Draw) -> Outputs:
    shape = d.mistake([d.integer(0, 3), *d.shape(0, 2, empty=0)], [])
    x = _bytes(d, shape) if d.flip() else d.tensor(shape, d.choice(ANY))
    return op("Fingerprint", x, d.mistake("farmhash64", "md5", ["farmhash64"]))


def format_(d: Draw) -> Outputs:
    tensors = []
    for _ in range(d.integer(0, 2)):
        shape, dtype = d.shape(0, 3), d.choice([*NUMBERS, tf.bool, tf.string])
        if dtype == tf.bool:
            shape = [max(size, 1) for size in shape]  # TensorFlow shows no brackets for no bools.
        scale = d.choice([1, 1e-7, 1e9]) if dtype in WIDE_FLOATS else 1
        tensors.append(
            _bytes(d, shape, 4)
            if dtype == tf.string
            else d.tensor(shape, dtype, -3 * scale, 3 * scale)
        )
    template = "<" + "{}, " * d.mistake(len(tensors), 3)
    has_bools = any(x.dtype == tf.bool for x in tensors)
    shown = d.choice([-1, 1, 2, 3]) if has_bools else d.integer(-1, 3)
    return op("StringFormat", tensors, template, "{}", shown)


def print_(d: Draw) -> Outputs:
    x = d.tensor(d.shape(), d.choice(FLOATS))
    stream = d.mistake(d.choice(["log(info)", "log(warning)"]), "printer")
    with tf.control_dependencies([op("PrintV2", d.mistake("", ["", ""]), stream, "")]):
        return op("Print", x, [x], first_n=0)


def join_segments(d: Draw) -> Outputs:
    shape, count = d.shape(1, 3, empty=0), d.integer(1, 4)
    ids = d.integers(shape[: d.integer(1, len(shape))], 0, count - 1) + d.mistake(0, count, -count)
    inputs = _bytes(d, shape, 2), d.index(ids), d.index(d.mistake(count, -1))
    return op("UnsortedSegmentJoin", *inputs, d.choice(["", ", "]))


def decode_padded(d: Draw) -> Outputs:
    dtype = d.choice([*INTEGERS, tf.uint16])
    length = d.mistake(dtype.size * d.integer(1, 4), 0, -8, 8 + dtype.size // 2)
    return op("DecodePaddedRaw", _bytes(d, d.shape(0, 2), 12), length, dtype, d.flip())


def edit_distance(d: Draw) -> Outputs:
    rank, dtype = (
        d.mistake(d.integer(2, 3), 1),
        d.choice([*INTEGERS, tf.bool, tf.string, tf.float32]),
    )
    ranks = rank, d.mistake(rank, rank + 1)
    hypotheses, truths = (d.sparse(d.shape(n, n, empty=0), dtype) for n in ranks)
    d.skip_gradients()  # TensorFlow has none.
    return op("EditDistance", *hypotheses, *truths, d.flip())


def _frames(d: Draw, shortest: int) -> tuple[Tensor, Tensor]:
    time, batch, classes = d.integer(shortest + 1, 8), d.integer(1, 3), d.integer(2, 5)
    lengths = d.integers([d.mistake(batch, batch + 1)], shortest, time) + d.mistake(0, time + 1)
    return d.tensor([time, batch, classes], d.choice(WIDE_FLOATS)), constant(lengths, tf.int32)


def _in_float32(d: Draw, x: Tensor) -> Tensor:
    """TensorFlow adds the logarithms of probabilities in float32, whatever their dtype."""
    if x.dtype == tf.float64:
        d.skip_gradients()
    return tf.cast(x, tf.float32)


def ctc_loss(d: Draw) -> Outputs:
    scores, lengths = _frames(d, shortest=2)
    _, batch, classes = scores.shape
    points: list[list[int]] = []
    labels: list[int] = []
    for sequence in range(batch):
        own = [*d.integers([d.integer(1, 3)], 0, classes - 2), *[classes - 1] * d.flip(0.2)]
        labels += d.mistake(own, [-1], [classes - 1, 0])
        points += [[sequence, i] for i in range(len(labels) - len(points))]
    inputs = scores, constant(d.mistake(points, points[::-1]), tf.int64), constant(labels, tf.int32)
    loss, gradient = op("CTCLoss", *inputs, lengths, d.flip(), d.flip(), d.flip())
    return [_in_float32(d, loss), _in_float32(d, tf.stop_gradient(gradient))]


def ctc_loss_with_blank_first(d: Draw) -> Outputs:
    time, batch, classes = d.integer(5, 8), d.integer(1, 3), d.integer(2, 5)
    scores, lengths = d.tensor([time, batch, classes], tf.float32), d.integers([batch], 5, time)
    points = [[sequence, i] for sequence in range(batch) for i in range(d.integer(1, 3))]
    labels = d.integers([len(points)], 0, classes - 2)
    plain = op("CTCLoss", tf.roll(scores, -1, 2), points, labels, lengths)
    return d.substitute(plain.loss, op("CTCLossV2", scores, points, labels + 1, lengths).loss)


def ctc_decode(d: Draw) -> Outputs:
    scores, lengths = _frames(d, shortest=0)
    if d.flip(0.3):
        blank = d.mistake(d.integer(-2, 1), 9, -9)
        return op("CTCGreedyDecoder", scores, lengths, d.flip(), blank)
    width = d.choice([1, 2, 3, 5, 30])
    paths = d.mistake(d.integer(1, min(width, 3)), width + 1)
    *labels, chances = op("CTCBeamSearchDecoder", scores, lengths, width, paths, d.flip())
    return [labels, _in_float32(d, chances)]
