"""One sheet of an .xlsx file as XML, for what calamine does not tell."""

import io
import posixpath
import re
from datetime import datetime, time, timedelta
from functools import cached_property
from string import ascii_uppercase
from typing import Any, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from llgc_repro.support import limits

SORTED_RANGE = r"<(?:\w+:)?(?:table|autoFilter)\s[^>]*?\bref"
ROW = re.compile(r"<(?:\w+:)?row\b([^>]*?)(/?)>")
FORMULA = re.compile(r"<(?:\w+:)?f[ >/]")
_CELL = re.compile(r"<(?:\w+:)?c\b([^>]*?)(?:/>|>(.*?)</(?:\w+:)?c>)", re.DOTALL)
_VALUE = re.compile(r"<(?:\w+:)?v>([^<]+)")
_NOT_IN_XML = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_BYTES_PER_CELL = 50


class Area(NamedTuple):
    """A filter or an Excel table. Rows count from 1, and columns from 0."""

    rows: range
    columns: range
    has_totals: bool


def is_xlsx(data: bytes) -> bool:
    return data.startswith(b"PK") and "_rels/.rels" in ZipFile(io.BytesIO(data)).namelist()


class SheetXml:
    def __init__(self, data: bytes, sheet: str) -> None:
        self.archive = ZipFile(io.BytesIO(data))
        self.book_part = next(iter(self._related("", "officeDocument").values()))
        self.book = self.archive.read(self.book_part).decode()
        entries = ElementTree.fromstring(self.book).iterfind("{*}sheets/*")
        entry = next(each for each in entries if each.get("name") == sheet)
        key = next(value for name, value in entry.items() if name.endswith("}id"))
        self.part = self._related(self.book_part, "worksheet")[key]
        self.text = self.archive.read(self.part).decode()
        parts = self._related(self.part, "table").values()
        self.tables = {part: self.archive.read(part).decode() for part in parts}

    def _related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that `part` points to, by their keys."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing not in self.archive.namelist():
            return {}
        parts = {}
        for link in ElementTree.fromstring(self.archive.read(listing)):
            if link.attrib["Type"].endswith(f"/{kind}"):
                target = posixpath.join("/", folder, link.attrib["Target"])
                parts[link.attrib["Id"]] = posixpath.normpath(target).lstrip("/")
        return parts

    def check_size(self) -> None:
        """Calamine makes room for every cell up to the last one, however far off that strays."""
        end = max(self.text.rfind("v>"), self.text.rfind("is>"))
        rows = re.match(r' r="[A-Z]*(\d+)', self.text[self.text.rfind(' r="', 0, end) : end])
        far = set(re.findall(r' r="([A-Z]{2,3})\d+"[^>/]*>', self.text))
        cells = (int(rows[1]) if rows else 0) * max(map(position, far), default=26)
        remedy = "Delete any stray cells far below or beside the table."
        limits.require_memory(_BYTES_PER_CELL * cells, "reading the sheet", remedy)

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

    def cells_with(self, pattern: re.Pattern[str]) -> dict[tuple[int, int], str]:
        """The XML of the cells that hold `pattern`, by row from 1 and column from 0."""
        return {
            (row, column): cell
            for row, (start, end) in self.rows.items()
            if pattern.search(self.text, start, end)
            for column, cell in cells_of(self.text[start:end]).items()
            if pattern.search(cell)
        }

    @cached_property
    def formulas(self) -> dict[tuple[int, int], str]:
        return self.cells_with(FORMULA) if "</f" in self.text or ":f" in self.text else {}

    def uncalculated_cells(self) -> list[tuple[int, int]]:
        """The formulas with no saved value. Some programs save 0 for all, and ask for a redo."""
        values = {place: _saved_value(cell) for place, cell in self.formulas.items()}
        are_zeros = set(values.values()) - {"", None} == {"0"}
        placeholders = are_zeros and is_set(self.book, "fullCalcOnLoad")
        return [place for place, value in values.items() if value is None or placeholders]

    def areas(self) -> list[Area]:
        areas = []
        for xml in [self.text[self.text.rfind("sheetData>") :], *self.tables.values()]:
            if found := re.search(rf'{SORTED_RANGE}="([A-Z]+)(\d*):([A-Z]+)(\d*)"', xml):
                left, top, right, bottom = found.groups()
                columns = range(position(left), position(right) + 1)
                rows = range(int(top or 1), int(bottom or 1) + 1)  # whole columns, as in A:D
                areas.append(Area(rows, columns, is_set(xml, "totalsRowCount")))
        return areas

    def mend_early_dates(self, rows: list[list[Any]]) -> None:
        """LibreOffice stores a date before 1900 as a negative number; calamine makes it a time."""
        day_zero = datetime(1904, 1, 1) if is_set(self.book, "date1904") else datetime(1899, 12, 30)
        for (row, column), cell in self.cells_with(re.compile("v>-")).items():
            if isinstance(rows[row - 1][column], time):
                rows[row - 1][column] = day_zero + timedelta(float(_saved_value(cell) or 0))


def _saved_value(cell: str) -> str | None:
    if value := _VALUE.search(cell):
        return value[1]
    return "" if attribute(cell, "t") == "str" else None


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


def attribute(xml: str, name: str) -> str:
    """The value of the first attribute of that name."""
    found = re.search(rf"""\s{name}=["']([^"']*)""", xml)
    return found[1] if found else ""


def is_set(xml: str, flag: str) -> bool:
    return attribute(xml, flag) in ("1", "true")


def cells_of(row_xml: str) -> dict[int, str]:
    cells, column = {}, -1
    for found in _CELL.finditer(row_xml):
        place = attribute(found[1], "r")
        column = position(place) if place else column + 1
        cells[column] = found[0]
    return cells
