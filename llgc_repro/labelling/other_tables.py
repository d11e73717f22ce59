"""Tables that labels are taken from: rows that were filled in, or last month's file."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from os import PathLike
from os.path import isfile, relpath
from pathlib import Path
from typing import Any

import numpy as np

from llgc_repro.columns.decimal_marks import DecimalMarks
from llgc_repro.columns.encoder import pair_columns
from llgc_repro.columns.identifiers import numbers_identify
from llgc_repro.labelling.identity import column_named
from llgc_repro.support.errors import InputError, at
from llgc_repro.tables.added import KEY, SUGGESTED
from llgc_repro.tables.column import Column
from llgc_repro.tables.pictures import CLASS, PATH, is_picture, picture_file, picture_folder
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Table, as_table

_READING_OPTIONS = {"header", "separator", "encoding", "sheet"}
_OTHER_MARK = str.maketrans(".,", ",.")

_Piece = tuple[Column, str | None]  # a file's part of a column, and its decimal mark


def in_file(table: Table) -> AbstractContextManager[None]:
    """Put the table's name before the message of an `InputError`."""
    return at(table.path or table.name)


def where(table: Table, extras: Sequence[Table], row: int) -> str:
    """The place of a row, counted through the table and then through `extras`."""
    for part in (table, *extras):
        if row < len(part):
            break
        row -= len(part)
    return part.where(row) if part is table else f"{part.where(row)} of {part.name}"


def read_others(given: Sequence[Any], source: Source) -> list[Table]:
    return [
        _read(Path(other), source)
        if isinstance(other, str | PathLike)
        else replace(as_table(other), name=f"labels_from[{place}]")
        for place, other in enumerate(given)
    ]


def _read(path: Path, source: Source) -> Table:
    """Read it like `source`, unless `suggest` wrote it, which is in a plain form of its own."""
    if path.is_dir():  # its subfolders are the labels, whatever those are called here
        table = read_table(Source(path=str(path)))
        return replace(table, header=[PATH, source.label or CLASS])
    if source.model_dump(include=_READING_OPTIONS, exclude_none=True):
        with suppress(InputError):
            table = read_table(Source(path=str(path)))
            if SUGGESTED in table.header:
                return table
    return read_table(source.model_copy(update={"path": str(path)}))


def with_paths_from(table: Table, other: Table) -> Table:
    """`other`, with the paths of its pictures starting where the table's do.

    `IMG_1.jpg` of another folder is then another record, and is read from its own folder.
    """
    here, there, columns = picture_folder(table), picture_folder(other), other.columns.copy()
    for index, column in enumerate([] if here.resolve() == there.resolve() else other.columns):
        names = filter(is_picture, [] if column.is_numeric else column.head.known)
        if any(isfile(picture_file(there, name)) for name in names):
            files = (path and picture_file(there, path) for path in other.texts(index))
            columns[index] = Column.of_text(file and relpath(file, here) for file in files)
            if (key := column_named(other, KEY)) is not None:  # it was made from the old paths
                columns[key] = Column.of_text([""] * len(other))
    return replace(other, columns=columns)


def stack(table: Table, extras: Sequence[Table], decimal: str | None) -> Table:
    """The table with more rows below it, by column name. A column that they lack is blank."""
    table, matrix = table.in_columns(), table.matrix
    if matrix is not None and len(table.columns) < matrix.shape[1]:
        raise InputError("a wide sparse matrix cannot take rows from another file. Join them.")
    parts = [table, *extras]
    marks = [DecimalMarks(part, decimal) for part in parts]
    pairs = [pair_columns(table.names, part.names) for part in parts]
    columns = []
    for index, name in enumerate(table.names):
        pieces = [
            _piece(part, pair.get(index), mark)
            for part, pair, mark in zip(parts, pairs, marks, strict=True)
        ]
        column = _stack_numbers(name, pieces) or _stack_texts(pieces)
        columns.append(replace(column, categorical=table.columns[index].categorical))
    rows = np.concatenate([part.rows for part in parts])
    places = [where(table, extras, row) for row in range(len(rows))]
    return Table(table.header, columns, rows, path=table.path, origin=table.origin, places=places)


def _piece(part: Table, index: int | None, marks: DecimalMarks) -> _Piece:
    if index is None:
        return Column.of(np.full(len(part), np.nan)), None
    column = part.columns[index]
    with suppress(InputError):  # the encoder asks about a mark that is in doubt
        return column, marks.of(index)
    return column, None


def _stack_numbers(name: str, pieces: list[_Piece]) -> Column | None:
    numbers = []
    for column, mark in pieces:
        values = column.plain_numbers(mark or ".") if mark or column.is_numeric else None
        if values is None:
            return None
        numbers.append(values)
    longest = max(numbers, key=len)
    known = longest[~np.isnan(longest)]
    if len(known) and numbers_identify(name, known, len(longest)):
        # Each file counts its own rows, and so must the whole.
        return Column.of(np.arange(sum(map(len, numbers))))
    return Column.of(np.concatenate(numbers))


def _stack_texts(pieces: list[_Piece]) -> Column:
    """Cells such as `<0,2` take the decimal mark of the first piece."""
    texts: list[str] = []
    usual = pieces[0][1]
    for column, mark in pieces:
        cells = column.texts.to_pylist()
        is_other = {mark, usual} == {".", ","}
        texts += [cell.translate(_OTHER_MARK) for cell in cells] if is_other else cells
    return Column.of_text(texts)
