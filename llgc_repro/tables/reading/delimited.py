"""Read CSV, TSV and tables whose columns are set apart by spaces."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv

from llgc_repro.support.arrays import Integers
from llgc_repro.support.threads import thread_count
from llgc_repro.tables.column import TEXT, Column, joined
from llgc_repro.tables.numerals import is_number
from llgc_repro.tables.reading.body import is_named_total, set_aside
from llgc_repro.tables.reading.header import SAMPLE_ROWS, Cells, Record, filled, find_top, words
from llgc_repro.tables.reading.separator import find_separator, has_sound_quotes, split
from llgc_repro.tables.reading.unpack import as_utf8, check_cells, check_shape, lines_of
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Origin, Table, uneven

_SAMPLE_CHARACTERS, _FEWEST_SAMPLE_LINES = 2**16, 10
_SMALLEST_BLOCK, _LARGEST_BLOCK = 2**20, 2**26


def read_delimited(data: bytes, source: Source) -> Table:
    utf8, notes = as_utf8(data, source.encoding)
    separator = source.separator
    if declared := re.match(rb'"?sep=([\t -~])[^\r\n]*', utf8, re.IGNORECASE):
        utf8, separator = utf8[declared.end() :], separator or declared[1].decode()
    first_lines = _first_lines(utf8)
    separator = separator or find_separator(first_lines)
    quote_after_space = re.compile(rf'[^"]*{re.escape(separator)} +"')  # as in `1, "a"`
    padded = separator == " " or any(map(quote_after_space.match, first_lines))
    quoted = separator != "\t" or has_sound_quotes(utf8)
    if not quoted:
        notes.append("Quotation marks are read as text, since some are not closed.")

    def records(first_row: int = 1) -> Iterator[Record]:
        found = split(lines_of(utf8), separator, padded=padded, quoted=quoted)
        return (record for record in found if record.row >= first_row)

    sample = _sample(records(), SAMPLE_ROWS + (source.header or 0))
    top = find_top(sample, source)
    below = [record.cells for record in sample if record.row >= top.first_row]
    header = _header(top.header.cells if top.header else None, below)

    lines = _lines_with_text(utf8)
    check_shape(rows=len(lines) - 1)
    first, table = next(records(top.first_row), None), None
    if first and quoted and not padded:
        table = _read_regular(utf8, separator, header, first, lines[lines >= first.line])
    comments: dict[int, str] = {}
    if table is None:
        check_cells(len(lines) - 1, len(header))
        table, comments = _read_irregular(header, list(records(top.first_row)), separator)
    table.origin, table.notes = Origin(separator=separator, titles=top.titles), notes
    table = set_aside(table, top.subheadings | comments)
    if len(header) - 1 not in table.origin.positions:  # what a row lacked was only a margin
        table.short_row = ""
    return table


def tabulate(header: Cells, records: list[Record]) -> Table:
    """Rows of text as columns. Each row is cut or padded to the header's width."""
    padding = [""] * len(header)
    rows = [(record.cells + padding)[: len(header)] for record in records]
    texts = zip(*rows, strict=True) if rows else [()] * len(header)
    places = np.array([(record.row, record.line) for record in records], np.int64).reshape(-1, 2)
    return Table(header, list(map(Column.of_text, texts)), rows=places[:, 0], lines=places[:, 1])


def _read_regular(
    utf8: bytes, separator: str, header: Cells, first: Record, lines: Integers
) -> Table | None:
    """Read from `first` on with Arrow, which is much quicker, if each of the `lines` is a row."""
    names, threads = list(map(str, range(len(header)))), thread_count()
    blocks = csv.ReadOptions(
        column_names=names,
        skip_rows=first.line - 1,
        use_threads=threads > 1,
        block_size=min(len(utf8) // threads + _SMALLEST_BLOCK, _LARGEST_BLOCK),
    )
    as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False)
    try:
        form = csv.ParseOptions(delimiter=separator, newlines_in_values=True)
        chunks = csv.read_csv(pa.py_buffer(utf8), blocks, form, as_text).columns
    except ValueError:
        return None
    if len(chunks[0]) != len(lines):
        return None
    # One at a time, so that the text is never held twice.
    columns = [Column(joined(chunks.pop(0)), is_untyped=True) for _ in names]
    return Table(header, columns, lines - (first.line - first.row), lines)


def _read_irregular(
    header: Cells, records: list[Record], separator: str
) -> tuple[Table, dict[int, str]]:
    """The table and its comments. Any other row is whole, a note, or lacks only its last cell."""
    width, comments = len(header), {}
    for at, record in enumerate(records):
        if _is_comment(record.cells, width, separator):
            comments[record.row] = "a comment"
            records[at] = record._replace(cells=[separator.join(record.cells)])
    table = tabulate(header, records)
    last_whole = max((at for at, each in enumerate(records) if len(each.cells) >= width), default=0)
    for at, (_, _, cells) in enumerate(records):
        if filled(cells[width:]):
            raise uneven(table.where(at), len(cells), width)
        if len(cells) >= width or not filled(cells) or (at > last_whole and _is_note(cells)):
            continue
        if len(cells) == width - 1:
            table.short_row = table.short_row or table.where(at)
        elif len(cells) > 1 or is_number(cells[0]):
            raise uneven(table.where(at), len(cells), width)
    return table, comments


def _is_comment(cells: Cells, width: int, separator: str) -> bool:
    """Whether a row starts with # and could not be data, as `#12` or a tweet could."""
    if not cells[0].startswith("#"):
        return False
    if separator == " " and cells[0] == "#" and 2 * sum(map(is_number, cells)) < len(cells) - 1:
        return True
    return len(cells) < width - 1 or (bool(filled(cells[width:])) and cells[0].split()[0] == "#")


def _is_note(cells: Cells) -> bool:
    """Whether a short last row is words, like `Source: our survey, 2024`, and not data cut off."""
    is_remark = " " in cells[0] or cells[0].endswith(":") or is_named_total(cells[0])
    return bool(words(cells[:1])) and (len(cells) == 1 or is_remark)


def _lines_with_text(utf8: bytes) -> Integers:
    """The numbers of the lines that are not empty."""
    text = np.frombuffer(utf8, np.uint8)
    starts = np.append(0, np.flatnonzero(text[:-1] == ord("\n")) + 1)
    return np.flatnonzero(~np.isin(text[starts], list(b"\r\n"))) + 1


def _sample(records: Iterator[Record], size: int) -> list[Record]:
    sample = []
    for record in islice((each for each in records if filled(each.cells)), size):
        check_shape(columns=len(record.cells))
        sample.append(record)
    return sample


def _first_lines(utf8: bytes) -> list[str]:
    lines, size = [], 0
    for line in islice(filter(str.strip, lines_of(utf8)), 2 * SAMPLE_ROWS):
        lines.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(lines) >= _FEWEST_SAMPLE_LINES:
            break
    return lines


def _header(names: Cells | None, rows: list[Cells]) -> Cells:
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    if names is None:
        return [""] * width
    header = [name.strip() for name in names]
    if header[0] == "#" and len(header) == width + 1 > 1:  # NumPy writes the names as a comment
        return header[1:]
    # R gives its row names no heading. A last cell that is always blank is only a stray separator.
    longer = [row for row in rows if len(row) == len(header) + 1 == width]
    are_named = len({row[0] for row in longer}) == len(longer)
    return ["", *header] if are_named and any(filled(row[-1:]) for row in longer) else header
