"""A column of vectors, such as embeddings. They are used as if each place were a column."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from llgc_repro.columns.use import Candidate, Use, medians
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.numerals import LARGEST


@dataclass(frozen=True, eq=False)
class Vectors:
    read: Callable[[Column], Floats]
    imputed: Floats

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        vectors = self.read(column)
        if vectors.size and np.isnan(vectors).all():
            vectors = np.full((len(column), len(self.imputed)), np.nan)
        if vectors.shape[1] != len(self.imputed):
            raise InputError(f"column {name!r} must hold vectors of {len(self.imputed):,} numbers.")
        return [ColumnGroup(name, "numbers", vectors, self.imputed)]


def use_vectors(name: str, role: str, vectors: Floats, read: Callable[[Column], Floats]) -> Use:
    """The use of rows × d `vectors`, with NaN for a row that has none. `read` gives new rows'."""
    encoder = Vectors(read, medians(vectors))
    return Use(role, encoder, [ColumnGroup(name, "numbers", vectors, encoder.imputed)])


def as_vectors(candidate: Candidate) -> Use | None:
    if candidate.column.vectors is None:
        return None
    return use_vectors(candidate.name, "vectors", _stored(candidate.column), _stored)


def _stored(column: Column) -> Floats:
    """The vectors that a column holds. A column of anything else has vectors of no length."""
    if column.vectors is None:
        return np.full((len(column), 0 if column.known else 1), np.nan)
    return np.where(np.abs(column.vectors) > LARGEST, np.nan, column.vectors)
