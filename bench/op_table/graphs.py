"""ggml's graph for a row of the op table."""

import json
import re
from ctypes import c_void_p

import numpy as np

from .library import Ggml


class Row:
    def __init__(self, op: str, params: str) -> None:
        self.op = op
        self.fields = dict(re.findall(r"(\w+)=?(\[.*?\]|[^,]*)", params))
        self.kind: str = self.fields.get("type", "f32")

    def extents(self, key: str) -> list[int]:
        return list(json.loads(self.fields[key]))

    def ints(self, keys: str) -> list[int]:
        return [int(self.fields[key]) for key in keys.split()]

    def repeated(self, multiples: list[int]) -> list[int]:
        return [a * b for a, b in zip(self.extents("ne"), multiples, strict=True)]


def window_graph(g: Ggml, row: Row) -> c_void_p:
    image = g.normal(row.extents("ne_input"))
    if row.op == "POOL_2D":
        mode = ["max", "avg"].index(row.fields["pool_type"])
        return g.op(
            "pool_2d", image, mode, *row.ints("k0 k1 s0 s1"), *map(float, row.ints("p0 p1"))
        )
    is_half = row.op == "CONV_TRANSPOSE_2D" or row.fields.get("dst_type") == "f16"
    kind = "f16" if is_half else "f32"
    name, keys = {
        "IM2COL": ("im2col", "s0 s1 p0 p1 d0 d1 is_2D"),
        "CONV_2D": ("conv_2d_direct", "stride0 stride1 padding0 padding1 dilation0 dilation1"),
        "CONV_2D_DW": ("conv_2d_dw_direct", "stride stride padding padding dilation dilation"),
        "CONV_TRANSPOSE_1D": ("conv_transpose_1d", "s0 p0 d0"),
        "CONV_TRANSPOSE_2D": ("conv_transpose_2d_p0", "stride"),
    }[row.op]
    result_type = [g.types[kind]] if row.op == "IM2COL" else []
    kernel = g.normal(row.extents("ne_kernel"), kind)
    return g.op(name, kernel, image, *row.ints(keys), *result_type)


def scan_graph(g: Ggml, row: Row) -> c_void_p:
    n, p, h, groups, t, s = row.ints("d_state head_dim n_head n_group n_seq_tokens n_seqs")
    rates = -0.25 - np.abs(g.random.standard_normal(n * h, np.float32))
    a = g.holding(rates, [1 if p > 1 else n, h], "f32")
    state, x, dt = g.normal([n, p, h, s]), g.normal([p, h, t, s]), g.normal([h, t, s])
    b, c = g.normal([n, groups, t, s]), g.normal([n, groups, t, s])
    return g.op("ssm_scan", state, x, dt, a, b, c, g.indices(s, s))


def graph_of(g: Ggml, row: Row) -> c_void_p:
    name = row.op.lower()
    epsilon = float(row.fields.get("eps", 0))

    def given(key: str = "ne") -> c_void_p:
        return g.normal(row.extents(key), row.kind)

    def repeated(multiples: list[int]) -> c_void_p:
        return g.normal(row.repeated(multiples), row.kind)

    match row.op:
        case _ if "ne_input" in row.fields:
            return window_graph(g, row)
        case "SSM_SCAN":
            return scan_graph(g, row)
        case "SSM_CONV":
            return g.op(name, given("ne_a"), given("ne_b"))
        case _ if "split" in row.fields:
            return g.op(f"{name}_split", given("ne_a"), given("ne_a"))
        case _ if "ne_a" in row.fields:
            return g.op(name, given("ne_a"))
        case "ADD" | "MUL" | "DIV" | "REPEAT_BACK":
            return g.op(name, repeated(row.extents("nr")), given())
        case "REPEAT":
            return g.op(name, given(), repeated(row.extents("nr")))
        case "SCALE":
            return g.op("scale_bias", given(), *map(float, row.ints("scale bias")))
        case "SILU_BACK":
            return g.op(name, given(), given())
        case "NORM" | "RMS_NORM" | "L2_NORM":
            return g.op(name, given(), epsilon)
        case "RMS_NORM_BACK":
            return g.op(name, given(), given(), epsilon)
        case "RMS_NORM_MUL_ADD":
            normalized = g.op("rms_norm", repeated([2, 3, 3, 4]), epsilon)
            return g.op("add", g.op("mul", normalized, given()), given())
        case "GET_ROWS":
            n, m, r = row.ints("n m r")
            return g.op(name, g.normal([n, m], row.kind), g.indices(r, m))
        case "GET_ROWS_BACK":
            n, m, r = row.ints("n m r")
            return g.op(name, g.normal([n, r]), g.indices(r, m), g.empty([n, m]))
        case "SET_ROWS":
            n, m, r = *row.extents("ne")[:2], *row.ints("r")
            return g.op(name, given(), g.normal([n, r]), g.indices(r, m, "i64"))
        case "CPY":
            source = g.normal(row.extents("ne"), row.fields["type_src"])
            return g.op(name, source, g.empty(row.extents("ne"), row.fields["type_dst"]))
        case "CONT":
            return g.op(name, g.op("transpose", given()))
        case "DUP":
            return g.op(name, g.op("permute", given(), *row.extents("permute")))
        case "ARGMAX":
            return g.op(name, given())
        case "COUNT_EQUAL":
            return g.op(name, g.op("argmax", given()), g.op("argmax", given()))
    raise ValueError(f"there is no graph for {row.op}")
