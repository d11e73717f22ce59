"""LLGC (Zhou et al. 2003): F* = (1 - α)(I - αS)⁻¹Y, with S = D^-½ W D^-½."""

from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np

from llgc_repro.arrays import Floats, Integers, Matrix
from llgc_repro.numerics.solvers import solver_for
from llgc_repro.numerics.structure import normalise

# Far enough under the tolerance for ties that the iteration and the closed form pick one class.
ITERATION_ERROR = 1e-11
_STEPS_BETWEEN_CHECKS = 25


class ClosedForm:
    def __init__(self, weights: Matrix, alpha: float) -> None:
        coupling, root_degrees = normalise(weights)
        coupling *= alpha
        self.alpha = alpha
        self.solver = solver_for(coupling, root_degrees)

    def scores(self, rows: Integers, one_hot: Floats) -> Floats:
        scores = self.solver.solve(rows, (1 - self.alpha) * one_hot, to_scores=np.asarray)
        return np.maximum(scores, 0, out=scores)  # an iterative solve can err below zero


class Iteration:
    """F ← αSF + (1 - α)Y from F = Y, as the paper states it."""

    def __init__(self, weights: Matrix, alpha: float) -> None:
        self.alpha = alpha
        self.coupling = alpha * normalise(weights)[0]

    def steps(self, rows: Integers, one_hot: Floats) -> Iterator[Floats]:
        """F(0), F(1) and so on, without end."""
        scores = np.zeros((self.coupling.shape[0], one_hot.shape[1]))
        scores[rows] = one_hot
        sources = (1 - self.alpha) * scores
        while True:
            yield scores
            scores = self.coupling @ scores + sources

    def scores(self, rows: Integers, one_hot: Floats) -> Floats:
        # Each row must settle relative to its own size, or far rows would be cut off at zero.
        tolerance = ITERATION_ERROR * (1 - self.alpha) * _STEPS_BETWEEN_CHECKS
        checked = islice(self.steps(rows, one_hot), 0, None, _STEPS_BETWEEN_CHECKS)
        smallest = np.finfo(float).tiny
        return next(
            after
            for before, after in pairwise(checked)
            if (abs(after - before).max(axis=1) <= tolerance * after.max(axis=1) + smallest).all()
        )
