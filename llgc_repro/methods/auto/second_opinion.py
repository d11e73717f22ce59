"""What corrects the regression: a linear discriminant.

It adds its class probabilities to the scores, in units of the scores' mean range in a row.
"""

import numpy as np
from scipy import sparse

from llgc_repro.arrays import Floats, Integers
from llgc_repro.methods.auto.regression import centred, mean_range, softmax
from llgc_repro.ties import first_largest

SOFT_LABEL_SHARPNESS = 10
SHRINKAGE = 0.05
AGREEMENT_POWER = 4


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


def smoothed(scores: Floats, walk: sparse.csr_array, rows: Integers, given: Floats) -> Floats:
    """Two steps along the graph, which restore the detail that grouping the rows lost."""
    for _ in range(2):
        scores[rows] = 1.75 * centred(given)
        scores = (scores + 3 * (walk @ scores)) / 4
    return scores
