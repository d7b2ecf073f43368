"""What the comparisons share: the command line, running Sluice, and reading its events."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tensorflow as tf

v1 = tf.compat.v1


def parser_of(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    program = Path("build/bin/sluice").absolute()
    parser.add_argument("--program", type=lambda path: Path(path).absolute(), default=program)
    return parser


@contextmanager
def in_folder(kept: Path | None = None) -> Iterator[None]:
    """Works in a folder that is removed afterwards, or else in the one to keep."""
    home = Path.cwd()
    with tempfile.TemporaryDirectory() as scratch:
        if kept:
            kept.mkdir(parents=True, exist_ok=True)
        os.chdir(kept or scratch)
        try:
            yield
        finally:
            os.chdir(home)


def sluice_run(program: Path, model: str, *flags: object) -> str:
    """Returns what it prints, or its error."""
    command = [str(program), "run", model, "--allow-read", ".", *map(str, flags)]
    job = subprocess.run(command, capture_output=True, text=True)
    return job.stdout if job.returncode == 0 else f"exit code {job.returncode}: {job.stderr}"


def session_with(threads: int) -> tf.compat.v1.Session:
    """The first session fixes TensorFlow's threads, so a process can have only one number."""
    config = v1.ConfigProto(
        intra_op_parallelism_threads=threads, inter_op_parallelism_threads=threads
    )
    return v1.Session(config=config)


def example_of(**features: Sequence[Any]) -> bytes:
    example = tf.train.Example()
    for key, values in features.items():
        feature = example.features.feature[key]
        lists = {bytes: feature.bytes_list, float: feature.float_list, int: feature.int64_list}
        lists[type(values[0]) if values else int].value.extend(values)
    return bytes(example.SerializeToString())


def summary_values(folder: str) -> Iterator[Any]:
    for path in sorted(Path(folder).glob("events.*")):
        for event in v1.train.summary_iterator(str(path)):
            yield from event.summary.value
