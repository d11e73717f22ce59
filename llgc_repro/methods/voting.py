"""The controls that count labels and learn nothing."""

import numpy as np

from llgc_repro.methods.base import (
    Fitted,
    FittedOnPoints,
    Labels,
    NearestRows,
    OnFeatures,
    Prediction,
    Problem,
)
from llgc_repro.methods.on_graph import decide
from llgc_repro.numerics.kmeans import kmeans
from llgc_repro.numerics.neighbours import nearest_among


class ClusterVote(OnFeatures):
    def __init__(
        self, problem: Problem, clusters: int, starts: int = 1, seed: int = 0, rule: str = "nearest"
    ) -> None:
        super().__init__(problem)
        self.cluster_of = kmeans(problem.features, clusters, starts, seed)
        self.rule = rule

    def solve(self, labels: Labels) -> Prediction:
        votes = np.zeros((self.cluster_of.max() + 1, labels.class_count))
        np.add.at(votes, (self.cluster_of[labels.rows], labels.classes), 1)
        scores = votes[self.cluster_of]
        return decide(scores, scores.sum(axis=1) == 0, labels, self.problem.features, self.rule)


class NearestVote(OnFeatures):
    def solve(self, labels: Labels) -> Prediction:
        features = self.problem.features
        nearest = nearest_among(features, features[labels.rows], 1)[0][:, 0]
        unreached = np.zeros(len(nearest), dtype=bool)
        return Prediction(labels.classes[nearest], labels.one_hot[nearest], unreached)

    def fit(self, labels: Labels) -> Fitted:
        labelled = self.points[labels.rows]
        predictor = NearestRows(self.problem.scaler, labelled, labels.one_hot, neighbours=1)
        return FittedOnPoints(self.solve(labels), predictor, self.points, labels)
