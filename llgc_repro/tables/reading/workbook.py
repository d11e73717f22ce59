"""Read a table from an Excel or OpenDocument workbook."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import time
from itertools import chain
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from llgc_repro.support.errors import InputError
from llgc_repro.support.settings import choose
from llgc_repro.tables.column import Column
from llgc_repro.tables.reading import layout
from llgc_repro.tables.reading.sheet_xml import SheetXml, is_xlsx, letters, position
from llgc_repro.tables.reading.unpack import reading
from llgc_repro.tables.source import Source, option
from llgc_repro.tables.spelling import as_text, name_key
from llgc_repro.tables.table import Origin, Table

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# A formula that only sums up one column, as AutoSum writes it.
_AUTOSUM = re.compile(
    r">(?:SUM|SUBTOTAL|AVERAGE|MEDIAN|MIN|MAX|COUNTA?|STDEV[.\w]*)\((?:\d+,)?"
    r"\$?([A-Z]+)\$?\d+:\$?\1\$?(\d+)\)</"
)


class _Sheet:
    """A sheet's values from A1 on, with None for a blank or a formula that has no value."""

    def __init__(self, book: CalamineWorkbook, data: bytes, name: str, source: Source) -> None:
        self.name, self.xml = name, SheetXml(data, name) if is_xlsx(data) else None
        if self.xml:
            self.xml.check_size()
        is_ods = data.startswith(b"PK") and not self.xml
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        self.rows: list[list[Any]] = sheet.to_python(
            skip_empty_area=False, preserve_errors=True, empty_as_none=True
        )
        kinds = set(map(type, chain.from_iterable(self.rows)))
        if CellError in kinds:
            self.rows = [[getattr(cell, "value", cell) for cell in row] for row in self.rows]
        if self.xml and time in kinds:
            self.xml.mend_early_dates(self.rows)
        self.areas = self.xml.areas() if self.xml else []
        self.uncalculated = self.xml.uncalculated_cells() if self.xml else []
        for row, column in self.uncalculated:
            with suppress(IndexError):
                self.rows[row - 1][column] = None
        self.merged = list(_merged_in_ods(data, name) if is_ods else sheet.merged_cell_ranges)
        for (top, left), (bottom, right) in self.merged:
            _fill_merged(self.rows[top : bottom + 1], left, right)
        texts = enumerate((list(map(as_text, cells)) for cells in self.rows), 1)
        self.sample = layout.sample_of((layout.Record(at, at, row) for at, row in texts), source)

    def declared_rows(self, header: layout.Record | None) -> dict[int, str]:
        """The rows that the workbook says are no data: totals, and tables of other columns."""
        declared = {area.rows[-1]: "a total" for area in self.areas if area.has_totals}
        formulas = self.xml.formulas if self.xml else {}
        for (row, column), cell in formulas.items():
            found = _AUTOSUM.search(cell)
            if found and position(found[1]) == column and int(found[2]) < row <= len(self.rows):
                values = enumerate(map(as_text, self.rows[row - 1]))
                typed = [value for at, value in values if value and (row, at) not in formulas]
                if all(map(layout.TOTAL.search, typed)):  # unlike a gap filled with the mean
                    declared[row] = "a total"
        for rows, columns, _ in self.areas:
            if header and header.row < rows[0] <= len(self.rows):
                ours = header.cells[columns.start : columns.stop]
                if any(ours) and ours != self.rows[rows[0] - 1][columns.start : columns.stop]:
                    declared |= dict.fromkeys(rows, "another table")
        return declared


def read_workbook(data: bytes, source: Source) -> Table:
    with reading("a workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet, notes = _choose_sheet(book, data, source)
    top = layout.find_top(sheet.sample, source)
    declared = sheet.declared_rows(top.header) | top.subheadings
    header_row = top.header.row if top.header else 0
    for row, column in sheet.uncalculated:
        if row >= header_row and row not in declared:
            raise InputError(
                f"cell {letters(column)}{row} has a formula with no saved value. Open the "
                "workbook in a spreadsheet program and save it, or put the value there."
            )
    names = [name.strip() for name in top.header.cells] if top.header else [""] * len(sheet.rows[0])
    body = sheet.rows[top.first_row - 1 :]
    columns = list(map(Column.of, zip(*body, strict=True) if body else [()] * len(names)))
    origin = Origin(data, sheet=sheet.name, header_row=header_row, titles=top.titles)
    table = Table(names, columns, top.first_row + np.arange(len(body)), origin=origin, notes=notes)
    table = layout.set_aside(table, declared)
    if table.whole is not None:  # without its units, a column may be all numbers
        table.columns = [Column.of(column.values) for column in table.columns]
    # Even a blank merged range would hide added cells.
    merged = [right for _, (bottom, right) in sheet.merged if bottom + 1 >= header_row]
    origin.width = max(origin.positions + merged) + 1
    origin.sorts_apart = any(
        area.rows[0] == header_row and area.columns.stop < origin.width for area in sheet.areas
    )
    return table


def _choose_sheet(book: CalamineWorkbook, data: bytes, source: Source) -> tuple[_Sheet, list[str]]:
    """The sheet asked for, or else the only one that holds a table with the label column."""
    listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in listed if each.visible == SheetVisibleEnum.Visible]
    if source.sheet:
        names = [choose("sheet", source.sheet, [each.name for each in listed])]
    sheets = [_Sheet(book, data, name, source) for name in names]

    def is_table(sheet: _Sheet) -> bool:
        return sum(len(layout.filled(row.cells)) > 1 for row in sheet.sample) > 2

    def has_labels(sheet: _Sheet) -> bool:
        cells = (name_key(cell) for row in sheet.sample for cell in row.cells)
        return not layout.label_names(source.label).isdisjoint(cells)

    tables = list(filter(is_table, sheets))
    found = list(filter(has_labels, tables)) or tables or sheets[:1]
    if len(found) > 1:
        raise InputError(
            f"the sheets {', '.join(repr(sheet.name) for sheet in found)} each hold a table. "
            f"Choose one with {option('sheet', 'NAME')}."
        )
    return found[0], [f"Used the sheet {found[0].name!r}."] if len(sheets) > 1 else []


def _fill_merged(rows: list[list[Any]], left: int, right: int) -> None:
    """A merged cell's value holds for its whole range, but a title or note stays one cell."""
    if rows and left < len(rows[0]) and rows[0][left] is not None:
        alone = rows[0].count(None) == len(rows[0]) - 1
        end = left + 1 if alone else min(right + 1, len(rows[0]))
        for cells in rows:
            cells[left:end] = [rows[0][left]] * (end - left)


def _merged_in_ods(data: bytes, name: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The corners of each merged range, which calamine gives only for Excel's formats."""

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_ODS}number-{what}", 1))

    content = ZipFile(io.BytesIO(data)).read("content.xml")
    sheets = ElementTree.fromstring(content).iter(f"{_ODS}table") if b"-spanned" in content else []
    top = 0
    for sheet in (each for each in sheets if each.get(f"{_ODS}name") == name):
        for row in sheet.iter(f"{_ODS}table-row"):
            left = 0
            for cell in row:
                height, width = count(cell, "rows-spanned"), count(cell, "columns-spanned")
                if height * width > 1:
                    yield (top, left), (top + height - 1, left + width - 1)
                left += count(cell, "columns-repeated")
            top += count(row, "rows-repeated")
