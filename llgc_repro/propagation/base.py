"""What every propagation is: typed settings, and a way from weights and labels to scores."""

from abc import abstractmethod
from typing import Protocol

from llgc_repro.arrays import Floats, Integers, Matrix
from llgc_repro.settings import Settings


class PreparedPropagation(Protocol):
    """A propagation on one graph, factorised and ready for any labels."""

    def scores(self, rows: Integers, one_hot: Floats) -> Floats:
        """Non-negative scores, rows × classes. A row that it cannot decide is all zero."""


class Propagation(Settings):
    @abstractmethod
    def prepare(self, weights: Matrix) -> PreparedPropagation:
        """Do all the work that needs no label."""
