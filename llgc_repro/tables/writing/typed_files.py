"""Write Parquet and JSON Lines, each cell with the type that keeps its value."""

import json
import re
from pathlib import Path
from typing import Any

import pyarrow as pa

from llgc_repro.support.errors import InputError
from llgc_repro.tables.column import TEXT, Column
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.table import Table

# Not 007, +1, 2E3 or a whole number of more than 15 digits, which would come back changed.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e-[0-9]+)?")


def typed_values(column: Column) -> tuple[list[Any], int | None]:
    """A column's values, and the count of decimals if that is fixed, as in 1.50 and 2.25.

    Text becomes numbers only where the whole column could be written back as it was.
    """
    if column.objects is not None:
        return list(column.objects), None
    if column.stored.type not in (pa.string(), pa.large_string()):
        return [None if value != value else value for value in column.stored.to_pylist()], None
    numbers, decimals = _as_numbers(list(column.known)) if column.is_untyped else ({}, None)
    return [numbers.get(text, text or None) for text in column.stored.to_pylist()], decimals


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
    from pyarrow import parquet

    arrays, metadata = list(map(_typed_array, table.columns)), None
    if table.format == ".parquet":  # what pandas noted there, such as its index, still holds
        before = parquet.read_schema(pa.py_buffer(table.origin.data))
        kinds = {name: array.type for name, array in zip(table.names, arrays, strict=True)}
        became_text = any(kinds.get(field.name) == TEXT != field.type for field in before)
        metadata = None if became_text else before.metadata
    parquet.write_table(pa.Table.from_arrays(arrays, table.names, metadata=metadata), path)


def _typed_array(column: Column) -> pa.Array:
    if column.objects is None and not column.is_untyped:
        return column.stored.dictionary_encode() if column.categorical else column.stored
    values, _ = typed_values(column)
    if all(isinstance(value, str) for value in values):
        return column.texts  # as below, without the import of pandas
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):  # cells of several types
        return column.texts


def write_json_lines(table: Table, path: Path) -> None:
    names = table.names
    if len(set(names)) < len(names):
        raise InputError("JSON cannot hold two columns of one name. Rename one, or write a .csv.")
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for values in zip(*(typed_values(column)[0] for column in table.columns), strict=True):
            record = dict(zip(names, values, strict=True))
            file.write(json.dumps(record, ensure_ascii=False, default=as_text) + "\n")
