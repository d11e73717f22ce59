"""The nearest of a few thousand points of a size near 1, in NumPy alone.

`neighbours` takes any rows and is exact to the last digit, but loading its compiled code takes
longer than labelling a small table does.
"""

import numpy as np

from llgc_repro.numerics.blocks import FULL_SPEED_ROWS, in_blocks
from llgc_repro.numerics.matrices import squared_lengths
from llgc_repro.support.arrays import Floats, Integers

# Far above round-off and below any real difference, so the earlier of two equal values wins.
_HANDICAP = 1e-12


def nearest_few(queries: Floats, points: Floats, count: int) -> tuple[Integers, Floats]:
    """Each query's `count` nearest points, in order, and their squared distances."""
    right = np.vstack([-2 * points.T, squared_lengths(points)])

    def search(rows: slice) -> tuple[Integers, Floats]:
        some = queries[rows]
        partial = np.column_stack([some, np.ones(len(some))]) @ right
        nearest = smallest_few(partial, count)
        squares = np.take_along_axis(partial, nearest, axis=1) - _HANDICAP * nearest
        squares += squared_lengths(some)[:, None]
        return nearest, np.where(squares > _HANDICAP, squares, 0)

    found = in_blocks("Finding neighbours", search, len(queries), FULL_SPEED_ROWS)
    nearest, squares = map(np.concatenate, zip(*found, strict=True))
    return nearest, squares


def smallest_few(values: Floats, count: int) -> Integers:
    """The columns of each row's `count` smallest values, in order. It adds a little to `values`."""
    values += _HANDICAP * np.arange(values.shape[1])
    columns = np.argpartition(values, count - 1, axis=1)[:, :count]
    order = np.take_along_axis(values, columns, axis=1).argsort(axis=1)
    return np.take_along_axis(columns, order, axis=1)
