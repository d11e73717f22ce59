"""What corrects the regression: a linear discriminant if rows are few, the whole graph if many.

Each adds its class probabilities to the scores, in units of the scores' mean range in a row.
"""

import numpy as np
from scipy import sparse

from llgc_repro.arrays import Floats, Integers
from llgc_repro.methods.auto.graph_kernel import random_walk
from llgc_repro.methods.auto.regression import centred, mean_range, softmax
from llgc_repro.propagation.poisson import PoissonEquation
from llgc_repro.ties import first_largest

SOFT_LABEL_SHARPNESS = 10
SHRINKAGE = 0.05
AGREEMENT_POWER = 4
SMOOTHING_STEPS = 2


class Discriminant:
    """Gaussian classes with one shared covariance, which is shrunk towards a sphere.

    A few labels cannot estimate a covariance, but all the rows can once each has a soft label.
    """

    def __init__(self, points: Floats, weight: float) -> None:
        self.points, self.weight = points, weight
        self.moments = points.T @ points / len(points)

    def correct(self, scores: Floats, rows: Integers, given: Floats) -> Floats:
        soft_labels = softmax(SOFT_LABEL_SHARPNESS * scores)
        soft_labels[rows] = given
        probabilities = self._probabilities(soft_labels)
        # If flat boundaries cannot reproduce the soft labels, the classes are not of that shape.
        agreement = np.mean(first_largest(probabilities) == first_largest(soft_labels))
        return (
            scores + self.weight * agreement**AGREEMENT_POWER * mean_range(scores) * probabilities
        )

    def _probabilities(self, soft_labels: Floats) -> Floats:
        sizes = soft_labels.sum(axis=0)
        means = self.points.T @ soft_labels / sizes
        within = self.moments - (means * sizes) @ means.T / len(self.points)
        # The floor is for classes that are single points, with no spread but round-off.
        spread = max(within.trace(), 1e-3)
        within += SHRINKAGE * spread / len(within) * np.eye(len(within))
        slopes = np.linalg.solve(within, means)
        return softmax(self.points @ slopes - (means * slopes).sum(axis=0) / 2 + np.log(sizes))


class WholeGraph:
    """Poisson learning, then smoothing, which restore the detail that grouping the rows lost."""

    def __init__(self, weights: sparse.csr_array, weight: float) -> None:
        self.poisson, self.weight = PoissonEquation(weights), weight
        self.walk = random_walk(weights)

    def correct(self, scores: Floats, rows: Integers, given: Floats) -> Floats:
        opinion = self.poisson.scores(rows, given)
        totals = opinion.sum(axis=1, keepdims=True)
        opinion /= np.where(totals > 0, totals, 1)
        scores = scores + self.weight * mean_range(scores) * centred(opinion)
        for _ in range(SMOOTHING_STEPS):
            scores[rows] = (1 + self.weight / 2) * centred(given)
            scores = (scores + 3 * (self.walk @ scores)) / 4
        return scores
