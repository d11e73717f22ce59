"""Write a CSV. Arrow's own writer quotes every text, and Python's is many times slower."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from llgc_repro.tables.column import Column, to_arrow, to_numpy
from llgc_repro.tables.spelling import disarmed
from llgc_repro.tables.table import Table

_ROWS_AT_ONCE = 2**15
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def csv_line(cells: Iterable[str]) -> str:
    return ",".join(map(_csv_cell, cells)) + "\n"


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
    if column.numbers is not None:
        return column.texts
    if column.plain_numbers(",") is not None:
        quote, nothing = to_arrow(['"', ""])
        quoted = pc.binary_join_element_wise(quote, column.texts, quote, nothing)
        return pc.if_else(pc.match_substring(column.texts, ","), quoted, column.texts)
    texts, codes = column.levels
    return to_arrow(map(_csv_cell, texts)).take(to_arrow(codes))


def _csv_cell(text: str) -> str:
    cell = disarmed(text)
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
