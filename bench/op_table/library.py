"""As much of ggml's C interface as it takes to build a graph and time it."""

import ctypes
import time
from collections.abc import Sequence
from ctypes import c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

ARENA_BYTES = 1 << 29
ROWS_ENCODED = 7  # The other rows of a quantised input repeat these, since a search is slow.
TYPES_NUMBERED = 31


class ContextOptions(ctypes.Structure):
    _fields_ = (("mem_size", c_size_t), ("mem_buffer", c_void_p), ("no_alloc", ctypes.c_bool))


class Ggml:
    def __init__(self, folder: Path, threads: int) -> None:
        self.library = ctypes.CDLL(str(folder / "libggml-cpu.so"))
        self.types = {
            (self.call("type_name", number, returns=c_char_p) or b"").decode(): number
            for number in range(TYPES_NUMBERED)
        }
        self.backend = self.call("backend_cpu_init")
        self.call("backend_cpu_set_n_threads", self.backend, threads)
        self.context = c_void_p()
        self.random = np.random.default_rng(1)

    def call(self, name: str, *arguments: object, returns: type = c_void_p) -> Any:  # noqa: ANN401
        function = getattr(self.library, f"ggml_{name}")
        function.restype = returns
        result = function(*[c_float(a) if isinstance(a, float) else a for a in arguments])
        return c_void_p(result) if returns is c_void_p else result

    def start_graph(self) -> None:
        self.call("free", self.context)
        self.context = self.call("init", ContextOptions(ARENA_BYTES, None, False))

    def op(self, name: str, *arguments: object) -> c_void_p:
        return c_void_p(self.call(name, self.context, *arguments).value)

    def empty(self, extents: Sequence[int], kind: str = "f32") -> c_void_p:
        sizes = (c_int64 * len(extents))(*extents)
        return self.op("new_tensor", self.types[kind], len(extents), sizes)

    def holding(self, values: np.ndarray, extents: Sequence[int], kind: str) -> c_void_p:
        """Repeats the values as far as the tensor needs."""
        tensor = self.empty(extents, kind)
        size = self.call("nbytes", tensor, returns=c_size_t)
        content = np.resize(values.ravel().view(np.uint8), size)
        ctypes.memmove(self.call("get_data", tensor), content.ctypes.data, size)
        return tensor

    def normal(self, extents: Sequence[int], kind: str = "f32") -> c_void_p:
        width = extents[0]
        shape = extents if kind in ("f32", "f16") else (ROWS_ENCODED, width)
        values = self.random.standard_normal(shape, np.float32)
        stored = np.empty(values.nbytes, np.uint8)
        weights = np.ones(width, np.float32)
        place = [c_int64(n) for n in (0, values.size // width, width)]
        arguments = [self.types[kind], values.ctypes, stored.ctypes, *place, weights.ctypes]
        size = self.call("quantize_chunk", *arguments, returns=c_size_t)
        return self.holding(stored[:size], extents, kind)

    def indices(self, count: int, limit: int, kind: str = "i32") -> c_void_p:
        values = self.random.permutation(limit)[:count].astype(f"int{kind[1:]}")
        return self.holding(values, [count], kind)

    def quickest_seconds(self, result: c_void_p) -> float:
        """By the rule of `sluice ops --bench`."""
        graph = self.op("new_graph")
        self.call("build_forward_expand", graph, result)
        plan = self.call("backend_graph_plan_create", self.backend, graph)
        times: list[float] = []
        while len(times) < 6 or (len(times) < 26 and sum(times[1:]) < 0.05):
            start = time.perf_counter()
            if self.call("backend_graph_plan_compute", self.backend, plan, returns=c_int) != 0:
                raise RuntimeError("ggml could not compute the graph")
            times.append(time.perf_counter() - start)
        self.call("backend_graph_plan_free", self.backend, plan)
        return min(times)
