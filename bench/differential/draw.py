"""The seeded choices that a case is made of."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import tensorflow.compat.v1 as tf

T = TypeVar("T")
Array: TypeAlias = Any
DType: TypeAlias = Any
Tensor: TypeAlias = Any
Outputs: TypeAlias = Tensor | Sequence[Tensor]

WIDE_FLOATS = [tf.float32, tf.float64]
FLOATS = [*WIDE_FLOATS, *WIDE_FLOATS, tf.float16, tf.bfloat16]
COMPLEX = [tf.complex64, tf.complex128]
INDICES = [tf.int32, tf.int64]
SIGNED_INTEGERS = [tf.int8, tf.int16, *INDICES]
INTEGERS = [*SIGNED_INTEGERS, tf.uint8]
NUMBERS = [*FLOATS, *INTEGERS]
ANY = [*NUMBERS, *COMPLEX, tf.bool]

FILES = tempfile.TemporaryDirectory()  # The one folder that a case may read.


class Draw:
    def __init__(self, seed: Sequence[int]) -> None:
        self.random = np.random.default_rng(seed)
        self.inputs: list[Tensor] = []  # Gradients are taken by these.
        self.compares_refusal = True
        self.substitutes: dict[str, str] = {}  # What a node reads instead, in Sluice.

    def integer(self, low: int, high: int) -> int:
        """Both ends are included."""
        return int(self.random.integers(low, high + 1))

    def integers(self, shape: Sequence[int], low: int, high: int) -> Array:
        return self.random.integers(low, max(low, high) + 1, shape)

    def flip(self, chance: float = 0.5) -> bool:
        return bool(self.random.random() < chance)

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def shape(self, least_rank: int = 0, most_rank: int = 4, empty: float = 0.04) -> list[int]:
        """Each size is 0 with the chance `empty`."""
        rank = self.integer(least_rank, most_rank)
        return [0 if self.flip(empty) else self.integer(1, 5) for _ in range(rank)]

    def axis(self, rank: int) -> int:
        return self.integer(-rank, rank - 1)

    def axes(self, rank: int) -> list[int]:
        """Some distinct axes, counted from either end."""
        return [axis - self.choice([0, rank]) for axis in range(rank) if self.flip()]

    def broadcastable(self, shape: Sequence[int]) -> list[int]:
        """A shape that broadcasts to `shape`."""
        kept = shape[self.integer(0, len(shape)) :] if self.flip(0.3) else shape
        return [1 if self.flip(0.3) else size for size in kept]

    def values(self, shape: Sequence[int], dtype: DType, low: float = -3, high: float = 3) -> Array:
        if dtype == tf.bool:
            return self.random.random(shape) < 0.5
        if dtype == tf.string:
            return np.char.mod("word %d", self.integers(shape, int(low), int(high)))
        if dtype.is_integer:
            return self.integers(shape, max(int(np.ceil(low)), dtype.min), int(high))
        values = self.random.uniform(low, high, shape)
        return values + 1j * self.random.uniform(low, high, shape) if dtype.is_complex else values

    def tensor(
        self, shape: Sequence[int], dtype: DType, low: float = -3, high: float = 3
    ) -> Tensor:
        return self.input(self.values(shape, dtype, low, high), dtype)

    def input(self, values: Array, dtype: DType) -> Tensor:
        """A tensor that gradients are taken by, and whose shape Sluice may not be told."""
        tensor = tf.placeholder_with_default(constant(values, dtype), np.shape(values))
        self.inputs.append(tensor)
        return tensor

    def sparse(self, shape: Sequence[int], dtype: DType, is_sorted: bool = True) -> list[Tensor]:
        """The indices, the values and the shape of a sparse tensor."""
        points = np.argwhere(self.random.random(shape) < 0.5)
        indices = constant(points if is_sorted else self.random.permutation(points), tf.int64)
        return [indices, self.tensor([len(points)], dtype), constant(shape, tf.int64)]

    def splits(self, rows: int) -> Array:
        """Those of the rows of a ragged tensor."""
        return np.cumsum([0, *self.integers([rows], 0, 3)])

    def substitute(self, plain: Tensor, tested: Tensor) -> Tensor:
        """For an op that TensorFlow cannot run here. It computes `plain`, and Sluice `tested`."""
        result = tf.identity(plain)
        self.substitutes[result.op.name] = tested.name
        return result

    def new_path(self) -> Path:
        return Path(tempfile.mkdtemp(dir=FILES.name), "file")

    def skip_gradients(self) -> None:
        """For a case in which TensorFlow's are wrong. Sluice's tests use finite differences."""
        self.inputs.clear()

    def skip_refusal(self) -> None:
        """For a case that has a right answer, which Sluice gives and TensorFlow may refuse to."""
        self.compares_refusal = False

    def mistake(self, right: T, *wrong: Any) -> T:  # noqa: ANN401
        """Now and then, a bad argument in the place of a good one."""
        choices: Sequence[T] = wrong if self.flip(0.06) else [right]
        return self.choice(choices)

    def index(self, values: Array, dtypes: Sequence[DType] = INDICES) -> Tensor:
        return constant(values, self.choice(dtypes))


def constant(values: Array, dtype: DType) -> Tensor:
    """A tensor that no gradient is taken by."""
    return tf.constant(np.asarray(values).astype(dtype.as_numpy_dtype), dtype)


def as_of_version(version: int) -> None:
    """TensorFlow runs some ops only in a graph that says that it is old."""
    tf.import_graph_def(tf.GraphDef(versions={"producer": version}))


def op(name: str, /, *inputs: object, **attrs: object) -> Any:  # noqa: ANN401
    """Adds any op, with its inputs in the order of its signature."""
    return getattr(tf.raw_ops, name).__wrapped__(*inputs, **attrs)
