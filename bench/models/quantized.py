"""Times products on weights in q8_0, beside float32 and ONNX Runtime's dynamic int8."""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from onnxruntime.quantization import quantize_dynamic

from .__main__ import in_units
from .peers import median_seconds, onnx_runner
from .workload import Workload

WORKLOADS = ["one-row", "bert-128"]
TURNS, STEPS = 6, 20


def sluice(program: str, graph: Path, threads: int) -> tuple[float, Any]:
    """Its time and its result."""
    folder, work = graph.parent, Workload.load(graph.parent)
    command = [program, "bench", str(graph), f"--feed={work.feeds[0]}={folder}/0.npy", "--json"]
    command += [f"--fetch={work.fetch}={folder}/ours.npy"]
    command += [f"--threads={threads}", f"--steps={STEPS}"]
    seconds = json.loads(subprocess.check_output(command))["seconds"]["median"]
    return seconds, np.load(folder / "ours.npy")


def onnx_runtime(model: Path, threads: int) -> tuple[float, Any]:
    run = onnx_runner(model, np.load(model.parent / "0.npy"), threads)
    return median_seconds(run), run()


def compare(program: str, folder: Path, threads: int) -> None:
    runners: list[Callable[[], tuple[float, Any]]] = [
        partial(sluice, program, folder / "graph.pb", threads),
        partial(sluice, program, folder / "q8_0.pb", threads),
        partial(onnx_runtime, folder / "int8.onnx", threads),
    ]
    turns = [[run() for run in runners] for _ in range(TURNS)]
    floats, ours, theirs = np.min([[seconds for seconds, _ in turn] for turn in turns], axis=0)
    exact, *results = (result for _, result in turns[0])
    cells = [in_units(ours), f"{floats / ours:.2f}x", f"{theirs / ours:.2f}x"]
    cells += [f"{np.linalg.norm(y - exact) / np.linalg.norm(exact):.2%}" for y in results]
    print(f"| {folder.name} | {threads} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/sluice")
    parser.add_argument("--folder", type=Path, default=Path("build/bench/models"))
    args = parser.parse_args()
    folders = [args.folder / name for name in WORKLOADS]
    subprocess.check_call([sys.executable, "-m", f"{__package__}.build", *folders], stdout=2)
    print("| work | threads | q8_0 | float32 | ONNX Runtime's int8 | error | its error |")
    print("|---" * 7 + "|")
    for folder in folders:
        convert = [args.program, "convert", folder / "graph.pb", folder / "q8_0.pb"]
        subprocess.check_call([*convert, "--quantize=q8_0"], stdout=subprocess.DEVNULL)
        quantize_dynamic(folder / "1.onnx", folder / "int8.onnx")
        for threads in (1, 2):
            compare(args.program, folder, threads)


if __name__ == "__main__":
    main()
