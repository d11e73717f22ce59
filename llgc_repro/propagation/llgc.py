"""LLGC (Zhou et al. 2003): F* = (1 - α)(I - αS)⁻¹Y, with S = D^-½ W D^-½.

On a path with its ends labelled, the first class's scores fall away from its label:

>>> path = np.eye(5, k=1) + np.eye(5, k=-1)
>>> Llgc(alpha=0.5).prepare(path).scores(np.array([0, 4]), np.eye(2))[:, 0].round(2)
array([0.58, 0.22, 0.06, 0.02, 0.01])
"""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from llgc_repro.numerics.direct import Inverse
from llgc_repro.numerics.solvers import inverse_repays, solver_for
from llgc_repro.numerics.structure import normalise
from llgc_repro.propagation.base import PreparedPropagation, Propagation
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.errors import InputError

# The iteration needs about 25 / (1 - alpha) steps a split.
LARGEST_ITERATED_ALPHA = 0.9999
# Far enough under the tolerance for ties that the iteration and the closed form pick one class.
ITERATION_ERROR = 1e-11
_STEPS_BETWEEN_CHECKS = 25


class Llgc(Propagation):
    """Learning with local and global consistency (Zhou et al. 2003)."""

    alpha: float = Field(0.99, ge=0, lt=1, description="Trust in neighbours over given labels")
    solver: Literal["closed-form", "iteration"] = Field(
        "closed-form", description="Solve for the limit, or iterate to it as the paper does"
    )

    @model_validator(mode="after")
    def _iteration_ends(self) -> Self:
        if self.solver == "iteration" and self.alpha > LARGEST_ITERATED_ALPHA:
            raise InputError(
                f"the iteration is too slow with alpha above {LARGEST_ITERATED_ALPHA}. "
                "Use solver: closed-form, which gives the same result."
            )
        return self

    def prepare(self, weights: Matrix) -> PreparedPropagation:
        return (Iteration if self.solver == "iteration" else ClosedForm)(weights, self.alpha)

    def prepare_for_many(self, weights: Matrix, solves: int) -> PreparedPropagation | None:
        if self.solver == "closed-form" and inverse_repays(weights.shape[0], solves):
            return ClosedForm(weights, self.alpha, invert=True)
        return None


class ClosedForm:
    def __init__(self, weights: Matrix, alpha: float, invert: bool = False) -> None:
        coupling, root_degrees = normalise(weights)
        coupling *= alpha
        self.alpha = alpha
        self.solver = Inverse(coupling) if invert else solver_for(coupling, root_degrees)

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
