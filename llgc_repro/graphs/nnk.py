"""Non-negative kernel regression (Shekkizhar and Ortega 2020).

With the kernel K = exp(-d² / 2σ²), row i gives its k nearest rows S the coefficients θ ≥ 0 that
minimise ½ θᵀ K_SS θ - K_Siᵀ θ. A neighbour that lies behind a nearer one gets none:

>>> NnkGraph(k=2, sigma=1).build(np.array([[0.0], [1.0], [2.0]])).toarray().round(2)
array([[0.  , 0.57, 0.  ],
       [0.57, 0.  , 0.57],
       [0.  , 0.57, 0.  ]])
"""

import numpy as np
from pydantic import Field

from llgc_repro.graphs.local import Coder, LocalGraph
from llgc_repro.graphs.rbf import gaussian, too_narrow
from llgc_repro.numerics.nonnegative import nonnegative_minima
from llgc_repro.support.arrays import Floats


class NnkGraph(LocalGraph):
    """Keeps the neighbours that lie in different directions: non-negative kernel regression."""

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
