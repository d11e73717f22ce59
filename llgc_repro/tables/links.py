"""The links between a table's rows: from a file, pairs, a matrix or PyTorch Geometric's `Data`."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from scipy import sparse

from llgc_repro.support.arrays import Floats, Integers
from llgc_repro.support.errors import InputError, at
from llgc_repro.tables.column import Column
from llgc_repro.tables.numerals import is_number, numbers_in
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.reading.arrays import table_of_arrays
from llgc_repro.tables.reading.layout import numbers_of
from llgc_repro.tables.source import Source
from llgc_repro.tables.spelling import is_id_name, name_key
from llgc_repro.tables.table import Table, as_table, counted, listed, nameless_columns

_OF_DATA = ("x", "y", "edge_index", "edge_weight", "train_mask", "val_mask", "test_mask")
_WEIGHT_NAMES = ("weight", "weights", "edgeweight")
_UNKNOWN = -1
_WIDEST_LINK = 3  # two rows and a weight


def is_graph_data(data: Any) -> bool:
    """Whether it is a PyTorch Geometric `Data`, which is known by its attributes alone."""
    return hasattr(data, "edge_index") and not hasattr(data, "columns")


def as_linked_table(data: Any) -> Table:
    """As `as_table`, but a PyTorch Geometric `Data` too, with its labels, links and masks."""
    if not is_graph_data(data):
        has_ids = isinstance(data, pd.DataFrame) and data.index.name is not None
        return replace(as_table(data), index=as_table(data.index)) if has_ids else as_table(data)
    given = {name: getattr(data, name, None) for name in _OF_DATA}
    arrays = {name: _array(values) for name, values in given.items() if values is not None}
    return table_of_arrays(arrays, size=getattr(data, "num_nodes", None))


def read_links(
    table: Table, given: Any, id_column: int | None
) -> tuple[sparse.csr_array | None, list[str]]:
    """Symmetric, non-negative weights with a zero diagonal, and notes on how they were read.

    A file or pairs name each row by its cell in `id_column` or, with none, by its position from 0.
    With nothing `given`, the links are the table's own.
    """
    if given is None and table.links is None:
        return None, []
    is_file = isinstance(given, str | os.PathLike)
    listing = read_table(Source(path=os.fspath(given), header=0)) if is_file else None
    with at(given if is_file else "links"):
        listing = table if given is None else listing or _in_memory(given)
        ids = _ids(table, id_column)
        if listing.links is not None:  # a graph's own links always go by position
            listing, ids = _in_memory(listing.links), None
        is_square = len(listing) == len(listing.columns) == len(table) > _WIDEST_LINK
        if is_square and not listing.has_names:
            listing = as_table(np.column_stack(list(map(numbers_in, listing.columns))))
        if listing.matrix is None:
            links, notes = _from_listing(listing, table, ids)
        else:
            links, notes = _from_matrix(sparse.coo_array(listing.matrix), len(table))
    if given is not None and table.links is not None:
        notes.append(f"They replace the links in {table.name}.")
    return links, notes


def _in_memory(given: Any) -> Table:
    if is_graph_data(given) or hasattr(given, "columns") or sparse.issparse(given):
        return as_linked_table(given)
    # As objects, so that IDs that are long numbers stay exact beside a weight.
    is_list = isinstance(given, Iterable) and not hasattr(given, "shape")
    pairs = np.array(list(given), dtype=object) if is_list else _array(given)
    if pairs.ndim != 2 or not pairs.size:
        raise InputError("give pairs of rows, a sparse matrix, or the path of a file.")
    is_edge_index = len(pairs) == 2 and pairs.shape[1] > _WIDEST_LINK
    return nameless_columns(pairs.T if is_edge_index else pairs)


def _array(values: Any) -> Any:
    """A tensor, on any device, as an array."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().to_dense()
    return values if sparse.issparse(values) else np.asarray(values)


def _ids(table: Table, id_column: int | None) -> Table | None:
    """The one column that names the rows, if any does."""
    if id_column is not None:
        return table.with_columns([id_column])
    # Though it has a gap or a repeat: taken as positions, its numbers would join the wrong rows.
    is_first = table.has_names and is_id_name(table.names[0])
    return table.index or (table.with_columns([0]) if is_first else None)


def _from_matrix(cells: sparse.coo_array, size: int) -> tuple[sparse.csr_array, list[str]]:
    if cells.shape != (size, size):
        raise InputError(
            f"the matrix has the shape {cells.shape}, and the table has {counted(size, 'row')}. "
            "Give it a row and a column for each."
        )
    for weight in cells.data[~_is_weight(cells.data)][:1]:
        raise InputError(f"the matrix has the weight {weight:g}. Give a number, 0 or more.")
    return _undirected(cells.row, cells.col, cells.data, size)


def _from_listing(
    listing: Table, table: Table, ids: Table | None
) -> tuple[sparse.csr_array, list[str]]:
    """Two columns of rows, and perhaps one of weights."""
    if listing.path and not listing.has_names:
        first = listing.cells([0])[0]
        are_rows = _rows_named(Column.of(first[:2]), ids, len(table)) != _UNKNOWN
        if not are_rows.any() and not any(map(is_number, first[:2])):
            listing = replace(listing.take(np.arange(1, len(listing))), header=first)
    ends, weighted, unused = _roles(listing)

    def quote(link: int, column: int) -> str:
        return f"{listing.cells([link])[0][column]!r:.60}"

    naming = "its position from 0" if ids is None else f"its {ids.names[0]!r}"
    rows = [_rows_named(listing.columns[end], ids, len(table)) for end in ends]
    for link, end in np.argwhere(np.column_stack(rows) == _UNKNOWN)[:1]:
        raise InputError(
            f"{listing.where(link)} links to {quote(link, ends[end])}, which is no row of "
            f"{table.name}. A row is named by {naming}. Correct or remove that link"
            + (", or call the table's column of names 'id'." if ids is None else ".")
        )
    weights = np.ones(len(listing)) if weighted is None else numbers_of(listing, weighted)
    for link in np.flatnonzero(~_is_weight(weights))[:1]:
        raise InputError(
            f"{listing.where(link)} has the weight {quote(link, weighted or 0)}. "
            "Give a number, 0 or more."
        )
    links, notes = _undirected(rows[0], rows[1], weights, len(table))
    names = list(map(repr, listing.names))
    how = f"The links are {names[ends[0]]} and {names[ends[1]]}, naming a row by {naming}"
    notes.append(f"{how}." if weighted is None else f"{how}, with weights in {names[weighted]}.")
    if others := listed(names[at] for at in unused):
        notes.append(f"Not used, since weights are called 'weight': {others}.")
    return links, notes


def _roles(listing: Table) -> tuple[list[int], int | None, list[int]]:
    """The columns of the two ends, that of the weights, and the others."""
    names = list(map(name_key, listing.header))
    places = [at for at, name in enumerate(names) if name or not any(names)]  # not pandas' index
    if len(places) < 2 or (len(places) > _WIDEST_LINK and not any(names)):
        raise InputError(
            "give each link a row, with two columns that name its ends and perhaps a weight. "
            "More columns need a header."
        )
    has_roles = "source" in names and "target" in names
    ends = [names.index("source"), names.index("target")] if has_roles else places[:2]
    others = [at for at in places if at not in ends]
    weighted = next((at for at in others if names[at] in _WEIGHT_NAMES or not any(names)), None)
    return ends, weighted, [at for at in others if at != weighted]


def _rows_named(cells: Column, ids: Table | None, size: int) -> Integers:
    if ids is None:
        numbers = numbers_in(cells)
        is_position = (numbers >= 0) & (numbers < size) & (numbers == np.round(numbers))
        return np.where(is_position, numbers, _UNKNOWN).astype(np.int32)
    known, wanted = (pc.utf8_trim_whitespace(each.texts) for each in (ids.columns[0], cells))
    found = pc.index_in(wanted, known).fill_null(_UNKNOWN).to_numpy()
    found = np.where(cells.is_blank, _UNKNOWN, found)
    firsts = pc.index_in(known, known).to_numpy()
    repeats = np.flatnonzero(firsts != np.arange(size))
    for row in repeats[np.isin(firsts[repeats], found)][:1]:
        raise InputError(
            f"a link names {known[row].as_py()!r:.60}, which is on both {ids.where(firsts[row])} "
            f"and {ids.where(row)} of {ids.name}. Give each row an ID of its own."
        )
    return found


def _is_weight(numbers: Floats) -> np.ndarray:
    return np.isfinite(numbers) & (numbers >= 0)


def _undirected(
    starts: Integers, ends: Integers, weights: Floats, size: int
) -> tuple[sparse.csr_array, list[str]]:
    """A pair of rows is one link, with its largest weight, however often it is listed."""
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
    notes = [f"Read {counted(len(starts), 'link')}, making {pairs:,} undirected: {told}."]
    if alone := int((np.diff(links.indptr) == 0).sum()):
        notes.append(f"No link reaches {counted(alone, 'row')}.")
    return links, notes


def _largest_of_each(
    starts: Integers, ends: Integers, weights: Floats, size: int
) -> sparse.csr_array:
    """SciPy would add up the weights of a repeated link."""
    links = sparse.csr_array((weights, (starts, ends)), (size, size))
    if weights.min() == weights.max():
        links.data[:] = weights[0]
    elif links.nnz < len(weights):
        places = sparse.csr_array((np.arange(links.nnz), links.indices, links.indptr), links.shape)
        links.data[:] = 0
        np.maximum.at(links.data, places[starts, ends], weights)
    return links
