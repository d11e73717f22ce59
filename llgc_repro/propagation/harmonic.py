"""The harmonic function (Zhu et al. 2003): F_u = (D_uu - W_uu)⁻¹ W_ul Y.

Each unlabelled row is the weighted mean of its neighbours. On a path with its ends labelled:

>>> path = np.eye(5, k=1) + np.eye(5, k=-1)
>>> Harmonic().prepare(path).scores(np.array([0, 4]), np.eye(2))[:, 0].round(2)
array([1.  , 0.75, 0.5 , 0.25, 0.  ])
"""

import numpy as np
from scipy.linalg import lapack

from llgc_repro.numerics import solvers
from llgc_repro.numerics.direct import Inverse
from llgc_repro.numerics.structure import (
    best_joined_rows,
    components,
    normalise,
    reached_from,
    scale_both_sides,
)
from llgc_repro.propagation.base import PreparedPropagation, Propagation
from llgc_repro.support.arrays import Floats, Integers, Matrix

# A group tied to the rest by weights below round-off would make the system singular. This leak
# shrinks all of that group's scores alike, and so changes no class.
LEAK = 1e-13
# Terms this many times their sum leave it 12 digits, which is 3 more than a tie is judged by.
MOST_CANCELLATION = 1e4
# `class_mass` divides by each class's total over the unlabelled rows, and so magnifies its error.
LEAST_CLASS_MASS = 1e-3
# Past this, 20 splits are solved sooner from the start. On a dense graph they never are.
MOST_SPARSE_ROWS_SUPERPOSED = 1_700


class Harmonic(Propagation):
    """Label propagation with the labelled rows clamped (Zhu et al. 2003)."""

    def prepare(self, weights: Matrix) -> PreparedPropagation:
        if isinstance(weights, np.ndarray) or weights.shape[0] <= MOST_SPARSE_ROWS_SUPERPOSED:
            return Superposition(Elimination(weights))
        return Elimination(weights)


class Elimination:
    """Solves (I - S_uu) D^½ F_u = S_ul D^½ Y anew for each split. Nothing in it cancels."""

    def __init__(self, weights: Matrix) -> None:
        self.coupling, self.root_degrees = normalise(weights)
        self.coupling *= 1 - LEAK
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


class Superposition:
    """Inverts once, so that a split solves a system only as large as its labels.

    Read the weights as conductances, and earth each component's best-joined row, its *anchor*,
    through one as large as its degree. `potentials[j]` is then every row's potential while row j
    is held at 1. F is a sum of these: a term for each labelled row, to meet its label, and one for
    each anchor, to replace the current that it loses to earth.

    The terms have either sign. Where they cancel too far, as across a bridge of tiny weights, that
    split is left to `elimination`.
    """

    def __init__(self, elimination: Elimination) -> None:
        self.elimination = elimination
        self.anchors = best_joined_rows(elimination.components, elimination.root_degrees)
        earthing = np.ones(len(elimination.components))
        earthing[self.anchors] = np.sqrt(2)  # an anchor's degree doubles
        inverse = Inverse(scale_both_sides(elimination.coupling, 1 / earthing)).inverse
        root_degrees, diagonal = elimination.root_degrees * earthing, inverse.diagonal().copy()
        inverse *= (root_degrees / diagonal)[:, None]
        inverse /= root_degrees
        self.potentials = inverse
        # The potential at which an anchor loses to earth all the current of its own term.
        self.draining = 2 / diagonal

    def scores(self, rows: Integers, one_hot: Floats) -> Floats:
        count, classes = one_hot.shape
        anchors = set(self.anchors[self.elimination.components[rows]].tolist())
        held = np.array([*rows.tolist(), *sorted(anchors.difference(rows.tolist()))])
        terms = self.potentials.take(held, axis=0)
        system = terms.take(held, axis=1).T
        for place in range(count, len(held)):
            system[place, place] -= self.draining[held[place]]
        wanted = np.zeros((len(held), classes), order="F")
        wanted[:count] = one_hot
        *_, amounts, singular = lapack.dgesv(system, wanted, overwrite_a=True, overwrite_b=True)
        scores = amounts.T @ terms  # class by class in memory, where sums over a row are quickest
        magnitudes = np.abs(amounts).sum(axis=1) @ terms
        masses = scores.sum(axis=1) - one_hot.sum(axis=0)
        is_accurate = (magnitudes <= MOST_CANCELLATION * scores.sum(axis=0)).all()
        if singular or not is_accurate or masses.min() < LEAST_CLASS_MASS:
            return self.elimination.scores(rows, one_hot)
        scores = np.maximum(scores, 0, out=scores).T
        scores[rows] = one_hot
        return scores
