"""Dense symmetric positive definite matrices. Each function may overwrite the one it is given."""

import numpy as np
from scipy.linalg import lapack

from llgc_repro.arrays import Floats


def cholesky(matrix: Floats) -> Floats:
    """The lower triangular L with LLᵀ = matrix."""
    # The transpose is the same matrix in Fortran order, which LAPACK factorises in place.
    factor, failed_row = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed_row:
        raise np.linalg.LinAlgError("the linear system is singular")
    return factor


def inverse(matrix: Floats) -> Floats:
    lower, _ = lapack.dpotri(cholesky(matrix), lower=True, overwrite_c=True)
    whole = lower.T + lower
    np.fill_diagonal(whole, lower.diagonal())
    return np.ascontiguousarray(whole)


def inverse_root(matrix: Floats) -> Floats:
    """The triangular R with RᵀR = matrix⁻¹."""
    return lapack.dtrtri(cholesky(matrix), lower=True, overwrite_c=True)[0]
