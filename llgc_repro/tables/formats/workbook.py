"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import openpyxl

from llgc_repro.errors import InputError
from llgc_repro.settings import choose
from llgc_repro.tables.formats.header import Row
from llgc_repro.tables.formats.layout import tabulate
from llgc_repro.tables.formats.unpack import check_shape, reading
from llgc_repro.tables.source import Source, option
from llgc_repro.tables.table import Table, as_text, name_key

_ROWS_CONSULTED = 50

Stored = dict[int, list[Any]]  # the values of each row that has any, by its number


def read_workbook(data: bytes, source: Source) -> Table:
    with reading("a workbook"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheet = _choose_sheet(book, source)
        stored: Stored = {}
        table = tabulate(_rows(sheet, stored), source)
        _check_formulas(data, sheet.title, stored, set(stored) - set(table.lines.tolist()))
    rows = [stored[line] for line in table.lines.tolist()]
    table.stored = [
        np.array([row[at] if at < len(row) else None for row in rows], dtype=object)
        for at in table.origins
    ]
    if len(book.worksheets) > 1:
        table.notes.insert(0, f"Used the sheet {sheet.title!r}.")
    return table


def _choose_sheet(book: Any, source: Source) -> Any:
    """The sheet asked for, or else the only one that holds a table with the label column."""
    if source.sheet:
        return book[choose("sheet", source.sheet, [sheet.title for sheet in book.worksheets])]
    tops = {
        sheet.title: [cells for _, cells in islice(_rows(sheet, {}), _ROWS_CONSULTED)]
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }
    tables = [title for title, rows in tops.items() if sum(len(row) > 1 for row in rows) > 2]
    labelled = [
        title
        for title in tables
        if source.label
        and any(name_key(cell) == name_key(source.label) for row in tops[title] for cell in row)
    ]
    titles = labelled or tables or list(tops)[:1]
    if len(titles) > 1:
        raise InputError(
            f"the sheets {', '.join(map(repr, titles))} each hold a table. "
            f"Choose one with {option('sheet', 'NAME')}."
        )
    return book[titles[0]]


def _rows(sheet: Any, stored: Stored) -> Iterator[Row]:
    sheet.reset_dimensions()  # the size that a sheet claims is often wrong
    for number, row in enumerate(sheet.iter_rows(), 1):
        check_shape(rows=number)
        # The type "str" is left on a formula whose saved value is the empty string.
        values = ["" if cell.data_type == "str" else cell.value for cell in row]
        while values and values[-1] is None:
            values.pop()
        cells = list(map(_cell_text, values))
        while cells and not cells[-1]:
            cells.pop()
        if values:
            stored[number] = values
        if cells:
            yield number, cells


def _check_formulas(data: bytes, title: str, stored: Stored, skipped: set[int]) -> None:
    """Refuse a formula that was never worked out, which would be read as a blank."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not any(re.search(rb"</(\w+:)?f>", archive.read(name)) for name in archive.namelist()):
            return
    sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True)[title]
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(), 1):
        for cell, value in zip_longest(row, stored.get(number, [])):
            if value is None and cell.data_type == "f" and number not in skipped:
                raise InputError(
                    f"cell {cell.coordinate} has a formula with no saved value. Open the workbook "
                    "in a spreadsheet program and save it, or put the value there."
                )


def _cell_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return as_text(value)
