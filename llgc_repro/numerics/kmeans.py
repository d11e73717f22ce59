"""K-means whose result depends on the seed alone, not on threads or the BLAS kernel.

Each start is greedy k-means++ (Arthur and Vassilvitskii 2007), then Lloyd's iteration until no row
moves. Hamerly's (2010) bounds skip the rows that cannot move, and change no result.
"""

from itertools import chain

import numpy as np

from llgc_repro.numerics.blocks import in_blocks
from llgc_repro.numerics.matrices import JitMatrix, for_jit, in_units, safe_unit
from llgc_repro.support.arrays import TIE, Floats, Integers, Matrix, first_largest
from llgc_repro.support.compiled import jit, jit_inner
from llgc_repro.support.limits import require_memory

MOST_ITERATIONS = 1_000
CELLS_WORTH_A_THREAD = 50_000
BYTES_PER_CENTRE_CELL = 32
# The relative error of a centre's squared length.
ROUND_OFF = 1e-14


def kmeans(features: Matrix, clusters: int, starts: int = 10, seed: int = 0) -> Integers:
    """Each row's cluster in the start of least inertia. Clusters are numbered by their first row.

    There are fewer than `clusters` if there are fewer distinct rows.
    """
    size, columns = features.shape
    clusters = min(clusters, size)
    require_memory(
        BYTES_PER_CENTRE_CELL * clusters * columns,
        f"K-means with K = {clusters:,}",
        "Lower `clusters`.",
    )
    rows = for_jit(in_units(features, safe_unit(features)))
    trials = 2 + int(np.log(clusters))  # for each centre, as in scikit-learn
    draws = np.random.default_rng(seed).random((starts, clusters, trials))

    def run(start: int) -> tuple[float, Integers]:
        centres = np.zeros((clusters, columns))
        found = _seed_centres(rows, size, draws[start], TIE, centres)
        cluster_of = np.full(size, -1)
        return _converge(rows, centres[:found], TIE, cluster_of), cluster_of

    def run_block(some: slice) -> list[tuple[float, Integers]]:
        return [run(start) for start in range(some.start, some.stop)]

    block = 1 if features.size > CELLS_WORTH_A_THREAD else starts
    inertias, found = zip(*chain(*in_blocks("K-means", run_block, starts, block)), strict=True)
    best = found[first_largest(-np.array(inertias))]
    _, first_rows, cluster_of = np.unique(best, return_index=True, return_inverse=True)
    rank_by_first_row = first_rows.argsort().argsort()
    return rank_by_first_row[cluster_of]


@jit_inner
def _distance(rows: JitMatrix, row: int, centres: Floats, lengths: Floats, centre: int) -> float:
    """The squared distance. Sparse rows need the centres' squared `lengths`."""
    total = 0.0
    if isinstance(rows, tuple):
        starts, columns, values = rows
        covered = 0.0
        for cell in range(starts[row], starts[row + 1]):
            total += (values[cell] - centres[centre, columns[cell]]) ** 2
            covered += centres[centre, columns[cell]] ** 2
        if covered < lengths[centre] * (1 - ROUND_OFF):
            total += lengths[centre] - covered
    else:
        for column in range(rows.shape[1]):
            total += (rows[row, column] - centres[centre, column]) ** 2
    return total


@jit_inner
def _add(rows: JitMatrix, row: int, sign: float, sums: Floats, centre: int) -> None:
    if isinstance(rows, tuple):
        starts, columns, values = rows
        for cell in range(starts[row], starts[row + 1]):
            sums[centre, columns[cell]] += sign * values[cell]
    else:
        for column in range(rows.shape[1]):
            sums[centre, column] += sign * rows[row, column]


@jit_inner
def _squared_length(centres: Floats, centre: int) -> float:
    total = 0.0
    for column in range(centres.shape[1]):
        total += centres[centre, column] ** 2
    return total


@jit
def _seed_centres(rows: JitMatrix, size: int, draws: Floats, tie: float, centres: Floats) -> int:
    """Draw a few rows in proportion to their squared distance from the centres; keep the best."""
    trials, lengths = np.empty((draws.shape[1], centres.shape[1])), np.empty(draws.shape[1])
    nearest, after = np.ones(size), np.empty((draws.shape[1], size))
    potential = float(size)
    for centre in range(len(centres)):
        if potential == 0:
            return centre
        tried = len(trials) if centre else 1
        for trial in range(tried):
            row, remaining = 0, draws[centre, trial] * potential - nearest[0]
            while remaining >= 0 and row < size - 1:
                row += 1
                remaining -= nearest[row]
            trials[trial] = 0.0
            _add(rows, row, 1.0, trials, trial)
            lengths[trial] = _squared_length(trials, trial)
        for row in range(size):
            for trial in range(tried):
                square = _distance(rows, row, trials, lengths, trial)
                after[trial, row] = min(square, nearest[row]) if centre else square
        best, potential = 0, np.inf
        for trial in range(tried):
            total = 0.0
            for row in range(size):
                total += after[trial, row]
            if total < potential * (1 - tie):
                best, potential = trial, total
        for row in range(size):
            nearest[row] = after[best, row]
        for column in range(centres.shape[1]):
            centres[centre, column] = trials[best, column]
    return len(centres)


@jit
def _converge(rows: JitMatrix, centres: Floats, tie: float, cluster_of: Integers) -> float:
    """Run Lloyd's iteration from `centres`, and return the inertia."""
    size, count = len(cluster_of), len(centres)
    sums, members = np.zeros(centres.shape), np.zeros(count)
    lengths, shifts = np.zeros(count), np.zeros(count)
    margins = np.zeros(size)  # at most how much nearer a row is to its centre than to any other
    for _ in range(MOST_ITERATIONS):
        largest_shift, moved = 0.0, False
        for centre in range(count):
            lengths[centre] = _squared_length(centres, centre)
            largest_shift = max(largest_shift, shifts[centre])
        for row in range(size):
            own = cluster_of[row]
            margins[row] -= shifts[own] + largest_shift
            if margins[row] > 0:
                continue
            best, least, second = 0, np.inf, np.inf
            for centre in range(count):
                square = _distance(rows, row, centres, lengths, centre)
                second = min(second, max(square, least))
                if square < least * (1 - tie):
                    best, least = centre, square
            margins[row] = np.sqrt(second) * (1 - tie) - np.sqrt(least)
            if best != own:
                if own >= 0:
                    _add(rows, row, -1.0, sums, own)
                    members[own] -= 1
                _add(rows, row, 1.0, sums, best)
                members[best] += 1
                cluster_of[row], moved = best, True
        if not moved:
            break
        for centre in range(count):
            shift = 0.0
            if members[centre]:  # an emptied cluster keeps its centre, and may win rows back
                for column in range(centres.shape[1]):
                    mean = sums[centre, column] / members[centre]
                    shift += (mean - centres[centre, column]) ** 2
                    centres[centre, column] = mean
            shifts[centre] = np.sqrt(shift)
    inertia = 0.0
    for row in range(size):
        inertia += _distance(rows, row, centres, lengths, cluster_of[row])
    return inertia
