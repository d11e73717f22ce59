"""Names for the kinds of array that pass between layers."""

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
