"""Nearest rows: sorted by Euclidean distance, and the earliest row wins a tie."""

import numpy as np

from llgc_repro.arrays import Floats, Integers, Matrix
from llgc_repro.graphs.blocks import block_size, in_blocks
from llgc_repro.graphs.distances import Distances, squared_distances
from llgc_repro.graphs.edges import neighbour_weights
from llgc_repro.graphs.rows import in_units, safe_unit

__all__ = [
    "is_approximate",
    "nearest_among",
    "nearest_neighbours",
    "neighbour_weights",
    "squared_distances",
]

MOST_EXACT_ROWS = 20_000


def is_approximate(features: Matrix) -> bool:
    """Whether `nearest_neighbours` may miss some neighbours of these rows."""
    return isinstance(features, np.ndarray) and len(features) > MOST_EXACT_ROWS


def nearest_neighbours(features: Matrix, k: int) -> tuple[Integers, Floats]:
    """Each row's `k` nearest other rows (all of them, if there are fewer), and their distances."""
    k = min(k, features.shape[0] - 1)
    return _exact(features, features, k, skip_own=True)


def nearest_among(queries: Matrix, candidates: Matrix, k: int) -> tuple[Integers, Floats]:
    """Each query's `k` nearest candidates (all of them, if there are fewer). Always exact."""
    return _exact(queries, candidates, min(k, candidates.shape[0]), skip_own=False)


def _exact(queries: Matrix, candidates: Matrix, k: int, skip_own: bool) -> tuple[Integers, Floats]:
    unit = safe_unit(queries, candidates)
    distances = Distances(in_units(queries, unit), in_units(candidates, unit))
    found = in_blocks(
        "Finding neighbours",
        lambda rows: distances.nearest(rows, k, skip_own),
        queries.shape[0],
        block_size(*candidates.shape),
    )
    indices, squares = map(np.concatenate, zip(*found, strict=True))
    return indices, np.sqrt(squares) * unit
