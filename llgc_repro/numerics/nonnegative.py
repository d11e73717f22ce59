"""Many small non-negative least-squares problems, by Lawson and Hanson's (1974) active set.

Each is given by its normal equations: min ½ xᵀGx - bᵀx over x ≥ 0. The variables that may be
positive are the *support*. The tableau [G b] is swept (Goodnight 1979) as one enters or leaves. So
its last column holds the minimum on the support, and beside that the slopes of the others.
"""

import numpy as np

from llgc_repro.numerics.structure import NEGLIGIBLE
from llgc_repro.support.arrays import Flags, Floats
from llgc_repro.support.compiled import jit, jit_inner

# A slope or a pivot that is this small a share of its terms is round-off.
ROUND_OFF = 1e-13
# Round-off could make the method cycle. This is SciPy's limit too.
MOST_ENTRIES_PER_VARIABLE = 3


def nonnegative_minima(grams: Floats, targets: Floats) -> Floats:
    """x for each positive semi-definite G in `grams` and non-negative b in `targets`."""
    scales = targets.max(axis=1, keepdims=True)
    tableaus = np.dstack([grams, targets / np.where(scales > 0, scales, 1)])
    solutions = np.zeros(targets.shape)
    _minimise_each(tableaus, grams, solutions, np.zeros(targets.shape, bool))
    solutions[solutions < NEGLIGIBLE * solutions.max(axis=1, keepdims=True)] = 0
    return solutions * scales


@jit
def _minimise_each(tableaus: Floats, grams: Floats, solutions: Floats, supports: Flags) -> None:
    for problem in range(len(tableaus)):
        tableau, solution, support = tableaus[problem], solutions[problem], supports[problem]
        for _ in range(MOST_ENTRIES_PER_VARIABLE * len(solution)):
            moving, steepest = -1, ROUND_OFF
            for each in range(len(solution)):
                is_independent = tableau[each, each] > ROUND_OFF * grams[problem, each, each]
                if not support[each] and is_independent and tableau[each, -1] > steepest:
                    moving, steepest = each, tableau[each, -1]
            if moving < 0:
                break
            while moving >= 0:  # it enters, and then any that reach zero leave
                _sweep(tableau, moving)
                support[moving], solution[moving] = not support[moving], 0.0
                moving = _descend(tableau[:, -1], solution, support)


@jit_inner
def _sweep(tableau: Floats, variable: int) -> None:
    """Gauss-Jordan elimination in place, which undoes itself if it is repeated."""
    pivot, tableau[variable, variable] = tableau[variable, variable], 1.0
    for column in range(tableau.shape[1]):
        tableau[variable, column] /= pivot
    for line in range(len(tableau)):
        if line != variable:
            factor, tableau[line, variable] = tableau[line, variable], 0.0
            for column in range(tableau.shape[1]):
                tableau[line, column] -= factor * tableau[variable, column]


@jit_inner
def _descend(minimum: Floats, solution: Floats, support: Flags) -> int:
    """Move towards the `minimum`. Return the first variable to reach zero on the way, or -1."""
    step, blocking = 1.0, -1
    for each in range(len(solution)):
        fall = solution[each] - minimum[each]
        if support[each] and minimum[each] < 0 and solution[each] < step * fall:
            step, blocking = solution[each] / fall, each
    for each in range(len(solution)):
        if support[each]:
            solution[each] += step * (minimum[each] - solution[each])
    return blocking
