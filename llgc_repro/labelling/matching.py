"""Recognise a table's rows in another file, which a spreadsheet may have sorted and saved."""

from contextlib import suppress
from dataclasses import dataclass
from math import comb
from typing import Self

import numpy as np

from llgc_repro.columns.decimal_marks import DecimalMarks
from llgc_repro.support.arrays import Floats, Integers
from llgc_repro.support.errors import InputError
from llgc_repro.tables.added import SUGGESTED, earlier_results
from llgc_repro.tables.numerals import NumberFormat
from llgc_repro.tables.spelling import name_key, spelling_key
from llgc_repro.tables.table import Table

NO_MATCH = -1
ROW, LINE = "row", "line"  # the first columns of the list that `suggest` prints
_MOST_CELLS_CHANGED = 0.5  # of a row that is still the same row
_TIMES_CHANCE = 10  # so many more equal rows than chance would give are the same records


def column_named(table: Table, name: str) -> int | None:
    """The column of that very name, or else the first that spells it in another way."""
    names = table.names
    if name in names:
        return names.index(name)
    keys = list(map(name_key, names))
    return keys.index(name_key(name)) if name_key(name) in keys else None


def place_columns(other: Table) -> list[int]:
    """The columns in which `suggest` or `--ask` said where each row is: its number, and line."""
    stated = column_named(other, SUGGESTED)
    if stated is None and other.names[:1] != [ROW]:
        return []
    has_line = other.names[1:2] == [LINE] and not stated
    return [stated or 0, 1] if has_line else [stated or 0]


def pair_columns(table: Table, other: Table) -> dict[int, int]:
    """For each column of `table` that `other` has too, its place there. Twins pair in order."""
    places: dict[str, list[int]] = {}
    for index, name in enumerate(other.names):
        places.setdefault(name_key(name), []).append(index)
    pairs, their_names = {}, other.names
    for index, name in enumerate(table.names):
        if free := places.get(name_key(name)):
            pairs[index] = next((each for each in free if their_names[each] == name), free[0])
            free.remove(pairs[index])
    return pairs


class NumberReader:
    """Reads columns with their own file's decimal mark, so that two files can be compared."""

    def __init__(self, table: Table, decimal: str | None) -> None:
        self.table, self.marks = table, DecimalMarks(table, decimal)

    def __call__(self, index: int) -> Floats | None:
        """None unless every cell is a number or a gap."""
        with suppress(InputError):  # the encoder asks about a mark that is in doubt
            if mark := self.marks.of(index):
                values, unread = NumberFormat(mark).parse(self.table.columns[index])
                return None if unread else values
        return None


def match_rows(table: Table, other: Table, label: int | None, decimal: str | None) -> Integers:
    """For each row of `other`, the row of `table` that it is, or `NO_MATCH`.

    A row that states its place must also resemble the row there. Any other must be the only one
    with its cells in either file, since two records can look the same.
    """
    ignored = {label, column_named(table, SUGGESTED), *earlier_results(table)}
    ours, theirs = NumberReader(table, decimal), NumberReader(other, decimal)
    columns = [
        _SharedColumn.of(ours, index, theirs, their_index)
        for index, their_index in pair_columns(table, other).items()
        if index not in ignored
    ]
    claimed = _claimed_rows(table, other)
    if not columns:
        return claimed
    keys = np.column_stack([column.keys for column in columns])
    contents = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    our_rows, their_rows = np.split(contents, [len(table)])
    matches = _only_copies(our_rows, their_rows)
    if _may_be_chance(int(np.sum(matches != NO_MATCH)), our_rows, their_rows):
        matches[:] = NO_MATCH
    claims = np.flatnonzero(claimed != NO_MATCH)
    is_copy = our_rows[claimed[claims]] == their_rows[claims]
    holds = is_copy.copy()
    holds[~is_copy] = [
        _is_nearest(columns, len(table), claimed[row], row) for row in claims[~is_copy]
    ]
    # If most places are wrong they are another table's, and a likeness is chance.
    trusted = claims[holds if 2 * holds.sum() > len(claims) else is_copy]
    matches[trusted] = claimed[trusted]
    return matches


@dataclass(frozen=True, eq=False)
class _SharedColumn:
    """A column of the table, followed by that of the other file."""

    keys: Integers  # equal for equal cells
    numbers: Floats | None = None  # in standard deviations

    @classmethod
    def of(cls, ours: NumberReader, index: int, theirs: NumberReader, their_index: int) -> Self:
        numbers, their_numbers = ours(index), theirs(their_index)
        if numbers is not None and their_numbers is not None:
            values = np.append(numbers, their_numbers)
            # A spreadsheet keeps fewer digits of a fraction than a program writes.
            mantissas, exponents = np.frexp(values)
            rounded = np.ldexp(mantissas.astype(np.float32).astype(float), exponents)
            keys = np.unique(np.where(values % 1 == 0, values, rounded), return_inverse=True)[1]
            return cls(keys, values / (np.nan_to_num(values).std() or 1))
        known: dict[str, int] = {}
        parts = []
        for column in (ours.table.columns[index], theirs.table.columns[their_index]):
            texts, codes = column.levels
            levels = [known.setdefault(spelling_key(text), len(known)) for text in texts]
            parts.append(np.array(levels)[codes])
        return cls(np.concatenate(parts))

    def differences(self, row: int) -> Floats:
        """From 0 for a cell that equals that of `row` to 1 for one that is quite another."""
        differs = (self.keys != self.keys[row]).astype(float)
        if self.numbers is None:
            return differs
        return np.fmin(differs, np.abs(self.numbers - self.numbers[row]))


def _claimed_rows(table: Table, other: Table) -> Integers:
    stated = place_columns(other)
    if not stated or (other.names[stated[0]] == ROW and column_named(table, ROW) is not None):
        return np.full(len(other), NO_MATCH)  # `row` is then a column of the user's own
    numbers = other.columns[stated[0]].numbers
    if numbers is None:
        return np.full(len(other), NO_MATCH)
    places = np.searchsorted(table.rows, numbers).clip(max=len(table) - 1)
    return np.where(table.rows[places] == numbers, places, NO_MATCH)


def _only_copies(ours: Integers, theirs: Integers) -> Integers:
    size = max(ours.max(), theirs.max()) + 1
    row_with = np.full(size, NO_MATCH)
    row_with[ours] = np.arange(len(ours))
    once = (np.bincount(ours, minlength=size) == 1) & (np.bincount(theirs, minlength=size) == 1)
    return np.where(once, row_with, NO_MATCH)[theirs]


def _may_be_chance(copies: int, ours: Integers, theirs: Integers) -> bool:
    """Whether different records could give so many copies, to judge by the twins in each file."""
    if 2 * copies >= min(len(ours), len(theirs)):
        return False
    sizes = np.append(np.bincount(ours), np.bincount(theirs))
    twins = (sizes * (sizes - 1)).sum() / 2
    pairs = comb(len(ours), 2) + comb(len(theirs), 2)
    expected = (twins + 1) / (pairs + 1) * len(ours) * len(theirs)
    return bool(copies < _TIMES_CHANCE * expected)


def _is_nearest(columns: list[_SharedColumn], size: int, row: int, their_row: int) -> bool:
    """Whether no row is more like theirs, which may have had digits cut and dates respelt."""
    distances = np.zeros(size)
    for column in columns:
        distances += column.differences(size + their_row)[:size] / len(columns)
    return bool(distances[row] == distances.min() <= _MOST_CELLS_CHANGED)
