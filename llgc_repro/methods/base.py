"""The seam that all work goes through: prepare once a data set, then solve for many label sets."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from llgc_repro.arrays import Matrix
from llgc_repro.graphs.base import Graph
from llgc_repro.methods.fitted import Fitted, FittedOnPoints, NearestRows
from llgc_repro.methods.labels import Labels, Prediction
from llgc_repro.methods.problem import Problem
from llgc_repro.settings import Settings


class Prepared(ABC):
    """A method with all the work done that needs no label."""

    points: Matrix  # the rows, in the space where it judges what is near

    @abstractmethod
    def solve(self, labels: Labels) -> Prediction: ...

    def fit(self, labels: Labels) -> Fitted:
        """Solve, and keep what it takes to predict new rows and to explain."""
        raise NotImplementedError


class OnFeatures(Prepared):
    """A prepared method that works on the features as the config scales them."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.points = problem, problem.features

    def fit(self, labels: Labels) -> Fitted:
        prediction = self.solve(labels)
        predictor = NearestRows(self.problem.scaler, self.points, prediction.votes)
        return FittedOnPoints(prediction, predictor, self.points, labels)


class Method(Settings):
    """A method's settings."""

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

    def as_entry(self) -> dict[str, Any]:
        """Every setting, as a config would spell it out."""
        return self.model_dump(mode="json")
