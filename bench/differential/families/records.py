"""What is parsed from strings: CSV, tensors, compressed bytes and examples."""

import gzip
import zlib
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import json_format

from ..draw import ANY, INDICES, WIDE_FLOATS, Draw, DType, Outputs, constant, op

FEATURES = {"reals": tf.float32, "ids": tf.int64, "words": tf.string}


def _field(d: Draw, dtype: DType, delimiter: str, has_quotes: bool) -> str:
    if d.flip(0.1):
        return d.choice(["", "NA"])
    if dtype == tf.string:
        text = "".join(d.choice(f'a é"\n{delimiter}') for _ in range(d.integer(0, 3)))
        return '"' + text.replace('"', '""') + '"' if has_quotes else d.choice(['"a', " b "])
    numbers = ["7", " -12 ", "+3", *(["1e-3", "inf", ".5"] if dtype.is_floating else [])]
    return d.choice(numbers + ['"4"'] * has_quotes)


def csv(d: Draw) -> Outputs:
    dtypes = [d.choice([*WIDE_FLOATS, *INDICES, tf.string]) for _ in range(d.integer(1, 4))]
    delimiter, has_quotes, shape = d.choice(",;\t"), d.flip(0.8), d.shape(0, 1)
    records = []
    for _ in np.ndindex(*shape):
        record = delimiter.join(_field(d, dtype, delimiter, has_quotes) for dtype in dtypes)
        flaws = [delimiter, "\r\n", '"', "x", "1" * 12]
        records.append(d.mistake(record, "", '"' + record, *(record + flaw for flaw in flaws)))
    selected = [i for i in range(len(dtypes)) if d.flip()] if d.flip(0.4) else []
    kept = [dtypes[i] for i in selected] or dtypes
    defaults = [d.tensor(d.mistake(d.choice([[], [1]]), [0], [2]), dtype) for dtype in kept]
    d.skip_gradients()  # TensorFlow has none.
    x = tf.reshape(tf.constant(records, tf.string), shape)
    selected = d.mistake(selected, selected[::-1], [9])
    return op("DecodeCSV", x, defaults, d.mistake(delimiter, ""), has_quotes, "NA", selected)


def tensor(d: Draw) -> Outputs:
    dtype = d.choice([*ANY, tf.string, tf.uint16])
    packed = op("SerializeTensor", d.tensor(d.shape(), dtype))
    listed = tf.make_tensor_proto(d.values([], dtype), dtype, d.shape(empty=0)).SerializeToString()
    given = d.mistake(d.choice([packed, listed]), b"\xff", b"", [listed])
    return [packed, op("ParseTensor", given, d.mistake(dtype, tf.uint32))]


def compressed(d: Draw) -> Outputs:
    kind = d.choice(["", "ZLIB", "GZIP"])
    texts = [d.random.bytes(d.integer(0, 9)) * d.choice([1, 20000]) for _ in range(d.integer(0, 2))]
    packed = [gzip.compress(text) if kind == "GZIP" else zlib.compress(text) for text in texts]
    packed = [d.mistake(text, text[:-4] + b"\xff" * 4, b"?" + text) for text in packed]
    return op("DecodeCompressed", tf.constant(packed, tf.string), d.mistake(kind, "LZ4"))


def _fill(d: Draw, feature: Any, key: str, count: int) -> None:  # noqa: ANN401
    if key == "reals":
        feature.float_list.value[:] = d.values([count], tf.float32)
    elif key == "ids":
        feature.int64_list.value[:] = d.integers([count], -(2**40), 2**40)
    else:
        feature.bytes_list.value[:] = [d.random.bytes(d.integer(0, 3)) for _ in range(count)]


def _forms(d: Draw, choices: list[str]) -> dict[str, list[str]]:
    """Deals the keys out to the forms that a feature can be given in."""
    dealt = {key: d.choice(choices) for key in FEATURES}
    return {
        form: [key for key in FEATURES if dealt[key] == form]
        for form in ("sparse", "dense", "ragged")
    }


def _types(keys: list[str]) -> list[DType]:
    return [FEATURES[key] for key in keys]


def _sequence_example(d: Draw, context: list[str], sequences: list[str]) -> Any:  # noqa: ANN401
    """The arguments are the keys of the dense features, which have two values."""
    example = tf.train.SequenceExample()
    for key in FEATURES:
        if d.flip(0.8):
            _fill(d, example.context.feature[key], key, 2 if key in context else d.integer(0, 3))
        if d.flip(0.9):
            steps = example.feature_lists.feature_list[key].feature
            for _ in range(d.integer(0, 3)):
                _fill(d, steps.add(), key, 2 if key in sequences else d.integer(0, 3))
    return example


def single_example(d: Draw) -> Outputs:
    forms = _forms(d, ["sparse", "dense"])
    example = tf.train.Example(features=_sequence_example(d, forms["dense"], []).context)
    json = json_format.MessageToJson(example)
    serialized = op("DecodeJSONExample", d.mistake(json, json[:-1], '{"feature": 1}'))
    fitting: list[Any] = [[2], [1, 2], [None], [None, 2]]
    shapes = [d.mistake(d.choice(fitting), [3]) for _ in forms["dense"]]
    defaults = [
        constant(
            d.values([] if None in shape else d.mistake(shape, [0]), FEATURES[key]), FEATURES[key]
        )
        for key, shape in zip(forms["dense"], shapes, strict=True)
    ]
    keys = len(forms["sparse"]), forms["sparse"], forms["dense"]
    types = [d.mistake(dtype, tf.int64) for dtype in _types(forms["sparse"])]
    return op("ParseSingleExample", serialized, defaults, *keys, types, shapes)


def sequence_example(d: Draw) -> Outputs:
    name = d.choice(
        ["ParseSingleSequenceExample", "ParseSequenceExample", "ParseSequenceExampleV2"]
    )
    is_new = name.endswith("V2")
    is_single = "Single" in name or (is_new and d.flip(0.3))
    choices = ["sparse", "dense", *["ragged"] * is_new]
    parts = {"context": _forms(d, choices), "feature_list": _forms(d, choices)}
    dense_keys = [part["dense"] for part in parts.values()]
    batch = [_sequence_example(d, *dense_keys).SerializeToString() for _ in range(d.integer(1, 3))]
    batch[0] = d.mistake(batch[0], b"\x0a\xff")
    may_lack = [key for key in dense_keys[1] if d.flip(0.8)]
    arguments: dict[str, object] = {
        "serialized": batch[0] if is_single else batch,
        "debug_name": "" if is_single else tf.constant([], tf.string),
        "context_dense_defaults": [constant(d.values([2], t), t) for t in _types(dense_keys[0])],
        "feature_list_dense_types": _types(dense_keys[1]),
        "feature_list_dense_missing_assumed_empty": may_lack,
    }
    for part, forms in parts.items():
        arguments |= {f"{part}_{form}_keys": forms[form] for form in choices}
        arguments[f"{part}_sparse_types"] = _types(forms["sparse"])
        arguments[f"{part}_dense_shapes"] = [d.mistake([2], [3]) for _ in forms["dense"]]
        if "Single" not in name:
            arguments |= {f"N{part}_{form}": len(forms[form]) for form in ("sparse", "dense")}
        if is_new:
            arguments[f"{part}_ragged_value_types"] = _types(forms["ragged"])
            arguments[f"{part}_ragged_split_types"] = [d.choice(INDICES) for _ in forms["ragged"]]
    if is_new:
        del arguments["Ncontext_dense"]
        arguments["feature_list_dense_missing_assumed_empty"] = [
            k in may_lack for k in dense_keys[1]
        ]
    outputs = op(name, **arguments)
    if is_new and is_single:  # The splits of a batch mean nothing here.
        return outputs._replace(context_ragged_row_splits=[], feature_list_ragged_outer_splits=[])
    return outputs
