"""A column of categories. A gap is one of them, and they are in alphabetical order."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from llgc_repro.columns.use import Candidate, Use
from llgc_repro.support.arrays import Floats
from llgc_repro.support.features import UNSEEN, ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.spelling import case_sensitive_keys, plain_spelling, spelling_key


@dataclass(frozen=True, eq=False)
class Categories:
    case_sensitive: set[str]
    levels: dict[str, int]
    shares: Floats
    optional: bool

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        levels = column.map(lambda text: self.levels.get(_key(text, self.case_sensitive), UNSEEN))
        return [ColumnGroup(name, "category", levels, self.shares, self.optional)]


def as_categories(candidate: Candidate, *, optional: bool = False) -> Use:
    column = candidate.column
    case_sensitive = case_sensitive_keys(column.counts)
    sizes: Counter[str] = Counter()
    for text, count in column.counts.items():
        sizes[_key(text, case_sensitive)] += count
    levels = {key: at for at, key in enumerate(sorted(sizes))}
    shares = np.array([sizes[key] / len(column) for key in levels])
    encoder = Categories(case_sensitive, levels, shares, optional)
    role = "many categories" if optional else "categories"
    return Use(role, encoder, encoder.encode(candidate.name, column))


def _key(text: str, case_sensitive: set[str]) -> str:
    key = spelling_key(text)
    if key in case_sensitive:
        return plain_spelling(text)
    return "" if key == "?" else key
