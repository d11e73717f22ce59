"""The harmonic function (Zhu et al. 2003): each unlabelled row is the mean of its neighbours."""

import numpy as np

from llgc_repro.arrays import Floats, Integers, Matrix, dense
from llgc_repro.numerics import solvers
from llgc_repro.numerics.structure import components, normalise, reached_from

# A group tied to the rest by weights below round-off would make the system singular. This leak
# shrinks all of that group's scores alike, and so changes no class.
_LEAK = 1e-13


class HarmonicFunction:
    """F_u = (D_uu - W_uu)⁻¹ W_ul Y, solved as (I - S_uu) D^½ F_u = S_ul D^½ Y."""

    def __init__(self, weights: Matrix) -> None:
        self.coupling, self.root_degrees = normalise(weights)
        self.coupling *= 1 - _LEAK
        if len(self.root_degrees) <= solvers.MOST_ROWS_INVERTED:
            self.coupling = dense(self.coupling)  # once, and not for each split
        self.components = components(weights)

    def scores(self, rows: Integers, one_hot: Floats) -> Floats:
        scores = np.zeros((len(self.components), one_hot.shape[1]))
        scores[rows] = one_hot
        is_free = reached_from(self.components, rows)
        is_free[rows] = False
        free = np.flatnonzero(is_free)
        if free.size:
            sources = (self.coupling[rows].T @ (one_hot * self.root_degrees[rows, None]))[free]
            solver = solvers.solver_for(self._among(free), self.root_degrees[free], reused=False)
            solution = solver.solve(np.arange(free.size), sources, to_scores=np.asarray)
            scores[free] = np.maximum(solution, 0) / self.root_degrees[free, None]
        return scores

    def _among(self, rows: Integers) -> Matrix:
        chosen = self.coupling[rows]
        return chosen.take(rows, axis=1) if isinstance(chosen, np.ndarray) else chosen[:, rows]
