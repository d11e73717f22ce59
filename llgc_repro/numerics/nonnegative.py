"""Many small non-negative least-squares problems, by Lawson and Hanson's (1974) active set.

Each is given by its normal equations: min ½ xᵀGx - bᵀx over x ≥ 0. The variables that may be
positive are the *support*. A Cholesky factor of G on the support gains a line as one enters.
"""

import numpy as np

from llgc_repro.numerics.structure import NEGLIGIBLE
from llgc_repro.support.arrays import Floats, Integers
from llgc_repro.support.compiled import jit, jit_inner

# A slope or a pivot that is this small a share of its terms is round-off.
ROUND_OFF = 1e-13
# Round-off could make the method cycle. This is SciPy's limit too.
MOST_ENTRIES_PER_VARIABLE = 3


def nonnegative_minima(grams: Floats, targets: Floats) -> Floats:
    """x for each positive semi-definite G in `grams` and non-negative b in `targets`."""
    scales = targets.max(axis=1, keepdims=True)
    solutions = np.zeros(targets.shape)
    _minimise_each(grams, targets / np.where(scales > 0, scales, 1), solutions)
    solutions[solutions < NEGLIGIBLE * solutions.max(axis=1, keepdims=True)] = 0
    return solutions * scales


@jit
def _minimise_each(grams: Floats, targets: Floats, solutions: Floats) -> None:
    size = targets.shape[1]
    support, factor, trial = np.empty(size, np.intp), np.empty((size, size)), np.empty(size)
    for problem in range(len(targets)):
        gram, target, solution = grams[problem], targets[problem], solutions[problem]
        count = 0
        for _ in range(MOST_ENTRIES_PER_VARIABLE * size):
            entering = _steepest(gram, target, solution, support, count)
            if entering < 0:
                break
            support[count] = entering
            if not _extend_factor(gram, support, count, factor):
                break
            count = _descend(gram, target, solution, support, count + 1, factor, trial)


@jit_inner
def _steepest(gram: Floats, target: Floats, solution: Floats, support: Integers, count: int) -> int:
    """The variable at zero along which the objective falls fastest, or -1 at the minimum."""
    best, steepest = -1, ROUND_OFF
    for variable in range(len(target)):
        if solution[variable] == 0:
            slope = target[variable]
            for place in range(count):
                slope -= gram[variable, support[place]] * solution[support[place]]
            if slope > steepest:
                best, steepest = variable, slope
    return best


@jit_inner
def _extend_factor(gram: Floats, support: Integers, line: int, factor: Floats) -> bool:
    """Fill in one line of the factor. False if that variable depends on those before it."""
    variable = support[line]
    pivot = gram[variable, variable]
    for column in range(line):
        entry = gram[variable, support[column]]
        for earlier in range(column):
            entry -= factor[line, earlier] * factor[column, earlier]
        factor[line, column] = entry / factor[column, column]
        pivot -= factor[line, column] ** 2
    factor[line, line] = np.sqrt(pivot)
    return pivot > ROUND_OFF * gram[variable, variable]


@jit_inner
def _descend(
    gram: Floats,
    target: Floats,
    solution: Floats,
    support: Integers,
    count: int,
    factor: Floats,
    trial: Floats,
) -> int:
    """Move to the minimum on the support, dropping variables that reach zero. Return its size."""
    while True:
        _substitute(factor, target, support, count, trial)
        step, blocking = 1.0, -1
        for place in range(count):
            value = solution[support[place]]
            if trial[place] < 0 and value < step * (value - trial[place]):
                step, blocking = value / (value - trial[place]), place
        kept = 0
        for place in range(count):
            variable = support[place]
            solution[variable] += step * (trial[place] - solution[variable])
            if place == blocking or solution[variable] <= 0:
                solution[variable] = 0.0
                continue
            support[kept] = variable
            if kept < place:
                _extend_factor(gram, support, kept, factor)
            kept += 1
        count = kept
        if blocking < 0:
            return count


@jit_inner
def _substitute(factor: Floats, target: Floats, support: Integers, count: int, out: Floats) -> None:
    """Solve Gx = b on the support, forwards and then backwards through the factor."""
    for line in range(count):
        total = target[support[line]]
        for column in range(line):
            total -= factor[line, column] * out[column]
        out[line] = total / factor[line, line]
    for line in range(count - 1, -1, -1):
        out[line] /= factor[line, line]
        for column in range(line):
            out[column] -= factor[line, column] * out[line]
