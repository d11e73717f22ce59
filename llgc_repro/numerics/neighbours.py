"""Nearest rows: sorted by Euclidean distance, and the earliest row wins a tie."""

import numpy as np

from llgc_repro.numerics.blocks import block_size, comparison_work, in_blocks, threads_for
from llgc_repro.numerics.matrices import in_units, safe_unit
from llgc_repro.support.arrays import Floats, Integers, Matrix

# The search is exact up to so many rows, and beyond that while it takes about a second.
EXACT_ROWS, EXACT_WORK = 10_000, 4e10


def is_approximate(features: Matrix) -> bool:
    """Whether `nearest_neighbours` may miss some neighbours of these rows."""
    slow = features.shape[0] > EXACT_ROWS and comparison_work(features, features) > EXACT_WORK
    return slow and isinstance(features, np.ndarray)


def nearest_neighbours(features: Matrix, k: int) -> tuple[Integers, Floats]:
    """Each row's `k` nearest other rows (all of them, if there are fewer), and their distances."""
    k = min(k, features.shape[0] - 1)
    unit = safe_unit(features)
    features = in_units(features, unit)
    if not is_approximate(features):
        indices, squares = _exact(features, features, k, np.arange(features.shape[0]))
        return indices, np.sqrt(squares) * unit

    from llgc_repro.numerics.approximate import approximate_neighbours  # it loads faiss

    indices, squares = approximate_neighbours(features, k)
    failed = np.flatnonzero(np.isinf(squares[:, -1]))
    if len(failed):
        indices[failed], squares[failed] = _exact(features[failed], features, k, failed)
    return indices, np.sqrt(squares) * unit


def nearest_among(queries: Matrix, candidates: Matrix, k: int) -> tuple[Integers, Floats]:
    """Each query's `k` nearest candidates (all of them, if there are fewer). Always exact."""
    k, unit = min(k, candidates.shape[0]), safe_unit(queries, candidates)
    none = np.full(queries.shape[0], -1)
    indices, squares = _exact(in_units(queries, unit), in_units(candidates, unit), k, none)
    return indices, np.sqrt(squares) * unit


def _exact(
    queries: Matrix, candidates: Matrix, k: int, barred: Integers
) -> tuple[Integers, Floats]:
    from llgc_repro.numerics.distances import Distances  # Numba is slow to import

    distances = Distances(queries, candidates)
    with threads_for(queries, candidates):
        found = in_blocks(
            "Finding neighbours",
            lambda rows: distances.nearest(rows, k, barred[rows]),
            queries.shape[0],
            block_size(*candidates.shape),
        )
    indices, squares = map(np.concatenate, zip(*found, strict=True))
    return indices, squares
