"""The few directions that hold most of a table's variance."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from llgc_repro.support.arrays import Floats, Matrix

STEPS = 3
# An axis with less than this share of the first one's variance is round-off.
NEGLIGIBLE = 1e-9


def principal_axes(rows: Matrix, count: int) -> tuple[Floats, Floats]:
    """Columns × at most `count` axes, and the variance along each, largest first.

    The rows are only multiplied, so sparse ones stay sparse.
    """
    size, columns = rows.shape

    def times_covariance(axes: Floats) -> Floats:
        scores = rows @ axes
        return rows.T @ (scores - scores.mean(axis=0)) / size

    return leading_eigenvectors(times_covariance, columns, min(count, size))


def leading_eigenvectors(
    times_matrix: Callable[[Floats], Floats], size: int, count: int
) -> tuple[Floats, Floats]:
    """Those of a positive semi-definite matrix, with their eigenvalues, by subspace iteration.

    They are exact if `count` is its rank or more. Otherwise their span is near the true one and,
    unlike it, is well defined where eigenvalues tie.
    """
    if count >= size:
        axes = np.eye(size)
    else:
        axes = np.random.default_rng(0).standard_normal((size, count))
        for _ in range(STEPS):
            axes = linalg.qr(times_matrix(axes), mode="economic", check_finite=False)[0]
    values, rotation = np.linalg.eigh(axes.T @ times_matrix(axes))
    kept = np.flatnonzero(values > max(NEGLIGIBLE * values[-1], 0))[::-1]
    return axes @ rotation[:, kept], values[kept]
