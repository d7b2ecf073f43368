"""Lookup tables."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import INDICES, WIDE_FLOATS, Array, Draw, DType, Outputs, Tensor, constant, op


def _keys(numbers: Array, dtype: DType) -> Tensor:
    return constant(np.char.mod("key %d", numbers) if dtype == tf.string else numbers, dtype)


def _values(d: Draw, shape: list[int], dtype: DType) -> Tensor:
    return constant(d.values(shape, dtype), dtype)


def dense_table(d: Draw) -> Outputs:
    """The buckets must be TensorFlow's too, since checkpoints hold them."""
    key_type, value_type = d.choice([*INDICES, tf.string]), d.choice([*WIDE_FLOATS, tf.int32])
    key_shape, value_shape = d.choice([[], [1], [3]]), d.choice([[], [2]])

    def keys(count: int) -> Tensor:
        return _keys(
            d.integers([count, *key_shape], d.mistake(1, -1), 2 if key_shape == [3] else 20),
            key_type,
        )

    def new_table() -> Tensor:
        marks = [_keys(np.full(key_shape, n), key_type) for n in (0, d.mistake(-1, 0))]
        attrs = {
            "value_shape": value_shape,
            "initial_num_buckets": d.mistake(d.choice([4, 16]), 12, 2),
            "max_load_factor": d.mistake(d.choice([0.5, 0.8]), 1.0),
        }
        if d.flip():
            return op("AnonymousMutableDenseHashTable", *marks, value_type, **attrs)
        return op(
            "MutableDenseHashTableV2", *marks, value_type, use_node_name_sharing=True, **attrs
        )

    table, copy = new_table(), new_table()
    steps: list[object] = []
    for count in d.integers([3], 0, 7):
        values = _values(d, [d.mistake(count, count + 1), *value_shape], value_type)
        with tf.control_dependencies(steps):
            steps = [op("LookupTableInsertV2", table, keys(count), values)]
    with tf.control_dependencies(steps):
        steps = [op("LookupTableRemoveV2", table, keys(d.integer(0, 5)))]
    with tf.control_dependencies(steps):
        buckets = op("LookupTableExportV2", table, key_type, value_type)
    with tf.control_dependencies([op("LookupTableImportV2", copy, *buckets)]):
        found = op("LookupTableFindV2", copy, keys(9), _values(d, value_shape, value_type))
        return [*buckets, found, op("LookupTableSizeV2", copy), op("LookupTableSizeV2", table)]


def anonymous_table(d: Draw) -> Outputs:
    key_type, value_type = d.choice([tf.int64, tf.string]), d.choice([tf.int64, tf.float32])
    kind = d.choice(["HashTable", "MutableHashTable", "MutableHashTableOfTensors"])
    value_shape = [2] if "Tensors" in kind else []
    table = op("Anonymous" + kind, key_type, value_type, *[value_shape] * len(value_shape))
    numbers = d.random.permutation(9)[: d.integer(1, 6)]
    pairs = (
        _keys(numbers, key_type),
        _values(d, [d.mistake(len(numbers), 9), *value_shape], value_type),
    )
    with tf.control_dependencies([op("LookupTableImportV2", table, *pairs)]):
        keys = _keys(d.integers(d.shape(1, 2), 0, 9), d.mistake(key_type, tf.int32))
        found = op("LookupTableFindV2", table, keys, _values(d, value_shape, value_type))
        return [found, op("LookupTableSizeV2", table)]


def first_dense_table(d: Draw) -> Outputs:
    """TensorFlow can no longer make one, so it answers from the second version."""
    key_type, value_type = d.choice([tf.int64, tf.string]), d.choice([tf.int64, tf.float32])
    marks, count = [_keys(np.array(n), key_type) for n in (0, -1)], d.integer(0, 6)
    pairs = _keys(d.random.permutation(9)[:count] + 1, key_type), _values(d, [count], value_type)
    question = _keys(d.integers([9], 1, 9), key_type), _values(d, [], value_type)

    def found(version: str, *own: Tensor) -> Tensor:
        table = op("MutableDenseHashTable" + version, *own, value_type, use_node_name_sharing=True)
        with tf.control_dependencies([op("LookupTableInsert" + version, table, *pairs)]):
            return op("LookupTableFind" + version, table, *question)

    return d.substitute(found("V2", *marks), found("", marks[0]))


def _vocabulary(d: Draw, size: int) -> str:
    path = d.new_path()
    path.write_text("".join(f"word{n}\n" for n in d.random.permutation(9)[:size]))
    return str(path)


def remap_vocabulary(d: Draw) -> Outputs:
    new_size, old_size = d.integer(1, 9), d.integer(1, 9)
    first = d.integer(0, new_size - 1)
    count = d.mistake(d.integer(0, new_size - first), new_size + 1)
    files = _vocabulary(d, new_size), _vocabulary(d, old_size)
    return op(
        "GenerateVocabRemapping", *files, first, count, d.choice([-1, d.integer(1, old_size)])
    )


def remap_matrix(d: Draw) -> Outputs:
    (rows, columns), path = d.shape(2, 2, empty=0), str(d.new_path())
    with tf.Graph().as_default(), tf.Session() as session:
        session.run(op("SaveV2", path, ["old"], [""], [_values(d, [rows, columns], tf.float32)]))

    def remapping(size: int) -> Array:
        return d.random.permutation([*range(size), -1, -1])[: d.integer(1, size + 2)]

    down, across = remapping(rows), d.choice([remapping(columns), np.zeros(0)])
    width = len(across) or columns
    missing = len(down) * width - np.sum(down >= 0) * (
        np.sum(across >= 0) if len(across) else width
    )
    inputs = constant(down, tf.int64), constant(across, tf.int64)
    fresh = _values(d, [d.mistake(missing, missing + 1)], tf.float32)
    return op(
        "LoadAndRemapMatrix", path, d.mistake("old", "other"), *inputs, fresh, len(down), width
    )
