"""Recognise a table's records in another file: by their ID or else their cells, never by likeness.

A sheet that we write has digests of both in its `row_key`, where no spreadsheet respells them.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from llgc_repro.columns import id_column
from llgc_repro.labelling import digests
from llgc_repro.labelling.digests import HEX_DIGITS, Digests
from llgc_repro.support.arrays import Flags, Integers
from llgc_repro.tables.added import KEY, SUGGESTED, earlier_results
from llgc_repro.tables.column import Column
from llgc_repro.tables.folder import picture_folder
from llgc_repro.tables.source import ColumnOptions
from llgc_repro.tables.spelling import name_key
from llgc_repro.tables.table import Table

NO_MATCH = -1
ROW, LINE = "row", "line"  # the first columns of the list that `suggest` prints
BYTES = "file_bytes"  # of a folder's picture
# Tables that differ only in their suffix, or are sheets of one workbook, share a file of answers.
ANSWER_FOR, ANSWER_FROM = "answer_for", "answer_from"
_KEY_FORM = re.compile(rf"k([0-9a-f]{{{HEX_DIGITS}}})-([0-9a-f]{{{HEX_DIGITS}}})-([0-9]{{1,12}})")
_FEW_COPIES = 0.1  # of a table's rows; with more, a row of another table may be a copy by chance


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
        if is_folder(table):  # a camera gives the same names to other pictures
            files = [picture_folder(table) / path for path in table.texts(0)]
            sizes = [file.stat().st_size if file.is_file() else 0 for file in files]
            header, columns = [*header, BYTES], [*columns, Column.of(np.array(sizes))]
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
        return _Search(self, other.in_columns()).run()

    @cached_property
    def cells(self) -> Digests:
        return digests.of_rows(self.table, range(len(self.table.columns)))

    @cached_property
    def ids(self) -> Digests:
        return _ids(self.table, self.id_column)

    @cached_property
    def is_numbered(self) -> bool:
        """Whether the IDs run 1, 2, 3 down the rows, as they may in every export."""
        numbers = None if self.id_column is None else self.table.columns[self.id_column].numbers
        return numbers is not None and numbers[0] in (0, 1) and bool(np.all(np.diff(numbers) == 1))


@dataclass(frozen=True, eq=False)
class _Claims:
    """What each row of another file says of its record: in its key, or else by its own cells."""

    has_key: Flags
    ids: Digests  # 0 for none
    cells: Digests
    sizes: Integers  # of the table, if a key says that its IDs were row numbers; else 0


class _Search:
    """For the rows of one other file."""

    def __init__(self, records: Records, other: Table) -> None:
        self.records, self.table, self.other = records, records.table, other
        self.pairs = pair_columns(self.table.names, other.names)
        stated = [index for index in place_columns(other) if index not in self.pairs.values()]
        self.is_sheet = bool(stated)  # which was written from this table or one like it
        self.places = _rows_numbered(self.table, other, stated)
        self.claims = claims = self._claims()
        self.has_id = (claims.ids != 0) & (records.id_column is not None)
        # A row's number is the least of evidence, and a key without an ID goes by its cells.
        may_be_placed = ~claims.has_key | (not self.table.columns)
        by_place = np.where(may_be_placed, self.places, NO_MATCH)
        self.named = np.where(self.has_id, _look_up(records.ids, claims.ids), by_place)
        is_number = records.is_numbered & (~claims.has_key | (claims.sizes > 0))
        self.has_true_id = self.has_id & ~is_number

    def run(self) -> Integers:
        rows = self._unchanged()
        if self.records.match:
            theirs = [self.other.find(self.table.names[ours]) for ours in self.records.match]
            ours = digests.of_rows(self.table, self.records.match)
            every = np.ones(len(rows), dtype=bool)
            return self._paired(rows, ours, digests.of_rows(self.other, theirs), every, ~every)
        rows = np.where(self._edited(rows), self.named, rows)
        return np.full_like(rows, NO_MATCH) if self._may_be_chance(rows) else rows

    def _claims(self) -> _Claims:
        other, ids = self.other, self.records.id_column
        claims = _Claims(
            has_key=np.zeros(len(other), dtype=bool),
            ids=_ids(other, None if ids is None else self.pairs.get(ids)),
            cells=digests.of_rows(other, self.pairs.values()),
            sizes=np.zeros(len(other), dtype=int),
        )
        column = column_named(other, KEY)
        for row, text in enumerate([] if column is None else other.texts(column)):
            if key := _KEY_FORM.fullmatch(text.strip()):
                claims.has_key[row], claims.sizes[row] = True, int(key[3])
                claims.ids[row], claims.cells[row] = int(key[1], 16), int(key[2], 16)
        return claims

    @cached_property
    def _our_cells(self) -> list[Digests]:
        """Of all columns, and of those that the file has, as the table may have gained some."""
        if len(self.pairs) == len(self.table.columns):
            return [self.records.cells]
        return [self.records.cells, digests.of_rows(self.table, self.pairs)]

    def _unchanged(self) -> Integers:
        """The rows whose cells are as they were: where they are said to be, or else anywhere."""
        records, claims, named = self.records, self.claims, self.named
        is_there = np.any([cells[named] == claims.cells for cells in self._our_cells], axis=0)
        rows = np.where(is_there, named, NO_MATCH)
        is_whole = claims.has_key | (len(self.pairs) == len(self.table.columns))
        has_cells = np.where(is_whole, len(self.table.columns), len(self.pairs)) > self.has_id
        has_no_id, has_number = (
            has_cells & ~self.has_id,
            has_cells & self.has_id & ~self.has_true_id,
        )
        unnumbered = digests.without(claims.cells, claims.ids)  # rows may have been numbered anew
        for cells in self._our_cells:
            rows = self._paired(rows, cells, claims.cells, has_no_id, is_whole)
            ours = digests.without(cells, records.ids)
            rows = self._paired(rows, ours, unnumbered, has_number, is_whole)
        return rows

    def _paired(
        self,
        rows: Integers,
        ours: Digests,
        theirs: Digests,
        chosen: Flags,
        is_whole: Flags,
    ) -> Integers:
        """`rows`, with the `chosen` that have no match yet put on free rows of the same digest.

        Copies pair in order if there are as many in each file. Otherwise only a sheet's do: each
        with the copy at its place or, if all its cells are known, with the first that is free.
        """
        rows, wanted, free = rows.copy(), defaultdict(list), defaultdict(list)
        seeking = np.flatnonzero(chosen & (rows == NO_MATCH))
        for row in seeking[np.argsort(self.places[seeking], kind="stable")].tolist():
            wanted[int(theirs[row])].append(row)
        for row in np.setdiff1d(np.flatnonzero(np.isin(ours, theirs[seeking])), rows).tolist():
            free[int(ours[row])].append(row)
        for digest, copies in free.items():
            if len(copies) == len(wanted[digest]):
                rows[wanted[digest]] = copies
            elif self.is_sheet:
                for row in sorted(wanted[digest], key=lambda row: self.places[row] not in copies):
                    if self.places[row] in copies:
                        rows[row] = copies.pop(copies.index(self.places[row]))
                    elif copies and is_whole[row]:
                        rows[row] = copies.pop(0)
        return rows

    def _edited(self, rows: Integers) -> Flags:
        """The rows whose cells have changed, but whose ID still names the same record.

        A new export may use the same IDs for other records. So most rows must be unchanged, or
        half of the columns. A row number counts only while nothing shows that rows have moved.
        """
        is_changed = (rows == NO_MATCH) & (self.named != NO_MATCH)
        if not is_changed.any():
            return is_changed
        compared, steady = self._steady_columns(np.flatnonzero(is_changed))
        few_rows_changed = is_changed.sum() <= np.sum(rows != NO_MATCH)
        few_columns_changed = 2 * len(steady) >= compared > 0
        is_same = self.has_true_id & (few_rows_changed or few_columns_changed)
        if np.all((rows == NO_MATCH) | (rows == self.named)):
            sizes = self.claims.sizes
            is_same |= few_rows_changed & (sizes == len(self.table))
            if few_columns_changed:
                is_alone = _is_alone(digests.of_rows(self.table, steady))
                # With no key and no ID, only a sheet that was respelt throughout is trusted.
                is_respelt = is_changed.sum() > max(np.sum(rows != NO_MATCH), 1)
                is_same |= (
                    is_alone[self.named] & (sizes <= len(self.table)) & (self.has_id | is_respelt)
                )
        return is_changed & is_same

    def _steady_columns(self, rows: Integers) -> tuple[int, list[int]]:
        """How many columns can tell records apart, and those that agree in all of these rows."""
        compared, steady, names = 0, [], self.table.names
        for index, their_index in self.pairs.items():
            ours = digests.of_cells(self.table.columns[index], names[index])
            if index != self.records.id_column and np.any(ours != ours[0]):
                compared += 1
                theirs = digests.of_cells(self.other.columns[their_index], names[index])
                if np.array_equal(ours[self.named[rows]], theirs[rows]):
                    steady.append(index)
        return compared, steady

    def _may_be_chance(self, rows: Integers) -> bool:
        """Whether few rows match, in a table where different records often have equal cells."""
        most_match = 2 * np.sum(rows != NO_MATCH) > min(len(self.table), len(self.other))
        if self.is_sheet or self.has_true_id.any() or most_match:
            return False
        cells = digests.of_rows(self.table, self.pairs.keys() - {self.records.id_column})
        return bool(np.mean(~_is_alone(cells)) > _FEW_COPIES)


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
        names += [BYTES, ANSWER_FOR, ANSWER_FROM]
    return [index for name in names if (index := column_named(other, name)) is not None]


def pair_columns(names: Sequence[str], their_names: Sequence[str]) -> dict[int, int]:
    """For each of the `names` that they have too, its place there. Twins pair in order."""
    places = defaultdict(list)
    for index, name in enumerate(their_names):
        places[name_key(name)].append(index)
    pairs = {}
    for index, name in enumerate(names):
        if free := places[name_key(name)]:
            pairs[index] = next((each for each in free if their_names[each] == name), free[0])
            free.remove(pairs[index])
    return pairs


def _ids(table: Table, column: int | None) -> Digests:
    if column is None:
        return np.zeros(len(table), np.uint64)
    return digests.of_cells(table.columns[column], table.names[column], exact=True)


def _rows_numbered(table: Table, other: Table, stated: list[int]) -> Integers:
    """The rows of the table whose numbers `other` states."""
    numbers = other.columns[stated[0]].numbers if stated else None
    return np.full(len(other), NO_MATCH) if numbers is None else _look_up(table.rows, numbers)


def _look_up(values: np.ndarray, wanted: np.ndarray) -> Integers:
    order = np.argsort(values)
    places = order[np.searchsorted(values, wanted, sorter=order).clip(max=len(values) - 1)]
    return np.where(values[places] == wanted, places, NO_MATCH)


def _is_alone(values: Digests) -> Flags:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[places] == 1
