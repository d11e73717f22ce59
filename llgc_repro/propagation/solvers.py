"""Solving (I - T) F = B, where T is symmetric, non-negative and has a spectral radius under 1.

Every propagation is such a system. Eliminating in it adds only terms of one sign, so a
factorisation gets each entry of the inverse right relative to its own size, be that 1e-200.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from llgc_repro.arrays import Floats, Integers, Matrix, dense

# Past this many rows, inverting costs more than a protocol's 120 solves without the inverse.
MOST_ROWS_INVERTED = 2000

Judge = Callable[[Floats], Floats]


class Solver(Protocol):
    def solve(self, rows: Integers, values: Floats, judged: Judge | None = None) -> Floats:
        """F for the B that holds `values` in `rows` and zeros elsewhere.

        An iterative solver goes on until each row's largest entry of `judged(F)` is beyond doubt.
        """


def solver_for(coupling: Matrix, root_degrees: Floats, *, reused: bool = True) -> Solver:
    """The quickest solver for T = `coupling`, which it may overwrite."""
    if coupling.shape[0] <= MOST_ROWS_INVERTED:
        return Inverse(dense(coupling)) if reused else Cholesky(dense(coupling))
    if isinstance(coupling, np.ndarray):
        return Cholesky(coupling)
    from llgc_repro.propagation.iterative import TwoLevelSolver  # Numba is slow to import

    return TwoLevelSolver(coupling, root_degrees)


class Cholesky:
    def __init__(self, coupling: Floats) -> None:
        system = np.negative(coupling, out=coupling)
        np.fill_diagonal(system, 1 + system.diagonal())
        # The transpose is the same matrix in Fortran order, which LAPACK factorises in place.
        self.factor, failed_row = lapack.dpotrf(system.T, lower=True, overwrite_a=True)
        if failed_row:
            raise np.linalg.LinAlgError("the graph's linear system is singular")

    def solve(self, rows: Integers, values: Floats, judged: Judge | None = None) -> Floats:
        sources = np.zeros((len(self.factor), values.shape[1]), order="F")
        sources[rows] = values
        return lapack.dpotrs(self.factor, sources, lower=True, overwrite_b=True)[0]


class Inverse:
    """With the inverse at hand, a solve only sums the labelled rows' columns."""

    def __init__(self, coupling: Floats) -> None:
        lower, _ = lapack.dpotri(Cholesky(coupling).factor, lower=True, overwrite_c=True)
        self.inverse = np.ascontiguousarray(lower.T + lower)
        np.fill_diagonal(self.inverse, lower.diagonal())

    def solve(self, rows: Integers, values: Floats, judged: Judge | None = None) -> Floats:
        # Class by class in memory: maxima and sums over a row's few scores are then far quicker.
        return (values.T @ self.inverse[rows]).T
