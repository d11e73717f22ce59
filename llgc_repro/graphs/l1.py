"""The l1 graph: sparse codes by basis pursuit (Chen et al. 1998).

The code a of a unit-length row x minimises ‖a‖₁ + ‖e‖₁ with Ba + e = x, B being the other rows.
The absolute coefficients A give W = (A + Aᵀ) / 2.

>>> L1Graph().build(np.array([[3.0, 4], [6, 8], [4, -3]])).toarray()
array([[0., 1., 0.],
       [1., 0., 0.],
       [0., 0., 0.]])
"""

import numpy as np
from scipy import sparse

from llgc_repro.graphs.base import BYTES_PER_EDGE, CodingGraph
from llgc_repro.numerics.blocks import in_blocks
from llgc_repro.numerics.matrices import unit_rows
from llgc_repro.numerics.simplex import Programme, solve_rows
from llgc_repro.support.arrays import Floats, Integers, Matrix, dense
from llgc_repro.support.limits import require_memory

# Rows as wide and as empty as those of text suit a sparse solver better than a dense tableau.
TEXT_COLUMNS, TEXT_DENSITY = 500, 0.05
BYTES_PER_CELL = 48
# A block is about this much pricing, so that threads share the work evenly and progress shows.
CELLS_PER_BLOCK, FEWEST_ROWS, MOST_ROWS = 2**22, 4, 128


class L1Graph(CodingGraph):
    """Codes each row over all other rows by exact basis pursuit: the paper's LLGC(l1)."""

    def check_size(self, rows: int, columns: int) -> None:
        require_memory(
            BYTES_PER_EDGE * rows * min(rows, columns),  # a code has at most so many atoms
            f"the `l1` graph of {rows:,} rows and {columns:,} columns",
            "Use `l0`, `knn` or `auto`.",
        )

    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        return basis_pursuit(unit_rows(features))


def basis_pursuit(atoms: Matrix) -> tuple[Integers, Floats]:
    """For each unit-length row, the rows in its code and their coefficients, padded with zeros."""
    size, columns = atoms.shape
    programme = None
    if columns < TEXT_COLUMNS or (atoms != 0).sum() > TEXT_DENSITY * size * columns:
        require_memory(
            BYTES_PER_CELL * size * columns, "basis pursuit", "Use `l0`, `knn` or `auto`."
        )
        programme = Programme.of(np.ascontiguousarray(dense(atoms)))
    picks = np.zeros((size, min(size, columns)), np.intp)
    coefficients, proved = np.zeros(picks.shape), np.zeros(size, bool)

    def code(rows: slice) -> None:
        if programme:
            picks[rows], coefficients[rows], proved[rows] = solve_rows(programme, rows)
        for row in rows.start + np.flatnonzero(~proved[rows]):
            picks[row], coefficients[row] = _by_highs(atoms, row)

    block = max(FEWEST_ROWS, min(MOST_ROWS, CELLS_PER_BLOCK // (size * columns)))
    in_blocks("Basis pursuit", code, size, block)
    return picks, coefficients


def _by_highs(atoms: Matrix, row: int) -> tuple[Integers, Floats]:
    """One row's code, from a general solver."""
    from scipy.optimize import linprog  # slow to import, and seldom needed

    size, columns = atoms.shape
    others = np.delete(np.arange(size), row)
    both = sparse.hstack([sparse.csr_array(atoms[others]).T, sparse.eye_array(columns)])
    result = linprog(
        np.ones(2 * both.shape[1]),
        A_eq=sparse.hstack([both, -both]),
        b_eq=dense(atoms[[row]])[0],
        method="highs-ds",
    )
    if not result.success:
        raise ArithmeticError(f"basis pursuit failed on row {row}: {result.message}")
    positive, negative = np.split(result.x, 2)
    code = np.insert((positive - negative)[: size - 1], row, 0)
    used = np.argsort(-np.abs(code))[:columns]  # a vertex has no more atoms than equations
    return used, code[used]
