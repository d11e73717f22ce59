"""The Gaussian graph of classic LLGC (Zhou et al. 2003)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from llgc_repro.errors import InputError
from llgc_repro.graphs.base import Graph
from llgc_repro.limits import require_memory

if TYPE_CHECKING:
    from llgc_repro.arrays import Floats, Matrix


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
            4 * 8 * rows**2,  # the weights, and a propagation's working copies
            f"the `rbf` graph of {rows:,} rows",
            "Use `knn` or `auto`, whose graphs are sparse.",
        )

    def build(self, features: Matrix) -> Matrix:
        import numpy as np

        from llgc_repro.numerics.matrices import in_units, safe_unit

        self.check_size(*features.shape)
        unit = safe_unit(features)
        features = in_units(features, unit)
        weights = self._squared_distances(features)
        np.fill_diagonal(weights, np.inf)
        sigma = self.sigma / unit if self.sigma else self.width * self._reach(weights)
        with np.errstate(over="ignore"):
            weights *= -0.5 / min(max(sigma, 1e-150), 1e150) ** 2
        np.exp(weights, out=weights)
        # A few pairs of equal rows, which any width joins, do not make a graph.
        joined = weights.max(axis=1) >= np.finfo(float).tiny
        if joined.mean() < 0.5 and np.isin(weights[joined], (0, 1)).all():
            setting = "sigma" if self.sigma else "width"
            raise InputError(
                f"{setting}: {getattr(self, setting):g} is so small for these rows that every "
                "weight between them is zero. Raise it, or leave it out to take it from the data."
            )
        return weights

    def _squared_distances(self, features: Matrix) -> Floats:
        from llgc_repro.numerics.distances import squared_distances

        return squared_distances(features, features)

    def _reach(self, squares: Floats) -> float:
        """Mean distance to the chosen neighbour or, if that is 0, to the nearest unequal row."""
        import numpy as np

        place = min(self.neighbours, len(squares) - 1) - 1
        blocks = np.array_split(squares, 1 + squares.size // 2**16)
        reach = np.concatenate([np.sqrt(np.partition(each, place)[:, place]) for each in blocks])
        if not reach.any():
            reach = np.sqrt([row.min(where=row > 0, initial=np.inf) for row in squares])
        return float(reach.mean())
