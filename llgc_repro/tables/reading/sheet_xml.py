"""One sheet of an .xlsx file as XML, for what calamine does not tell."""

import io
import posixpath
import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cached_property
from string import ascii_uppercase
from typing import Any, Self
from xml.etree import ElementTree
from zipfile import ZipFile

from llgc_repro.support import limits

SORTED_RANGE = r"<(?:\w+:)?(?:table|autoFilter)\s[^>]*?\bref"
_BYTES_PER_CELL = 50
ROW = re.compile(r"<(?:\w+:)?row\b([^>]*?)(/?)>")
_CELL = re.compile(r"<(?:\w+:)?c\b([^>]*?)(?:/>|>(.*?)</(?:\w+:)?c>)", re.DOTALL)
FORMULA = re.compile(r"<(?:\w+:)?f[ >/]")
# A formula that only sums up one column, as AutoSum writes it.
_AGGREGATE = re.compile(
    r">(?:SUM|SUBTOTAL|AVERAGE|MEDIAN|MIN|MAX|COUNTA?|STDEV[.\w]*)\((?:\d+,)?"
    r"\$?([A-Z]+)\$?\d+:\$?\1\$?(\d+)\)</"
)
_NOT_IN_XML = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_VALUE = re.compile(r"<(?:\w+:)?v>([^<]+)")


@dataclass(frozen=True)
class SheetXml:
    archive: ZipFile
    book_part: str
    part: str
    text: str
    recalculates: bool  # the workbook asks to be worked out when it is opened
    day_zero: datetime

    @classmethod
    def find(cls, data: bytes, sheet: str) -> Self | None:
        """None for a workbook of another format."""
        archive = ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if not archive or "_rels/.rels" not in archive.namelist():
            return None
        book_part = next(iter(related(archive, "", "officeDocument").values()))
        book = ElementTree.fromstring(archive.read(book_part))
        entry = next(each for each in book.iterfind("{*}sheets/*") if each.get("name") == sheet)
        key = next(value for name, value in entry.items() if name.endswith("}id"))
        part = related(archive, book_part, "worksheet")[key]

        def is_set(tag: str, flag: str) -> bool:
            return any(each.get(flag) in ("1", "true") for each in book.iterfind(f"{{*}}{tag}"))

        day_zero = (
            datetime(1904, 1, 1) if is_set("workbookPr", "date1904") else datetime(1899, 12, 30)
        )
        text = archive.read(part).decode()
        return cls(archive, book_part, part, text, is_set("calcPr", "fullCalcOnLoad"), day_zero)

    def check_size(self) -> None:
        """Calamine makes room for every cell up to the last one, however far off that strays."""
        end = max(self.text.rfind("v>"), self.text.rfind("is>"))
        rows = re.match(r' r="[A-Z]*(\d+)', self.text[self.text.rfind(' r="', 0, end) : end])
        far = set(re.findall(r' r="([A-Z]{2,3})\d+"[^>/]*>', self.text))
        cells = (int(rows[1]) if rows else 0) * max(map(position, far), default=26)
        remedy = "Delete any stray cells far below or beside the table."
        limits.require_memory(_BYTES_PER_CELL * cells, "reading the sheet", remedy)

    @cached_property
    def formulas(self) -> dict[tuple[int, int], re.Match[str]]:
        """The cells that have one, by row from 1 and column from 0."""
        if "</f" not in self.text and ":f" not in self.text:
            return {}
        return {
            (row, column): cell
            for row, (start, end) in self.rows.items()
            if FORMULA.search(self.text, start, end)
            for column, cell in cells_of(self.text[start:end]).items()
            if FORMULA.search(cell[0])
        }

    @cached_property
    def tables(self) -> dict[str, str]:
        """The XML of each Excel table on the sheet, by its part."""
        parts = related(self.archive, self.part, "table").values()
        return {part: self.archive.read(part).decode() for part in parts}

    def uncalculated_cells(self) -> list[tuple[int, int]]:
        """The formulas with no saved value. Some programs save 0 for all, and ask for a redo."""
        values = {place: _saved_value(cell) for place, cell in self.formulas.items()}
        placeholders = self.recalculates and set(values.values()) - {"", None} == {"0"}
        return [place for place, value in values.items() if value is None or placeholders]

    def totals_rows(self) -> list[int]:
        tables = map(ElementTree.fromstring, self.tables.values())
        areas = (each.attrib["ref"] for each in tables if each.get("totalsRowCount", "0") != "0")
        return [int(area.partition(":")[2].lstrip(ascii_uppercase)) for area in areas]

    def autosum_rows(self) -> set[int]:
        """The rows in which a cell sums up its column above."""
        return {
            row
            for (row, column), cell in self.formulas.items()
            if (found := _AGGREGATE.search(cell[0]))
            if position(found[1]) == column and int(found[2]) < row
        }

    def sorted_up_to(self, header_row: int) -> list[int]:
        """The last column of each filter or Excel table whose names are on that row."""
        after_cells = self.text[self.text.rfind("sheetData>") :]
        ranges = re.compile(rf'{SORTED_RANGE}="[A-Z]+{header_row}:([A-Z]+)')
        return list(map(position, ranges.findall("".join([after_cells, *self.tables.values()]))))

    def mend_early_dates(self, rows: list[list[Any]]) -> None:
        """LibreOffice stores a date before 1900 as a negative number; calamine makes it a time."""
        for row, (start, end) in self.rows.items():
            if self.text.find("v>-", start, end) < 0:
                continue
            for column, cell in cells_of(self.text[start:end]).items():
                days = _saved_value(cell) or ""
                if days.startswith("-") and isinstance(rows[row - 1][column], time):
                    rows[row - 1][column] = self.day_zero + timedelta(float(days))

    @cached_property
    def rows(self) -> dict[int, tuple[int, int]]:
        """Where each row starts and ends. A row or cell need not state its place."""
        spans, row = {}, 0
        for found in ROW.finditer(self.text):
            row = int(attribute(found[1], "r") or row + 1)
            closing = f"</{found[0][1 : found[0].index('row')]}row>"
            end = found.end() if found[2] else self.text.index(closing, found.end()) + len(closing)
            spans[row] = found.start(), end
        return spans


def _saved_value(cell: re.Match[str]) -> str | None:
    if value := _VALUE.search(cell[0]):
        return value[1]
    return "" if attribute(cell[1], "t") == "str" else None


def encoded(text: str) -> str:
    """Text with `_xHHHH_` for what XML cannot hold, and for what would look like such a code."""
    return _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def letters(column: int) -> str:
    """`A` for column 0, and `AA` for 26."""
    return letters(column // 26 - 1) + ascii_uppercase[column % 26] if column >= 0 else ""


def position(cell: str) -> int:
    number = 0
    for letter in cell.rstrip("0123456789"):
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def attribute(attributes: str, name: str) -> str:
    found = re.search(rf"""\s{name}=["']([^"']*)""", attributes)
    return found[1] if found else ""


def related(archive: ZipFile, part: str, kind: str) -> dict[str, str]:
    """The parts of one kind that `part` points to, by their keys."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    if listing not in archive.namelist():
        return {}
    parts = {}
    for link in ElementTree.fromstring(archive.read(listing)):
        if link.attrib["Type"].endswith(f"/{kind}"):
            target = posixpath.join("/", folder, link.attrib["Target"])
            parts[link.attrib["Id"]] = posixpath.normpath(target).lstrip("/")
    return parts


def cells_of(row_xml: str) -> dict[int, re.Match[str]]:
    cells, column = {}, -1
    for found in _CELL.finditer(row_xml):
        place = attribute(found[1], "r")
        column = position(place) if place else column + 1
        cells[column] = found
    return cells
