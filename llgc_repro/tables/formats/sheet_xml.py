"""One sheet of an .xlsx file as XML: what calamine does not tell, and changing cells in place.

Only the rows that change are touched, so whatever else the workbook holds is kept byte for byte.
"""

import io
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Self
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, ZipFile

from llgc_repro import limits
from llgc_repro.errors import InputError

Edits = Mapping[int, Mapping[int, Any]]  # by row from 1, then by column from 0

_BYTES_PER_CELL = 50
_ROW = re.compile(r"<(?:\w+:)?row\b([^>]*?)(/?)>")
_CELL = re.compile(r"<(?:\w+:)?c\b([^>]*?)(?:/>|>(.*?)</(?:\w+:)?c>)", re.DOTALL)
_FORMULA = re.compile(r"<(?:\w+:)?f[ >/]")
_VALUE = re.compile(r"<(?:\w+:)?v>([^<]+)")
_NOT_IN_XML = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(frozen=True)
class SheetXml:
    archive: ZipFile
    part: str
    text: str
    recalculates: bool  # the workbook asks to be worked out when it is opened

    @classmethod
    def find(cls, data: bytes, sheet: str) -> Self | None:
        """None for a workbook of another format."""
        archive = ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if not archive or "_rels/.rels" not in archive.namelist():
            return None
        book_part = next(iter(_related(archive, "", "officeDocument").values()))
        book = ElementTree.fromstring(archive.read(book_part))
        entry = next(each for each in book.iterfind("{*}sheets/*") if each.get("name") == sheet)
        key = next(value for name, value in entry.items() if name.endswith("}id"))
        part = _related(archive, book_part, "worksheet")[key]
        flags = {each.get("fullCalcOnLoad") for each in book.iterfind("{*}calcPr")}
        return cls(archive, part, archive.read(part).decode(), bool(flags & {"1", "true"}))

    def check_size(self) -> None:
        """Calamine makes room for every cell up to the last one, however far off that strays."""
        end = max(self.text.rfind("v>"), self.text.rfind("is>"))
        rows = re.match(r' r="[A-Z]*(\d+)', self.text[self.text.rfind(' r="', 0, end) : end])
        far = set(re.findall(r' r="([A-Z]{2,3})\d+"[^>/]*>', self.text))
        cells = (int(rows[1]) if rows else 0) * max(map(_position, far), default=26)
        remedy = "Delete any stray cells far below or beside the table."
        limits.require_memory(_BYTES_PER_CELL * cells, "reading the sheet", remedy)

    def uncalculated_cells(self) -> list[tuple[int, int]]:
        """The formulas with no saved value. Some programs save 0 for all, and ask for a redo."""
        if "</f>" not in self.text and ":f>" not in self.text:
            return []
        values = {}
        for row, (start, end) in self._rows().items():
            if _FORMULA.search(self.text, start, end):
                for column, cell in _cells(self.text[start:end]).items():
                    if _FORMULA.search(cell[0]):
                        value = _VALUE.search(cell[0])
                        is_text = _attribute(cell[1], "t") == "str"  # whose value may be ""
                        values[row, column] = value[1] if value else "" if is_text else None
        placeholders = self.recalculates and set(values.values()) - {"", None} == {"0"}
        return [place for place, value in values.items() if value is None or placeholders]

    def write(self, path: Path, edits: Edits, header_row: int, width: int) -> None:
        """Write the workbook with `edits`. Columns from `width` on are new, and join any filter."""
        pieces, done, rows = [], 0, self._rows()
        for row in sorted(edits):
            start, end = rows[row]
            changed = _edit_row(self.text[start:end], row, edits[row], width, row == header_row)
            pieces += [self.text[done:start], changed]
            done = end
        parts = {self.part: "".join([*pieces, self.text[done:]])}
        names = [name for column, name in edits.get(header_row, {}).items() if column >= width]
        if names:
            for part in _related(self.archive, self.part, "table").values():
                parts[part] = self.archive.read(part).decode()
            parts = {part: _widen(xml, header_row, width, names) for part, xml in parts.items()}
        with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as copy:
            for name in self.archive.namelist():
                copy.writestr(name, parts[name] if name in parts else self.archive.read(name))

    def _rows(self) -> dict[int, tuple[int, int]]:
        """Where each row starts and ends. A row or cell need not state its place."""
        spans, row = {}, 0
        for found in _ROW.finditer(self.text):
            row = int(_attribute(found[1], "r") or row + 1)
            closing = f"</{found[0][1 : found[0].index('row')]}row>"
            end = found.end() if found[2] else self.text.index(closing, found.end()) + len(closing)
            spans[row] = found.start(), end
        return spans


def reference(row: int, column: int) -> str:
    """`B3` for row 3 and column 1."""
    letters, number = "", column + 1
    while number:
        number, letter = divmod(number - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row}"


def _position(cell: str) -> int:
    number = 0
    for letter in cell.rstrip("0123456789"):
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _attribute(attributes: str, name: str) -> str:
    found = re.search(rf"""\s{name}=["']([^"']*)""", attributes)
    return found[1] if found else ""


def _related(archive: ZipFile, part: str, kind: str) -> dict[str, str]:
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


def _cells(row_xml: str) -> dict[int, re.Match[str]]:
    cells, column = {}, -1
    for found in _CELL.finditer(row_xml):
        place = _attribute(found[1], "r")
        column = _position(place) if place else column + 1
        cells[column] = found
    return cells


def _edit_row(xml: str, row: int, values: Mapping[int, Any], width: int, is_header: bool) -> str:
    opening = _ROW.match(xml)
    assert opening
    prefix = xml[1 : xml.index("row")]
    # Most rows only gain cells after their last, and need not be taken apart.
    last = re.match(r' r="([A-Z]+)', xml[xml.rfind(' r="') :])
    appends = last and _position(last[1]) < min(values) and not is_header
    old = {} if appends else _cells(xml)
    cells = {-1: xml[opening.end() : xml.rindex("</")]} if appends else {c: old[c][0] for c in old}
    for column, value in values.items():
        if column in old and _FORMULA.search(old[column][0]):
            raise InputError(
                f"cell {reference(row, column)} has a formula, which would be lost. Clear it, or "
                "write a .csv file."
            )
        like = old.get(width - 1 if is_header and column >= width else column)
        style = _attribute(like[1], "s") if like else ""
        cells[column] = _cell(prefix, reference(row, column), style, value)
    attributes = re.sub(r' spans="[^"]*"', "", opening[1])
    return f"<{prefix}row{attributes}>{''.join(cells[at] for at in sorted(cells))}</{prefix}row>"


def _cell(prefix: str, place: str, style: str, value: Any) -> str:
    start = f'<{prefix}c r="{place}"' + (f' s="{style}"' if style else "")
    if value is None:
        return f"{start}/>"
    if isinstance(value, bool | int | float):
        kind, number = ("b", int(value)) if isinstance(value, bool) else ("n", value)
        return f'{start} t="{kind}"><{prefix}v>{number}</{prefix}v></{prefix}c>'
    text = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(str(value), quote=False))
    inner = f'<{prefix}t xml:space="preserve">{text}</{prefix}t>'
    return f'{start} t="inlineStr"><{prefix}is>{inner}</{prefix}is></{prefix}c>'


def _widen(xml: str, header_row: int, width: int, names: list[str]) -> str:
    """Take new columns into a sheet's size, filter and Excel table, so that they sort with it."""
    old, new = (reference(0, at)[:-1] for at in (width - 1, width + len(names) - 1))
    ranges = rf'(<(?:\w+:)?(?:table|autoFilter)\s[^>]*?\bref="[A-Z]+{header_row}:){old}(?=\d)'
    xml, widened = re.subn(ranges, rf"\g<1>{new}", xml)
    xml = re.sub(
        r'(dimension ref="\w+:)([A-Z]+)',
        lambda size: size[1] + max(size[2], new, key=_position),
        xml,
        count=1,
    )
    closing = re.search(r"</(\w+:|)tableColumns>", xml)
    if not widened or not closing:
        return xml
    keys = list(map(int, re.findall(r'tableColumn\s[^>]*?\bid="(\d+)"', xml)))
    added = [
        f'<{closing[1]}tableColumn id="{key}" name="{escape(name)}"/>'
        for key, name in enumerate(names, max(keys) + 1)
    ]
    xml = xml.replace(closing[0], "".join(added) + closing[0])
    return re.sub(r'(tableColumns count=")\d+', rf"\g<1>{len(keys) + len(names)}", xml)
