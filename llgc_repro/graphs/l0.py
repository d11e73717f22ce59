"""The l0 graph: greedy sparse codes of the unit-length rows.

From the residual r = x, each step picks the other row a with the largest |r·a|, adds r·a to its
coefficient, and takes (r·a)a from r. The absolute coefficients A give W = (A + Aᵀ) / 2.

>>> import numpy as np
>>> L0Graph(steps=1).build(np.array([[1.0, 0], [4, 3], [0, 1]])).toarray()
array([[0. , 0.8, 0. ],
       [0.8, 0. , 0.3],
       [0. , 0.3, 0. ]])
"""

from typing import Literal

from pydantic import Field

from llgc_repro.graphs.base import CodingGraph, require_edges
from llgc_repro.numerics.matrices import unit_rows
from llgc_repro.numerics.pursuit import matching_pursuit
from llgc_repro.support.arrays import Floats, Integers, Matrix


class L0Graph(CodingGraph):
    """Codes each row over all other rows by matching pursuit: the paper's LLGC(l0)."""

    steps: int = Field(5, ge=1, le=1000, description="Steps of pursuit; each picks one row")
    pursuit: Literal["mp", "omp"] = Field(
        "mp", description="Plain matching pursuit, or orthogonal, which refits after each step"
    )

    def check_size(self, rows: int, columns: int) -> None:
        require_edges(rows * self.steps, "steps")

    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        return matching_pursuit(unit_rows(features), self.steps, self.pursuit == "omp")
