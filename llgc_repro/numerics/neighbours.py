"""Nearest rows: sorted by Euclidean distance, and the earliest row wins a tie."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count

import numpy as np

from llgc_repro.numerics.blocks import block_size, comparison_work, in_blocks, threads_for
from llgc_repro.numerics.matrices import in_units, safe_unit
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import TIE, Floats, Integers, Matrix

# The search is exact up to so many rows, and beyond that while it takes about a second.
EXACT_ROWS, EXACT_WORK = 10_000, 4e10
# An approximate search is made harder, a step at a time, until it finds this share of a sample's
# true neighbours with two standard errors to spare.
LEAST_RECALL, RECALL_ROWS, EFFORT_STEP = 0.9, 200, 1.25
_CANDIDATES_AT_ONCE = 1_024

_recalls: ContextVar[list[float] | None] = ContextVar("recalls", default=None)


def is_approximate(features: Matrix) -> bool:
    """Whether `nearest_neighbours` may miss some neighbours of these rows."""
    slow = features.shape[0] > EXACT_ROWS and comparison_work(features, features) > EXACT_WORK
    return slow and isinstance(features, np.ndarray)


def nearest_neighbours(features: Matrix, k: int) -> tuple[Integers, Floats]:
    """Each row's `k` nearest other rows (all of them, if there are fewer), and their distances."""
    k = min(k, features.shape[0] - 1)
    unit = safe_unit(features)
    features = in_units(features, unit)
    found = _approximate(features, k) if is_approximate(features) else None
    indices, squares = found or _exact(features, features, k, np.arange(features.shape[0]))
    return indices, np.sqrt(squares) * unit


@contextmanager
def measuring_recall() -> Iterator[list[float]]:
    """Yield a list, which takes the recall of each approximate search made in the block."""
    recalls: list[float] = []
    token = _recalls.set(recalls)
    try:
        yield recalls
    finally:
        _recalls.reset(token)


def nearest_among(queries: Matrix, candidates: Matrix, k: int) -> tuple[Integers, Floats]:
    """Each query's `k` nearest candidates (all of them, if there are fewer). Always exact."""
    k, unit = min(k, candidates.shape[0]), safe_unit(queries, candidates)
    none = np.full(queries.shape[0], -1)
    indices, squares = _exact(in_units(queries, unit), in_units(candidates, unit), k, none)
    return indices, np.sqrt(squares) * unit


def _approximate(features: Floats, k: int) -> tuple[Integers, Floats] | None:
    """Search as hard as `LEAST_RECALL` needs. None if no effort is enough."""
    from llgc_repro.numerics.approximate import Index  # faiss is slow to import

    index, sample = Index(features, k), sample_rows(len(features), RECALL_ROWS)
    reach = _reach(features, sample, k) * (1 + TIE)
    for steps in count(1):
        squares = index.search(sample)[1]
        # By distance, so that one of two equally near rows is as good as the other.
        recalls = np.where(np.isinf(squares[:, -1]), 1, (squares <= reach).mean(axis=1))
        if recalls.mean() - 2 * recalls.std() / np.sqrt(len(sample)) >= LEAST_RECALL:
            break
        if index.searches_every_cell:
            return None
        index.set_effort(EFFORT_STEP**steps)
    indices, squares = index.search_all()
    failed = np.flatnonzero(np.isinf(squares[:, -1]))
    if len(failed):
        indices[failed], squares[failed] = _exact(features[failed], features, k, failed)
    if (measured := _recalls.get()) is not None:
        measured.append(float(recalls.mean()))
    return indices, squares


def _reach(features: Floats, rows: Integers, k: int) -> Floats:
    """The true squared distance from a few `rows` to their `k`th neighbours, as a column."""
    from llgc_repro.numerics.distances import squared_distances

    queries = features[rows]

    def least(squares: Floats) -> Floats:  # the row itself is one of them
        return np.partition(squares, min(k, squares.shape[1] - 1))[:, : k + 1].copy()

    def least_among(block: slice) -> Floats:
        return least(squared_distances(queries, features[block]))

    found = in_blocks("Measuring recall", least_among, len(features), _CANDIDATES_AT_ONCE)
    return least(np.hstack(found)).max(axis=1, keepdims=True)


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
