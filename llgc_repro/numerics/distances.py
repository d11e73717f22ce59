"""Euclidean distances, at the speed of a matrix product and the accuracy of a subtraction.

‖a‖² + ‖b‖² - 2a·b is fast, but its error is relative to ‖a‖² + ‖b‖² rather than to the result. So
it only screens: a pair that it cannot settle is measured again as Σ(a - b)².
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from llgc_repro.numerics.blocks import threads_for
from llgc_repro.numerics.matrices import JitMatrix, for_jit, squared_lengths
from llgc_repro.support.arrays import TIE, Floats, Integers, Matrix, dense
from llgc_repro.support.compiled import jit, jit_inner

# Below this share of ‖a‖² + ‖b‖², the product has lost more than three digits.
CANCELLED = 1e-3


class _Sides(NamedTuple):
    """The queries and the candidates, and their squared lengths from the centre."""

    left: JitMatrix
    right: JitMatrix
    left_lengths: Floats
    right_lengths: Floats


class _Nearest(NamedTuple):
    """For each of some rows, the nearest so far and their squared distances, in order."""

    indices: Integers
    squares: Floats
    tie: float

    @classmethod
    def empty(cls, rows: int, k: int) -> "_Nearest":
        return cls(np.zeros((rows, k), np.intp), np.full((rows, k), np.inf), TIE)


class Distances:
    """Squared distances from the rows of `queries` to the rows of `candidates`."""

    def __init__(self, queries: Matrix, candidates: Matrix) -> None:
        same = queries is candidates
        if isinstance(queries, np.ndarray) != isinstance(candidates, np.ndarray):
            queries, candidates = csr_array(queries), csr_array(candidates)
        right = for_jit(candidates)
        left = right if same else for_jit(queries)
        if isinstance(candidates, np.ndarray):
            centre = candidates.mean(axis=0, dtype=float)
            candidates = candidates - centre
            queries = candidates if same else queries - centre
        self._left = queries
        self._right = candidates.T if isinstance(candidates, np.ndarray) else candidates.T.tocsr()
        self._sides = _Sides(left, right, squared_lengths(queries), squared_lengths(candidates))

    def block(self, rows: slice) -> Floats:
        """From each of `rows` to every candidate."""
        products = dense(self._left[rows] @ self._right)
        _to_distances(products, rows.start, self._sides)
        return products

    def nearest(self, rows: slice, k: int, barred: Integers) -> tuple[Integers, Floats]:
        """The `k` candidates nearest to each of `rows`, but for its `barred` one."""
        products = dense(self._left[rows] @ self._right)
        found = _Nearest.empty(len(products), k)
        slack = 4 * (self._left.shape[1] + 4) * np.finfo(float).eps
        _screen(products, rows.start, self._sides, slack, barred, found)
        return found.indices, found.squares


def squared_distances(first: Matrix, second: Matrix) -> Floats:
    """‖a - b‖² for each row a of `first` and b of `second`. Exactly zero for equal rows."""
    with threads_for(first, second):
        return Distances(first, second).block(slice(0, first.shape[0]))


def nearest_listed(
    table: Floats, rows: Integers, listed: Integers, k: int
) -> tuple[Integers, Floats]:
    """For each of `rows`, the `k` nearest of the other rows `listed` for it. -1 lists nothing."""
    found = _Nearest.empty(len(rows), k)
    _rank(table, rows, np.sort(listed, axis=1), found)
    return found.indices, found.squares


@jit
def squares_among(table: JitMatrix, listed: Integers) -> Floats:
    """For each line of `listed`, the squared distances between all the rows on it."""
    squares = np.zeros((*listed.shape, listed.shape[1]))
    for line in range(len(listed)):
        for first in range(listed.shape[1]):
            for second in range(first):
                square = _measure(table, listed[line, first], table, listed[line, second])
                squares[line, first, second] = squares[line, second, first] = square
    return squares


@jit_inner
def _measure(left: JitMatrix, row: int, right: JitMatrix, other: int) -> float:
    total = 0.0
    if isinstance(left, tuple):
        (starts, columns, values), (other_starts, other_columns, other_values) = left, right
        at, end = other_starts[other], other_starts[other + 1]
        for cell in range(starts[row], starts[row + 1]):
            difference = values[cell]
            while at < end and other_columns[at] <= columns[cell]:
                if other_columns[at] == columns[cell]:
                    difference -= other_values[at]
                else:
                    total += other_values[at] ** 2
                at += 1
            total += difference**2
        for cell in range(at, end):
            total += other_values[cell] ** 2
    else:
        for column in range(left.shape[1]):
            total += (left[row, column] - right[other, column]) ** 2  # type: ignore[call-overload]
    return total


@jit
def _to_distances(products: Floats, first: int, sides: _Sides) -> None:
    left, right, left_lengths, right_lengths = sides
    for line in range(len(products)):
        length = left_lengths[first + line]
        for other in range(products.shape[1]):
            both = length + right_lengths[other]
            square = both - 2 * products[line, other]
            if square < CANCELLED * both:
                square = _measure(left, first + line, right, other)
            products[line, other] = square


@jit_inner
def _insert(found: _Nearest, line: int, other: int, square: float) -> None:
    """Put `other` in its sorted place. Rows arrive in order, so it goes behind any it ties with."""
    indices, squares, tie = found
    place = squares.shape[1]
    while place > 0 and square < squares[line, place - 1] * (1 - 2 * tie):
        place -= 1
        if place + 1 < squares.shape[1]:
            indices[line, place + 1] = indices[line, place]
            squares[line, place + 1] = squares[line, place]
        indices[line, place] = other
        squares[line, place] = square


@jit
def _screen(
    products: Floats, first: int, sides: _Sides, slack: float, barred: Integers, found: _Nearest
) -> None:
    left, right, left_lengths, right_lengths = sides
    for line in range(len(products)):
        row, worst = first + line, np.inf
        for other in range(products.shape[1]):
            both = left_lengths[row] + right_lengths[other]
            at_least = both * (1 - slack) - 2 * products[line, other]
            if at_least < worst and other != barred[line]:
                _insert(found, line, other, _measure(left, row, right, other))
                worst = found.squares[line, -1] * (1 - 2 * found.tie)
                if worst == 0:
                    break


@jit
def _rank(table: Floats, rows: Integers, listed: Integers, found: _Nearest) -> None:
    for line, row in enumerate(rows):
        for other in listed[line]:
            if other >= 0 and other != row:
                _insert(found, line, other, _measure(table, row, table, other))
