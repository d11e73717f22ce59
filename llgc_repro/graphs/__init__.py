"""Features to weights. A new graph is one file and one line of `GRAPHS`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from llgc_repro.graphs.base import Graph
from llgc_repro.graphs.epsilon import EpsilonGraph
from llgc_repro.graphs.knn import KnnGraph
from llgc_repro.graphs.l0 import L0Graph
from llgc_repro.graphs.l0_kmeans import L0KMeansGraph
from llgc_repro.graphs.l1 import L1Graph
from llgc_repro.graphs.rbf import RbfGraph
from llgc_repro.settings import choose

if TYPE_CHECKING:
    from llgc_repro.arrays import Matrix

GRAPHS: dict[str, type[Graph]] = {
    "rbf": RbfGraph,
    "l1": L1Graph,
    "l0": L0Graph,
    "l0-kmeans": L0KMeansGraph,
    "knn": KnnGraph,
    "epsilon": EpsilonGraph,
}


def build_graph(features: Any, name: str, **settings: Any) -> Matrix:
    """The weights of the graph `name` on the rows of `features`, which are not rescaled.

    They are symmetric and non-negative, with a zero diagonal: SciPy CSR, or an array for `rbf`.

    >>> build_graph([[0], [1], [5]], "knn", k=1).toarray()
    array([[0., 1., 0.],
           [1., 0., 1.],
           [0., 1., 0.]])
    """
    graph = GRAPHS[choose("graph", name, GRAPHS)].parse(settings)

    from llgc_repro.numerics.matrices import checked_matrix

    return graph.build(checked_matrix(features, "the features"))
