"""A layer or a model, with how to call it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
Input: TypeAlias = Callable[[np.random.Generator], Array]


def floats(*shape: int, low: float = -1, high: float = 1) -> Input:
    return lambda random: random.uniform(low, high, shape).astype(np.float32)


def given(values: Array) -> Input:
    return lambda _: values


def one_or_all(inputs: list[Any]) -> tuple[Any, ...]:
    return (inputs[0] if len(inputs) == 1 else inputs,)


@dataclass
class Instance:
    make: Callable[[], Any]
    inputs: Sequence[Input]
    arrange: Callable[[list[Any]], Sequence[Any]] = one_or_all  # The arguments of the call.
    keywords: dict[str, Any] = field(default_factory=dict)
    fixed_batch: bool = False  # For a layer that cannot be traced for any size of batch.

    def call(self, layer: Any, inputs: list[Any]) -> Any:  # noqa: ANN401
        return layer(*self.arrange(inputs), **self.keywords)
