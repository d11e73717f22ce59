"""Write a new CSV, or amend a user's own text file in the form that it has."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from llgc_repro.errors import InputError
from llgc_repro.tables.column import Column, to_arrow, to_numpy
from llgc_repro.tables.formats.delimited import LINE, is_padded, split
from llgc_repro.tables.formats.sheet_xml import Edits
from llgc_repro.tables.spelling import as_text, disarmed
from llgc_repro.tables.table import Table

NO_HEADER = 0  # in place of the line of the header
_ROWS_AT_ONCE = 2**15
_NEWLINE = re.compile(r"\r\n?|\n")


def csv_line(cells: Iterable[str]) -> str:
    return ",".join(_quoted(disarmed(cell), ",") for cell in cells) + "\n"


def csv_blocks(table: Table) -> Iterator[bytes]:
    """UTF-8, with commas and the header first. Text that a spreadsheet would run is disarmed."""
    yield csv_line(table.names).encode(errors="replace")
    columns = list(map(_csv_cells, table.columns))
    comma, newline, nothing = to_arrow([",", "\n", ""])
    for start in range(0, len(table), _ROWS_AT_ONCE):
        cells = (column[start : start + _ROWS_AT_ONCE] for column in columns)
        rows = pc.binary_join_element_wise(*cells, comma)
        lines = pc.binary_join_element_wise(rows, nothing, newline)
        yield lines.buffers()[2][: np.sum(to_numpy(pc.binary_length(lines)))].to_pybytes()


def _csv_cells(column: Column) -> pa.Array:
    if column.is_numeric or column.numbers is not None:
        return column.texts
    texts, codes = column.levels
    return to_arrow(_quoted(disarmed(text), ",") for text in texts).take(to_arrow(codes))


def _quoted(cell: str, separator: str) -> str:
    plain = not (separator in cell or '"' in cell or "\n" in cell or "\r" in cell)
    return cell if plain and (cell or separator != " ") else '"' + cell.replace('"', '""') + '"'


def amended_text(table: Table, edits: Edits) -> bytes:
    """The table's own file with `edits`, which are by line. Other lines stay byte for byte."""
    origin = table.origin
    text = origin.data.decode(origin.encoding)
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    lines = LINE.findall(text.lstrip("\ufeff"))
    separator, padded = origin.separator, is_padded(text, origin.separator)
    newline = found[0] if (found := _NEWLINE.search(text)) else "\n"
    names = table.header if table.has_names else table.names
    headings = dict(zip(origin.positions, names, strict=True))
    header = [headings.get(at, "") for at in range(origin.width)]

    def edited(cells: list[str], values: Mapping[int, Any]) -> str:
        cells += [""] * (max(origin.width, max(values) + 1) - len(cells))
        for column, value in values.items():
            cells[column] = disarmed(as_text(value))
        return separator.join(_quoted(cell, separator) for cell in cells) + newline

    for number in sorted(edits.keys() - {NO_HEADER}):
        rest = (lines[at] for at in range(number - 1, len(lines)))
        cells = next(split(rest, separator, padded)).cells
        breaks = len(_NEWLINE.findall(separator.join(cells)))
        line = edited(header if number == origin.header_line else cells, edits[number])
        lines[number - 1 : number + breaks] = [line] + [""] * breaks
    if NO_HEADER in edits:  # the file gains names, so that the added columns are known again
        lines.insert(table.starts[0] - 1, edited(header, edits[NO_HEADER]))
    try:
        return (mark + "".join(lines)).encode(origin.encoding)
    except UnicodeEncodeError as error:
        raise InputError(
            f"its encoding, {origin.encoding}, has no {error.object[error.start]!r}. Save it as "
            "UTF-8, or write another file."
        ) from None
