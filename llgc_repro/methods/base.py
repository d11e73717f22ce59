"""The seam that all work goes through: prepare once a data set, then solve for many label sets."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from llgc_repro.settings import Settings

if TYPE_CHECKING:
    from llgc_repro.arrays import Matrix
    from llgc_repro.graphs.base import Graph
    from llgc_repro.methods.labels import Labels, Prediction
    from llgc_repro.methods.problem import Problem


class Prepared(ABC):
    """A method with all the work done that needs no label."""

    # Takes unscaled rows, new ones too, to the space where the method judges what is near. The
    # estimator keeps and pickles it, so it holds no graph or factorisation.
    embed: Callable[[Matrix], Matrix]

    @abstractmethod
    def solve(self, labels: Labels) -> Prediction: ...


class OnFeatures(Prepared):
    """A prepared method that works on the features as the config scales them."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.embed = problem.scaler.transform


class Method(Settings):
    """A method's file imports its numerics inside `prepare`, so that a bad config fails fast."""

    # Raised when the method is redesigned, so that `verify` can tell that from a moved number.
    revision: ClassVar[int] = 1

    @abstractmethod
    def prepare(self, problem: Problem) -> Prepared: ...

    def check_size(self, rows: int, columns: int) -> None:
        """Raise `InputError` if the method cannot handle a table this size."""

    def is_approximate(self, features: Matrix) -> bool:
        """Whether it searches these rows for neighbours in a way that may miss some."""
        return False

    @property
    def shared_graph(self) -> Graph | None:
        """The graph that it asks the problem for, which the runner builds and times apart."""
        return None

    @property
    def imported_name(self) -> str | None:
        """The user's own code that it runs, if any."""
        return None

    def as_entry(self) -> dict[str, Any]:
        """Every setting, as a config would spell it out."""
        return self.model_dump(mode="json")
