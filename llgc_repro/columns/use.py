"""What each step is offered, and what it answers if it accepts the column."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nsmallest
from typing import Protocol
from zlib import crc32

import numpy as np

from llgc_repro.support.arrays import Floats
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.source import ColumnOptions
from llgc_repro.tables.table import Table

FEW_CODES = 12  # so few different values may be codes, even if some look like numbers
_TEXTS_CONSULTED = 200


@dataclass(frozen=True, eq=False)
class Candidate:
    table: Table
    index: int
    name: str
    keep: bool  # the user wants it used as it is
    options: ColumnOptions
    mark_of: Callable[[int], str | None]

    @property
    def column(self) -> Column:
        return self.table.columns[self.index]

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark, or None if any digits are codes: declared ones, or choices like 1,3."""
        return None if self.column.categorical else self.mark_of(self.index)

    @property
    def plain_numbers(self) -> Floats | None:
        """The values, if every cell is a gap or just a number."""
        return self.column.plain_numbers(self.mark) if self.mark else None

    @cached_property
    def sample(self) -> list[str]:
        return sample(self.column)

    def quote(self, text: str) -> str:
        return self.table.quote(self.index, text)


class ColumnEncoder(Protocol):
    def encode(self, name: str, column: Column) -> list[ColumnGroup]: ...


@dataclass(frozen=True, eq=False)
class Use:
    """A column's role and features, or with no encoder the reason why it is dropped."""

    role: str
    encoder: ColumnEncoder | None = None
    groups: list[ColumnGroup] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Each is a sentence that several columns may share, and this column's part of its {}.
    mentions: list[tuple[str, str]] = field(default_factory=list)


def sample(column: Column) -> list[str]:
    """Some of the different texts: the same ones in whatever order the rows come."""
    return nsmallest(_TEXTS_CONSULTED, column.known, key=lambda text: crc32(text.encode()))


def varies(values: Floats) -> bool:
    return bool(np.any(np.fmin.reduce(values) < np.fmax.reduce(values)))


def medians(values: Floats) -> Floats:
    """Each column's median, without its gaps, or 0 if it has only gaps."""
    return np.array([median(column[~np.isnan(column)]) for column in values.T])


def median(known: Floats) -> float:
    """As `numpy.median`, which takes several times as long, since it partitions at three places."""
    if not len(known):
        return 0.0
    middle = len(known) // 2
    parted = np.partition(known, middle)
    return parted[middle] if len(known) % 2 else (parted[:middle].max() + parted[middle]) / 2
