"""The Gaussian graph of classic LLGC (Zhou et al. 2003): W_ij = exp(-d_ij² / 2σ²), W_ii = 0.

>>> RbfGraph(sigma=1).build(np.array([[0.0], [1.0], [3.0]])).round(2)
array([[0.  , 0.61, 0.01],
       [0.61, 0.  , 0.14],
       [0.01, 0.14, 0.  ]])
"""

import numpy as np
from pydantic import Field

from llgc_repro.graphs.base import Graph
from llgc_repro.numerics.blocks import CACHED_CELLS
from llgc_repro.numerics.distances import squared_distances
from llgc_repro.numerics.matrices import LARGEST_SQUARED, in_units, safe_unit
from llgc_repro.support.arrays import Floats, Matrix
from llgc_repro.support.errors import InputError
from llgc_repro.support.limits import require_memory

# The weights and a propagation's working copies, at 8 bytes each.
BYTES_PER_PAIR = 40


class RbfGraph(Graph):
    """Joins all rows, with the weight exp(-d² / 2σ²) at distance d: classic LLGC."""

    sigma: float | None = Field(None, gt=0, description="The width σ; by default, from the data")
    neighbours: int = Field(
        10, ge=1, description="The default σ comes from the distance to this nearest row"
    )
    width: float = Field(
        1 / 3, gt=0, description="The default σ, as a share of the mean distance to that row"
    )

    def check_size(self, rows: int, columns: int) -> None:
        require_memory(
            BYTES_PER_PAIR * rows**2,
            f"the `rbf` graph of {rows:,} rows",
            "Use `knn` or `auto`, whose graphs are sparse.",
        )

    def build(self, features: Matrix) -> Matrix:
        self.check_size(*features.shape)
        unit = safe_unit(features)
        features = in_units(features, unit)
        squares = self._squared_distances(features)
        np.fill_diagonal(squares, np.inf)
        sigma = self.sigma / unit if self.sigma else self.width * self._reach(squares)
        weights = gaussian(squares, sigma)
        # A few pairs of equal rows, which any width joins, do not make a graph.
        joined = weights.max(axis=1) >= np.finfo(float).tiny
        if joined.mean() < 0.5 and np.isin(weights[joined], (0, 1)).all():
            raise too_narrow(self.sigma, self.width)
        return weights

    def _squared_distances(self, features: Matrix) -> Floats:
        return squared_distances(features, features)

    def _reach(self, squares: Floats) -> float:
        """Mean distance to the chosen neighbour or, if that is 0, to the nearest unequal row."""
        place = min(self.neighbours, len(squares) - 1) - 1
        blocks = np.array_split(squares, 1 + squares.size // CACHED_CELLS)
        reach = np.concatenate([np.sqrt(np.partition(each, place)[:, place]) for each in blocks])
        if not reach.any():
            reach = np.sqrt([row.min(where=row > 0, initial=np.inf) for row in squares])
        return float(reach.mean())


def gaussian(squares: Floats, sigma: float) -> Floats:
    """exp(-d² / 2σ²), written over the squared distances d²."""
    sigma = min(max(sigma, 1 / LARGEST_SQUARED), LARGEST_SQUARED)
    with np.errstate(over="ignore"):
        squares *= -0.5 / sigma**2
    return np.exp(squares, out=squares)


def too_narrow(sigma: float | None, width: float) -> InputError:
    setting = f"sigma: {sigma:g}" if sigma else f"width: {width:g}"
    return InputError(
        f"{setting} is so small for these rows that every weight between them is zero. "
        "Raise it, or leave it out to take it from the data."
    )
