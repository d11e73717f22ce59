"""From the rows of a text file or a sheet to a table, without its titles, blanks and footnotes."""

import re
from array import array
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from llgc_repro.errors import InputError
from llgc_repro.tables.formats.footer import FOOTER_ROWS, Footer
from llgc_repro.tables.formats.header import Row, filled, locate
from llgc_repro.tables.formats.unpack import check_shape
from llgc_repro.tables.numerals import is_number
from llgc_repro.tables.source import Source, option
from llgc_repro.tables.table import JOINT, Table, pack, rows_per_block

_SAMPLE_ROWS = 100


def tabulate(rows: Iterator[Row], source: Source, separator: str = "") -> Table:
    """Lay out `rows`. With no `separator` they are a sheet's, where a short row ends in blanks."""
    grid = not separator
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
    table.separator = separator
    skipped = [line for position, (line, _) in enumerate(sample[:first]) if position != at]
    repeated = None if names is None or is_number(names[-1]) else names
    lines = array("q")
    tail: deque[list[str]] = deque(maxlen=FOOTER_ROWS)
    misfits: list[tuple[int, int]] = []  # each row of the wrong width, and that width

    def data() -> Iterator[list[str]]:
        for line, cells in chain(sample[first:], rows):
            if cells == repeated or (cells[0][:1] == "#" and _is_comment(cells, width, separator)):
                skipped.append(line)
                continue
            if misfits and len(lines) - misfits[0][0] > FOOTER_ROWS:
                return  # it is not in a footer, so it is an error
            tail.append(cells)
            if len(cells) != width:
                if filled(cells[width:]) or (len(cells) < width - 1 and not grid):
                    misfits.append((len(lines), len(cells)))
                elif len(cells) < width and not grid:
                    table.short_line = table.short_line or line
                cells = cells[:width] + [""] * (width - len(cells))
            lines.append(line)
            yield cells

    stream = data()
    table.columns = list(pack(iter(lambda: list(islice(stream, table.block_rows)), []), width))
    if not lines:
        raise InputError("it has column names but no rows of data. Check the path.")
    table.lines = np.array(lines)
    footer = Footer(table, tail)
    end = footer.start()
    if misfits and misfits[0][0] < end:
        raise uneven(table.where(misfits[0][0]), misfits[0][1], width)
    skipped += lines[end:]
    table.notes += footer.doubts(end)
    _trim(table, end)
    if skipped:
        listed = ", ".join(map(str, sorted(skipped)[:5])) + (", ..." if len(skipped) > 5 else "")
        table.notes.append(f"Skipped as not data: {table.place} {listed}.")
    return table


def _trim(table: Table, rows: int) -> None:
    """Keep the first `rows`, and no column without a name or a value, as a margin makes."""
    last, within = divmod(rows - 1, table.block_rows)
    columns = [
        [*blocks[:last], JOINT.join(blocks[last].split(JOINT)[: within + 1])]
        for blocks in table.columns
    ]
    table.lines = table.lines[:rows]
    table.origins = [
        at
        for at, name in enumerate(table.header)
        if name or any(block.strip(JOINT + " ") for block in columns[at])
    ]
    ends_in_margin = len(table.origins) < len(columns) and not table.header[-1]
    if ends_in_margin or (table.short_line or 0) > table.lines[-1]:
        table.short_line = None
    table.header = [table.header[at] for at in table.origins]
    table.columns = [columns[at] for at in table.origins]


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


def _is_comment(cells: list[str], width: int, separator: str) -> bool:
    """Whether a row that starts with # is a remark, and not data with a cell like # or #12."""
    if separator and len(cells) < width - 1:
        return True
    if len(filled(cells)) == 1:
        return not re.fullmatch(r"#\d+", cells[0].strip())
    in_words = separator == " " and sum(map(is_number, cells)) * 2 < len(cells) - 1
    return cells[0] == "#" and (in_words or bool(filled(cells[width:])))
