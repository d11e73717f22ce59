"""Read a table from an Excel or OpenDocument workbook."""

import io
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
from llgc_repro.tables.reading.layout import TOTAL, Record, filled, find_top, sample_of, set_aside
from llgc_repro.tables.reading.sheet_xml import SheetXml, letters
from llgc_repro.tables.reading.unpack import reading
from llgc_repro.tables.source import LABEL_NAMES, Source, option
from llgc_repro.tables.spelling import as_text, name_key
from llgc_repro.tables.table import Origin, Table

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Sheet:
    """A sheet's values from A1 on, with None for a blank or a formula that has no value."""

    def __init__(self, book: CalamineWorkbook, data: bytes, name: str, source: Source) -> None:
        self.name, self.xml = name, SheetXml.find(data, name)
        if self.xml:
            self.xml.check_size()
        is_ods = data.startswith(b"PK") and not self.xml
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        self.rows: list[list[Any]] = sheet.to_python(
            skip_empty_area=False, preserve_errors=True, empty_as_none=True
        )
        self.uncalculated = self.xml.uncalculated_cells() if self.xml else []
        for row, column in self.uncalculated:
            with suppress(IndexError):
                self.rows[row - 1][column] = None
        if self.xml and time in set(map(type, chain.from_iterable(self.rows))):
            self.xml.mend_early_dates(self.rows)
        self.merged = list(_merged_in_ods(data, name) if is_ods else sheet.merged_cell_ranges)
        for (top, left), (bottom, right) in self.merged:
            _fill_merged(self.rows[top : bottom + 1], left, right)
        texts = ([as_text(_value(cell)) for cell in cells] for cells in self.rows)
        self.sample = sample_of((Record(at, at, row) for at, row in enumerate(texts, 1)), source)

    def declared_totals(self) -> list[int]:
        """The tables' rows of totals, and those with an AutoSum, a name and only other formulas."""
        if not self.xml:
            return []
        formulas = self.xml.formulas
        return self.xml.totals_rows() + [
            row
            for row in self.xml.autosum_rows()
            if all(
                cell is None or (row, column) in formulas or TOTAL.search(as_text(cell))
                for cells in self.rows[row - 1 : row]
                for column, cell in enumerate(cells)
            )
        ]


def read_workbook(data: bytes, source: Source) -> Table:
    with reading("a workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(book, data, source)
    top = find_top(sheet.sample, source)
    declared = dict.fromkeys(sheet.declared_totals(), "a total") | top.subheadings
    header_row = top.header.row if top.header else 0
    for row, column in sheet.uncalculated:
        if row >= header_row and row not in declared:
            raise InputError(
                f"cell {letters(column)}{row} has a formula with no saved value. Open the "
                "workbook in a spreadsheet program and save it, or put the value there."
            )
    names = top.header.cells if top.header else [""] * len(sheet.rows[0])
    body = sheet.rows[top.first_row - 1 :]
    columns = list(map(_column, zip(*body, strict=True) if body else [()] * len(names)))
    table = Table([name.strip() for name in names], columns, top.first_row + np.arange(len(body)))
    table.origin = Origin(data, sheet=sheet.name, header_row=header_row, titles=top.titles)
    if len(_visible(book)) > 1:
        table.notes.append(f"Used the sheet {sheet.name!r}.")
    table = set_aside(table, declared)
    if table.whole is not None:  # without its units, a column may be all numbers
        table.columns = [Column.of(column.values) for column in table.columns]
    # Even a blank merged range would hide added cells.
    merged = [right for _, (bottom, right) in sheet.merged if bottom + 1 >= header_row]
    table.origin.width = max(table.origin.positions + merged) + 1
    ends = sheet.xml.sorted_up_to(header_row) if sheet.xml else []
    table.origin.sorts_apart = any(end < table.origin.width - 1 for end in ends)
    return table


def _visible(book: CalamineWorkbook) -> list[str]:
    shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
    return [each.name for each in book.sheets_metadata if (each.typ, each.visible) == shown]


def _choose_sheet(book: CalamineWorkbook, data: bytes, source: Source) -> Sheet:
    """The sheet asked for, or else the only one that holds a table with the label column."""
    listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if source.sheet:
        name = choose("sheet", source.sheet, [each.name for each in listed])
        return Sheet(book, data, name, source)
    sheets = [Sheet(book, data, name, source) for name in _visible(book)]
    tables = [each for each in sheets if sum(len(filled(row.cells)) > 1 for row in each.sample) > 2]
    wanted = {name_key(source.label)} if source.label else LABEL_NAMES
    labelled = (
        sheet
        for sheet in tables
        if any(name_key(cell) in wanted for row in sheet.sample for cell in row.cells)
    )
    found = (list(labelled) if len(tables) > 1 else []) or tables or sheets[:1]
    if len(found) > 1:
        raise InputError(
            f"the sheets {', '.join(repr(sheet.name) for sheet in found)} each hold a table. "
            f"Choose one with {option('sheet', 'NAME')}."
        )
    return found[0]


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


def _column(cells: tuple[Any, ...]) -> Column:
    return Column.of(list(map(_value, cells)) if CellError in set(map(type, cells)) else cells)


def _value(cell: Any) -> Any:
    return cell.value if isinstance(cell, CellError) else cell
