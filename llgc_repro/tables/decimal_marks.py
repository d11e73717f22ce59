"""Settle what a comma or a point means in each column: decimals, thousands or a list."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import filterfalse, islice

import numpy as np
import pyarrow.compute as pc

from llgc_repro.errors import InputError
from llgc_repro.tables.column import Column
from llgc_repro.tables.numerals import digits_of, possible_marks
from llgc_repro.tables.source import option
from llgc_repro.tables.spelling import is_missing
from llgc_repro.tables.table import Table

_CELLS_CONSULTED, _CELLS_SAMPLED, _ENOUGH_VOTES = 2_000, 100, 10
_CHOICES = re.compile(r"(1?[1-9]|[12]0)(, ?(1?[1-9]|[12]0))*")  # among 1 to 20


class DecimalMarks:
    """A column shows its own mark, or takes the one that the others agree on, or has to ask."""

    def __init__(self, table: Table, given: str | None) -> None:
        self.table, self.given = table, given
        self.semicolons = table.origin.separator == ";"

    def of(self, index: int) -> str | None:
        """The decimal mark of a column, or None if it holds lists of choices like 1,3."""
        column = self.table.columns[index]
        if column.is_numeric:
            return "."
        if lists := _choices(column):
            return None if self._are_choices(index, lists) else ","
        commas_are_likely = self.semicolons or self.given == "," or self._commas_shown
        if not commas_are_likely and not column.holds(","):
            return "."
        mark, doubtful = _evidence(column)
        if "." in doubtful and float in map(type, column.objects or ()):
            return "."  # a workbook's 1.234 is known not to be 1234
        if mark or not doubtful:
            return mark or self.given or "."
        if len(self._shown) == 1:
            return next(iter(self._shown))
        if "." in doubtful and not commas_are_likely:
            return "."
        raise InputError(
            f"column {self.table.names[index]!r} has {self.table.quote(index, doubtful)}, whose "
            "mark could set off decimals or thousands. Give the decimal mark, '.' or ',', with "
            f"{option('decimal', 'MARK')}."
        )

    def _are_choices(self, index: int, lists: dict[str, list[int]]) -> bool:
        if any(len(parts) > 2 or ", " in text for text, parts in lists.items()):
            return True
        if self.given or self._shown == {"."}:
            return self._shown == {"."}
        in_halves = len({last for _, last in lists.values()}) <= 2  # or grades: 1,3 and 1,7
        if in_halves and (self.semicolons or "," in self._shown):
            return False
        if any(first > last for first, last in lists.values()):
            return False
        name = self.table.names[index]
        raise InputError(
            f"column {name!r} has {self.table.quote(index, next(iter(lists)))}, which could be a "
            f"number or two choices. Give {option('decimal', ',')} for numbers, or "
            f"{option('categorical', name)} for choices."
        )

    @cached_property
    def _commas_shown(self) -> bool:
        return "," in _marks_shown([each for each in self.table.columns if each.holds(",")])

    @cached_property
    def _shown(self) -> set[str]:
        return {self.given} if self.given else _marks_shown(self.table.columns)


def _marks_shown(columns: list[Column]) -> set[str]:
    return {_evidence(column)[0] for column in columns if not _choices(column)} - {""}


def _evidence(column: Column) -> tuple[str, str]:
    """The mark that a column's cells show, and a cell like 1,234 that could have either."""
    votes: Counter[str] = Counter()
    doubtful = ""
    for cell in islice(_cells_with_marks(column), _CELLS_CONSULTED):
        marks = possible_marks(digits) if (digits := digits_of(cell)) else []
        if len(marks) == 1:
            votes[marks[0]] += 1
        elif marks:
            doubtful = doubtful or cell
        if votes.total() == _ENOUGH_VOTES:
            break
    if (votes or doubtful) and column.numbers is None and _is_mostly_words(column):
        return "", ""
    return "." if votes["."] >= max(votes[","], 1) else "," if votes else "", doubtful


def _cells_with_marks(column: Column) -> Iterator[str]:
    for start in range(0, len(column), _CELLS_CONSULTED):
        cells = column.texts[start : start + _CELLS_CONSULTED]
        marked = pc.match_substring_regex(cells, r"^\D{0,4}[^.,a-z]*[.,]\d")
        yield from cells.filter(marked).to_pylist()


def _is_mostly_words(column: Column) -> bool:
    sample = column.take(np.arange(0, len(column), len(column) // _CELLS_SAMPLED + 1))
    numerals = [bool(digits_of(cell)) for cell in sample.texts.to_pylist() if not is_missing(cell)]
    return 2 * sum(numerals) < len(numerals)


def _choices(column: Column) -> dict[str, list[int]]:
    """The cells that list several choices, if every cell could be a list of different choices."""
    if not column.holds(","):
        return {}
    first_cells = filterfalse(is_missing, column.texts[:_CELLS_SAMPLED].to_pylist())
    if not all(_CHOICES.fullmatch(cell.strip()) for cell in first_cells):
        return {}
    lists = {}
    for text in column.levels[0]:
        if is_missing(text):
            continue
        parts = list(map(int, text.split(","))) if _CHOICES.fullmatch(text.strip()) else []
        if not parts or len(set(parts)) < len(parts):
            return {}
        if len(parts) > 1:
            lists[text] = parts
    return lists
