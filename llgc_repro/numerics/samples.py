"""Choices of rows: the distinct ones, and a sample that keeps costs fixed on a large table."""

from itertools import pairwise

import numpy as np

from llgc_repro.support.arrays import Floats, Integers, Matrix

_ROUND_OFF = 1e-12


def distinct_rows(features: Matrix) -> tuple[Integers, Integers]:
    """The first row of each set of equal rows, and the number of each row's set."""
    if isinstance(features, np.ndarray):
        contents = ((row + 0.0).tobytes() for row in features)  # adding 0.0 turns -0.0 into it
    else:
        cells = features.sorted_indices()
        cells.eliminate_zeros()
        contents = (
            cells.indices[start:end].tobytes() + cells.data[start:end].tobytes()
            for start, end in pairwise(cells.indptr)
        )
    # A 64-bit hash stands for the row, so that the table is not held twice.
    hashes = np.fromiter(map(hash, contents), np.int64)
    _, firsts, sets = np.unique(hashes, return_index=True, return_inverse=True)
    return np.unique(firsts[sets], return_inverse=True)


def sample_rows(size: int, most: int) -> Integers:
    """All of `size` rows if they are few, or else a seeded one from each of `most` stretches."""
    bounds = np.linspace(0, size, min(size, most) + 1).round().astype(int)
    return np.random.default_rng(0).integers(bounds[:-1], bounds[1:])


def distinct_points(points: Floats) -> Integers:
    """The first of each set of computed points, of a size near 1, that only round-off parts."""
    prints = points @ np.random.default_rng(0).normal(size=points.shape[1])
    return np.unique(first_equals(prints, _ROUND_OFF))


def first_equals(values: Floats, round_off: float) -> Integers:
    """For each value, the place of the first from which only `round_off` parts it."""
    order = np.argsort(values)
    is_start = np.diff(values[order], prepend=-np.inf) > round_off
    firsts = np.empty_like(order)
    firsts[order] = np.minimum.reduceat(order, np.flatnonzero(is_start))[is_start.cumsum() - 1]
    return firsts
