"""Step 7. Gaussian-process regression on the one-hot labels gives each row its scores.

Rasmussen and Williams (2006), sections 6.5 (least-squares classification) and 8.3.1.
"""

import numpy as np

from llgc_repro.numerics.direct import inverse_root
from llgc_repro.numerics.matrices import squared_lengths
from llgc_repro.support.arrays import Floats

# Equal rows make a covariance singular. This much more on its diagonal changes no class.
_JITTER = 1e-7


class Regression:
    """Scores are K(row, basis) @ coefficients: the "subset of regressors".

    If the basis is all the labelled rows, that is the exact K(row, labelled) (K + I)⁻¹ Y.
    """

    def __init__(self, among_basis: Floats, to_basis: Floats, targets: Floats) -> None:
        identity = np.eye(len(among_basis))
        root = inverse_root(among_basis + _JITTER * identity)
        features = to_basis @ root.T
        posterior_root = inverse_root(features.T @ features + identity)
        self.projection = (posterior_root @ root).T
        # The labels' fitted scores are influence @ influenceᵀ @ Y.
        influence = features @ posterior_root.T
        summed = influence.T @ targets
        self.coefficients = self.projection @ summed
        residuals = targets - influence @ summed
        # Each label's scores from the others alone (equation 5.12).
        self.left_out = targets - residuals / (1 - squared_lengths(influence)[:, None])
        # The share of the labels' variance that those scores explain, R².
        spread = targets.var(axis=0).sum() or 1
        self.skill = 1 - squared_lengths(targets - self.left_out).mean() / spread
