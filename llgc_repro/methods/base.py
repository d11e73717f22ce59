"""The seam that all work goes through: prepare once a data set, then solve for many label sets."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from llgc_repro.settings import Settings

if TYPE_CHECKING:
    from llgc_repro.methods.problem import Problem

    from llgc_repro.arrays import Matrix
    from llgc_repro.methods.labels import Labels, Prediction


class Prepared(ABC):
    """A method with all the work done that needs no label."""

    # The graph, for the report's diagnostics, if the method has just one.
    weights: Matrix | None = None

    @abstractmethod
    def solve(self, labels: Labels) -> Prediction: ...


class Method(Settings):
    """A method's file imports its numerics inside `prepare`, so that a bad config fails fast."""

    @abstractmethod
    def prepare(self, problem: Problem) -> Prepared: ...

    def check_size(self, rows: int, columns: int) -> None:
        """Raise `InputError` if the method cannot handle a table this size."""
