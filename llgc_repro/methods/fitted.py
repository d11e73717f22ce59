"""What a method has learnt from one set of labels: for the fitted rows, and for new ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from llgc_repro.arrays import Floats, Integers, Matrix, dense
from llgc_repro.features import Features
from llgc_repro.methods.labels import Labels, Prediction
from llgc_repro.numerics.neighbours import nearest_among
from llgc_repro.tables.scaling import Scaler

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
        for each in np.unique(classes):
            rows = np.flatnonzero(classes == each)
            labelled = self.labels.rows[self.labels.classes == each]
            nearest, _ = nearest_among(self.points[rows], self.points[labelled], 1)
            found[rows] = labelled[nearest[:, 0]]
        return found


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
