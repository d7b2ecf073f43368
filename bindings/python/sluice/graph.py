"""Graphs: loading them, and building them from Python's operators."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sluice import _native
from sluice._arrays import Path, dtype_name

_T = TypeVar("_T")
_FLOATS = ("float16", "bfloat16", "float32", "float64", "complex64", "complex128")


@dataclass(frozen=True)
class Shape:
    """The value of an attr that is a shape. None is an unknown size, or an unknown rank."""

    dims: Sequence[int | None] | None


@dataclass(frozen=True)
class Signature:
    """A way into a model that its author has named: tensors, or their names, by key."""

    inputs: dict[str, Output | str]
    outputs: dict[str, Output | str]


class Operation:
    """A node of a graph. A session runs it for its effects."""

    def __init__(self, graph: Graph, native: _native.Operation) -> None:
        self.graph = graph
        self._native = native
        self.name = native.name()

    @property
    def type(self) -> str:
        """The name of its op, such as "MatMul"."""
        return self._native.op()

    @property
    def outputs(self) -> list[Output]:
        """Its tensors."""
        return [Output(self.graph, output) for output in self._native.outputs()]

    def __repr__(self) -> str:
        return f"<sluice.Operation {self.name!r} {self.type}>"


class Output:
    """A tensor of a graph, which has a value only while the graph runs.

    Its operators add nodes, and broadcast as NumPy's do. So that it can be the key of a feed, `==`
    is not among them: see `sluice.ops.equal`.
    """

    __array_ufunc__ = None  # So that `array * output` is left to this class.

    def __init__(self, graph: Graph, native: _native.Output) -> None:
        self.graph = graph
        self._native = native
        self.name = native.name()

    @property
    def dtype(self) -> str:
        """NumPy's name for it, or "string" or "bfloat16"."""
        return self._native.dtype()

    @property
    def shape(self) -> tuple[int | None, ...] | None:
        """What is known before a run. None is an unknown size, or an unknown rank."""
        return self._native.shape()

    @property
    def operation(self) -> Operation:
        """The node that computes it."""
        return Operation(self.graph, self._native.operation())

    def named(self, name: str) -> Output:
        """The same value, from a node of this name."""
        return self.graph.op("Identity", self, name=name)

    def astype(self, dtype: DTypeLike) -> Output:
        """Converts the elements."""
        return self.graph.op("Cast", self, DstT=_native.Attr.of_dtype(dtype_name(dtype)))

    def __repr__(self) -> str:
        return f"<sluice.Output {self.name!r} {self.dtype} {self.shape}>"

    def __bool__(self) -> NoReturn:
        raise TypeError(f"{self.name} has no value until the graph runs. Use sluice.ops.cond.")

    def __iter__(self) -> NoReturn:
        raise TypeError(f"{self.name} has no elements until the graph runs")

    def __neg__(self) -> Output:
        return self.graph.op("Neg", self)

    def __abs__(self) -> Output:
        return self.graph.op("Abs", self)

    def __invert__(self) -> Output:
        return self.graph.op("LogicalNot", self)

    def __add__(self, other: Operand) -> Output:
        return self.graph.op("Add" if self.dtype == "string" else "AddV2", self, other)

    def __radd__(self, other: Operand) -> Output:
        return self.graph.op("Add" if self.dtype == "string" else "AddV2", other, self)

    def __sub__(self, other: Operand) -> Output:
        return self.graph.op("Sub", self, other)

    def __rsub__(self, other: Operand) -> Output:
        return self.graph.op("Sub", other, self)

    def __mul__(self, other: Operand) -> Output:
        return self.graph.op("Mul", self, other)

    def __rmul__(self, other: Operand) -> Output:
        return self.graph.op("Mul", other, self)

    def __truediv__(self, other: Operand) -> Output:
        return self.graph.op("RealDiv", _as_real(self), _as_real(other))

    def __rtruediv__(self, other: Operand) -> Output:
        return self.graph.op("RealDiv", _as_real(other), _as_real(self))

    def __floordiv__(self, other: Operand) -> Output:
        return self.graph.op("FloorDiv", self, other)

    def __rfloordiv__(self, other: Operand) -> Output:
        return self.graph.op("FloorDiv", other, self)

    def __mod__(self, other: Operand) -> Output:
        return self.graph.op("FloorMod", self, other)

    def __rmod__(self, other: Operand) -> Output:
        return self.graph.op("FloorMod", other, self)

    def __pow__(self, other: Operand) -> Output:
        return self.graph.op("Pow", self, other)

    def __rpow__(self, other: Operand) -> Output:
        return self.graph.op("Pow", other, self)

    def __matmul__(self, other: Operand) -> Output:
        return self.graph.op(_product_of(self, other), self, other)

    def __rmatmul__(self, other: Operand) -> Output:
        return self.graph.op(_product_of(self, other), other, self)

    def __and__(self, other: Operand) -> Output:
        return self.graph.op("LogicalAnd", self, other)

    def __or__(self, other: Operand) -> Output:
        return self.graph.op("LogicalOr", self, other)

    def __lt__(self, other: Operand) -> Output:
        return self.graph.op("Less", self, other)

    def __le__(self, other: Operand) -> Output:
        return self.graph.op("LessEqual", self, other)

    def __gt__(self, other: Operand) -> Output:
        return self.graph.op("Greater", self, other)

    def __ge__(self, other: Operand) -> Output:
        return self.graph.op("GreaterEqual", self, other)

    def __getitem__(self, index: Any) -> Output:  # noqa: ANN401
        """Takes integers, slices, `...` and None as NumPy does, or one array or tensor of rows.

        The gradient of rows is sparse, so a step costs what its batch does, whatever the table.
        """
        graph = self.graph
        if isinstance(index, Output | list | np.ndarray):
            return graph._output(_native.gather(self._native, graph._operands(index)[0]))
        bounds, masks = _strided_slice(index if isinstance(index, tuple) else (index,))
        return graph.op("StridedSlice", self, *bounds, name=None, **masks)


Operand: TypeAlias = Output | ArrayLike
"""An argument of an op: a tensor of the graph, or a value that becomes a constant."""


class Variable(Output):
    """A tensor that keeps its value from run to run. `Graph.variable` makes one."""

    def assign(self, value: Operand) -> Operation:
        """A node that gives it the value."""
        return self._update(_native.assign, value)

    def assign_add(self, value: Operand) -> Operation:
        """A node that adds the value to it."""
        return self._update(_native.assign_add, value)

    def _update(
        self, add: Callable[[_native.Output, _native.Operand], _native.Operation], value: Operand
    ) -> Operation:
        update = add(self._native, self.graph._operands(self, value)[1])
        return Operation(self.graph, self.graph._checked(update))


class Graph:
    """A dataflow graph: empty, or from `load`. One thread at a time may add to it.

    Each node is checked as it is added. One that is refused raises, and the graph stays usable.
    """

    def __init__(self) -> None:
        self._loaded: _native.Model | None = None
        self._started: _native.Builder | None = None

    @classmethod
    def load(cls, source: Path | bytes, *, tags: Sequence[str] = ()) -> Graph:
        """Reads a GraphDef, a MetaGraphDef or a SavedModel, or the bytes of one of the first two.

        `tags` choose among the graphs of a SavedModel that has several.
        """
        graph = cls()
        if isinstance(source, bytes):
            graph._loaded = _native.Model.parse(source)
        else:
            graph._loaded = _native.Model.load(source, [tags] if isinstance(tags, str) else tags)
        return graph

    def save(self, path: Path) -> None:
        """Writes a GraphDef: as text for .pbtxt, and otherwise binary. .meta is a MetaGraphDef."""
        self._model().save(path)

    @property
    def signatures(self) -> dict[str, Signature]:
        """Those of a SavedModel or a MetaGraphDef, by name. `graph[name]` finds a tensor."""
        found = self._loaded.signatures() if self._loaded else {}
        return {name: Signature({**ends[0]}, {**ends[1]}) for name, ends in found.items()}

    def __getitem__(self, tensor: Output | str) -> Output:
        """The tensor named "node:1", or "node" for output 0."""
        return self._output(self._builder.find_output(name_of(tensor)))

    def operation(self, name: str) -> Operation:
        """The node of this name."""
        return Operation(self, self._checked(self._builder.find_operation(name)))

    def placeholder(
        self,
        dtype: DTypeLike = "float32",
        shape: Sequence[int | None] | None = None,
        *,
        name: str | None = None,
    ) -> Output:
        """A tensor that each run is given. None is an unknown size, or an unknown rank."""
        kind = _native.Attr.of_dtype(dtype_name(dtype))
        return self.op("Placeholder", name=name, dtype=kind, shape=Shape(shape))

    def constant(
        self, value: ArrayLike, dtype: DTypeLike | None = None, *, name: str | None = None
    ) -> Output:
        """A copy of the value. An array keeps its dtype; Python's numbers get 32 bits."""
        kind = _natural_dtype(value) if dtype is None else dtype_name(dtype)
        tensor = _native.Attr(_native.Tensor(value, kind))
        return self.op("Const", name=name, dtype=_native.Attr.of_dtype(kind), value=tensor)

    def variable(
        self, initial: Operand, dtype: DTypeLike | None = None, *, name: str | None = None
    ) -> Variable:
        """A variable, which each new session starts with this value."""
        if not isinstance(initial, Output):
            initial = self.constant(initial, dtype)
        elif dtype is not None:
            initial = initial.astype(dtype)
        return Variable(self, self._checked(_native.variable(self._named(name), initial._native)))

    def initializer(self, name: str = "init") -> Operation:
        """A node that gives all variables so far their initial values.

        A session of this graph needs none, but one of the file that `save` writes does.
        """
        return Operation(self, self._checked(_native.initializer(self._named(name))))

    def add_op(
        self, op: str, /, *inputs: Operand, name: str | None = None, **attrs: object
    ) -> Operation:
        """Adds a node of any op that `sluice ops` lists.

        An attr is a number, a bool, a string, a NumPy dtype, a `Shape`, a list of one of those, or
        an array. Those that follow from the inputs may be left out.
        """
        values = {key: _attr(value) for key, value in attrs.items()}
        added = self._named(name).add_op(op, self._operands(*inputs), values)
        return Operation(self, self._checked(added))

    def op(self, op: str, /, *inputs: Operand, name: str | None = None, **attrs: object) -> Output:
        """The first output of `add_op`."""
        added = self.add_op(op, *inputs, name=name, **attrs)
        if outputs := added.outputs:
            return outputs[0]
        raise TypeError(f"{op} has no output. Use add_op.")

    def name_scope(self, name: str) -> AbstractContextManager[None]:
        """Puts "name/" before the names of the nodes that are added in a `with` block."""
        return self._scope(lambda: self._builder.name_scope(name))

    def device(self, device: str) -> AbstractContextManager[None]:
        """The nodes that are added in a `with` block ask for this device, such as "/cpu:1"."""
        return self._scope(lambda: self._builder.device_scope(device))

    def colocate_with(self, other: Output | Operation) -> AbstractContextManager[None]:
        """The nodes that are added in a `with` block go to the device of `other`."""
        return self._scope(lambda: self._builder.colocate_with(_node_of(other)))

    def control_dependencies(self, *first: Output | Operation) -> AbstractContextManager[None]:
        """The nodes that are added in a `with` block wait for these."""
        return self._scope(lambda: self._builder.control_dependencies([*map(_node_of, first)]))

    @contextmanager
    def _scope(self, open_scope: Callable[[], _native.Scope]) -> Iterator[None]:
        scope = open_scope()
        try:
            self._builder.check()
            yield
        finally:
            scope.close()

    @property
    def _builder(self) -> _native.Builder:
        # A builder spells out a model's functions, which one that is only run is spared.
        if self._started is None:
            self._started = _native.Builder(self._loaded) if self._loaded else _native.Builder()
        return self._started

    def _source(self) -> _native.Model | _native.Builder:
        return self._loaded if self._loaded and not self._started else self._builder

    def _model(self) -> _native.Model:
        source = self._source()
        return source if isinstance(source, _native.Model) else source.build()

    def _named(self, name: str | None) -> _native.Builder:
        return self._builder.named(name) if name else self._builder

    def _checked(self, result: _T) -> _T:
        self._builder.check()
        return result

    def _output(self, native: _native.Output) -> Output:
        return Output(self, self._checked(native))

    def _operands(self, *values: Operand) -> list[_native.Operand]:
        dtypes = [value.dtype for value in values if isinstance(value, Output)]
        return [_operand(value, dtypes) for value in values]


def name_of(node: Output | Operation | str) -> str:
    """The name by which a session knows it."""
    if isinstance(node, str):
        return node
    if isinstance(node, Output | Operation):
        return node.name
    raise TypeError(f"{node!r} is not a tensor or a node of a graph, nor the name of one")


def _node_of(value: Output | Operation) -> _native.Operation:
    return (value.operation if isinstance(value, Output) else value)._native


def _natural_dtype(value: ArrayLike) -> str:
    array = np.asarray(value)
    name = dtype_name(array.dtype)
    if isinstance(value, np.ndarray | np.generic):
        return name
    if name == "int64" and np.array_equal(array, array.astype(np.int32)):
        return "int32"
    return {"float64": "float32", "complex128": "complex64"}.get(name, name)


def _operand(value: Operand, dtypes_beside: Sequence[str]) -> _native.Operand:
    """Numbers take the dtype that the op needs, and arrays of floats that of a tensor beside."""
    if isinstance(value, Output):
        return _native.Operand(value._native)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _native.Operand(value)
    if isinstance(value, list | tuple) and all(type(item) is int for item in value):
        return _native.Operand(value)
    dtype = _natural_dtype(value)
    if dtype in _FLOATS:
        dtype = next((beside for beside in dtypes_beside if beside in _FLOATS), dtype)
    return _native.Operand(_native.Tensor(value, dtype))


def _attr(value: object) -> _native.Attr:
    def is_dtype(item: object) -> bool:
        return isinstance(item, np.dtype | type)

    def plain(item: object) -> object:
        if isinstance(item, Shape):
            dims = item.dims
            return _native.Shape(None if dims is None else [-1 if n is None else n for n in dims])
        if isinstance(item, np.ndarray):
            return _native.Tensor(item, "")
        return item.item() if isinstance(item, np.generic) else item

    if isinstance(value, _native.Attr):
        return value
    if isinstance(value, np.dtype | type):
        return _native.Attr.of_dtype(dtype_name(value))
    if not isinstance(value, list | tuple):
        return _native.Attr(plain(value))
    if value and all(map(is_dtype, value)):
        return _native.Attr.of_dtypes([*map(dtype_name, value)])
    return _native.Attr([*map(plain, value)])


def _as_real(value: Operand) -> Operand:
    """As in Python, `/` of integers gives floats."""
    return value.astype("float32") if isinstance(value, Output) and "int" in value.dtype else value


def _product_of(*factors: Operand) -> str:
    shapes = [x.shape if isinstance(x, Output) else np.shape(x) for x in factors]
    return "MatMul" if all(shape and len(shape) == 2 for shape in shapes) else "BatchMatMulV2"


def _strided_slice(index: tuple[Any, ...]) -> tuple[list[list[int]], dict[str, int]]:
    """The begin, end and strides of a StridedSlice, and its masks."""
    rows = []
    masks = dict.fromkeys(("begin", "end", "ellipsis", "new_axis", "shrink_axis"), 0)
    for axis, item in enumerate(index):
        if isinstance(item, slice):
            rows.append((item.start or 0, item.stop or 0, 1 if item.step is None else item.step))
            masks["begin"] |= (item.start is None) << axis
            masks["end"] |= (item.stop is None) << axis
        elif item is None or item is Ellipsis:
            rows.append((0, 0, 1))
            masks["new_axis" if item is None else "ellipsis"] |= 1 << axis
        else:
            rows.append((operator.index(item), operator.index(item) + 1, 1))
            masks["shrink_axis"] |= 1 << axis
    bounds = [[operator.index(row[column]) for row in rows] for column in range(3)]
    return bounds, {f"{kind}_mask": mask for kind, mask in masks.items()}
