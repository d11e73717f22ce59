"""From scores to probabilities that are right about as often as they say."""

import numpy as np

from llgc_repro.arrays import Floats
from llgc_repro.methods.auto.regression import centred, mean_range, softmax

# Fitted on the tuning tables. Scores shrink with more classes and with more dimensions.
SHARPNESS, CLASS_POWER, RANGE_POWER, SHARPNESS_LOST = 2.6, 0.75, 0.8, 1.75
# What is assumed of the error before the labels can test it, and how many labels that is worth.
USUAL_ERROR, USUAL_ERROR_LABELS = 0.7, 4


def calibrated(scores: Floats, left_out: Floats, given: Floats) -> Floats:
    """A softmax that is flatter the worse the regression predicts each label from the others.

    The error is a squared one, in which a guess scores 1. A class's only label cannot be
    predicted from the others, so it does not count.
    """
    classes = given.shape[1]
    testable = given @ given.sum(axis=0) > 1
    errors = np.square(left_out - centred(given))[testable].sum() * classes / max(classes - 1, 1)
    error = (errors + USUAL_ERROR * USUAL_ERROR_LABELS) / (testable.sum() + USUAL_ERROR_LABELS)
    sharpness = SHARPNESS * classes**CLASS_POWER * np.exp(-SHARPNESS_LOST * error)
    # The floor keeps scores that are only round-off from being blown up.
    return softmax(sharpness * scores / max(mean_range(scores), 1e-3) ** RANGE_POWER)
