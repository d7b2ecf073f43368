"""Runs cases in Sluice, many in one graph, and tells where the results differ."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf

from .draw import FILES, Array
from .oracle import Case, Expected, Refusal

# Relative and absolute. TensorFlow rounds narrow floats after each step, and Sluice once.
TOLERANCES = {
    tf.bfloat16: (5e-2, 5e-2),
    tf.float16: (1e-2, 1e-2),
    tf.float32: (1e-4, 1e-5),
    tf.float64: (1e-9, 1e-10),
}

# To refuse a case in these words shows nothing about its arguments.
LACKS_OP = re.compile("Sluice lacks|op is unknown|no such op|no kernel")


def write_joined(cases: Sequence[Case], path: Path) -> None:
    """The node `loss` is the sum of the cases' losses, each of which has inputs of its own."""
    graph = tf.GraphDef(versions=cases[0].graph.versions)
    for case in cases:
        graph.node.extend(case.graph.node)
    functions = {f.signature.name: f for case in cases for f in case.graph.library.function}
    graph.library.function.extend(functions.values())
    if losses := [case.loss for case in cases if case.loss]:
        total = graph.node.add(name="loss", op="AddN", input=losses)
        total.attr["N"].i = len(losses)
        total.attr["T"].type = tf.float64.as_datatype_enum
    path.write_bytes(graph.SerializeToString())


def run(sluice: Path, cases: Sequence[Case]) -> dict[str, Array]:
    def call(*arguments: str | Path) -> None:
        subprocess.run([sluice, *arguments], check=True, capture_output=True, errors="replace")

    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.pb")
        write_joined(cases, model)
        if wrt := [node for case in cases for node in case.wrt]:
            call("grad", model, "--of", "loss", "-o", model, "--wrt", *wrt)
        nodes = [node for case in cases for node in case.expected]
        files = {node: Path(folder, f"{number}.npy") for number, node in enumerate(nodes)}
        fetches = (f"--fetch={node}={file}" for node, file in files.items())
        call("run", model, "--allow-read", FILES.name, *fetches)
        return {node: np.load(file) for node, file in files.items()}


def difference(actual: Array, expected: Expected) -> str | None:
    wanted = np.asarray(expected.value)
    if expected.dtype == tf.string and actual.dtype.kind == "S":
        actual, wanted = actual.astype(object), wanted.astype(object)
    if (actual.dtype, actual.shape) != (wanted.dtype, wanted.shape):
        return f"is {actual.dtype}{list(actual.shape)}, not {wanted.dtype}{list(wanted.shape)}"
    if tolerance := TOLERANCES.get(expected.dtype.real_dtype):
        matches = np.isclose(actual, wanted, *tolerance, equal_nan=True)
    else:
        matches = actual == wanted
    if np.all(matches):
        return None
    at = tuple(np.argwhere(~matches)[0].tolist())
    return f"({expected.dtype.name}{list(actual.shape)}) has {actual[at]} at {at}, not {wanted[at]}"


def differences(sluice: Path, cases: Sequence[Case]) -> Iterator[str]:
    """Gives a line for each case that differs."""
    if not cases:
        return
    try:
        results = run(sluice, cases)
    except subprocess.CalledProcessError as error:
        if len(cases) == 1:
            yield f"{cases[0].name}: exit {error.returncode}: {error.stderr.strip()}"
        else:
            yield from differences(sluice, cases[: len(cases) // 2])
            yield from differences(sluice, cases[len(cases) // 2 :])
        return
    for case in cases:
        for node, expected in case.expected.items():
            if problem := difference(results[node], expected):
                ops = sorted({node.op for node in case.graph.node})
                yield f"{node} {problem}. Its ops: {' '.join(ops)}"
                break


def acceptances(sluice: Path, refusals: Sequence[Refusal]) -> Iterator[str]:
    """Gives a line for each case that Sluice does not refuse with a message."""
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.pb")
        for refusal in refusals:
            model.write_bytes(refusal.graph.SerializeToString())
            fetches = (f"--fetch={node}" for node in refusal.targets)
            result = subprocess.run(
                [sluice, "run", model, "--allow-read", FILES.name, *fetches],
                capture_output=True,
                errors="replace",
            )
            if result.returncode != 1 or LACKS_OP.search(result.stderr):
                ours = f"exit {result.returncode} {result.stderr.strip()}"
                theirs = " ".join(refusal.reason.split())[:300]
                yield f"{refusal.name}: {ours}, where TensorFlow says: {theirs}"
