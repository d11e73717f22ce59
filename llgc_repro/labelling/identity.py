"""Recognise a table's records in another file, by identity and never by likeness.

1. A record is its ID, compared exactly. With no ID it is its cells, or a picture's content.
2. Numbers with no gap may be given afresh by each export, so they must have stayed with the rows.
3. If most rows have changed under their IDs, and in half the columns, they are other records.

A file that we write has the digests of each row's ID and cells in its `row_key`, so a spreadsheet
may sort and respell the rest. For rule 2 the key also has the table's length and first number, and
a witness: the next row that has no copy. Whatever renumbers a row renumbers its witness too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from llgc_repro.columns.encoder import pair_columns
from llgc_repro.columns.identifiers import id_column
from llgc_repro.columns.images import picture_digest
from llgc_repro.labelling.digests import Digests, digest_cells, digest_rows, without
from llgc_repro.support.arrays import Flags, Floats, Integers
from llgc_repro.tables.added import KEY, SUGGESTED, earlier_results
from llgc_repro.tables.column import Column
from llgc_repro.tables.pictures import PATH, picture_file, picture_folder
from llgc_repro.tables.source import ColumnOptions
from llgc_repro.tables.table import Table

NO_MATCH = -1
ROW, LINE = "row", "line"  # the first columns of the list that `suggest` prints
ANSWER_FOR, ANSWER_FROM = "answer_for", "answer_from"
_DIGEST, _NUMBER = "[0-9a-f]{10}", "[0-9]{1,16}"
_KEY_FORM = re.compile(
    f"k(?P<id>{_DIGEST})-(?P<cells>{_DIGEST})-(?P<length>{_NUMBER})"
    f"(-(?P<first>{_NUMBER})-(?P<number>{_NUMBER})-(?P<witness>{_DIGEST}))?"
)
_LARGEST_NUMBER = 10**15
_FEWEST_COMPARED = 3  # rows, to show what became of a column
_ROUNDING = 0.01  # of a rescaled column's range


class _Claims(NamedTuple):
    """What each row of another file says of its record: in its key, or else by its own cells."""

    has_key: Flags
    ids: Digests  # 0 for none
    cells: Digests  # with the ID
    named: Integers  # the row that has its ID today or, with none, its `suggested_row`
    lengths: Integers  # of its table, if that was numbered as this one is; or 0
    witness_numbers: Integers
    witnesses: Digests  # of their cells without the number; 0 for none


class _Change(NamedTuple):
    """How the columns differ under the same IDs. The ID and constant columns do not count."""

    has_rescaled: bool  # one column, which does not count either
    share: float  # of the others that differ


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
        contents = self._contents(self.table)
        self._cells = digest_rows(contents, range(len(contents.columns)))
        self._ids = digest_rows(self.table, [kept.index(ids)] if ids in kept else [], exact=True)
        self._numbers = _without_gaps(self.table, self.id_column)
        # Numbers that start elsewhere are no renumbering, but from 0 is as good as from 1.
        self._first = None if self._numbers is None else max(self._numbers.min(), 1)
        self._match = [self.table.find(named.header[table.find(name)]) for name in match]

    def keys(self, rows: Integers) -> list[str]:
        keys = [f"k{self._ids[row]:010x}-{self._cells[row]:010x}" for row in rows]
        if self._numbers is None:
            return [f"{key}-0" for key in keys]
        cells, order = without(self._cells, self._ids), np.argsort(self._numbers)
        can_witness = _look_up(cells, cells) != NO_MATCH
        can_witness[order[-1]] = True  # for the rows that have no other, such as itself
        choices = order[can_witness[order]]
        following = np.searchsorted(self._numbers[choices], self._numbers[rows], side="right")
        return [
            f"{key}-{len(cells)}-{self._first}-{self._numbers[witness]}-{cells[witness]:010x}"
            for key, witness in zip(keys, choices.take(following, mode="clip"), strict=True)
        ]

    def key_of_gone(self, text: str) -> str:
        """If numbers have no gap and start as they did, a gone record's may pass to another."""
        key = _KEY_FORM.fullmatch(text)
        is_renumbered = key and int(key["first"] or 1) == self._first
        return f"k{0:010}-{key['cells']}-0" if key and is_renumbered else text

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
            return _paired(rows, ours, wanted, _look_up(ours, wanted) != NO_MATCH)

        edited = (claims.ids != 0) & (claims.named != NO_MATCH) & (rows == NO_MATCH)
        change = self._change(claims, other) if edited.any() else _Change(False, 0)
        in_doubt, has_moved = self._doubts(claims, versions, change)
        seeks = in_doubt if has_moved else claims.ids == 0
        wanted = without(claims.cells, claims.ids)
        for cells in versions:
            ours = without(cells, self._ids) if has_moved else cells
            can_tell = claims.has_key | _is_telling(ours, wanted, is_partial)
            rows = _paired(rows, ours, wanted, seeks & can_tell & ours.any())

        edited &= ~in_doubt
        are_others = edited.sum() > np.sum(rows != NO_MATCH) and change.share >= 0.5
        return rows if are_others else np.where(edited, claims.named, rows)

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
        ids = digest_rows(other, [pairs[at] for at in pairs if at == self.id_column], exact=True)
        has_key, witnesses = np.zeros(len(other), bool), np.zeros_like(ids)
        # With no key, a table's length is unknown. Only rows in the order 1, 2, 3 are suspected.
        is_counter = self._first == 1 and np.all(np.diff(np.array(self._numbers)) == 1)
        lengths = np.full(len(other), len(other if is_counter else self.table))
        witness_numbers, keys = np.zeros_like(lengths), column_named(other, KEY)
        for row, text in enumerate([] if keys is None else other.texts(keys)):
            if not (key := _KEY_FORM.fullmatch(text.strip())):
                continue
            has_key[row], ids[row], cells[row] = True, int(key["id"], 16), int(key["cells"], 16)
            lengths[row] = int(key["length"]) if int(key["first"] or 1) == self._first else 0
            if key["witness"]:
                witness_numbers[row], witnesses[row] = int(key["number"]), int(key["witness"], 16)
        if self.id_column is None:
            ids[:] = 0

        places = [index for index in place_columns(other) if index not in pairs.values()]
        numbers = other.columns[places[0]].numbers if places else None
        named = NO_MATCH if numbers is None else _look_up(self.table.rows, numbers)
        named = np.where(ids != 0, _look_up(self._ids, ids), named)
        return _Claims(has_key, ids, cells, named, lengths, witness_numbers, witnesses)

    def _doubts(
        self, claims: _Claims, versions: list[Digests], change: _Change
    ) -> tuple[Flags, bool]:
        """The claims whose number may be another row's today, and whether any witness has moved."""
        if self._numbers is None:
            return np.zeros_like(claims.has_key), False
        is_number = (claims.ids != 0) & (claims.lengths > 0)
        is_own = claims.witnesses == 0  # then the row is its own witness, as is the next row
        witnesses = np.where(is_own, without(claims.cells, claims.ids), claims.witnesses)
        before = np.where(is_own, self._numbers[claims.named], claims.witness_numbers)
        today = [without(cells, self._ids) for cells in versions]
        rows = np.max([_look_up(cells, witnesses) for cells in today], axis=0)
        can_testify = is_number & ~(is_own & (claims.named == NO_MATCH))
        is_found = can_testify & (rows != NO_MATCH)
        has_stayed = is_found & (self._numbers[rows] == before)
        moved, changed = np.sum(is_found & ~has_stayed), np.sum(can_testify & ~is_found)
        has_stayed |= is_own & np.isin(before + 1, before[has_stayed])
        # A sort may leave a witness in place, but not all of them, or not the row itself.
        is_elsewhere = _look_up(today[0], without(claims.cells, claims.ids)) != NO_MATCH
        has_stayed &= ~is_elsewhere & (moved == 0)

        # A change to a whole column changes the witnesses too. Then the length must do, as a table
        # that lost a row is shorter. After a rescaling, a witness can only have moved by chance.
        if change.has_rescaled and change.share == 0:
            has_stayed |= claims.lengths <= len(self.table)
        elif moved < changed and change.share < 0.5 and can_testify.sum() >= _FEWEST_COMPARED:
            has_stayed |= claims.lengths == len(self.table)
        return is_number & ~has_stayed, bool(moved)

    def _change(self, claims: _Claims, other: Table) -> _Change:
        known = np.flatnonzero((claims.ids != 0) & (claims.named != NO_MATCH))
        rows, other, names = claims.named[known], other.take(known), self.table.names
        differs, is_rescaled = [], False
        for index, their_index in pair_columns(names, other.names).items():
            ours, theirs = self.table.columns[index], other.columns[their_index]
            cells = digest_cells(ours, names[index])
            if index == self.id_column or np.all(cells == cells[0]):
                continue
            if np.array_equal(cells[rows], digest_cells(theirs, names[index])):
                differs.append(False)
            elif not is_rescaled and _is_rescaled(theirs.numbers, ours.take(rows).numbers):
                is_rescaled = True
            else:
                differs.append(True)
        # With no column to compare, nothing is known.
        return _Change(is_rescaled, float(np.mean(differs or [not is_rescaled])))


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


def _without_gaps(table: Table, column: int | None) -> Integers | None:
    """The column, if it has whole numbers with no gap, in whatever order."""
    numbers = None if column is None else table.columns[column].numbers
    if numbers is None or not 0 <= numbers.min() < _LARGEST_NUMBER:
        return None
    return numbers.astype(int) if np.all(np.diff(np.sort(numbers)) == 1) else None


def _is_rescaled(old: Floats | None, new: Floats | None) -> bool:
    """Whether they lie on a line, and much nearer to it than to their old values."""
    if old is None or new is None or np.any(np.isfinite(old) != np.isfinite(new)):
        return False
    old, new = old[np.isfinite(old)], new[np.isfinite(new)]
    if len(np.unique(old)) < _FEWEST_COMPARED:
        return False
    errors = np.polynomial.Polynomial.fit(old, new, 1)(old) - new
    return bool(np.abs(errors).max() < _ROUNDING * min(np.ptp(new), np.abs(new - old).max()))


def _is_telling(ours: Digests, wanted: Digests, is_partial: bool) -> Flags:
    """Whether cells that come with no key can name a row.

    Where most rows are copies, any other table has the same rows by chance. Rows that agree in
    only some columns are no copies, so those cells must occur once.
    """
    are_most_single = np.mean(_look_up(ours, ours) != NO_MATCH) > 0.5
    return are_most_single & ((_look_up(ours, wanted) != NO_MATCH) | (not is_partial))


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
    """The place of each wanted value, if it occurs just once."""
    different, places, counts = np.unique(values, return_index=True, return_counts=True)
    nearest = np.searchsorted(different, wanted).clip(max=len(different) - 1)
    is_found = (different[nearest] == wanted) & (counts[nearest] == 1)
    return np.where(is_found, places[nearest], NO_MATCH)
