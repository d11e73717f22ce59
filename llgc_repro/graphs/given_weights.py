"""Graphs that we do not build: the links that came with the data, and a user's own weights."""

from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.graphs.base import Graph
from llgc_repro.numerics.matrices import checked_matrix
from llgc_repro.numerics.structure import symmetric
from llgc_repro.support.arrays import Matrix
from llgc_repro.support.errors import InputError


class LinksGraph(Graph):
    """The links that came with the data. They need no features, and use none."""

    def build(self, features: Matrix) -> Matrix:
        raise InputError("links come with the data, and cannot be built from features.")


def checked_weights(matrix: Any, what: str = "the precomputed graph") -> Matrix:
    """A copy of a square, finite `matrix` as weights, dense or sparse as given.

    Negative entries become zero, the diagonal is dropped, and then W = (W + Wᵀ) / 2.
    """
    weights = checked_matrix(matrix, what)
    if weights.shape[0] != weights.shape[1]:
        raise InputError(
            f"{what} must be square, with a weight for each pair of rows, not of "
            f"shape {weights.shape}. If these are features, name a graph such as `knn`."
        )
    weights = _tidied(weights)
    if not weights.max() > 0:
        raise InputError(f"{what} has no edge. Give positive weights between similar rows.")
    return weights


def _tidied(weights: Matrix) -> Matrix:
    if isinstance(weights, np.ndarray):
        halves = np.maximum(weights, 0) / 2
        np.fill_diagonal(halves, 0)
        return halves + halves.T
    cells = weights.tocoo()
    kept = (cells.data > 0) & (cells.row != cells.col)
    ends = cells.row[kept].astype(np.int32), cells.col[kept].astype(np.int32)
    return symmetric(sparse.csr_array((cells.data[kept], ends), weights.shape), "mean")
