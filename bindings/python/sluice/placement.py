"""Where the nodes of a graph are, and why."""

import html
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Unpack

from sluice import _native
from sluice._arrays import Path
from sluice._options import Options, to_native
from sluice.errors import NotFoundError
from sluice.graph import Graph, Operation, Output, name_of


class Explanation(NamedTuple):
    """One node's place."""

    node: str
    op: str
    device: str
    """Such as "cpu:0"."""
    reason: str
    """For people: "colocated with table by _class, which asked for /cpu:0"."""

    def __str__(self) -> str:
        return f"{self.node} ({self.op}) is on {self.device}: {self.reason}"


class Placement(Mapping[str, Explanation]):
    """The nodes that a run needs, by name. `place` and `Plan.placement` give one.

    `print` shows a summary, and a notebook shows the graph in the colours of its devices.
    """

    def __init__(self, native: _native.Placement) -> None:
        self._native = native

    def __getitem__(self, node: Output | Operation | str) -> Explanation:
        try:
            return Explanation(*self._native.explain(name_of(node)))
        except NotFoundError as error:
            raise KeyError(str(error)) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    @cached_property
    def _names(self) -> list[str]:
        lines = self._native.print(_native.Report.NODES).split("\n")[:-1]
        return [line.rpartition(": ")[0] for line in lines]

    @property
    def predicted_seconds(self) -> float:
        """The time of a step, by a simulation with the speeds that are measured on this machine."""
        return self._native.step_seconds()

    def to_html(self) -> str:
        """A page with the picture and the reasons, which needs no other file."""
        return self._native.print(_native.Report.HTML)

    def to_dot(self) -> str:
        """The picture for Graphviz."""
        return self._native.print(_native.Report.DOT)

    def __repr__(self) -> str:
        return self._native.print(_native.Report.SUMMARY)

    def _repr_html_(self) -> str:
        # In a frame, the page's styles and script cannot reach the notebook.
        return (
            '<iframe sandbox="allow-scripts" style="width: 100%; height: 640px; border: 0" '
            f'srcdoc="{html.escape(self.to_html())}"></iframe>'
        )


def place(
    graph: Graph | Path,
    fetches: Sequence[Output | Operation | str] = (),
    *,
    signature: str = "",
    profiles: Mapping[str, Path] | None = None,
    jobs: str = "",
    **options: Unpack[Options],
) -> Placement:
    """Places what `fetches` need, as a session with these options would. Nothing runs.

    Without fetches, it places the outputs of `signature`, or else all nodes. The machines need not
    be there: `profiles` adds accelerators by the CSV tables of their ops, as in
    `{"gpu:0": "CUDA.csv"}`, and `jobs` is a cluster such as "ps:1,worker:2".
    """
    model = (graph if isinstance(graph, Graph) else Graph.load(graph))._model()
    wanted = [fetches] if isinstance(fetches, Output | Operation | str) else fetches
    spec = _native.RunSpec([], [], [*map(name_of, wanted)], signature)
    tables = dict(profiles or {})
    return Placement(_native.Placement.of_model(model, spec, to_native(options), tables, jobs))
