"""Trains word vectors with Sluice and its peers, and prints time, memory and quality side by side.

Each job runs in a process of its own, from reading the text to writing the vectors.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from .measure import Measured, run_and_measure

# The defaults of sluice-word2vec. They print their time, so that Python's start is not counted.
PEERS = {
    "gensim": """
import sys, time
from gensim.models import Word2Vec
text, output, threads, model = sys.argv[1:]
start = time.perf_counter()
Word2Vec(corpus_file=text, workers=int(threads), sg=model == "skip-gram", vector_size=128, window=5,
         negative=5, sample=1e-3, min_count=5, epochs=5
).wv.save_word2vec_format(output, binary=True)
print(time.perf_counter() - start)
""",
    "fastText": """
import sys, time, fasttext
text, output, threads, model = sys.argv[1:]
start = time.perf_counter()
trained = fasttext.train_unsupervised(
    text, model.replace("-", ""), thread=int(threads), dim=128, ws=5, neg=5, t=1e-3, minCount=5,
    epoch=5, lr=0.025, minn=0, maxn=0, bucket=0, verbose=0)
with open(output, "wb") as file:
    file.write(b"%d 128\\n" % len(trained.words))
    for word, row in zip(trained.words, trained.get_input_matrix()):
        file.write(word.encode() + b" " + row.tobytes())
print(time.perf_counter() - start)
""",
}
ANALOGY_VOCABULARY = 30_000
GENSIMS_SETS = Path(datapath(""))


def scores(vectors: KeyedVectors, sets: Path = GENSIMS_SETS) -> str:
    _, wordsim, _ = vectors.evaluate_word_pairs(sets / "wordsim353.tsv")
    _, simlex, _ = vectors.evaluate_word_pairs(sets / "simlex999.txt")
    analogies, _ = vectors.evaluate_word_analogies(
        sets / "questions-words.txt", restrict_vocab=ANALOGY_VOCABULARY
    )
    return f"{wordsim.statistic:.3f} | {simlex.statistic:.3f} | {analogies:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument(
        "--sets",
        type=Path,
        default=GENSIMS_SETS,
        help="the folder of wordsim353.tsv, simlex999.txt and questions-words.txt "
        "(default: gensim's own copies)",
    )
    parser.add_argument("--program", type=Path, default=Path("build/bin/sluice-word2vec"))
    parser.add_argument("--model", choices=["skip-gram", "cbow"], default="skip-gram")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--threads", nargs="+", default=["1", "2"])
    parser.add_argument("--ranks", help="also train with so many ranks of one thread, by mpirun")
    args = parser.parse_args()

    print(f"| {args.model} | threads | seconds | Sluice's speed | peak MB |", end=" ")
    print("WordSim-353 | SimLex-999 | analogies |\n" + "|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "vectors.bin")
        train = [args.program, "train", args.text, "-o", output, "--model", args.model]

        def report(name: str, threads: str, job: Measured, speed: str = "") -> None:
            cost = f"{job.seconds:.1f} | {speed} | {job.peak_mb:.0f}"
            quality = scores(KeyedVectors.load_word2vec_format(output, binary=True), args.sets)
            print(f"| {name} | {threads} | {cost} | {quality} |", flush=True)

        if args.ranks:
            job = run_and_measure(["mpirun", "-np", args.ranks, *train, "--threads", "1"])
            report(f"Sluice, {args.ranks} ranks", "1 each", job)
        for threads in args.threads:
            ours = run_and_measure([*train, "--threads", threads])
            report("Sluice", threads, ours)
            for name in args.peers:
                arguments = [args.text, output, threads, args.model]
                job = run_and_measure([sys.executable, "-c", PEERS[name], *arguments])
                job = job._replace(seconds=float(job.output))
                report(name, threads, job, f"{job.seconds / ours.seconds:.1f}x")


if __name__ == "__main__":
    main()
