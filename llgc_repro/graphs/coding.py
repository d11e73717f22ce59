"""What the sparse-coding graphs share: each row is written as a sum of other rows."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from llgc_repro.graphs.base import Graph

if TYPE_CHECKING:
    from llgc_repro.arrays import Floats, Integers, Matrix


class CodingGraph(Graph):
    """A graph whose weights are the absolute coefficients of the rows' codes."""

    symmetrise: Literal["mean", "max"] = Field(
        "mean", description="How the two coefficients between a pair of rows become one weight"
    )

    def build(self, features: Matrix) -> Matrix:
        from llgc_repro.numerics.edges import code_weights

        self.check_size(*features.shape)
        return code_weights(*self._codes(features), self.symmetrise)

    @abstractmethod
    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        """For each row, the rows that code it and their coefficients."""
