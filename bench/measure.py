"""The time and the memory of a whole process."""

import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Measured(NamedTuple):
    output: str
    seconds: float
    peak_mb: float


def run_and_measure(command: Sequence[str | Path]) -> Measured:
    start = time.perf_counter()
    # A direct child would report this process's memory as its own peak.
    job = subprocess.run(["time", "--format=%M", *command], capture_output=True, text=True)
    if job.returncode != 0:
        sys.exit(job.stderr)
    peak_kib = int(job.stderr.split()[-1])
    return Measured(job.stdout, time.perf_counter() - start, peak_kib * 1024 / 1e6)
