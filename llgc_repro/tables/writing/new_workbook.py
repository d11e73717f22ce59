"""Write a table as a new workbook, each cell with the type that keeps its value."""

from collections.abc import Sequence
from contextlib import closing
from datetime import date, time, timedelta
from decimal import Decimal
from io import BytesIO
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from llgc_repro.support.errors import InputError
from llgc_repro.tables.reading.sheet_xml import encoded
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.table import Table
from llgc_repro.tables.writing.plain_files import typed_values

_CELL_CHARACTERS = 32_767
_DIGITS, _FIRST_YEAR = 15, 1900  # Excel keeps no more, and has no earlier dates
_NARROWEST, _WIDEST = 12, 70  # characters
_WRAPPED = Alignment(wrap_text=True, vertical="top")
_AS_TEXT = "@"


def write_workbook(table: Table, path: Path, choices: Sequence[str] | None = None) -> None:
    """With `choices`, it is a sheet to read and fill in: they are offered in its last column."""
    columns, decimals = zip(*map(typed_values, table.columns), strict=True)
    book = Workbook(write_only=True)
    with closing(book.create_sheet("labelled")) as sheet:
        sheet.freeze_panes = "A2"
        if choices is not None:
            _fit_widths(sheet, table, choices)
        sheet.append([_cell(sheet, name) for name in table.names])
        for values in zip(*columns, strict=True):
            cells = [_cell(sheet, *each) for each in zip(values, decimals, strict=True)]
            sheet.append(cells if choices is None else _to_fill(sheet, cells))
        if choices:
            _offer(book, sheet, table, choices)
    packed = BytesIO()  # openpyxl leaves its archive open if the disk fills
    book.save(packed)
    path.write_bytes(packed.getbuffer())


def _cell(sheet: Any, value: Any, decimals: int | None = None) -> Any:
    text = encoded(as_text(value))
    if not text:
        return None
    if isinstance(value, bool | date | time | timedelta):
        is_early = isinstance(value, date) and value.year < _FIRST_YEAR
        if not is_early and not getattr(value, "tzinfo", None):
            return WriteOnlyCell(sheet, value)
    if len(text) > _CELL_CHARACTERS:
        raise InputError(
            f"a workbook cannot hold the cell {text!r:.40}, which has more than "
            f"{_CELL_CHARACTERS:,} characters. Write a .csv file."
        )
    # Given as text, a number keeps all 17 digits. Text is never a formula, whatever its start.
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "n" if _is_exact_number(value) else "s"
    if decimals:
        cell.number_format = "0." + "0" * decimals
    return cell


def _is_exact_number(value: Any) -> bool:
    if isinstance(value, Decimal):
        return len(value.normalize().as_tuple().digits) <= _DIGITS
    return isinstance(value, int | float) and abs(value) < 10**_DIGITS


def _fit_widths(sheet: Any, table: Table, choices: Sequence[str]) -> None:
    texts = [[name, *table.texts(at)] for at, name in enumerate(table.names)]
    texts[-1] += choices
    for number, cells in enumerate(texts, 1):
        width = min(max(_NARROWEST, max(map(len, cells)) + 2), _WIDEST)
        sheet.column_dimensions[get_column_letter(number)].width = width


def _to_fill(sheet: Any, cells: list[Any]) -> list[Any]:
    """Long text wraps. What is typed stays text, or else the class 1/2 would become a date."""
    cells = [cell or WriteOnlyCell(sheet) for cell in cells]
    for cell in cells:
        cell.alignment = _WRAPPED
        if cell.data_type == "s" or cell.value is None:
            cell.number_format = _AS_TEXT
    return cells


def _offer(book: Workbook, sheet: Any, table: Table, choices: Sequence[str]) -> None:
    """A drop-down list that refuses nothing. Only on a sheet can it be long, or hold commas."""
    with closing(book.create_sheet("classes")) as listing:
        listing.sheet_state = "hidden"
        for choice in choices:
            listing.append([_cell(listing, choice)])
    letter = get_column_letter(len(table.columns))
    listed = f"classes!$A$1:$A${len(choices)}"
    rule = DataValidation("list", listed, showErrorMessage=False, allow_blank=True)
    rule.add(f"{letter}2:{letter}{len(table) + 1}")
    sheet.data_validations.append(rule)
