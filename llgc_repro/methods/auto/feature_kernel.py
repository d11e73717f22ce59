"""Covariance from the coordinates themselves, which holds where the graph says little."""

import numpy as np

from llgc_repro.arrays import Floats, Integers
from llgc_repro.compiled import jit
from llgc_repro.numerics.blocks import CACHED_CELLS, in_blocks


class FeatureKernel:
    """(‖x‖₁ + ‖y‖₁ - ‖x - y‖₁) / 2, scaled to a mean variance of `variance`.

    It is the covariance of a sum of random walks, one along each coordinate: it has no bandwidth,
    and does not fade far from the labels.
    """

    def __init__(self, points: Floats, variance: float) -> None:
        self.points = points
        self.factor = variance / (np.abs(points).sum(axis=1).mean() or 1)

    def among(self, rows: Integers) -> Floats:
        chosen = self.points[rows]
        return self.factor * _overlaps(chosen, chosen.T.copy())

    def times(self, rows: Integers, coefficients: Floats) -> Floats:
        chosen, scaled = self.points[rows].T.copy(), self.factor * coefficients
        blocks = in_blocks(
            "Comparing rows with the labelled ones",
            lambda some: _overlaps(self.points[some], chosen) @ scaled,
            len(self.points),
            max(2048, CACHED_CELLS // len(rows)),
        )
        return np.concatenate(blocks)


@jit
def _overlaps(points: Floats, others_by_column: Floats) -> Floats:
    overlaps = np.zeros((len(points), others_by_column.shape[1]))
    for row in range(len(points)):
        for column in range(points.shape[1]):
            value = points[row, column]
            for other in range(overlaps.shape[1]):
                theirs = others_by_column[column, other]
                overlaps[row, other] += (abs(value) + abs(theirs) - abs(value - theirs)) / 2
    return overlaps
