"""Poisson learning (Calder et al. 2020): (D - W) U = Y - mean(Y) at the labelled rows, else 0.

The equation has a solution only if the sources of each connected component sum to zero. So each
is its own problem, among the classes labelled in it. On a path with its ends labelled:

>>> path = np.eye(5, k=1) + np.eye(5, k=-1)
>>> Poisson().prepare(path).scores(np.array([0, 4]), np.eye(2))[:, 1].round(2)
array([0.02, 0.14, 1.  , 1.  , 1.  ])
"""

import numpy as np
from scipy import sparse

from llgc_repro.numerics.direct import Inverse
from llgc_repro.numerics.solvers import inverse_repays, solver_for
from llgc_repro.numerics.structure import best_joined_rows, components, normalise, scale_both_sides
from llgc_repro.propagation.base import PreparedPropagation, Propagation
from llgc_repro.support.arrays import Floats, Integers, Matrix

# Potentials grow as 1 / weight across a bridge, and would drown each side's own differences in
# round-off. An edge that is this small a share of both its ends' degrees is cut.
NEGLIGIBLE_EDGE = 1e-9


class Poisson(Propagation):
    """Labels as sources and sinks, made for very few labels (Calder et al. 2020)."""

    def prepare(self, weights: Matrix) -> PreparedPropagation:
        return PoissonEquation(weights)

    def prepare_for_many(self, weights: Matrix, solves: int) -> PreparedPropagation | None:
        repays = inverse_repays(weights.shape[0], solves)
        return PoissonEquation(weights, invert=True) if repays else None


class PoissonEquation:
    def __init__(self, weights: Matrix, invert: bool = False) -> None:
        weights = _without_negligible_edges(weights)
        coupling, self.root_degrees = normalise(weights)
        self.components = components(weights)
        degrees, size = self.root_degrees**2, len(self.components)
        shares = degrees / np.bincount(self.components, degrees)[self.components]
        self.component_means = sparse.csr_array((shares, (self.components, np.arange(size))))
        # U is fixed only up to a constant a component: hold each one's best-joined row at zero.
        self.is_free = np.ones(size)
        self.is_free[best_joined_rows(self.components, degrees)] = 0
        coupling = scale_both_sides(coupling, self.is_free)
        self.solver = Inverse(coupling) if invert else solver_for(coupling, self.root_degrees)

    def potentials(self, rows: Integers, one_hot: Floats) -> Floats:
        """U, with a degree-weighted mean of zero in each component."""
        counts = self._label_counts(rows, one_hot)[self.components[rows]]
        sources = one_hot - counts / counts.sum(axis=1, keepdims=True)
        sources *= (self.is_free[rows] / self.root_degrees[rows])[:, None]
        return self._centred(self.solver.solve(rows, sources, to_scores=self._centred))

    def scores(self, rows: Integers, one_hot: Floats) -> Floats:
        """A softmax of U in units of its typical size, since potentials have either sign."""
        potentials = self.potentials(rows, one_hot)
        typical = self.component_means @ np.abs(potentials).sum(axis=1) / one_hot.shape[1]
        potentials /= np.where(typical > 0, typical, 1)[self.components, None]
        potentials -= potentials.max(axis=1, keepdims=True)
        scores = np.exp(potentials, out=potentials)
        is_labelled = self._label_counts(rows, one_hot) > 0
        scores *= is_labelled.T.take(self.components, axis=1).T  # class by class, as `scores` is
        return scores

    def _centred(self, solution: Floats) -> Floats:
        potentials = solution / self.root_degrees[:, None]
        for column in potentials.T:
            column -= (self.component_means @ column)[self.components]
        return potentials

    def _label_counts(self, rows: Integers, one_hot: Floats) -> Floats:
        counts = np.zeros((self.component_means.shape[0], one_hot.shape[1]))
        np.add.at(counts, self.components[rows], one_hot)
        return counts


def _without_negligible_edges(weights: Matrix) -> Matrix:
    floors = NEGLIGIBLE_EDGE * weights.sum(axis=1)
    if isinstance(weights, np.ndarray):
        return weights * ((weights > floors) | (weights > floors[:, None]))
    kept = weights.copy()
    row_floors, column_floors = floors.repeat(np.diff(kept.indptr)), floors[kept.indices]
    kept.data *= kept.data > np.minimum(row_floors, column_floors)
    return kept
