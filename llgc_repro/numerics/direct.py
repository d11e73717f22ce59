"""Solving by factorisation. Each function may overwrite the matrix that it is given."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from llgc_repro.numerics.structure import components
from llgc_repro.support.arrays import Floats, Integers, Matrix, dense


def cholesky(matrix: Floats) -> Floats:
    """The lower triangular L with LLᵀ = matrix."""
    # The transpose is the same matrix in Fortran order, which LAPACK factorises in place.
    factor, failed_row = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed_row:
        raise np.linalg.LinAlgError("the linear system is singular")
    return factor


def inverse(matrix: Floats) -> Floats:
    lower, _ = lapack.dpotri(cholesky(matrix), lower=True, overwrite_c=True)
    whole = lower.T + lower
    np.fill_diagonal(whole, lower.diagonal())
    return np.ascontiguousarray(whole)


def inverse_root(matrix: Floats) -> Floats:
    """The triangular R with RᵀR = matrix⁻¹."""
    return lapack.dtrtri(cholesky(matrix), lower=True, overwrite_c=True)[0]


ToScores = Callable[[Floats], Floats]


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
