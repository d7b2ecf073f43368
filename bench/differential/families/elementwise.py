"""Ops that work on each element, or on each pair of them."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import (
    ANY,
    COMPLEX,
    FLOATS,
    INDICES,
    INTEGERS,
    NUMBERS,
    SIGNED_INTEGERS,
    WIDE_FLOATS,
    Draw,
    DType,
    Outputs,
    Tensor,
    constant,
    op,
)

EDGES = [0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2.5, 6, -30, 30, np.inf, -np.inf, np.nan]


def _pair(d: Draw, dtype: DType, low: float = -3, high: float = 3) -> list[Tensor]:
    shape = d.shape()
    return [d.tensor(d.broadcastable(shape), dtype, low, high) for _ in range(2)]


def unary(d: Draw) -> Outputs:
    name = d.choice(["Abs", "Neg", "Sign", "Square", "Relu", "Relu6"])
    return op(name, d.tensor(d.shape(), d.choice([*FLOATS, *INDICES]), -8, 8))


def rounding(d: Draw) -> Outputs:
    """Not of integers: TensorFlow's Round makes them 0, and its Python API never asks it to."""
    halves = d.integers(d.shape(), -12, 12) / 4
    return op(d.choice(["Floor", "Ceil", "Rint", "Round"]), d.input(halves, d.choice(FLOATS)))


def trigonometry(d: Draw) -> Outputs:
    names = ["Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Atanh", "Exp"]
    return op(d.choice(names), d.tensor(d.shape(), d.choice([*FLOATS, *COMPLEX]), -0.9, 0.9))


def positive_domain(d: Draw) -> Outputs:
    names = ["Sqrt", "Rsqrt", "Log", "Log1p", "Reciprocal", "Inv", "Acosh", "Lgamma", "Digamma"]
    return op(d.choice(names), d.tensor(d.shape(), d.choice(FLOATS), 1.05, 9))


def special(d: Draw) -> Outputs:
    name = d.choice(["Erf", "Erfc", "Erfinv", "Ndtri", "Expm1"])
    low = 0.02 if name == "Ndtri" else -0.98
    return op(name, d.tensor(d.shape(), d.choice(FLOATS), low, 0.98))


def activation(d: Draw) -> Outputs:
    x = d.tensor(d.shape(), d.choice(FLOATS), -8, 8)
    if d.flip(0.2):
        return op("LeakyRelu", x, alpha=d.choice([0.2, -0.5, 1.5]))
    return op(d.choice(["Elu", "Selu", "Softplus", "Softsign", "Sigmoid", "Tanh"]), x)


def edges(d: Draw) -> Outputs:
    names = "IsNan IsInf IsFinite Erf Erfc Expm1 Elu Selu Softplus Atan Sin Asin Acosh Rint Lgamma"
    return op(d.choice(names.split()), constant(d.random.permutation(EDGES), d.choice(WIDE_FLOATS)))


def backprop(d: Draw) -> Outputs:
    names = "Relu Relu6 Elu Selu Softplus Softsign LeakyRelu Sigmoid Tanh Sqrt Rsqrt Reciprocal Inv"
    shape, dtype = d.shape(), d.choice(FLOATS)
    first, second = d.tensor(shape, dtype, 0.2, 2), d.tensor(shape, dtype, -1, 7)
    return op(d.choice(names.split()) + "Grad", first, second)


def arithmetic(d: Draw) -> Outputs:
    return op(d.choice(["Add", "AddV2", "Sub", "Mul"]), *_pair(d, d.choice([*NUMBERS, *COMPLEX])))


def division(d: Draw) -> Outputs:
    names = ["Div", "FloorDiv", "TruncateDiv", "FloorMod", "Mod", "TruncateMod"]
    shape, dtype = d.shape(), d.choice([*WIDE_FLOATS, *INDICES])
    divisors = d.values(d.broadcastable(shape), dtype, 1, 5) * d.choice([-1, 1])
    return op(d.choice(names), d.tensor(shape, dtype, -20, 20), d.input(divisors, dtype))


def guarded(d: Draw) -> Outputs:
    """The ops that give 0 for an operand of 0, whatever the other one is."""
    name = d.choice(["DivNoNan", "MulNoNan", "Xdivy", "Xlogy", "Xlog1py"])
    shape, dtype = d.shape(), d.choice(FLOATS)
    sparse = d.values(shape, dtype, 0.5, 3) * d.values(shape, tf.bool)
    operands = [d.input(sparse, dtype), d.tensor(d.broadcastable(shape), dtype, 0.5, 3)]
    return op(name, *(reversed(operands) if name.endswith("NoNan") else operands))


def power(d: Draw) -> Outputs:
    if d.flip(0.3):
        return op("Atan2", *_pair(d, d.choice(FLOATS)))
    return op("Pow", *_pair(d, d.choice([*FLOATS, *COMPLEX, *SIGNED_INTEGERS]), 0.2, 3))


def comparison(d: Draw) -> Outputs:
    names = "Maximum Minimum Equal NotEqual Less LessEqual Greater GreaterEqual"
    return op(d.choice(names.split()), *_pair(d, d.choice(NUMBERS)))


def bitwise(d: Draw) -> Outputs:
    name = d.choice(["BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift"])
    x, y = _pair(d, d.choice([*INTEGERS, tf.uint16, tf.uint32, tf.uint64]), -20, 70)
    return op(name, x, y), op("Invert", x)


def complex_parts(d: Draw) -> Outputs:
    dtype = d.choice(COMPLEX)
    z = op("Complex", *_pair(d, dtype.real_dtype), Tout=dtype)
    z = op(d.choice(["Conj", "Neg", "Square", "Sqrt", "Log", "Reciprocal"]), z)
    z = op(d.choice(["RealDiv", "DivNoNan"]), z, d.tensor([], dtype, 1, 2))
    return op(d.choice(["Real", "Imag", "ComplexAbs", "Angle"]), z, Tout=dtype.real_dtype)


def cast(d: Draw) -> Outputs:
    return op("Cast", d.tensor(d.shape(), d.choice(ANY), 0, 100), DstT=d.choice(NUMBERS))


def clip(d: Draw) -> Outputs:
    shape, dtype = d.shape(), d.choice(NUMBERS)
    low, high = (d.tensor(d.choice([shape, []]), dtype, *ends) for ends in [(-2, 1), (1, 3)])
    return op("ClipByValue", d.tensor(shape, dtype, -5, 5), low, high)


def fake_quant(d: Draw) -> Outputs:
    shape = d.shape(1, empty=0)
    x = d.tensor(shape, tf.float32, -8, 8)
    attrs = {"num_bits": d.integer(2, 10), "narrow_range": d.flip()}
    form = d.choice(["Args", "Vars", "VarsPerChannel"])
    low = d.values(shape[-1:] if form == "VarsPerChannel" else [], tf.float32, -6, 1)
    bounds = [low, low + d.values(np.shape(low), tf.float32, 0.5, 8)]
    operands = [float(b) if form == "Args" else d.input(b, tf.float32) for b in bounds]
    return op("FakeQuantWithMinMax" + form, x, *operands, **attrs)
