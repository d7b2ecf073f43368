"""Trains skip-gram with Sluice and with gensim, and prints time, memory and quality side by side.

Needs gensim. Each job runs in a process of its own, from reading the text to writing the vectors.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gensim.models import KeyedVectors
from gensim.test.utils import datapath

# The defaults of sluice-word2vec. It prints its time, so that Python's start is not counted.
GENSIM_JOB = """
import sys, time
from gensim.models import Word2Vec
text, output, threads = sys.argv[1:]
start = time.perf_counter()
Word2Vec(corpus_file=text, workers=int(threads), sg=1, vector_size=128, window=5, negative=5,
         sample=1e-3, min_count=5, epochs=5).wv.save_word2vec_format(output, binary=True)
print(time.perf_counter() - start)
"""
ANALOGY_VOCABULARY = 30_000


def run(command: list[str | Path]) -> tuple[str, float, float]:
    """Returns a command's output, its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    # A direct child would report this process's memory as its own peak.
    job = subprocess.run(["time", "--format=%M", *command], capture_output=True, text=True)
    if job.returncode != 0:
        sys.exit(job.stderr)
    return job.stdout, time.perf_counter() - start, int(job.stderr.split()[-1]) * 1024 / 1e6


def scores(path: Path, sets: Path) -> list[float]:
    vectors = KeyedVectors.load_word2vec_format(path, binary=True)
    _, wordsim, _ = vectors.evaluate_word_pairs(sets / "wordsim353.tsv")
    _, simlex, _ = vectors.evaluate_word_pairs(sets / "simlex999.txt")
    analogies, _ = vectors.evaluate_word_analogies(
        sets / "questions-words.txt", restrict_vocab=ANALOGY_VOCABULARY
    )
    return [wordsim.statistic, simlex.statistic, analogies]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument(
        "--sets",
        type=Path,
        default=Path(datapath("")),
        help="the folder of wordsim353.tsv, simlex999.txt and questions-words.txt "
        "(default: gensim's own copies)",
    )
    parser.add_argument("--program", type=Path, default=Path("build/bin/sluice-word2vec"))
    parser.add_argument("--threads", nargs="+", default=["1", "2"])
    args = parser.parse_args()

    print(
        "| trainer | threads | seconds | speed | peak MB | WordSim-353 | SimLex-999 | analogies |"
    )
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        theirs, ours = Path(scratch, "gensim.bin"), Path(scratch, "sluice.bin")
        for threads in args.threads:
            _, our_time, our_peak = run(
                [args.program, "train", args.text, "-o", ours, "--threads", threads]
            )
            printed, _, their_peak = run(
                [sys.executable, "-c", GENSIM_JOB, args.text, theirs, threads]
            )
            their_time = float(printed)
            for name, seconds, peak, vectors in (
                ("gensim", their_time, their_peak, theirs),
                ("Sluice", our_time, our_peak, ours),
            ):
                quality = " | ".join(f"{score:.3f}" for score in scores(vectors, args.sets))
                cost = f"{seconds:.1f} | {their_time / seconds:.1f}x | {peak:.0f}"
                print(f"| {name} | {threads} | {cost} | {quality} |", flush=True)


if __name__ == "__main__":
    main()
