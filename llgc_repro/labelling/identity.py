"""Recognise a table's records in another file, by identity and never by likeness.

1. A record is its ID, or else its cells. Copies pair in order.
2. IDs that run 1, 2, 3 down the table may be row numbers. Cells then come first. A number counts
   only if the table is as long as it was, no row has moved, and most rows and most of that row's
   cells are unchanged.
3. If most rows have changed, and in most columns, the IDs have been used again for other records.
4. Where most rows are copies, only a key or a row's number can say which is meant.

A sheet that we write has digests of ID and cells in its `row_key`, which no spreadsheet respells.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import file_digest
from pathlib import Path

import numpy as np

from llgc_repro.columns import id_column
from llgc_repro.columns.encoder import pair_columns
from llgc_repro.labelling import digests
from llgc_repro.labelling.digests import HEX_DIGITS, Digests
from llgc_repro.support.arrays import Flags, Integers
from llgc_repro.tables.added import KEY, SUGGESTED, earlier_results
from llgc_repro.tables.column import Column
from llgc_repro.tables.folder import picture_file, picture_folder
from llgc_repro.tables.source import ColumnOptions
from llgc_repro.tables.spelling import name_key
from llgc_repro.tables.table import Table

NO_MATCH = -1
ROW, LINE = "row", "line"  # the first columns of the list that `suggest` prints
CHECKSUM = "file_checksum"  # a folder's picture is known by its content, wherever it is moved
# Tables that differ only in their suffix, or are sheets of one workbook, share a file of answers.
ANSWER_FOR, ANSWER_FROM = "answer_for", "answer_from"
_KEY_FORM = re.compile(rf"k([0-9a-f]{{{HEX_DIGITS}}})-([0-9a-f]{{{HEX_DIGITS}}})-([0-9]{{1,12}})")


class Records:
    """What identifies each row of a table, unless the user names the columns that do: `match`."""

    def __init__(
        self, table: Table, label: str, options: ColumnOptions, match: Iterable[str] = ()
    ) -> None:
        table = table.in_columns()
        names, ids = table.names, id_column(table, options)
        # An earlier run's guesses are no part of a record, and would lead whoever labels it.
        added = {column_named(table, name) for name in (label, SUGGESTED, KEY)}
        kept = sorted(set(range(len(names))) - added - set(earlier_results(table)))
        header, columns = [names[at] for at in kept], [table.columns[at] for at in kept]
        if is_folder(table):
            folder = picture_folder(table)
            checksums = Column.of_text(
                _checksum(picture_file(folder, path)) for path in table.texts(0)
            )
            header, columns = [*header, CHECKSUM], [*columns, checksums]
        self.table = replace(table, header=header, columns=columns, links=None, masks=None)
        self.id_column = kept.index(ids) if ids in kept else None
        self.match = [self.table.find(names[table.find(name)]) for name in match]

    def keys(self, rows: Integers) -> list[str]:
        """The digests of ID and cells and, if IDs are only row numbers, the table's length."""
        size = len(self.table) if self.is_numbered else 0
        pairs = zip(self.ids[rows].tolist(), self.cells[rows].tolist(), strict=True)
        return [f"k{name:0{HEX_DIGITS}x}-{cells:0{HEX_DIGITS}x}-{size}" for name, cells in pairs]

    def find(self, other: Table) -> Integers:
        """For each row of `other`, the row of the table that it is, or `NO_MATCH`."""
        other = other.in_columns()
        pairs = pair_columns(self.table.names, other.names)
        claims = self._claims(other, pairs)
        has_id = (claims.ids != 0) & (self.id_column is not None)
        is_number = has_id & self.is_numbered & (~claims.has_key | (claims.sizes > 0))
        named = np.where(has_id, _look_up(self.ids, claims.ids), claims.places)
        # Of all columns, and of those that the file has, as the table may have gained some.
        forms = [self.cells]
        if len(pairs) < len(self.table.columns) or is_folder(self.table):
            forms.append(digests.of_rows(self.table, pairs))
        is_unchanged = np.any([cells[named] == claims.cells for cells in forms], axis=0)
        rows = np.where(is_unchanged, named, NO_MATCH)

        if self.match:
            chosen = [other.find(self.table.names[index]) for index in self.match]
            ours, theirs = digests.of_rows(self.table, self.match), digests.of_rows(other, chosen)
            return _paired(rows, ours, theirs, np.isin(theirs, _occurring_once(ours)))

        unnumbered = digests.without(claims.cells, claims.ids * is_number)
        for cells in forms:
            ours = digests.without(cells, self.ids) if is_number.any() else cells
            are_copies_rare = 2 * len(_occurring_once(ours)) > len(ours)
            can_tell = (claims.has_key | are_copies_rare) & ours.any()
            rows = _paired(rows, ours, unnumbered, can_tell & (is_number | ~has_id))

        changed = np.flatnonzero(has_id & (rows == NO_MATCH) & (named != NO_MATCH))
        if not len(changed):
            return rows
        differs = self._differences(named[changed], other.take(changed))
        most_changed = len(changed) > np.sum(rows != NO_MATCH)
        if most_changed and differs.any(axis=0).mean() > 1 / 2:
            return rows
        any_moved = np.any((rows != NO_MATCH) & (rows != named))
        numbers_hold = not (most_changed or any_moved) and claims.sizes[changed] == len(self.table)
        edited = changed[~is_number[changed] | (numbers_hold & (differs.mean(axis=1) <= 1 / 2))]
        rows[edited] = named[edited]
        return rows

    @cached_property
    def cells(self) -> Digests:
        every = range(len(self.table.columns))
        return digests.of_rows(self.table, every[-1:] if is_folder(self.table) else every)

    @cached_property
    def ids(self) -> Digests:
        return _ids(self.table, self.id_column)

    @cached_property
    def is_numbered(self) -> bool:
        """Whether the IDs run 1, 2, 3 down the rows, as they may in every export."""
        numbers = None if self.id_column is None else self.table.columns[self.id_column].numbers
        return numbers is not None and numbers[0] in (0, 1) and bool(np.all(np.diff(numbers) == 1))

    def _claims(self, other: Table, pairs: dict[int, int]) -> "_Claims":
        stated = [index for index in place_columns(other) if index not in pairs.values()]
        numbers = other.columns[stated[0]].numbers if stated else None
        claims = _Claims(
            has_key=np.zeros(len(other), dtype=bool),
            ids=_ids(other, None if self.id_column is None else pairs.get(self.id_column)),
            cells=digests.of_rows(other, pairs.values()),
            sizes=np.zeros(len(other), dtype=int),
            places=_look_up(
                self.table.rows, np.full(len(other), -1) if numbers is None else numbers
            ),
        )
        column = column_named(other, KEY)
        for row, text in enumerate([] if column is None else other.texts(column)):
            if key := _KEY_FORM.fullmatch(text.strip()):
                claims.has_key[row], claims.sizes[row] = True, int(key[3])
                claims.ids[row], claims.cells[row] = int(key[1], 16), int(key[2], 16)
        return claims

    def _differences(self, rows: Integers, other: Table) -> Flags:
        """Where these rows differ from those of `other`, the ID and constant columns aside."""
        differs, names = [], self.table.names
        for index, their_index in pair_columns(names, other.names).items():
            ours = digests.of_cells(self.table.columns[index], names[index])
            theirs = digests.of_cells(other.columns[their_index], names[index])
            if index != self.id_column and np.any(ours != ours[0]):
                differs.append(ours[rows] != theirs)
        return np.column_stack(differs or [np.ones(len(rows), dtype=bool)])


@dataclass(frozen=True, eq=False)
class _Claims:
    """What each row of another file says of its record: in its key, or else by its own cells."""

    has_key: Flags
    ids: Digests  # 0 for none
    cells: Digests
    sizes: Integers  # of the table, if a key says that its IDs were row numbers; else 0
    places: Integers  # the row that has the stated number today


def is_folder(table: Table) -> bool:
    return table.path is not None and table.path.is_dir()


def column_named(table: Table, name: str) -> int | None:
    """The column of that very name, or else the first that spells it in another way."""
    names = table.names
    if name in names:
        return names.index(name)
    keys = list(map(name_key, names))
    return keys.index(name_key(name)) if name_key(name) in keys else None


def place_columns(other: Table) -> list[int]:
    """The columns that `suggest` or `--ask` added to say which row each is, its number first."""
    names = [SUGGESTED, KEY]
    if other.names[:1] == [ROW] and column_named(other, SUGGESTED) is None:
        names = [ROW, KEY]
    if other.names[:2] == [names[0], LINE]:
        names.append(LINE)
    if column_named(other, KEY) is not None:
        names += [CHECKSUM, ANSWER_FOR, ANSWER_FROM]
    return [index for name in names if (index := column_named(other, name)) is not None]


def _checksum(file: Path) -> str:
    """A file that cannot be read has only its name."""
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as content:
                return f"c{file_digest(content, 'sha256').hexdigest():.16}"
    return file.name


def _ids(table: Table, column: int | None) -> Digests:
    if column is None:
        return np.zeros(len(table), np.uint64)
    return digests.of_cells(table.columns[column], table.names[column], exact=True)


def _paired(rows: Integers, ours: Digests, theirs: Digests, chosen: Flags) -> Integers:
    """`rows`, with each `chosen` one that has no match put on the first free row of its digest."""
    rows, free = rows.copy(), defaultdict(list)
    seeking = np.flatnonzero(chosen & (rows == NO_MATCH))
    for row in np.setdiff1d(np.flatnonzero(np.isin(ours, theirs[seeking])), rows)[::-1]:
        free[ours[row]].append(row)
    for row in seeking:
        if copies := free[theirs[row]]:
            rows[row] = copies.pop()
    return rows


def _look_up(values: np.ndarray, wanted: np.ndarray) -> Integers:
    order = np.argsort(values)
    places = order[np.searchsorted(values, wanted, sorter=order).clip(max=len(values) - 1)]
    return np.where(values[places] == wanted, places, NO_MATCH)


def _occurring_once(values: Digests) -> Digests:
    different, counts = np.unique(values, return_counts=True)
    return different[counts == 1]
