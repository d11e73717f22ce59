"""Checks and transformations of a table's rows, dense or sparse alike."""

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from llgc_repro.support.arrays import Floats, Integers, Matrix, dense
from llgc_repro.support.errors import InputError

# What compiled code is given: an array, or a CSR matrix's row starts, columns and values.
JitMatrix: TypeAlias = Floats | tuple[Integers, Integers, Floats]
# Squares of values up to two to this power can be summed without overflow.
LARGEST_EXPONENT = 470
# A table whose values are all smaller is scaled up, so that their differences can be squared.
SMALLEST_UNSCALED = 2**-30
# A length up to this, and down to its reciprocal, can be squared.
LARGEST_SQUARED = 1e150


def checked_matrix(given: Any, what: str) -> Matrix:
    """`given` as finite float64 with two rows or more, dense or CSR. It may share memory."""
    try:
        matrix = given if sparse.issparse(given) else np.asarray(given)
        if np.iscomplexobj(matrix):
            raise TypeError("they are complex")
        matrix = matrix.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{what} must be a table of real numbers ({error}). Encode text and fill gaps first."
        ) from None
    if matrix.ndim != 2 or matrix.shape[0] < 2 or matrix.shape[1] < 1:
        raise InputError(
            f"{what} must be a table of at least 2 rows and 1 column, not of shape {matrix.shape}."
        )
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix, copy=True)
        matrix.sum_duplicates()
    if not np.isfinite(largest_magnitude(matrix)):
        cells = sparse.coo_array(matrix)
        bad = np.isfinite(cells.data).argmin()
        raise InputError(
            f"{what} must be finite, but row {cells.row[bad]}, column {cells.col[bad]} "
            f"(counting from 0) is {cells.data[bad]}. Fill or drop such cells."
        )
    return matrix


def largest_magnitude(matrix: Matrix) -> float:
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    return float(max(values.max(initial=0), -values.min(initial=0)))


def safe_unit(*matrices: Matrix) -> float:
    """A power of two to divide by, so that squares neither overflow nor vanish. Usually 1."""
    largest = max(map(largest_magnitude, matrices))
    if largest == 0 or SMALLEST_UNSCALED < largest < 2.0**LARGEST_EXPONENT:
        return 1.0
    # Huge values shrink no more than they must, so that ordinary rows beside them survive.
    exponent = np.frexp(largest)[1] - (LARGEST_EXPONENT if largest > 1 else 0)
    return float(np.ldexp(1.0, max(exponent, np.finfo(float).minexp)))


def in_units(matrix: Matrix, unit: float) -> Matrix:
    return matrix if unit == 1 else matrix / unit


def squared_lengths(matrix: Matrix) -> Floats:
    if isinstance(matrix, np.ndarray):
        return np.einsum("ij,ij->i", matrix, matrix)
    return matrix.multiply(matrix).sum(axis=1)


def unit_rows(matrix: Matrix) -> Matrix:
    """Each row divided by its length. A zero row stays zero."""
    # First by its largest entry, so that no square overflows or vanishes.
    matrix = _divide_rows(matrix, dense(abs(matrix).max(axis=1)).ravel())
    return _divide_rows(matrix, np.sqrt(squared_lengths(matrix)))


def _divide_rows(matrix: Matrix, divisors: Floats) -> Matrix:
    divisors = np.where(divisors > 0, divisors, 1)
    if isinstance(matrix, np.ndarray):
        return np.divide(matrix, divisors[:, None], order="C")
    values = matrix.data / np.repeat(divisors, np.diff(matrix.indptr))
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape, copy=True)


def for_jit(matrix: Matrix) -> JitMatrix:
    """`matrix` in one of the two layouts that our code is compiled for."""
    if isinstance(matrix, np.ndarray):
        return np.ascontiguousarray(matrix, float)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data
