"""The solver for large sparse graphs, which picks the classes that a factorisation would.

It solves (I - L - Lᵀ) X = B, L strictly lower triangular, by conjugate gradients on
(I - L)⁻¹ (I - L - Lᵀ) (I - Lᵀ)⁻¹. That is symmetric Gauss-Seidel preconditioning for the price of
one product with the matrix (Eisenstat 1981). A coarse correction I + R C⁻¹ Rᵀ, over groups of
well-joined rows, removes the smooth errors that sweeps are slow on.

Conjugate gradients shrink the error's norm, and so leave rows far from any label, whose scores are
tiny, at zero or at noise. This solver therefore checks each row's residual against that row's own
scores, and solves again for the rows that are not yet settled.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from llgc_repro.numerics.direct import ToScores
from llgc_repro.support.arrays import SMALLEST_SCORE, Floats, Integers
from llgc_repro.support.compiled import jit, jit_inline, jit_inner
from llgc_repro.support.threads import in_threads, limit_threads

# A row's residual, relative to its scores. The closer the closest call, the tighter it must be.
LOOSEST, TIGHTEST = 1e-5, 1e-12
_FIRST_REDUCTION = 1e-7
_MOST_ROUNDS = 30
_WIDEST_BLOCK = 8
_TIDYING_PASSES = 3
# Each further round aims this far below what is needed, and gains at least this much.
_MARGIN = 0.1

Sparse = tuple[Any, Any, Any]
# As long as a block is wide. Numba compiles once for each length, and so unrolls the inner loops.
Lanes = tuple[int, ...]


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
        self.triangles = _in_fours(lower), _in_fours(lower.T.tocsr())
        self.prolongation = _in_fours(prolongation)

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
        correction = _solve_block(
            *self.triangles,
            self.prolongation,
            self.coarse_inverse,
            block.residual * factors[:, None],
            reduction,
            len(factors),
            lanes,
        )
        block.solution += correction / factors.max()
        block.residual, errors, sizes = _residual_of(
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


def _in_fours(matrix: sparse.csr_array) -> Sparse:
    """Each row's entries in fours, padded with zeros. Loops of few lengths are quicker to run."""
    counts = np.diff(matrix.indptr)
    ends = np.append(0, np.cumsum(-(-counts // 4)))
    places = np.arange(matrix.nnz) + np.repeat(4 * ends[:-1] - matrix.indptr[:-1], counts)
    # Unsigned, so that Numba does not test each index for wrapping around.
    columns, values = np.zeros((ends[-1], 4), np.uint32), np.zeros((ends[-1], 4))
    columns.ravel()[places], values.ravel()[places] = matrix.indices, matrix.data
    return ends.astype(np.uint32), columns, values


@jit_inline
def _add_row_product(out: Floats, matrix: Sparse, row: int, block: Floats, lanes: Lanes) -> None:
    """out[row] += matrix[row] @ block."""
    ends, columns, values = matrix
    for four in range(ends[row], ends[row + 1]):
        i, j, k, m = columns[four, 0], columns[four, 1], columns[four, 2], columns[four, 3]
        a, b, c, d = values[four, 0], values[four, 1], values[four, 2], values[four, 3]
        for lane in range(len(lanes)):
            first_two = a * block[i, lane] + b * block[j, lane]
            out[row, lane] += first_two + (c * block[k, lane] + d * block[m, lane])


@jit_inner
def _coarse_correction(
    residual: Floats, prolongation: Sparse, coarse_inverse: Floats, out: Floats, lanes: Lanes
) -> float:
    """out = C⁻¹ Rᵀ residual. Returns the residual's squared norm under the preconditioner."""
    ends, groups, values = prolongation
    out.fill(0.0)
    norm = 0.0
    for row in range(len(residual)):
        for four in range(ends[row], ends[row + 1]):
            for entry in range(4):
                value, group = values[four, entry], groups[four, entry]
                for lane in range(len(lanes)):
                    out[group, lane] += value * residual[row, lane]
        for lane in range(len(lanes)):
            norm += residual[row, lane] ** 2
    restricted = out.T.copy()
    for group in range(len(out)):
        for lane in range(len(lanes)):
            total = 0.0
            for other in range(len(out)):
                total += coarse_inverse[group, other] * restricted[lane, other]
            out[group, lane] = total
            norm += total * restricted[lane, group]
    return norm


@jit
def _solve_block(
    lower: Sparse,
    upper: Sparse,
    prolongation: Sparse,
    coarse_inverse: Floats,
    residual: Floats,
    reduction: float,
    most_steps: int,
    lanes: Lanes,
) -> Floats:
    """X for B = `residual`, which is overwritten, once its norm has shrunk by `reduction`."""
    size, width = len(residual), len(lanes)
    solution, direction = np.zeros((size, width)), np.zeros((size, width))
    backward, forward = np.zeros((size, width)), np.zeros((size, width))
    coarse = np.zeros((len(coarse_inverse), width))
    for row in range(size):
        _add_row_product(residual, lower, row, residual, lanes)
    norm = _coarse_correction(residual, prolongation, coarse_inverse, coarse, lanes)
    goal, momentum = reduction**2 * norm, 0.0
    for _ in range(most_steps):
        if norm <= goal:
            break
        for row in range(size - 1, -1, -1):
            for lane in range(width):
                direction[row, lane] = residual[row, lane] + momentum * direction[row, lane]
            _add_row_product(direction, prolongation, row, coarse, lanes)
            for lane in range(width):
                backward[row, lane] = direction[row, lane]
            _add_row_product(backward, upper, row, backward, lanes)
        curvature = 0.0
        for row in range(size):
            for lane in range(width):
                forward[row, lane] = direction[row, lane] - backward[row, lane]
            _add_row_product(forward, lower, row, forward, lanes)
            for lane in range(width):
                curvature += direction[row, lane] * (backward[row, lane] + forward[row, lane])
        step = norm / curvature
        for row in range(size):
            for lane in range(width):
                solution[row, lane] += step * backward[row, lane]
                residual[row, lane] -= step * (backward[row, lane] + forward[row, lane])
        previous = norm
        norm = _coarse_correction(residual, prolongation, coarse_inverse, coarse, lanes)
        momentum = norm / previous
    return solution


@jit
def _residual_of(
    lower: Sparse, upper: Sparse, solution: Floats, sources: Floats, lanes: Lanes
) -> tuple[Floats, Floats, Floats]:
    """B - (I - L - Lᵀ) X, and each row's largest magnitude in that and in X."""
    residual = np.empty(solution.shape)
    errors, sizes = np.zeros(len(solution)), np.zeros(len(solution))
    for row in range(len(solution)):
        for lane in range(len(lanes)):
            residual[row, lane] = sources[row, lane] - solution[row, lane]
        _add_row_product(residual, lower, row, solution, lanes)
        _add_row_product(residual, upper, row, solution, lanes)
        for lane in range(len(lanes)):
            errors[row] = max(errors[row], abs(residual[row, lane]))
            sizes[row] = max(sizes[row], abs(solution[row, lane]))
    return residual, errors, sizes
