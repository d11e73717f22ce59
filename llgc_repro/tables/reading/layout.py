"""Find a table's header. All below it is rows, of which a few kinds are left out of the fit."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cache, partial
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from llgc_repro.support.arrays import Floats, Integers
from llgc_repro.support.errors import InputError
from llgc_repro.tables.numerals import is_number, numbers_in, read_number
from llgc_repro.tables.reading.unpack import check_shape
from llgc_repro.tables.source import LABEL_NAMES, Source, option
from llgc_repro.tables.spelling import as_text, is_missing, name_key
from llgc_repro.tables.table import Table, listed

SAMPLE_ROWS, SAMPLE_COLUMNS = 100, 40
_FEW_ROWS = 10
_MOST_WORDS_IN_NAME = 3
# What units like `(mg/L)` and `10^3/µl` are made of.
_UNIT = re.compile(
    r"[%‰°$€£¥]|[nuµμcdmkgh]?(m|g|l|s|w|wh|v|a|j|pa|hz|mol)|(°|deg(rees?)?)?[cfk]?|(?-i:k?N)|per"
    r"|min|sec|h|hrs?|d|yrs?|in|ft|mi|lbs?|oz|t|ha|pp[mbt]|ntu|psi|m?bar|mmhg|bpm|rpm|[km]ph|i?u"
    r"|k?cal|db|[kmg]b|usd|eur|gbp|pcs|count|percent|(centi|milli|kilo)?(met(er|re)|gram)s?"
    r"|(second|minute|hour|day|week|month|year|unit)s?|inch(es)?|feet",
    re.IGNORECASE,
)
TOTAL = re.compile(r"(?i)\b((sub)?totals?|sum|summe|gesamt|mean|average|合计|总计|平均值?)\b")
_ROUND_OFF = 1e-3  # a spreadsheet adds its cells up before it rounds them for a CSV

Cells = list[str]


class Record(NamedTuple):
    row: int  # as a spreadsheet numbers it
    line: int
    cells: Cells


class Top(NamedTuple):
    """How a table starts. Rows are given by their numbers."""

    header: Record | None
    first_row: int
    titles: list[int]
    subheadings: dict[int, str]  # what each row is that only describes the columns


def filled(cells: Sequence[str]) -> Cells:
    return list(filter(None, map(str.strip, cells)))


def words(cells: Sequence[str]) -> Cells:
    return [cell for cell in cells if not is_missing(cell) and not is_number(cell)]


def is_remark(cells: Cells) -> bool:
    """Whether a line starts with a # that is a word of its own, unlike `#12`."""
    return cells[0][:2].strip() == "#"


def usual_width(rows: list[Cells]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0


def sample_of(records: Iterable[Record], source: Source) -> list[Record]:
    """The first rows that are not blank."""
    sample = []
    with_cells = (record for record in records if filled(record.cells))
    for record in islice(with_cells, SAMPLE_ROWS + (source.header or 0)):
        check_shape(columns=len(record.cells))
        sample.append(record)
    return sample


def find_top(sample: list[Record], source: Source) -> Top:
    if not sample:
        raise InputError("it holds no rows. Check the path.")
    rows, numbers = _FirstRows(sample), [record.row for record in sample]
    if source.header and source.header not in rows.lines:
        raise InputError(f"`header` is {source.header}, but that line holds no names.")
    if source.header is None:
        header = rows.find_header(source.label)
    else:
        header = rows.lines.index(source.header) if source.header else None
    if header is None:  # then only a comment, or a line too short to be a row, is a title
        fits = (len(cells) >= rows.width - 1 and not is_remark(cells) for cells in rows.rows)
        first = next((at for at, is_row in enumerate(fits) if is_row), 0)
        return Top(None, numbers[first], numbers[:first], {})
    under = rows.subheadings(header, guess=source.header is None)
    subheadings = dict(zip(numbers[header + 1 :], under, strict=False))
    return Top(sample[header], numbers[header] + 1, numbers[:header], subheadings)


class _FirstRows:
    """The first rows of a table. Their later half shows what a row of data looks like."""

    def __init__(self, sample: list[Record]) -> None:
        self.rows = [record.cells for record in sample]
        self.lines = [record.line for record in sample]
        plain = [cells for cells in self.rows if not is_remark(cells)] or self.rows
        split = [cells for cells in plain if len(cells) > 1]
        plain = split if 2 * len(split) >= len(plain) else plain  # or else it is one column
        data = plain[len(plain) // 2 :][-2 * _FEW_ROWS :]
        self.width = usual_width(data)
        self.usually_filled = np.median([len(filled(cells)) for cells in data])
        self.has_index = all(map(str.isdecimal, _column(data, 0)))
        columns = enumerate(_column(data, at) for at in range(min(self.width, SAMPLE_COLUMNS)))
        self.numeric = [at for at, each in columns if sum(map(is_number, each)) > len(words(each))]

    def find_header(self, label: str | None) -> int | None:
        """The row that names the label column, or else the first full one, if it is names."""
        top = [at for at, cells in enumerate(self.rows) if self._is_full(cells)][:_FEW_ROWS] or [0]
        first, is_given = top[0], label is not None and not is_number(label)
        names = {name_key(label or "")} if is_given else LABEL_NAMES
        for at in top:
            if names.isdisjoint(map(name_key, self.rows[at])):
                continue
            is_names = self._is_names(at)
            if is_given or (at == first and (is_names or self._is_unique(at))):
                return at
            if is_names and (self.numeric or self._has_more_words(at, first)):
                return at
            if is_names or not self._is_names(first):  # under names, `Target` is just a cell
                raise self._doubt(at)
        # A row of groups, or pairs like `Year,2024` and a blank row, may lie above the names.
        for at in filter(self._is_names, top[1:]):
            is_apart = self.numeric and self.lines[at] > self.lines[at - 1] + 1
            if is_apart or (self.width > 1 and self._has_more_words(at, first)):
                raise self._doubt(at)
        if (self._is_names(first) and self._is_unique(first)) or _counts_columns(self.rows[first]):
            return first
        if words(self._measures(first)) or self._is_unlike_data(first):
            raise self._doubt(first)
        return None

    def subheadings(self, header: int, *, guess: bool) -> list[str]:
        """What each row is that lies between the header and the data."""
        under = range(header + 1, len(self.rows) - 1)[:3]
        for at in under:
            if any(cell.startswith('{"ImportId":') for cell in self.rows[at]):
                return ["Qualtrics' header"] * (at - header)
        return list(takewhile(bool, map(self._subheading, under))) if guess else []

    def _doubt(self, at: int) -> InputError:
        line, cells = self.lines[at], ", ".join(self.rows[at])
        return InputError(
            f"line {line} has {cells!r:.60}, which could be names or data. "
            f"Give the line of the names with {option('header', line)}, or 0 if there is none."
        )

    def _is_full(self, cells: Cells) -> bool:
        """Unlike a title, it fills over half as many cells as the data. An index needs no name."""
        skips_index = not cells[0] or (len(cells) < self.width and cells[0].isidentifier())
        count = len(filled(cells)) + (self.has_index and skips_index)
        return len(cells) >= self.width - 1 and self.usually_filled / 2 < count <= self.width + 1

    def _measures(self, at: int) -> Cells:
        """A row's cells in the columns of numbers."""
        return [self.rows[at][column] for column in self.numeric if column < len(self.rows[at])]

    def _is_names(self, at: int) -> bool:
        """Words where the data has numbers. If it has none: short cells that never come again."""
        if self.numeric and (self.numeric != [0] or not self.has_index or self.rows[at][0]):
            return len(words(self._measures(at))) > sum(map(is_number, self._measures(at)))
        is_short = all(len(cell.split()) <= _MOST_WORDS_IN_NAME for cell in self.rows[at])
        return is_short and self._is_unique(at)

    def _has_more_words(self, at: int, other: int) -> bool:
        return len(set(words(self.rows[at]))) > len(set(words(self.rows[other])))

    def _is_unlike_data(self, at: int) -> bool:
        """Whether a row's words never come again, and its numbers are all far out, as years are."""
        below = self.rows[at + 1 :]
        for column, cell in zip(self.numeric, self._measures(at), strict=False):
            values = [read_number(each) for each in _column(below, column) if is_number(each)]
            low, high = min(values, default=0), max(values, default=0)
            if len(below) < _FEW_ROWS or 2 * low - high <= read_number(cell) <= 2 * high - low:
                return False
        return self._is_unique(at) and (not self.numeric or any(map(is_number, self._measures(at))))

    def _comes_again(self, at: int, column: int) -> bool:
        """As a category does. A name may only span two rows, or be in a repeat of the header."""
        row = self.rows[at]
        return row[column] in _column([each for each in self.rows[at + 2 :] if each != row], column)

    def _is_unique(self, at: int) -> bool:
        cells = enumerate(self.rows[at][:SAMPLE_COLUMNS])
        return not any(words([cell]) and self._comes_again(at, column) for column, cell in cells)

    def _subheading(self, at: int) -> str:
        """Whether a row has units where the data has numbers, or is the only one to ask."""
        row, named = self.rows[at], words(self._measures(at))
        if any(map(is_number, row)) or not self._is_unique(at):
            return ""
        has_id = any(cell[-1].isdigit() and not _is_unit(cell) for cell in filled(row))
        if 2 * sum(map(_is_unit, named)) > len(named) and not has_id:
            return "units"
        asks = _questions(row) > 1 and not any(map(_questions, self.rows[at + 1 :]))
        return "questions" if asks and (named or all(row)) else ""


def _column(rows: list[Cells], at: int) -> Cells:
    return [cells[at] for cells in rows if at < len(cells)]


def _counts_columns(cells: Cells) -> bool:
    """Whether a row is 0, 1, 2, 3, ..., as pandas names the columns of an array."""
    names = filled(cells)
    return len(names) > 3 and names == list(map(str, range(len(names))))


def _is_unit(cell: str) -> bool:
    """Whether a cell is made of units alone. `5 cm` is a measurement."""
    bare = re.sub(r"(?:[x×]? ?10[\^*]-?\d+|^1(?=/)|(?<=[a-z^])-?[1-3]\b)", "", cell.strip(" ().[]"))
    parts = re.split(r"[ /·^²³]+", bare)
    return any(parts) and all(map(_UNIT.fullmatch, parts))


def _questions(cells: Cells) -> int:
    return sum(cell.endswith("?") and not is_missing(cell) for cell in cells)


def set_aside(table: Table, declared: Mapping[int, str]) -> Table:
    """The rows to fit, without blank margins. `declared` says what some other rows are."""
    used = [
        at for at, name in enumerate(table.header) if name or not table.columns[at].is_blank.all()
    ]
    reasons = dict.fromkeys(_repeated_headers(table), "the header again")
    for at in np.flatnonzero(np.isin(table.rows, list(declared))).tolist():
        reasons[at] = declared[table.rows[at]]
    blank = _blank_rows(table)
    rows = np.delete(np.arange(len(table)), [*reasons, *blank])
    if not len(rows):
        raise InputError("it has column names but no rows of data. Check the path.")
    totals = _totals(table, rows)
    reasons |= dict.fromkeys(totals, "a total")
    end = max([rows[-1], *reasons]) + 1  # blank rows below this are no part of the table
    reasons |= dict.fromkeys(blank[blank < end].tolist(), "blank")

    table.origin.positions = used
    whole = table.with_columns(used)
    whole = whole if end == len(table) else whole.take(np.arange(end))
    if not reasons:
        return whole
    data = whole.take(np.delete(np.arange(end), list(reasons)))
    data.whole = whole
    named = (f"{whole.where(at)} ({reason})" for at, reason in reasons.items())
    data.notes.append(f"Left out of the fit: {listed(named, most=5)}.")
    return data


def _blank_rows(table: Table) -> Integers:
    rows = np.flatnonzero(table.columns[0].is_blank)
    for column in table.columns[1:]:
        if len(rows):
            rows = rows[column.take(rows).is_blank]
    return rows


def _repeated_headers(table: Table) -> list[int]:
    """A repeat may lack the last names, if their columns were added later."""
    names = filled(table.header)
    first = table.columns[table.header.index(names[0])] if len(names) > 1 else None
    if not first or not first.holds(names[0][0]):
        return []
    rows = pc.indices_nonzero(pc.starts_with(first.texts, names[0])).to_pylist()
    found = zip(rows, map(filled, table.cells(rows)), strict=True)
    return [
        row for row, cells in found if cells[1:] and cells == names[: len(cells)] and words(cells)
    ]


def _totals(table: Table, rows: Integers) -> list[int]:
    """Those of the last `rows` that hold only a name, and the sums of the numbers above."""
    totals: list[int] = []
    last = rows[-_FEW_ROWS:].tolist()
    numbers = cache(partial(_numbers, table))
    for row, cells in zip(last, table.cells(last), strict=True):
        columns = [at for at, cell in enumerate(cells[:SAMPLE_COLUMNS]) if is_number(cell)]
        if len(words(cells)) > 1 and not TOTAL.search(words(cells)[0]):
            continue
        above = rows[: np.searchsorted(rows, row)]
        above = above[~np.isin(above, totals)] if totals else above
        if _are_sums((numbers(at)[row], numbers(at)[above]) for at in columns):
            totals.append(row)
    return totals


def _numbers(table: Table, index: int) -> Floats:
    column = table.columns[index]
    return numbers_in(column, "," if table.origin.separator == ";" and column.holds(",") else ".")


def _are_sums(columns: Iterable[tuple[float, Floats]]) -> bool:
    """Whether each value is the sum of its cells, and of too many for that to be chance."""
    summed = 0
    for value, cells in columns:
        cells = cells[np.isfinite(cells)]
        if not np.isfinite(value):
            return False
        last_digit = 10.0 ** int(Decimal(as_text(value)).as_tuple().exponent)
        if abs(value - cells.sum()) > last_digit / 2 + _ROUND_OFF * abs(value):
            return False
        if abs(value) > np.abs(cells).max(initial=0):
            summed += int(np.count_nonzero(cells))
    return summed >= _FEW_ROWS
