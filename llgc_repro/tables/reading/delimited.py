"""Read CSV, TSV and tables whose columns are set apart by spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from llgc_repro import limits
from llgc_repro.errors import InputError
from llgc_repro.tables.column import TEXT, Column, joined, to_arrow
from llgc_repro.tables.numerals import is_number
from llgc_repro.tables.reading.header import SAMPLE_ROWS, Record, filled, locate
from llgc_repro.tables.reading.layout import tidy
from llgc_repro.tables.reading.unpack import check_cells, check_shape, decode
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Origin, Table

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SEPARATORS = "\t;|,"  # a comma comes last, since it is also a decimal mark
_SAMPLE_CHARACTERS, _FEWEST_SAMPLE_LINES = 2**16, 10
_LARGEST_BLOCK = 2**26
_END = "\ufdd0"  # read after the last line: it is a row of its own unless a quote was left open


def read_delimited(data: bytes, source: Source) -> Table:
    text, notes = decode(data, source.encoding)
    declared = re.match(r'"?sep=(.)[^\r\n]*', text, re.IGNORECASE)
    if declared:
        text = text[declared.end() :]
    separator = source.separator or (declared[1] if declared else _find_separator(text))
    padded = _is_padded(text, separator)

    records = _split(_lines(text), separator, padded)
    with_cells = (record for record in records if any(map(str.strip, record.cells)))
    sample = []
    for record in islice(with_cells, SAMPLE_ROWS + (source.header or 0)):
        check_shape(columns=len(record.cells))
        sample.append(record)
    names, skipped, body = locate(sample, source)
    header = _header(names.cells if names else None, [each.cells for each in body])

    ragged: dict[int, list[str]] = {}
    utf8 = text.encode()
    lines = int(np.count_nonzero(np.frombuffer(utf8, np.uint8)[:-1] == ord("\n"))) + 1
    check_shape(rows=lines - 1)
    table = _read_regular(utf8, separator, header, body[0]) if body and not padded else None
    if table is None or body[0].line + len(table) - 1 != lines:
        check_cells(lines - 1, len(header))
        body += with_cells
        ragged = {each.row: each.cells for each in body if len(each.cells) != len(header)}
        table = tabulate(header, body)
    table.origin, table.notes = Origin(separator=separator, skipped=skipped), notes
    return tidy(table, ragged)


def tabulate(header: list[str], records: list[Record]) -> Table:
    """Rows of text as columns. Each row is cut or padded to the header's width."""
    padding = [""] * len(header)
    cells = zip(*((each.cells + padding)[: len(header)] for each in records), strict=True)
    columns = [
        Column(to_arrow(column), is_untyped=True)
        for column in (cells if records else [()] * len(header))
    ]
    rows, lines = np.array([each[:2] for each in records], dtype=np.int64).reshape(-1, 2).T
    return Table(header, columns, rows, lines)


def _read_regular(utf8: bytes, separator: str, header: list[str], first: Record) -> Table | None:
    """Read from `first` on with Arrow, which is much quicker. It is right if each line is a row."""
    names = list(map(str, range(len(header))))
    try:
        read = arrow_csv.read_csv(
            pa.py_buffer(utf8),
            arrow_csv.ReadOptions(
                column_names=names,
                skip_rows=first.line - 1,
                use_threads=False,
                block_size=min(len(utf8) + 1, _LARGEST_BLOCK),
            ),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except ValueError:
        return None
    columns = [Column(joined(column), is_untyped=True) for column in read.columns]
    places = np.arange(len(read))
    return Table(header, columns, first.row + places, first.line + places)


def _lines(text: str) -> Iterator[str]:
    for number, found in enumerate(LINE.finditer(text), 1):
        if found.end() - found.start() > limits.MAX_LINE_CHARACTERS:
            raise InputError(
                f"line {number} is over the limit of {limits.MAX_LINE_CHARACTERS:,} characters. "
                "Put each row on its own line."
            )
        yield found[0]


def _is_padded(text: str, separator: str) -> bool:
    """Whether spaces after a separator are not part of a cell, as in `1, "a"`."""
    quoted_after_space = rf'(?m)^[^"\n]*{re.escape(separator)} +"'
    return separator == " " or bool(re.search(quoted_after_space, text[:_SAMPLE_CHARACTERS]))


def _split(lines: Iterable[str], separator: str, padded: bool) -> Iterator[Record]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for line in chain(lines, [_END]):
            taken.append(line)
            yield line

    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    line = 1
    with suppress(csv.Error):
        reader = csv.reader(noted(), delimiter=separator, skipinitialspace=padded)
        for row, cells in enumerate(reader, 1):
            if taken == [_END]:
                return
            if len(taken) > 1:  # a stray quotation mark would swallow rows up to the next one
                list(csv.reader(taken, reader.dialect, strict=True))
            yield Record(row, line, cells)
            line += len(taken)
            taken.clear()
    raise InputError(f"line {line} has a quotation mark that is not closed. Correct that line.")


def _find_separator(text: str) -> str:
    """The separator that gives the most rows one width. Spaces also occur within cells."""
    sample, size = [], 0
    for line in islice(filter(str.strip, _lines(text)), 2 * SAMPLE_ROWS):
        sample.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(sample) >= _FEWEST_SAMPLE_LINES:
            break
    rows = {separator: _try_split(sample, separator) for separator in _SEPARATORS + " "}
    evenness = {separator: _evenness(found) for separator, found in rows.items()}
    best = max(_SEPARATORS, key=evenness.__getitem__)
    if not evenness[best]:
        # Lines of words that are not equally many are one column of text.
        even = evenness[" "] == len(sample) or _share_of_numbers(rows[" "]) > 0.25
        return " " if evenness[" "] and even else ","
    aligned_with_tabs = best == "\t" and evenness[" "] > evenness[best]
    decimal_commas = (
        best == "," and _share_of_numbers(rows[" "]) > _share_of_numbers(rows[best]) + 0.4
    )
    spaced_commas = any(cell.endswith(",") for cells in rows[" "][-3:] for cell in cells)
    return " " if aligned_with_tabs or (decimal_commas and not spaced_commas) else best


def _try_split(sample: list[str], separator: str) -> list[list[str]]:
    rows = []
    with suppress(InputError):  # the sample may end within a quoted cell
        for record in _split(sample, separator, padded=True):
            rows.append(record.cells)
    return rows


def _evenness(rows: list[list[str]]) -> int:
    """How many rows have the most common width, unless most are not split at all."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1 or cells[0][:1] != "#")
    unsplit = widths.pop(1, 0)
    return max(widths.values(), default=0) if widths.total() >= unsplit else 0


def _share_of_numbers(rows: list[list[str]]) -> float:
    cells = [cell for row in rows[-5:] for cell in row[:50]]
    return sum(map(is_number, cells)) / max(len(cells), 1)


def _header(names: list[str] | None, rows: list[list[str]]) -> list[str]:
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    if names is None:
        return [""] * width
    header = [name.strip() for name in names]
    if header[0] == "#" and len(header) == width + 1 > 1:  # NumPy writes the names as a comment
        return header[1:]
    # R gives its row names no heading.
    row_names = {row[0] for row in rows if len(row) == len(header) + 1 and filled(row[-1:])}
    return ["", *header] if rows and len(row_names) == len(rows) else header
