"""Split lines of text into cells, and find the separator that does so."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from llgc_repro.support import limits
from llgc_repro.support.errors import InputError
from llgc_repro.tables.numerals import is_number
from llgc_repro.tables.reading.header import COLUMNS_CONSULTED, Cells, Record, filled
from llgc_repro.tables.reading.unpack import lines_of

_SEPARATORS = "\t;|,"  # a comma comes last, since it is also a decimal mark
_END = "\ufdd0"  # read after the last line: it is a row of its own unless a quote was left open
# It opens a cell, and is not closed where the cell or its line ends.
_ODD_QUOTE = re.compile(rb'"(?<![^\t\n]")(?!(?:[^"\r\n]|"")*+"(?![^\t\r\n]))')
# Shares of the cells that are numbers, which show that spaces separate them.
_MANY_NUMBERS, _MANY_MORE_NUMBERS = 0.25, 0.4


def split(
    lines: Iterable[str], separator: str, *, padded: bool, quoted: bool = True
) -> Iterator[Record]:
    """The rows, of which an empty line is none.

    If `padded`, spaces after a separator are no part of a cell. Unless cells may be `quoted`, a
    quotation mark is a character like any other.
    """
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
        quote = '"' if quoted else None
        reader = csv.reader(noted(), delimiter=separator, skipinitialspace=padded, quotechar=quote)
        for row, cells in enumerate(reader, 1):
            if taken == [_END]:
                return
            if len(taken) > 1 or separator == "\t":
                list(csv.reader(taken, reader.dialect, strict=True))
            if len(taken) > 1 and _are_rows(taken, separator, len(cells), padded):
                break
            if len(cells) > 1 or filled(cells):
                yield Record(row, line, cells)
            line += len(taken)
            taken.clear()
    raise InputError(
        f"line {line} has a quotation mark that is not closed, so it would swallow the rows below. "
        "Remove it, or put its cell in quotation marks and write it twice."
    )


def has_sound_quotes(utf8: bytes) -> bool:
    """Whether tab-separated text quotes its cells. Many programs write it with no such rule."""
    if b'"' not in utf8 or not _ODD_QUOTE.search(utf8):
        return True
    with suppress(InputError):
        return all(split(lines_of(utf8), "\t", padded=False))
    return False


def _are_rows(lines: list[str], separator: str, width: int, padded: bool) -> bool:
    """Whether the lines between two quotation marks look like rows, and not like one cell."""
    between_cells = re.escape(separator) + ("" if padded else "(?! )")  # unlike a comma in prose
    fitting = [line for line in lines if len(re.findall(between_cells, line)) == width - 1]
    return width > 1 and 2 * sum(any(map(str.isalnum, line)) for line in fitting) > len(lines)


def find_separator(lines: list[str]) -> str:
    """The separator that gives the most rows one width. Spaces also occur within cells."""
    text = "".join(lines)
    rows = {each: _try_split(lines, each) if each in text else [] for each in _SEPARATORS}
    if "\t" in text:  # among tabs, a quotation mark may be text
        rows["\t"] = max(rows["\t"], _try_split(lines, "\t", quoted=False), key=_even_rows)
    best = max(rows, key=lambda each: _even_rows(rows[each]))
    spaced = _try_split(lines, " ")
    if not _even_rows(rows[best]):
        # Lines of words that are not equally many are one column of text.
        is_table = _even_rows(spaced) == len(spaced) or _share_of_numbers(spaced) > _MANY_NUMBERS
        return " " if _even_rows(spaced) and is_table else ","
    if best == "\t" and _even_rows(spaced) > _even_rows(rows[best]):  # aligned with extra tabs
        return " "
    if best == "," and _even_rows(spaced) and ", " not in lines[-1]:  # perhaps as in `1,5 2,5`
        gain = _share_of_numbers(spaced) - _share_of_numbers(rows[best])
        return " " if gain > _MANY_MORE_NUMBERS else best
    return best


def _try_split(lines: list[str], separator: str, *, quoted: bool = True) -> list[Cells]:
    rows = []
    with suppress(InputError):  # the lines may end within a quoted cell
        for record in split(lines, separator, padded=True, quoted=quoted):
            rows.append(record.cells)
    return rows or [line.split(separator) for line in lines[:1]]


def _even_rows(rows: list[Cells]) -> int:
    """How many rows have the most common width, unless most are not split at all."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1 or cells[0][:1] != "#")
    unsplit = widths.pop(1, 0)
    return max(widths.values(), default=0) if widths.total() >= unsplit else 0


def _share_of_numbers(rows: list[Cells]) -> float:
    cells = [cell for row in rows[-5:] for cell in row[:COLUMNS_CONSULTED]]
    return sum(map(is_number, cells)) / max(len(cells), 1)
