"""Runs and trains TensorFlow graphs without TensorFlow, and trains word vectors.

>>> import sluice
>>> graph = sluice.Graph()
>>> x = graph.placeholder()
>>> y = x * x + 1
>>> sluice.Session(graph).run(y, {x: [1, 2]})
array([2., 5.], dtype=float32)
"""

from sluice import _native, errors, ops, optimizers
from sluice._options import Options
from sluice.errors import Error
from sluice.graph import Graph, Operation, Output, Shape, Signature, Variable
from sluice.placement import Explanation, Placement, place
from sluice.session import Plan, Session, TensorSpec, load
from sluice.words import WordVectors

__version__ = _native.describe_version().split()[0]

__all__ = [
    "Error",
    "Explanation",
    "Graph",
    "Operation",
    "Options",
    "Output",
    "Placement",
    "Plan",
    "Session",
    "Shape",
    "Signature",
    "TensorSpec",
    "Variable",
    "WordVectors",
    "errors",
    "load",
    "ops",
    "optimizers",
    "place",
]
