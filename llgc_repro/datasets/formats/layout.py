"""From the rows of a text file or a sheet to a table, without its titles, blanks and footnotes."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from llgc_repro.datasets.formats.header import Row, filled, locate
from llgc_repro.datasets.formats.unpack import check_shape
from llgc_repro.datasets.numerals import is_missing, is_number
from llgc_repro.datasets.source import Source, option
from llgc_repro.datasets.table import JOINT, Table, pack, rows_per_block
from llgc_repro.errors import InputError

_SAMPLE_ROWS = 100
_FOOTER_ROWS = 10
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average|合计|总计|平均)\W*", re.I)


def tabulate(rows: Iterator[Row], source: Source, *, grid: bool = False) -> Table:
    """Lay out `rows`. In a `grid` a cell's place is known, so a short row just ends in blanks."""
    rows = (row for row in rows if any(map(str.strip, row[1])))
    sample = []
    for row in islice(rows, _SAMPLE_ROWS + (source.header or 0)):
        check_shape(columns=len(row[1]))
        sample.append(row)
    if not sample:
        raise InputError("it holds no rows. Check the path.")
    if grid:
        widest = max(len(cells) for _, cells in sample)
        sample = [(line, cells + [""] * (widest - len(cells))) for line, cells in sample]
    at, first = locate(sample, source)
    names = None if at is None else sample[at][1]
    header = _header(names, [cells for _, cells in sample[first:]])
    width = len(header)
    table = Table(header, [], np.empty(0, int), rows_per_block(width), "row" if grid else "line")
    skipped = [line for position, (line, _) in enumerate(sample[:first]) if position != at]
    repeated = None if names is None or is_number(names[-1]) else names
    lines = array("q")

    def data() -> Iterator[list[str]]:
        for line, cells in _without_footer(chain(sample[first:], rows), width, skipped):
            if cells == repeated or (cells[0].startswith("#") and _is_comment(cells, width)):
                skipped.append(line)
                continue
            if len(cells) != width:
                if filled(cells[width:]) or (len(cells) < width - 1 and not grid):
                    raise uneven(f"{table.place} {line}", len(cells), width)
                if len(cells) < width and not grid:
                    table.short_line = table.short_line or line
                cells = cells[:width] + [""] * (width - len(cells))
            lines.append(line)
            yield cells

    stream = data()
    columns = pack(iter(lambda: list(islice(stream, table.block_rows)), []), width)
    if not lines:
        raise InputError("it has column names but no rows of data. Check the path.")
    # A margin, or a separator at the end of each line, makes a column with nothing in it.
    used = [
        (name, column)
        for name, column in zip(header, columns, strict=True)
        if name or any(block.strip(JOINT + " ") for block in column)
    ]
    table.header, table.columns = [name for name, _ in used], [column for _, column in used]
    table.lines = np.array(lines)
    if len(used) < width and not header[-1]:
        table.short_line = None
    if skipped:
        listed = ", ".join(map(str, sorted(skipped)[:5])) + (", ..." if len(skipped) > 5 else "")
        table.notes.append(f"Skipped as not data: {table.place} {listed}.")
    return table


def uneven(place: str, cells: int, width: int) -> InputError:
    return InputError(
        f"{place} has {cells} cells where the table has {width} columns. Write ? for a missing "
        "value and quote a cell that holds the separator, or name the separator with "
        f"{option('separator', 'CHARACTER')}."
    )


def _header(names: list[str] | None, rows: list[list[str]]) -> list[str]:
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    if names is None:
        return [""] * width
    header = [name.strip() for name in names]
    if (
        header[0] == "#" and width and len(header) == width + 1
    ):  # NumPy writes the names as a comment
        header = header[1:]
    header[0] = header[0].removeprefix("# ")
    # R gives its row names no heading.
    row_names = {row[0] for row in rows if len(row) == len(header) + 1 and row[-1].strip()}
    return ["", *header] if rows and len(row_names) == len(rows) else header


def _is_comment(cells: list[str], width: int) -> bool:
    """Whether a row that starts with # is a remark, as opposed to one with an ID like #12."""
    return cells[0] == "#" or len(cells) < width - 1 or len(filled(cells)) == 1


def _without_footer(rows: Iterator[Row], width: int, skipped: list[int]) -> Iterator[Row]:
    """Pass the rows on, but for totals and notes at the very end."""
    held: list[Row] = []
    while more := list(islice(rows, 100)):
        held += more
        yield from held[:-_FOOTER_ROWS]
        held = held[-_FOOTER_ROWS:]
    end = len(held)
    for at in range(len(held) - 1, 0, -1):
        line, cells = held[at]
        text = filled(cells)
        is_new = not any(text[0] in above for _, above in held[:at])  # unlike a class 'average'
        is_total = is_new and len(text) < width and _TOTAL.fullmatch(text[0])
        is_text = width > 2 and not is_number(text[0]) and not is_missing(text[0])
        is_note = is_text and (len(text) == 1 or (len(cells) < width - 1 and " " in text[0]))
        if not is_total and not is_note:
            break
        # A lone word directly below the data may be a row that has only its name or its label.
        if is_total or len(cells) < width - 1 or " " in text[0] or line > held[at - 1][0] + 1:
            end = at
    skipped += [line for line, _ in held[end:]]
    yield from held[:end]
