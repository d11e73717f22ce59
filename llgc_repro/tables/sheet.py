"""Write cells to a workbook, each with the type that keeps its value."""

import re
from collections.abc import Container, Iterable
from contextlib import closing
from datetime import datetime, time
from io import BytesIO
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from llgc_repro.errors import InputError
from llgc_repro.tables.table import JOINT, Block, as_text

_CELL_CHARACTERS = 32_767
# Not 007, +1 or an integer of more than 15 digits, which a spreadsheet would change.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_NOT_IN_XML = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_sheet(
    header: list[str], blocks: Iterable[Block], numeric: Container[int], path: Path
) -> None:
    """Arrays keep their types. Text like 1.10 or 1e5 is a number only in the `numeric` columns."""
    book = Workbook(write_only=True)
    with closing(book.create_sheet("labelled")) as sheet:
        sheet.freeze_panes = "A2"
        sheet.append([_text(sheet, name) for name in header])
        for block in blocks:
            columns = [
                [_from_text(sheet, text, at in numeric) for text in column.split(JOINT)]
                if isinstance(column, str)
                else [_from_value(sheet, value) for value in column.tolist()]
                for at, column in enumerate(block)
            ]
            for row in zip(*columns, strict=True):
                sheet.append(row)
    packed = BytesIO()  # openpyxl leaves its archive open if the disk fills
    book.save(packed)
    path.write_bytes(packed.getbuffer())


def _from_text(sheet: Any, text: str, numeric: bool) -> Any:
    if _PLAIN_NUMBER.fullmatch(text) and (numeric or as_text(float(text)) == text):
        return _number(sheet, text)
    return _from_value(sheet, text)


def _from_value(sheet: Any, value: object) -> Any:
    if isinstance(value, str):
        return _text(sheet, value) if value else None
    if type(value) in (int, float):
        return _number(sheet, as_text(value))
    return value.date() if isinstance(value, datetime) and value.time() == time() else value


def _number(sheet: Any, digits: str) -> Any:
    cell = WriteOnlyCell(sheet, digits)
    cell.data_type = "n"  # the digits as they are: a float would be cut to 16 of them
    return cell


def _text(sheet: Any, text: str) -> Any:
    if len(text) > _CELL_CHARACTERS or _NOT_IN_XML.search(text):
        raise InputError(
            f"a workbook cannot hold the cell {text!r:.40}, which is too long or has a control "
            "character. Write a .csv file."
        )
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # never a formula or an error value, whatever it starts with
    return cell
