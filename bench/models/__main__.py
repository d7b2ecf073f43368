"""Checks that Sluice and its peers give equal results, and prints a table of their times."""

import argparse
import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from ..measure import run_and_measure
from .workload import FEWEST_RUNS, TURN_SECONDS, Workload

SMALL = ["word2vec-step", "chain", "fan", "mlp", "lstm", "transformer"]
LARGE = ["mobilenet", "resnet", "bert-128", "bert-512"]
TRAINING = ["cnn-step", "transformer-step"]
PEERS = {"tensorflow": "TensorFlow", "onnx": "ONNX Runtime", "xnnpack": "XNNPACK"}
TOLERANCE = 1e-3  # Of the largest element of the result.

TENSORFLOW_START = """
import sys, numpy, tensorflow
model = tensorflow.saved_model.load(sys.argv[1] + "/model")
model.serve(numpy.load(sys.argv[1] + "/0.npy"))
"""


def set_batch(folder: Path, batch: int) -> None:
    shape = np.load(folder / "0.npy").shape
    np.save(folder / "0.npy", np.random.default_rng(2).random((batch, *shape[1:]), np.float32))


def check_equal(folder: Path, peer: str) -> None:
    ours, theirs = np.load(folder / "ours.npy"), np.load(folder / f"{peer}.npy")
    error = np.abs(ours - theirs).max() / np.abs(theirs).max()
    if ours.shape != theirs.shape or not error < TOLERANCE:
        sys.exit(f"{folder}: the results of Sluice and of {peer} differ by {error:.2g}")


def in_units(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.3g} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} µs"


def compare(
    args: argparse.Namespace, folder: Path, batch: int, threads: int, peers: "subprocess.Popen[str]"
) -> list[str]:
    assert peers.stdin and peers.stdout
    work = Workload.load(folder)
    arguments = [*work.sluice_arguments(folder), f"--threads={threads}"]
    subprocess.check_call([args.program, "run", *arguments])
    ours = math.inf
    theirs = {peer: math.inf for peer in args.peers if peer == "tensorflow" or work.batches}
    # They take many short turns, so that a busy moment of the machine does not fall on one alone.
    for turn in range(args.turns):
        for peer, seconds in theirs.items():
            print(peer, batch, folder, file=peers.stdin, flush=True)
            theirs[peer] = min(seconds, float(peers.stdout.readline()))
            if turn == 0:  # `sluice bench` then writes the result of its last step.
                check_equal(folder, peer)
        steps = max(FEWEST_RUNS, int(TURN_SECONDS / min(ours, *theirs.values())))
        command = [args.program, "bench", *arguments, f"--steps={steps}", "--json"]
        report = subprocess.check_output(command)
        ours = min(ours, json.loads(report)["seconds"]["median"])
    ratios = [f"{theirs[peer] / ours:.2f}x" if peer in theirs else "" for peer in args.peers]
    return [in_units(ours), *ratios]


def compare_start(program: str, folder: Path) -> None:
    set_batch(folder, 1)
    ours = run_and_measure([program, "run", *Workload.load(folder).sluice_arguments(folder)])
    theirs = run_and_measure([sys.executable, "-c", TENSORFLOW_START, folder])
    print(f"\n| {folder.name}, from the start | Sluice | TensorFlow | ratio |\n|---|---|---|---|")
    for name, a, b in (
        ("seconds to the first result", ours.seconds, theirs.seconds),
        ("peak MB", ours.peak_mb, theirs.peak_mb),
    ):
        print(f"| {name} | {a:.3g} | {b:.3g} | {b / a:.1f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=SMALL + LARGE + TRAINING)
    parser.add_argument("--program", default="build/bin/sluice")
    parser.add_argument("--folder", type=Path, default=Path("build/bench/models"))
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--turns", type=int, default=6)
    parser.add_argument("--avx2", action="store_true", help="hide AVX-512 from all runtimes")
    args = parser.parse_args()
    if args.avx2:
        os.environ["LD_PRELOAD"] = str(Path("build/bench/libhide_avx512.so").resolve(strict=True))
    folders = [args.folder / name for name in args.workloads]
    if not all((folder / "workload.json").exists() for folder in folders):
        subprocess.check_call([sys.executable, "-m", f"{__package__}.build", *folders], stdout=2)

    print(f"| work | threads | Sluice | {' | '.join(PEERS[peer] for peer in args.peers)} |")
    print("|---" * (3 + len(args.peers)) + "|")
    for threads in args.threads:
        command = [sys.executable, "-m", f"{__package__}.peers", str(threads)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as peers:
            for folder in folders:
                for batch in Workload.load(folder).batches or [0]:
                    if batch:
                        set_batch(folder, batch)
                    name = f"{folder.name}, batch {batch}" if batch else folder.name
                    cells = compare(args, folder, batch, threads, peers)
                    print(f"| {name} | {threads} | {' | '.join(cells)} |", flush=True)
    if "mobilenet" in args.workloads and "tensorflow" in args.peers:
        compare_start(args.program, args.folder / "mobilenet")


if __name__ == "__main__":
    main()
