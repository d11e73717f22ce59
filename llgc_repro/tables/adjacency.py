"""Links as they were listed, to one undirected graph and a note of what became of them."""

from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.support.arrays import Floats, Integers
from llgc_repro.support.errors import InputError
from llgc_repro.tables.table import counted


def undirected(
    starts: Integers, ends: Integers, weights: Floats | None, size: int
) -> tuple[sparse.csr_array, str]:
    """A pair of rows is one link, however often and in whichever direction it is listed.

    It has the largest weight that it was given. A link from a row to itself is left out.

    >>> links, note = undirected(np.array([0, 1, 1, 2]), np.array([1, 0, 2, 2]), None, 3)
    >>> links.toarray()
    array([[0., 1., 0.],
           [1., 0., 1.],
           [0., 1., 0.]])
    """
    weights = np.ones(len(starts)) if weights is None else np.asarray(weights, dtype=float)
    for place in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
        raise InputError(
            f"link {place + 1:,} has the weight {weights[place]:g}. Give a number, 0 or more."
        )
    is_loop = starts == ends
    kept = ~is_loop & (weights > 0)
    if not kept.any():
        raise InputError("there is no link between two rows. Check the links, or give none.")
    one_way = _largest_of_each(starts[kept], ends[kept], weights[kept], size)
    links = one_way.maximum(one_way.T)
    pairs = links.nnz // 2
    fates = {
        "directed one way, now both ways": 2 * pairs - one_way.nnz,
        "the reverse of another, merged with it": one_way.nnz - pairs,
        "repeated, merged": kept.sum() - one_way.nnz,
        "from a row to itself, left out": is_loop.sum(),
        "of weight 0, left out": (~kept & ~is_loop).sum(),
    }
    told = "; ".join(f"{count:,} {fate}" for fate, count in fates.items() if count)
    note = f"Read {counted(len(starts), 'link')}, making {pairs:,} undirected: {told}."
    if alone := int((np.diff(links.indptr) == 0).sum()):
        note += f" No link reaches {counted(alone, 'row')}."
    return links, note


def from_matrix(matrix: Any, size: int) -> tuple[sparse.csr_array, str]:
    """A matrix, sparse or dense, with a weight for each pair of rows."""
    if matrix.shape != (size, size):
        raise InputError(
            f"the matrix of links has the shape {matrix.shape}, and the table has "
            f"{counted(size, 'row')}. Give it a row and a column for each."
        )
    cells = sparse.coo_array(matrix)
    return undirected(cells.row, cells.col, cells.data, size)


def from_positions(pairs: np.ndarray, weights: Any, size: int) -> tuple[sparse.csr_array, str]:
    """`pairs` is links × 2, and counts the rows from 0."""
    if pairs.dtype.kind not in "iuf":
        raise InputError("the links must be numbers, each a row's position from 0.")
    for place, end in np.argwhere(~is_position(pairs, size))[:1]:
        raise InputError(
            f"link {place + 1:,} names the row {pairs[place, end]}, which the table lacks. "
            f"Its rows are numbered 0 to {size - 1}."
        )
    if weights is not None and weights.size != len(pairs):
        raise InputError(f"there are {weights.size:,} weights for {len(pairs):,} links.")
    starts, ends = pairs.astype(np.int64, copy=False).T
    return undirected(starts, ends, None if weights is None else weights.ravel(), size)


def as_pairs(array: np.ndarray) -> np.ndarray:
    """A row for each link. Two long rows are the starts and the ends, as in `edge_index`."""
    return array.T if len(array) == 2 != array.shape[1] else array


def is_position(numbers: np.ndarray, size: int) -> np.ndarray:
    return (numbers >= 0) & (numbers < size) & (numbers == np.round(numbers))


def _largest_of_each(
    starts: Integers, ends: Integers, weights: Floats, size: int
) -> sparse.csr_array:
    """SciPy would add up the weights of a repeated link."""
    cells = starts.astype(np.int64) * size + ends
    order = np.argsort(cells)
    firsts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    index_type = sparse.get_index_dtype(maxval=max(size, 2 * len(cells)))
    places = tuple(each[order[firsts]].astype(index_type) for each in (starts, ends))
    return sparse.csr_array((np.maximum.reduceat(weights[order], firsts), places), (size, size))
