"""Solving (I - T) F = B, for a symmetric, non-negative T with a zero diagonal and norm under 1.

Every propagation is such a system. Eliminating in it adds only terms of one sign, so a
factorisation gets each entry of the inverse right relative to its own size, be that 1e-200.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from llgc_repro.arrays import Floats, Integers, Matrix, dense
from llgc_repro.numerics.cholesky import cholesky, inverse
from llgc_repro.numerics.structure import components

# Past this many rows, inverting costs more than a protocol's 120 solves without the inverse.
MOST_ROWS_INVERTED = 2000

ToScores = Callable[[Floats], Floats]


class Solver(Protocol):
    def solve(self, rows: Integers, values: Floats, to_scores: ToScores | None = None) -> Floats:
        """F for the B that holds `values` in `rows` and zeros elsewhere.

        An iterative solver goes on until each row's largest of `to_scores(F)` is beyond doubt.
        """


def solver_for(coupling: Matrix, root_degrees: Floats, *, reused: bool = True) -> Solver:
    """The quickest solver for T = `coupling`, which it may overwrite."""
    if coupling.shape[0] <= MOST_ROWS_INVERTED:
        return Inverse(coupling) if reused else Cholesky(dense(coupling))
    if isinstance(coupling, np.ndarray):
        return Cholesky(coupling)
    from llgc_repro.numerics.iterative import TwoLevelSolver  # Numba is slow to import

    return TwoLevelSolver(coupling, root_degrees)


class Cholesky:
    def __init__(self, coupling: Floats) -> None:
        self.factor = cholesky(_from_identity(coupling))

    def solve(self, rows: Integers, values: Floats, to_scores: ToScores | None = None) -> Floats:
        sources = np.zeros((len(self.factor), values.shape[1]), order="F")
        sources[rows] = values
        return lapack.dpotrs(self.factor, sources, lower=True, overwrite_b=True)[0]


class Inverse:
    """With the inverse at hand, a solve only sums the labelled rows' columns."""

    def __init__(self, coupling: Matrix) -> None:
        component_of, self.inverse = components(coupling), dense(coupling)
        # Components are inverted apart, at far less cost, each in the place of its own coupling.
        sizes = np.bincount(component_of)
        for component in np.flatnonzero(sizes > 1):
            members = np.flatnonzero(component_of == component)
            block = np.ix_(members, members) if len(sizes) > 1 else ...
            self.inverse[block] = inverse(_from_identity(self.inverse[block]))
        alone = np.flatnonzero(sizes[component_of] == 1)
        self.inverse[alone, alone] = 1

    def solve(self, rows: Integers, values: Floats, to_scores: ToScores | None = None) -> Floats:
        # Class by class in memory: maxima and sums over a row's few scores are then far quicker.
        return (values.T @ self.inverse[rows]).T


def _from_identity(coupling: Floats) -> Floats:
    """I - T, in the place of T."""
    system = np.negative(coupling, out=coupling)
    np.fill_diagonal(system, 1)
    return system
