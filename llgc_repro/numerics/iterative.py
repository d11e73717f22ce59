"""The solver for large sparse graphs, which picks the classes that a factorisation would.

Conjugate gradients shrink the error's norm, and so leave rows far from any label, whose scores are
tiny, at zero or at noise. This solver therefore checks each row's residual against that row's own
scores, and solves again for the rows that are not yet settled.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from llgc_repro.numerics.conjugate_gradient import in_fours, residual_of, solve_block
from llgc_repro.numerics.direct import ToScores
from llgc_repro.support.arrays import SMALLEST_SCORE, Floats, Integers
from llgc_repro.support.compiled import jit
from llgc_repro.support.threads import in_threads, limit_threads

# A row's residual, relative to its scores. The closer the closest call, the tighter it must be.
LOOSEST, TIGHTEST = 1e-5, 1e-12
_FIRST_REDUCTION = 1e-7
_MOST_ROUNDS = 30
_WIDEST_BLOCK = 8
_TIDYING_PASSES = 3
# Each further round aims this far below what is needed, and gains at least this much.
_MARGIN = 0.1


@dataclass
class _Block:
    """A few columns of a solve in progress. Each block is one thread's work."""

    sources: Floats
    solution: Floats
    residual: Floats


class TwoLevelSolver:
    def __init__(self, coupling: sparse.csr_array, root_degrees: Floats) -> None:
        coupling.eliminate_zeros()
        group_of, order = _group_rows(coupling)
        self.positions = np.argsort(order)
        coupling = coupling[order][:, order]
        groups = _group_basis(group_of[order], root_degrees[order])
        lower = sparse.tril(coupling, -1, format="csr")
        prolongation = lower @ groups
        coarse_coupling = (groups.T @ prolongation).toarray()
        coarse_system = np.eye(groups.shape[1]) - coarse_coupling - coarse_coupling.T
        with limit_threads(1):  # so that the thread count cannot touch the last digits
            self.coarse_inverse = np.ascontiguousarray(linalg.inv(coarse_system))
        self.triangles = in_fours(lower), in_fours(lower.T.tocsr())
        self.prolongation = in_fours(prolongation)

    def solve(self, rows: Integers, values: Floats, to_scores: ToScores | None = None) -> Floats:
        size, width = len(self.positions), values.shape[1]
        blocks = []
        pairs = math.ceil(width / (2 * _WIDEST_BLOCK))  # an even count keeps two threads busy
        for columns in np.array_split(values, min(width, 2 * pairs), axis=1):
            sources = np.zeros((size, columns.shape[1]))
            sources[self.positions[rows]] = columns
            blocks.append(_Block(sources, np.zeros(sources.shape), sources))
        factors = np.full(size, 1 / (np.abs(values).max() or 1))
        reduction = _FIRST_REDUCTION
        for _ in range(_MOST_ROUNDS):
            correct = partial(self._correct, factors, reduction)
            parts, errors, sizes = zip(*in_threads(correct, blocks), strict=True)
            solution = np.vstack(parts).T
            errors, sizes = np.maximum.reduce(errors), np.maximum.reduce(sizes)
            if values.min() < 0:  # then a row may be near zero by cancellation, not by distance
                sizes = np.maximum(sizes, sizes.mean())
            relative = errors / np.maximum(sizes, SMALLEST_SCORE)
            closest = _closest_call(to_scores(solution)) if to_scores else LOOSEST
            tolerance = np.clip(closest, TIGHTEST, LOOSEST)
            if relative.max() <= tolerance:
                return solution
            # Settled rows' larger residuals would hide those of the rest, so they are left out.
            largest = errors[relative > tolerance].max()
            factors = (errors <= largest) / largest
            reduction = _MARGIN * min(1, tolerance / min(relative.max(), 1))
        solution[(relative > LOOSEST)[self.positions]] = 0
        return solution

    def _correct(
        self, factors: Floats, reduction: float, block: _Block
    ) -> tuple[Floats, Floats, Floats]:
        """Improve one block. Returns its columns, and each row's error and size."""
        lanes = (0,) * block.sources.shape[1]
        correction = solve_block(
            *self.triangles,
            self.prolongation,
            self.coarse_inverse,
            block.residual * factors[:, None],
            reduction,
            len(factors),
            lanes,
        )
        block.solution += correction / factors.max()
        block.residual, errors, sizes = residual_of(
            *self.triangles, block.solution, block.sources, lanes
        )
        return block.solution.take(self.positions, axis=0).T.copy(), errors, sizes


def _closest_call(scores: Floats) -> float:
    """The smallest relative gap between any row's two largest scores."""
    first, second = np.zeros(len(scores)), np.zeros(len(scores))
    for column in scores.T:
        np.maximum(second, np.minimum(first, column), out=second)
        np.maximum(first, column, out=first)
    scored = first > 0
    return float(1 - (second[scored] / first[scored]).max(initial=0))


def _group_rows(coupling: sparse.csr_array) -> tuple[Integers, Integers]:
    """Each row's group, of about 2√n, and an order that keeps neighbours close in memory.

    Sweeps are slowest to remove an error that is level on each group of well-joined rows.
    The rows of a component too small to hold a seed have the group -1.
    """
    size = coupling.shape[0]
    order = csgraph.reverse_cuthill_mckee(coupling, symmetric_mode=True)
    evenly_spaced = np.linspace(0, size - 1, int(2 * size**0.5)).astype(int)
    seeds = order[np.unique(evenly_spaced)]
    nearest_seeds = csgraph.dijkstra(
        coupling, indices=seeds, unweighted=True, min_only=True, return_predecessors=True
    )[2]
    group_of = np.full(size, -1)
    group_of[seeds] = np.arange(len(seeds))
    group_of = np.where(nearest_seeds < 0, -1, group_of[nearest_seeds.clip(0)])
    for _ in range(_TIDYING_PASSES):
        sizes = np.bincount(group_of + 1)[1:]  # less the rows of no group
        pulls = np.maximum(sizes, 1) ** -0.5  # so that no group takes over
        _join_strongest(coupling.indptr, coupling.indices, coupling.data, group_of, pulls)
    return group_of, order[np.argsort(group_of[order], kind="stable")]


def _group_basis(group_of: Integers, root_degrees: Floats) -> sparse.csr_array:
    """Orthonormal columns, each D^½ on one group's rows."""
    rows = np.flatnonzero(group_of >= 0)
    groups = np.unique(group_of[rows], return_inverse=True)[1]
    lengths = np.sqrt(np.bincount(groups, root_degrees[rows] ** 2))
    values = root_degrees[rows] / lengths[groups]
    return sparse.csr_array((values, (rows, groups)), shape=(len(group_of), groups.max() + 1))


@jit
def _join_strongest(
    ends: Integers, columns: Integers, values: Floats, group_of: Integers, pulls: Floats
) -> None:
    """Move each row in turn to the group that it is most strongly joined to."""
    strengths = np.zeros(len(pulls))
    for row in range(len(group_of)):
        if group_of[row] < 0:
            continue
        strongest = 0.0
        for entry in range(ends[row], ends[row + 1]):
            group = group_of[columns[entry]]
            strengths[group] += values[entry] * pulls[group]
            if strengths[group] > strongest:
                strongest, group_of[row] = strengths[group], group
        for entry in range(ends[row], ends[row + 1]):
            strengths[group_of[columns[entry]]] = 0.0
