"""Running graphs."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, Unpack

from numpy.typing import ArrayLike

from sluice import _native
from sluice._arrays import Array, Path
from sluice._options import Options, to_native
from sluice.errors import InvalidArgumentError, NotFoundError
from sluice.graph import Graph, Operation, Output, Signature, name_of
from sluice.placement import Placement

Fetch: TypeAlias = Output | Operation | str
Fetches: TypeAlias = Fetch | Sequence[Fetch] | Mapping[str, Fetch]
"""One, a list or a dict. A tensor or its name gives an array, and an `Operation` gives None."""


class TensorSpec(NamedTuple):
    """What a graph declares of a tensor. None is an unknown size, or an unknown rank."""

    name: str
    dtype: str
    shape: tuple[int | None, ...] | None


class Plan:
    """One kind of run, compiled once. Call it with a value for each feed, in order or by key.

    An array of the feed's dtype that is contiguous is read in place, and must not be changed until
    the call returns. Any other value is converted. Many threads may call a plan at once, since it
    runs without the GIL. Ctrl-C ends a call on the main thread.
    """

    def __init__(self, native: _native.Plan, keys: Sequence[str], fetches: Fetches) -> None:
        self._native = native
        self._run = native.run
        self._keys = keys
        self._is_single = isinstance(fetches, Fetch)
        self._result_keys = [*fetches] if isinstance(fetches, Mapping) else None
        self._gaps = [
            i for i, fetch in enumerate(_flatten(fetches)) if isinstance(fetch, Operation)
        ]

    def __call__(self, /, *values: ArrayLike, **named: ArrayLike) -> Any:  # noqa: ANN401
        """Returns the fetches in the form in which they were asked for."""
        results: list[Array | None] = self._run(self._in_order(values, named) if named else values)
        for gap in self._gaps:
            results.insert(gap, None)
        if self._is_single:
            return results[0]
        if self._result_keys is None:
            return results
        return dict(zip(self._result_keys, results, strict=True))

    @property
    def feeds(self) -> dict[str, TensorSpec]:
        """What it takes, by key and in order."""
        specs = (TensorSpec(*spec) for spec in self._native.feeds())
        return dict(zip(self._keys, specs, strict=True))

    @cached_property
    def placement(self) -> Placement:
        """The device of each of its nodes, and the reason."""
        return Placement(_native.Placement.of_plan(self._native))

    def _in_order(
        self, values: tuple[ArrayLike, ...], named: dict[str, ArrayLike]
    ) -> tuple[ArrayLike, ...]:
        rest = self._keys[len(values) :]
        if named.keys() != {*rest}:
            raise TypeError(f"the plan still needs {[*rest]}, but was given {[*named]}")
        return (*values, *map(named.__getitem__, rest))


class Session:
    """A graph with the values of its variables. Many threads may use it at once.

    It has the nodes that the graph had when it was made. Variables from `Graph.variable` start with
    their initial values, and those of a SavedModel with the stored ones. `Options` lists the
    keyword arguments.
    """

    def __init__(self, graph: Graph, **options: Unpack[Options]) -> None:
        self.graph = graph
        self._native = _native.Session.create(graph._source(), to_native(options))

    def compile(
        self,
        fetches: Fetches = (),
        feeds: Sequence[Output | str] | Mapping[str, Output | str] = (),
        *,
        targets: Sequence[Fetch] = (),
    ) -> Plan:
        """Checks, places and prepares a run. `targets` are nodes to run for their effects.

        Any tensor may be fed. The plan's keys are the names of the feeds, or those of a dict.
        """
        fed = [*map(self._name_of, _flatten(feeds))]
        wanted = _flatten(fetches)
        tensors = [self._name_of(x) for x in wanted if not isinstance(x, Operation)]
        nodes = [*(x for x in wanted if isinstance(x, Operation)), *_flatten(targets)]
        spec = _native.RunSpec(fed, tensors, [*map(self._name_of, nodes)], "")
        keys = [*feeds] if isinstance(feeds, Mapping) else fed
        return Plan(self._native.compile(spec), keys, fetches)

    def run(
        self,
        fetches: Fetches = (),
        feeds: Mapping[Any, ArrayLike] | None = None,
        *,
        targets: Sequence[Fetch] = (),
    ) -> Any:  # noqa: ANN401
        """Compiles and runs in one call. `feeds` has values by tensor, or by name."""
        feeds = feeds or {}
        return self.compile(fetches, [*feeds], targets=targets)(*feeds.values())

    def signature(self, name: str = "serving_default") -> Plan:
        """The plan of one of a model's signatures. It returns a dict.

        In order, it takes its inputs as their keys are sorted.
        """
        signatures = self.graph.signatures
        if name not in signatures:
            raise NotFoundError(f"there is no signature {name!r}; the model has {[*signatures]}")
        return self.compile(signatures[name].outputs, signatures[name].inputs)

    def cancel(self) -> None:
        """Makes the runs that are under way raise `CancelledError`. Later ones are not affected."""
        self._native.cancel()

    @property
    def variables(self) -> list[TensorSpec]:
        """Each variable once."""
        return [TensorSpec(*spec) for spec in self._native.variables()]

    def value(self, variable: Output | str) -> Array:
        """A variable's value, read-only and without a copy. Later updates do not change it."""
        return self._native.value(self._name_of(variable))

    def save(self, prefix: Path) -> None:
        """Writes the variables as a TensorFlow checkpoint: PREFIX.index and PREFIX.data-*."""
        self._native.save(prefix)

    def restore(self, checkpoint: Path, *, allow_missing: bool = False) -> None:
        """Reads a checkpoint, by its prefix or folder. If it does not fit, nothing changes.

        With `allow_missing`, the variables that it lacks stay as they are.
        """
        self._native.restore(checkpoint, allow_missing)

    def export(self, folder: Path, signatures: Mapping[str, Signature] | None = None) -> None:
        """Writes a SavedModel with the variables as they are now, for TensorFlow too.

        Without `signatures`, it is the model that the graph was loaded from, with its own. The
        folder must be new or empty.
        """
        loaded = self.graph._loaded
        model = loaded if loaded and not signatures else self.graph._model()
        ends = {
            name: (self._names_of(signature.inputs), self._names_of(signature.outputs))
            for name, signature in (signatures or {}).items()
        }
        self._native.export(model, folder, ends)

    def _name_of(self, node: Fetch) -> str:
        if isinstance(node, Output | Operation) and node.graph is not self.graph:
            raise InvalidArgumentError(f"{node.name!r} belongs to another graph than the session's")
        return name_of(node)

    def _names_of(self, tensors: Mapping[str, Output | str]) -> dict[str, str]:
        return {key: self._name_of(tensor) for key, tensor in tensors.items()}


def load(path: Path, *, tags: Sequence[str] = (), **options: Unpack[Options]) -> Session:
    """A session of a model file: `Session(Graph.load(path))`."""
    return Session(Graph.load(path, tags=tags), **options)


def _flatten(nodes: Fetches) -> list[Fetch]:
    if isinstance(nodes, Fetch):
        return [nodes]
    return [*(nodes.values() if isinstance(nodes, Mapping) else nodes)]
