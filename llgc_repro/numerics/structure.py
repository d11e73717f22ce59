"""Graphs as matrices: made from lists of edges, and their degrees, components and paths."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from llgc_repro.support.arrays import Flags, Floats, Integers, Matrix

# A smaller coefficient of a unit-length row is round-off, not an edge.
NEGLIGIBLE = 1e-10


def directed(targets: Integers, values: Floats) -> sparse.csr_array:
    """The matrix with `values[i]` in the columns `targets[i]` of row i. Repeated columns add."""
    rows, each = targets.shape
    starts = np.arange(rows + 1, dtype=sparse.get_index_dtype(maxval=targets.size)) * each
    cells = (values.flatten(), targets.astype(starts.dtype).ravel(), starts)
    matrix = sparse.csr_array(cells, shape=(rows, rows))
    matrix.sum_duplicates()
    return matrix


def symmetric(matrix: sparse.csr_array, rule: str) -> sparse.csr_array:
    """The `mean`, `max` or `min` of `matrix` and its transpose, with no stored zeros."""
    if rule == "mean":
        matrix = matrix * 0.5
        return matrix + matrix.T
    return matrix.maximum(matrix.T) if rule == "max" else matrix.minimum(matrix.T)


def normalise(weights: Matrix) -> tuple[Matrix, Floats]:
    """S = D^-½ W D^-½, and the diagonal of D^½. An isolated row counts as having degree 1."""
    degrees = weights.sum(axis=1)
    root_degrees = np.sqrt(np.where(degrees > 0, degrees, 1.0))
    return scale_both_sides(weights, 1 / root_degrees), root_degrees


def scale_both_sides(weights: Matrix, factors: Floats) -> Matrix:
    """diag(factors) W diag(factors), as a new matrix."""
    if isinstance(weights, np.ndarray):
        scaled = weights * factors[:, None]
        scaled *= factors
        return scaled
    values = weights.data * np.repeat(factors, np.diff(weights.indptr)) * factors[weights.indices]
    structure = weights.indices.copy(), weights.indptr.copy()
    return sparse.csr_array((values, *structure), shape=weights.shape)


def components(weights: Matrix) -> Integers:
    """The number of each row's connected component."""
    if isinstance(weights, np.ndarray):
        return _dense_components(weights)
    # On a symmetric graph the strong components are the components, and they need no transpose.
    return csgraph.connected_components(_edges(weights), connection="strong")[1]


def reached_from(component_of: Integers, rows: Integers) -> Flags:
    """Whether each row shares a component with one of `rows`."""
    return np.isin(component_of, component_of[rows], kind="table")


def best_joined_rows(component_of: Integers, degrees: Floats) -> Integers:
    """For each component, the first of its rows of largest degree."""
    by_degree = np.argsort(-degrees, kind="stable")
    return by_degree[np.unique(component_of[by_degree], return_index=True)[1]]


def hops_from(weights: Matrix, groups: list[Integers]) -> Floats:
    """Rows × groups: the fewest edges between each row and any row of each group."""
    edges = _edges(weights)
    return np.column_stack(
        [csgraph.dijkstra(edges, indices=rows, unweighted=True, min_only=True) for rows in groups]
    )


def _dense_components(weights: Floats) -> Integers:
    """A search that reads each row once at most. A sparse copy would be far larger than W."""
    component_of, count = np.full(len(weights), -1), 0
    left = np.arange(len(weights))
    while len(left):
        to_visit, left = [left[0]], left[1:]
        component_of[to_visit] = count
        while to_visit and len(left):
            is_joined = weights[to_visit.pop(), left] > 0
            component_of[left[is_joined]] = count
            to_visit += left[is_joined].tolist()
            left = left[~is_joined]
        count += 1
    return component_of


def _edges(weights: Matrix) -> sparse.csr_array:
    # Given an array, csgraph would take weights under 1e-8 for no edge.
    return sparse.csr_array(weights > 0)
