"""The space in which `auto` judges what is near. No label has a part in it."""

import numpy as np

from llgc_repro.arrays import Floats, Integers, Matrix
from llgc_repro.methods.auto.columns import fit_columns
from llgc_repro.methods.auto.recipe import Recipe
from llgc_repro.numerics.neighbours import nearest_neighbours
from llgc_repro.numerics.samples import sample_rows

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
        sample -= self.centre
        self.whitening: Floats = np.eye(len(self.centre))
        discreteness = recipe.discreteness_weight * np.square([*map(_chance_of_tie, sample.T)])
        k = recipe.neighbours_among(len(sample))
        for _ in range(recipe.whitening_rounds):  # a better space finds better neighbours
            neighbours, _ = nearest_neighbours(sample @ self.whitening, k)
            self.whitening = _whitening(sample, neighbours, discreteness)

    def embed(self, features: Matrix) -> Floats:
        coordinates = self.columns.transform(features)
        coordinates -= self.centre
        return coordinates @ self.whitening


def _whitening(sample: Floats, neighbours: Integers, discreteness: Floats) -> Floats:
    width = sample.shape[1]
    steps = (sample[neighbours] - sample[:, None]).reshape(-1, width)
    covariance, variances = steps.T @ steps, sample.var(axis=0)
    # Neighbours agree on a yes/no column whether or not it bears on the class, and it would cut
    # the graph in two. So such a column is given the steps that a continuous one would have.
    covariance += np.diag(discreteness * variances * covariance.trace() / (variances.sum() or 1))
    spreads, axes = np.linalg.eigh(covariance)
    return axes / np.sqrt(spreads / (spreads.mean() or 1) + SHRINKAGE_PER_COLUMN * width) @ axes.T


def _chance_of_tie(column: Floats) -> float:
    return float(np.square(np.unique_counts(column).counts / len(column)).sum())
