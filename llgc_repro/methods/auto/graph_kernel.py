"""Covariance along the neighbour graph. A large graph is first merged into groups of rows."""

import numpy as np
from scipy import sparse

from llgc_repro.arrays import Floats, Integers, dense
from llgc_repro.numerics.neighbours import nearest_among
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.numerics.solvers import Inverse
from llgc_repro.numerics.structure import normalise

GROUPS = 1000


def random_walk(weights: sparse.csr_array) -> sparse.csr_array:
    """D⁻¹W, which averages over each row's neighbours."""
    return sparse.diags_array(1 / weights.sum(axis=1)) @ weights


def coarsen(weights: sparse.csr_array, points: Floats) -> tuple[Floats, sparse.csr_array]:
    """The graph between groups of nearby points, and each point's shares in the groups."""
    size = len(points)
    groups = nearest_among(points, points[sample_rows(size, GROUPS)], 1)[0][:, 0]
    members = sparse.csr_array((np.ones(size), groups, np.arange(size + 1)))
    between = dense(members.T @ (weights @ members))
    np.fill_diagonal(between, 0)
    # Groups overlap at their rims. Squaring keeps their many stray edges from blurring the graph.
    return between**2, random_walk(weights) @ members


class GraphKernel:
    """(I - αS)⁻² as a correlation, centred, and scaled to a mean variance of `variance`.

    It is the covariance of white noise that LLGC has spread over the graph. With `shares`, the
    graph is between groups, and a point is the mixture of groups in its row of `shares`.
    """

    def __init__(
        self, weights: Floats, shares: sparse.csr_array | None, alpha: float, variance: float
    ) -> None:
        spread = Inverse(alpha * dense(normalise(weights)[0])).inverse
        spread /= np.linalg.norm(spread, axis=1, keepdims=True)
        spread -= spread.mean(axis=0)
        self.kernel = spread @ spread.T
        self.kernel *= variance / (self.kernel.diagonal().mean() or 1)
        self.shares = shares

    def among(self, rows: Integers) -> Floats:
        if self.shares is None:
            return self.kernel[rows[:, None], rows]
        return self.shares[rows] @ (self.shares[rows] @ self.kernel).T

    def times(self, rows: Integers, coefficients: Floats) -> Floats:
        if self.shares is None:
            return self.kernel[rows].T @ coefficients
        return self.shares @ (self.kernel @ (self.shares[rows].T @ coefficients))
