"""Find the row of column names among the first rows of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from llgc_repro.errors import InputError
from llgc_repro.tables.numerals import NumberFormat, is_number, marks_of
from llgc_repro.tables.source import LABEL_NAMES, Source, option
from llgc_repro.tables.spelling import is_missing, name_key

SAMPLE_ROWS = 100
COLUMNS_CONSULTED = 40
ENOUGH_ROWS = 10  # to judge another row by
_MOST_SUBHEADINGS = 3
_MOST_WORDS_IN_NAME = 3  # where no column of numbers and no label column shows the header
_RESULT = re.compile(r"[<>≤≥~] ?[\d.].*|n\.?d\.?|unknown", re.IGNORECASE)  # in place of a number


class Record(NamedTuple):
    row: int  # as a spreadsheet numbers it
    line: int
    cells: list[str]


def filled(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def locate(sample: list[Record], source: Source) -> tuple[Record | None, list[int], list[Record]]:
    """The header if there is one, the numbers of the other rows above the data, and the data."""
    at, first = _positions(sample, source)
    skipped = [record.row for place, record in enumerate(sample[:first]) if place != at]
    return None if at is None else sample[at], skipped, sample[first:]


def _positions(sample: list[Record], source: Source) -> tuple[int | None, int]:
    rows = [record.cells for record in sample]
    if not rows:
        raise InputError("it holds no rows. Check the path.")
    if source.header:
        lines = [record.line for record in sample]
        if source.header not in lines:
            raise InputError(f"`header` is {source.header}, but that line holds no names.")
        header = lines.index(source.header)
        return header, _first_data(rows, header, [])

    width = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
    usual = sorted(len(filled(cells)) for cells in rows)[len(rows) // 2]
    numeric = _numeric_columns(rows[len(rows) // 2 :][-20:], width)

    def words(at: int) -> list[str]:
        """The text in a row where the rows below have numbers."""
        cells = [rows[at][column] for column in numeric if column < len(rows[at])]
        return [cell for cell in cells if not is_missing(cell) and not is_number(cell)]

    def numbers(at: int) -> int:
        return sum(is_number(rows[at][column]) for column in numeric if column < len(rows[at]))

    def is_title(at: int) -> bool:
        cells = filled(rows[at])
        sparse = len(cells) * 2 <= usual or len(rows[at]) < width - 1 or cells[0] == "#"
        return sparse and not is_number(cells[0]) and not is_missing(cells[0])

    start = next((at for at in range(len(rows)) if not is_title(at)), 0)
    # With no header, a row that has only its name looks like a title.
    has_only_names = (at for at in range(start) if len(rows[at]) == width and not words(at))
    start_of_data = next(has_only_names, start) if numeric else start
    if source.header == 0:
        return None, start_of_data
    # Above the first row that is plainly data are titles, the names, and perhaps their units.
    body = start
    while body < len(rows) - 1 and (is_title(body) or len(words(body)) > numbers(body)):
        body += 1
    candidates = [at for at in range(len(rows)) if _could_name(rows[at], width, usual)]
    wordy = [at for at in candidates if len(words(at)) > numbers(at)]
    named = [at for at in candidates if at <= body and _names_label(rows, at, source.label)]
    # The names may also follow pairs like `Year,2024`, which look like data.
    after_pairs = [at for at in wordy if all(len(filled(cells)) <= 2 for cells in rows[:at])]
    named = named or [at for at in after_pairs if _names_label(rows, at, source.label)]
    wordy = [at for at in wordy if at <= body]
    if named or wordy:
        header = max(named or wordy, key=lambda at: (min(len(set(filled(rows[at]))), width), -at))
        return header, _first_data(rows, header, numeric)
    could_be_names = not numeric and _is_unique(rows, start)
    sentences = [cell for cell in rows[start] if len(cell.split()) > _MOST_WORDS_IN_NAME]
    if _counts_columns(rows[start]) or (could_be_names and not sentences):
        return start, _first_data(rows, start, [])
    doubtful = words(start) or _words_beside_outliers(rows[start:], numeric)
    if doubtful := sentences if could_be_names else doubtful:
        line = sample[start].line
        raise InputError(
            f"line {line} has {doubtful[0]!r:.60}, so it could be names or data. "
            f"Say which with {option('header', line)}, or 0 for data."
        )
    return None, start_of_data


def _could_name(cells: list[str], width: int, usual: int) -> bool:
    if cells[0][:2].strip() == "#" and len(cells) - (cells[0] == "#") not in (width, width - 1):
        return False
    return len(cells) >= width - 1 and usual / 2 <= len(filled(cells)) <= width + 1


def _first_data(rows: list[list[str]], header: int, numeric: list[int]) -> int:
    """The first row below the header and its subheadings: units, or a survey's questions."""
    first = header + 1
    for at in range(first, min(first + _MOST_SUBHEADINGS, len(rows) - 1)):
        cells = rows[at]
        if any(cell.startswith('{"ImportId":') for cell in cells):  # the last of Qualtrics' three
            return at + 1
        units = [cell.strip() for column, cell in enumerate(cells) if column in numeric]
        words = [unit for unit in units if not is_missing(unit)]
        in_words = words and len(words) + units.count("-") > 1 and not any(map(is_number, cells))
        are_results = any(marks_of(word) or _RESULT.fullmatch(word) for word in words)
        if at == first and in_words and not are_results and _is_unique(rows, at):
            first += 1
    return first


def _numeric_columns(rows: list[list[str]], width: int) -> list[int]:
    def is_numeric(column: int) -> bool:
        cells = [row[column] for row in rows if column < len(row) and not is_missing(row[column])]
        return sum(map(is_number, cells)) * 2 > len(cells)

    return [column for column in range(min(width, COLUMNS_CONSULTED)) if is_numeric(column)]


def _names_label(rows: list[list[str]], at: int, label: str | None) -> bool:
    """Whether a row names the label column. A class of that name would occur again below."""
    names = LABEL_NAMES if label is None or is_number(label) else {name_key(label)}
    others = [cells for cells in rows[at + 2 :] if cells != rows[at]]  # a name may span two rows
    return any(
        name_key(cell) in names
        and not any(cells[column : column + 1] == [cell] for cells in others)
        for column, cell in enumerate(rows[at])
    )


def _counts_columns(cells: list[str]) -> bool:
    """Whether a row is 0, 1, 2, ..., as pandas names the columns of an array."""
    names = filled(cells)
    return len(names) >= 4 and names == [str(number) for number in range(len(names))]


def _words_beside_outliers(rows: list[list[str]], numeric: list[int]) -> list[str]:
    """The words of a first row like `2019,2020,species`, if no row has them or such numbers."""
    first, *below = rows
    words = [cell for cell in first if not is_missing(cell) and not is_number(cell)]
    if len(below) < ENOUGH_ROWS or any(word in cells for cells in below for word in words):
        return []
    read = NumberFormat().read
    for at in numeric:
        name, *values = (read(cells[at] if at < len(cells) else "") for cells in rows)
        low, high = np.fmin.reduce(values).item(), np.fmax.reduce(values).item()
        if not (name < 2 * low - high or name > 2 * high - low):
            return []
    return words if numeric else []


def _is_unique(rows: list[list[str]], at: int) -> bool:
    """Whether no cell of a row comes again in its column, as a category or a label would."""
    below = [cells for cells in rows[at + 1 :] if cells != rows[at]]
    pairs = (pair for cells in below for pair in zip(rows[at], cells, strict=False))
    return not any(name == cell and not is_missing(cell) for name, cell in pairs)
