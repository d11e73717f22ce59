"""The k-nearest-neighbour graph: W_ij = 1 where either row is among the other's k nearest.

A Gaussian weight is exp(-4 d_ij² / r_i²), r_i being the distance to row i's last neighbour (Calder
et al. 2020). An edge takes the larger of its two weights or, if mutual, the smaller.

>>> KnnGraph(k=1, mutual=True).build(np.array([[0.0], [1.0], [3.0]])).toarray()
array([[0., 1., 0.],
       [1., 0., 0.],
       [0., 0., 0.]])
"""

from typing import Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from llgc_repro.graphs.base import Graph, require_edges
from llgc_repro.numerics.matrices import squared_lengths, unit_rows
from llgc_repro.numerics.neighbours import nearest_neighbours
from llgc_repro.numerics.structure import directed, symmetric
from llgc_repro.support.arrays import Matrix


class KnnGraph(Graph):
    """Joins two rows if either is among the other's k nearest."""

    k: int = Field(10, ge=1, description="Neighbours of each row, itself not counted")
    mutual: bool = Field(False, description="Join rows only if each is among the other's nearest")
    weights: Literal["binary", "gaussian"] = Field(
        "binary", description="1 for every edge, or a Gaussian with a bandwidth for each row"
    )
    metric: Literal["euclidean", "cosine"] = Field(
        "euclidean", description="Compare rows by distance, or by angle"
    )

    def check_size(self, rows: int, columns: int) -> None:
        require_edges(rows * min(self.k, rows - 1), "k")

    def build(self, features: Matrix) -> Matrix:
        self.check_size(*features.shape)
        if self.metric == "cosine":
            features = _directions(features)
        indices, distances = nearest_neighbours(features, self.k)
        values = np.ones(indices.shape)
        if self.weights == "gaussian":
            reach = distances[:, -1:]
            values = np.exp(-4 * (distances / np.where(reach > 0, reach, 1)) ** 2)
        return symmetric(directed(indices, values), "min" if self.mutual else "max")


def _directions(matrix: Matrix) -> Matrix:
    """Rows whose squared distances are 2 - 2 cos. Zero rows point a way of their own."""
    units = unit_rows(matrix)
    zero = (squared_lengths(units) == 0).astype(float)[:, None]
    if not zero.any():
        return units
    if isinstance(units, np.ndarray):
        return np.hstack([units, zero])
    return sparse.hstack([units, sparse.csr_array(zero)], format="csr")
