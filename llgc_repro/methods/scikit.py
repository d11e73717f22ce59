"""scikit-learn's classifiers as methods. It takes a second to import, so they are kept apart."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import Field
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from llgc_repro.methods.base import (
    ABSTAIN,
    Fitted,
    FittedOnPoints,
    Labels,
    Method,
    OnFeatures,
    Prediction,
    Prepared,
    Problem,
)
from llgc_repro.methods.user_code import running
from llgc_repro.numerics.scaling import Scaler
from llgc_repro.support.arrays import Floats, Matrix
from llgc_repro.support.errors import InputError
from llgc_repro.support.features import Features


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


class ScikitClassifier(OnFeatures):
    def __init__(self, problem: Problem, model: Any, *, semi_supervised: bool = False) -> None:
        super().__init__(problem)
        self.model, self.semi_supervised = model, semi_supervised

    def solve(self, labels: Labels) -> Prediction:
        if labels.class_count == 1:  # which most classifiers refuse
            rows = self.points.shape[0]
            return Prediction(np.zeros(rows, int), np.ones((rows, 1)), np.zeros(rows, bool))
        return self.fit(labels).prediction

    def fit(self, labels: Labels) -> Fitted:
        if labels.class_count == 1:
            return super().fit(labels)
        with running(type(self.model).__name__):
            trained = _Trained(self._train(labels), self.problem.scaler, labels.class_count)
            return FittedOnPoints(self._predict(trained), trained, self.points, labels)

    def _train(self, labels: Labels) -> Any:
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
