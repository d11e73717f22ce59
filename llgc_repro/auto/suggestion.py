"""The rows whose labels would tell most about the rest."""

from collections.abc import Iterator

import numpy as np

import llgc_repro.auto.recipe as recipe
from llgc_repro.numerics.direct import inverse_root
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Floats, Integers, first_largest


def most_informative(
    covariance: Floats, noise: float, stakes: Floats, appeal: Floats
) -> Iterator[int]:
    """The rows of `covariance`, in turn the one whose label would remove most variance from all.

    A label on row j removes Σᵢ stakesᵢ K_ij² / (K_jj + noise), whatever its value (Cohn 1996). That
    is multiplied by the row's `appeal`. Each pick lowers K around it, which spreads a batch.
    """
    is_open = np.ones(len(covariance), dtype=bool)
    while is_open.any():
        variances = covariance.diagonal() + noise
        gains = appeal * (stakes @ covariance**2) / variances
        best = first_largest(np.where(is_open, gains, -1))
        yield int(best)
        is_open[best] = False
        covariance -= np.outer(covariance[best], covariance[best] / variances[best])


def given_labels(covariance: Floats, labelled: int, noise: float) -> Floats:
    """What is left of the covariance of the first rows, once the last `labelled` have labels."""
    if not labelled:
        return covariance
    root = inverse_root(covariance[-labelled:, -labelled:] + noise * np.eye(labelled))
    explained = covariance[:-labelled, -labelled:] @ root.T
    return covariance[:-labelled, :-labelled] - explained @ explained.T


def doubts(probabilities: Floats) -> Floats:
    """1 where the two likeliest classes tie, falling to a floor where one is certain."""
    second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
    return recipe.DOUBT_FLOOR + 1 - (first - second)


def draw(weights: Floats, count: int) -> tuple[Integers, Floats]:
    """A seeded sample in proportion to `weights`, and the weight that each row stands for."""
    if len(weights) <= count:
        return np.arange(len(weights)), weights
    steps = 1000 * count
    totals = np.cumsum(weights)
    rows = totals.searchsorted((sample_rows(steps, count) + 0.5) / steps * totals[-1])
    rows, times = np.unique(rows, return_counts=True)
    return rows, times.astype(float)
