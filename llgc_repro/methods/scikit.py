"""Methods that rest on scikit-learn. It takes a second to import, so they are kept apart."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import Field
from sklearn.base import RegressorMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from llgc_repro.graphs.base import LinksGraph
from llgc_repro.methods.base import (
    ABSTAIN,
    Fitted,
    FittedOnLinks,
    FittedOnPoints,
    Labels,
    Method,
    OnFeatures,
    Prediction,
    Prepared,
    Problem,
    refuse_new_rows,
)
from llgc_repro.methods.user_code import running
from llgc_repro.numerics.scaling import Scaler
from llgc_repro.numerics.structure import normalise
from llgc_repro.support.arrays import Floats, Matrix, first_largest
from llgc_repro.support.errors import InputError
from llgc_repro.support.features import Features

# As in the authors' code, a row that so little of the error reaches is not scaled up.
_LARGEST_SCALE = 1000


class Logistic(Method):
    """Logistic regression on the labelled rows alone, with z-scores whatever `scale` is."""

    penalty: float = Field(1.0, gt=0, description="Strength of the ridge penalty: 1 / C")

    def prepare(self, problem: Problem) -> Prepared:
        # One penalty suits features of one spread; on min-max features it would flatten the fit.
        return ScikitClassifier(replace(problem, scale="zscore", graphs={}), self.model())

    def model(self) -> LogisticRegression:
        # Solved tightly, so that the classes do not depend on where an optimiser happens to stop.
        model = LogisticRegression(solver="newton-cg", tol=1e-8)
        if "alpha" in model.get_params():  # which replaces C from scikit-learn 1.10 on
            model.set_params(alpha=self.penalty)
        else:
            model.set_params(C=1 / self.penalty)
        return model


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
    """The errors on the labelled rows are spread along the links, and added to the probabilities.

    Then those, with the labels in their place, are spread too.
    """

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
        return FittedOnLinks(self.solve(labels), refuse_new_rows, self.links, labels)

    def _spread(self, start: Floats, alpha: float, least: float) -> Floats:
        """LLGC's iteration, kept between `least` and 1."""
        values = start
        for _ in range(self.settings.steps):
            values = np.clip(alpha * (self.coupling @ values) + (1 - alpha) * start, least, 1)
        return values


def prepare_classifier(
    problem: Problem, name: str, model: Any, semi_supervised: bool | None
) -> Prepared:
    """For a user's `model`, with 0 for any seed that is left unset."""
    if not hasattr(model, "get_params"):
        raise InputError(f"{name} has no `get_params`. Derive it from sklearn.base.BaseEstimator.")
    if isinstance(model, RegressorMixin):
        raise InputError(f"{name} is a regressor. Name a classifier.")
    with running(name):
        unset = [key for key, value in model.get_params().items() if value is None]
        model.set_params(**{key: 0 for key in unset if key.endswith("random_state")})
    if semi_supervised is None:
        semi_supervised = any("semi_supervised" in base.__module__ for base in type(model).__mro__)
    return ScikitClassifier(problem, model, semi_supervised=semi_supervised)


class ScikitClassifier(OnFeatures):
    def __init__(self, problem: Problem, model: Any, *, semi_supervised: bool = False) -> None:
        super().__init__(problem)
        self.model, self.semi_supervised = model, semi_supervised

    def solve(self, labels: Labels) -> Prediction:
        return self.fit(labels).prediction

    def fit(self, labels: Labels) -> Fitted:
        with running(type(self.model).__name__):
            trained = _Trained(self._train(labels), self.problem.scaler, labels.class_count)
            return FittedOnPoints(self._predict(trained), trained, self.points, labels)

    def _train(self, labels: Labels) -> Any:
        if labels.class_count == 1:  # which most classifiers refuse
            return DummyClassifier().fit(labels.one_hot, labels.classes)
        model = clone(self.model)
        if self.semi_supervised:
            targets = np.full(self.points.shape[0], ABSTAIN)
            targets[labels.rows] = labels.classes
            model.fit(self.points, targets)
        else:
            model.fit(self.points[labels.rows], labels.classes)
        return model

    def _predict(self, trained: "_Trained") -> Prediction:
        """Its `transduction_` if that has a class for every row, or else its `predict`."""
        model, unreached = trained.model, np.zeros(self.points.shape[0], dtype=bool)
        classes = np.asarray(getattr(model, "transduction_", ABSTAIN), dtype=int)
        if classes.shape != unreached.shape or (classes == ABSTAIN).any():
            if not hasattr(model, "predict"):
                raise InputError(
                    f"{type(model).__name__} gave no class for some rows. It needs `predict(X)`, "
                    "or a `transduction_` with a class from 0 for every row."
                )
            return Prediction(model.predict(self.points), trained.scores(self.points), unreached)
        scores = getattr(model, "label_distributions_", None)
        if scores is None:
            scores = np.eye(trained.class_count)[classes]
        return Prediction(classes, scores, unreached)


@dataclass(frozen=True, eq=False)
class _Trained:
    model: Any
    scaler: Scaler
    class_count: int

    def __call__(self, new: Features) -> Floats:
        with running(type(self.model).__name__):
            return self.scores(self.scaler.transform(new.matrix))

    def scores(self, points: Matrix) -> Floats:
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(points)
        return np.eye(self.class_count)[self.model.predict(points)]
