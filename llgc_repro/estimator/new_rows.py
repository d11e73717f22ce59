"""How rows that were not fitted are joined to those that were."""

import numpy as np
from scipy import sparse

from llgc_repro.arrays import Matrix
from llgc_repro.numerics.neighbours import nearest_among

NEIGHBOURS_OF_A_NEW_ROW = 7


def inverse_square_weights(new: Matrix, fitted: Matrix) -> sparse.csr_array:
    """Relative to the nearest row's, so that they are finite however near or far that is."""
    nearest, distances = nearest_among(new, fitted, NEIGHBOURS_OF_A_NEW_ROW)
    farther = distances > distances[:, :1]
    weights = np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=farther)
    ends = np.arange(len(nearest) + 1) * nearest.shape[1]
    shape = len(nearest), fitted.shape[0]
    return sparse.csr_array((weights.ravel() ** 2, nearest.ravel(), ends), shape)
