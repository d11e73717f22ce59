"""Excel workbooks."""

import io
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from typing import Any

import openpyxl

from llgc_repro.datasets.formats.header import Row
from llgc_repro.datasets.formats.layout import tabulate
from llgc_repro.datasets.formats.unpack import check_shape, reading
from llgc_repro.datasets.source import Source, option
from llgc_repro.datasets.table import Table, as_text, name_key
from llgc_repro.errors import InputError
from llgc_repro.settings import choose

_ROWS_CONSULTED = 50


def read_workbook(data: bytes, source: Source) -> Table:
    with reading("a workbook"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheet = _choose_sheet(book, source)
        stored_numbers: set[str] = set()
        table = tabulate(_rows(sheet, stored_numbers), source, grid=True)
    table.from_workbook, table.stored_numbers = True, stored_numbers
    if len(book.worksheets) > 1:
        table.notes.insert(0, f"Used the sheet {sheet.title!r}.")
    return table


def _choose_sheet(book: Any, source: Source) -> Any:
    """The sheet asked for, or else the only one that holds a table with the label column."""
    if source.sheet:
        return book[choose("sheet", source.sheet, [sheet.title for sheet in book.worksheets])]
    tops = {
        sheet.title: [cells for _, cells in islice(_rows(sheet, set()), _ROWS_CONSULTED)]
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


def _rows(sheet: Any, stored_numbers: set[str]) -> Iterator[Row]:
    sheet.reset_dimensions()  # the size that a sheet claims is often wrong
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        check_shape(rows=number)
        cells = list(map(_cell_text, values))
        stored_numbers.update(
            text
            for value, text in zip(values, cells, strict=True)
            if isinstance(value, float) and text[-4:-3] == "."
        )
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _cell_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return as_text(value)
