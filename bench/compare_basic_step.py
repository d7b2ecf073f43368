"""Times a step of word2vec's basic recipe in Sluice and in TensorFlow, and prints both.

Needs TensorFlow. It is timed at its best: through a callable, with no feed dictionary.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions

WORDS, DIMENSIONS, BATCH, NEGATIVES = 50_000, 128, 128, 64
MANY_WORDS = 5_000_000
WARM_UP_STEPS, STEPS = 200, 3000


def tensorflow_microseconds(threads: int) -> float:
    # The first session fixes TensorFlow's threads, so one process can time only one number of them.
    config = tf.ConfigProto(
        intra_op_parallelism_threads=threads, inter_op_parallelism_threads=threads
    )
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        inputs = tf.placeholder(tf.int32, [BATCH])
        labels = tf.placeholder(tf.int32, [BATCH, 1])
        table = [WORDS, DIMENSIONS]
        losses = tf.nn.nce_loss(
            tf.Variable(tf.truncated_normal(table, stddev=DIMENSIONS**-0.5)),
            tf.Variable(tf.zeros([WORDS])),
            labels,
            tf.nn.embedding_lookup(tf.Variable(tf.random_uniform(table, -1, 1)), inputs),
            NEGATIVES,
            WORDS,
        )
        loss = tf.reduce_mean(losses)
        train = tf.train.GradientDescentOptimizer(1.0).minimize(loss)
        session.run(tf.global_variables_initializer())
        step = session._make_callable_from_options(
            CallableOptions(feed=[inputs.name, labels.name], fetch=[loss.name], target=[train.name])
        )

        exponents = np.random.default_rng(1).random((WARM_UP_STEPS + STEPS, 2, BATCH))
        batches = [(x, y.reshape(-1, 1)) for x, y in (WORDS**exponents).astype(np.int32) - 1]
        for batch in batches[:WARM_UP_STEPS]:
            step(*batch)
        start = time.perf_counter()
        for batch in batches[WARM_UP_STEPS:]:
            step(*batch)
        return (time.perf_counter() - start) / STEPS * 1e6


def sluice_microseconds(benchmark: Path, words: int, threads: int) -> float:
    only = f"--benchmark_filter=words:{words}/threads:{threads}/"
    report = subprocess.check_output([benchmark, only, "--benchmark_format=json"])
    (result,) = json.loads(report)["benchmarks"]
    if "error_message" in result:
        raise SystemExit(result["error_message"])
    return float(result["real_time"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benchmark", type=Path, default=Path("build/bench/basic_step_benchmark"))
    parser.add_argument("--threads", type=int, choices=[1, 2], required=True)
    args = parser.parse_args()

    theirs = tensorflow_microseconds(args.threads)
    print("| executor | words | threads | microseconds | speed |")
    print("|---" * 5 + "|")
    print(f"| TensorFlow {tf.__version__} | {WORDS:,} | {args.threads} | {theirs:.0f} | 1.0x |")
    for words in (WORDS, MANY_WORDS):
        ours = sluice_microseconds(args.benchmark, words, args.threads)
        print(f"| Sluice | {words:,} | {args.threads} | {ours:.0f} | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    main()
