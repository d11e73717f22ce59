"""A column of categories. A gap is one of them, and they are in alphabetical order."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from llgc_repro.columns.use import Candidate, Use
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import warn
from llgc_repro.support.features import UNSEEN, ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.spelling import case_sensitive_keys, plain_spelling, spelling_key

_FLAG_WORDS = {"0": 0, "false": 0, "no": 0, "1": 1, "true": 1, "yes": 1}
# A letter is a flag only beside its partner: `n` and `f` may be two codes.
_FLAGS = (_FLAG_WORDS | {"n": 0, "y": 1}, _FLAG_WORDS | {"f": 0, "t": 1})
_FLAG_NAMES = {key: ("no", "yes")[flag] for flags in _FLAGS for key, flag in flags.items()}
_WHOLE_NUMBER = re.compile(r"^(-?\d+)\.0$")  # as pandas writes it, in a column that has a gap


@dataclass(frozen=True, eq=False)
class Categories:
    case_sensitive: set[str]
    are_flags: bool  # then True, yes and 1 are one level
    levels: dict[str, int]
    shares: Floats
    optional: bool

    @classmethod
    def fit(cls, column: Column, *, optional: bool = False) -> Self:
        are_flags = bool(flag_values(column.known))
        case_sensitive = case_sensitive_keys(column.counts)
        sizes: Counter[str] = Counter()
        for text, key in _keys(column, case_sensitive, are_flags).items():
            sizes[key] += column.counts[text]
        levels = {key: at for at, key in enumerate(sorted(sizes))}
        shares = np.array([sizes[key] / len(column) for key in levels])
        return cls(case_sensitive, are_flags, levels, shares, optional)

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        keys = _keys(column, self.case_sensitive, self.are_flags)
        levels = column.map(lambda text: self.levels.get(keys[text], UNSEEN))
        new = [text for text in column.known if keys[text] not in self.levels]
        if len(new) == len(column.known) > 1 and not self.optional:
            warn(f"column {name!r} has none of its earlier values, but {new[0]!r:.40} and others.")
        gap = self.levels.get("", UNSEEN)
        return [ColumnGroup(name, "category", levels, self.shares, self.optional, gap)]


def as_categories(candidate: Candidate, *, optional: bool = False) -> Use:
    encoder = Categories.fit(candidate.column, optional=optional)
    role = "many categories" if optional else "categories"
    return Use(role, [encoder.encode], encoder.encode(candidate.name, candidate.column))


def as_flags(candidate: Candidate) -> Use | None:
    """True and False, even beside 1 and 0, as when the rows come from two programs."""
    return as_categories(candidate) if flag_values(candidate.column.known) else None


def flag_values(texts: Collection[str]) -> dict[str, int]:
    """The 1 or 0 that each text stands for, if all of them say yes or no."""
    for flags in _FLAGS:
        if all(_key(text) in flags for text in texts):
            return {text: flags[_key(text)] for text in texts}
    return {}


def _keys(column: Column, case_sensitive: set[str], are_flags: bool) -> dict[str, str]:
    """What each different text has in common with the other spellings of its category."""
    keys = {text: _key(text) for text in column.counts}
    keys |= {text: plain_spelling(text) for text, key in keys.items() if key in case_sensitive}
    if are_flags:
        keys |= {text: _FLAG_NAMES[key] for text in keys if (key := _key(text)) in _FLAG_NAMES}
    return keys


def _key(text: str) -> str:
    key = spelling_key(text)
    return "" if key == "?" else _WHOLE_NUMBER.sub(r"\1", key)
