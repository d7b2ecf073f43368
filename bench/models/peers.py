"""Runs workloads in the peers, on request: python -m bench.models.peers THREADS

TensorFlow fixes its threads when it starts, so each number of them needs a process. For each line
"PEER BATCH FOLDER" this prints the median seconds of a turn. Before the first turn of a workload,
it writes the result to FOLDER/PEER.npy.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions

from .workload import FEWEST_RUNS, TURN_SECONDS, Workload

Runner = Callable[[], Any]


def feeds_of(folder: Path) -> list[Any]:
    return [np.load(folder / f"{i}.npy") for i in range(len(Workload.load(folder).feeds))]


def median_seconds(run: Runner) -> float:
    run()
    times: list[float] = []
    end = time.perf_counter() + TURN_SECONDS
    while len(times) < FEWEST_RUNS or time.perf_counter() < end:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def load_tensorflow(folder: Path, threads: int) -> Runner:
    work, feeds = Workload.load(folder), feeds_of(folder)
    config = tf.ConfigProto(
        intra_op_parallelism_threads=threads, inter_op_parallelism_threads=threads
    )
    if not work.optimize:
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    with tf.Graph().as_default():
        tf.import_graph_def(tf.GraphDef.FromString((folder / "graph.pb").read_bytes()), name="")
        session = tf.Session(config=config)

    def plan(fetches: list[str], targets: list[str]) -> Callable[..., Any]:
        # A callable leaves out the time that Python takes over a feed dictionary.
        options = CallableOptions(feed=work.feeds, fetch=fetches, target=targets)
        run: Callable[..., Any] = session._make_callable_from_options(options)
        return run

    for targets in filter(None, (work.init, work.targets)):
        plan([], targets)(*feeds)
    np.save(folder / "tensorflow.npy", plan([work.fetch], [])(*feeds)[0])
    step = plan([work.fetch], work.targets)
    return lambda: step(*feeds)


def onnx_runner(model: Path, x: np.ndarray, threads: int) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options)
    feeds = {"x": np.ascontiguousarray(x.transpose(0, 3, 1, 2)) if x.ndim == 4 else x}
    return lambda: session.run(None, feeds)[0]


def load_onnx(folder: Path, threads: int) -> Runner:
    (x,) = feeds_of(folder)
    run = onnx_runner(folder / f"{len(x)}.onnx", x, threads)
    np.save(folder / "onnx.npy", run())
    return run


def load_xnnpack(folder: Path, threads: int) -> Runner:
    """TensorFlow Lite hands all that it can of a float32 model to XNNPACK."""
    (x,) = feeds_of(folder)
    interpreter = tf.lite.Interpreter(str(folder / f"{len(x)}.tflite"), num_threads=threads)
    interpreter.allocate_tensors()
    x_index = interpreter.get_input_details()[0]["index"]
    y_index = interpreter.get_output_details()[0]["index"]

    def run() -> np.ndarray:
        interpreter.set_tensor(x_index, x)
        interpreter.invoke()
        return np.asarray(interpreter.get_tensor(y_index))

    np.save(folder / "xnnpack.npy", run())
    return run


LOADERS = {"tensorflow": load_tensorflow, "onnx": load_onnx, "xnnpack": load_xnnpack}


@lru_cache(maxsize=len(LOADERS))
def runner_for(request: str) -> Runner:
    peer, _, folder = request.split(" ", 2)
    return LOADERS[peer](Path(folder), int(sys.argv[1]))


if __name__ == "__main__":
    for line in sys.stdin:
        print(median_seconds(runner_for(line.rstrip("\n"))), flush=True)
