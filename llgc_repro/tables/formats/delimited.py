"""CSV, TSV and tables whose columns are set apart by spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from llgc_repro.errors import InputError
from llgc_repro.tables.formats.header import Row
from llgc_repro.tables.formats.layout import tabulate
from llgc_repro.tables.formats.unpack import decode
from llgc_repro.tables.numerals import is_number
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Table

# A comma comes last, since it is also a decimal mark.
_SEPARATORS = "\t;|,"
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_LINES = 10
# Read after the last line: it comes back as a row of its own unless a quote was left open.
_END = "\ufdd0"


def read_delimited(data: bytes, source: Source) -> Table:
    lines, notes = decode(data, source.encoding)
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(sample) >= _SAMPLE_LINES:
            break
    declared = re.match(r'"?sep=(.)', sample[0], re.IGNORECASE) if sample else None
    if declared:
        sample[0] = "\n"
    separator = source.separator or (declared[1] if declared else _find_separator(sample))
    table = tabulate(_split(chain(sample, lines), separator), source, separator)
    table.notes += notes
    return table


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    line = 1
    with suppress(csv.Error):
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if cells == [_END]:
                    return
                break
            yield line, cells
            line = reader.line_num + 1
    raise InputError(
        f"line {line} has a quotation mark that is not closed, or a cell of more than "
        f"{csv.field_size_limit():,} characters. Correct that line."
    )


def _find_separator(sample: list[str]) -> str:
    """The separator that gives the most rows one width. Spaces also occur within cells."""
    rows = {separator: _try_split(sample, separator) for separator in _SEPARATORS + " "}
    evenness = {separator: _evenness(split) for separator, split in rows.items()}
    best = max(_SEPARATORS, key=evenness.__getitem__)
    if not evenness[best]:
        return " " if evenness[" "] else ","
    aligned_with_tabs = best == "\t" and evenness[" "] > evenness[best]
    decimal_commas = best == "," and _numbers(rows[" "]) > _numbers(rows[best]) + 0.4
    spaced_commas = any(cell.endswith(",") for cells in rows[" "][-3:] for cell in cells)
    return " " if aligned_with_tabs or (decimal_commas and not spaced_commas) else best


def _try_split(sample: list[str], separator: str) -> list[list[str]]:
    rows = []
    with suppress(InputError):  # the sample may end within a quoted cell
        for _, cells in _split((line for line in sample if line.strip()), separator):
            rows.append(cells)
    return rows


def _evenness(rows: list[list[str]]) -> int:
    """How many rows have the most common width, unless most are not split at all."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1 or cells[0][:1] != "#")
    unsplit = widths.pop(1, 0)
    return max(widths.values(), default=0) if widths.total() >= unsplit else 0


def _numbers(rows: list[list[str]]) -> float:
    cells = [cell for row in rows[-5:] for cell in row[:50]]
    return sum(map(is_number, cells)) / max(len(cells), 1)
