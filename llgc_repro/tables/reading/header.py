"""Find the row of column names among the first rows of a table, and any units under it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from llgc_repro.support.errors import InputError
from llgc_repro.tables.numerals import is_number, read_number
from llgc_repro.tables.source import LABEL_NAMES, Source, option
from llgc_repro.tables.spelling import is_missing, name_key

SAMPLE_ROWS = 100
COLUMNS_CONSULTED = 40
ENOUGH_ROWS = 10  # to judge another row by
_MOST_SUBHEADINGS = 3
_MOST_WORDS_IN_NAME = 3  # where no column of numbers and no label column shows the header
_FEWEST_NUMBERED = 4
# What units like `(mg/L)` and `10^3/µl` are made of, and the types of an Orange .tab file.
_UNIT = re.compile(
    r"[%‰°$€£¥]|[nuµμcdmkgh]?(m|g|l|s|w|wh|v|a|j|pa|hz|mol)|(°|deg(rees?)?)?[cfk]?|(?-i:k?N)|per"
    r"|min|sec|h|hrs?|d|yrs?|in|ft|mi|lbs?|oz|t|ha|pp[mbt]|ntu|psi|m?bar|mmhg|bpm|rpm|[km]ph|i?u"
    r"|k?cal|db|[kmg]b|usd|eur|gbp|pcs|count|percent|(centi|milli|kilo)?(met(er|re)|gram)s?"
    r"|(second|minute|hour|day|week|month|year|unit)s?|inch(es)?|feet|continuous|discrete",
    re.IGNORECASE,
)
_ORANGE_TYPES, _ORANGE_FLAGS = {"continuous", "discrete", "c", "d"}, {"class", "meta"}

Cells = list[str]


class Record(NamedTuple):
    row: int  # as a spreadsheet numbers it
    line: int
    cells: Cells


class Top(NamedTuple):
    """How a table starts."""

    header: Record | None
    first_row: int  # the number of the first that is under the header
    titles: list[int]  # the numbers of the rows above it
    subheadings: dict[int, str]  # what each row is that only describes the columns


def filled(cells: Sequence[str]) -> Cells:
    return list(filter(None, map(str.strip, cells)))


def words(cells: Sequence[str]) -> Cells:
    return [cell for cell in cells if not is_missing(cell) and not is_number(cell)]


def find_top(sample: list[Record], source: Source) -> Top:
    """`sample` has the first rows that are not blank."""
    if not sample:
        raise InputError("it holds no rows. Check the path.")
    rows = _FirstRows(sample)
    if source.header and source.header not in rows.lines:
        raise InputError(f"`header` is {source.header}, but that line holds no names.")
    if source.header is None:
        header = rows.find_header(source.label)
    else:
        header = rows.lines.index(source.header) if source.header else None
    numbers = [record.row for record in sample]
    if header is None:
        first = rows.first_without_header()
        return Top(None, numbers[first], numbers[:first], {})
    under = rows.subheadings(header, guess=source.header is None)
    subheadings = dict(zip(numbers[header + 1 :], under, strict=False))
    return Top(sample[header], numbers[header] + 1, numbers[:header], subheadings)


class _FirstRows:
    """The first rows of a table. Their later half shows what a row of data looks like."""

    def __init__(self, sample: list[Record]) -> None:
        self.rows = [record.cells for record in sample]
        self.lines = [record.line for record in sample]
        plain = [cells for cells in self.rows if len(cells) > 1 and cells[0] != "#"] or self.rows
        later = plain[len(plain) // 2 :]
        self.width = Counter(map(len, later)).most_common(1)[0][0]
        self.usually_filled = sorted(len(filled(cells)) for cells in self.rows)[len(sample) // 2]
        data, consulted = later[-2 * ENOUGH_ROWS :], range(min(self.width, COLUMNS_CONSULTED))
        self.numeric = [at for at in consulted if _is_numeric(_column(data, at))]
        self.start = next((at for at, row in enumerate(self.rows) if not self._is_title(row)), 0)

    def find_header(self, label: str | None) -> int | None:
        """The row that names the label column, or else has words where the data has numbers."""
        rows, first_data = self.rows, self._first_plain_data()
        full = [at for at, cells in enumerate(rows) if self._is_full(cells)]
        above_data = [at for at in full if at <= first_data]
        # Pairs like `Year,2024` look like data, but may stand above the names.
        pairs = len(list(takewhile(lambda cells: len(filled(cells)) <= 2, rows)))
        after_pairs = [at for at in full if at <= pairs and self._is_wordy(rows[at])]
        found = (
            [at for at in above_data if self._names_label(at, label)]
            or [at for at in after_pairs if self._names_label(at, label)]
            or [at for at in above_data if self._is_wordy(rows[at])]
        )
        if found:  # of several, the first with the most names; one column may well have none
            best = max(found, key=lambda at: min(len(set(filled(rows[at]))), self.width - 1))
            return rows.index(rows[best])  # and not a repeat of it
        first = rows[self.start]
        if _counts_columns(first):
            return self.start
        if self.numeric:
            doubtful = words(self._measures(first)) or self._words_beside_outliers()
        elif self._is_unique(self.start):
            doubtful = [cell for cell in first if len(cell.split()) > _MOST_WORDS_IN_NAME]
            if not doubtful:
                return self.start
        else:
            return None
        if doubtful:
            line = self.lines[self.start]
            raise InputError(
                f"line {line} has {doubtful[0]!r:.60}, so it could be names or data. "
                f"Say which with {option('header', line)}, or 0 for data."
            )
        return None

    def first_without_header(self) -> int:
        """Where the data starts: only a comment, or a line too short to be a row, is above it."""
        for at, cells in enumerate(self.rows):
            is_comment = cells[0][:2].strip() == "#" or (cells[0][:1] == "#" and len(cells) == 1)
            if not is_comment and (at >= self.start or len(cells) >= self.width - 1):
                return at
        return 0

    def subheadings(self, header: int, *, guess: bool) -> list[str]:
        """What each row is that lies between the header and the data."""
        under = range(header + 1, min(header + 1 + _MOST_SUBHEADINGS, len(self.rows) - 1))
        for at in under:
            if any(cell.startswith('{"ImportId":') for cell in self.rows[at]):
                return ["Qualtrics' header"] * (at - header)
        return list(takewhile(bool, map(self._subheading, under))) if guess else []

    def _first_plain_data(self) -> int:
        rows, at = self.rows, self.start
        while at < len(rows) - 1 and (self._is_title(rows[at]) or self._is_wordy(rows[at])):
            at += 1
        return at

    def _measures(self, cells: Cells) -> Cells:
        """A row's cells in the columns of numbers."""
        return [cells[at].strip() for at in self.numeric if at < len(cells)]

    def _is_wordy(self, cells: Cells) -> bool:
        measures = self._measures(cells)
        return len(words(measures)) > sum(map(is_number, measures))

    def _is_title(self, cells: Cells) -> bool:
        given = filled(cells)
        is_sparse = 2 * len(given) <= self.usually_filled or len(cells) < self.width - 1
        return given[0] == "#" or (is_sparse and bool(words(given[:1])))

    def _is_full(self, cells: Cells) -> bool:
        """Whether a row has about one cell for each column. A comment must fit closely."""
        if cells[0][:2].strip() == "#":
            names = len(cells) - (cells[0] == "#")
            if names not in (self.width, self.width - 1):
                return False
        given = len(filled(cells))
        return len(cells) >= self.width - 1 and self.usually_filled / 2 <= given <= self.width + 1

    def _subheading(self, at: int) -> str:
        """Whether a row has units where the data has numbers, or is the only one to ask."""
        row, named = self.rows[at], words(self._measures(self.rows[at]))
        if any(map(is_number, row)) or not self._is_unique(at):
            return ""
        has_id = any(cell[-1].isdigit() and not _is_unit(cell) for cell in filled(row))
        if 2 * sum(map(_is_unit, named)) > len(named) and not has_id:
            return "units"
        if set(filled(row)) <= _ORANGE_FLAGS and _ORANGE_TYPES.intersection(self.rows[at - 1]):
            return "units"
        asks = _questions(row) > 1 and not any(map(_questions, self.rows[at + 1 :]))
        return "questions" if asks and (named or all(row)) else ""

    def _is_unique(self, at: int) -> bool:
        """Whether no cell of a row comes again in its column, as a category or a label would."""
        row = self.rows[at]
        below = [cells for cells in self.rows[at + 1 :] if cells != row]
        return all(
            is_missing(cell) or cell not in _column(below, column)
            for column, cell in enumerate(row)
        )

    def _names_label(self, at: int, label: str | None) -> bool:
        """A class that is called like the label column would come again below."""
        names = LABEL_NAMES if label is None or is_number(label) else {name_key(label)}
        row = self.rows[at]
        below = [cells for cells in self.rows[at + 2 :] if cells != row]  # a name may span two rows
        return any(
            name_key(cell) in names and cell not in _column(below, column)
            for column, cell in enumerate(row)
        )

    def _words_beside_outliers(self) -> Cells:
        """The words of a first row like `2019,2020,species`, if its numbers are all far out."""
        first, *below = self.rows[self.start :]
        if len(below) < ENOUGH_ROWS or not self._is_unique(self.start):
            return []
        for at, name in zip(self.numeric, self._measures(first), strict=False):
            values = [read_number(cell) for cell in _column(below, at) if is_number(cell)]
            low, high = min(values, default=0), max(values, default=0)
            if is_missing(name) or 2 * low - high <= read_number(name) <= 2 * high - low:
                return []
        return words(first)


def _column(rows: list[Cells], at: int) -> Cells:
    return [cells[at] for cells in rows if at < len(cells)]


def _is_numeric(cells: Cells) -> bool:
    return sum(map(is_number, cells)) > len(words(cells))


def _is_unit(cell: str) -> bool:
    """Whether a cell is made of units alone. `5 cm` is a measurement."""
    bare = re.sub(r"(?:[x×]? ?10[\^*]-?\d+|^1(?=/)|(?<=[a-z^])-?[1-3]\b)", "", cell.strip(" ().[]"))
    parts = re.split(r"[ /·^²³]+", bare)
    return any(parts) and all(map(_UNIT.fullmatch, parts))


def _questions(cells: Cells) -> int:
    return sum(cell.endswith("?") and not is_missing(cell) for cell in cells)


def _counts_columns(cells: Cells) -> bool:
    """Whether a row is 0, 1, 2, ..., as pandas names the columns of an array."""
    names = filled(cells)
    return len(names) >= _FEWEST_NUMBERED and names == list(map(str, range(len(names))))
