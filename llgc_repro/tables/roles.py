"""Decide what one column holds. Only its name and its values count, never their order."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import filterfalse
from typing import get_args

import numpy as np

from llgc_repro.arrays import Floats
from llgc_repro.errors import InputError
from llgc_repro.features import ColumnGroup
from llgc_repro.tables.column_encoders import (
    Categories,
    ColumnEncoder,
    Dates,
    Durations,
    Numbers,
    Text,
    medians,
)
from llgc_repro.tables.dates import Order, aspects_of, read_date, read_dates, read_duration
from llgc_repro.tables.decimal_marks import DecimalMarks
from llgc_repro.tables.identifiers import (
    NEARLY_ALL,
    no_value_codes,
    numbers_identify,
    texts_identify,
    words_of,
)
from llgc_repro.tables.numerals import NumberFormat
from llgc_repro.tables.source import option
from llgc_repro.tables.spelling import is_missing, spelling_key
from llgc_repro.tables.table import Table, listed

AN_ID = "an ID"
_FEW_CODES = 12  # so few different values may be codes, even if some look like numbers
_FEW_CATEGORIES = 20  # so few are categories however short the table is
_MOST_CATEGORIES = 60  # more would drown the other columns, in a method that cannot weigh them
_TEXTS_CONSULTED = 200
_TYPO_SHARE, _TYPOS_QUOTED = 0.1, 3
_LOWEST_DATE_NUMBER = 10_000
# On average, free text has this many words, and a name in capitals no more than that many.
_FEWEST_WORDS, _MOST_WORDS_IN_NAME = 4, 6
_CAPITALISED = 0.7
_FIRST_UNSPACED = "\u0e00"  # from Thai on, scripts may have no spaces: two characters are a word


@dataclass(frozen=True, eq=False)
class Use:
    """A column's role and features, or with no encoder the reason why it is dropped."""

    role: str
    encoder: ColumnEncoder | None = None
    groups: list[ColumnGroup] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class RoleFinder:
    """Each `as_...` method accepts the column, or declines it with None."""

    def __init__(self, table: Table, index: int, name: str, *, keep: bool) -> None:
        self.table, self.index, self.name, self.keep = table, index, name, keep
        self.column = table.columns[index]
        # Among named columns, one with no name holds row names. With no header, nothing is known.
        self.heading = table.header[index] or ("" if table.has_names else name)

    def choose(self, marks: DecimalMarks, text_model: str | None) -> Use:
        mark = None if self.column.categorical else marks.of(self.index)
        if mark and (use := self.as_numbers(NumberFormat(mark))):
            return use
        counts = {text: n for text, n in self.column.counts.items() if not is_missing(text)}
        if not counts:
            return Use("empty")
        cells, texts = sum(counts.values()), list(counts)
        if use := self.as_dates(texts) or self.as_durations(texts):
            return use
        if not self.keep and texts_identify(self.heading, texts, cells):
            return Use(AN_ID)
        distinct = len(set(map(spelling_key, texts)))
        few = distinct <= min(_MOST_CATEGORIES, max(_FEW_CATEGORIES, cells / 2))
        declared = not mark and distinct <= _MOST_CATEGORIES
        if declared or (few and distinct <= NEARLY_ALL * cells):
            return self.as_categories()
        if _is_prose(texts) and "name" not in words_of(self.name).split():
            return self.as_text(text_model, optional=2 * cells < len(self.table) and not self.keep)
        if 2 * distinct <= cells or self.keep:
            return self.as_categories(optional=not self.keep)
        return Use("names", *Text.fit(self.name, self.column, None, optional=True))

    def as_categories(self, *, optional: bool = False) -> Use:
        encoder = Categories.fit(self.column, optional=optional)
        role = "many categories" if optional else "categories"
        return Use(role, encoder, encoder.encode(self.name, self.column))

    def as_text(self, model: str | None, *, optional: bool = False) -> Use:
        return Use("text", *Text.fit(self.name, self.column, model, optional=optional))

    def as_numbers(self, form: NumberFormat) -> Use | None:
        if self.column.holds("%"):
            form = form.with_per_cent(self.column)
        values, typos = form.parse(self.column)
        if typos and sum(typos.values()) >= np.count_nonzero(~np.isnan(values)):
            form = form.with_unit(self.column)
            if not form.unit:
                return None
            values, typos = form.parse(self.column)
        known, unread = values[~np.isnan(values)], sum(typos.values())
        if unread >= len(known):
            return None
        if not self.keep and numbers_identify(self.heading, known, len(values)):
            return Use(AN_ID)
        if not self.keep and unread > max(2, _TYPO_SHARE * (len(known) + unread)):
            if form.unit or self._are_codes(typos):
                return None
            raise InputError(
                f"column {self.name!r} has {len(known):,} numbers and {unread:,} other values, "
                f"such as {self._quote(next(iter(typos)))}. Correct them, or treat them as missing "
                f"with {option('keep', self.name)}, or list it under `categorical` or `drop`."
            )
        is_date = "date" in words_of(self.name).split() and known.min() > _LOWEST_DATE_NUMBER
        if is_date and not self.keep and (use := self.as_dates(list(self.column.counts))):
            return use  # like 20240131; a spreadsheet's 45322 is a count of days already
        codes = () if self.keep else no_value_codes(known)
        usual = medians((known[~np.isin(known, codes)] if codes else known)[:, None])
        encoder = Numbers(form, usual, codes, frozenset(typos), bool(is_date and not self.keep))
        notes = self._notes_on_numbers(form, typos)
        role = "dates" if is_date else "numbers"
        return Use(role, encoder, encoder.groups(self.name, values), notes)

    def _are_codes(self, words: dict[str, int]) -> bool:
        """Whether words among numbers are more of the same: `more` after 1, 2, 3, or tickets."""
        return len(words) > _FEW_CODES or len(self.column.counts) <= _FEW_CODES

    def _notes_on_numbers(self, form: NumberFormat, typos: dict[str, int]) -> list[str]:
        notes = []
        if typos:
            quoted = listed(map(self._quote, list(typos)[:_TYPOS_QUOTED]))
            notes.append(f"Not a number, so missing in {self.name}: {quoted}.")
        if form.per_cent == 1:
            notes.append(f"Read the numbers in {self.name} as percentages, with or without %.")
        return notes

    def as_dates(self, texts: list[str]) -> Use | None:
        if not any(_mostly(partial(read_date, order=order), texts) for order in get_args(Order)):
            return None
        levels, codes = self.column.levels
        order, days, doubtful = read_dates(levels)
        notes, wanted = [], ["year", "hour"] if doubtful else ["time", "season", "weekday", "hour"]
        if doubtful:
            notes.append(
                f"Used only the year and hour of {self.name}, as {self._quote(doubtful)} "
                "could have its day or its month first; write dates like 2024-01-31."
            )
        unread = (levels[at] for at in np.flatnonzero(np.isnan(days)))
        if typo := next(filterfalse(is_missing, unread), None):
            notes.append(f"Not a date, so missing in {self.name}: {self._quote(typo)}.")
        aspects = aspects_of(days[codes])
        used = [key for key in wanted if varies(aspects[key])] or wanted[:1]
        encoder = Dates(order, {key: medians(aspects[key]) for key in used}, self.keep)
        return Use("dates", encoder, encoder.groups(self.name, days[codes]), notes)

    def as_durations(self, texts: list[str]) -> Use | None:
        few_words = len(texts) <= _FEW_CODES and not self.column.holds(":")  # like 1d, 1w and 1m
        if few_words or not _mostly(read_duration, texts):
            return None
        (seconds,) = Durations(np.zeros(1)).encode(self.name, self.column)
        encoder = Durations(medians(seconds.values), optional=not self.keep)
        return Use("durations", encoder, encoder.encode(self.name, self.column))

    def _quote(self, text: str) -> str:
        return self.table.quote(self.index, text)


def varies(values: Floats) -> bool:
    return bool(np.any(np.nanmin(values, axis=0) < np.nanmax(values, axis=0)))


def _sample(texts: list[str]) -> list[str]:
    """Some of the texts: the same ones in whatever order they come."""
    return sorted(texts)[:: len(texts) // _TEXTS_CONSULTED + 1]


def _mostly(read: Callable[[str], float], texts: list[str]) -> bool:
    return bool(np.isfinite(list(map(read, _sample(texts)))).mean() > 0.5)


def _is_prose(texts: list[str]) -> bool:
    sample = _sample(texts)
    words = [word for text in sample for word in text.split() if any(map(str.isalpha, word))]
    unspaced = sum(letter >= _FIRST_UNSPACED and letter.isalpha() for letter in "".join(sample))
    length = max(len(words), unspaced / 2) / len(sample)
    capitalised = sum(word.lstrip('("').istitle() for word in words) > _CAPITALISED * len(words)
    return length > _MOST_WORDS_IN_NAME if capitalised else length >= _FEWEST_WORDS
