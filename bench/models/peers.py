"""Runs workloads in the peers, on request: python -m bench.models.peers THREADS

TensorFlow fixes its threads when it starts, so each number of them needs a process. For each line
"PEER FOLDER" this writes the first result to FOLDER/PEER.npy, and prints the median seconds.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions

from .workload import Workload

WARM_UP_RUNS, FEWEST_RUNS, SECONDS = 3, 5, 2.0


def feeds_of(folder: Path) -> list[Any]:
    return [np.load(folder / f"{i}.npy") for i in range(len(Workload.load(folder).feeds))]


def median_seconds(run: Callable[[], Any]) -> float:
    """Measured as `sluice bench` measures."""
    for _ in range(WARM_UP_RUNS):
        run()
    times: list[float] = []
    end = time.perf_counter() + SECONDS
    while len(times) < FEWEST_RUNS or time.perf_counter() < end:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_tensorflow(folder: Path, threads: int) -> float:
    work, feeds = Workload.load(folder), feeds_of(folder)
    config = tf.ConfigProto(
        intra_op_parallelism_threads=threads, inter_op_parallelism_threads=threads
    )
    if not work.optimize:
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        tf.import_graph_def(tf.GraphDef.FromString((folder / "graph.pb").read_bytes()), name="")

        def plan(fetches: list[str], targets: list[str]) -> Callable[..., Any]:
            # A callable leaves out the time that Python takes over a feed dictionary.
            options = CallableOptions(feed=work.feeds, fetch=fetches, target=targets)
            run: Callable[..., Any] = session._make_callable_from_options(options)
            return run

        for targets in filter(None, (work.init, work.targets)):
            plan([], targets)(*feeds)
        np.save(folder / "tensorflow.npy", plan([work.fetch], [])(*feeds)[0])
        step = plan([work.fetch], work.targets)
        return median_seconds(lambda: step(*feeds))


def onnx_runner(model: Path, x: np.ndarray, threads: int) -> Callable[[], Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options)
    feeds = {"x": np.ascontiguousarray(x.transpose(0, 3, 1, 2)) if x.ndim == 4 else x}
    return lambda: session.run(None, feeds)[0]


def time_onnx(folder: Path, threads: int) -> float:
    (x,) = feeds_of(folder)
    run = onnx_runner(folder / f"{len(x)}.onnx", x, threads)
    np.save(folder / "onnx.npy", run())
    return median_seconds(run)


def time_xnnpack(folder: Path, threads: int) -> float:
    """TensorFlow Lite hands all that it can of a float32 model to XNNPACK."""
    (x,) = feeds_of(folder)
    interpreter = tf.lite.Interpreter(str(folder / f"{len(x)}.tflite"), num_threads=threads)
    interpreter.allocate_tensors()
    x_index = interpreter.get_input_details()[0]["index"]
    y_index = interpreter.get_output_details()[0]["index"]

    def run() -> np.ndarray:
        interpreter.set_tensor(x_index, x)
        interpreter.invoke()
        return interpreter.get_tensor(y_index)

    np.save(folder / "xnnpack.npy", run())
    return median_seconds(run)


if __name__ == "__main__":
    for line in sys.stdin:
        peer, path = line.rstrip("\n").split(" ", 1)
        measure = {"tensorflow": time_tensorflow, "onnx": time_onnx, "xnnpack": time_xnnpack}[peer]
        print(measure(Path(path), int(sys.argv[1])), flush=True)
