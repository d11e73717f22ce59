"""A column of dates, times of day or durations, all of which are counted in days."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import isfinite

import numpy as np

from llgc_repro.columns.dates import (
    ORDERS,
    counts_minutes,
    has_order,
    iso_dates,
    read_date,
    read_duration,
)
from llgc_repro.columns.identifiers import words_of
from llgc_repro.columns.use import Candidate, Use, medians, varies
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError, warn
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.numerals import read_numeral
from llgc_repro.tables.source import option

_DAYS_IN_YEAR = 365.2425
_SATURDAY, _FIRST_WEEKDAY = 5, 3  # from Monday; 1 January 1970 was a Thursday
_MONTHS = 12
_ALL_ASPECTS = ("time", "season", "weekday", "hour")

Reader = Callable[[str], float]


@dataclass(frozen=True, eq=False)
class Times:
    read: Reader
    imputed: dict[str, Floats]  # of each aspect that is used
    kept: bool  # then every method gets the count of days

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        days = column.map(self.read)
        if unread := _first_unread(column, days):
            warn(f"column {name!r} has {unread!r:.40}, which is not understood, and so is missing.")
        return self.groups(name, _aspects(days))

    def groups(self, name: str, aspects: dict[str, Floats]) -> list[ColumnGroup]:
        return [
            ColumnGroup(name, "numbers", aspects[key], imputed, not (self.kept and key == "time"))
            for key, imputed in self.imputed.items()
        ]


def as_durations(candidate: Candidate) -> Use | None:
    """Like `1:30` or `1h 30m`. A column of just `90 min` and `2 h` is numbers with units."""
    durations = [text for text in candidate.sample if isfinite(read_duration(text))]
    if 2 * len(durations) <= len(candidate.sample) or all(map(read_numeral, durations)):
        return None
    read = partial(read_duration, in_minutes=counts_minutes(candidate.column.known))
    return _use(candidate, "durations", read, candidate.column.map(read), ("time",))


def as_dates(candidate: Candidate) -> Use | None:
    """Day and month are in the order that some cell needs, unless another needs the opposite."""
    column, name = candidate.column, candidate.name
    if candidate.plain_numbers is not None and "date" not in words_of(name).split():
        return None  # 20240131 is a number too
    readers = [partial(read_date, order=order) for order in ORDERS]
    if (days := iso_dates(column)) is not None:
        return _use(candidate, "dates", readers[0], days, _ALL_ASPECTS)
    sample = candidate.sample
    if all(2 * np.isfinite(list(map(read, sample))).sum() <= len(sample) for read in readers):
        return None
    if not any(map(has_order, column.known)):
        readers.pop()
    readings = [(read, column.map(read)) for read in readers]
    readings.sort(key=lambda reading: np.count_nonzero(np.isnan(reading[1])))
    (read, days), (_, others) = readings[0], readings[-1]
    unread, others_unread = np.isnan(days), np.isnan(others)
    settled = np.any(others_unread & ~unread) and not np.any(unread & ~others_unread)
    doubtful = np.flatnonzero(np.abs(others - days) > 0)
    if settled and not len(doubtful) and not candidate.keep:
        _refuse_half_converted(candidate, days)
    if settled or not len(doubtful):
        return _use(candidate, "dates", read, days, _ALL_ASPECTS)
    (example,) = column.take(doubtful[:1]).counts
    use = _use(candidate, "dates", read, days, ("year", "hour"))
    use.notes.append(
        f"Used only the year and hour of {name}, as {candidate.quote(example)} could have its day "
        "or its month first; write dates like 2024-01-31."
    )
    return use


def _refuse_half_converted(candidate: Candidate, days: Floats) -> None:
    """A spreadsheet that expects the other order swaps the days up to 12, and leaves the rest."""
    column, name = candidate.column, candidate.name
    is_text = column.map(has_order)
    converted = np.flatnonzero(~is_text & ~np.isnan(days))
    dates = np.floor(days[converted]).astype("datetime64[D]")
    day_of_month = (dates - dates.astype("datetime64[M]")).astype(int) + 1
    # Monthly dates, all on the first, are no sign of it.
    if len(converted) and 1 < day_of_month.max() <= _MONTHS:
        date, text = column.take(np.array([converted[0], is_text.argmax()])).texts.to_pylist()
        raise InputError(
            f"column {name!r} has dates like {candidate.quote(date)} where the day is at most 12, "
            f"and text like {candidate.quote(text)} elsewhere. A spreadsheet such as Excel has "
            "taken those dates with day and month swapped. Import the column again in the right "
            f"order, or leave it out with {option('drop', name)}; if they are right, `keep` it."
        )


def _use(
    candidate: Candidate, role: str, read: Reader, days: Floats, wanted: tuple[str, ...]
) -> Use:
    aspects = _aspects(days)
    used = [key for key in wanted if varies(aspects[key])] or wanted[:1]
    encoder = Times(read, {key: medians(aspects[key]) for key in used}, candidate.keep)
    use = Use(role, encoder, encoder.groups(candidate.name, aspects))
    if unread := _first_unread(candidate.column, days):
        example = f"{candidate.name} ({candidate.quote(unread)})"
        use.mentions.append(("Not understood, so missing in {}.", example))
    return use


def _first_unread(column: Column, days: Floats) -> str | None:
    return next(iter(column.take(np.flatnonzero(np.isnan(days))).known), None)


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
