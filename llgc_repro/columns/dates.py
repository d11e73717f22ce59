"""Dates, times of day and durations, in their usual spellings, as a count of days."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from math import nan

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from llgc_repro.support.arrays import Floats
from llgc_repro.tables.column import Column

_EPOCH, _DAY = datetime(1970, 1, 1), timedelta(days=1)
_LONGEST = 64
_SECONDS_IN = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}

# A date's parts are joined by dashes before these are tried.
ORDERS = {"day first": ("%d-%m-%Y", "%d-%m-%y"), "month first": ("%m-%d-%Y", "%m-%d-%y")}
_PLAIN_FORMS = ("%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%b-%d-%y", "%Y-%b-%d")
_PART = re.compile(r"(\d+)(?:st|nd|rd|th)?|([a-z]{3})[a-z]*|([a-z])")
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d")  # not a version like 1.2.10
_EITHER_ORDER = re.compile(r"\D*\d\d?[-/]\d\d?[-/]")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")

_CLOCK = r"(?P<h>\d+):(?P<m>\d\d)(?::(?P<s>\d\d(?:\.\d+)?))? ?(?:(?P<half>[ap])\.?m\.?)?"
_ZONE = r"(?: ?(?:z|utc|[a-z]{1,3}t))?(?: ?[-+][\d:]+)?"
_TIME_OF_DAY = re.compile(rf"(?:,? |t| at ){_CLOCK}{_ZONE}")
_AMOUNT = r"(-?\d+(?:\.\d+)?) ?(weeks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[wdhms])"
_DURATION = re.compile(rf"p?(?P<amounts>(?:t?{_AMOUNT},? ?)*)(?:\+?{_CLOCK})?")
_LONG_CLOCK, _PAST_A_DAY = re.compile(r"\d+:\d\d:\d\d"), re.compile(r"(2[4-9]|[3-5]\d):\d\d")


def has_order(text: str) -> bool:
    """Whether a date is like 01/02/2024, whose day or month may be first."""
    return bool(_EITHER_ORDER.match(text))


def iso_dates(column: Column) -> Floats | None:
    """Days since 1970, if every cell is blank or like 2024-01-31 12:00. Arrow reads those fast."""
    if not column.holds("-"):
        return None
    with suppress(pa.ArrowInvalid):
        for texts in (column.head.texts, column.texts):  # it is slow to fail
            moments = pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.timestamp("us"))
        return (moments.to_numpy(zero_copy_only=False) - np.datetime64(_EPOCH)) / np.timedelta64(
            _DAY
        )
    return None


def read_date(cell: str, order: str) -> float:
    """Days since 1970 on the clock as written, or NaN."""
    text = cell.strip()
    if len(text) > _LONGEST:
        return nan
    with suppress(ValueError):
        return (datetime.fromisoformat(text).replace(tzinfo=None) - _EPOCH) / _DAY
    text = text.lower()
    clock = _TIME_OF_DAY.search(text)
    if not clock:
        return _read_day(text, order)
    return _read_day(text.replace(clock[0], ""), order) + _seconds(clock) / _SECONDS_IN["d"]


@lru_cache(maxsize=2**14)
def _read_day(text: str, order: str) -> float:
    parts = list(map("".join, _PART.findall(_WEEKDAY.sub("", text))))
    forms: tuple[str, ...] = _PLAIN_FORMS
    if has_order(text):
        forms = ORDERS[order]
    elif _DOTTED.search(text):
        forms = ORDERS["day first"] + forms
    for form in forms if len(parts) == 3 else ():
        with suppress(ValueError):
            return (datetime.strptime("-".join(parts), form) - _EPOCH) / _DAY
    return nan


def counts_minutes(texts: Collection[str]) -> bool:
    """Whether `59:30` is minutes and seconds, as it is beside `1:02:10`."""
    return any(map(_LONG_CLOCK.fullmatch, texts)) and any(map(_PAST_A_DAY.fullmatch, texts))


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
