"""Read CSV, TSV and tables whose columns are set apart by spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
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
from llgc_repro.tables.reading.layout import TOTAL, Cells, Record, filled
from llgc_repro.tables.reading.unpack import as_utf8, check_cells, check_shape, lines_of
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Origin, Table, uneven

_SEPARATORS = "\t;|,"  # a comma comes last, since it is also a decimal mark
_ENOUGH_CHARACTERS, _FEWEST_LINES, _CELLS_SEEN = 2**16, 10, 40  # to find the separator in
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"?')  # a cell, which may go on past the sample
# Among tabs, it opens a cell and is not closed where the cell or its line ends.
_ODD_QUOTE = re.compile(rb'"(?<![^\t\n]")(?!(?:[^"\r\n]|"")*+"(?![^\t\r\n]))')


def read_delimited(data: bytes, source: Source) -> Table:
    utf8, notes = as_utf8(data, source.encoding)
    separator = source.separator
    if declared := re.match(rb'"?sep=([\t -~])[^\r\n]*', utf8, re.IGNORECASE):
        utf8, separator = utf8[declared.end() :], separator or declared[1].decode()
    start = _first_lines(utf8)
    separator = separator or _find_separator(start)
    quote_after_space = re.search(rf'(?m)^[^"\n]*{re.escape(separator)} +"', start)
    text = _Text(utf8, separator, padded=separator == " " or bool(quote_after_space))
    if separator == "\t" and not text.has_sound_quotes():
        text.quote = None  # many programs write tabs with no rule for quotation marks
        notes.append("Quotation marks are read as text, since some are not closed.")

    sample = layout.sample_of(text.records(), source)
    top = layout.find_top(sample, source)
    spelt = _names(top.header, [each.cells for each in sample if each.row >= top.first_row])
    header = [name.strip() for name in spelt]
    lines = _lines_with_text(utf8)
    check_shape(rows=len(lines) - 1)
    table = _read_regular(text, header, top.first_row, lines)
    comments: list[int] = []
    if table is None:
        check_cells(len(lines) - 1, len(header))
        table, comments = _read_irregular(text, header, top.first_row)
    table.origin, table.notes = Origin(separator=separator, header=spelt, titles=top.titles), notes
    table = layout.set_aside(table, top.subheadings | dict.fromkeys(comments, "a comment"))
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


def _first_lines(utf8: bytes) -> str:
    start = ""
    for count, line in enumerate(islice(filter(str.strip, lines_of(utf8)), layout.SAMPLE_ROWS)):
        if len(start) > _ENOUGH_CHARACTERS and count >= _FEWEST_LINES:
            break
        start += line
    return start


def _find_separator(start: str) -> str:
    """The one that gives most lines one width. Spaces need more to show, as cells have them too."""
    lines = [line for line in re.split(r"[\r\n]", _QUOTED.sub("q", start)) if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines

    def even_lines(separator: str | None) -> int:
        widths = Counter(len(line.split(separator)) for line in lines)
        unsplit = widths.pop(1, 0)
        return max(widths.values(), default=0) if widths.total() >= unsplit else 0

    def share_of_numbers(separator: str | None) -> float:
        cells = [cell for line in lines[-5:] for cell in line.split(separator)[:_CELLS_SEEN]]
        return sum(map(is_number, cells)) / max(len(cells), 1)

    best, spaced = max(_SEPARATORS, key=even_lines), even_lines(None)
    if not spaced:
        return best if even_lines(best) else ","
    if not even_lines(best):  # lines of words that are not equally many are one column of text
        return " " if spaced == len(lines) or share_of_numbers(None) > 0.25 else ","
    if best == "\t" and even_lines(best) < min(spaced, sum("\t" in line for line in lines)):
        return " "  # aligned with extra tabs
    has_decimal_commas = share_of_numbers(None) > 0.5 >= share_of_numbers(best)  # as in `1,5 2,5`
    return " " if best == "," and has_decimal_commas and spaced >= even_lines(best) else best


@dataclass
class _Text:
    utf8: bytes
    separator: str
    padded: bool  # spaces after a separator are no part of a cell, as in `1, "a"`
    quote: str | None = '"'

    def records(self, first_row: int = 1) -> Iterator[Record]:
        """The rows, of which an empty line is none."""
        lines = lines_of(self.utf8)
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
        (ahead, behind), line = tee(lines), 1
        reader = csv.reader(
            ahead, delimiter=self.separator, skipinitialspace=self.padded, quotechar=self.quote
        )
        try:
            for row, cells in enumerate(reader, 1):
                taken = list(islice(behind, reader.line_num + 1 - line))
                if len(taken) > 1 or self.separator == "\t" or "\n" in "".join(cells[-1:]):
                    list(csv.reader(taken, reader.dialect, strict=True))
                if len(taken) > 1 and self._are_rows(taken, len(cells)):
                    raise csv.Error
                if row >= first_row and (len(cells) > 1 or filled(cells)):
                    yield Record(row, line, cells)
                line += len(taken)
        except csv.Error:
            raise InputError(
                f"line {line} has a quotation mark that is not closed, so it would swallow the "
                "rows below. Remove it, or put its cell in quotation marks and write it twice."
            ) from None

    def _are_rows(self, lines: list[str], width: int) -> bool:
        """Whether most lines of a row would be whole rows, if two quotation marks were strays."""
        between = re.escape(self.separator) + ("" if self.padded else "(?! )")  # not as in prose
        fitting = [line for line in lines if len(re.findall(between, line)) == width - 1]
        return width > 1 and 2 * sum(any(map(str.isalnum, line)) for line in fitting) > len(lines)

    def has_sound_quotes(self) -> bool:
        with suppress(InputError):
            return not _ODD_QUOTE.search(self.utf8) or all(self.records())
        return False


def _names(header: Record | None, rows: list[Cells]) -> Cells:
    width = layout.usual_width(rows)
    if header is None:
        return [""] * width
    names = header.cells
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


def _read_regular(text: _Text, header: Cells, first_row: int, lines: Integers) -> Table | None:
    """Read with Arrow, which is ten times as quick, if each of the `lines` is a whole row."""
    first = next(text.records(first_row), None)
    if not first or text.padded or not text.quote:
        return None
    names, threads = list(map(str, range(len(header)))), thread_count()
    blocks = pyarrow.csv.ReadOptions(column_names=names, skip_rows=first.line - 1)
    blocks.use_threads = threads > 1
    blocks.block_size = min(len(text.utf8) // threads + 2**20, 2**26)
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False)
    try:
        form = pyarrow.csv.ParseOptions(delimiter=text.separator, newlines_in_values=True)
        chunks = pyarrow.csv.read_csv(pa.py_buffer(text.utf8), blocks, form, as_text).columns
    except ValueError:
        return None
    lines = lines[lines >= first.line]
    if len(chunks[0]) != len(lines):
        return None
    # One at a time, so that the text is never held twice.
    columns = [Column.of_text(chunks.pop(0)) for _ in names]
    return Table(header, columns, lines - (first.line - first.row), lines)


def _read_irregular(text: _Text, header: Cells, first_row: int) -> tuple[Table, list[int]]:
    """The table and its comments. Any other row is whole, lacks its last cell, or is a note."""
    records, width, comments = list(text.records(first_row)), len(header), []

    def fits(cells: Cells) -> bool:
        return not filled(cells[width:]) and (len(cells) >= width - 1 or not filled(cells))

    for row, _, cells in records:
        is_remark = text.separator == " " and layout.is_remark(cells)  # its words may fit by chance
        if is_remark or (cells[0].startswith("#") and not fits(cells)):
            comments.append(row)
            cells[:] = [text.separator.join(cells), *[""] * (width - 1)]
    table = tabulate(header, records)
    last_whole = max((at for at, each in enumerate(records) if len(each.cells) >= width), default=0)
    for at, (_, _, cells) in enumerate(records):
        # A note is one cell or, below the table, like `Source: our survey, 2024`.
        is_footer = at > last_whole and (" " in cells[0] or TOTAL.search(cells[0]))
        is_note = len(cells) == 1 or is_footer
        if not fits(cells) and (not is_note or is_number(cells[0])):
            raise uneven(table.where(at), len(cells), width)
        if len(cells) == width - 1 and filled(cells):
            table.short_row = table.short_row or table.where(at)
    return table, comments
