"""Settle what a comma or a point means in each column: decimals, thousands or a list."""

import re
from collections import Counter
from functools import cached_property

from llgc_repro.support.errors import InputError
from llgc_repro.tables.column import Column
from llgc_repro.tables.numerals import marks_of
from llgc_repro.tables.source import option
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.table import Table

_CHOICES = re.compile(r"(1?[1-9]|[12]0)(, ?(1?[1-9]|[12]0))*")  # among 1 to 20


class DecimalMarks:
    """A column shows its own mark, or takes the one that the others agree on, or has to ask."""

    def __init__(self, table: Table, given: str | None) -> None:
        self.table, self.given = table, given
        self.semicolons = table.origin.separator == ";"

    def of(self, index: int) -> str | None:
        """The decimal mark of a column, or None if it holds lists of choices like 1,3."""
        column = self.table.columns[index]
        if column.is_numeric or not self._has_commas:
            return "."
        if lists := _choices(column):
            return None if self._are_choices(index, lists) else ","
        mark, doubtful = _evidence(column)
        if doubtful in (as_text(cell) for cell in column.objects or () if isinstance(cell, float)):
            return "."  # a number that a workbook stores as 1.234 is not 1234
        if mark or not doubtful:
            return mark or self.given or "."
        if len(self._shown) == 1:
            return next(iter(self._shown))
        if "." in doubtful and not self._shown and not self.semicolons:
            return "."
        raise InputError(
            f"column {self.table.names[index]!r} has {self.table.quote(index, doubtful)}, whose "
            "mark could set off decimals or thousands. Give the decimal mark, '.' or ',', with "
            f"{option('decimal', 'MARK')}."
        )

    def _are_choices(self, index: int, lists: dict[str, list[int]]) -> bool:
        if self._shown == {"."} or any(len(lists[text]) > 2 or ", " in text for text in lists):
            return True
        descending = any(first > last for first, last in lists.values())
        in_halves = len({last for _, last in lists.values()}) <= 2  # or grades: 1,3 and 1,7
        if self.given or descending or (in_halves and (self.semicolons or "," in self._shown)):
            return False
        name = self.table.names[index]
        raise InputError(
            f"column {name!r} has {self.table.quote(index, next(iter(lists)))}, which could be a "
            f"number or two choices. Give {option('decimal', ',')} for numbers, or "
            f"{option('categorical', name)} for choices."
        )

    @cached_property
    def _has_commas(self) -> bool:
        columns = self.table.columns
        return bool(self.given or self.semicolons or any(each.holds(",") for each in columns))

    @cached_property
    def _shown(self) -> set[str]:
        if self.given:
            return {self.given}
        return {_evidence(each)[0] for each in self.table.columns if not _choices(each)} - {""}


def _evidence(column: Column) -> tuple[str, str]:
    """The mark that most of a column's cells show, and a cell like 1,234 that could have either."""
    if not (column.is_numeric or column.holds(".") or column.holds(",")):
        return "", ""
    if not (column.holds(".") and column.holds(",")):  # no later cell can show another mark
        mark, doubtful = _vote(column.head.known)
        if mark:
            return mark, doubtful
    return _vote(column.known)


def _vote(counts: dict[str, int]) -> tuple[str, str]:
    votes: Counter[str] = Counter()
    doubtful, words = "", 0
    for text, count in counts.items():
        marks = marks_of(text)
        if not marks:
            words += count
        elif len(marks) == 1:
            votes[marks[0]] += count
        elif "." in text or "," in text:
            doubtful = doubtful or text
    if 2 * words > sum(counts.values()):
        return "", ""
    return max(".,", key=votes.__getitem__) if votes else "", doubtful


def _choices(column: Column) -> dict[str, list[int]]:
    """The cells that list several choices, if every cell could be a list of different choices."""
    if not column.holds(",") or not all(map(_parts, column.head.known)):
        return {}
    lists = {text: _parts(text) for text in column.known}
    if not all(lists.values()):
        return {}
    return {text: parts for text, parts in lists.items() if len(parts) > 1}


def _parts(text: str) -> list[int]:
    parts = list(map(int, text.split(","))) if _CHOICES.fullmatch(text.strip()) else []
    return parts if len(set(parts)) == len(parts) else []
