"""Stores word vectors in each format of GGUF, and prints the size and the scores of each.

gensim scores the vectors that come back out of each file.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from gensim.test.utils import datapath

from .word_vectors import scores

FORMATS = """f32 f16 bf16 q8_0 q5_1 q5_0 q4_1 q4_0 iq4_nl q6_K q5_K q4_K iq4_xs q3_K iq3_s iq3_xxs
q2_K iq2_s iq2_xs iq2_xxs iq1_m iq1_s"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("--program", type=Path, default=Path("build/bin/sluice-word2vec"))
    parser.add_argument("--formats", nargs="+", default=FORMATS.split())
    args = parser.parse_args()

    print("| format | MB | WordSim-353 | SimLex-999 | analogies |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        stored, decoded = Path(scratch, "vectors.gguf"), Path(scratch, "vectors.bin")
        for name in args.formats:
            for arguments in ([args.vectors, stored, "--quantize", name], [stored, decoded]):
                subprocess.run([args.program, "convert", *arguments], check=True)
            size = stored.stat().st_size / 1e6
            print(f"| {name} | {size:.1f} | {scores(decoded, Path(datapath('')))} |", flush=True)


if __name__ == "__main__":
    main()
