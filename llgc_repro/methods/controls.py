"""Methods that count labels and learn nothing. They show how much a graph adds."""

import numpy as np

from llgc_repro.graphs.base import Clustering
from llgc_repro.methods.base import (
    Fitted,
    FittedOnPoints,
    Labels,
    Method,
    NearestRows,
    OnFeatures,
    Prediction,
    Prepared,
    Problem,
)
from llgc_repro.methods.graph_method import WithUnreachedRows, decide
from llgc_repro.numerics.kmeans import kmeans
from llgc_repro.numerics.neighbours import nearest_among
from llgc_repro.support.arrays import Integers


class Majority(Method):
    """Gives every row the commonest class among the given labels."""

    def prepare(self, problem: Problem) -> Prepared:
        return ClusterVote(problem, np.zeros(len(problem.table), dtype=int))

    @property
    def needs_features(self) -> bool:
        return False


class NearestLabel(Method):
    """Gives each row the class of the nearest labelled row."""

    def prepare(self, problem: Problem) -> Prepared:
        return NearestVote(problem)


class KMeansVote(Clustering, WithUnreachedRows):
    """Lets the labels in each cluster of `l0-kmeans` vote, with no sparse coding."""

    def prepare(self, problem: Problem) -> Prepared:
        clusters = self.clusters or problem.class_count
        cluster_of = kmeans(problem.features, clusters, self.starts, self.seed)
        return ClusterVote(problem, cluster_of, self.unreached)


class ClusterVote(OnFeatures):
    def __init__(self, problem: Problem, cluster_of: Integers, rule: str = "abstain") -> None:
        super().__init__(problem)
        self.cluster_of, self.rule = cluster_of, rule

    def solve(self, labels: Labels) -> Prediction:
        votes = np.zeros((self.cluster_of.max() + 1, labels.class_count))
        np.add.at(votes, (self.cluster_of[labels.rows], labels.classes), 1)
        scores = votes[self.cluster_of]
        features = self.points if self.rule == "nearest" else None
        return decide(scores, scores.sum(axis=1) == 0, labels, features)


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
