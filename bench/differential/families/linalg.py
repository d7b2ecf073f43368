"""Ops on matrices."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import ANY, COMPLEX, INDICES, WIDE_FLOATS, Array, Draw, DType, Outputs, constant, op

FIELDS = [*WIDE_FLOATS, *COMPLEX]
RINGS = [*WIDE_FLOATS, *FIELDS, *INDICES, tf.float16]
ALIGNMENTS = ["LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT"]


def _well_conditioned(d: Draw, batch: list[int], size: int, dtype: DType) -> Array:
    return d.values([*batch, size, size], dtype, -1, 1) + (size + 1) * np.eye(size)


def matmul(d: Draw) -> Outputs:
    name = d.choice(["MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"])
    rows, depth, columns = d.shape(3, 3)
    batch, dtype = [] if name == "MatMul" else d.shape(0, 2), d.choice(RINGS)
    flips = d.flip(), d.flip()
    operands = [
        d.tensor(
            (d.broadcastable(batch) if "V" in name else batch) + sides[:: -1 if flip else 1],
            dtype,
            -1,
            1,
        )
        for sides, flip in zip([[rows, depth], [depth, columns]], flips, strict=True)
    ]
    return op(name, *operands, *([dtype] if name.endswith("V3") else []), *flips)


def einsum(d: Draw) -> Outputs:
    sizes = dict(zip("abcd", d.shape(4, 4, empty=0.02), strict=True))
    batch, dtype = d.shape(0, 2, empty=0), d.choice([*FIELDS, *INDICES])
    terms, operands = [], []
    for _ in range(d.choice([1, 2, 2])):
        labels = [d.choice("abcd") for _ in range(d.integer(0, 3))]
        shape = [sizes[label] for label in labels]
        if d.flip(0.4):
            at = d.integer(0, len(labels))
            labels.insert(at, "...")
            shape[at:at] = d.broadcastable(batch)
        terms.append(labels)
        operands.append(d.tensor(shape, dtype, -1, 1))
    used = sorted({label for term in terms for label in term})
    output = d.random.permutation([label for label in used if label == "..." or d.flip(0.6)])
    equation = ",".join(map("".join, terms)) + "->" + "".join(output)
    return op("Einsum", operands, equation=equation)


def main_diagonal(d: Draw) -> Outputs:
    shape, batch, dtype = d.shape(1, 2), d.shape(0, 2), d.choice(RINGS)
    sides = d.shape(2, 2)
    matrices, diagonals = d.tensor(batch + sides, dtype), d.tensor([*batch, min(sides)], dtype)
    return (
        op("Diag", d.tensor(shape, dtype)),
        op("DiagPart", d.tensor(shape * 2, dtype)),
        op("MatrixDiag", diagonals),
        op("MatrixDiagPart", matrices),
        op("MatrixSetDiag", matrices, diagonals),
    )


def band(d: Draw) -> Outputs:
    batch, dtype = d.shape(0, 2), d.choice(ANY)
    rows, columns = d.shape(2, 2, empty=0)
    low, high = sorted(d.integers([2], 1 - rows, columns - 1).tolist())
    longest = min(rows + min(high, 0), columns - max(low, 0))
    packed = d.tensor(batch + ([high - low + 1] if high > low else []) + [longest], dtype)
    matrices = d.tensor([*batch, rows, columns], dtype)
    k = constant([low, high] if high > low or d.flip() else low, tf.int32)
    padding = constant(d.values([], dtype), dtype)
    version, attrs = d.choice([("V2", {}), *(("V3", {"align": a}) for a in ALIGNMENTS)])
    if version == "V2":
        d.skip_gradients()  # TensorFlow's use the alignment of V3.
    sides = d.choice([(rows, columns), (-1, -1), (rows, -1), (-1, columns)])
    return (
        op("MatrixDiag" + version, packed, k, *sides, padding, **attrs),
        op("MatrixDiagPart" + version, matrices, k, padding, **attrs),
        op("MatrixSetDiag" + version, matrices, packed, k, **attrs),
    )


def band_part(d: Draw) -> Outputs:
    shape, index = d.shape(2), d.choice(INDICES)
    widths = (constant(d.integer(-1, side), index) for side in shape[-2:])
    return op("MatrixBandPart", d.tensor(shape, d.choice(ANY)), *widths)


def cholesky(d: Draw) -> Outputs:
    dtype = d.choice(FIELDS)
    root = _well_conditioned(d, d.shape(0, 2), d.integer(1, 5), dtype)
    return op("Cholesky", d.input(root @ root.conj().swapaxes(-1, -2), dtype))


def invert(d: Draw) -> Outputs:
    dtype, size = d.choice(FIELDS), d.integer(0, 5)
    matrices = d.input(_well_conditioned(d, d.shape(0, 2), size, dtype) / (size + 1), dtype)
    if d.flip():
        return op("MatrixInverse", matrices, adjoint=d.flip())
    if dtype.is_complex:
        d.skip_gradients()  # TensorFlow's lacks a conjugate.
    return op("MatrixDeterminant", matrices)


def solve(d: Draw) -> Outputs:
    batch, size, dtype = d.shape(0, 2), d.integer(1, 5), d.choice(FIELDS)
    is_triangular = d.flip()
    batches = [d.broadcastable(batch) if is_triangular else batch for _ in range(2)]
    matrices = d.input(_well_conditioned(d, batches[0], size, dtype), dtype)
    rhs = d.tensor([*batches[1], size, d.integer(0, 4)], dtype)
    if is_triangular:
        return op("MatrixTriangularSolve", matrices, rhs, lower=d.flip(), adjoint=d.flip())
    return op("MatrixSolve", matrices, rhs, adjoint=d.flip())
