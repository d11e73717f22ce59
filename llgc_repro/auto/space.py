"""Step 2. The space in which `auto` judges what is near. No label has a part in it."""

import numpy as np

import llgc_repro.auto.recipe as recipe
from llgc_repro.numerics.nearest_few import nearest_few
from llgc_repro.numerics.principal_axes import principal_axes
from llgc_repro.numerics.samples import distinct_points
from llgc_repro.numerics.structure import directed
from llgc_repro.support.arrays import Floats, Integers

_TINY = 1e-12
_LEAST_GAIN = 1e-6  # so that some axis is left where all have the same variance


class Space:
    """Principal axes, each damped by its share of noise, and whitened by the steps to neighbours.

    Neighbours mostly share a class, so those steps estimate the spread within classes. Whitening
    shrinks the directions in which a class varies, and leaves those that part one from another.
    """

    def __init__(self, sample: Floats, discreteness: Floats) -> None:
        centre = sample.mean(axis=0)
        sample = sample - centre
        column_variances = np.einsum("ij,ij->j", sample, sample) / len(sample)
        # A column has a variance of about 1, so many faint coordinates do not make a table wide.
        width = column_variances.sum()
        self.wideness = min(1, width / recipe.AXES) ** 2
        axes, variances = principal_axes(sample, recipe.AXES)
        noise = self.wideness * _noise(variances, width, *sample.shape)
        self.projection = axes * np.maximum(1 - noise / variances, _LEAST_GAIN)

        # Neighbours agree on a category whether or not it bears on the class, and it would cut the
        # graph in parts. So a discrete column is given the steps that a continuous one would have.
        allowances = discreteness * column_variances
        allowance = (axes.T * allowances) @ axes / width
        points = sample @ self.projection
        self.projection = self.projection @ _whitening(points[distinct_points(points)], allowance)

        self.origin = centre @ self.projection
        points = self._evened(sample @ self.projection)
        self.centre = points.mean(axis=0)
        self.unit = np.sqrt(points.var(axis=0).sum())

    def __call__(self, coordinates: Floats) -> Floats:
        """Points with a mean of 0 and a mean squared length of 1."""
        return (self._evened(coordinates @ self.projection - self.origin) - self.centre) / self.unit

    def _evened(self, points: Floats) -> Floats:
        """In a wide table a row's length is mostly brightness or noise, and its direction tells."""
        squares = np.einsum("ij,ij->i", points, points)[:, None]
        return points / np.maximum(squares, _TINY) ** (self.wideness / 2)


def neighbour_count(points: int) -> int:
    """Fewer in a tiny table, where ten would join every row to every other."""
    return min(max(1, points // recipe.ROWS_PER_NEIGHBOUR), recipe.NEIGHBOURS, points - 1)


def _noise(variances: Floats, total: float, rows: int, columns: int) -> float:
    """The variance that noise alone could give an axis: the edge of Marchenko and Pastur's law."""
    leading = len(variances) // 2
    level = (total - variances[:leading].sum()) / (columns - leading)
    edge = recipe.NOISE_MARGIN * level * (1 + np.sqrt(columns / rows)) ** 2
    return min(edge, variances[: recipe.UNDAMPED_AXES + 1][-1])


def _whitening(points: Floats, allowance: Floats) -> Floats:
    width = points.shape[1]
    whitening = np.eye(width)
    points = points / np.sqrt(points.var(axis=0).sum() or 1)
    for _ in range(recipe.WHITENING_ROUNDS):  # a better space finds better neighbours
        whitened = points @ whitening
        neighbours, _ = nearest_few(whitened, whitened, neighbour_count(len(points)) + 1)
        covariance = _step_covariance(points, neighbours[:, 1:])
        spreads, axes = np.linalg.eigh(covariance + allowance * covariance.trace())
        spreads = spreads / (spreads.mean() or 1) + recipe.SHRINKAGE_PER_AXIS * width
        whitening = axes / np.sqrt(spreads) @ axes.T
    return whitening


def _step_covariance(points: Floats, neighbours: Integers) -> Floats:
    """Σ (x - y)(x - y)ᵀ over each point x and its neighbours y, without forming every step."""
    adjacency = directed(neighbours, np.ones(neighbours.shape))
    adjacency = adjacency + adjacency.T
    return points.T @ (adjacency.sum(axis=1)[:, None] * points - adjacency @ points)
