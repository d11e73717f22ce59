"""A propagation on one graph, and the rule for the rows that it leaves without a score."""

import numpy as np

from llgc_repro.methods.base import ABSTAIN, Labels, OnFeatures, Prediction, Problem
from llgc_repro.numerics.neighbours import nearest_among
from llgc_repro.numerics.structure import components, hops_from, reached_from
from llgc_repro.propagation import Propagation
from llgc_repro.propagation.base import normalise_class_mass
from llgc_repro.support.arrays import SMALLEST_SCORE, Flags, Floats, Matrix, first_largest


class OnGraph(OnFeatures):
    def __init__(
        self,
        problem: Problem,
        weights: Matrix,
        propagation: Propagation,
        class_mass: bool,
        rule: str,
    ) -> None:
        super().__init__(problem)
        self.weights, self.class_mass, self.rule = weights, class_mass, rule
        self.components = components(weights)
        self.propagation = propagation.prepare(weights)

    def solve(self, labels: Labels) -> Prediction:
        scores = self.propagation.scores(labels.rows, labels.one_hot)
        unscored = unreached = scores.max(axis=1) < SMALLEST_SCORE
        if unscored.any():
            unreached = ~reached_from(self.components, labels.rows)
            self._take_nearest_along_graph(scores, unscored & ~unreached, labels)
        if self.class_mass:
            scores = normalise_class_mass(scores, labels.rows, labels.one_hot)
        return decide(scores, unreached, labels, self.points, self.rule)

    def _take_nearest_along_graph(self, scores: Floats, rows: Flags, labels: Labels) -> None:
        if rows.any():
            by_class = [labels.rows[labels.classes == each] for each in range(labels.class_count)]
            nearest = hops_from(self.weights, by_class)[rows].argmin(axis=1)
            scores[rows] = np.eye(labels.class_count)[nearest]


def decide(
    scores: Floats, unreached: Flags, labels: Labels, features: Matrix | None, rule: str
) -> Prediction:
    """Give each row its largest score's class, and each unreached row the nearest label's.

    That row's class is a guess, so its probabilities are halfway between that class and uniform.
    With `rule` "abstain", or no `features`, it gets no class and uniform probabilities.
    """
    classes = first_largest(scores)
    if unreached.any():
        scores[unreached] = 1 / labels.class_count
        classes[unreached] = ABSTAIN
        if rule == "nearest" and features is not None:
            nearest = nearest_among(features[unreached], features[labels.rows], 1)[0][:, 0]
            classes[unreached] = labels.classes[nearest]
            scores[unreached] += labels.one_hot[nearest]
    return Prediction(classes, scores, unreached)
