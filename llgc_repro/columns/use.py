"""What each step is offered, and what it answers if it accepts the column."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from llgc_repro.columns.decimal_marks import DecimalMarks
from llgc_repro.support.arrays import Floats
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.source import ColumnOptions
from llgc_repro.tables.table import Table

# From a column's name and new cells to their features. It can be pickled.
Encode = Callable[[str, Column], list[ColumnGroup]]


@dataclass(frozen=True, eq=False)
class Candidate:
    table: Table
    index: int
    name: str
    keep: bool  # the user wants it used as it is
    options: ColumnOptions
    marks: DecimalMarks

    @property
    def column(self) -> Column:
        return self.table.columns[self.index]

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark, or None if any digits are codes: declared ones, or choices like 1,3."""
        return None if self.column.categorical else self.marks.of(self.index)

    @property
    def plain_numbers(self) -> Floats | None:
        """The values, if every cell is a gap or just a number."""
        return self.column.plain_numbers(self.mark) if self.mark else None

    def quote(self, text: str) -> str:
        return self.table.quote(self.index, text)


@dataclass(frozen=True, eq=False)
class Use:
    """A column's role and features, or with no encoders the reason why it is dropped."""

    role: str
    encoders: list[Encode] = field(default_factory=list)
    groups: list[ColumnGroup] = field(default_factory=list)
    mentions: list[tuple[str, str]] = field(default_factory=list)

    def mention(self, sentence: str, item: str) -> None:
        """For the summary. Where several columns have one sentence, its {} lists their items."""
        self.mentions.append((sentence, item))


def as_empty(candidate: Candidate) -> Use | None:
    numbers = candidate.plain_numbers
    is_empty = not candidate.column.known if numbers is None else np.isnan(numbers).all()
    return Use("empty") if is_empty else None


def joined(role: str, first: Use, second: Use) -> Use:
    """Two uses of one column, which the labels weigh."""
    return Use(role, first.encoders + second.encoders, first.groups + second.groups)


def varies(values: Floats) -> bool:
    return bool(np.any(np.fmin.reduce(values) < np.fmax.reduce(values)))


def medians(values: Floats) -> Floats:
    """Each column's median, without its gaps, or 0 if it has only gaps."""
    return np.array([median(column[~np.isnan(column)]) for column in values.T])


def median(known: Floats) -> float:
    """0 if there are no values. Sorting is several times as fast as `numpy.median`."""
    ordered, count = np.sort(known), len(known)
    return (ordered[(count - 1) // 2] + ordered[count // 2]) / 2 if count else 0.0
