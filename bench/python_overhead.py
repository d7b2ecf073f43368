"""What a run of the small MLP costs from Python, beside the same run from C++.

python -m bench.python_overhead [FOLDER], with the package installed, and after bench.models has
written the folder.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import sluice

TURNS = 6
RUNS = 100_000
RUNS_TIMED_TOGETHER = 100  # Python's clock would be a twentieth of one run.


def from_cpp(graph: Path, feed: Path) -> float:
    command = ["build/bin/sluice", "bench", str(graph), f"--feed=x={feed}", "--fetch=Identity"]
    output = subprocess.check_output([*command, "--threads=1", f"--steps={RUNS}", "--json"])
    return float(json.loads(output)["seconds"]["median"])


def from_python(graph: Path, feed: Path) -> float:
    plan = sluice.load(graph, threads=1).compile("Identity", ["x"])
    x = np.load(feed)
    times = []
    for _ in range(RUNS // RUNS_TIMED_TOGETHER):
        start = time.perf_counter()
        for _ in range(RUNS_TIMED_TOGETHER):
            plan(x)
        times.append((time.perf_counter() - start) / RUNS_TIMED_TOGETHER)
    return statistics.median(times)


def main() -> None:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "build/bench/models/mlp")
    files = folder / "graph.pb", folder / "0.npy"
    turns = [(from_cpp(*files), from_python(*files)) for _ in range(TURNS)]
    cpp, python = (min(times) * 1e6 for times in zip(*turns, strict=True))
    print(f"C++ {cpp:.2f} µs, Python {python:.2f} µs, the difference {python - cpp:.2f} µs")


if __name__ == "__main__":
    main()
