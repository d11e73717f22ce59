"""The rows whose labels would tell most about the rest."""

from collections.abc import Iterator

import numpy as np

from llgc_repro.arrays import Integers
from llgc_repro.methods.auto.regression import Model
from llgc_repro.ties import first_largest


def most_informative(
    model: Model, candidates: Integers, copies: Integers, labelled: Integers
) -> Iterator[int]:
    """Unlabelled `candidates`, in turn the one whose label would remove most variance from all.

    A label on row j removes Σᵢ copiesᵢ K_ij² / (K_jj + noise), whatever its value, K being the
    covariance that the labels so far have left (Cohn 1996).
    """
    size = len(candidates)
    joint = model.among(np.append(candidates, labelled))
    known, across = joint[size:, size:] + model.noise * np.eye(len(labelled)), joint[size:, :size]
    covariance = joint[:size, :size] - across.T @ np.linalg.solve(known, across)
    is_open = ~np.isin(candidates, labelled)
    while is_open.any():
        variances = covariance.diagonal() + model.noise
        best = first_largest(np.where(is_open, copies @ covariance**2 / variances, -1))
        yield int(candidates[best])
        is_open[best] = False
        covariance -= np.outer(covariance[best], covariance[best] / variances[best])
