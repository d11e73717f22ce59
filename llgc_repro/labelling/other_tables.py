"""Tables that labels are taken from: rows that were filled in, or last month's file."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from llgc_repro.columns.identifiers import numbers_identify
from llgc_repro.labelling.matching import NumberReader, pair_columns
from llgc_repro.support.arrays import Integers
from llgc_repro.support.errors import InputError, at
from llgc_repro.tables.added import SUGGESTED
from llgc_repro.tables.column import Column, to_arrow
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Table

_READING_OPTIONS = {"header", "separator", "encoding", "sheet"}


@dataclass(frozen=True, eq=False)
class ExtraRows:
    """Rows of another table that are not in the one to be labelled."""

    table: Table
    rows: Integers


@dataclass(eq=False)
class _Stacked(Table):
    """Its messages name the file that a row came from."""

    parts: Sequence[ExtraRows] = ()

    def where(self, row: int) -> str:
        return where(self.parts[0].table, self.parts[1:], row)


def in_file(table: Table) -> AbstractContextManager[None]:
    """Put the table's name before the message of an `InputError`."""
    return at(table.path or table.name)


def where(table: Table, extras: Sequence[ExtraRows], row: int) -> str:
    """The place of a row, counted through the table and then through `extras`."""
    if row < len(table):
        return table.where(row)
    row -= len(table)
    for extra in extras:
        if row < len(extra.rows):
            break
        row -= len(extra.rows)
    return f"{extra.table.where(extra.rows[row])} of {extra.table.name}"


def read_other(path: Path, source: Source) -> Table:
    """Read it like `source`, unless `suggest` wrote it, which is in a plain form of its own."""
    if source.model_dump(include=_READING_OPTIONS, exclude_none=True):
        with suppress(InputError):
            table = read_table(Source(path=str(path)))
            if SUGGESTED in table.header:
                return table
    return read_table(source.model_copy(update={"path": str(path)}))


def stack(table: Table, extras: Sequence[ExtraRows], decimal: str | None) -> Table:
    """The table with more rows below it, by column name. A column that they lack is blank."""
    parts = [ExtraRows(table, np.arange(len(table))), *extras]
    readers = [NumberReader(part.table, decimal) for part in parts]
    pairs = [pair_columns(table, part.table) for part in parts]
    columns = []
    for index, name in enumerate(table.names):
        places = [pair.get(index) for pair in pairs]
        column = _stack_numbers(name, parts, readers, places) or _stack_texts(parts, places)
        columns.append(replace(column, categorical=table.columns[index].categorical))
    rows = np.concatenate([part.table.rows[part.rows] for part in parts])
    return _Stacked(table.header, columns, rows, name=table.name, origin=table.origin, parts=parts)


def _stack_numbers(
    name: str, parts: list[ExtraRows], readers: list[NumberReader], places: list[int | None]
) -> Column | None:
    pieces = []
    for part, read, place in zip(parts, readers, places, strict=True):
        values = np.full(len(part.table), np.nan) if place is None else read(place)
        if values is None:
            return None
        pieces.append(values[part.rows])
    values, longest = np.concatenate(pieces), max(pieces, key=len)
    known = longest[~np.isnan(longest)]
    if len(known) and numbers_identify(name, known, len(longest)):
        values = np.arange(len(values))  # each file counts its own rows, and so must the whole
    return Column(to_arrow(values))


def _stack_texts(parts: list[ExtraRows], places: list[int | None]) -> Column:
    texts = []
    for part, place in zip(parts, places, strict=True):
        cells = [""] * len(part.table) if place is None else part.table.texts(place)
        texts += [cells[row] for row in part.rows.tolist()]
    return Column(to_arrow(texts), is_untyped=True)
