"""Recognise a table's records in another file, by identity and never by likeness.

1. A record is its ID, compared exactly. Numbers that only count the rows are no ID.
2. With no ID it is its cells, or a picture's content. So exact copies are the same record.
3. If most rows have changed under their IDs, and in most columns, the IDs are not trusted.

A file that we write has the digests of each row's ID and cells in its `row_key`, so a spreadsheet
may sort and respell the rest.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from llgc_repro.columns import id_column
from llgc_repro.columns.encoder import pair_columns
from llgc_repro.columns.images import picture_digest
from llgc_repro.labelling.digests import Digests, digest_cells, digest_ids, digest_rows, without
from llgc_repro.support.arrays import Flags, Floats, Integers
from llgc_repro.tables.added import KEY, SUGGESTED, earlier_results
from llgc_repro.tables.column import Column
from llgc_repro.tables.pictures import PATH, picture_file, picture_folder
from llgc_repro.tables.source import ColumnOptions
from llgc_repro.tables.table import Table

NO_MATCH = -1
ROW, LINE = "row", "line"  # the first columns of the list that `suggest` prints
ANSWER_FOR, ANSWER_FROM = "answer_for", "answer_from"
_KEY_FORM = re.compile(r"k([0-9a-f]{10})-([0-9a-f]{10})-([0-9]{1,12})")


class _Claims(NamedTuple):
    """What each row of another file says of its record: in its key, or else by its own cells."""

    has_key: Flags
    has_id: Flags  # and not just a row number
    cells: Digests  # with any ID or row number
    numbers: Digests  # of the row number, or 0
    named: Integers  # the row that has its ID today or, with none, its `suggested_row`


class Records:
    """What identifies each row of a table, unless the user names the columns that do: `match`."""

    def __init__(
        self, table: Table, label: str, options: ColumnOptions, match: Iterable[str] = ()
    ) -> None:
        table = table.in_columns()
        # An earlier run's guesses are no part of a record, and would lead whoever labels it.
        added = {column_named(table, name) for name in (label, SUGGESTED, KEY)}
        kept = sorted(set(range(len(table.columns))) - added - set(earlier_results(table)))
        named = replace(table, header=table.names, links=None, masks=None)
        self.table = named.with_columns(kept)
        ids = id_column(table, options)
        self.id_column = kept.index(ids) if ids in kept else None
        self._match = [self.table.find(named.header[table.find(name)]) for name in match]

    def keys(self, rows: Integers) -> list[str]:
        """The digests of ID and cells and, if IDs are only row numbers, the table's length."""
        size = len(self.table) if _counts_rows(self._id_numbers) else 0
        pairs = zip(self._ids[rows].tolist(), self._cells[rows].tolist(), strict=True)
        return [f"k{name:010x}-{cells:010x}-{size}" for name, cells in pairs]

    def find(self, other: Table) -> Integers:
        """For each row of `other`, the row of the table that it is, or `NO_MATCH`."""
        other = other.in_columns()
        table, theirs = self._contents(self.table), self._contents(other)
        pairs = pair_columns(table.names, theirs.names)
        claims = self._claims(other, digest_rows(theirs, pairs.values()))
        # A key may predate a column of the table, and a file with no key may lack some.
        is_partial = len(pairs) < len(table.columns)
        versions = [self._cells, digest_rows(table, pairs)] if is_partial else [self._cells]
        # First those that are still where they say, so that each of some copies keeps its label.
        is_unchanged = np.any([cells[claims.named] == claims.cells for cells in versions], axis=0)
        rows = np.where(is_unchanged, claims.named, NO_MATCH)

        if self._match:
            chosen = [other.find(self.table.names[index]) for index in self._match]
            ours, wanted = digest_rows(self.table, self._match), digest_rows(other, chosen)
            return _paired(rows, ours, wanted, np.isin(wanted, _occurring_once(ours)))

        wanted = without(claims.cells, claims.numbers)
        for cells in versions:
            ours = without(cells, self._ids) if claims.numbers.any() else cells
            can_tell = claims.has_key | _is_telling(ours, wanted, is_partial)
            rows = _paired(rows, ours, wanted, can_tell & ~claims.has_id & ours.any())

        edited = np.flatnonzero(claims.has_id & (rows == NO_MATCH) & (claims.named != NO_MATCH))
        are_most = len(edited) > np.sum(rows != NO_MATCH)
        if not (are_most and self._most_columns_differ(claims.named[edited], other.take(edited))):
            rows[edited] = claims.named[edited]
        return rows

    @cached_property
    def _cells(self) -> Digests:
        table = self._contents(self.table)
        return digest_rows(table, range(len(table.columns)))

    @cached_property
    def _ids(self) -> Digests:
        return digest_ids(self.table, self.id_column)

    @cached_property
    def _id_numbers(self) -> Floats:
        numbers = None if self.id_column is None else self.table.columns[self.id_column].numbers
        return np.full(1, np.nan) if numbers is None else numbers

    def _contents(self, table: Table) -> Table:
        """For a folder, each picture's digest in place of its path, as pictures get moved."""
        paths = column_named(table, PATH)
        if self.table.format != "folder" or paths is None:
            return table
        folder = picture_folder(self.table)
        files = (picture_file(folder, path) for path in table.texts(paths))
        checksums = Column.of_text(f"c{picture_digest(file).hex():.16}" for file in files)
        return replace(table, header=["file_checksum"], columns=[checksums])

    def _claims(self, other: Table, cells: Digests) -> _Claims:
        pairs = pair_columns(self.table.names, other.names)
        ids = digest_ids(other, None if self.id_column is None else pairs.get(self.id_column))
        has_key, sizes = np.zeros(len(other), bool), np.full(len(other), len(self.table))
        keys = column_named(other, KEY)
        for row, text in enumerate([] if keys is None else other.texts(keys)):
            if key := _KEY_FORM.fullmatch(text.strip()):
                ids[row], cells[row] = int(key[1], 16), int(key[2], 16)
                has_key[row], sizes[row] = True, int(key[3])

        places = [index for index in place_columns(other) if index not in pairs.values()]
        numbers = other.columns[places[0]].numbers if places else None
        named = NO_MATCH if numbers is None else _look_up(self.table.rows, numbers)
        has_id = (ids != 0) & (self.id_column is not None)
        named = np.where(has_id, _look_up(self._ids, ids), named)
        # A sort makes IDs of row numbers, unless the table has another length and was renumbered.
        is_renumbered = (sizes != len(self.table)) & _counts_rows(np.sort(self._id_numbers))
        is_number = has_id & (sizes > 0) & (is_renumbered | _counts_rows(self._id_numbers))
        return _Claims(has_key, has_id & ~is_number, cells, ids * is_number, named)

    def _most_columns_differ(self, rows: Integers, other: Table) -> bool:
        """The ID and constant columns aside. With no column to compare, nothing is known."""
        differs, names = [], self.table.names
        for index, their_index in pair_columns(names, other.names).items():
            ours = digest_cells(self.table.columns[index], names[index])
            theirs = digest_cells(other.columns[their_index], names[index])
            if index != self.id_column and np.any(ours != ours[0]):
                differs.append(bool(np.any(ours[rows] != theirs)))
        return not differs or 2 * sum(differs) > len(differs)


def column_named(table: Table, name: str) -> int | None:
    """The column of that very name, or else the first that spells it in another way."""
    return pair_columns([name], table.names).get(0)


def place_columns(other: Table) -> list[int]:
    """The columns that `suggest` or `--ask` added to say which row each is, its number first."""
    is_piped_list = other.names[:1] == [ROW] and column_named(other, SUGGESTED) is None
    names = [ROW if is_piped_list else SUGGESTED, KEY, ANSWER_FOR, ANSWER_FROM]
    if other.names[:2] == [names[0], LINE]:
        names.append(LINE)
    return list(pair_columns(names, other.names).values())


def _counts_rows(numbers: Floats) -> bool:
    """Whether they run 1, 2, 3 or 0, 1, 2, as they may in every export."""
    return numbers[0] in (0, 1) and bool(np.all(np.diff(numbers) == 1))


def _is_telling(ours: Digests, wanted: Digests, is_partial: bool) -> Flags:
    """Whether cells that come with no key can name a row.

    Where most rows are copies, any other table has the same rows by chance. Rows that agree in
    only some columns are no copies, so those cells must occur once.
    """
    once = _occurring_once(ours)
    return (np.isin(wanted, once) | (not is_partial)) & (2 * len(once) > len(ours))


def _paired(rows: Integers, ours: Digests, wanted: Digests, chosen: Flags) -> Integers:
    """`rows`, with each `chosen` one that has no match put on the first free row of its digest."""
    rows, free = rows.copy(), defaultdict(list)
    seeking = np.flatnonzero(chosen & (rows == NO_MATCH))
    for row in np.setdiff1d(np.flatnonzero(np.isin(ours, wanted[seeking])), rows)[::-1]:
        free[ours[row]].append(row)
    for row in seeking:
        if copies := free[wanted[row]]:
            rows[row] = copies.pop()
    return rows


def _look_up(values: np.ndarray, wanted: np.ndarray) -> Integers:
    order = np.argsort(values)
    places = order[np.searchsorted(values, wanted, sorter=order).clip(max=len(values) - 1)]
    return np.where(values[places] == wanted, places, NO_MATCH)


def _occurring_once(values: Digests) -> Digests:
    different, counts = np.unique(values, return_counts=True)
    return different[counts == 1]
