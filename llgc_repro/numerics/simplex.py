"""A compiled simplex method for min Σ cost·|a| with [B I] a = x, one row x at a time.

The identity is the first basis. A round prices all atoms, copies the most promising into a tableau
small enough for the cache, and pivots there: steepest edge to enter, and the long step of Barrodale
and Roberts (1973) to leave. Atoms are numbered rows first, then the identity's columns.

Array expressions would take seconds to compile, so the compiled functions spell out their loops.
For the same reason their only new arrays are `np.empty`, and `np.dot` is given its output.
"""

from typing import NamedTuple

import numpy as np

from llgc_repro.support.arrays import Flags, Floats, Integers
from llgc_repro.support.compiled import jit, jit_inline, jit_inner

LEAST_GAIN = 1e-11  # a smaller one is round-off
MOST_GAP = 1e-10  # between a code's objective and the dual bound, relatively, for a proof
MOST_ROUNDS = 1_000
UNROLLED, LANES = 4, 32  # the tableau's height and width are multiples of these
# The rise in cost from one atom to the next, and the size of the nudge to x. See `Programme`.
COST_STEP, NUDGE = 1e-8, 1e-12
FEWEST_FRESH_ATOMS = 24  # that a round copies into the tableau
SPARE_LINES = 4  # after the tableau: a gap, and the three that `_pivot` works in
CACHE_LINE_BYTES = 64
INDEX_BITS = 2**24 - 1


class Programme(NamedTuple):
    """What the linear programmes of all rows share."""

    atoms: Floats
    transposed: Floats
    costs: Floats  # two rows: the true costs, and costs that rise a little with the atom's number
    nudge: Floats  # added to x while pivoting, so that no value is zero and no pivot cycles

    @classmethod
    def of(cls, atoms: Floats) -> "Programme":
        count = sum(atoms.shape)
        generic = np.random.default_rng(0).random(count)
        rising = 1 + COST_STEP * (np.arange(count) + generic / 2)
        costs = np.stack([np.ones(count), rising])
        return cls(atoms, atoms.T.copy(), costs, NUDGE * (1 + generic[: atoms.shape[1]]))


class Basis(NamedTuple):
    """An entry for each line of the tableau."""

    atoms: Integers
    values: Floats  # coefficients of the nudged x
    exact: Floats  # coefficients of x itself
    weights: Floats  # costs, with the signs of the values


def solve_rows(programme: Programme, rows: slice) -> tuple[Integers, Floats, Flags]:
    """The atoms and coefficients of each row's code, and whether duality proves it optimal."""
    size, columns = programme.atoms.shape
    most, height = min(size, columns), _rounded_up(columns, UNROLLED)
    basis = Basis(
        np.empty(columns, np.intp), np.empty(columns), np.empty(columns), np.zeros(height)
    )
    fresh = FEWEST_FRESH_ATOMS + most // 4
    widest = most + fresh + 2 * LANES  # with room to round up, and to align
    space = np.empty((height + SPARE_LINES) * widest)
    to_cache_line = -space.ctypes.data % CACHE_LINE_BYTES
    space = space[to_cache_line // space.itemsize :]
    picks = np.zeros((rows.stop - rows.start, most), np.intp)
    coefficients, proved = np.zeros(picks.shape), np.zeros(len(picks), bool)
    _solve_rows(programme, rows.start, basis, fresh, space, picks, coefficients, proved)
    return picks, coefficients, proved


@jit
def _solve_rows(
    programme: Programme,
    first: int,
    basis: Basis,
    fresh: int,
    space: Floats,
    picks: Integers,
    coefficients: Floats,
    proved: Flags,
) -> None:
    atoms, (size, columns) = programme.atoms, programme.atoms.shape
    residual = np.empty(columns)
    for line in range(len(picks)):
        bound = _optimise(programme, first + line, basis, fresh, space)
        count, objective = 0, 0.0
        for column in range(columns):
            residual[column] = atoms[first + line, column]
        for i in range(columns):
            atom, coefficient = basis.atoms[i], basis.exact[i]
            if atom < size:
                picks[line, count], coefficients[line, count] = atom, coefficient
                count += 1
                objective += abs(coefficient)
                for column in range(columns):
                    residual[column] -= coefficient * atoms[atom, column]
        for column in range(columns):
            objective += abs(residual[column])
        proved[line] = objective - bound <= MOST_GAP * objective


@jit_inline
def _optimise(programme: Programme, row: int, basis: Basis, fresh: int, space: Floats) -> float:
    """Leave the optimum in `basis`, and return a lower bound on the objective.

    Phase 0 uses the true costs. If other optima may tie with its result, phase 1 uses the rising
    costs to choose one whatever the path so far, and phase 2 the true costs again.
    """
    atoms, (size, columns), height = programme.atoms, programme.atoms.shape, len(basis.weights)
    for i in range(columns):
        basis.atoms[i], basis.exact[i] = size + i, atoms[row, i]
        basis.values[i] = atoms[row, i] + programme.nudge[i]
    tableau = space[:0].reshape(height, 0)
    outside: Integers = np.empty(0, np.intp)
    duals, phase = np.empty(columns), 0
    for _ in range(MOST_ROUNDS):
        costs = programme.costs[phase % 2]
        for i in range(columns):
            basis.weights[i] = np.copysign(costs[basis.atoms[i]], basis.values[i])
        inverse, freed = _inverse(tableau, outside, size)
        promise, gain, excess = _price(
            programme.transposed, row, costs, basis, inverse, freed, duals
        )
        if gain > LEAST_GAIN:
            width = _rounded_up(len(freed) + fresh, LANES)
            tableau = space[: height * width].reshape(height, width)
            outside = _refill(atoms, promise, basis.atoms, inverse, freed, tableau)
            if not _pivot(tableau, outside, costs, basis, space[(height + 1) * width :], fresh):
                break  # round-off has made the tableau disagree with the prices
        elif phase == 2 or (phase == 0 and gain < -LEAST_GAIN):
            dual_objective = 0.0
            for i in range(columns):
                dual_objective += atoms[row, i] * duals[i]
            return dual_objective / (1 + excess)
        else:
            phase += 1
    return 0.0


@jit_inner
def _inverse(tableau: Floats, outside: Integers, size: int) -> tuple[Floats, Integers]:
    """The columns of the basis's inverse for the features whose identity atom has left it."""
    slots, count = np.empty(len(outside), np.uintp), 0
    for slot in range(len(outside)):
        slots[count] = slot
        count += outside[slot] >= size
    inverse, freed = np.empty((len(tableau), count)), np.empty(count, np.uintp)
    for j in range(count):
        freed[j] = outside[slots[j]] - size
    for i in range(len(tableau)):
        for j in range(count):
            inverse[i, j] = tableau[i, slots[j]]
    return inverse, freed


@jit_inner
def _price(
    transposed: Floats,
    row: int,
    costs: Floats,
    basis: Basis,
    inverse: Floats,
    freed: Integers,
    duals: Floats,
) -> tuple[Floats, float, float]:
    """Fill in the `duals` y. An atom a would gain |a·y| - cost by entering the basis.

    Returns 1 + gain for each row (-1 if it may not enter), the largest gain outside the basis, and
    the largest of all, which is how far y is from feasible.
    """
    (columns, size), inside = transposed.shape, basis.atoms
    for i in range(columns):
        if inside[i] >= size:
            duals[inside[i] - size] = basis.weights[i]
    gain, excess = -1.0, 0.0
    solved = np.dot(basis.weights, inverse, np.empty(len(freed)))
    for j in range(len(freed)):
        duals[freed[j]] = solved[j]
        gain = max(gain, abs(solved[j]) - costs[size + np.intp(freed[j])])
    promise = np.dot(duals, transposed, np.empty(size))
    for atom in range(size):
        promise[atom] = abs(promise[atom]) - costs[atom] + 1
    for i in range(columns):
        if inside[i] < size:
            excess, promise[inside[i]] = max(excess, promise[inside[i]] - 1), -1.0
    promise[row], best = -1.0, 0
    for atom in range(size):
        best = max(best, _bits(promise[atom]))
    gain = max(gain, float(np.int64(best).view(np.float64)) - 1)
    return promise, gain, max(excess, gain)


@jit_inner
def _refill(
    atoms: Floats,
    promise: Floats,
    inside: Integers,
    inverse: Floats,
    freed: Integers,
    tableau: Floats,
) -> Integers:
    """Fill the tableau with the inverse, then promising rows. Return each column's atom, or -1."""
    (size, columns), (height, width), kept = atoms.shape, tableau.shape, len(freed)
    fresh = width - kept
    outside, best = np.empty(width, np.intp), np.empty(fresh)
    chosen = outside[kept:]
    for j in range(fresh):
        chosen[j], best[j] = -1, -1.0
    for start in range(0, size, fresh):  # the best of every `fresh`-th row: nearly the top, no sort
        some = promise[start : start + fresh]
        for j in range(len(some)):
            better = some[j] > best[j]
            chosen[j] = start + j if better else chosen[j]
            best[j] = some[j] if better else best[j]
    entries = np.empty((fresh, kept))
    for j in range(fresh):
        for i in range(kept):
            entries[j, i] = atoms[np.uintp(chosen[j]), freed[i]] if chosen[j] >= 0 else 0.0
    solved = np.dot(inverse, entries.T, np.empty((height, fresh)))
    for j in range(kept):
        outside[j] = size + np.intp(freed[j])
    for i in range(height):
        for j in range(kept):
            tableau[i, j] = inverse[i, j]
        line = tableau[i, kept:]
        for j in range(fresh):
            line[j] = solved[i, j]
        if i < columns and inside[i] >= size:
            for j in range(fresh):
                if chosen[j] >= 0:
                    line[j] += atoms[np.uintp(chosen[j]), np.uintp(inside[i] - size)]
    return outside


@jit_inner
def _pivot(
    tableau: Floats, outside: Integers, costs: Floats, basis: Basis, space: Floats, most: int
) -> int:
    """Pivot until no column gains, at `most` so many times. Return how many."""
    (height, width), (inside, values, exact, weights) = tableau.shape, basis
    line, prices, slopes = space[:width], space[width : 2 * width], space[2 * width : 3 * width]
    factors, speeds, charges = np.empty(height), np.empty(len(inside)), np.empty(width)
    for i in range(height):
        factors[i] = 0.0
    for j in range(width):
        line[j], charges[j] = 0.0, costs[outside[j]]
    count = 0
    while True:
        _sweep(tableau, factors, line, weights, charges, prices, slopes)
        enter = _about_largest(slopes)
        if count == most or not slopes[enter] > 0:
            return count
        count += 1
        gain, sign = abs(prices[enter]) - charges[enter], np.copysign(1.0, prices[enter])
        for i in range(len(inside)):
            factors[i], tableau[i, enter] = tableau[i, enter], 0.0
        for i in range(len(inside)):
            speeds[i] = sign * factors[i] / values[i]
        # The long step: values pass through zero, fastest first, while the objective still falls.
        while True:
            leave = _about_largest(speeds)
            gain -= 2 * abs(weights[leave] * factors[leave])
            if gain <= LEAST_GAIN / 4 or not speeds[leave] > 0:
                break
            speeds[leave], weights[leave] = 0.0, -weights[leave]
        scale = 1 / factors[leave]
        amount, exact_amount = values[leave] * scale, exact[leave] * scale
        for i in range(len(inside)):
            values[i] = np.copysign(values[i] - amount * factors[i], weights[i])
            exact[i] -= exact_amount * factors[i]
        values[leave], exact[leave] = np.copysign(amount, sign), exact_amount
        weights[leave], charges[enter] = sign * charges[enter], costs[inside[leave]]
        inside[leave], outside[enter] = outside[enter], inside[leave]
        tableau[leave, enter], factors[leave] = 1.0, 0.0
        for j in range(width):
            line[j] = tableau[leave, j] = tableau[leave, j] * scale


@jit_inner
def _sweep(
    tableau: Floats,
    factors: Floats,
    line: Floats,
    weights: Floats,
    charges: Floats,
    prices: Floats,
    slopes: Floats,
) -> None:
    """Subtract `factors` × `line`, and in the same pass find each column's price and slope²."""
    height, width = tableau.shape
    for j in range(width):
        prices[j], slopes[j] = 0.0, 1.0
    for i in range(0, height, UNROLLED):
        f0, f1, f2, f3 = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        w0, w1, w2, w3 = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for j in range(width):
            t0 = tableau[i, j] - f0 * line[j]
            t1 = tableau[i + 1, j] - f1 * line[j]
            t2 = tableau[i + 2, j] - f2 * line[j]
            t3 = tableau[i + 3, j] - f3 * line[j]
            tableau[i, j], tableau[i + 1, j], tableau[i + 2, j], tableau[i + 3, j] = t0, t1, t2, t3
            prices[j] += w0 * t0 + w1 * t1 + w2 * t2 + w3 * t3
            slopes[j] += t0 * t0 + t1 * t1 + t2 * t2 + t3 * t3
    for j in range(width):
        slopes[j] = max(abs(prices[j]) - charges[j] - LEAST_GAIN / 2, 0.0) ** 2 / slopes[j]


@jit_inner
def _rounded_up(count: int, multiple: int) -> int:
    return count + -count % multiple


@jit_inner
def _bits(value: float) -> int:
    """Positive floats order as their bits do, and only a maximum of integers is vectorised."""
    return int(np.float64(value).view(np.int64))


@jit_inner
def _about_largest(values: Floats) -> int:
    """The place of the largest positive value, to 8 digits: the place rides in the low bits."""
    best = INDEX_BITS
    for index in range(len(values)):
        best = max(best, (_bits(values[index]) | INDEX_BITS) - index)
    return INDEX_BITS - (best & INDEX_BITS)
