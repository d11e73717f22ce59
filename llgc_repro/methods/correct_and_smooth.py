"""Correct and Smooth (Huang et al. 2021), with logistic regression as its base predictor.

The errors that it makes on the labelled rows are spread along the links, and added to its
probabilities. Then those, with the labels in their place, are spread too.
"""

import numpy as np
from pydantic import Field

from llgc_repro.graphs.given_weights import LinksGraph
from llgc_repro.methods.base import Fitted, FittedOnLinks, Labels, Prediction, Prepared, Problem
from llgc_repro.methods.scikit import Logistic, ScikitClassifier
from llgc_repro.numerics.structure import normalise
from llgc_repro.support.arrays import Floats, first_largest

# As in the authors' code, a row that so little of the error reaches is not scaled up.
_LARGEST_SCALE = 1000


class CorrectAndSmooth(Logistic):
    """Logistic regression, corrected and smoothed along the links (Huang et al. 2021)."""

    correction: float = Field(0.8, ge=0, le=1, description="The alpha that spreads the errors")
    smoothing: float = Field(0.8, ge=0, lt=1, description="The alpha that spreads the result")
    steps: int = Field(50, ge=1, le=10_000, description="Steps of each spreading")

    @property
    def needs_links(self) -> bool:
        return True

    def prepare(self, problem: Problem) -> Prepared:
        return _Corrected(self, problem)


class _Corrected(Prepared):
    def __init__(self, settings: CorrectAndSmooth, problem: Problem) -> None:
        self.settings, self.points = settings, problem.features
        self.base = ScikitClassifier(problem, settings.model())
        self.links = problem.weights(LinksGraph())
        self.coupling = normalise(self.links)[0]

    def solve(self, labels: Labels) -> Prediction:
        guesses = self.base.solve(labels).probabilities
        errors = np.zeros_like(guesses)
        errors[labels.rows] = labels.one_hot - guesses[labels.rows]
        spread = self._spread(errors, self.settings.correction, least=-1)
        # Each row's correction is scaled to the size of a labelled row's mean error.
        usual, sizes = abs(errors).sum() / len(labels.rows), abs(spread).sum(axis=1, keepdims=True)
        scales = np.divide(
            usual, sizes, out=np.ones_like(sizes), where=sizes > usual / _LARGEST_SCALE
        )
        guesses += scales * spread
        guesses[labels.rows] = labels.one_hot
        scores = self._spread(guesses, self.settings.smoothing, least=0)
        return Prediction(first_largest(scores), scores, np.zeros(len(scores), dtype=bool))

    def fit(self, labels: Labels) -> Fitted:
        return FittedOnLinks(self.solve(labels), self.links, labels)

    def _spread(self, start: Floats, alpha: float, least: float) -> Floats:
        """LLGC's iteration, kept between `least` and 1."""
        values = start
        for _ in range(self.settings.steps):
            values = np.clip(alpha * (self.coupling @ values) + (1 - alpha) * start, least, 1)
        return values
