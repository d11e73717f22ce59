"""Settle what a comma or a point means in each column: decimals, thousands or a list."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from llgc_repro.support.errors import InputError
from llgc_repro.tables.column import Column
from llgc_repro.tables.numerals import marks_of
from llgc_repro.tables.source import option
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
        if column.is_numeric or (not self._has_commas and column.numbers is not None):
            return "."
        if lists := _choices(column):
            return None if self._are_choices(index, lists) else ","
        if any(isinstance(cell, float) and cell % 1 > 0 for cell in column.objects or ()):
            return "."  # a number that a workbook stores as 1.234 is not 1234
        if mark := _mark_shown(column) or self.given:
            return mark
        doubtful = _doubtful(column)
        if not doubtful or ("." in doubtful and not self._shown and not self.semicolons):
            return "."
        if len(self._shown) == 1:
            return next(iter(self._shown))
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
        columns = (each for each in self.table.columns if each.vectors is None)
        return {_mark_shown(each) for each in columns if not _choices(each)} - {""}


def _mark_shown(column: Column) -> str:
    """The mark of the cells that can have only one, such as 2,5. It is blank if there are none."""
    held = [mark for mark in ".," if column.holds(mark)]
    if not (held or column.is_numeric):
        return ""
    # With one mark in the whole column, no later cell can contradict the first few.
    if mark := _vote(column.sample if len(held) == 2 else column.head.known):
        return mark
    return _vote(column.known) if _are_numerals(column.sample) else ""


def _vote(texts: Collection[str]) -> str:
    votes = Counter(marks[0] for marks in map(marks_of, texts) if len(marks) == 1)
    return max(".,", key=votes.__getitem__) if votes and _are_numerals(texts) else ""


def _doubtful(column: Column) -> str:
    """A cell like 1,234, in a column of numerals none of which shows its mark."""
    if not ((column.holds(".") or column.holds(",")) and _are_numerals(column.sample)):
        return ""
    marked = (text for text in column.known if re.search(r"\d[.,]\d", text))
    return next(filter(marks_of, marked), "")


def _are_numerals(texts: Collection[str]) -> bool:
    return 2 * sum(bool(marks_of(text)) for text in texts) >= len(texts)


def _choices(column: Column) -> dict[str, list[int]]:
    """The cells that list several choices, if every cell could be a list of different choices."""
    if not column.holds(","):
        return {}
    texts = (text.strip() for part in (column.head, column) for text in part.known)
    if not all(map(_CHOICES.fullmatch, texts)):
        return {}
    lists = {text: list(map(int, text.split(","))) for text in column.known if "," in text}
    return lists if all(len(set(parts)) == len(parts) for parts in lists.values()) else {}
