"""Trains with subwords in Sluice and in fastText, and has each read the other's model.

Each job runs in a process of its own, from reading the text to writing the model.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import fasttext
import numpy as np
from gensim.models.fasttext import load_facebook_vectors

from .measure import Measured, run_and_measure
from .word_vectors import scores

# With these, both have the defaults of fastText, but for the size of the vectors.
SETTINGS = "--subwords 3-6 --buckets 2000000"
FASTTEXT = """
import sys, time, fasttext
text, output, threads = sys.argv[1:]
start = time.perf_counter()
fasttext.train_unsupervised(text, dim=128, thread=int(threads), verbose=0).save_model(output)
print(time.perf_counter() - start)
"""
UNKNOWN_WORDS = ["rivver", "River", "naïveté", "моря", "川上", "แม่น้ำ", "نهر", "😀", "<", "q"]


def largest_difference(program: Path, path: Path) -> float:
    """Between the vectors that the two programs find in a model."""
    model = fasttext.load_model(str(path))
    words = [*model.words[::20], *UNKNOWN_WORDS]
    lines = subprocess.check_output(
        [program, "vectors", path, "--json"], input="\n".join(words), text=True
    )
    ours = np.array([json.loads(line)["vector"] for line in lines.splitlines()])
    return float(np.abs(ours - np.array([model.get_word_vector(word) for word in words])).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--program", type=Path, default=Path("build/bin/sluice-word2vec"))
    parser.add_argument("--threads", nargs="+", default=["1", "2"])
    args = parser.parse_args()

    print("| | threads | seconds | Sluice's speed | peak MB |", end=" ")
    print("WordSim-353 | SimLex-999 | analogies | difference |\n" + "|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "model.bin")

        def report(name: str, threads: str, job: Measured, speed: str = "") -> None:
            cost = f"{job.seconds:.1f} | {speed} | {job.peak_mb:.0f}"
            quality = scores(load_facebook_vectors(output))
            difference = largest_difference(args.program, output)
            print(f"| {name} | {threads} | {cost} | {quality} | {difference:.0e} |", flush=True)
            output.unlink()

        for threads in args.threads:
            train = [args.program, "train", args.text, "-o", output, "--threads", threads]
            ours = run_and_measure([*train, *SETTINGS.split()])
            report("Sluice", threads, ours)
            job = run_and_measure([sys.executable, "-c", FASTTEXT, args.text, output, threads])
            job = job._replace(seconds=float(job.output))
            report("fastText", threads, job, f"{job.seconds / ours.seconds:.1f}x")


if __name__ == "__main__":
    main()
