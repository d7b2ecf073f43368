"""Times rows of llama.cpp's op table in Sluice and in ggml's CPU backend, family by family."""

import argparse
import csv
import math
import re
import subprocess
import sys
from ctypes import c_int, c_size_t
from pathlib import Path
from statistics import geometric_mean

from .graphs import Row, graph_of
from .library import Ggml
from .rows import FAMILIES


def run_sluice(program: Path, rows: list[tuple[str, str]], threads: int) -> list[dict[str, str]]:
    """It also holds each result to its reference."""
    table = "op_name,op_params\n" + "".join(f'{op},"{params}"\n' for op, params in rows)
    command = [str(program), "ops", "--bench", "--shapes", f"--threads={threads}", "/dev/stdin"]
    job = subprocess.run(command, input=table, capture_output=True, text=True)
    if job.returncode != 0:
        sys.exit(job.stderr)
    return list(csv.DictReader(job.stdout.splitlines()))


def bytes_of(shapes: str) -> int:
    """Of "f32[2,3] i64[]" and the like."""
    return sum(
        int(bits) // 8 * math.prod(map(int, re.findall(r"\d+", sizes)))
        for bits, sizes in re.findall(r"(\d+)\[(.*?)\]", shapes)
    )


def time_ggml(ggml: Ggml, row: Row, result_bytes: int) -> float:
    ggml.start_graph()
    result = graph_of(ggml, row)
    if ggml.call("nbytes", result, returns=c_size_t) != result_bytes:
        sys.exit(f"{row.op} {row.fields}: ggml's result is not of the size of Sluice's")
    return ggml.quickest_seconds(result) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", type=Path, help="the folder of libggml-cpu.so")
    parser.add_argument("--program", type=Path, default=Path("build/bin/sluice"))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--families", nargs="+", choices=list(FAMILIES), default=list(FAMILIES))
    parser.add_argument("--rows", action="store_true", help="show each row's times on stderr")
    args = parser.parse_args()

    # Sluice goes first, since ggml's threads spin for a while after their work.
    ours = {name: run_sluice(args.program, FAMILIES[name], args.threads) for name in args.families}
    ggml = Ggml(args.libraries, args.threads)
    has_avx = ggml.call("cpu_has_avx", returns=c_int)
    print(f"Threads: {args.threads}. This ggml is built {'with' if has_avx else 'without'} AVX.\n")
    print("| family | rows | Sluice's speed | in its worst row |\n|---|---|---|---|")
    means = []
    for name, answers in ours.items():
        ratios = []
        for answer in answers:
            op, params = answer["op_name"], answer["op_params"]
            theirs = time_ggml(ggml, Row(op, params), bytes_of(answer["outputs"]))
            ratios.append(theirs / float(answer["microseconds"]))
            if args.rows:
                print(f"{ratios[-1]:6.2f}x of {theirs:6.0f} us  {op} {params}", file=sys.stderr)
        means.append(geometric_mean(ratios))
        print(f"| {name} | {len(ratios)} | {means[-1]:.1f}x | {min(ratios):.1f}x |", flush=True)
    print(f"| geometric mean of the families | | {geometric_mean(means):.1f}x | |")


if __name__ == "__main__":
    main()
