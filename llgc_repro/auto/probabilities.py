"""Step 8. From scores to probabilities that are right about as often as they say."""

import numpy as np
from scipy import optimize
from scipy.special import softmax

import llgc_repro.auto.recipe as recipe
from llgc_repro.support.arrays import Floats, Integers

# For a class with no rows, and classes that are single points, with no spread but round-off.
_LEAST_SIZE = _LEAST_SPREAD = 1e-4


def soft_labels(scores: Floats, labels: int) -> Floats:
    """Nearly one-hot, with each class's share of the rows made its mean score.

    That is class mass normalisation (Zhu et al. 2003), repeated as in Sinkhorn's iteration.
    """
    shares = np.maximum(scores.mean(axis=0), 1 / labels)
    found = softmax(scores / recipe.SOFTNESS, axis=1) + np.finfo(float).eps
    for _ in range(recipe.NORMALISING_ROUNDS):
        found *= shares / found.sum(axis=0)
        found /= found.sum(axis=1, keepdims=True)
    return found


class Discriminant:
    """Gaussian classes with one covariance, which is shrunk towards a sphere (Friedman 1989).

    A few labels cannot estimate a covariance, but all the rows can once each has a soft label.
    Each round is one of expectation-maximisation.
    """

    def __init__(self, points: Floats, soft_labels: Floats) -> None:
        products, width = points.T @ points, points.shape[1]
        for _ in range(recipe.DISCRIMINANT_ROUNDS):
            sizes = soft_labels.sum(axis=0) + _LEAST_SIZE
            means = points.T @ soft_labels / sizes
            within = (products - (means * sizes) @ means.T) / len(points)
            spread = max(within.trace(), _LEAST_SPREAD) / width
            within += recipe.DISCRIMINANT_SHRINKAGE * spread * np.eye(width)
            self.slopes = np.linalg.solve(within, means)
            self.offsets = np.log(sizes) - (means * self.slopes).sum(axis=0) / 2
            soft_labels = self(points)

    def __call__(self, points: Floats) -> Floats:
        return softmax(points @ self.slopes + self.offsets, axis=1)


class Calibration:
    """Temperature scaling (Guo et al. 2017): a probability is in proportion to its score^β."""

    def __init__(self, left_out: Floats, classes: Integers, sample: Floats, skill: float) -> None:
        """Fit β to `left_out`, the scores that each label gets from the others.

        `sample` is the scores of typical rows, and `skill` the regression's left-out R².
        """
        self.adjustments: Floats | float = 0.0
        # By Laplace's rule of succession, so many labels cannot rule out this rate of surprises.
        self.surprise = 1 / (len(classes) + 2)
        # A class's only label cannot be predicted from the others.
        testable = np.bincount(classes)[classes] > 1
        logits, classes = _logits(left_out[testable]), classes[testable]
        # The more classes, the further a regression shrinks the true one's score.
        log_median = np.log(np.log(left_out.shape[1] + 2))

        def loss(log_beta: float) -> float:
            own = self._at(logits, np.exp(log_beta))[np.arange(len(classes)), classes]
            return ((log_beta - log_median) / recipe.TEMPERATURE_WIDTH) ** 2 / 2 - np.log(own).sum()

        best = optimize.minimize_scalar(loss, bracket=(log_median, log_median + 1))
        self.inverse_temperature = np.exp(best.x) * recipe.CAUTION
        # A regression holds a rare class back, unless its scores are mostly noise. So the logits
        # are adjusted (Menon et al. 2021), either way.
        shares = self(sample).mean(axis=0)
        self.adjustments = -recipe.ADJUSTMENT * np.clip(skill, -0.5, 0.5) * np.log(shares)

    def __call__(self, scores: Floats) -> Floats:
        return self._at(_logits(scores), self.inverse_temperature)

    def _at(self, logits: Floats, inverse_temperature: float) -> Floats:
        probabilities = softmax(inverse_temperature * logits + self.adjustments, axis=1)
        return (1 - self.surprise) * probabilities + self.surprise / logits.shape[1]


def _logits(scores: Floats) -> Floats:
    """The log of the scores, which a softplus keeps above zero."""
    return np.log(np.logaddexp(0, scores / recipe.SOFTNESS) + np.finfo(float).tiny)
