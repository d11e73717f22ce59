"""Write a user's table back, with added columns and new labels, and nothing else changed."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from llgc_repro.support.arrays import Integers
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.files import atomic, check_writable
from llgc_repro.tables.added import EXPLANATIONS, RESULTS, earlier_results, free_names
from llgc_repro.tables.column import Column, to_arrow
from llgc_repro.tables.source import STANDARD_STREAM
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.table import Table, counted
from llgc_repro.tables.writing.csv_file import csv_blocks, csv_line
from llgc_repro.tables.writing.typed_files import typed_values, write_json_lines, write_parquet

_SUFFIXES = (".csv", ".xlsx", ".parquet", ".jsonl")
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384


def check_output(table: Table, path: Path) -> list[str]:
    """Refuse, before any work, a path that cannot be written. Returns what a copy would lack."""
    suffix, losses = path.suffix.lower(), _losses(table, path)
    if path == STANDARD_STREAM:
        return losses
    check_writable(path)
    with at(path):
        if losses and _is_input(table, path):
            raise InputError(
                f"the input is never replaced by a copy that lacks {' and '.join(losses)}. "
                "Choose another name."
            )
        if suffix not in _SUFFIXES and not _amends(table, path):
            raise InputError(f"the output must end in {' or '.join(_SUFFIXES)}. Rename it.")
        rows, columns = len(table) + 1, len(table.columns) + len(RESULTS + EXPLANATIONS)
        if suffix == ".xlsx" and (rows > _SHEET_ROWS or columns > _SHEET_COLUMNS):
            raise InputError(
                f"a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, and this "
                f"table has {rows:,} and {columns:,}. Write a .csv file."
            )
    return losses


def write_table(
    table: Table,
    path: Path,
    added: Mapping[str, ArrayLike] | None = None,
    *,
    label: int | None = None,
    answers: Mapping[int, str] | None = None,
    rows: Integers | None = None,
    choices: Sequence[str] | None = None,
) -> list[str]:
    """Write the table, or some `rows` of it, with `answers` in the column `label`.

    The `added` columns follow, and replace the results of an earlier run. Returns their names,
    which end in `_2` if the user has a column of the same name.
    """
    check_output(table, path)
    if rows is not None and _is_input(table, path):
        raise InputError(f"{path}: some of the rows cannot replace the input. Choose another name.")
    added, answers = added or {}, answers or {}
    stale = earlier_results(table, label) if RESULTS[0] in added else []
    kept = [index for index in range(len(table.columns)) if index not in stale]
    names = free_names(list(added), (table.header[index] for index in kept))
    new = dict(zip(names, map(_added_column, added.values()), strict=True))
    if any(len(column) != len(table if rows is None else rows) for column in new.values()):
        raise ValueError("an added column needs one value for each row")

    if rows is None and _amends(table, path):
        from llgc_repro.tables.writing.own_workbook import amend_workbook  # slow to import

        values = {name: _cell_values(column) for name, column in new.items()}
        with at(path), atomic(path, like=table.path) as scratch:
            amend_workbook(table, scratch, values, stale, label, _typed_answers(answers))
        return names
    columns = table.columns.copy()
    if label is not None and answers:
        columns[label] = _with_answers(columns[label], answers)
    header, columns = [table.header[each] for each in kept], [columns[each] for each in kept]
    plain = replace(table, header=header, columns=columns)
    plain = (plain if rows is None else plain.take(rows)).in_columns()
    plain.header, plain.columns = plain.header + names, [*plain.columns, *new.values()]
    if path == STANDARD_STREAM:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(csv_blocks(plain))
        sys.stdout.buffer.flush()
    else:
        with at(path), atomic(path, like=table.path) as scratch:
            _write_new(plain, scratch, path.suffix.lower())
    return names


def csv_text(names: list[str], rows: list[list[str]]) -> str:
    return "".join(map(csv_line, [names, *rows]))


def _is_input(table: Table, path: Path) -> bool:
    return bool(table.path and path.exists() and table.path.exists() and path.samefile(table.path))


def _amends(table: Table, path: Path) -> bool:
    """Whether the output is the user's own workbook with cells changed, and not a new one."""
    same_kind = path.suffix.lower() == table.format and table.format in (".xlsx", ".xlsm")
    is_zip = table.origin.data.startswith(b"PK")
    return same_kind and is_zip and table.has_names


def _losses(table: Table, path: Path) -> list[str]:
    origin = table.origin
    if _amends(table, path):
        signed = b"_xmlsignatures/" in origin.data
        return ["a valid digital signature"] if signed else []
    if origin.sheet:
        return ["the workbook's formats, formulas, titles and other sheets"]
    if origin.skipped:
        return [f"the {counted(len(origin.skipped), 'row')} skipped as not data"]
    return []


def _added_column(values: ArrayLike) -> Column:
    array = np.asarray(values, dtype=None if isinstance(values, np.ndarray) else object)
    if array.dtype.kind in "biuf":
        return Column(to_arrow(array))
    cells = array.tolist()
    if {str, type(None)} >= set(map(type, cells)):  # class names, which may spell numbers
        return Column(to_arrow(cell or "" for cell in cells), is_untyped=True)
    if all(isinstance(cell, float) for cell in cells):
        return Column(to_arrow(np.array(cells)))
    return Column.of([None if as_text(cell) == "" else cell for cell in cells])


def _cell_values(column: Column) -> list[Any]:
    """For cells that have types but get no number format: the class 2 is a number, 2.50 is text."""
    values, decimals = typed_values(column)
    return [text or None for text in column.texts.to_pylist()] if decimals else values


def _typed_answers(answers: Mapping[int, str]) -> dict[int, Any]:
    return dict(zip(answers, _cell_values(_added_column(list(answers.values()))), strict=True))


def _with_answers(column: Column, answers: Mapping[int, str]) -> Column:
    if column.objects is not None:
        typed = _typed_answers(answers)
        return Column.of([typed.get(row, value) for row, value in enumerate(column.objects)])
    texts = to_arrow(answers.get(row, text) for row, text in enumerate(column.texts.to_pylist()))
    if not column.is_untyped:
        with suppress(pa.ArrowException):  # unless a new class does not fit the column's type
            cells = pa.array([text or None for text in texts.to_pylist()])
            return replace(column, stored=cells.cast(column.stored.type))
    return replace(column, stored=texts)


def _write_new(table: Table, path: Path, suffix: str) -> None:
    if suffix == ".csv":
        with path.open("wb") as file:
            file.writelines(csv_blocks(table))
    elif suffix == ".xlsx":
        from llgc_repro.tables.writing.new_workbook import write_workbook  # slow to import

        write_workbook(table, path)
    else:
        (write_parquet if suffix == ".parquet" else write_json_lines)(table, path)
