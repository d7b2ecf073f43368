"""Times reading, parsing and batching records in Sluice and in tf.data.

Sluice's time is that of its whole process. TensorFlow's is that of one run, which loops inside its
runtime, without starting Python or making the graph.
"""

import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf

from ..measure import run_and_measure
from .common import example_of, in_folder, parser_of, session_with, v1

RECORDS, BATCH, TRIES = 200_000, 128, 3
FEATURES = {
    "label": tf.io.FixedLenFeature([], tf.int64),
    "values": tf.io.FixedLenFeature([32], tf.float32),
    "ids": tf.io.FixedLenFeature([8], tf.int64),
    "name": tf.io.FixedLenFeature([], tf.string),
}
Pipeline = Callable[[tf.data.Dataset, int | None], tf.data.Dataset]
PIPELINES: dict[str, Pipeline] = {
    "batch, then parse": lambda records, calls: records.batch(BATCH).map(
        lambda batch: tf.io.parse_example(batch, FEATURES), calls
    ),
    "parse, then batch": lambda records, calls: records.map(
        lambda record: tf.io.parse_single_example(record, FEATURES), calls
    ).batch(BATCH),
}


def write_records() -> None:
    random = np.random.default_rng(1)
    with tf.io.TFRecordWriter("block") as writer:
        for i in range(1000):
            ids = random.integers(10**6, size=8).tolist()
            values = random.random(32).tolist()
            writer.write(example_of(label=[i], values=values, ids=ids, name=[b"record %20d" % i]))
    block = Path("block").read_bytes()
    for name, records in (("small", RECORDS), ("large", 10 * RECORDS)):
        with Path(name).open("wb") as file:
            file.writelines([block] * (records // 1000))


def build(pipeline: Pipeline, is_parallel: bool) -> tf.Tensor:
    path = v1.placeholder(tf.string, [], name="path")
    calls = tf.data.AUTOTUNE if is_parallel else None
    dataset = pipeline(tf.data.TFRecordDataset(path), calls)
    if is_parallel:
        dataset = dataset.prefetch(tf.data.AUTOTUNE)
    iterator = v1.data.make_initializable_iterator(dataset)
    tf.group(iterator.initializer, name="start")
    total = v1.Variable(0, dtype=tf.int64)
    tf.group(total.initializer, name="zero")
    tf.group(total.assign_add(tf.reduce_sum(iterator.get_next()["label"])), name="step")
    tf.identity(total, name="total")
    v1.train.export_meta_graph("model.meta")
    return dataset.reduce(np.int64(0), lambda sum_, batch: sum_ + tf.reduce_sum(batch["label"]))


def time_tensorflow(pipeline: Pipeline, is_parallel: bool, threads: int) -> tuple[float, int]:
    with tf.Graph().as_default(), session_with(threads) as session:
        total = build(pipeline, is_parallel)
        times = []
        for _ in range(TRIES):
            start = time.perf_counter()
            result = int(session.run(total, {"path:0": "small"}))
            times.append(time.perf_counter() - start)
    return min(times), result


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--threads", type=int, required=True)
    args = parser.parse_args()
    # tf.data has threads besides the session's, so both sides are held to as many cores.
    cores = sorted(os.sched_getaffinity(0))[: args.threads]
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)
    command = [args.program, "run", "model.meta", "--allow-read", ".", "--init", "zero"]
    command += ["--init", "start", "--target", "step", "--fetch", "total"]
    command += ["--threads", str(args.threads), "--feed-string"]
    print("| pipeline | threads | tf.data | Sluice | speed | peak MB | with 10 times the file |")
    print("|---" * 7 + "|")
    with in_folder():
        write_records()
        for name, pipeline in PIPELINES.items():
            # TensorFlow gets the faster of its two forms. Sluice runs the parallel one.
            theirs, total = min(time_tensorflow(pipeline, p, args.threads) for p in (False, True))
            jobs = [run_and_measure([*command, "path=small"]) for _ in range(TRIES)]
            ours = min(jobs, key=lambda job: job.seconds)
            if ours.output != f"total: int64[] {total}\n":
                raise SystemExit(f"{name}: Sluice gave {ours.output}, and TensorFlow {total}")
            large = run_and_measure([*command, "path=large"])
            rates = [f"{RECORDS / seconds / 1e6:.2f}M/s" for seconds in (theirs, ours.seconds)]
            speed = f"{theirs / ours.seconds:.1f}x | {ours.peak_mb:.1f} | {large.peak_mb:.1f}"
            print(f"| {name} | {args.threads} | {' | '.join(rates)} | {speed} |", flush=True)


if __name__ == "__main__":
    main()
