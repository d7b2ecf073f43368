"""Runs and differentiates the exported cases in Sluice."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from .case import Case

# As fractions of the largest magnitude in the expected tensor.
OUTPUT_TOLERANCE = 1e-4
GRADIENT_TOLERANCE = 1e-3
# A gradient that is zero in theory, as that of a bias before a normalisation, is rounding noise.
NOISE = 1e-6


class DifferenceError(Exception):
    pass


def call(*command: str | Path) -> None:
    job = subprocess.run(command, capture_output=True, text=True)
    if job.returncode != 0:
        verdict = job.stdout.partition("\n")[0]  # That of lint.
        raise DifferenceError(f"exit {job.returncode}: {verdict or job.stderr.strip()}")


def magnitude(values: Any) -> float:  # noqa: ANN401
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


def compare(name: str, actual: Any, wanted: Any, tolerance: float, noise: float) -> None:  # noqa: ANN401
    if actual.shape != wanted.shape or actual.dtype.kind != wanted.dtype.kind:
        raise DifferenceError(
            f"{name} is {actual.dtype}{list(actual.shape)}, not {wanted.dtype}{list(wanted.shape)}"
        )
    if wanted.dtype.kind == "f":
        matches = np.isclose(actual, wanted, 0, tolerance * magnitude(wanted) + noise, True)
    else:
        matches = actual == wanted
    if not np.all(matches):
        at = tuple(np.argwhere(~matches)[0].tolist())
        raise DifferenceError(f"{name} has {actual[at]} at {at}, not {wanted[at]}")


def check(sluice: Path, folder: Path, case: Case, scratch: Path) -> None:
    def fetch(model: list[str | Path], wanted: dict[str, str]) -> list[tuple[str, Any, Any]]:
        feeds = [f"--feed={tensor}={folder / file}" for tensor, file in case.feeds.items()]
        fetches = [f"--fetch={tensor}={scratch / file}" for tensor, file in wanted.items()]
        call(sluice, "run", *model, *feeds, *fetches)
        return [(name, np.load(scratch / f), np.load(folder / f)) for name, f in wanted.items()]

    model = folder / "model"
    call(sluice, "lint", model)
    for name, actual, wanted in fetch([model], case.fetches):
        compare(name, actual, wanted, OUTPUT_TOLERANCE, noise=0)
    if not case.gradients:
        return
    derived = scratch / "gradients.meta"
    call(sluice, "grad", model, "--of", case.loss, "-o", derived, "--wrt", *case.gradients)
    files = {f"grad/{node}": file for node, file in case.gradients.items()}
    gradients = fetch([derived, "--restore", model], files)
    noise = NOISE * max(magnitude(wanted) for _, _, wanted in gradients)
    for name, actual, wanted in gradients:
        compare(name, actual, wanted, GRADIENT_TOLERANCE, noise)


def check_all(sluice: Path, root: Path, only: str) -> bool:
    folders = [file.parent for file in sorted(root.glob("*/case.json"))]
    cases = {folder: Case.read(folder) for folder in folders if re.search(only, folder.name)}
    differing = 0
    for folder, case in cases.items():
        with tempfile.TemporaryDirectory() as scratch:
            try:
                check(sluice, folder, case, Path(scratch))
            except DifferenceError as difference:
                differing += 1
                print(f"{folder.name}: {difference}", flush=True)
    differentiated = sum(bool(case.gradients) for case in cases.values())
    print(f"{len(cases)} compared, {differentiated} with gradients, {differing} differ")
    return bool(cases) and differing == 0
