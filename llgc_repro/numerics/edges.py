"""From each row's list of other rows to a symmetric sparse graph."""

import numpy as np
from scipy import sparse

from llgc_repro.arrays import Floats, Integers

# A smaller coefficient of a unit-length row is round-off, not an edge.
NEGLIGIBLE = 1e-10


def directed(targets: Integers, values: Floats) -> sparse.csr_array:
    """The matrix with `values[i]` in the columns `targets[i]` of row i. Repeated columns add."""
    rows, each = targets.shape
    starts = np.arange(rows + 1, dtype=sparse.get_index_dtype(maxval=targets.size)) * each
    cells = (values.flatten(), targets.astype(starts.dtype).ravel(), starts)
    matrix = sparse.csr_array(cells, shape=(rows, rows))
    matrix.sum_duplicates()
    return matrix


def symmetric(matrix: sparse.csr_array, rule: str) -> sparse.csr_array:
    """The `mean`, `max` or `min` of `matrix` and its transpose, with no stored zeros."""
    if rule == "mean":
        matrix = matrix * 0.5
        return matrix + matrix.T
    return matrix.maximum(matrix.T) if rule == "max" else matrix.minimum(matrix.T)


def code_weights(atoms: Integers, coefficients: Floats, rule: str) -> sparse.csr_array:
    """The graph of sparse codes: absolute coefficients, less round-off, made symmetric."""
    codes = directed(atoms, coefficients)
    codes.data = np.where(np.abs(codes.data) < NEGLIGIBLE, 0, np.abs(codes.data))
    return symmetric(codes, rule)


def neighbour_weights(
    indices: Integers, distances: Floats, *, gaussian: bool = False, mutual: bool = False
) -> sparse.csr_array:
    """The kNN graph of what `nearest_neighbours` returns.

    Row i gives its neighbour j the weight 1 or, if `gaussian`, exp(-4 d_ij² / r_i²), r_i being the
    distance to its last neighbour (Calder et al. 2020). An edge takes the larger of its two
    weights or, if `mutual`, the smaller, which is zero unless each row lists the other.
    """
    if gaussian:
        reach = distances[:, -1:]
        values = np.exp(-4 * (distances / np.where(reach > 0, reach, 1)) ** 2)
    else:
        values = np.ones(indices.shape)
    return symmetric(directed(indices, values), "min" if mutual else "max")
