"""A column of dates, times of day or durations, all of which are counted in days."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache, partial
from math import isfinite, nan

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from llgc_repro.columns.use import Candidate, Use, medians, varies
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError, warn
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.numerals import read_numeral
from llgc_repro.tables.source import option
from llgc_repro.tables.spelling import words_of

_EPOCH, _DAY = datetime(1970, 1, 1), timedelta(days=1)
_SECONDS_IN = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_DAYS_IN_YEAR, _MONTHS = 365.2425, 12
_SATURDAY, _FIRST_WEEKDAY = 5, 3  # from Monday; 1 January 1970 was a Thursday
_ALL_ASPECTS = ("time", "season", "weekday", "hour")
_LONGEST = 64

# A date's parts are joined by dashes before these are tried. pandas' `format="mixed"` would swap
# day and month silently, and is seven times as slow.
DAY_FIRST, MONTH_FIRST = ("%d-%m-%Y", "%d-%m-%y"), ("%m-%d-%Y", "%m-%d-%y")
_PLAIN_FORMS = ("%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%b-%d-%y", "%Y-%b-%d")
_PART = re.compile(r"(\d+)(?:st|nd|rd|th)?|([a-z]{3})[a-z]*|([a-z])")
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d")  # not a version like 1.2.10
_EITHER_ORDER = re.compile(r"\D*\d\d?[-/]\d\d?[-/]\d+")
_ISO_DAY, _DAY_AND_MONTH = re.compile(r"\d{4}-\d\d-(\d\d)"), re.compile(r"(\d\d?)\W(\d\d?)\W\d")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")

_CLOCK = r"(?P<h>\d+):(?P<m>\d\d)(?::(?P<s>\d\d(?:\.\d+)?))? ?(?:(?P<half>[ap])\.?m\.?)?"
_ZONE = r"(?: ?(?:z|utc|[a-z]{1,3}t))?(?: ?[-+][\d:]+)?"
_TIME_OF_DAY = re.compile(rf"(?:,? |t| at ){_CLOCK}{_ZONE}")
_AMOUNT = r"(-?\d+(?:\.\d+)?) ?(weeks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[wdhms])"
_DURATION = re.compile(rf"p?(?P<amounts>(?:t?{_AMOUNT},? ?)*)(?:\+?{_CLOCK})?")
_LONG_CLOCK, _PAST_A_DAY = re.compile(r"\d+:\d\d:\d\d"), re.compile(r"(2[4-9]|[3-5]\d):\d\d")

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


def as_dates(candidate: Candidate) -> Use | None:
    """Day and month are in the order that some cell needs, unless another needs the opposite."""
    column, name = candidate.column, candidate.name
    if candidate.plain_numbers is not None and "date" not in words_of(name).split():
        return None  # 20240131 is a number too
    if (days := _iso_dates(column)) is not None:
        return _use(candidate, "dates", read_date, _ALL_ASPECTS, days)
    in_any_order = partial(read_date, order=DAY_FIRST + MONTH_FIRST)
    if not column.is_mostly(lambda text: isfinite(in_any_order(text))):
        return None
    if not candidate.keep:
        _refuse_half_converted(candidate)
    # A cell for each day that is written like 01/02/2024, and those that each order can read.
    cells = {found[0]: found.string for found in map(_EITHER_ORDER.match, column.known) if found}
    day_first, month_first = (
        {cell for cell in cells.values() if isfinite(read_date(cell, order))}
        for order in (DAY_FIRST, MONTH_FIRST)
    )
    either, doubtful = day_first | month_first, day_first & month_first
    if not either:
        return _use(candidate, "dates", read_date, _ALL_ASPECTS)
    if day_first > month_first or month_first > day_first:
        order = DAY_FIRST if day_first == either else MONTH_FIRST
        return _use(candidate, "dates", partial(read_date, order=order), _ALL_ASPECTS)
    use = _use(candidate, "dates", in_any_order, ("year", "hour"))
    example = candidate.quote(min(doubtful or either))
    use.mention(
        "Used only the year and hour of {}; write dates like 2024-01-31.",
        f"{name}, as {example} could have its day or its month first",
    )
    return use


def as_durations(candidate: Candidate) -> Use | None:
    """Like `1:30` or `1h 30m`. A column of just `90 min` and `2 h` is numbers with units."""
    sample, known = candidate.column.sample, candidate.column.known
    durations = [text for text in sample if isfinite(read_duration(text))]
    if 2 * len(durations) <= len(sample) or all(map(read_numeral, durations)):
        return None
    # Beside `1:02:10`, `59:30` is minutes and seconds.
    in_minutes = any(map(_LONG_CLOCK.fullmatch, known)) and any(map(_PAST_A_DAY.fullmatch, known))
    return _use(candidate, "durations", partial(read_duration, in_minutes=in_minutes), ("time",))


def _refuse_half_converted(candidate: Candidate) -> None:
    """A spreadsheet that expects the other order swaps the days up to 12, and leaves the rest."""
    known = candidate.column.known
    converted = {cell: int(found[1]) for cell in known if (found := _ISO_DAY.match(cell))}
    # Monthly dates, all on the first, are no sign of it.
    if not 1 < max(converted.values(), default=0) <= _MONTHS:
        return
    left = {cell: found for cell in known if (found := _DAY_AND_MONTH.match(cell))}
    if left and all(max(map(int, found.groups())) > _MONTHS for found in left.values()):
        raise InputError(
            f"column {candidate.name!r} has dates like {candidate.quote(min(converted))} where "
            f"the day is at most 12, and text like {candidate.quote(min(left))} elsewhere. A "
            "spreadsheet took the former with day and month swapped. Import the column again in "
            f"the right order, or give {option('drop', candidate.name)}; if right, `keep` it."
        )


def _use(
    candidate: Candidate, role: str, read: Reader, wanted: Sequence[str], days: Floats | None = None
) -> Use:
    name, days = candidate.name, candidate.column.map(read) if days is None else days
    aspects = _aspects(days)
    used = [key for key in wanted if varies(aspects[key])] or wanted[:1]
    encoder = Times(read, {key: medians(aspects[key]) for key in used}, candidate.keep)
    use = Use(role, [encoder.encode], encoder.groups(name, aspects))
    if unread := _first_unread(candidate.column, days):
        use.mention("Not understood, so missing in {}.", f"{name} ({candidate.quote(unread)})")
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


def _iso_dates(column: Column) -> Floats | None:
    """Days since 1970, if every cell is blank or like 2024-01-31 12:00. Arrow reads those fast."""
    if not column.holds("-"):
        return None
    with suppress(pa.ArrowInvalid):
        for texts in (column.head.texts, column.texts):  # it is slow to fail
            moments = pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.timestamp("us"))
        elapsed = moments.to_numpy(zero_copy_only=False) - np.datetime64(_EPOCH)
        return elapsed / np.timedelta64(_DAY)
    return None


def read_date(cell: str, order: tuple[str, ...] = ()) -> float:
    """Days since 1970 on the clock as written, or NaN. Only with an `order` is 01/02/2024 read."""
    text = cell.strip()
    if len(text) > _LONGEST:
        return nan
    with suppress(ValueError):
        return (datetime.fromisoformat(text).replace(tzinfo=None) - _EPOCH) / _DAY
    text = text.lower()
    clock = _TIME_OF_DAY.search(text)
    if not clock:
        return _read_day(text, order)
    return _read_day(text.replace(clock[0], " "), order) + _seconds(clock) / _SECONDS_IN["d"]


@lru_cache(maxsize=2**14)
def _read_day(text: str, order: tuple[str, ...]) -> float:
    parts = list(map("".join, _PART.findall(_WEEKDAY.sub("", text))))
    forms: tuple[str, ...] = _PLAIN_FORMS
    if _EITHER_ORDER.match(text):
        forms = order
    elif _DOTTED.search(text):
        forms = DAY_FIRST + forms
    for form in forms if len(parts) == 3 else ():
        with suppress(ValueError):
            return (datetime.strptime("-".join(parts), form) - _EPOCH) / _DAY
    return nan


def read_duration(cell: str, *, in_minutes: bool = False) -> float:
    """The days in `1:30:00`, `2 days 03:00`, `1h 30m`, `PT90M` or `9:15 pm`, or NaN."""
    text = cell.strip().lower()
    if in_minutes and text.count(":") == 1:
        text = f"0:{text:0>5}"
    found = _DURATION.fullmatch(text) if len(text) <= _LONGEST else None
    if not found or not (found["amounts"] or found["h"]):
        return nan
    amounts = re.findall(_AMOUNT, found["amounts"])
    seconds = sum(float(amount) * _SECONDS_IN[unit[0]] for amount, unit in amounts)
    return (seconds + (_seconds(found) if found["h"] else 0)) / _SECONDS_IN["d"]


def _seconds(clock: re.Match[str]) -> float:
    hours = int(clock["h"])
    if clock["half"]:
        hours = hours % 12 + (12 if clock["half"] == "p" else 0)
    return 3_600 * hours + 60 * int(clock["m"]) + float(clock["s"] or 0)
