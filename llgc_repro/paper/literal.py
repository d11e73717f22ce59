"""The paper's four graphs built as its pseudocode reads, a row at a time, only to be timed.

They give the paper's Table 2 for code that may be nearer to what its authors ran.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from llgc_repro.graphs.l0 import L0Graph
from llgc_repro.graphs.l0_kmeans import L0KMeansGraph
from llgc_repro.graphs.l1 import L1Graph
from llgc_repro.graphs.rbf import RbfGraph

if TYPE_CHECKING:
    from llgc_repro.arrays import Floats, Integers, Matrix


class LiteralRbf(RbfGraph):
    def _squared_distances(self, features: Matrix) -> Floats:
        from llgc_repro.paper.row_by_row import squared_distances

        return squared_distances(features)


class LiteralL1(L1Graph):
    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        from llgc_repro.paper.row_by_row import basis_pursuit

        return basis_pursuit(features)


class LiteralL0(L0Graph):
    pursuit: Literal["mp"] = Field("mp")

    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        from llgc_repro.paper.row_by_row import matching_pursuit

        return matching_pursuit(features, self.steps)


class LiteralL0KMeans(L0KMeansGraph, LiteralL0):
    pursuit: Literal["mp"] = Field("mp")
