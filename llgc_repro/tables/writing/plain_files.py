"""Write CSV, Parquet and JSON Lines, each cell with the type that keeps its value."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from llgc_repro.support.errors import InputError
from llgc_repro.tables.column import TEXT, Column
from llgc_repro.tables.spelling import as_text, disarmed
from llgc_repro.tables.table import Table

_ROWS_AT_ONCE = 2**15
_NOT_IN_JSON = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
# Not 007, +1, 2E3 or a whole number of more than 15 digits, which would come back changed.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e-[0-9]+)?")


def csv_text(names: list[str], rows: list[list[str]], *, was_csv: bool = False) -> str:
    lines = (",".join(_csv_cell(cell, was_csv) for cell in cells) for cells in (names, *rows))
    return "\n".join(lines) + "\n"


def csv_blocks(table: Table) -> Iterator[bytes]:
    """UTF-8, with commas and the header first. Text that a spreadsheet would run is disarmed.

    Arrow's own writer quotes every text, and Python's is many times slower.
    """
    was_csv = bool(table.origin.separator)
    yield csv_text(table.header, [], was_csv=was_csv).encode(errors="replace")
    columns = [_csv_cells(column, was_csv) for column in table.columns]
    for start in range(0, len(table), _ROWS_AT_ONCE):
        cells = (column[start : start + _ROWS_AT_ONCE] for column in columns)
        lines = pc.binary_join_element_wise(*cells, pa.scalar(",", TEXT))
        yield ("\n".join(lines.to_pylist()) + "\n").encode()


def _csv_cells(column: Column, was_csv: bool) -> pa.Array:
    if column.numbers is not None:
        return column.texts
    if column.plain_numbers(",") is not None:
        quote = pa.scalar('"', TEXT)
        quoted = pc.binary_join_element_wise(quote, column.texts, quote, pa.scalar("", TEXT))
        return pc.if_else(pc.match_substring(column.texts, ","), quoted, column.texts)
    texts, codes = column.levels
    return pa.array([_csv_cell(text, was_csv) for text in texts], TEXT).take(codes)


def _csv_cell(text: str, was_csv: bool) -> str:
    cell = disarmed(text, was_csv=was_csv)
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def typed_values(column: Column) -> tuple[list[Any], int | None]:
    """A column's values, and the count of decimals if that is fixed, as in 1.50 and 2.25.

    Text becomes numbers only where the whole column could be written back as it was.
    """
    if not column.is_untyped:
        return [None if _is_nan(value) else value for value in column.values], None
    numbers, decimals = _as_numbers(list(column.known))
    return [numbers.get(text, text or None) for text in column.values], decimals


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _as_numbers(texts: list[str]) -> tuple[dict[str, Any], int | None]:
    if not all(map(_PLAIN_NUMBER.fullmatch, texts)):
        return {}, None
    numbers = {text: json.loads(text) for text in texts}
    if len(set(numbers.values())) < len(texts):  # like the versions 1.1 and 1.10
        return {}, None
    if all(as_text(number) == text.removesuffix(".0") for text, number in numbers.items()):
        return numbers, None
    decimals = len(texts[0].partition(".")[2])
    fixed = all(f"{number:.{decimals}f}" == text for text, number in numbers.items())
    return (numbers, decimals) if fixed else ({}, None)


def write_parquet(table: Table, path: Path) -> None:
    arrays, fields = list(map(_typed_array, table.columns)), []
    for name, column, array in zip(table.names, table.columns, arrays, strict=True):
        is_as_declared = column.declared and column.declared.type == array.type
        fields.append(column.declared if is_as_declared else pa.field(name, array.type))
    written = pa.Table.from_arrays(arrays, schema=pa.schema(fields))
    if table.format == ".parquet":
        try:
            before = parquet.read_schema(pa.py_buffer(table.origin.data))
        except pa.ArrowNotImplementedError:
            _write_with_polars(written, table.origin.data, path)
            return
        # What pandas noted there, such as its index, holds unless a column has become text.
        texts = {field.name for field in written.schema if field.type == TEXT}
        if all(field.type == TEXT for field in before if field.name in texts):
            written = written.replace_schema_metadata(before.metadata)
    parquet.write_table(written, path)


def _write_with_polars(table: pa.Table, original: bytes, path: Path) -> None:
    """Only polars has integers of 128 bits, and it has read the `original`."""
    import polars as pl

    frame = pl.DataFrame(table)
    for name, kind in pl.read_parquet_schema(original).items():
        with suppress(pl.exceptions.PolarsError):  # a new class may not fit
            frame = frame.cast({name: kind})
    frame.write_parquet(path)


def _typed_array(column: Column) -> pa.Array:
    if column.declared and column.declared.type != column.stored.type:  # a view, which was copied
        with suppress(pa.ArrowException):
            return pa.array(column.values, column.declared.type)
    if column.objects is None and not column.is_untyped:
        return column.stored
    try:
        return pa.array(typed_values(column)[0])
    except (pa.ArrowException, OverflowError, UnicodeError):  # cells of several types
        return pc.if_else(pc.equal(column.texts, ""), None, column.texts)


def write_json_lines(table: Table, path: Path) -> None:
    names = table.names
    if len(set(names)) < len(names):
        raise InputError("JSON cannot hold two columns of one name. Rename one, or write a .csv.")
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=as_text).encode
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for values in zip(*(typed_values(column)[0] for column in table.columns), strict=True):
            record = dict(zip(names, values, strict=True))
            try:
                file.write(encode(record) + "\n")
            except ValueError:
                loose = json.dumps(record, default=as_text)
                file.write(encode(json.loads(loose, parse_constant=_NOT_IN_JSON.get)) + "\n")
