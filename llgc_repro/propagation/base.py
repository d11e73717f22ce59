"""What every propagation is: typed settings, and a way from weights and labels to scores."""

from abc import abstractmethod
from typing import Protocol

import numpy as np

from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.settings import Settings


class PreparedPropagation(Protocol):
    """A propagation on one graph, factorised and ready for any labels."""

    def scores(self, rows: Integers, one_hot: Floats) -> Floats:
        """Non-negative scores, rows × classes. A row that it cannot decide is all zero."""


class Propagation(Settings):
    @abstractmethod
    def prepare(self, weights: Matrix) -> PreparedPropagation:
        """Do all the work that needs no label, in the way that is quickest for one solve."""

    def prepare_for_many(self, weights: Matrix, solves: int) -> PreparedPropagation | None:
        """Do it again in another way, if that makes this many solves quicker in all."""
        return None


def normalise_class_mass(scores: Floats, rows: Integers, one_hot: Floats) -> Floats:
    """Scale each class's total probability over the unlabelled rows to its share of the labels.

    Shares are counted from the given labels, plus one a class. Rows of zeros stay so.
    """
    totals = scores.sum(axis=1, keepdims=True)
    probabilities = scores / np.where(totals > 0, totals, 1)
    mass = np.delete(probabilities, rows, axis=0).sum(axis=0)
    scaled = probabilities / np.where(mass > 0, mass, 1) * (one_hot.sum(axis=0) + 1)
    scaled[rows] = probabilities[rows]
    return scaled
