"""Any scikit-learn classifier as a prepared method."""

from typing import Any

import numpy as np
from sklearn.base import clone

from llgc_repro.methods.base import OnFeatures
from llgc_repro.methods.labels import Labels, Prediction
from llgc_repro.methods.problem import Problem
from llgc_repro.methods.user_code import running


class ScikitClassifier(OnFeatures):
    def __init__(self, problem: Problem, model: Any, *, semi_supervised: bool = False) -> None:
        super().__init__(problem)
        self.model, self.semi_supervised = model, semi_supervised

    def solve(self, labels: Labels) -> Prediction:
        with running(type(self.model).__name__):
            return self._fit_and_predict(labels)

    def _fit_and_predict(self, labels: Labels) -> Prediction:
        features = self.problem.features
        unreached = np.zeros(features.shape[0], dtype=bool)
        if labels.class_count == 1:  # which most classifiers refuse
            return Prediction(unreached.astype(int), np.ones((len(unreached), 1)), unreached)
        model = clone(self.model)
        if self.semi_supervised:
            targets = np.full(features.shape[0], -1)
            targets[labels.rows] = labels.classes
            model.fit(features, targets)
        else:
            model.fit(features[labels.rows], labels.classes)
        if hasattr(model, "transduction_"):
            return Prediction(model.transduction_, model.label_distributions_, unreached)
        classes = model.predict(features)
        if hasattr(model, "predict_proba"):
            return Prediction(classes, model.predict_proba(features), unreached)
        return Prediction(classes, np.eye(labels.class_count)[classes], unreached)
