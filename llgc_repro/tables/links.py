"""The links between a table's rows: from a file, pairs, a matrix or PyTorch Geometric's `Data`."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from scipy import sparse

from llgc_repro.support.arrays import Floats, Integers
from llgc_repro.support.errors import InputError, at
from llgc_repro.tables.adjacency import from_matrix, is_position, undirected
from llgc_repro.tables.column import Column
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.reading.named_arrays import table_of_arrays
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Table, as_table, nameless_columns

_OF_DATA = ("x", "y", "edge_index", "edge_weight", "train_mask", "val_mask", "test_mask")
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
    With nothing `given`, the links are the table's own, which its own notes describe.
    """
    if given is None:
        return table.links, []
    notes = [] if table.links is None else [f"The links given replace those in {table.name}."]
    is_file = isinstance(given, str | os.PathLike)
    listing = read_table(Source(path=os.fspath(given), header=0)) if is_file else None
    with at(given if is_file else "links"):
        links, more = _from_any(_in_memory(given) if listing is None else listing, table, id_column)
    return links, notes + more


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


def _from_any(
    listing: Table, table: Table, id_column: int | None
) -> tuple[sparse.csr_array, list[str]]:
    if listing.links is not None:
        return from_matrix(listing.links, len(table))[0], listing.notes
    matrix = listing.matrix
    if not listing.has_names and len(listing) == len(listing.columns) == len(table) > _WIDEST_LINK:
        matrix = np.column_stack([_numbers(each) for each in listing.columns])
    if matrix is None:
        return _from_listing(listing, table, id_column)
    links, note = from_matrix(matrix, len(table))
    return links, [note]


def _array(values: Any) -> Any:
    """A tensor, on any device, as an array."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().to_dense()
    return values if sparse.issparse(values) else np.asarray(values)


def _from_listing(
    listing: Table, table: Table, id_column: int | None
) -> tuple[sparse.csr_array, list[str]]:
    """Two columns of rows, and perhaps one of weights."""
    if id_column is None and table.index is not None:
        table, id_column = table.index, 0
    id_column = _flawed_ids(table) if id_column is None else id_column
    header = listing.header
    if listing.path and not any(header) and _starts_with_names(listing, table, id_column):
        header, listing = listing.cells([0])[0], listing.take(np.arange(1, len(listing)))
    names = [name.strip().casefold() for name in header]
    places = [at for at, name in enumerate(names) if name or not any(names)]  # not pandas' index
    if len(places) < 2 or (len(places) > _WIDEST_LINK and not any(names)):
        raise InputError(
            "give each link a row, with two columns that name its ends and perhaps a weight. "
            "More columns need a header."
        )
    ends = places[:2]
    if {"source", "target"} <= set(names):
        ends = [names.index("source"), names.index("target")]
    others = [at for at in places if at not in ends]
    weighted = [at for at in others if names[at] == "weight"] or [
        at for at in others if len(others) == 1 and np.isfinite(_amounts(listing, at)).any()
    ]

    rows = [_rows_named(listing.columns[end], table, id_column) for end in ends]
    naming = "its position from 0" if id_column is None else f"its {table.names[id_column]!r}"
    for place, end in np.argwhere(np.column_stack(rows) == _UNKNOWN)[:1]:
        raise InputError(
            f"{listing.where(place)} links to {listing.cells([place])[0][ends[end]]!r:.60}, which "
            f"is no row of {table.name}. A row is named by {naming}. Correct or remove that link"
            + ("." if id_column is not None else ", or call the table's column of names 'id'.")
        )
    weights = _weights(listing, weighted[0]) if weighted else None
    links, note = undirected(rows[0], rows[1], weights, len(table))
    titles = [repr(name) if name else f"column {at + 1}" for at, name in enumerate(header)]
    how = f"The links are {titles[ends[0]]} and {titles[ends[1]]}, naming a row by {naming}"
    how += f", with the weights in {titles[weighted[0]]}." if weighted else "."
    if unused := [titles[at] for at in others if at not in weighted[:1]]:
        how += f" Not used: {', '.join(unused)}."
    return links, [note, how]


def _flawed_ids(table: Table) -> int | None:
    """A first column called an ID names the rows though it has a gap or a repeat.

    Taken as positions, its numbers would join the wrong rows.
    """
    is_named = table.has_names and re.fullmatch(r"(?i:(.*[_ ])?id)|.*[a-z]I[Dd]", table.names[0])
    return 0 if is_named else None


def _starts_with_names(listing: Table, table: Table, id_column: int | None) -> bool:
    """Whether neither of the first two cells is a number or names a row."""
    cells = Column.of(listing.cells([0])[0][:2])
    are_rows = _rows_named(cells, table, id_column) != _UNKNOWN
    return not are_rows.any() and bool(np.isnan(_numbers(cells)).all())


def _rows_named(cells: Column, table: Table, id_column: int | None) -> Integers:
    if id_column is None:
        numbers = _numbers(cells)
        return np.where(is_position(numbers, len(table)), numbers, _UNKNOWN).astype(np.int64)
    ids, names = (pc.utf8_trim_whitespace(each.texts) for each in (table.columns[id_column], cells))
    found = pc.index_in(names, ids).fill_null(_UNKNOWN).to_numpy()
    found = np.where(cells.is_blank, _UNKNOWN, found)
    firsts = pc.index_in(ids, ids).to_numpy()
    repeats = np.flatnonzero(firsts != np.arange(len(table)))
    for row in repeats[np.isin(firsts[repeats], found)][:1]:
        raise InputError(
            f"a link names {ids[row].as_py()!r:.60}, which is on both {table.where(firsts[row])} "
            f"and {table.where(row)} of {table.name}. Give each row an ID of its own."
        )
    return found


def _weights(listing: Table, column: int) -> Floats:
    weights = _amounts(listing, column)
    for place in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
        raise InputError(
            f"{listing.where(place)} has the weight {listing.cells([place])[0][column]!r:.60}. "
            "Give a number, 0 or more."
        )
    return weights


def _amounts(listing: Table, column: int) -> Floats:
    """Between semicolons, a comma is a decimal mark."""
    cells = listing.columns[column]
    with_commas = cells.plain_numbers(",") if listing.origin.separator == ";" else None
    return _numbers(cells) if with_commas is None else with_commas


def _numbers(cells: Column) -> Floats:
    """NaN for a cell that is none."""
    return cells.map(_number) if cells.numbers is None else cells.numbers


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
