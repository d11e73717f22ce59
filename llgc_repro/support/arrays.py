"""Names for the kinds of array that pass between layers, and the rule for ties in them."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.floating]
Integers: TypeAlias = NDArray[np.integer]
Flags: TypeAlias = NDArray[np.bool_]
# Features (a row each) or graph weights: finite float64, dense or CSR.
Matrix: TypeAlias = Floats | sparse.csr_array


def dense(matrix: Matrix) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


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
