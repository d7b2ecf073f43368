"""Strings, and the examples that are parsed from them."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import INDICES, INTEGERS, WIDE_FLOATS, Draw, Outputs, Tensor, constant, op

UNITS = ["BYTE", "UTF8_CHAR"]


def _texts(d: Draw, shape: list[int], shortest: int = 0) -> Tensor:
    count = int(np.prod(shape))
    texts = [
        "".join(d.choice("aB ,ßÉΣ\t") for _ in range(d.integer(shortest, 7))) for _ in range(count)
    ]
    return tf.reshape(tf.constant(texts, tf.string), shape)


def edit(d: Draw) -> Outputs:
    x, encoding = _texts(d, d.shape(0, 2), shortest=2), d.choice(["", "utf-8"])
    encoded = op("EncodeBase64", x, d.flip())
    return [
        op("StringLength", x, d.choice(UNITS)),
        op("StringLower", x, encoding),
        op("StringUpper", x, encoding),
        op("StringStrip", x),
        op("Substr", x, d.integer(-2, 2), d.integer(0, 5), d.choice(UNITS)),
        op("StaticRegexReplace", x, "([aB])+", r"<\1>", d.flip()),
        op("RegexFullMatch", x, ".*a.*"),
        encoded,
        op("DecodeBase64", encoded),
    ]


def split_and_join(d: Draw) -> Outputs:
    words, shape = _texts(d, d.shape(1, 1)), d.shape(1, 3)
    x = _texts(d, shape)
    axes = constant(d.random.permutation(d.axes(len(shape))), tf.int32)
    return [
        op("StringSplit", words, d.choice(["", " ", " ,"]), d.flip()),
        op("StringSplitV2", words, d.choice(["", ",", "a "]), d.integer(-1, 2)),
        op("ReduceJoin", x, axes, d.flip(), "-"),
        op("StringJoin", [x, _texts(d, []), x], "+"),
    ]


def ngrams(d: Draw) -> Outputs:
    splits = np.cumsum([0, *d.integers([d.integer(1, 4)], 0, 4)])
    widths, words = d.integers([d.integer(1, 2)], 1, 4).tolist(), _texts(d, [splits[-1]])
    settings = " ", widths, "<", ">", d.integer(-1, 2), d.flip()
    return op("StringNGrams", words, d.index(splits), *settings)


def print_and_read(d: Draw) -> Outputs:
    dtype = d.choice([*WIDE_FLOATS, *INTEGERS])
    x = constant(d.values(d.shape(0, 2), dtype, -99, 99), dtype)
    style = d.choice(["scientific", "shortest"])
    digits = {"precision": d.integer(-1, 4), style: d.flip()} if dtype.is_floating else {}
    text = op("AsString", x, width=d.integer(-1, 9), fill=d.choice(["", "0", " ", "+"]), **digits)
    raw = op("DecodeRaw", [d.random.bytes(16)] * 2, d.choice(INTEGERS), d.flip())
    return [text, op("StringToNumber", text, tf.float64), raw]


def _example(d: Draw) -> bytes:
    features = tf.train.Example().features
    if d.flip(0.7):
        features.feature["pair"].float_list.value[:] = d.values([2], tf.float32)
    if d.flip(0.7):
        features.feature["ids"].int64_list.value[:] = d.integers([2 * d.integer(0, 3)], -9, 9)
    if d.flip(0.7):
        features.feature["words"].bytes_list.value[:] = map(d.random.bytes, range(d.integer(0, 3)))
    if d.flip(0.7):
        features.feature["more"].int64_list.value[:] = d.integers([d.integer(0, 3)], 0, 9)
    return bytes(tf.train.Example(features=features).SerializeToString())


def parse_example(d: Draw) -> Outputs:
    batch = [_example(d) for _ in range(d.integer(1, 4))]
    sparse, dense, shapes = ["words", "absent"], ["pair", "ids"], [[2], [None, d.integer(1, 2)]]
    types = [tf.string, tf.float32]
    defaults = [constant([7, 8], tf.float32), constant(-1, tf.int64)]
    if d.flip(0.3):
        return op("ParseExample", batch, [], sparse, dense, defaults, types, shapes)
    inputs: tuple[object, ...] = d.choice([batch, batch[0]]), [], sparse, dense, ["more"], defaults
    return op("ParseExampleV2", *inputs, 2, types, [tf.int64], [d.choice(INDICES)], shapes)
