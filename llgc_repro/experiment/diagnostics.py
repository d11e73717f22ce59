"""What a graph is like. This sees the true classes, and so runs apart from every method."""

import numpy as np
from scipy import sparse

from llgc_repro.numerics.structure import components
from llgc_repro.support.arrays import Integers, Matrix, dense
from llgc_repro.tables.classes import UNLABELLED

MOST_ROWS_DRAWN = 5000
_ROWS_WITH_DRAWN_EDGES = 250
_EDGES_DRAWN_A_ROW = 2


def describe_graph(weights: Matrix, classes: Integers) -> dict[str, float]:
    known = np.flatnonzero(classes != UNLABELLED)
    shape = len(classes), classes.max() + 1
    members = sparse.csr_array((np.ones(len(known)), (known, classes[known])), shape)
    between_classes = dense(members.T @ weights @ members)
    return {
        "edges": int((weights > 0).sum()) // 2,
        "pieces": int(components(weights).max()) + 1,
        "isolated_rows": int((weights.sum(axis=1) == 0).sum()),
        "same_class_weight": float(between_classes.trace() / (between_classes.sum() or 1)),
    }


def drawn_edges(weights: Matrix) -> list[list[int]]:
    """The heaviest edges of evenly spaced rows: as many for each graph, so pictures compare."""
    size = weights.shape[0]
    if size > MOST_ROWS_DRAWN:
        return []
    rows = np.unique(np.linspace(0, size - 1, _ROWS_WITH_DRAWN_EDGES).astype(int))
    remaining, edges = dense(weights[rows]), []
    places = np.arange(len(rows))
    for _ in range(_EDGES_DRAWN_A_ROW):
        ends = remaining.argmax(axis=1)
        has_edge = remaining[places, ends] > 0
        edges += np.column_stack([rows, ends])[has_edge].tolist()
        remaining[places, ends] = 0
    return edges
