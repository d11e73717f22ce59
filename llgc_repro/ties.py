"""The rule for ties, which keeps round-off from choosing between equal values."""

import numpy as np

from llgc_repro.arrays import Floats, Integers

# Relative to the values compared: a distant row's scores can be 1e-18 and still right.
TIE = 1e-9
# Accuracies and mean probabilities are compared to this many decimals.
DECIMALS_COMPARED = 9
# Scores smaller than this have lost digits to underflow.
SMALLEST_SCORE = 1e-280


def first_largest(values: Floats, axis: int = -1) -> Integers:
    """Index of the earliest value along `axis` that ties with the largest."""
    largest = values.max(axis=axis, keepdims=True)
    return (values >= largest - TIE * np.abs(largest)).argmax(axis=axis)
