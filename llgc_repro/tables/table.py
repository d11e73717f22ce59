"""A user's table as it was written: names, cells and line numbers, with nothing interpreted."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from llgc_repro.arrays import Integers
from llgc_repro.errors import InputError, unknown
from llgc_repro.settings import normalise_name

# No cell holds this character, so it can join many cells into one string.
JOINT = "\0"
# A column is a NumPy array, or text cells joined into one string for each block of rows. That
# costs about a byte a character, where a string for each cell would cost sixty more.
Column = list[str] | NDArray[Any]
Block = list[str | NDArray[Any]]  # for some rows, each column's joined cells or its values


@dataclass(eq=False)
class Table:
    header: list[str]  # blank where a column has no name
    columns: list[Column]
    lines: Integers  # where each row is in the file, from 1
    block_rows: int
    place: str = "line"  # what `lines` counts
    separator: str = ""
    short_line: int | None = None  # the first line that lacks its last cell
    categorical: set[int] = field(default_factory=set)  # as the file itself declares
    matrix: sparse.csr_array | None = None  # sparse features, which are not among the columns
    label: str | None = None  # where the format settles which column that is
    origins: list[int] = field(default_factory=list)  # each column's place in the file, from 0
    stored: list[NDArray[Any]] = field(default_factory=list)  # a workbook's columns, with types
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def from_workbook(self) -> bool:
        return bool(self.stored)

    @property
    def names(self) -> list[str]:
        return [self.name(index) for index in range(len(self.header))]

    def name(self, index: int) -> str:
        return self.header[index] or f"column{index + 1}"

    def find(self, wanted: str) -> int:
        """The index of a column, given its name in any spelling or else its number."""
        for spell in (str, normalise_name, name_key):
            matches = [at for at, name in enumerate(self.names) if spell(name) == spell(wanted)]
            if len(matches) == 1:
                return matches[0]
            if matches:
                numbers = " and ".join(str(index + 1) for index in matches)
                raise InputError(f"columns {numbers} are each called {wanted!r}. Give the number.")
        width = len(self.header)
        if not wanted.strip().removeprefix("-").isdecimal():
            raise InputError(unknown("column", wanted, self.names))
        number = int(wanted)
        if not 1 <= abs(number) <= width:
            raise InputError(f"there is no column {number}. Give 1 to {width}, or -1 for the last.")
        return number - 1 if number > 0 else width + number

    def where(self, row: int) -> str:
        return f"{self.place} {self.lines[row]}"

    def text(self, index: int) -> str:
        """All of a column's cells, joined."""
        column = self.columns[index]
        return JOINT.join(column if isinstance(column, list) else as_texts(column))

    def block(self, number: int) -> list[str]:
        """Each column's joined cells, for one block of rows."""
        rows = slice(number * self.block_rows, (number + 1) * self.block_rows)
        return [
            column[number] if isinstance(column, list) else JOINT.join(as_texts(column[rows]))
            for column in self.columns
        ]

    def row(self, row: int) -> list[str]:
        number, within = divmod(row, self.block_rows)
        return [text.split(JOINT)[within].strip() for text in self.block(number)]


def name_key(name: str) -> str:
    """What is left of a name without its letter case, spaces, dashes and underscores."""
    return "".join(normalise_name(name).replace("-", " ").split())


def counted(count: int, noun: str) -> str:
    """`1 class`, `2 classes`."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def rows_per_block(width: int) -> int:
    return max(16, 2**15 // max(width, 1))


def pack(blocks: Iterable[Sequence[Sequence[str]]], width: int) -> Iterator[list[str]]:
    """Turn blocks of rows into columns."""
    joined = [list(map(JOINT.join, zip(*block, strict=True))) for block in blocks]
    return ([block[index] for block in joined] for index in range(width))


def as_text(value: object) -> str:
    """A value as a CSV would hold it: nothing for a missing one, and 1 for 1.0."""
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return "" if value is None else str(value).replace(JOINT, "")


def as_texts(values: NDArray[Any]) -> list[str]:
    # As a Python float, a float32's 0.1 would be written 0.10000000149011612.
    return list(map(as_text, values if values.dtype == np.float32 else values.tolist()))
