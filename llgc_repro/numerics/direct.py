"""Solving (I - T) F = B by factorising it, for a symmetric, non-negative T with norm under 1.

Eliminating in such a system adds only terms of one sign, so each entry of the inverse is right
relative to its own size, be that 1e-200.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from llgc_repro.arrays import Floats, Integers, Matrix, dense
from llgc_repro.numerics.cholesky import cholesky, inverse
from llgc_repro.numerics.structure import components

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
