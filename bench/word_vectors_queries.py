"""Times queries in Sluice, fastText and gensim, on a model with subwords and on its plain vectors.

Sluice's time is that of the whole process. The peers' leaves out Python's start, and gensim's also
the loading.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from .measure import run_and_measure

FIRST_ANSWER = """
import sys, time, fasttext
start = time.perf_counter()
getattr(fasttext.load_model(sys.argv[1]), sys.argv[2])("rivver")
print(time.perf_counter() - start)
"""
MANY_ANSWERS = """
import sys, time
from gensim.models import KeyedVectors
vectors = KeyedVectors.load_word2vec_format(sys.argv[1], binary=True)
words = open(sys.argv[2], encoding="utf-8").read().split()
start = time.perf_counter()
for word in words:
    vectors.most_similar(word)
print(time.perf_counter() - start)
"""
QUERIES = 10_000


def race(name: str, ours: list[str | Path], script: str, *arguments: str | Path) -> None:
    own = run_and_measure(ours).seconds
    peer = float(run_and_measure([sys.executable, "-c", script, *arguments]).output)
    print(f"| {name} | {own:.3f} | {peer:.2f} | {peer / own:.1f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="in fastText's format, with subwords")
    parser.add_argument("--program", type=Path, default=Path("build/bin/sluice-word2vec"))
    args = parser.parse_args()
    program, model = args.program, args.model

    print("| | Sluice, seconds | the peer | Sluice's speed |\n" + "|---" * 4 + "|")
    methods = {"vectors": "get_word_vector", "nearest": "get_nearest_neighbors"}
    for command, method in methods.items():
        race(
            f"fastText's `{method}`",
            [program, command, model, "rivver"],
            FIRST_ANSWER,
            model,
            method,
        )
    with tempfile.TemporaryDirectory() as scratch:
        plain, queries = Path(scratch, "vectors.bin"), Path(scratch, "queries.txt")
        run_and_measure([program, "convert", model, plain, "--format", "binary"])
        run_and_measure([program, "convert", model, Path(scratch, "v.npy")])
        words = Path(scratch, "v.npy.words").read_text(encoding="utf-8").split()
        queries.write_text("\n".join(words[:QUERIES]), encoding="utf-8")
        nearest = [program, "nearest", plain, "--from", queries, "--tsv"]
        race(f"gensim's `most_similar`, {QUERIES:,} times", nearest, MANY_ANSWERS, plain, queries)


if __name__ == "__main__":
    main()
