"""A table as methods see it: groups of features, each from one column."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from llgc_repro.support.arrays import Flags, Floats, Integers, Matrix, dense
from llgc_repro.support.limits import require_memory

UNSEEN = -1


@dataclass(frozen=True, eq=False)
class ColumnGroup:
    """What one column of a table became. A date becomes several groups with one name.

    | `kind`   | `values`                                              | `imputed`              |
    | numbers  | rows × k; NaN is a gap. A bare matrix is one group.   | each column's median   |
    | category | a level for each row, or `UNSEEN`. A gap is a level.  | each level's share     |
    | text     | rows × k, sparse or dense, each row of length 1 or 0  |                        |

    An `optional` group is given only to a method that can weigh it by the labels.
    """

    name: str
    kind: Literal["numbers", "category", "text"]
    values: Any
    imputed: Floats | None = None
    optional: bool = False
    gap: int = UNSEEN  # a category's level for a blank cell

    @property
    def width(self) -> int:
        if self.kind != "category":
            return self.values.shape[1]
        assert self.imputed is not None
        return 1 if len(self.imputed) == 2 else len(self.imputed)

    @property
    def blank_rows(self) -> Flags:
        if self.kind == "category":
            return np.isin(self.values, (self.gap, UNSEEN))
        if self.kind == "text":
            is_sparse = sparse.issparse(self.values)
            return np.diff(self.values.indptr) == 0 if is_sparse else ~self.values.any(axis=1)
        if sparse.issparse(self.values) or not np.isnan(self.values[:, 0]).any():
            return np.zeros(self.values.shape[0], dtype=bool)
        return np.isnan(self.values).all(axis=1)

    def take(self, rows: Integers | slice) -> "ColumnGroup":
        values = self.values[rows]  # `dataclasses.replace` is slow for thousands of columns
        return ColumnGroup(self.name, self.kind, values, self.imputed, self.optional, self.gap)

    def filled(self) -> Matrix:
        """Finite numbers: a gap takes the median, and a category is 0/1 for each level."""
        if self.imputed is None:
            return self.values
        if self.kind == "numbers":
            gaps = np.isnan(self.values)
            return np.where(gaps, self.imputed, self.values) if gaps.any() else self.values
        patterns = np.vstack([np.eye(len(self.imputed)), self.imputed])  # the last is for `UNSEEN`
        return patterns[:, -self.width :][self.values]


@dataclass(frozen=True, eq=False)
class Features:
    groups: tuple[ColumnGroup, ...]
    size: int = 0  # the number of rows, where there is no group to show it

    @classmethod
    def of(cls, matrix: Matrix) -> Self:
        """A finite matrix, of whose columns nothing is known."""
        return cls((ColumnGroup("", "numbers", matrix),))

    def __len__(self) -> int:
        return self.groups[0].values.shape[0] if self.groups else self.size

    def __getitem__(self, rows: Integers | slice) -> Self:
        if not self.groups:
            return type(self)((), len(np.arange(self.size)[rows]))
        return type(self)(tuple(each.take(rows) for each in self.groups))

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of `matrix`, without making it."""
        return len(self), sum(group.width for group in self._required)

    @cached_property
    def matrix(self) -> Matrix:
        """One finite matrix, for the methods that cannot weigh columns."""
        if not self.groups:
            return np.empty(self.shape)
        if len(self._required) == 1:
            return self._required[0].filled()
        if any(sparse.issparse(group.values) for group in self._required):
            blocks = [sparse.csr_array(group.filled()) for group in self._required]
            return sparse.hstack(blocks, format="csr")
        rows, width = self.shape
        require_memory(16 * rows * width, f"{rows:,} rows of {width:,} features", "Drop columns.")
        return np.hstack([dense(group.filled()) for group in self._required])

    @property
    def blank_rows(self) -> Flags:
        """The rows of which no feature says anything. With no features, there are none."""
        is_blank = np.full(len(self), bool(self.groups))
        for group in self.groups:
            if is_blank.any():
                is_blank &= group.blank_rows
        return is_blank

    @property
    def _required(self) -> list[ColumnGroup]:
        return [group for group in self.groups if not group.optional] or list(self.groups)
