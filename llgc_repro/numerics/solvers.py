"""The choice of solver for (I - T) F = B, the system behind every propagation.

T is symmetric and non-negative, with a zero diagonal and a norm under 1.
"""

from typing import Protocol

import numpy as np

from llgc_repro.numerics.direct import Cholesky, Inverse, ToScores
from llgc_repro.support.arrays import Floats, Integers, Matrix, dense

# The inverse costs as much as 20 solves without it at this many rows, and little below it.
MOST_ROWS_INVERTED = 800
# Past this, its memory would matter.
MOST_ROWS_INVERTED_FOR_MANY = 2_000


class Solver(Protocol):
    def solve(self, rows: Integers, values: Floats, to_scores: ToScores | None = None) -> Floats:
        """F for the B that holds `values` in `rows` and zeros elsewhere.

        An iterative solver goes on until each row's largest of `to_scores(F)` is beyond doubt.
        """


def inverse_repays(rows: int, solves: int) -> bool:
    """Whether an inverse that `solver_for` would not make is quicker for this many solves.

    Its cost grows as rows³, and that of a solve without it as the rows.
    """
    break_even = 20 * (rows / MOST_ROWS_INVERTED) ** 2
    return MOST_ROWS_INVERTED < rows <= MOST_ROWS_INVERTED_FOR_MANY and solves >= break_even


def solver_for(coupling: Matrix, root_degrees: Floats, *, reused: bool = True) -> Solver:
    """The quickest solver for T = `coupling`, which it may overwrite."""
    if coupling.shape[0] <= MOST_ROWS_INVERTED:
        return Inverse(coupling) if reused else Cholesky(dense(coupling))
    if isinstance(coupling, np.ndarray):
        return Cholesky(coupling)
    from llgc_repro.numerics.iterative import TwoLevelSolver  # Numba is slow to import

    return TwoLevelSolver(coupling, root_degrees)
