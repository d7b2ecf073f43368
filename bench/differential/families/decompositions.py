"""Decompositions, functions of matrices, and the solvers for special matrices.

Singular vectors and eigenvectors have no one sign or phase, so what is compared has none.
"""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import (
    COMPLEX,
    INDICES,
    WIDE_FLOATS,
    Array,
    Draw,
    DType,
    Outputs,
    Tensor,
    as_of_version,
    constant,
    op,
)

FIELDS = [*WIDE_FLOATS, *COMPLEX]


def _unitary(d: Draw, batch: list[int], size: int, dtype: DType) -> Array:
    values = d.values([*batch, size, size], dtype)
    return np.linalg.qr(values)[0] if values.size else values


def _with_values_apart(d: Draw, batch: list[int], rows: int, columns: int, dtype: DType) -> Array:
    """Its singular values are 1, 1.5, 2 and so on."""
    values = np.eye(rows, columns) * (1 + np.arange(columns) / 2)
    return _unitary(d, batch, rows, dtype) @ values @ _unitary(d, batch, columns, dtype)


def _with_eigenvalues_apart(d: Draw, dtype: DType) -> Tensor:
    batch, size = d.shape(0, 2), d.integer(0, 5)
    nudge = d.values([*batch, size, d.mistake(size, size + 1)], dtype, -0.1, 0.1)
    return d.input(nudge + np.eye(*nudge.shape[-2:]) * (1 + np.arange(nudge.shape[-1])), dtype)


def _projectors(left: Tensor, right: Tensor) -> Tensor:
    return left[..., :, None, :] * tf.conj(right[..., None, :, :])


def qr(d: Draw) -> Outputs:
    dtype, (rows, columns) = d.choice(FIELDS), d.shape(2, 2)
    # Q follows from the first columns alone, so it is those that must be well conditioned.
    batch, first = d.shape(0, 2), min(rows, columns)
    rest = d.values([*batch, rows, columns - first], dtype)
    matrices = np.concatenate([_with_values_apart(d, batch, rows, first, dtype), rest], -1)
    is_full = d.flip(0.3)
    result = op("Qr", d.mistake(d.input(matrices, dtype), constant([1], dtype)), is_full)
    if is_full or 0 in matrices.shape:
        d.skip_gradients()  # TensorFlow has none.
    return result


def svd(d: Draw) -> Outputs:
    dtype, (rows, columns) = d.choice(FIELDS), d.shape(2, 2)
    matrices = d.input(_with_values_apart(d, d.shape(0, 2), rows, columns, dtype), dtype)
    has_vectors, is_full = d.flip(0.7), d.flip()
    s, u, v = op("Svd", matrices, compute_uv=has_vectors, full_matrices=is_full)
    s = tf.real(s)  # TensorFlow would send a gradient through its imaginary part, which is 0.
    if not has_vectors:
        return s
    if is_full and abs(rows - columns) > 1:
        d.skip_gradients()  # TensorFlow has none.
    count = min(rows, columns)
    return s, _projectors(u[..., :count], v[..., :count]), tf.shape(u), tf.shape(v)


def self_adjoint_eig(d: Draw) -> Outputs:
    has_vectors = d.flip(0.7)
    e, v = op("SelfAdjointEigV2", _with_eigenvalues_apart(d, d.choice(FIELDS)), has_vectors)
    return (e, _projectors(v, v)) if has_vectors else e


def first_self_adjoint_eig(d: Draw) -> Outputs:
    as_of_version(10)
    size = d.integer(1, 5)
    halves = d.values([size, size], tf.float64, -0.1, 0.1) + np.diag(np.arange(size))
    both = op("SelfAdjointEig", constant(halves + halves.T, d.choice(WIDE_FLOATS)))
    return both[0], _projectors(both[1:], both[1:])


def eig(d: Draw) -> Outputs:
    dtype, has_vectors = d.choice(FIELDS), d.flip(0.7)
    wide = tf.complex128 if dtype.real_dtype == tf.float64 else tf.complex64
    e, v = op("Eig", _with_eigenvalues_apart(d, dtype), wide, has_vectors)
    # Those of a real matrix are in an order that changes with the version of Eigen.
    rises = tf.cast(tf.real(e[..., :, None]) > tf.real(e[..., None, :]), tf.int32)
    order = tf.cast(tf.one_hot(tf.reduce_sum(rises, -1), e.shape[-1]), wide)
    e = e[..., None, :] @ order
    return (e, _projectors(v @ order, v @ order)) if has_vectors else e


def lu(d: Draw) -> Outputs:
    dtype, size = d.choice(FIELDS), d.integer(0, 5)
    matrices = _with_values_apart(d, d.shape(0, 2), size, d.mistake(size, 6), dtype)
    return op("Lu", d.input(matrices * d.mistake(1, 0), dtype), d.choice(INDICES))


def log_determinant(d: Draw) -> Outputs:
    dtype, size = d.choice(FIELDS), d.integer(0, 5)
    matrices = _with_values_apart(d, d.shape(0, 2), size, d.mistake(size, 6), dtype)
    sign, log = op("LogMatrixDeterminant", d.input(matrices, dtype))
    return tf.stop_gradient(sign), tf.real(log)


def matrix_function(d: Draw) -> Outputs:
    dtype = d.choice(FIELDS)
    name = (
        d.choice(["MatrixSquareRoot", "MatrixLogarithm"])
        if dtype.is_complex
        else "MatrixSquareRoot"
    )
    result = op(name, _with_eigenvalues_apart(d, dtype))
    if dtype.is_complex or result.shape.num_elements() == 0:
        d.skip_gradients()  # TensorFlow's lacks a conjugate, and fails on nothing.
    return result


def least_squares(d: Draw) -> Outputs:
    dtype, batch, (rows, columns, count) = d.choice(FIELDS), d.shape(0, 2), d.shape(3, 3)
    is_fast = d.flip(0.7)
    matrices = _with_values_apart(d, batch, rows, columns, dtype)
    if not is_fast and d.flip():
        matrices[..., :1] = 0
    rhs = d.tensor([*batch, d.mistake(rows, rows + 1), count], dtype)
    penalty = constant(d.choice([0, 0.3]), tf.float64)
    result = op("MatrixSolveLs", d.input(matrices, dtype), rhs, penalty, fast=is_fast)
    if dtype.is_complex:
        d.skip_gradients()  # TensorFlow's lack a conjugate.
    return result if rows > 0 else tf.shape(result)  # TensorFlow leaves it unset.


def banded_solve(d: Draw) -> Outputs:
    dtype, batch, size, is_lower = d.choice(FIELDS), d.shape(0, 2), d.integer(1, 6), d.flip()
    count = d.mistake(d.integer(1, size), size + 1)
    bands = d.values([*d.broadcastable(batch), count, size], dtype, -1, 1)
    bands[..., 0 if is_lower else -1, :] += 3
    rhs = d.tensor([*d.broadcastable(batch), d.mistake(size, size + 1), d.integer(1, 3)], dtype)
    if 0 in batch:
        d.skip_refusal()
    return op("BandedTriangularSolve", d.input(bands, dtype), rhs, is_lower, d.flip())


def tridiagonal(d: Draw) -> Outputs:
    dtype, batch, size = d.choice(FIELDS), d.shape(0, 2), d.integer(1, 6)
    rhs = d.tensor([*batch, d.mistake(size, size + 1), d.integer(1, 3)], dtype)
    if d.flip():
        return op("TridiagonalMatMul", *(d.tensor([*batch, 1, size], dtype) for _ in range(3)), rhs)
    diagonals = d.values([*batch, 3, size], dtype, -1, 1)
    diagonals[..., 1, :] += 3
    pivots = d.flip()
    if pivots and size == 2:
        diagonals = diagonals[..., [1, 0, 1], :]
    result = op("TridiagonalSolve", d.input(diagonals, dtype), rhs, pivots, pivots and d.flip())
    if dtype.is_complex:
        d.skip_gradients()  # TensorFlow's lack a conjugate.
    return result


def cross(d: Draw) -> Outputs:
    shape, dtype = (
        [*d.shape(0, 3), d.mistake(3, 2)],
        d.choice([*WIDE_FLOATS, *INDICES, tf.int8, tf.float16]),
    )
    return op("Cross", d.tensor(shape, dtype), d.tensor(d.mistake(shape, [7, 3]), dtype))
