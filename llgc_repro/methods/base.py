"""The seam that all work goes through: prepare once a data set, then solve for many label sets."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from llgc_repro.graphs.base import Graph, LinksGraph
from llgc_repro.numerics.neighbours import nearest_among
from llgc_repro.numerics.scaling import Scaler
from llgc_repro.support.arrays import Flags, Floats, Integers, Matrix, dense
from llgc_repro.support.errors import InputError
from llgc_repro.support.features import Features
from llgc_repro.support.settings import Settings

ABSTAIN = -1
_NO_LINKS = (
    "it needs links between the rows, and there are none. Give a file of them with `--links` "
    "(in a config or Python, `links`), or choose another method."
)


@dataclass(frozen=True)
class Labels:
    """The labelled rows, in order, with classes numbered by their first labelled row.

    So the earliest class is the one that wins a tie, and class names can change nothing.
    """

    rows: Integers
    classes: Integers
    originals: Integers  # the caller's number for each class

    @classmethod
    def of(cls, rows: Integers, classes: Integers) -> Self:
        order = np.argsort(rows)
        numbers: dict[int, int] = {}
        renumbered = [numbers.setdefault(each, len(numbers)) for each in classes[order].tolist()]
        return cls(rows[order], np.array(renumbered, int), np.array(list(numbers), int))

    @property
    def class_count(self) -> int:
        return len(self.originals)

    @cached_property
    def one_hot(self) -> Floats:
        """A row for each labelled row, a column for each class."""
        return np.eye(self.class_count)[self.classes]

    def restore(self, classes: Integers) -> Integers:
        """`classes` in the caller's numbering. `ABSTAIN` stays."""
        return np.append(self.originals, ABSTAIN)[classes]


@dataclass(frozen=True)
class Prediction:
    """A method's answer for every row, labelled ones too, in the numbering of its `Labels`."""

    classes: Integers
    scores: Floats  # rows × classes, non-negative, in proportion to a row's probabilities
    unreached: Flags  # rows that no label is connected to

    @property
    def probabilities(self) -> Floats:
        return self.scores / self.scores.sum(axis=1, keepdims=True)

    @property
    def votes(self) -> Floats:
        """What each row passes on to new rows near it: nothing, if it has no class."""
        return self.probabilities * (self.classes != ABSTAIN)[:, None]


def balancing_weights(probabilities: Floats) -> Floats:
    """A weight for each class, to multiply its probabilities by before the largest is taken.

    Dividing by each class's share of the rows gives the best expected mean recall.
    """
    return 1 / np.maximum(probabilities.mean(axis=0), np.finfo(np.float32).tiny)


@dataclass(frozen=True, eq=False)
class Problem:
    table: Features
    scale: str
    class_count: int
    graphs: dict[Graph, Matrix] = field(default_factory=dict)
    links: sparse.csr_array | None = None  # symmetric and non-negative, with a zero diagonal

    @cached_property
    def scaler(self) -> Scaler:
        return Scaler.fit(self.table.matrix, self.scale)

    @cached_property
    def features(self) -> Matrix:
        return self.scaler.transform(self.table.matrix)

    def weights(self, graph: Graph) -> Matrix:
        """The links, or a graph of the scaled features, built once for all the methods on it."""
        if isinstance(graph, LinksGraph):
            if self.links is None:
                raise InputError(_NO_LINKS)
            return self.links
        if graph not in self.graphs:
            self.graphs[graph] = graph.for_classes(self.class_count).build(self.features)
        return self.graphs[graph]


NEIGHBOURS_OF_A_NEW_ROW = 7

# New rows to their scores, which are in proportion to their probabilities, or all zero for a row
# that gets no class. The estimator pickles it, so it holds no graph or factorisation.
Predictor = Callable[[Features], Floats]


class Fitted(Protocol):
    @property
    def prediction(self) -> Prediction: ...

    @property
    def predictor(self) -> Predictor: ...

    def weightiest_labels(self, classes: Integers) -> Integers:
        """For each row, the labelled row that did most to give it its class in `classes`."""


@dataclass(frozen=True, eq=False)
class FittedOnPoints:
    """For a method that does not say how much each label weighed, so the nearest is taken."""

    prediction: Prediction
    predictor: Predictor
    points: Matrix
    labels: Labels

    def weightiest_labels(self, classes: Integers) -> Integers:
        found = np.zeros(len(classes), dtype=int)
        for each in np.intersect1d(classes, self.labels.classes):
            rows = np.flatnonzero(classes == each)
            found[rows] = self._nearest(rows, self.labels.rows[self.labels.classes == each])
        return found

    def _nearest(self, rows: Integers, labelled: Integers) -> Integers:
        return labelled[nearest_among(self.points[rows], self.points[labelled], 1)[0][:, 0]]


class FittedOnLinks(FittedOnPoints):
    """Its `points` are the links. The nearest label is the fewest links away, or else the first."""

    def _nearest(self, rows: Integers, labelled: Integers) -> Integers:
        *_, nearest = csgraph.dijkstra(
            self.points, indices=labelled, unweighted=True, min_only=True, return_predecessors=True
        )
        return np.where(nearest[rows] < 0, labelled[0], nearest[rows])


@dataclass(frozen=True, eq=False)
class NearestRows:
    """A new row takes the scores of its nearest `points`, weighted by 1 / distance²."""

    scaler: Scaler
    points: Matrix
    scores: Floats
    neighbours: int = NEIGHBOURS_OF_A_NEW_ROW

    def __call__(self, new: Features) -> Floats:
        rows = self.scaler.transform(new.matrix)
        rows = sparse.csr_array(rows) if sparse.issparse(self.points) else dense(rows)
        nearest, distances = nearest_among(rows, self.points, self.neighbours)
        # Relative to the nearest row's, so that they are finite however near or far that is.
        least = distances[:, :1]
        ratios = np.divide(least, distances, out=np.ones_like(distances), where=distances > least)
        return np.einsum("rn,rnc->rc", ratios**2, self.scores[nearest])


def refuse_new_rows(new: Features) -> Floats:
    raise InputError("new rows have no links. Add them to the table and the links, and fit again.")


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
        self.problem = problem

    @property
    def points(self) -> Matrix:  # type: ignore[override]
        return self.problem.features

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

    @property
    def needs_features(self) -> bool:
        return True

    @property
    def needs_links(self) -> bool:
        return False

    def check_inputs(self, has_features: bool, has_links: bool) -> None:
        """Raise `InputError` if the data lack what the method works on."""
        if self.needs_links and not has_links:
            raise InputError(_NO_LINKS)
        if self.needs_features and not has_features:
            raise InputError("it needs features, and the table has none. Use `auto` or `links`.")

    def loaded(self, folder: Path) -> Self:
        """This method with any user's code that it names imported, from `folder` if it is there."""
        return self

    def check_size(self, rows: int, columns: int) -> None:
        """Raise `InputError` if the method cannot handle a table this size."""

    @property
    def shared_graph(self) -> Graph | None:
        """The graph that it asks the problem for, which the runner builds and times apart."""
        return None

    def as_entry(self) -> dict[str, Any]:
        """Every setting, as a config would spell it out."""
        return self.model_dump(mode="json")
