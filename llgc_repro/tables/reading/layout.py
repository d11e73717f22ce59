"""Find a table's header. All below it is rows, of which a few kinds are left out of the fit."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
from llgc_repro.tables.spelling import is_missing, name_key
from llgc_repro.tables.table import Table, listed

SAMPLE_ROWS, _SAMPLE_COLUMNS = 100, 40
TOTAL = re.compile(r"(?i)\b((sub)?totals?|sum|summe|gesamt|mean|average|合计|总计|平均值?)\b")
_FEW = 10
_DATA, _EITHER, _NAMES = range(3)  # what a row looks like
_SHORT_WORDS, _SHORT_BYTES = 3, 40
_SYMBOL = re.compile(r"[(\[].*|\w{1,3}|.*[/%°$€].*|[a-z]\D*\d")  # like (years), cm, mg/L or m s-1
_ROUND_OFF = 0.005  # a spreadsheet adds its cells up before it rounds them for a CSV

Cells = list[str]


class Record(NamedTuple):
    row: int  # as a spreadsheet numbers it
    line: int
    cells: Cells


class Top(NamedTuple):
    """How a table starts. Rows are given by their numbers."""

    header: Record | None
    first_row: int
    titles: Sequence[int]
    subheadings: dict[int, str]  # what each row is that only describes the columns


def filled(cells: Iterable[str]) -> Cells:
    return list(filter(None, map(str.strip, cells)))


def words(cells: Iterable[str]) -> Cells:
    """The cells that are neither gaps, nor numbers, nor like a date or `<5`."""
    lettered = (cell for cell in cells if re.match(r"\D*[^\W\d]", cell))
    return [cell for cell in lettered if not is_missing(cell) and not is_number(cell)]


def is_remark(cells: Cells) -> bool:
    """Whether a line starts with a # that is a word of its own, unlike `#12`."""
    return cells[0][:2].strip() == "#"


def usual_width(rows: list[Cells]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0


def label_names(label: str | None) -> frozenset[str]:
    """What the label column may be called, as `name_key` spells it."""
    return LABEL_NAMES if not label or is_number(label) else frozenset({name_key(label)})


def sample_of(records: Iterable[Record], source: Source) -> list[Record]:
    """The first rows that are not blank."""
    sample = []
    with_cells = (record for record in records if filled(record.cells))
    for record in islice(with_cells, SAMPLE_ROWS + (source.header or 0)):
        check_shape(columns=len(record.cells))
        sample.append(record)
    return sample


def find_top(records: list[Record], source: Source) -> Top:
    if not records:
        raise InputError("it holds no rows. Check the path.")
    sample = _Sample(records)
    if source.header is None:
        header = _find_header(sample, source.label)
    elif source.header in (0, *sample.lines):
        header = sample.lines.index(source.header) if source.header else None
    else:
        raise InputError(f"`header` is {source.header}, but that line holds no names.")
    if header is None:
        return Top(None, sample.rows[sample.start], sample.rows[: sample.start], {})
    subheadings = dict(zip(sample.rows[header + 1 :], sample.subheadings(header), strict=False))
    return Top(records[header], sample.rows[header] + 1, sample.rows[:header], subheadings)


def _find_header(sample: "_Sample", label: str | None) -> int | None:
    """The row that names the label column, or else the first, if it is names with data below."""
    top, names = sample.full[:_FEW] or [sample.start], label_names(label)
    first = top[0]
    for at in (at for at in top if sample.has_name(at, names)):
        # Among the data, `Target` is only a cell, unless the user has asked for that name.
        is_header = len(words(sample.repeated(at))) < 2 if at == first else sample.stands_out(at)
        if is_header and sample.is_row_of_groups(at):
            if sample.has_name(at + 1, names):  # as when that name's cell is merged downwards
                return at + 1
            if names == LABEL_NAMES:
                raise sample.doubt(at + 1)
        if is_header or names != LABEL_NAMES:
            return at
    if sample.counts_columns(first):
        return first
    if sample.look(first) == _NAMES:
        for rival in sample.rivals(first):
            raise sample.doubt(rival)
        return first
    if sample.start < first and sample.has_name(sample.start, names):  # as in `,,,class`
        return sample.start
    if sample.look(sample.start) == _DATA and not sample.has_numbered_items(sample.start):
        return None
    raise sample.doubt(sample.start)


class _Sample:
    """A table's first rows and columns. Their later half shows what the data is like."""

    def __init__(self, records: list[Record]) -> None:
        self.rows, self.lines, self.cells = zip(*records, strict=True)
        plain = [at for at, cells in enumerate(self.cells) if not is_remark(cells)] or [0]
        self.later = plain[(len(plain) + 1) // 2 :] or plain
        width = usual_width([self.cells[at] for at in self.later])
        # Above this row are only comments, and lines too short to be rows.
        self.start = next(at for at in plain if len(self.cells[at]) >= width - 1)

        seen = min(width, _SAMPLE_COLUMNS)
        self.grid = np.array([(row + [""] * seen)[:seen] for row in self.cells], dtype=object)
        self.numbers = np.vectorize(read_number)(self.grid)
        columns = self.grid[self.later].T
        self.numeric = [
            at for at, each in enumerate(columns) if sum(map(is_number, each)) > len(words(each))
        ]
        # Unlike a title, a full row fills most of the columns in use. An index needs no name.
        in_use = sum(bool(filled(column)) for column in columns)
        self.full = [
            at
            for at, cells in enumerate(self.cells)
            if at >= self.start - 1  # NumPy writes the names as a comment
            if len(cells) >= width - 1 and len(filled(cells)) <= width + 1
            if 1 + len(filled(cells[1:seen])) > in_use / 2
        ]

    def has_name(self, at: int, names: frozenset[str]) -> bool:
        return not names.isdisjoint(map(name_key, self.cells[at]))

    def look(self, at: int) -> int:
        """Data is like the rest. Names are not, and are words above numbers, or all short words."""
        over_numbers = words(self.grid[at, self.numeric])
        if len(over_numbers) == len(self.numeric) > 1:  # though `married` may be a value too
            return _NAMES
        if self.repeated(at) or self._has_usual_decimal(at):
            return _EITHER if over_numbers else _DATA
        cells = filled(self.grid[at])
        is_unique = self.cells.count(self.cells[at]) == 1
        are_short_words = is_unique and words(cells) == cells and all(map(_is_short, cells))
        return _NAMES if over_numbers or are_short_words else _EITHER

    def stands_out(self, at: int) -> bool:
        """Whether it is more like names than any later row. In a list of words, none is."""
        looks = [self.look(each) for each in self.later if each in self.full]
        usual = _DATA if len(self.later) >= _FEW else _EITHER  # a few rows are alike by chance
        return self.look(at) > max([usual, *looks])

    def is_row_of_groups(self, at: int) -> bool:
        """Whether the next row could name every column too, and with as many different words."""
        if at + 1 not in self.full or self.cells[at + 1] == self.cells[at] or self.subheadings(at):
            return False
        # Above text, a phrase is more likely a short text than a name.
        names = {cell for cell in words(self.cells[at + 1]) if self.numeric or " " not in cell}
        is_new = set(self.repeated(at + 1)) <= set(self.cells[at])
        return len(names) >= len(filled(self.cells[at])) and is_new and self.stands_out(at + 1)

    def rivals(self, first: int) -> Iterator[int]:
        """The later rows that could be the names, if the `first` is a title or a row of groups."""
        below = [at for at in self.full[:_FEW] if at > first + len(self.subheadings(first))]
        for at in below:  # pairs like `Site,North` end in a blank row
            if self.rows[at] > self.rows[at - 1] + 1 and self.look(at) != _DATA:
                yield at
        yield from filter(self.stands_out, below[:1])
        # A column of text has a name of one word, and phrases below it.
        lines = [" ".join(cells) for cells in self.cells[first + 1 :]]
        if len(lines) > _FEW and lines[0].isidentifier() and all(" " in each for each in lines[1:]):
            yield first + 1

    def repeated(self, at: int) -> Cells:
        """Its cells that come again in their columns, other than in a copy of the whole row."""
        same = self.grid == self.grid[at]
        return filled(self.grid[at, same[~same.all(axis=1)].any(axis=0)])

    def _has_usual_decimal(self, at: int) -> bool:
        """Whether it has one near the rest of its column. Whole numbers may be names, like 2019."""
        own, others = self.numbers[at], np.delete(self.numbers, at, axis=0)
        low, high = (each.reduce(others, initial=np.nan) for each in (np.fmin, np.fmax))
        is_near = (own >= 2 * low - high) & (own <= 2 * high - low)
        return any("." in cell or "," in cell for cell in self.grid[at, is_near])

    def counts_columns(self, at: int) -> bool:
        """Whether a row is 0, 1, 2, 3, ..., as pandas names the columns of an array."""
        cells = self.cells[at]
        names = cells if cells[0] else cells[1:]
        return (len(cells) > 3 or not cells[0]) and names == list(map(str, range(len(names))))

    def has_numbered_items(self, at: int) -> bool:
        """Whether its numbers are 1, 2, 3, ..., which may name questions as well as answer them."""
        numbers = self.numbers[at][np.isfinite(self.numbers[at])]
        return len(numbers) > 2 and numbers[0] in (0, 1) and bool(np.all(np.diff(numbers) == 1))

    def subheadings(self, header: int) -> list[str]:
        """What each row is that lies between the header and the data."""
        under = range(header + 1, len(self.cells) - 1)[:3]
        for at in under:
            if any(cell.startswith('{"ImportId":') for cell in self.cells[at]):
                return ["Qualtrics' header"] * (at - header)
        return list(takewhile(bool, (self._subheading(at, header) for at in under)))

    def _subheading(self, at: int, header: int) -> str:
        """Units are symbols above numbers, and nothing else. Only one row asks questions."""
        own = np.where(self.grid[at] == self.grid[header], "", self.grid[at])  # a merged name
        if any(map(is_number, own)):
            return ""
        given = [cell for cell in own[self.numeric] if not is_missing(cell)]
        symbols = list(filter(_SYMBOL.fullmatch, given))
        if symbols and 2 * len(symbols) >= len(given) and not words(np.delete(own, self.numeric)):
            return "units"
        questions = [sum(cell.endswith("?") for cell in words(row)) for row in self.grid[at:]]
        return "questions" if questions[0] > 1 and not any(questions[1:]) else ""

    def doubt(self, at: int) -> InputError:
        line, cells = self.lines[at], ", ".join(self.cells[at])
        return InputError(
            f"line {line} has {cells!r:.60}, which could be names or data. If they are the names, "
            f"give {option('header', line)}; or else give the line that has them, or 0 for none."
        )


def _is_short(cell: str) -> bool:
    return len(cell.split()) <= _SHORT_WORDS and len(cell.encode()) <= _SHORT_BYTES


def set_aside(table: Table, declared: Mapping[int, str]) -> Table:
    """The rows to fit, without blank margins. `declared` says what some other rows are."""
    reasons = dict.fromkeys(_repeated_headers(table), "the header again")
    for at in np.flatnonzero(np.isin(table.rows, list(declared))).tolist():
        reasons[at] = declared[table.rows[at]]
    blank = table.blank_rows(np.flatnonzero(table.columns[0].is_blank))
    rows = np.delete(np.arange(len(table)), [*reasons, *blank])
    if not len(rows):
        raise InputError("it has column names but no rows of data. Check the path.")
    numbers = cache(partial(numbers_of, table))
    for at in rows[-_FEW:].tolist():
        if _is_total(table, numbers, at, above=rows[rows < at]):
            reasons[at], rows = "a total", rows[rows != at]
    end = max([rows[-1], *reasons]) + 1  # blank rows below this are no part of the table
    reasons |= dict.fromkeys(blank[blank < end].tolist(), "blank")

    table.origin.positions = [
        at for at, name in enumerate(table.header) if name or not table.columns[at].is_blank.all()
    ]
    whole = table.with_columns(table.origin.positions)
    whole = whole if end == len(table) else whole.take(np.arange(end))
    if not reasons:
        return whole
    data = whole.take(rows)
    data.whole = whole
    named = (f"{whole.where(at)} ({reason})" for at, reason in reasons.items())
    data.notes.append(f"Left out of the fit: {listed(named, most=5)}.")
    return data


def numbers_of(table: Table, index: int) -> Floats:
    """NaN for a cell that is none. Between semicolons, a comma is a decimal mark."""
    column = table.columns[index]
    return numbers_in(column, "," if table.origin.separator == ";" and column.holds(",") else ".")


def _repeated_headers(table: Table) -> list[int]:
    """A repeat may lack the last names, if their columns were added later."""
    names = filled(table.header)
    if len(names) < 2 or not words(names):
        return []
    first = table.columns[table.header.index(names[0])]
    rows = pc.indices_nonzero(pc.starts_with(first.texts, names[0])).to_pylist()
    found = zip(rows, map(filled, table.cells(rows)), strict=True)
    return [row for row, cells in found if cells[1:] and cells == names[: len(cells)]]


def _is_total(table: Table, numbers: Callable[[int], Floats], row: int, above: Integers) -> bool:
    """Whether each of its numbers is the sum, mean or count of the cells above, and not by chance.

    Only a sum of many cells proves that, or a count in a row that is called a total.
    """
    columns = table.columns[:_SAMPLE_COLUMNS]
    cells = [column.take(np.array([row])).texts[0].as_py() for column in columns]
    is_called = any(TOTAL.search(cell) and _is_short(cell) for cell in words(cells)[:1])
    if len(words(cells)) > 1 and not is_called:
        return False
    summed = 0
    for at in (at for at, cell in enumerate(cells) if is_number(cell)):
        value, values = numbers(at)[row], numbers(at)[above]
        values = values[np.isfinite(values)]
        if value.is_integer() and value in (len(above), (~columns[at].is_blank[above]).sum()):
            summed += len(above) if is_called else 0
        elif np.isclose(value, values.sum(), rtol=_ROUND_OFF):
            summed += int(np.count_nonzero(values)) if np.all(abs(value) > np.abs(values)) else 0
        elif not np.isclose(value * len(values), values.sum(), rtol=_ROUND_OFF):
            return False
    return summed >= _FEW
