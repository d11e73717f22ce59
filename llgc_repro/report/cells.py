"""How numbers are written in a table."""

import math

from llgc_repro.report.document import Cell
from llgc_repro.report.statistics import SIGNIFICANCE, Interval

NO_VALUE = "–"
_SMALLEST_P_SHOWN = 0.001


def percent(share: float) -> str:
    return NO_VALUE if math.isnan(share) else f"{100 * share:.1f}"


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}".replace("-", "−")


def plus_or_minus(text: str, share: float) -> str:
    return text if math.isnan(share) else f"{text}\xa0±\xa0{percent(share)}"


def interval_of(row: dict) -> Interval:
    return Interval(row["mean"], row["low"], row["high"])


def difference_tone(interval: Interval) -> str:
    if interval.low > 0:
        return "good"
    return "bad" if interval.high < 0 else ""


def difference_cell(interval: Interval) -> Cell:
    """A difference in points with its interval, toned if that excludes zero."""
    mean, low, high = interval
    ends = "" if math.isnan(low) else f"[{points(low)},\xa0{points(high)}]"
    return Cell(points(mean), difference_tone(interval), detail=ends)


def p_cell(p: float) -> Cell:
    text = f"{p:.3f}" if p >= _SMALLEST_P_SHOWN else f"<\xa0{_SMALLEST_P_SHOWN}"
    return Cell(text, "best" if p < SIGNIFICANCE else "")
