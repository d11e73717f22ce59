"""Step 4. The neighbour graph, among a sample of the points, of which the others are mixtures."""

import numpy as np
from scipy import sparse

import llgc_repro.auto.recipe as recipe
from llgc_repro.auto.space import neighbour_count
from llgc_repro.numerics.direct import inverse
from llgc_repro.numerics.nearest_few import nearest_few
from llgc_repro.numerics.samples import distinct_points, sample_rows
from llgc_repro.numerics.structure import components, normalise
from llgc_repro.support.arrays import Floats, Integers
from llgc_repro.support.threads import in_threads

_ROUND_OFF = 1e-12


class Anchors:
    def __init__(self, points: Floats) -> None:
        self.distinct = distinct_points(points)
        wanted = max(len(self.distinct) // recipe.ROWS_PER_ANCHOR, recipe.ANCHORS)
        count = min(wanted, recipe.SAMPLED_ROWS)
        self.points = points[self.distinct[sample_rows(len(self.distinct), count)]]

    def nearest(self, points: Floats) -> tuple[Integers, Floats]:
        """Each point's nearest anchors, and their squared distances."""
        return nearest_few(points, self.points, neighbour_count(len(self.points)) + 1)

    def shares(self, nearest: Integers, squares: Floats) -> sparse.csr_array:
        """Points × anchors, each row summing to 1."""
        weights = _gaussian(squares)
        weights /= weights.sum(axis=1, keepdims=True)
        cells = weights.ravel(), nearest.ravel(), np.arange(len(nearest) + 1) * nearest.shape[1]
        return sparse.csr_array(cells, shape=(len(nearest), len(self.points)))

    def graph(self, nearest: Integers, squares: Floats) -> sparse.csr_array:
        """Each distinct point joins its nearest anchor to its other ones."""
        nearest, weights = nearest[self.distinct], _gaussian(squares[self.distinct])
        starts = np.repeat(nearest[:, 0], nearest.shape[1] - 1)
        edges = weights[:, 1:].ravel(), (starts, nearest[:, 1:].ravel())
        one_way = sparse.csr_array(edges, shape=(len(self.points),) * 2)
        return one_way + one_way.T


class AnchorGraph:
    """What the regression needs of the graph: its kernels, and which anchors it joins."""

    def __init__(self, weights: sparse.csr_array, masses: Floats) -> None:
        self.components = components(weights)
        coupling = normalise(weights)[0]
        alphas = list(recipe.ALPHAS.values())
        kernels = in_threads(lambda alpha: diffusion_kernel(alpha * coupling, masses), alphas)
        self.kernels = dict(zip(recipe.ALPHAS, kernels, strict=True))


def diffusion_kernel(coupling: sparse.csr_array, masses: Floats) -> Floats:
    """(I - αS)⁻² as a centred correlation: the covariance of noise that LLGC has spread."""
    system = sparse.eye_array(len(masses)) - coupling
    kernel = inverse(system @ system.T.toarray())
    scales = kernel.diagonal() ** -0.5
    kernel *= scales
    kernel *= scales[:, None]
    kernel -= masses @ kernel
    kernel -= (kernel @ masses)[:, None]
    kernel /= max(kernel.diagonal().mean(), _ROUND_OFF)
    return kernel


def _gaussian(squares: Floats) -> Floats:
    """Relative to the farthest, so that no weight underflows."""
    return np.exp(-recipe.DECAY * squares / np.maximum(squares[:, -1:], _ROUND_OFF))
