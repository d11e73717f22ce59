"""Write a user's own workbook with new columns and labels.

Only the rows that change are touched, so whatever else the workbook holds is kept byte for byte.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from html import escape, unescape
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from llgc_repro.support.errors import InputError
from llgc_repro.tables.reading.sheet_xml import (
    FORMULA,
    ROW,
    SORTED_RANGE,
    SheetXml,
    attribute,
    cells_of,
    encoded,
    is_set,
    letters,
    position,
)
from llgc_repro.tables.table import Origin, Table

Edits = Mapping[int, Mapping[int, Any]]  # by row from 1, then by column from 0

_PLACED_CELL = re.compile(r'<(?:\w+:)?c r="([A-Z]+)')
_COLUMNS = re.compile(r"<(?:\w+:)?col\s[^>]*/>")
_CALCULATION = re.compile(r"<(?:\w+:)?calcPr\b")
# The last of what the schema puts before <calcPr>.
_BEFORE_CALCULATION = re.compile(
    r".*</(\w+:|)(?:sheets|functionGroups|externalReferences|definedNames)>"
    r"(?:<\1definedNames ?/>)?",
    re.DOTALL,
)


def amend_workbook(
    table: Table,
    path: Path,
    added: Mapping[str, list[Any]],
    stale: list[int],
    label: int | None,
    answers: Mapping[int, Any],
) -> None:
    """An added column takes the place of its `stale` self, or else goes after all the others."""
    origin, rows = table.origin, table.rows.tolist()
    edits: dict[int, dict[int, Any]] = defaultdict(dict)
    places = {table.header[index].casefold(): origin.positions[index] for index in stale}
    new_names = [name for name in added if name not in places]
    for place, name in enumerate(new_names, origin.width):
        places[name] = place
        edits[origin.header_row][place] = name
    for name, place in places.items():
        for row, value in zip(rows, added.get(name, [None] * len(rows)), strict=True):
            edits[row][place] = value
    if label is not None:
        for row, answer in answers.items():
            edits[rows[row]][origin.positions[label]] = answer
    _save(table, path, edits, new_names, recalculate=bool(answers or stale))


def _save(table: Table, path: Path, edits: Edits, names: list[str], *, recalculate: bool) -> None:
    header_row, width = table.origin.header_row, table.origin.width
    sheet = SheetXml(table.origin.data, table.origin.sheet)
    pieces, done, spans = [], 0, sheet.rows
    for row in sorted(edits):
        start, end = spans[row]
        changed = _edit_row(sheet.text[start:end], row, edits[row], width, row == header_row)
        pieces += [sheet.text[done:start], changed]
        done = end
    text, book = "".join([*pieces, sheet.text[done:]]), sheet.book
    parts = {sheet.part: text}
    if names:
        parts = {sheet.part: _unhide(text, range(width + 1, width + len(names) + 1))} | sheet.tables
        parts = {part: _widen(xml, header_row, width, names) for part, xml in parts.items()}
        book = _widen_names(book, table.origin, len(names))
    parts[sheet.book_part] = _ask_to_recalculate(book) if recalculate else book
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as copy:
        for name in sheet.archive.namelist():
            copy.writestr(name, parts[name] if name in parts else sheet.archive.read(name))


def _edit_row(xml: str, row: int, values: Mapping[int, Any], width: int, is_header: bool) -> str:
    opening = ROW.match(xml)
    assert opening
    prefix = xml[1 : xml.index("row")]
    # Most rows only gain cells after their last, and need not be taken apart.
    last = _PLACED_CELL.match(xml, max(xml.rfind(f"<{prefix}c"), 0))
    if last and position(last[1]) < min(values) and not is_header:
        old, cells = {}, {-1: xml[opening.end() : xml.rindex("</")]}
    else:
        old = cells_of(xml)
        cells = old.copy()
    for column, value in values.items():
        if column in old and FORMULA.search(old[column]):
            raise InputError(
                f"cell {letters(column)}{row} has a formula, which would be lost. Clear it, or "
                "write a .csv file."
            )
        like = old.get(width - 1 if is_header and column >= width else column, "")
        style = attribute(like.partition(">")[0], "s")
        cells[column] = _cell(prefix, f"{letters(column)}{row}", style, value)
    attributes = re.sub(r' spans="[^"]*"', "", opening[1])
    return f"<{prefix}row{attributes}>{''.join(cells[at] for at in sorted(cells))}</{prefix}row>"


def _cell(prefix: str, place: str, style: str, value: Any) -> str:
    start = f'<{prefix}c r="{place}"' + (f' s="{style}"' if style else "")
    if value is None:
        return f"{start}/>"
    if isinstance(value, bool | int | float):
        kind, number = ("b", int(value)) if isinstance(value, bool) else ("n", value)
        return f'{start} t="{kind}"><{prefix}v>{number}</{prefix}v></{prefix}c>'
    text = encoded(escape(str(value), quote=False))
    inner = f'<{prefix}t xml:space="preserve">{text}</{prefix}t>'
    return f'{start} t="inlineStr"><{prefix}is>{inner}</{prefix}is></{prefix}c>'


def _widen(xml: str, header_row: int, width: int, names: list[str]) -> str:
    """Take new columns into a sheet's size, filter and Excel table, so that they sort with it."""
    old, new = letters(width - 1), letters(width + len(names) - 1)
    ranges = rf'({SORTED_RANGE}="[A-Z]+(?:{header_row})?:){old}(?![A-Z])'
    xml, widened = re.subn(ranges, rf"\g<1>{new}", xml)
    size = re.compile(r'(dimension ref="\w+:)([A-Z]+)')
    xml = size.sub(lambda found: found[1] + max(found[2], new, key=position), xml, count=1)
    closing = re.search(r"</(\w+:|)tableColumns>", xml)
    if not widened or not closing:
        return xml
    keys = list(map(int, re.findall(r'tableColumn\s[^>]*?\bid="(\d+)"', xml)))
    added = [
        f'<{closing[1]}tableColumn id="{key}" name="{encoded(escape(name))}"/>'
        for key, name in enumerate(names, max(keys) + 1)
    ]
    xml = xml.replace(closing[0], "".join(added) + closing[0])
    return re.sub(r'(tableColumns count=")\d+', rf"\g<1>{len(keys) + len(names)}", xml)


def _widen_names(book: str, origin: Origin, count: int) -> str:
    """The workbook holds a filter's range once more, and LibreOffice sorts by that."""
    old, new = letters(origin.width - 1), letters(origin.width + count - 1)
    area = re.compile(rf"(!\$[A-Z]+(?:\${origin.header_row})?:\$){old}(?![A-Z])")

    def widened(found: re.Match[str]) -> str:
        sheet = unescape(found[1]).removeprefix("'").removesuffix("'").replace("''", "'")
        return area.sub(rf"\g<1>{new}", found[0]) if sheet == origin.sheet else found[0]

    return re.sub(r'name="_xlnm\._FilterDatabase"[^>]*>([^<]*)![^<]*', widened, book)


def _unhide(xml: str, added: range) -> str:
    """Cut the `added` columns, counted from 1, out of any run of columns that are hidden."""

    def cut(found: re.Match[str]) -> str:
        run = found[0]
        if not is_set(run, "hidden") and attribute(run, "width") != "0":
            return run
        first, last = int(attribute(run, "min")), int(attribute(run, "max"))
        start = re.sub(r'\s(min|max)="\d+"', "", run).removesuffix("/>")
        parts = (
            (start, first, min(last, added[0] - 1)),
            (f'{run.split()[0]} width="12"', max(first, added[0]), min(last, added[-1])),
            (start, max(first, added[-1] + 1), last),
        )
        return "".join(
            f'{tag} min="{low}" max="{high}"/>' for tag, low, high in parts if low <= high
        )

    cells_start = xml.index("sheetData")
    return _COLUMNS.sub(cut, xml[:cells_start]) + xml[cells_start:]


def _ask_to_recalculate(book: str) -> str:
    """A formula's saved value stands until then, though the cells that it reads have changed."""
    book = re.sub(r'\sfullCalcOnLoad="\w+"', "", book)
    if not _CALCULATION.search(book):
        book = _BEFORE_CALCULATION.sub(r"\g<0><\1calcPr/>", book, 1)
    return _CALCULATION.sub(r'\g<0> fullCalcOnLoad="1"', book)
