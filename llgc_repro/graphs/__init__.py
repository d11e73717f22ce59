"""Features to weights. A new graph is one file and one line of `GRAPHS`."""

from typing import Any

from llgc_repro.graphs.base import Graph
from llgc_repro.numerics.matrices import checked_matrix
from llgc_repro.support.arrays import Matrix
from llgc_repro.support.settings import Registry, choose

GRAPHS: Registry[Graph] = Registry(
    {
        "rbf": "graphs.rbf:RbfGraph",
        "l1": "graphs.l1:L1Graph",
        "l0": "graphs.l0:L0Graph",
        "l0-kmeans": "graphs.l0_kmeans:L0KMeansGraph",
        "knn": "graphs.knn:KnnGraph",
        "epsilon": "graphs.epsilon:EpsilonGraph",
        "nnk": "graphs.local:NnkGraph",
        "lle": "graphs.local:LleGraph",
    }
)
GIVEN_GRAPHS: Registry[Graph] = Registry({"links": "graphs.base:LinksGraph"})
# The paper's four, built a row at a time to be timed.
LITERAL_GRAPHS: Registry[Graph] = Registry(
    {
        "rbf-literal": "graphs.literal:LiteralRbf",
        "l1-literal": "graphs.literal:LiteralL1",
        "l0-literal": "graphs.literal:LiteralL0",
        "l0-kmeans-literal": "graphs.literal:LiteralL0KMeans",
    }
)


def build_graph(features: Any, name: str, **settings: Any) -> Matrix:
    """The weights of the graph `name` on the rows of `features`, which are not rescaled.

    They are symmetric and non-negative, with a zero diagonal: SciPy CSR, or an array for `rbf`.

    >>> build_graph([[0], [1], [5]], "knn", k=1).toarray()
    array([[0., 1., 0.],
           [1., 0., 1.],
           [0., 1., 0.]])
    """
    graph = GRAPHS[choose("graph", name, GRAPHS)].parse(settings)
    return graph.build(checked_matrix(features, "the features"))
