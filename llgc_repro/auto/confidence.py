"""From scores to probabilities that are right about as often as they say."""

import numpy as np

import llgc_repro.auto.recipe as recipe
from llgc_repro.support.arrays import Floats, Integers

_LOG_SHARPNESSES = np.linspace(-1.5, 2, 8)
_OFFSET_ROUNDS = 4
_LEAST_LOGIT = -25
_WRONG_LABELS = 0.01  # so that no one label can flatten the probabilities


class Calibration:
    """softmax(sharpness × a score's rise over its mean + discriminant + offset).

    The offsets make each class's mean probability its estimated share of the rows, so a rare class
    is given only where it is the most probable.
    """

    def __init__(
        self,
        scores: Floats,
        points: Floats,
        left_out: Floats,
        classes: Integers,
        gain: float,
        flatness: float,
    ) -> None:
        """`scores` and `points` are a sample of all rows; `left_out` and `classes`, of the labels.

        `gain` is what weighing added to the likelihood, and `flatness` the chance that flat
        boundaries suit the classes.
        """
        count = scores.shape[1]
        self.means = scores.mean(axis=0)
        # Unlike the labels' own shares, these hold however the labelled rows were chosen.
        sizes = len(classes) * (self.means + 1 / count) - recipe.DISCOUNTED_LABELS
        shares = np.maximum(sizes, recipe.LEAST_CLASS_LABELS)
        self.shares = shares / shares.sum()
        variances = np.maximum(self.shares * (1 - self.shares), 1e-9)
        self.slopes = recipe.SLOPE * (count / 2) ** recipe.SLOPE_CLASS_POWER / variances

        rises = self._bent(scores - self.means)
        log_sharpness = self._log_sharpness(rises, self._bent(left_out), classes)
        optimism = recipe.OPTIMISM * np.tanh(gain / recipe.OVERFITTED_GAIN)
        self.sharpness = np.exp(log_sharpness - optimism)
        logits = self.sharpness * rises
        soft_labels = softmax(recipe.SOFT_LABEL_SHARPNESS * logits + np.log(self.shares))
        self.discriminant = Discriminant(points, soft_labels)
        self.discriminant_weight = flatness * recipe.DISCRIMINANT_WEIGHT
        self.discriminant_weight *= len(classes) ** recipe.DISCRIMINANT_LABEL_POWER
        self.offsets = self._offsets(logits + self.discriminant_weight * self.discriminant(points))

    def __call__(self, rises: Floats, points: Floats) -> Floats:
        """`rises` are scores less `means`."""
        logits = self.sharpness * self._bent(rises)
        return softmax(logits + self.discriminant_weight * self.discriminant(points) + self.offsets)

    def _bent(self, rises: Floats) -> Floats:
        return np.arcsinh(rises * self.slopes)

    def _log_sharpness(self, rises: Floats, left_out: Floats, classes: Integers) -> float:
        """Its posterior mean, by how well each label is predicted from the others."""
        # A few labels of a rare class are the likeliest to look alike by chance.
        evenness = -(self.shares @ np.log(self.shares)) / np.log(max(len(self.shares), 2))
        expected = recipe.UNEVEN_BLUNTNESS * (evenness - 1) / np.sqrt(len(classes))
        log_chances = -np.square((_LOG_SHARPNESSES - expected) / recipe.SHARPNESS_WIDTH) / 2
        testable = np.flatnonzero(np.bincount(classes)[classes] > 1)
        left_out, classes = left_out[testable], classes[testable]
        for place, sharpness in enumerate(np.exp(_LOG_SHARPNESSES)):
            probabilities = softmax(sharpness * left_out + self._offsets(sharpness * rises))
            own = probabilities[np.arange(len(classes)), classes] + _WRONG_LABELS / len(self.shares)
            log_chances[place] += recipe.LEFT_OUT_POWER * np.log(own).sum()
        return float(softmax(log_chances) @ _LOG_SHARPNESSES)

    def _offsets(self, logits: Floats) -> Floats:
        """Sinkhorn's iteration."""
        odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), _LEAST_LOGIT))
        factors = self.shares
        for _ in range(_OFFSET_ROUNDS):
            factors = self.shares * len(odds) / (1 / (odds @ factors) @ odds)
        return np.log(factors)


class Discriminant:
    """Gaussian classes with one shared covariance, which is shrunk towards a sphere.

    A few labels cannot estimate a covariance, but all the rows can once each has a soft label.
    """

    def __init__(self, points: Floats, soft_labels: Floats) -> None:
        sizes, width = soft_labels.sum(axis=0) + 1e-4, points.shape[1]
        means = points.T @ soft_labels / sizes
        within = (points.T @ points - (means * sizes) @ means.T) / len(points)
        shrinkage = recipe.DISCRIMINANT_SHRINKAGE + recipe.DISCRIMINANT_SHRINKAGE_PER_AXIS * width
        # The floor is for classes that are single points, with no spread but round-off.
        within += shrinkage * max(within.trace(), 1e-3) / width * np.eye(width)
        self.slopes = np.linalg.solve(within, means)
        self.offsets = np.log(sizes) - (means * self.slopes).sum(axis=0) / 2

    def __call__(self, points: Floats) -> Floats:
        return softmax(points @ self.slopes + self.offsets)


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True, initial=-np.inf))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers
