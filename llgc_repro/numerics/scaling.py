"""Put the columns of a feature matrix on one scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from llgc_repro.support.arrays import Floats, Matrix, dense
from llgc_repro.support.settings import choose

SCALES = ("minmax", "zscore", "none")

# A column whose range is this small beside its values varies by round-off alone.
_ROUND_OFF = 16 * np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False)
class Scaler:
    """x ↦ (x - shift) / spread, column by column.

    `minmax` takes the minimum and the range, `zscore` the mean and the standard deviation. A
    constant column becomes 0. Sparse features are not shifted, so they stay sparse; the distances
    between their rows are the same as if they had been.
    """

    shift: Floats | None = None
    spread: Floats | None = None

    @classmethod
    def fit(cls, features: Matrix, scale: str) -> Self:
        scale = choose("scale", scale, SCALES)
        if scale == "none":
            return cls()
        low, high = features.min(axis=0), features.max(axis=0)
        if sparse.issparse(features):
            low, high = low.toarray().ravel(), high.toarray().ravel()
        size = np.maximum(np.abs(low), np.abs(high), dtype=np.float64)
        shift, spread = low.astype(np.float64), np.subtract(high, low, dtype=np.float64)
        constant = spread <= _ROUND_OFF * size
        if scale == "zscore":
            shift, spread = _moments(features, np.where(size > 0, size, 1.0))
        return cls(None if sparse.issparse(features) else shift, np.where(constant, np.inf, spread))

    def transform(self, features: Matrix) -> Matrix:
        if self.spread is None:
            return features
        if self.shift is None:
            if isinstance(features, np.ndarray):
                return features / self.spread
            scaled = sparse.csr_array(features, dtype=np.float64, copy=True)
            scaled.data /= self.spread[scaled.indices]
            scaled.eliminate_zeros()
            return scaled
        scaled = np.subtract(dense(features), self.shift, order="C")
        scaled /= self.spread
        scaled[:, np.isinf(self.spread)] = 0.0  # not -0.0, so that equal rows have equal bytes
        return scaled


def _moments(features: Matrix, size: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and deviation, worked in units of `size` so that no square overflows."""
    rows, columns = features.shape
    if isinstance(features, np.ndarray):
        centred = features / size
        mean = centred.mean(axis=0)
        centred -= mean
        squares = np.square(centred, out=centred).sum(axis=0)
    else:
        stored = features.tocoo()
        column, values = stored.col, stored.data / size[stored.col]
        mean = np.bincount(column, values, columns) / rows
        zeros = rows - np.bincount(column, minlength=columns)
        squares = np.bincount(column, (values - mean[column]) ** 2, columns) + zeros * mean**2
    return mean * size, np.sqrt(squares / rows) * size
