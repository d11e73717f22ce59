"""Write a user's table back, with added columns and new labels, and nothing else changed."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from llgc_repro.support.arrays import Integers
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.files import atomic, check_writable
from llgc_repro.tables.added import EXPLANATIONS, RESULTS, earlier_results, free_names
from llgc_repro.tables.column import TEXT, Column
from llgc_repro.tables.reading.sheet_xml import is_xlsx
from llgc_repro.tables.source import STANDARD_STREAM
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.table import Table, counted, stamp
from llgc_repro.tables.writing.own_workbook import amend_workbook
from llgc_repro.tables.writing.plain_files import (
    csv_blocks,
    typed_values,
    write_json_lines,
    write_parquet,
)

_SUFFIXES = (".csv", ".xlsx", ".parquet", ".jsonl")
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384


def check_output(table: Table, path: Path) -> list[str]:
    """Refuse, before any work, a path that cannot be written. Returns what a copy would lack."""
    suffix, losses = path.suffix.lower(), _losses(table, path)
    if path == STANDARD_STREAM:
        return losses
    check_writable(path)
    with at(path):
        if table.origin.stamp not in (None, stamp(path)) and _is_input(table, path):
            raise InputError(
                "it has changed since it was read, and is not replaced. Run the command again."
            )
        if losses and _is_input(table, path):
            raise InputError(
                f"the input is never replaced by a copy that lacks {' and '.join(losses)}. "
                "Choose another name."
            )
        if suffix not in _SUFFIXES and not _amends(table, path):
            raise InputError(f"the output must end in {' or '.join(_SUFFIXES)}. Rename it.")
        rows = 1 + len(table.whole or table)
        columns = len(table.columns) + len(RESULTS + EXPLANATIONS)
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
    which end in `_2` if the user has a column of the same name. Rows that were left out of the fit
    come back in their places, with nothing added. In a new workbook, `choices` are offered in the
    last column.
    """
    check_output(table, path)
    if rows is not None and _is_input(table, path):
        raise InputError(f"{path}: some of the rows cannot replace the input. Choose another name.")
    added, answers = added or {}, answers or {}
    stale = earlier_results(table, label) if RESULTS[0] in added else []
    kept = [index for index in range(len(table.columns)) if index not in stale]
    names = free_names(list(added), (table.header[index] for index in kept))
    new = dict(zip(names, added.values(), strict=True))
    if rows is None and _amends(table, path):
        cells = {name: _cell_values(values) for name, values in new.items()}
        with at(path), atomic(path, like=table.path) as scratch:
            amend_workbook(table, scratch, cells, stale, label, _typed_answers(answers))
        return names

    if rows is None and table.whole is not None:
        places = np.searchsorted(table.whole.rows, table.rows)
        answers = {int(places[row]): answer for row, answer in answers.items()}
        for name, values in new.items():
            new[name] = spread = np.full(len(table.whole), None)
            spread[places] = np.asarray(values, dtype=object)
        table = replace(table, columns=table.whole.columns, rows=table.whole.rows)
    if label is not None and answers:
        table = replace(table, columns=table.columns.copy())
        table.columns[label] = _with_answers(table.columns[label], answers)
    plain = (table if rows is None else table.take(rows)).with_columns(kept).in_columns()
    header = plain.names
    if any(table.origin.header) and rows is None:  # with its spaces, and a blank over an index
        header = [table.origin.header[table.origin.positions[index]] for index in kept]
    plain.header = [*header, *new]
    columns = dict(zip(added, map(_added_column, new.values()), strict=True))
    if label is not None and table.columns[label].declared and RESULTS[0] in added:
        predicted = dict(enumerate(columns[RESULTS[0]].texts.to_pylist()))  # in the labels' type
        columns[RESULTS[0]] = replace(_with_answers(table.columns[label], predicted), declared=None)
    plain.columns = [*plain.columns, *columns.values()]
    if path == STANDARD_STREAM:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(csv_blocks(plain))
        sys.stdout.buffer.flush()
    else:
        with at(path), atomic(path, like=table.path) as scratch:
            _write_new(plain, scratch, choices)
    return names


def _is_input(table: Table, path: Path) -> bool:
    return bool(table.path and path.exists() and table.path.exists() and path.samefile(table.path))


def _amends(table: Table, path: Path) -> bool:
    """Whether the output is the user's own workbook with cells changed, and not a new one."""
    same_kind = path.suffix.lower() == table.format and table.format in (".xlsx", ".xlsm")
    return same_kind and table.has_names and is_xlsx(table.origin.data)


def _losses(table: Table, path: Path) -> list[str]:
    origin = table.origin
    if _amends(table, path):
        signed = ["a valid digital signature"] if b"_xmlsignatures/" in origin.data else []
        apart = "a filter that covers the added columns (sorting would part them from their rows)"
        return signed + ([apart] if origin.sorts_apart else [])
    if origin.sheet:
        return ["the workbook's formats, formulas, titles and other sheets"]
    return [f"the {counted(len(origin.titles), 'row')} above the table"] if origin.titles else []


def _added_column(values: ArrayLike) -> Column:
    array = np.asarray(values, dtype=None if isinstance(values, np.ndarray) else object)
    if array.dtype.kind in "biuf":
        return Column(pa.array(array))
    cells = array.tolist()
    if {str, type(None)} >= set(map(type, cells)):  # class names, which may spell numbers
        return Column.of_text(cell or "" for cell in cells)
    return Column.of([None if as_text(cell) == "" else cell for cell in cells])


def _cell_values(values: ArrayLike) -> list[Any]:
    """For cells that have types but get no number format: the class 2 is a number, 2.50 is text."""
    column = _added_column(values)
    cells, decimals = typed_values(column)
    return [text or None for text in column.texts.to_pylist()] if decimals else cells


def _typed_answers(answers: Mapping[int, str]) -> dict[int, Any]:
    return dict(zip(answers, _cell_values(list(answers.values())), strict=True))


def _with_answers(column: Column, answers: Mapping[int, str]) -> Column:
    if column.objects is not None:
        typed = _typed_answers(answers)
        return Column.of([typed.get(row, value) for row, value in enumerate(column.objects)])
    texts = [answers.get(row, text) for row, text in enumerate(column.texts.to_pylist())]
    cells = pa.array([text or None for text in texts], TEXT)
    with suppress(pa.ArrowException):  # unless a new class does not fit the column's type
        retyped = _retyped(column, cells)
        if retyped.texts.to_pylist() == texts:
            return retyped
    return Column(cells)


def _retyped(column: Column, cells: pa.Array) -> Column:
    """Texts with a column's type. Categories keep their order, and new ones come last."""
    kind = column.stored.type
    if not pa.types.is_dictionary(kind):
        return replace(column, stored=cells.cast(kind))
    values, old = cells.cast(kind.value_type), column.stored.dictionary
    levels = pa.concat_arrays([old, values]).unique().drop_null()
    codes = pc.index_in(values, levels).cast(kind.index_type)
    stored = pa.DictionaryArray.from_arrays(codes, levels, ordered=kind.ordered)
    # What polars noted of an Enum lists its levels.
    return replace(column, stored=stored, declared=column.declared if levels == old else None)


def _write_new(table: Table, path: Path, choices: Sequence[str] | None) -> None:
    suffix = path.suffix.lower()
    if suffix == ".csv":
        with path.open("wb") as file:
            file.writelines(csv_blocks(table))
    elif suffix == ".xlsx":
        from llgc_repro.tables.writing.new_workbook import write_workbook  # openpyxl takes 0.1 s

        write_workbook(table, path, choices)
    else:
        (write_parquet if suffix == ".parquet" else write_json_lines)(table, path)
