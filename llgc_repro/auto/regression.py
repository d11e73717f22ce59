"""Gaussian-process regression on the one-hot labels."""

import numpy as np

from llgc_repro.numerics.direct import inverse_root
from llgc_repro.numerics.matrices import squared_lengths
from llgc_repro.support.arrays import Floats

# Equal rows make a covariance singular. This much more on its diagonal changes no class.
_JITTER = 1e-7


class Regression:
    """Scores are K(row, basis) @ coefficients: the "subset of regressors" (Wahba 1990).

    If the basis is all the labelled rows, that is the exact K(row, labelled) (K + noise I)⁻¹ Y.
    """

    def __init__(
        self, among_basis: Floats, to_basis: Floats, targets: Floats, noise: float
    ) -> None:
        identity = np.eye(len(among_basis))
        root = inverse_root(among_basis + _JITTER * noise * identity)
        features = to_basis @ root.T
        posterior_root = inverse_root(features.T @ features + noise * identity)
        # The labels' fitted scores are influence @ influenceᵀ @ Y.
        self.projection = (posterior_root @ root).T
        self.influence = features @ posterior_root.T
        summed = self.influence.T @ targets
        self.coefficients = self.projection @ summed
        leverages = squared_lengths(self.influence)[:, None]
        residuals = targets - self.influence @ summed
        self.left_out_errors = residuals / (1 - leverages)
        self.noise_variances = (residuals * targets).mean(axis=0)  # at the likeliest overall scale
        self.targets = targets

    def upper_bounds(self, to_basis: Floats, deviations: float) -> Floats:
        """The scores, plus so many of their posterior standard deviations."""
        variances = squared_lengths(to_basis @ self.projection)[:, None] * self.noise_variances
        return to_basis @ self.coefficients + deviations * np.sqrt(variances)

    def left_out(self, mean_to_basis: Floats) -> Floats:
        """Each label's scores from the others alone, less the mean that all rows then have."""
        pull_on_mean = self.influence @ (mean_to_basis @ self.projection)
        means = mean_to_basis @ self.coefficients - pull_on_mean[:, None] * self.left_out_errors
        return self.targets - self.left_out_errors - means
