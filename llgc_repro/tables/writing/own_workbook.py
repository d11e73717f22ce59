"""Write a user's own workbook with new columns and labels.

Only the rows that change are touched, so whatever else the workbook holds is kept byte for byte.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from llgc_repro.support.errors import InputError
from llgc_repro.tables.reading.sheet_xml import (
    FORMULA,
    ROW,
    SheetXml,
    attribute,
    cells_of,
    position,
    reference,
    related,
)
from llgc_repro.tables.table import Table

Edits = Mapping[int, Mapping[int, Any]]  # by row from 1, then by column from 0

_NOT_IN_XML = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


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
    _save(table, path, edits, new_names)


def _save(table: Table, path: Path, edits: Edits, new_names: list[str]) -> None:
    header_row, width = table.origin.header_row, table.origin.width
    sheet = SheetXml.find(table.origin.data, table.origin.sheet)
    if not sheet:
        raise InputError("the input is not the kind of workbook that its name says. Rename it.")
    pieces, done, spans = [], 0, sheet.rows()
    for row in sorted(edits):
        start, end = spans[row]
        changed = _edit_row(sheet.text[start:end], row, edits[row], width, row == header_row)
        pieces += [sheet.text[done:start], changed]
        done = end
    archive, parts = sheet.archive, {sheet.part: "".join([*pieces, sheet.text[done:]])}
    if new_names:
        for part in related(archive, sheet.part, "table").values():
            parts[part] = archive.read(part).decode()
        parts = {part: _widen(xml, header_row, width, new_names) for part, xml in parts.items()}
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as copy:
        for name in archive.namelist():
            copy.writestr(name, parts[name] if name in parts else archive.read(name))


def _edit_row(xml: str, row: int, values: Mapping[int, Any], width: int, is_header: bool) -> str:
    opening = ROW.match(xml)
    assert opening
    prefix = xml[1 : xml.index("row")]
    # Most rows only gain cells after their last, and need not be taken apart.
    last = re.match(r' r="([A-Z]+)', xml[xml.rfind(' r="') :])
    if last and position(last[1]) < min(values) and not is_header:
        old, cells = {}, {-1: xml[opening.end() : xml.rindex("</")]}
    else:
        old = cells_of(xml)
        cells = {column: found[0] for column, found in old.items()}
    for column, value in values.items():
        if column in old and FORMULA.search(old[column][0]):
            raise InputError(
                f"cell {reference(row, column)} has a formula, which would be lost. Clear it, or "
                "write a .csv file."
            )
        like = old.get(width - 1 if is_header and column >= width else column)
        style = attribute(like[1], "s") if like else ""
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
        lambda size: size[1] + max(size[2], new, key=position),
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
