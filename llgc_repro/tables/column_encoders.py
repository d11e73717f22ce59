"""For each role, how a column becomes groups of features: the fitted rows or new ones."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from llgc_repro.arrays import Floats
from llgc_repro.errors import InputError
from llgc_repro.features import UNSEEN, ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.dates import Order, aspects_of, read_date, read_duration
from llgc_repro.tables.numerals import NumberFormat
from llgc_repro.tables.spelling import (
    case_sensitive_keys,
    is_missing,
    plain_spelling,
    spelling_key,
    trimmed,
)
from llgc_repro.tables.text import TextEncoder, fit_text


def medians(values: Floats) -> Floats:
    """Each column's median, without its gaps, or 0 if it has only gaps."""
    return np.array([_median(column[~np.isnan(column)]) for column in values.T])


def _median(known: Floats) -> float:
    """As `numpy.median`, which takes several times as long, since it partitions at three places."""
    if not len(known):
        return 0.0
    middle = len(known) // 2
    parted = np.partition(known, middle)
    return parted[middle] if len(known) % 2 else (parted[:middle].max() + parted[middle]) / 2


@dataclass(frozen=True, eq=False)
class Numbers:
    format: NumberFormat
    usual: Floats
    no_values: tuple[float, ...] = ()  # codes such as -999
    typos: frozenset[str] = frozenset()
    optional: bool = False

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        values, unread = self.format.parse(column)
        words = [text for text in unread if text not in self.typos]
        if 2 * sum(unread[text] for text in words) > len(column):  # fewer are typos, and missing
            raise InputError(f"column {name!r} must hold numbers, as before, not {words[0]!r:.40}.")
        return self.groups(name, values)

    def groups(self, name: str, values: Floats) -> list[ColumnGroup]:
        for code in self.no_values:
            values[values == code] = np.nan
        return [ColumnGroup(name, "numbers", values[:, None], self.usual, self.optional)]


@dataclass(frozen=True, eq=False)
class Categories:
    """A gap is a level, and the levels are in alphabetical order."""

    case_sensitive: set[str]
    levels: dict[str, int] = field(default_factory=dict)
    shares: Floats | None = None
    optional: bool = False

    @classmethod
    def fit(cls, column: Column, *, optional: bool = False) -> Self:
        spelling = cls(case_sensitive_keys(column.counts))
        sizes: Counter[str] = Counter()
        for text, count in column.counts.items():
            sizes[spelling.key(text)] += count
        levels = {key: at for at, key in enumerate(sorted(sizes))}
        shares = np.array([sizes[key] / len(column) for key in levels])
        return cls(spelling.case_sensitive, levels, shares, optional)

    def key(self, text: str) -> str:
        key = spelling_key(text)
        return "" if key == "?" else plain_spelling(text) if key in self.case_sensitive else key

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        texts, codes = column.levels
        levels = np.array([self.levels.get(self.key(text), UNSEEN) for text in texts])
        return [ColumnGroup(name, "category", levels[codes], self.shares, self.optional)]


@dataclass(frozen=True, eq=False)
class Dates:
    order: Order
    usual: dict[str, Floats]  # of each aspect that is used
    kept: bool = False  # then every method gets the count of days

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        texts, codes = column.levels
        return self.groups(name, np.array([read_date(text, self.order) for text in texts])[codes])

    def groups(self, name: str, days: Floats) -> list[ColumnGroup]:
        aspects = aspects_of(days)
        return [
            ColumnGroup(name, "numbers", aspects[key], usual, not (self.kept and key == "time"))
            for key, usual in self.usual.items()
        ]


@dataclass(frozen=True, eq=False)
class Durations:
    usual: Floats
    optional: bool = True

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        texts, codes = column.levels
        seconds = np.array(list(map(read_duration, texts)))[codes]
        return [ColumnGroup(name, "numbers", seconds[:, None], self.usual, self.optional)]


@dataclass(frozen=True, eq=False)
class Text:
    encoders: list[tuple[TextEncoder, bool]]  # each, and whether its group is optional

    @classmethod
    def fit(
        cls, name: str, column: Column, model: str | None, *, optional: bool
    ) -> tuple[Self, list[ColumnGroup]]:
        """Beside a sentence model, the n-grams stay as an option: they see what it misses."""
        passages, encoders, groups = _passages(column), [], []
        for each, is_optional in [(model, optional), *([(None, True)] if model else [])]:
            encoder, vectors = fit_text(passages, each)
            encoders.append((encoder, is_optional))
            groups.append(ColumnGroup(name, "text", vectors, optional=is_optional))
        return cls(encoders), groups

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        passages = _passages(column)
        return [
            ColumnGroup(name, "text", encoder.transform(passages), optional=optional)
            for encoder, optional in self.encoders
        ]


def _passages(column: Column) -> list[str]:
    return ["" if is_missing(text) else trimmed(text) for text in column.texts.to_pylist()]


ColumnEncoder = Numbers | Categories | Dates | Durations | Text
