"""Conjugate gradients for (I - L - Lᵀ) X = B, L strictly lower triangular and X a narrow block.

It iterates on (I - L)⁻¹ (I - L - Lᵀ) (I - Lᵀ)⁻¹, which is symmetric Gauss-Seidel preconditioning
for the price of one product with the matrix (Eisenstat 1981). A coarse correction I + R C⁻¹ Rᵀ
removes the smooth errors that sweeps are slow on.

`lanes` is a tuple as long as the block is wide: Numba compiles once for each length, and so unrolls
the innermost loops.
"""

from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.support.arrays import Floats
from llgc_repro.support.compiled import jit, jit_inline, jit_inner

Sparse = tuple[Any, Any, Any]
Lanes = tuple[int, ...]


def in_fours(matrix: sparse.csr_array) -> Sparse:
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
def solve_block(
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
def residual_of(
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
