"""Write cells of text to a workbook, each with the type that keeps its value."""

import re
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from llgc_repro.datasets.table import JOINT
from llgc_repro.errors import InputError

_CELL_CHARACTERS = 32_767
# Not 007, +1 or an integer of more than 15 digits, which a spreadsheet would change.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_ISO_DATE = re.compile(r"(19|2\d)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d)?")
_NOT_IN_XML = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_sheet(blocks: Iterable[list[str]], path: Path, *, typed: bool) -> None:
    """The first block is the header. Dates and booleans are restored if the source was `typed`."""
    book = Workbook(write_only=True)
    with closing(book.create_sheet("labelled")) as sheet:
        sheet.freeze_panes = "A2"
        for number, block in enumerate(blocks):
            for row in zip(*(text.split(JOINT) for text in block), strict=True):
                sheet.append(
                    [_cell(sheet, text, typed) if number else _text(sheet, text) for text in row]
                )
    book.save(path)


def _cell(sheet: Any, text: str, typed: bool) -> Any:
    if not text:
        return None
    if _PLAIN_NUMBER.fullmatch(text):
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "n"  # the digits as they are: a float would be cut to 16 of them
        return cell
    if typed and text in ("TRUE", "FALSE"):
        return text == "TRUE"
    if typed and _ISO_DATE.fullmatch(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment if " " in text else moment.date()
    return _text(sheet, text)


def _text(sheet: Any, text: str) -> Any:
    if len(text) > _CELL_CHARACTERS or _NOT_IN_XML.search(text):
        raise InputError(
            f"a workbook cannot hold the cell {text!r:.40}, which is too long or has a control "
            "character. Write a .csv file."
        )
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # never a formula or an error value, whatever it starts with
    return cell
