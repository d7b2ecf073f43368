"""Trains the graph of TensorFlow's optimised word2vec tutorial in TensorFlow and in Sluice.

TensorFlow steps from as many Python threads, as the tutorial does, and is timed without starting
Python or reading the text. Sluice's time is that of its whole process.
"""

import threading
import time
from pathlib import Path

import numpy as np
import tensorflow as tf
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from tensorflow.python.framework import op_def_library

from ..measure import run_and_measure
from ..word_vectors import scores
from .common import in_folder, parser_of, session_with, v1

BATCH, RATE = 500, 0.025


def add_op(op: str, **arguments: object) -> list[tf.Tensor]:
    """TensorFlow has the tutorial's kernels, but only for graphs of an old version."""
    tf.import_graph_def(v1.GraphDef(versions={"producer": 18}))
    return list(op_def_library._apply_op_helper(op, **arguments)[-1])


def pairs_of(text: Path) -> list[tf.Tensor]:
    defaults = {"window_size": 5, "min_count": 5, "subsample": 1e-3}
    return add_op("Skipgram", name="pairs", filename=str(text), batch_size=BATCH, **defaults)


def build(text: Path, dimensions: int, negatives: int, steps: int, counts: list[int]) -> None:
    *_, examples, labels = pairs_of(text)
    shape, bound = [len(counts), dimensions], 0.5 / dimensions
    w_in = v1.Variable(tf.random.uniform(shape, -bound, bound), use_resource=False, name="w_in")
    w_out = v1.Variable(tf.zeros(shape), use_resource=False)
    done = v1.Variable(0.0, use_resource=False).assign_add(1.0)
    add_op(
        "NegTrain",
        w_in=w_in,
        w_out=w_out,
        examples=examples,
        labels=labels,
        lr=RATE * tf.maximum(1e-4, 1 - done / steps),
        vocab_count=counts,
        num_negative_samples=negatives,
        name="train",
    )
    v1.variables_initializer(v1.global_variables(), name="init")
    v1.train.export_meta_graph("model.meta")


def train(session: v1.Session, steps: int, threads: int) -> float:
    step = session.make_callable("train")
    step()

    def work() -> None:
        for _ in range(steps // threads):
            step()

    workers = [threading.Thread(target=work) for _ in range(threads)]
    start = time.perf_counter()
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return time.perf_counter() - start


def scores_of(words: np.ndarray, table: np.ndarray) -> str:
    vectors = KeyedVectors(table.shape[1])
    vectors.add_vectors([word.decode() for word in words], table)
    vectors.save_word2vec_format("vectors.bin", binary=True)
    return scores(Path("vectors.bin"), Path(datapath("")))


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("text", type=lambda path: Path(path).absolute())
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--steps", type=int, default=190_000, help="of 500 pairs each")
    parser.add_argument("--dimensions", type=int, default=128)
    parser.add_argument("--negatives", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a folder for the model")
    args = parser.parse_args()
    with in_folder(args.keep):
        with tf.Graph().as_default(), session_with(args.threads) as session:
            words, counts = session.run(pairs_of(args.text)[:2])
        with tf.Graph().as_default(), session_with(args.threads) as session:
            build(args.text, args.dimensions, args.negatives, args.steps, counts.tolist())
            session.run("init")
            theirs = train(session, args.steps, args.threads)
            table = session.run("w_in:0")
        command = [args.program, "run", "model.meta", "--allow-read", args.text, "--init", "init"]
        command += ["--target", "train", "--steps", str(args.steps), "--threads", str(args.threads)]
        ours = run_and_measure(
            [*command, "--fetch", "w_in=table.npy", "--fetch", "pairs=words.npy"]
        )
        print("| trainer | threads | seconds | speed | WordSim-353 | SimLex-999 | analogies |")
        print("|---" * 7 + "|")
        for name, seconds, row in (
            ("TensorFlow", theirs, scores_of(words, table)),
            ("Sluice", ours.seconds, scores_of(np.load("words.npy"), np.load("table.npy"))),
        ):
            print(f"| {name} | {args.threads} | {seconds:.1f} | {theirs / seconds:.1f}x | {row} |")


if __name__ == "__main__":
    main()
