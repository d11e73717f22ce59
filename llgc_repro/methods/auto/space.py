"""The space in which `auto` judges what is near. No label has a part in it."""

import numpy as np

from llgc_repro.arrays import Floats, Integers, Matrix
from llgc_repro.graphs.neighbours import nearest_neighbours
from llgc_repro.methods.auto.columns import fit_columns
from llgc_repro.methods.auto.recipe import Recipe
from llgc_repro.methods.auto.rows import sample_rows

WHITENING_ROWS = 2000
SHRINKAGE_PER_COLUMN = 0.01


class Space:
    """x ↦ (C + sI)^-½ (columns(x) - centre), C being the covariance of steps between neighbours.

    Neighbours mostly share a class, so C estimates the spread within classes. Whitening by it
    shrinks the directions in which a class varies, and leaves those that part one from another.
    """

    def __init__(self, features: Matrix, recipe: Recipe) -> None:
        self.columns = fit_columns(features, recipe.rank_weight)
        sample = self.columns.transform(features[sample_rows(features.shape[0], WHITENING_ROWS)])
        self.centre = sample.mean(axis=0)
        self.whitening: Floats = np.eye(len(self.centre))
        for _ in range(recipe.whitening_rounds):  # a better space finds better neighbours
            k = recipe.neighbours_among(len(sample))
            self.whitening = _whitening(sample, nearest_neighbours(sample @ self.whitening, k)[0])

    def embed(self, features: Matrix) -> Floats:
        coordinates = self.columns.transform(features)
        coordinates -= self.centre
        return coordinates @ self.whitening


def _whitening(sample: Floats, neighbours: Integers) -> Floats:
    width = sample.shape[1]
    steps = (sample[neighbours] - sample[:, None]).reshape(-1, width)
    variances, axes = np.linalg.eigh(steps.T @ steps)
    relative = variances / (variances.mean() or 1)
    return axes / np.sqrt(relative + SHRINKAGE_PER_COLUMN * width) @ axes.T
