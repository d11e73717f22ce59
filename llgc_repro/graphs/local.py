"""`nnk` and `lle`: each row is a non-negative sum of its k nearest rows.

A copy would explain a row completely, and cut the two off from all others. So only the first of
equal rows is coded, over rows unequal to it, and each later copy is joined to that first one.
"""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from pydantic import Field

from llgc_repro.graphs.base import Graph, Symmetrise, require_edges
from llgc_repro.graphs.rbf import gaussian, too_narrow
from llgc_repro.numerics.blocks import CACHED_CELLS, in_blocks
from llgc_repro.numerics.distances import squares_among
from llgc_repro.numerics.matrices import for_jit, in_units, safe_unit
from llgc_repro.numerics.neighbours import nearest_neighbours
from llgc_repro.numerics.nonnegative import nonnegative_minima
from llgc_repro.numerics.samples import distinct_rows
from llgc_repro.numerics.structure import directed, symmetric
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.limits import require_memory

# From the squared distances to some rows' neighbours (rows × k), and among those neighbours
# (rows × k × k), to the neighbours' coefficients (rows × k).
Coder = Callable[[Floats, Floats], Floats]
# The k × k arrays that coding one row holds at once, at 8 bytes a cell.
BYTES_PER_PAIR = 40


class LocalGraph(Graph):
    k: int = Field(10, ge=1, description="Nearest rows from which each row's edges are chosen")
    symmetrise: Symmetrise = "mean"

    def check_size(self, rows: int, columns: int) -> None:
        k = min(self.k, rows - 1)
        require_edges(rows * k, "k")
        require_memory(BYTES_PER_PAIR * k**2, f"comparing {k:,} neighbours", "Lower `k`.")

    def build(self, features: Matrix) -> Matrix:
        self.check_size(*features.shape)
        firsts, set_of = distinct_rows(features)
        k = max(1, min(self.k, len(firsts) - 1))
        atoms = np.repeat(firsts[set_of, None], k, axis=1)
        coefficients = np.zeros(atoms.shape)
        coefficients[firsts[set_of] != np.arange(len(set_of)), 0] = 1
        if len(firsts) > 1:
            neighbours, coefficients[firsts] = self._codes(features[firsts])
            atoms[firsts] = firsts[neighbours]
        return symmetric(directed(atoms, coefficients), self.symmetrise)

    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        unit = safe_unit(features)
        features = in_units(features, unit)
        neighbours, distances = nearest_neighbours(features, self.k)
        coder, table = self._coder(distances, unit), for_jit(features)

        def code(rows: slice) -> Floats:
            return coder(distances[rows] ** 2, squares_among(table, neighbours[rows]))

        size, k = neighbours.shape
        coded = in_blocks("Weighing neighbours", code, size, max(1, CACHED_CELLS // k**2))
        return neighbours, np.concatenate(coded)

    @abstractmethod
    def _coder(self, distances: Floats, unit: float) -> Coder:
        """The coder for a table whose `distances` to its neighbours are in `unit`s."""


class NnkGraph(LocalGraph):
    """Keeps the neighbours that lie in different directions: non-negative kernel regression.

    With the kernel K = exp(-d² / 2σ²), row i gives its k nearest rows S the coefficients θ ≥ 0
    that minimise ½ θᵀ K_SS θ - K_Siᵀ θ (Shekkizhar and Ortega 2020).
    A neighbour that lies behind a nearer one gets none:

    >>> NnkGraph(k=2, sigma=1).build(np.array([[0.0], [1.0], [2.0]])).toarray().round(2)
    array([[0.  , 0.57, 0.  ],
           [0.57, 0.  , 0.57],
           [0.  , 0.57, 0.  ]])
    """

    sigma: float | None = Field(None, gt=0, description="The width σ; by default, from the data")
    width: float = Field(
        1 / 3, gt=0, description="The default σ, as a share of the mean distance to the k-th row"
    )

    def _coder(self, distances: Floats, unit: float) -> Coder:
        sigma = self.sigma / unit if self.sigma else self.width * distances[:, -1].mean()
        if gaussian(distances[:, 0] ** 2, sigma).max() < np.finfo(float).tiny:
            raise too_narrow(self.sigma, self.width)
        return lambda to_row, among: nonnegative_minima(
            gaussian(among, sigma), gaussian(to_row, sigma)
        )


class LleGraph(LocalGraph):
    """Rebuilds each row as a weighted mean of its neighbours: non-negative local reconstruction.

    Row x gives its k nearest rows the coefficients w ≥ 0, summing to 1, that minimise
    ‖x - Σ w_j x_j‖² + ridge · trace(G) · ‖w‖², where G_jl = (x_j - x)·(x_l - x)
    (Roweis and Saul 2000; Wang and Zhang 2008).

    >>> LleGraph(k=2, symmetrise="max").build(np.array([[0.0], [1.0], [4.0]])).toarray().round(2)
    array([[0., 1., 0.],
           [1., 0., 1.],
           [0., 1., 0.]])
    """

    ridge: float = Field(
        1e-3, ge=1e-9, le=1e3, description="Spreads the weight where many means rebuild a row"
    )

    def _coder(self, distances: Floats, unit: float) -> Coder:
        return self._reconstruct

    def _reconstruct(self, to_row: Floats, among: Floats) -> Floats:
        grams = (to_row[:, :, None] + to_row[:, None, :] - among) / 2
        traces = to_row.sum(axis=1)
        grams /= np.where(traces > 0, traces, 1)[:, None, None]
        grams += self.ridge * np.eye(to_row.shape[1])
        # The v ≥ 0 that minimises ½ vᵀGv - Σv is a multiple of the w that minimises wᵀGw.
        multiples = nonnegative_minima(grams, np.ones(to_row.shape))
        return multiples / multiples.sum(axis=1, keepdims=True)
