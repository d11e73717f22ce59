"""What each role is offered, and what it answers if it accepts the column."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from llgc_repro.support.arrays import Floats
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.table import Table

FEW_CODES = 12  # so few different values may be codes, even if some look like numbers
_TEXTS_CONSULTED = 200


@dataclass(frozen=True, eq=False)
class Candidate:
    table: Table
    index: int
    name: str
    keep: bool  # the user wants it used as it is

    @property
    def column(self) -> Column:
        return self.table.columns[self.index]

    @property
    def heading(self) -> str:
        """Among named columns, one with no name holds row names. With no header, none is known."""
        heading = self.table.header[self.index].removeprefix("...1")  # as R's readr fills a blank
        return heading if self.table.has_names else self.name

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


def sample(texts: list[str]) -> list[str]:
    """Some of the texts: the same ones in whatever order they come."""
    return sorted(texts)[:: len(texts) // _TEXTS_CONSULTED + 1]


def varies(values: Floats) -> bool:
    return bool(np.any(np.nanmin(values, axis=0) < np.nanmax(values, axis=0)))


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
