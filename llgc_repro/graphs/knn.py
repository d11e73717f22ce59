"""The k-nearest-neighbour graph: W_ij = 1 where either row is among the other's k nearest.

>>> import numpy as np
>>> KnnGraph(k=1, mutual=True).build(np.array([[0.0], [1.0], [3.0]])).toarray()
array([[0., 1., 0.],
       [1., 0., 0.],
       [0., 0., 0.]])
"""

from typing import Literal

from pydantic import Field

from llgc_repro.graphs.base import Graph, require_edges
from llgc_repro.numerics.matrices import directions
from llgc_repro.numerics.neighbours import nearest_neighbours
from llgc_repro.numerics.structure import neighbour_weights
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
            features = directions(features)
        indices, distances = nearest_neighbours(features, self.k)
        gaussian = self.weights == "gaussian"
        return neighbour_weights(indices, distances, gaussian=gaussian, mutual=self.mutual)
