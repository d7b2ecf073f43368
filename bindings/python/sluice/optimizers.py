"""Optimizers. Their settings and defaults are those of TensorFlow's tf.compat.v1.train."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TypeAlias

from sluice import _native
from sluice.graph import Operation, Output

# The native function, and the settings that it takes after the learning rate.
_Rule: TypeAlias = tuple[Callable[..., _native.Operation], *tuple[float, ...]]


@dataclass(frozen=True)
class Optimizer(ABC):
    """A rule for a step.

    The learning rate is a number, or a scalar of the graph. With `clip_norm`, the gradients are
    scaled down together until their norm is at most that.
    """

    learning_rate: float | Output
    _: KW_ONLY
    clip_norm: float | None = None

    def minimize(self, loss: Output, variables: Sequence[Output] = ()) -> Operation:
        """A node that takes one step to lower `loss`.

        Without `variables`, it trains each one that is trainable and has a gradient.
        """
        graph = loss.graph
        add_step, *settings = self._rule()
        trained = [variable._native for variable in variables]
        rate = graph._operands(self.learning_rate)[0]
        step = add_step(loss._native, trained, self.clip_norm, rate, *settings)
        return Operation(graph, graph._checked(step))

    @abstractmethod
    def _rule(self) -> _Rule: ...


@dataclass(frozen=True)
class GradientDescent(Optimizer):
    """Steps against the gradient."""

    def _rule(self) -> _Rule:
        return (_native.gradient_descent,)


@dataclass(frozen=True)
class Momentum(Optimizer):
    """Steps against a decaying sum of the gradients."""

    momentum: float = 0.9
    use_nesterov: bool = False

    def _rule(self) -> _Rule:
        return _native.momentum, self.momentum, self.use_nesterov


@dataclass(frozen=True)
class Adagrad(Optimizer):
    """Divides each element's step by the root of the sum of its squared gradients."""

    initial_accumulator: float = 0.1

    def _rule(self) -> _Rule:
        return _native.adagrad, self.initial_accumulator


@dataclass(frozen=True)
class RMSProp(Optimizer):
    """Divides each element's step by the root of a running mean of its squared gradients."""

    decay: float = 0.9
    momentum: float = 0.0
    epsilon: float = 1e-10

    def _rule(self) -> _Rule:
        return _native.rms_prop, self.decay, self.momentum, self.epsilon


@dataclass(frozen=True)
class Adam(Optimizer):
    """Steps by running means of the gradients and their squares. Rows that a batch lacks stay."""

    learning_rate: float | Output = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8

    def _rule(self) -> _Rule:
        return _native.adam, self.beta1, self.beta2, self.epsilon
