"""A column of dates, times of day or durations, all of which are counted in days."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import isfinite

import numpy as np

from llgc_repro.columns.dates import ORDERS, has_order, read_date, read_duration
from llgc_repro.columns.use import FEW_CODES, Candidate, Use, medians, sample, varies
from llgc_repro.support.arrays import Floats
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column

_DAYS_IN_YEAR = 365.2425
_SATURDAY, _FIRST_WEEKDAY = 5, 3  # from Monday; 1 January 1970 was a Thursday

Reader = Callable[[str], float]


@dataclass(frozen=True, eq=False)
class Times:
    read: Reader
    usual: dict[str, Floats]  # of each aspect that is used
    kept: bool  # then every method gets the count of days

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        return self.groups(name, _aspects(column.map(self.read)))

    def groups(self, name: str, aspects: dict[str, Floats]) -> list[ColumnGroup]:
        return [
            ColumnGroup(name, "numbers", aspects[key], usual, not (self.kept and key == "time"))
            for key, usual in self.usual.items()
        ]


def as_durations(candidate: Candidate) -> Use | None:
    column = candidate.column
    few_words = len(column.known) <= FEW_CODES and not column.holds(":")  # like 1d, 1w and 1m
    if few_words or not _reads_most(read_duration, column):
        return None
    return _use(candidate, "durations", read_duration, column.map(read_duration), ["time"])


def as_dates(candidate: Candidate) -> Use | None:
    """Day and month are in the order that some cell needs, unless another needs the opposite."""
    column, name = candidate.column, candidate.name
    readers = [partial(read_date, order=order) for order in ORDERS]
    if not any(_reads_most(read, column) for read in readers):
        return None
    if not any(map(has_order, column.known)):
        readers.pop()
    readings = [(read, column.map(read)) for read in readers]
    readings.sort(key=lambda reading: np.count_nonzero(np.isnan(reading[1])))
    (read, days), (_, others) = readings[0], readings[-1]
    unread, others_unread = np.isnan(days), np.isnan(others)
    settled = np.any(others_unread & ~unread) and not np.any(unread & ~others_unread)
    doubtful = np.flatnonzero(np.abs(others - days) > 0)
    if settled or not len(doubtful):
        return _use(candidate, "dates", read, days, ["time", "season", "weekday", "hour"])
    (example,) = column.take(doubtful[:1]).counts
    use = _use(candidate, "dates", read, days, ["year", "hour"])
    use.notes.append(
        f"Used only the year and hour of {name}, as {candidate.quote(example)} could have its day "
        "or its month first; write dates like 2024-01-31."
    )
    return use


def _reads_most(read: Reader, column: Column) -> bool:
    texts = sample(list(column.known))
    return 2 * sum(isfinite(read(text)) for text in texts) > len(texts)


def _use(candidate: Candidate, role: str, read: Reader, days: Floats, wanted: list[str]) -> Use:
    aspects, column = _aspects(days), candidate.column
    used = [key for key in wanted if varies(aspects[key])] or wanted[:1]
    encoder = Times(read, {key: medians(aspects[key]) for key in used}, candidate.keep)
    notes = []
    if typo := next(iter(column.take(np.flatnonzero(np.isnan(days))).known), None):
        notes.append(f"Not understood, so missing in {candidate.name}: {candidate.quote(typo)}.")
    return Use(role, encoder, encoder.groups(candidate.name, aspects), notes)


def _aspects(days: Floats) -> dict[str, Floats]:
    """What may matter about dates, each as rows × k. A cycle is a point on a circle."""
    whole = np.floor(days)
    weekday = (whole + _FIRST_WEEKDAY) % 7
    weekend = np.where(np.isnan(days), np.nan, weekday >= _SATURDAY)
    years = np.nan_to_num(whole).astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64)
    return {
        "time": days[:, None],
        "year": np.where(np.isnan(days), np.nan, years)[:, None],
        "season": _on_circle(whole / _DAYS_IN_YEAR),
        "weekday": np.column_stack([_on_circle(weekday / 7), weekend]),
        "hour": _on_circle(np.round(days - whole, 6)),
    }


def _on_circle(turns: Floats) -> Floats:
    return np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])
