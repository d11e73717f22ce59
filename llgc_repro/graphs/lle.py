"""Non-negative local reconstruction (Roweis and Saul 2000; Wang and Zhang 2008).

Row x gives its k nearest rows the coefficients w ≥ 0, summing to 1, that minimise
‖x - Σ w_j x_j‖² + ridge · trace(G) · ‖w‖², where G_jl = (x_j - x)·(x_l - x).

>>> LleGraph(k=2, symmetrise="max").build(np.array([[0.0], [1.0], [4.0]])).toarray().round(2)
array([[0., 1., 0.],
       [1., 0., 1.],
       [0., 1., 0.]])
"""

import numpy as np
from pydantic import Field

from llgc_repro.graphs.local import Coder, LocalGraph
from llgc_repro.numerics.nonnegative import nonnegative_minima
from llgc_repro.support.arrays import Floats


class LleGraph(LocalGraph):
    """Rebuilds each row as a weighted mean of its neighbours: non-negative local reconstruction."""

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
