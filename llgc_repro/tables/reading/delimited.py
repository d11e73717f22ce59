"""Read CSV, TSV and tables whose columns are set apart by spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, tee

import numpy as np
import pyarrow as pa
import pyarrow.csv

from llgc_repro.support import limits
from llgc_repro.support.arrays import Integers
from llgc_repro.support.errors import InputError
from llgc_repro.support.threads import thread_count
from llgc_repro.tables.column import TEXT, Column
from llgc_repro.tables.numerals import is_number
from llgc_repro.tables.reading import layout
from llgc_repro.tables.reading.layout import Cells, Record, filled, words
from llgc_repro.tables.reading.unpack import as_utf8, check_cells, check_shape, lines_of
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Origin, Table, uneven

_SEPARATORS = "\t;|,"  # a comma comes last, since it is also a decimal mark
_SAMPLE_CHARACTERS, _FEWEST_SAMPLE_LINES = 2**16, 10
# It opens a cell, and is not closed where the cell or its line ends.
_ODD_QUOTE = re.compile(rb'"(?<![^\t\n]")(?!(?:[^"\r\n]|"")*+"(?![^\t\r\n]))')


def read_delimited(data: bytes, source: Source) -> Table:
    utf8, notes = as_utf8(data, source.encoding)
    separator = source.separator
    if declared := re.match(rb'"?sep=([\t -~])[^\r\n]*', utf8, re.IGNORECASE):
        utf8, separator = utf8[declared.end() :], separator or declared[1].decode()
    first_lines = _first_lines(utf8)
    separator = separator or _find_separator(first_lines)
    quote_after_space = re.compile(rf'[^"]*{re.escape(separator)} +"')  # as in `1, "a"`
    padded = separator == " " or any(map(quote_after_space.match, first_lines))
    quoted = separator != "\t" or _has_sound_quotes(utf8)
    if not quoted:
        notes.append("Quotation marks are read as text, since some are not closed.")

    def records(first_row: int = 1) -> Iterator[Record]:
        found = _split(lines_of(utf8), separator, padded=padded, quoted=quoted)
        return (record for record in found if record.row >= first_row)

    sample = layout.sample_of(records(), source)
    top = layout.find_top(sample, source)
    header = _names(top.header, [each.cells for each in sample if each.row >= top.first_row])
    lines = _lines_with_text(utf8)
    check_shape(rows=len(lines) - 1)
    first, table, declared_rows = next(records(top.first_row), None), None, top.subheadings
    if first and quoted and not padded:
        table = _read_regular(utf8, separator, header, first, lines[lines >= first.line])
    if table is None:
        check_cells(len(lines) - 1, len(header))
        table, comments = _read_irregular(header, list(records(top.first_row)), separator)
        declared_rows |= dict.fromkeys(comments, "a comment")
    table.origin, table.notes = Origin(separator=separator, titles=top.titles), notes
    table = layout.set_aside(table, declared_rows)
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


def _first_lines(utf8: bytes) -> list[str]:
    lines, size = [], 0
    for line in islice(filter(str.strip, lines_of(utf8)), 2 * layout.SAMPLE_ROWS):
        lines.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(lines) >= _FEWEST_SAMPLE_LINES:
            break
    return lines


def _find_separator(lines: list[str]) -> str:
    """The one that gives most rows one width. Spaces need more to show, as cells have them too."""
    text = "".join(lines)
    rows = {each: _try_split(lines, each) if each in text else [] for each in _SEPARATORS}
    rows[" "] = _try_split(lines, " ")
    even = {each: _even_rows(rows[each]) for each in rows}
    best = max(_SEPARATORS, key=even.__getitem__)
    if not even[best]:  # lines of words that are not equally many are one column of text
        is_spaced = even[" "] == len(rows[" "]) or _share_of_numbers(rows[" "]) > 0.25
        return " " if even[" "] and is_spaced else ","
    if best == "\t" and even[best] < min(even[" "], sum("\t" in line for line in lines)):
        return " "  # aligned with extra tabs
    if best == "," and even[" "] and ", " not in lines[-1]:  # perhaps as in `1,5 2,5`
        return " " if _share_of_numbers(rows[" "]) - _share_of_numbers(rows[best]) > 0.4 else best
    return best


def _try_split(lines: list[str], separator: str) -> list[Cells]:
    rows = []
    with suppress(InputError):  # the lines may end within a quoted cell
        for record in _split(lines, separator, padded=True):
            rows.append(record.cells)
    if separator == "\t":  # then a quotation mark may be text
        return max(rows, [line.split(separator) for line in lines], key=_even_rows)
    return rows or [line.split(separator) for line in lines[:1]]


def _even_rows(rows: list[Cells]) -> int:
    """How many rows have the most common width, unless most are not split at all."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1 or cells[0][:1] != "#")
    unsplit = widths.pop(1, 0)
    return max(widths.values(), default=0) if widths.total() >= unsplit else 0


def _share_of_numbers(rows: list[Cells]) -> float:
    cells = [cell for row in rows[-5:] for cell in row[: layout.SAMPLE_COLUMNS]]
    return sum(map(is_number, cells)) / max(len(cells), 1)


def _split(
    lines: Iterable[str], separator: str, *, padded: bool, quoted: bool = True
) -> Iterator[Record]:
    """The rows, of which an empty line is none.

    If `padded`, spaces after a separator are no part of a cell. Unless cells may be `quoted`, a
    quotation mark is a character like any other.
    """
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    (ahead, behind), quote, line = tee(lines), '"' if quoted else None, 1
    with suppress(csv.Error):
        reader = csv.reader(ahead, delimiter=separator, skipinitialspace=padded, quotechar=quote)
        for row, cells in enumerate(reader, 1):
            taken = list(islice(behind, reader.line_num + 1 - line))
            if len(taken) > 1 or separator == "\t" or "\n" in "".join(cells[-1:]):
                list(csv.reader(taken, reader.dialect, strict=True))
            if len(taken) > 1 and _are_rows(taken, separator, len(cells), padded):
                break
            if len(cells) > 1 or filled(cells):
                yield Record(row, line, cells)
            line += len(taken)
        else:
            return
    raise InputError(
        f"line {line} has a quotation mark that is not closed, so it would swallow the rows below. "
        "Remove it, or put its cell in quotation marks and write it twice."
    )


def _are_rows(lines: list[str], separator: str, width: int, padded: bool) -> bool:
    """Whether the lines between two quotation marks look like rows, and not like one cell."""
    between_cells = re.escape(separator) + ("" if padded else "(?! )")  # unlike a comma in prose
    fitting = [line for line in lines if len(re.findall(between_cells, line)) == width - 1]
    return width > 1 and 2 * sum(any(map(str.isalnum, line)) for line in fitting) > len(lines)


def _has_sound_quotes(utf8: bytes) -> bool:
    """Whether tab-separated text quotes its cells. Many programs write it with no such rule."""
    if b'"' not in utf8 or not _ODD_QUOTE.search(utf8):
        return True
    with suppress(InputError):
        return all(_split(lines_of(utf8), "\t", padded=False))
    return False


def _names(header: Record | None, rows: list[Cells]) -> Cells:
    width = layout.usual_width(rows)
    if header is None:
        return [""] * width
    names = [name.strip() for name in header.cells]
    if names[0] == "#" and len(names) == width + 1 > 1:  # NumPy writes the names as a comment
        return names[1:]
    # R gives its row names no heading. A last cell that is always blank is only a stray separator.
    longer = [row for row in rows if len(row) == len(names) + 1 == width]
    are_named = len({row[0] for row in longer}) == len(longer)
    return ["", *names] if are_named and any(filled(row[-1:]) for row in longer) else names


def _lines_with_text(utf8: bytes) -> Integers:
    """The numbers of the lines that are not empty."""
    text = np.frombuffer(utf8, np.uint8)
    starts = np.append(0, np.flatnonzero(text[:-1] == ord("\n")) + 1)
    return np.flatnonzero(~np.isin(text[starts], list(b"\r\n"))) + 1


def _read_regular(
    utf8: bytes, separator: str, header: Cells, first: Record, lines: Integers
) -> Table | None:
    """Read from `first` on with Arrow, which is much quicker, if each of the `lines` is a row."""
    names, threads = list(map(str, range(len(header)))), thread_count()
    blocks = pyarrow.csv.ReadOptions(column_names=names, skip_rows=first.line - 1)
    blocks.use_threads, blocks.block_size = threads > 1, min(len(utf8) // threads + 2**20, 2**26)
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False)
    try:
        form = pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True)
        chunks = pyarrow.csv.read_csv(pa.py_buffer(utf8), blocks, form, as_text).columns
    except ValueError:
        return None
    if len(chunks[0]) != len(lines):
        return None
    # One at a time, so that the text is never held twice.
    columns = [Column.of_text(chunks.pop(0)) for _ in names]
    return Table(header, columns, lines - (first.line - first.row), lines)


def _read_irregular(
    header: Cells, records: list[Record], separator: str
) -> tuple[Table, list[int]]:
    """The table and its comments. Any other row is whole, lacks its last cell, or is a note."""
    width, comments = len(header), []
    for row, _, cells in records:
        if _is_comment(cells, width, separator):
            comments.append(row)
            cells[:] = [separator.join(cells), *[""] * (width - 1)]
    table = tabulate(header, records)
    last_whole = max((at for at, each in enumerate(records) if len(each.cells) >= width), default=0)
    for at, (_, _, cells) in enumerate(records):
        is_note = not filled(cells) or _is_note(cells, is_last=at > last_whole)
        if filled(cells[width:]) or (len(cells) < width - 1 and not is_note):
            raise uneven(table.where(at), len(cells), width)
        if len(cells) == width - 1 and filled(cells):
            table.short_row = table.short_row or table.where(at)
    return table, comments


def _is_comment(cells: Cells, width: int, separator: str) -> bool:
    """Whether a line starts with # and could not be data, as `#12` or a tweet could."""
    if layout.is_remark(cells) and (separator == " " or filled(cells[width:])):
        return True
    return cells[0].startswith("#") and len(cells) < width - 1


def _is_note(cells: Cells, *, is_last: bool) -> bool:
    """Whether a short line is words alone or, below the table, like `Source: our survey, 2024`."""
    is_remark = is_last and (" " in cells[0] or ":" in cells[0] or layout.TOTAL.search(cells[0]))
    return bool(words(cells[:1]) and (len(cells) == 1 or is_remark))
