"""The l1 graph: sparse codes by basis pursuit.

The code a of a unit-length row x minimises ‖a‖₁ + ‖e‖₁ with Ba + e = x, B being the other rows.
The absolute coefficients A give W = (A + Aᵀ) / 2.

>>> import numpy as np
>>> L1Graph().build(np.array([[3.0, 4], [6, 8], [4, -3]])).toarray()
array([[0., 1., 0.],
       [1., 0., 0.],
       [0., 0., 0.]])
"""

from llgc_repro.graphs.base import BYTES_PER_EDGE, CodingGraph
from llgc_repro.numerics.basis_pursuit import basis_pursuit
from llgc_repro.numerics.matrices import unit_rows
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.limits import require_memory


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
