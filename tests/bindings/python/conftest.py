"""These tests run on the installed package. `./dev test python` builds and installs it."""

import signal
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import sluice


@pytest.fixture
def model():
    """A SavedModel of y = x @ [[1, 2], [3, 4]]."""
    return Path(__file__).parents[2] / "package" / "model"


@pytest.fixture
def graph():
    return sluice.Graph()


@pytest.fixture
def endless(graph):
    """A tensor whose run never ends."""
    return sluice.ops.while_loop(lambda x: x < 1, lambda x: -abs(x), [graph.constant(0.0)])[0]


@pytest.fixture
def ctrl_c():
    """Sends SIGINT a moment into a `with` block. That takes the GIL."""

    @contextmanager
    def send():
        timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield send
    signal.signal(signal.SIGINT, previous)
