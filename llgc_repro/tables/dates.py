"""Dates, times of day and durations, in their usual spellings, as numbers."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from math import nan
from typing import Literal

import numpy as np

from llgc_repro.arrays import Floats

Order = Literal["day first", "month first"]

_DAY = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_DAYS_IN_YEAR = 365.2425
_SATURDAY, _FIRST_WEEKDAY = 5, 3  # from Monday; 1 January 1970 was a Thursday
_LONGEST = 64
_MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES.split(), 1)}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_YEAR, _DAY_NUMBER = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",  # not a version like 1.2.10
        rf"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]{_YEAR}",
        rf"{_DAY_NUMBER}[- /]?{_MONTH},?[- /]?{_YEAR}",
        rf"{_MONTH}[- ]{_DAY_NUMBER},?[- ]{_YEAR}",
    )
]
_EITHER_ORDER = re.compile(r"^\D*\d\d?[-/]\d\d?[-/]")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_CLOCK = r"(?P<h>\d+):(?P<m>\d\d)(?::(?P<s>\d\d(?:\.\d+)?))? ?(?:(?P<half>[ap])\.?m\.?)?"
_TIME_OF_DAY = re.compile(
    rf"(?:,? |t| at ){_CLOCK}(?: ?(?:z|utc|gmt|[a-z]{{1,3}}t))?(?: ?[-+][\d:]+)?"
)
_SECONDS_IN = {"w": 7 * _DAY, "d": _DAY, "h": 3_600, "m": 60, "s": 1}
_AMOUNT = r"(-?\d+(?:\.\d+)?) ?(weeks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[wdhms])"
_DURATION = re.compile(rf"p?(?P<amounts>(?:t?{_AMOUNT},? ?)*)(?:\+?{_CLOCK})?")


def read_dates(texts: list[str]) -> tuple[Order, Floats, str]:
    """The order that reads most texts, their days, and a text that is in doubt, if there is one."""
    days = np.array([read_date(text, "day first") for text in texts])
    if not any(map(_EITHER_ORDER.search, texts)):
        return "day first", days, ""
    others = np.array([read_date(text, "month first") for text in texts])
    need_day_first = np.count_nonzero(np.isnan(others) & ~np.isnan(days))
    need_month_first = np.count_nonzero(np.isnan(days) & ~np.isnan(others))
    settled = bool(need_day_first) != bool(need_month_first)
    differing = np.flatnonzero(np.abs(others - days) > 0)
    doubtful = "" if settled or not len(differing) else texts[differing[0]]
    if need_month_first > need_day_first:
        return "month first", others, doubtful
    return "day first", days, doubtful


def read_date(cell: str, order: Order) -> float:
    """Days since 1970 on the clock as written, or NaN. `order` is for a date like 01/02/2024."""
    text = cell.strip()
    if len(text) > _LONGEST:
        return nan
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        seconds = 3_600 * moment.hour + 60 * moment.minute + moment.second
        return moment.toordinal() - _EPOCH + seconds / _DAY
    text = text.lower()
    clock = _TIME_OF_DAY.search(text)
    if not clock:
        return _read_day(text, order)
    return _read_day(text[: clock.start()] + text[clock.end() :], order) + _seconds(clock) / _DAY


@lru_cache(maxsize=2**14)
def _read_day(text: str, order: Order) -> float:
    text = _WEEKDAY.sub("", " ".join(text.split()))
    found = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if not found:
        return nan
    if "first" in found.re.groupindex:
        day, month = found["first"], found["second"]
        day, month = (day, month) if order == "day first" else (month, day)
    else:
        day, month = found["day"], found["month"]
    year = int(found["year"])
    if len(found["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # as POSIX has it
    try:
        return float(date(year, _MONTHS.get(month) or int(month), int(day)).toordinal() - _EPOCH)
    except ValueError:
        return nan


def read_duration(cell: str) -> float:
    """The seconds in `1:30:00`, `2 days 03:00`, `1h 30m`, `PT90M` or `9:15 pm`, or NaN."""
    text = cell.strip().lower()
    found = _DURATION.fullmatch(text) if len(text) <= _LONGEST else None
    if not found or not (found["amounts"] or found["h"]):
        return nan
    amounts = re.findall(_AMOUNT, found["amounts"])
    seconds = sum(float(amount) * _SECONDS_IN[unit[0]] for amount, unit in amounts)
    return seconds + (_seconds(found) if found["h"] else 0)


def _seconds(clock: re.Match[str]) -> float:
    hours = int(clock["h"])
    if clock["half"]:
        hours = hours % 12 + (12 if clock["half"] == "p" else 0)
    return 3_600 * hours + 60 * int(clock["m"]) + float(clock["s"] or 0)


def aspects_of(days: Floats) -> dict[str, Floats]:
    """What may matter about dates, each as rows × k. A cycle is a point on a circle."""
    whole = np.floor(days)
    weekday = (whole + _FIRST_WEEKDAY) % 7
    weekend = np.where(np.isnan(days), nan, weekday >= _SATURDAY)
    years = np.nan_to_num(whole).astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64)
    return {
        "time": days[:, None],
        "year": np.where(np.isnan(days), nan, years)[:, None],
        "season": _on_circle(whole / _DAYS_IN_YEAR),
        "weekday": np.column_stack([_on_circle(weekday / 7), weekend]),
        "hour": _on_circle(np.round(days - whole, 6)),
    }


def _on_circle(turns: Floats) -> Floats:
    return np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])
