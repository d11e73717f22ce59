"""Write a table as a new workbook of one sheet, each cell with the type that keeps its value."""

from contextlib import closing
from datetime import date, time, timedelta
from io import BytesIO
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from llgc_repro.support.errors import InputError
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.table import Table
from llgc_repro.tables.writing.typed_files import typed_values

_CELL_CHARACTERS = 32_767
_LARGEST_EXACT = 10**15


def write_workbook(table: Table, path: Path) -> None:
    columns, decimals = zip(*map(typed_values, table.columns), strict=True)
    book = Workbook(write_only=True)
    with closing(book.create_sheet("labelled")) as sheet:
        sheet.freeze_panes = "A2"
        sheet.append([_cell(sheet, name, None) for name in table.names])
        for values in zip(*columns, strict=True):
            sheet.append([_cell(sheet, *each) for each in zip(values, decimals, strict=True)])
    packed = BytesIO()  # openpyxl leaves its archive open if the disk fills
    book.save(packed)
    path.write_bytes(packed.getbuffer())


def _cell(sheet: Any, value: Any, decimals: int | None) -> Any:
    text = as_text(value)
    if not text:
        return None
    if isinstance(value, bool | date | time | timedelta) and not getattr(value, "tzinfo", None):
        return value
    if len(text) > _CELL_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text):
        raise InputError(
            f"a workbook cannot hold the cell {text!r:.40}, which is too long or has a control "
            "character. Write a .csv file."
        )
    # Given as text, a number keeps all 17 digits. Text is never a formula, whatever its start.
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "n" if isinstance(value, int | float) and abs(value) < _LARGEST_EXACT else "s"
    if decimals:
        cell.number_format = "0." + "0" * decimals
    return cell
