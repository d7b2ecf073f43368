"""Input pipelines of every kind, and the files that they read."""

import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

from .common import example_of, v1

D = tf.data.Dataset
AUTO = tf.data.AUTOTUNE
X = tf.data.experimental
RECORDS = ["0.tfrecord", "1.tfrecord", "2.tfrecord"]
DENSE = {"x": tf.io.FixedLenFeature([2], tf.float32), "id": tf.io.FixedLenFeature([], tf.int64)}
FEATURES = DENSE | {
    "sparse": tf.io.VarLenFeature(tf.int64),
    "ragged": tf.io.RaggedFeature(tf.string),
    "absent": tf.io.FixedLenFeature([], tf.string, "none"),
}
COLUMNS = [0, "none", 1.5]


def write_files() -> None:
    files = [(name, "") for name in RECORDS] + [("r.gz", "GZIP"), ("r.zz", "ZLIB")]
    for number, (name, compression) in enumerate(files):
        with tf.io.TFRecordWriter(name, compression) as writer:
            for i in range(100 * number, 100 * number + 11 + 3 * number):
                lists: dict[str, list[Any]] = {
                    "sparse": [*range(-1, i % 4)],
                    "ragged": [b"w"] * (1 + i % 3),
                }
                writer.write(example_of(x=[i / 4, -1.0], id=[i], **lists))
    text = "".join(" ".join(["word"] * (i * 7 % 9)) + "\r\n"[i % 2 :] for i in range(40)) + "end"
    Path("lines.txt").write_bytes(text.encode())
    Path("lines.gz").write_bytes(gzip.compress(text.encode()) * 2)
    rows = "".join(f'{i},"a,""b""\n{i}",{i / 8}\n{i},,\n' for i in range(9))
    Path("table.csv").write_text("n,text,x\n" + rows)
    Path("fixed.bin").write_bytes(bytes(range(3 + 7 * 12 + 2)))


def numbers(count: int = 30) -> tf.data.Dataset:
    return D.range(count)


def with_options() -> tf.data.Dataset:
    options = tf.data.Options()
    options.threading.private_threadpool_size = 2
    return numbers().with_options(options).batch(4, num_parallel_calls=2)


def with_table() -> tf.data.Dataset:
    with tf.init_scope():
        pairs = tf.lookup.KeyValueTensorInitializer(["word", "end"], [3, 4])
        table = tf.lookup.StaticHashTable(pairs, -1)
    TABLES.append(table)
    return tf.data.TextLineDataset("lines.txt").map(lambda x: table.lookup(tf.strings.split(x)))


TABLES: list[Any] = []  # A SavedModel must hold on to them.

DATASETS: dict[str, Callable[[], Any]] = {
    "slices": lambda: D.from_tensor_slices(({"a": [[1, 2]] * 7}, list("abcdefg"))),
    "tensors": lambda: D.from_tensors([1.5, 2.5]).repeat(6),
    "list": lambda: X.from_list([(1, "a"), (2, "b")] * 3),
    "range": lambda: D.range(20, -5, -3, output_type=tf.int32),
    "random": lambda: D.random(seed=4).take(5).repeat(2),
    "rerandom": lambda: D.random(seed=4, rerandomize_each_iteration=True).take(5).repeat(2),
    "enumerate": lambda: numbers().skip(4).enumerate(10).shard(3, 1),
    "gzip": lambda: tf.data.TFRecordDataset("r.gz", "GZIP"),
    "zlib": lambda: tf.data.TFRecordDataset(["r.zz"] * 2, "ZLIB"),
    "parallel_reads": lambda: tf.data.TFRecordDataset(RECORDS, num_parallel_reads=2),
    "parse_each": lambda: (
        tf.data.TFRecordDataset(RECORDS)
        .map(lambda x: tf.io.parse_single_example(x, FEATURES), AUTO)
        .shuffle(9, seed=1)
        .ragged_batch(4)
        .prefetch(AUTO)
    ),
    "parse_batch": lambda: (
        tf.data.TFRecordDataset(RECORDS).batch(5).apply(X.parse_example_dataset(FEATURES))
    ),
    "batched_features": lambda: X.make_batched_features_dataset(
        "?.tfrecord", 4, DENSE, num_epochs=2, shuffle_seed=3
    ),
    "list_files": lambda: D.list_files("*.tfrecord", seed=2).repeat(3).map(tf.io.read_file),
    "lines": lambda: tf.data.TextLineDataset("lines.txt"),
    "lines_gzip": lambda: tf.data.TextLineDataset("lines.gz", "GZIP"),
    "table": with_table,
    "csv": lambda: X.CsvDataset("table.csv", COLUMNS, header=True),
    "csv_excluded": lambda: X.CsvDataset("table.csv", [0, 1.5], header=True, exclude_cols=[1]),
    "make_csv": lambda: X.make_csv_dataset(
        "table.csv", 3, column_defaults=COLUMNS, num_epochs=1, shuffle_seed=5
    ),
    "fixed": lambda: tf.data.FixedLengthRecordDataset("fixed.bin", 7, 3, 2),
    "filter": lambda: numbers().filter(lambda x: x % 3 > 0).take_while(lambda x: x < 25),
    "scan": lambda: numbers().scan(tf.constant(0, tf.int64), lambda s, x: (s + x, s)),
    "random_map": lambda: numbers(4).map(lambda _: tf.random.uniform([2], seed=3)).repeat(3),
    "random_flat_map": lambda: numbers(4).flat_map(
        lambda _: D.from_tensor_slices(tf.random.uniform([3], seed=3))
    ),
    "map_and_batch": lambda: numbers().apply(X.map_and_batch(lambda x: x * x, 4)),
    "interleave": lambda: numbers(7).interleave(lambda x: D.range(x * 10, x * 11), 3, 2),
    "interleave_parallel": lambda: numbers(7).interleave(
        lambda x: D.range(x * 10, x * 11).shuffle(3, seed=2), 4, 1, AUTO
    ),
    "interleave_by_cores": lambda: numbers(7).interleave(lambda x: D.range(x)),
    "interleave_automatic": lambda: numbers(7).interleave(
        lambda x: D.range(x), num_parallel_calls=AUTO
    ),
    "padded": lambda: numbers().map(lambda x: tf.fill([x % 5, 2], x)).padded_batch(4, [6, None]),
    "padded_strings": lambda: (
        tf.data.TextLineDataset("lines.txt").map(tf.strings.split).padded_batch(3, None, "-")
    ),
    "ragged_batch": lambda: numbers().map(lambda x: tf.range(x % 5)).ragged_batch(4),
    "bucket": lambda: (
        numbers()
        .map(lambda x: tf.range(x * 7 % 11))
        .bucket_by_sequence_length(tf.size, [3, 7], [4, 3, 2])
    ),
    "group": lambda: numbers().group_by_window(lambda x: x % 3, lambda _, w: w.batch(3), 4),
    "unbatch": lambda: numbers().batch(7, drop_remainder=True).unbatch(),
    "window": lambda: numbers().window(3, 2, 2, True).flat_map(lambda w: w.batch(3)),
    "window_gaps": lambda: numbers().window(3, 4).shuffle(3, seed=1).flat_map(lambda w: w),
    "shuffle_repeat": lambda: numbers(9).shuffle(4, seed=7).repeat(3),
    "repeat_shuffle": lambda: numbers(9).repeat(3).shuffle(100, seed=0),
    "shuffle_once": lambda: numbers(9).shuffle(9, 7, reshuffle_each_iteration=False).repeat(2),
    "shuffle_batch_repeat": lambda: numbers(9).shuffle(9, seed=7).batch(4).repeat().take(10),
    "shuffle_all": lambda: numbers(9).shuffle(numbers(9).batch(2).cardinality(), seed=1),
    "shuffle_and_repeat": lambda: numbers(9).apply(X.shuffle_and_repeat(5, 3, seed=2)),
    "cache": lambda: numbers(3).shuffle(3, seed=1).cache().repeat(4),
    "zip": lambda: D.zip(numbers(), numbers(9).concatenate(numbers(5))),
    "unique": lambda: numbers().map(lambda x: x * x % 13).unique(),
    "ignore_errors": lambda: (
        D.from_tensor_slices(list("12x345y67")).map(tf.strings.to_number, 2).ignore_errors()
    ),
    "sample": lambda: D.sample_from_datasets([numbers(9), D.range(50, 60)], [0.3, 0.7], seed=1),
    "choose": lambda: D.choose_from_datasets([numbers(4), numbers(9)], numbers(2).repeat()),
    "options": with_options,
}


def read(reader: Any, names: list[str]) -> Any:  # noqa: ANN401
    return reader.read(v1.train.string_input_producer(names, num_epochs=2, seed=1))


# TensorFlow's threads decide what a shuffling queue holds, unless it is large enough for all.
QUEUES: dict[str, Callable[[], Any]] = {
    "records": lambda: v1.train.batch(read(v1.TFRecordReader(), RECORDS), 5),
    "last_batch": lambda: v1.train.batch(
        read(v1.TextLineReader(skip_header_lines=2), ["lines.txt"]),
        7,
        allow_smaller_final_batch=True,
    ),
    "hops": lambda: read(v1.FixedLengthRecordReader(7, 3, 2, hop_bytes=5), ["fixed.bin"]),
    "whole_files": lambda: read(v1.WholeFileReader(), RECORDS),
    "names": lambda: read(v1.IdentityReader(), list("abcdefg")),
    "up_to": lambda: v1.TFRecordReader().read_up_to(
        v1.train.string_input_producer(RECORDS, num_epochs=1, shuffle=False), 4
    ),
    "shuffle": lambda: v1.train.shuffle_batch(
        v1.train.slice_input_producer([tf.range(50)], num_epochs=1, seed=2), 4, 100, 90, seed=3
    ),
    "padding": lambda: v1.train.batch(
        [tf.range(v1.train.range_input_producer(20, 1, seed=2).dequeue())], 3, dynamic_pad=True
    ),
}
