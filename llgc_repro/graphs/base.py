"""What every graph is: typed settings, and a way from features to weights."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field
from scipy import sparse

from llgc_repro.numerics.matrices import checked_matrix
from llgc_repro.numerics.structure import NEGLIGIBLE, directed, symmetric
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.errors import InputError
from llgc_repro.support.limits import require_memory
from llgc_repro.support.settings import Settings

# An edge's weight and two ends, in both directions, and the copy made while they are merged.
BYTES_PER_EDGE = 64

Symmetrise = Annotated[
    Literal["mean", "max"],
    Field(description="How the two coefficients between a pair of rows become one weight"),
]


class Graph(Settings):
    """`llgc-repro list` prints the first line of a graph's docstring, and its fields."""

    @abstractmethod
    def build(self, features: Matrix) -> Matrix:
        """Symmetric, non-negative weights with a zero diagonal: CSR, or an array if dense."""

    def for_classes(self, class_count: int) -> Self:
        """These settings, with any default that depends on the number of classes filled in."""
        return self

    def check_size(self, rows: int, columns: int) -> None:
        """Raise `InputError` if the graph of a table this size cannot fit in memory."""


def require_edges(edges: int, setting: str) -> None:
    """Refuse a sparse graph that `setting` has made too dense for memory."""
    require_memory(BYTES_PER_EDGE * edges, f"a graph of {edges:,} edges", f"Lower `{setting}`.")


class CodingGraph(Graph):
    """A graph whose weights are the absolute coefficients of the rows' codes."""

    symmetrise: Symmetrise = "mean"

    def build(self, features: Matrix) -> Matrix:
        self.check_size(*features.shape)
        codes = abs(directed(*self._codes(features)))
        codes.data[codes.data < NEGLIGIBLE] = 0
        return symmetric(codes, self.symmetrise)

    @abstractmethod
    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        """For each row, the rows that code it and their coefficients."""


class Clustering(Settings):
    """The K-means of `l0-kmeans`, which the control `kmeans-vote` shares to be a control."""

    clusters: int | None = Field(None, ge=1, description="K; by default, the number of classes")
    starts: int = Field(10, ge=1, le=1000, description="K-means runs, of which the best is kept")
    seed: int = Field(0, ge=0, description="Seed of the k-means++ starts")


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
