"""Random ops, which must give TensorFlow's very numbers for a seed."""

from collections.abc import Callable

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import (
    ANY,
    FLOATS,
    INDICES,
    WIDE_FLOATS,
    Array,
    Draw,
    Outputs,
    Tensor,
    as_of_version,
    constant,
    op,
)

WORDS = [*INDICES, tf.uint32, tf.uint64]
COUNTS = [*WIDE_FLOATS, *INDICES]


def _seed(d: Draw) -> Tensor:
    return d.index(d.integers([d.mistake(2, 3)], -99, 2**31 - 1))


def _key(d: Draw) -> list[Tensor]:
    return list(op("StatelessRandomGetKeyCounterAlg", _seed(d)))


def _seed_attrs(d: Draw) -> dict[str, int]:
    return {"seed": d.integer(1, 999), "seed2": d.integer(0, 999)}


def _with_generator(d: Draw, draw: Callable[[Tensor], Tensor]) -> Outputs:
    """Two draws in a row, and the state that they leave."""
    state = tf.Variable(d.integers([d.mistake(3, 2)], -(2**62), 2**62), use_resource=True)
    with tf.control_dependencies([state.initializer]):
        # While it shares a constant's memory, TensorFlow's binomial loses its update.
        results = [op("AssignAddVariableOp", state.handle, tf.zeros(state.shape, tf.int64))]
    for step in [lambda: draw(state.handle)] * 2 + [state.read_value]:
        with tf.control_dependencies(results[-1:]):
            results.append(step())
    return [result for result in results if isinstance(result, tf.Tensor)]


def _positive(d: Draw, shape: list[int], *scales: float) -> Array:
    return d.values(shape, tf.float64, 0.1, 1) * d.choice(scales)


def generator(d: Draw) -> Outputs:
    name = d.choice(
        ["Uniform", "StandardNormalV2", "TruncatedNormal", "UniformInt", "UniformFullInt"]
    )
    shape, index = d.index(d.mistake(d.shape(), [-1])), d.choice(INDICES)
    rest = [d.choice(WORDS if "Int" in name else FLOATS)]
    if name == "UniformInt":
        rest = [constant(-5, index), constant(d.mistake(999, -5), index)]
    return _with_generator(d, lambda state: op("Stateful" + name, state, 1, shape, *rest))


def first_poisson(d: Draw) -> Outputs:
    as_of_version(24)
    rate = constant(_positive(d, d.shape(0, 2), 5, 500), d.choice(WIDE_FLOATS))
    return op("RandomPoisson", d.index(d.mistake(d.shape(0, 2), [-1])), rate, **_seed_attrs(d))


def skip(d: Draw) -> Outputs:
    name, count = d.choice(["RngSkip", "RngReadAndSkip"]), d.integer(0, 2**40)
    return _with_generator(d, lambda state: op(name, state, 1, count))


def random_bits(d: Draw) -> Outputs:
    version, source = d.choice([("", [_seed(d)]), ("V2", _key(d))])
    bits = op(
        "StatelessRandomUniformFullInt" + version, d.index(d.shape()), *source, d.choice(WORDS)
    )
    return (
        bits,
        op("StatelessRandomGetAlg"),
        tf.shape(op("NonDeterministicInts", d.index(d.shape()))),
    )


def shuffle(d: Draw) -> Outputs:
    rows = constant(d.values(d.shape(), tf.int32, -99, 99), d.choice(ANY))
    return op("StatelessShuffle", rows, *_key(d)), op("RandomShuffle", rows, **_seed_attrs(d))


def index_shuffle(d: Draw) -> Outputs:
    dtype, count = d.choice(WORDS), d.shape(0, 1, empty=0)
    last = d.choice([d.integer(9, 300), 2**16 - 1, d.integer(2**16 + 1, 2**30)])
    seeds = constant(d.integers([*d.choice([count, []]), 3], 0, 2**31 - 1), d.choice(WORDS))
    indices = constant(d.integers(count, 0, 9), dtype)
    return op("RandomIndexShuffle", indices, seeds, constant(last, dtype), rounds=d.choice([4, 6]))


def multinomial(d: Draw) -> Outputs:
    logits = d.values([d.integer(0, 4), d.mistake(d.integer(1, 9), 0)], tf.float32)
    logits[:, 1:2] = d.choice([0, -np.inf])
    inputs = [constant(logits, d.choice(FLOATS)), d.mistake(d.integer(0, 9), -1)]
    if d.flip():
        return op("StatelessMultinomial", *inputs, _seed(d), d.choice(INDICES))
    return op("Multinomial", *inputs, output_dtype=d.choice(INDICES), **_seed_attrs(d))


def gamma(d: Draw) -> Outputs:
    each, sets, dtype = d.shape(0, 2), d.shape(0, 2), d.choice([*WIDE_FLOATS, tf.float16])
    alpha = d.input(_positive(d, sets, 1, 9) if d.flip(0.8) else np.ones(sets), dtype)
    if d.flip(0.3):
        return op("RandomGamma", d.index(each), alpha, **_seed_attrs(d))
    version, source = d.choice([("V2", [_seed(d)]), ("V3", _key(d))])
    return op(
        "StatelessRandomGamma" + version, d.index(d.mistake(each + sets, [7])), *source, alpha
    )


def poisson(d: Draw) -> Outputs:
    each, sets = d.shape(0, 2), d.shape(0, 2)
    rate, dtype = constant(_positive(d, sets, 5, 30, 500), d.choice(COUNTS)), d.choice(COUNTS)
    if d.flip():
        return op("RandomPoissonV2", d.index(each), rate, dtype=dtype, **_seed_attrs(d))
    return op("StatelessRandomPoisson", d.index(d.mistake(each + sets, [7])), _seed(d), rate, dtype)


def binomial(d: Draw) -> Outputs:
    sets, real = d.shape(0, 2, empty=0), d.choice(WIDE_FLOATS)
    counts = np.round(_positive(d, sets, 5, 50, 5000))
    probs = d.values(d.broadcastable(sets), real, -0.1, 1.1)
    shape = d.index(d.mistake(d.shape(0, 2) + sets, [7]))
    rest = [constant(counts, real), constant(probs, real), d.choice(COUNTS)]
    if d.flip():
        return op("StatelessRandomBinomial", shape, _seed(d), *rest)
    shape = tf.cast(shape, tf.int32)  # TensorFlow aborts at an int64.
    return _with_generator(d, lambda state: op("StatefulRandomBinomial", state, 1, shape, *rest))


def truncated_normal(d: Draw) -> Outputs:
    shape, dtype, has_seed = d.shape(1, 2, empty=0), d.choice(WIDE_FLOATS), d.flip()
    sets = d.choice([[], shape[-1:] if has_seed else shape[:1]])
    low = d.values(sets, dtype, -3, 2)
    deviation = d.values(sets, dtype, 1, 2) * d.mistake(1, -1)
    values = [d.values(sets, dtype, -0.5, 0.5), deviation, low, low + _positive(d, sets, 1, 9)]
    # TensorFlow's gradients by the first two take the bounds to move with them.
    parameters = [
        *(constant(x, dtype) for x in values[:2]),
        *(d.input(x, dtype) for x in values[2:]),
    ]
    if dtype == tf.float32:
        d.skip_gradients()  # TensorFlow's lose their digits in a tail.
    if has_seed:
        return op("StatelessParameterizedTruncatedNormal", d.index(shape), _seed(d), *parameters)
    return op("ParameterizedTruncatedNormal", d.index(shape), *parameters, **_seed_attrs(d))


def candidates(d: Draw) -> Outputs:
    name = d.choice(["All", "LearnedUnigram", "ThreadUnsafeUnigram"])
    count, columns = d.integer(1, 6), d.integer(1, 3)
    attrs = {} if name == "All" else {"range_max": d.integer(count, 40)}
    true_classes = d.integers([d.integer(1, 3), d.mistake(columns, 4)], 0, count - 1)
    return op(
        name + "CandidateSampler", true_classes, columns, count, d.flip(), **attrs, **_seed_attrs(d)
    )
