"""Read CSV, TSV and tables whose columns are set apart by spaces."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice

import numpy as np
import pyarrow as pa
from pyarrow import csv

from llgc_repro.support.threads import thread_count
from llgc_repro.tables.column import TEXT, Column, joined, to_arrow
from llgc_repro.tables.numerals import is_number
from llgc_repro.tables.reading.header import SAMPLE_ROWS, Cells, Record, filled, locate
from llgc_repro.tables.reading.layout import tidy
from llgc_repro.tables.reading.separator import find_separator, split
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

    records = split(lines_of(utf8), separator, padded=padded)
    sample = []
    for record in islice(records, SAMPLE_ROWS + (source.header or 0)):
        check_shape(columns=len(record.cells))
        sample.append(record)
    names, skipped, body = locate(sample, source)
    header = _header(names.cells if names else None, [each.cells for each in body])
    origin = Origin(separator=separator, skipped=skipped)

    lines = _count_lines(utf8)
    check_shape(rows=lines - 1)
    table = _read_regular(utf8, separator, header, body[0]) if body and not padded else None
    if table is not None and body[0].line + len(table) - 1 == lines:
        table.origin, table.notes = origin, notes
        return tidy(table)
    check_cells(lines - 1, len(header))
    table = _read_irregular(header, chain(body, records), origin)
    table.notes[:0] = notes
    return table


def tabulate(header: Cells, records: list[Record]) -> Table:
    """Rows of text as columns. Each row is cut or padded to the header's width."""
    padding = [""] * len(header)
    rows = [(record.cells + padding)[: len(header)] for record in records]
    texts = zip(*rows, strict=True) if rows else [()] * len(header)
    columns = [Column(to_arrow(column), is_untyped=True) for column in texts]
    places = np.array([(record.row, record.line) for record in records], np.int64).reshape(-1, 2)
    return Table(header, columns, rows=places[:, 0], lines=places[:, 1])


def _read_regular(utf8: bytes, separator: str, header: Cells, first: Record) -> Table | None:
    """Read from `first` on with Arrow, which is much quicker. It is right if each line is a row."""
    names, threads = list(map(str, range(len(header)))), thread_count()
    blocks = csv.ReadOptions(
        column_names=names,
        skip_rows=first.line - 1,
        use_threads=threads > 1,
        block_size=min(len(utf8) // threads + _SMALLEST_BLOCK, _LARGEST_BLOCK),
    )
    as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False)
    try:
        form = csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
        )
        chunks = csv.read_csv(pa.py_buffer(utf8), blocks, form, as_text).columns
    except ValueError:
        return None
    # One at a time, so that the text is never held twice.
    columns = [Column(joined(chunks.pop(0)), is_untyped=True) for _ in names]
    places = np.arange(len(columns[0]))
    return Table(header, columns, first.row + places, first.line + places)


def _read_irregular(header: Cells, records: Iterable[Record], origin: Origin) -> Table:
    """A row of another width must be a comment or a note, or lack only its last cell."""
    width, body = len(header), []
    for record in records:
        if _is_comment(record.cells, width, origin.separator):
            origin.skipped.append(record.row)
        else:
            body.append(record)
    table = tabulate(header, body)
    table.origin = origin
    for at, record in enumerate(body):
        if filled(record.cells[width:]):
            raise uneven(table.where(at), len(record.cells), width)
    lengths = {record.row: len(record.cells) for record in body if len(record.cells) < width}
    table = tidy(table, short={row for row, length in lengths.items() if length < width - 1})
    for at in np.flatnonzero(np.isin(table.rows, list(lengths))).tolist():
        if lengths[table.rows[at]] < width - 1:
            raise uneven(table.where(at), lengths[table.rows[at]], width)
        if width - 1 in origin.positions:
            table.short_row = table.short_row or table.where(at)
    return table


def _is_comment(cells: Cells, width: int, separator: str) -> bool:
    """Whether a row starts with # and could not be data, as `#12` or a tweet could."""
    if not cells[0].startswith("#"):
        return False
    if separator == " " and cells[0] == "#" and 2 * sum(map(is_number, cells)) < len(cells) - 1:
        return True
    is_misfit = bool(filled(cells[width:])) or len(cells) == 1 < width
    return len(cells) < width - 1 or (is_misfit and cells[0].split()[0] == "#")


def _count_lines(utf8: bytes) -> int:
    """Five times as fast as `bytes.count`."""
    blocks = np.array_split(np.frombuffer(utf8, np.uint8)[:-1], len(utf8) // _SMALLEST_BLOCK + 1)
    return 1 + sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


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
    # R gives its row names no heading.
    row_names = {row[0] for row in rows if len(row) == len(header) + 1 and filled(row[-1:])}
    return ["", *header] if rows and len(row_names) == len(rows) else header
