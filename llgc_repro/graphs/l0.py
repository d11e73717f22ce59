"""The l0 graph: greedy sparse codes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from llgc_repro.graphs.base import require_edges
from llgc_repro.graphs.coding import CodingGraph

if TYPE_CHECKING:
    from llgc_repro.arrays import Floats, Integers, Matrix


class L0Graph(CodingGraph):
    """Codes each row over all other rows by matching pursuit: the paper's LLGC(l0)."""

    steps: int = Field(5, ge=1, le=1000, description="Steps of pursuit; each picks one row")
    pursuit: Literal["mp", "omp"] = Field(
        "mp", description="Plain matching pursuit, or orthogonal, which refits after each step"
    )

    def check_size(self, rows: int, columns: int) -> None:
        require_edges(rows * self.steps, "steps")

    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        from llgc_repro.numerics.matrices import unit_rows
        from llgc_repro.numerics.pursuit import matching_pursuit

        return matching_pursuit(unit_rows(features), self.steps, self.pursuit == "omp")
