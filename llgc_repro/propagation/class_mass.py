"""Class-mass normalisation (Zhu et al. 2003), which stops one class from taking every row."""

import numpy as np

from llgc_repro.arrays import Floats, Integers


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
