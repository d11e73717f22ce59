"""What the sparse-coding graphs share: each row is written as a sum of other rows."""

from abc import abstractmethod

from llgc_repro.graphs.base import Graph, Symmetrise
from llgc_repro.numerics.structure import code_weights
from llgc_repro.support.arrays import Floats, Integers, Matrix


class CodingGraph(Graph):
    """A graph whose weights are the absolute coefficients of the rows' codes."""

    symmetrise: Symmetrise = "mean"

    def build(self, features: Matrix) -> Matrix:
        self.check_size(*features.shape)
        return code_weights(*self._codes(features), self.symmetrise)

    @abstractmethod
    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        """For each row, the rows that code it and their coefficients."""
