"""Special functions, and complex arguments of the elementary ones."""

import tensorflow.compat.v1 as tf

from ..draw import COMPLEX, FLOATS, WIDE_FLOATS, Draw, Outputs, op

# With the range of x.
OF_ONE = {
    **{f"Bessel{order}": (-5, 5) for order in ["I0", "I1", "I0e", "I1e", "J0", "J1"]},
    **{f"Bessel{order}": (0.1, 9) for order in ["K0", "K1", "K0e", "K1e", "Y0", "Y1"]},
    "Dawsn": (-9, 9),
    "Expint": (0.1, 9),
    "FresnelCos": (-4, 4),
    "FresnelSin": (-4, 4),
    "Spence": (0.01, 9),
}
GRAD_OPS = ["SigmoidGrad", "TanhGrad", "SqrtGrad", "RsqrtGrad", "ReciprocalGrad", "InvGrad"]


def of_one(d: Draw) -> Outputs:
    name = d.choice(list(OF_ONE))
    dtype = d.choice([*WIDE_FLOATS, tf.float16] if "Bessel" in name else WIDE_FLOATS)
    return op(name, d.tensor(d.shape(), dtype, *OF_ONE[name]))


def at_the_edges(d: Draw) -> Outputs:
    x = d.input([0, 1, -1, 1e-30, 30, float("nan")], tf.float64)
    d.skip_gradients()
    return op(d.choice(list(OF_ONE)), x)


def of_two(d: Draw) -> Outputs:
    name = d.choice(["Igamma", "Igammac", "IgammaGradA", "RandomGammaGrad", "Zeta", "NextAfter"])
    shape, dtype = d.shape(), d.choice(WIDE_FLOATS)
    first = d.tensor(
        d.mistake(d.broadcastable(shape), [7]), dtype, 1.2 if name == "Zeta" else 0.3, 5
    )
    return op(name, first, d.tensor(d.broadcastable(shape), dtype, 0.5, 5))


def incomplete_beta(d: Draw) -> Outputs:
    shape, dtype = d.shape(), d.choice(WIDE_FLOATS)
    a, b = (d.tensor(d.choice([shape, shape, []]), dtype, 0.5, 5) for _ in range(2))
    return op("Betainc", a, b, d.tensor(shape, dtype, 0.05, 0.95))


def cumulative_logsumexp(d: Draw) -> Outputs:
    shape = d.shape(1)
    axis = d.index(d.mistake(d.axis(len(shape)), len(shape)))
    return op("CumulativeLogsumexp", d.tensor(shape, d.choice(FLOATS)), axis, d.flip(), d.flip())


def of_complex(d: Draw) -> Outputs:
    name = d.choice(["Expm1", "Log1p", "Rsqrt", "Tanh", "Sigmoid", "Sign"])
    return op(name, d.tensor(d.shape(), d.choice(COMPLEX), -1, 1))


def complex_grad_op(d: Draw) -> Outputs:
    shape, dtype = d.shape(), d.choice(COMPLEX)
    result = op(d.choice(GRAD_OPS), d.tensor(shape, dtype), d.tensor(shape, dtype))
    d.skip_gradients()  # TensorFlow's have their conjugates wrong.
    return result


def complex_clip(d: Draw) -> Outputs:
    shape, dtype = d.shape(), d.choice(COMPLEX)
    low, high = (d.tensor(d.choice([shape, []]), dtype, *limits) for limits in [(-2, 0), (0, 2)])
    result = op("ClipByValue", d.tensor(shape, dtype), low, high)
    d.skip_gradients()  # TensorFlow has none.
    return result
