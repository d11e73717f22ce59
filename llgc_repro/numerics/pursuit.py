"""Matching pursuit (Mallat and Zhang 1993) of every row over the other rows.

A step picks the atom a most correlated with the residual r, and takes (r·a)a from r. Only the
correlations of r with the atoms are kept, so a step needs only the products of a with the atoms.
"""

from functools import partial

import numpy as np

from llgc_repro.numerics.blocks import block_size, in_blocks, threads_for
from llgc_repro.numerics.structure import NEGLIGIBLE
from llgc_repro.support.arrays import TIE, Floats, Integers, Matrix, dense
from llgc_repro.support.compiled import jit

# The products of all pairs are kept only if they are small, in themselves and beside the table.
MOST_GRAM_CELLS = 160_000_000
MOST_GRAM_CELLS_PER_FEATURE = 20
# The absolute error of a correlation between unit-length rows.
ROUND_OFF = 1e-14
# An atom whose squared distance from the span of those picked is less than this adds nothing.
DEPENDENT = 1e-12


def matching_pursuit(atoms: Matrix, steps: int, orthogonal: bool) -> tuple[Integers, Floats]:
    """For each unit-length row, the atom picked at each step and its coefficient (0 if none)."""
    pursue = _orthogonal if orthogonal else _plain
    with threads_for(atoms, atoms):
        products = _Products(atoms)
        found = in_blocks(
            "Matching pursuit",
            lambda rows: pursue(products, np.arange(rows.start, rows.stop), steps),
            atoms.shape[0],
            max(1, products.block // steps) if orthogonal else products.block,
        )
    picks, coefficients = map(np.concatenate, zip(*found, strict=True))
    return picks, coefficients


class _Products:
    """Products of chosen atoms with all atoms: looked up if the rows are wide, else computed."""

    def __init__(self, atoms: Matrix) -> None:
        self.size, columns = atoms.shape
        self._atoms = atoms
        self._gram = None
        if self.size**2 <= min(MOST_GRAM_CELLS, MOST_GRAM_CELLS_PER_FEATURE * atoms.size):
            self._gram = dense(atoms @ atoms.T)
            self.block = block_size(self.size, 1)
        else:
            self._transposed = atoms.T.copy() if isinstance(atoms, np.ndarray) else atoms.T.tocsr()
            self.block = block_size(self.size, columns)

    def of(self, picks: Integers) -> tuple[Floats, Integers]:
        """A matrix, and the line of it that holds the products of each of `picks`."""
        if self._gram is not None:
            return self._gram, picks
        return dense(self._atoms[picks] @ self._transposed), np.arange(len(picks))


def _plain(products: _Products, rows: Integers, steps: int) -> tuple[Integers, Floats]:
    correlations = np.zeros((len(rows), products.size))
    picks, amounts = [rows], [np.full(len(rows), -1.0)]  # the first residual is 0 - (-1)x
    for _ in range(steps):
        pick, amount = _step(correlations, *products.of(picks[-1]), amounts[-1], rows)
        picks.append(pick)
        amounts.append(amount)
    return np.stack(picks[1:], axis=1), np.stack(amounts[1:], axis=1)


def _orthogonal(products: _Products, rows: Integers, steps: int) -> tuple[Integers, Floats]:
    """Each atom is made orthogonal to those picked before, which amounts to refitting them all."""
    lines = np.arange(len(rows))
    correlations = np.zeros((len(rows), products.size))
    directions = np.zeros((len(rows), steps, products.size))
    triangle = np.zeros((len(rows), steps, steps))
    picks, amounts = np.zeros((len(rows), steps), np.intp), np.zeros((len(rows), steps))
    pick, strength = _step(correlations, *products.of(rows), np.full(len(rows), -1.0), rows)
    for step in range(steps):
        matrix, places = products.of(pick)
        overlaps = directions[lines, :step, pick]
        direction = matrix[places] - (overlaps[:, None] @ directions[:, :step])[:, 0]
        useful = (strength != 0) & (direction[lines, pick] > DEPENDENT)
        length = np.sqrt(np.where(useful, direction[lines, pick], 1))
        directions[:, step] = direction = direction * (useful / length)[:, None]
        triangle[:, :step, step], triangle[:, step, step] = overlaps, length
        picks[:, step] = pick
        amounts[:, step] = amount = strength * useful / length
        pick, strength = _step(correlations, direction, lines, amount, rows)
    return picks, np.linalg.solve(triangle, amounts[..., None])[..., 0]


@jit
def _subtract_and_pick(
    tie: float,
    negligible: float,
    correlations: Floats,
    products: Floats,
    lines: Integers,
    amounts: Floats,
    rows: Integers,
) -> tuple[Integers, Floats]:
    """Take `amounts` of the last atoms from the residuals; return the next, and their strengths."""
    picks, strengths = np.empty(len(rows), np.intp), np.empty(len(rows))
    for line in range(len(rows)):
        values, taken, amount = correlations[line], products[lines[line]], amounts[line]
        values[rows[line]] = amount * taken[rows[line]]  # so that a row never picks itself
        # Magnitudes order as their bits do, and only a maximum of integers is vectorised.
        bits = 0
        for atom in range(len(values)):
            values[atom] -= amount * taken[atom]
            bits = max(bits, int(np.float64(abs(values[atom])).view(np.int64)))
        largest = np.int64(bits).view(np.float64)
        picks[line], strengths[line] = rows[line], 0.0
        if largest >= negligible:
            enough, first = largest * (1 - tie) - ROUND_OFF, len(values)
            for atom in range(len(values)):
                first = min(first, atom if abs(values[atom]) >= enough else len(values))
            picks[line], strengths[line] = first, values[first]
    return picks, strengths


_step = partial(_subtract_and_pick, TIE, NEGLIGIBLE)
