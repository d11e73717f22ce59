"""Recognise the columns that name a row, or repeat an earlier answer, rather than describe it."""

import re
from collections.abc import Sequence

import numpy as np

from llgc_repro import limits
from llgc_repro.arrays import Floats

ADDED_BY_LABEL = ("predicted", "confidence", "unreached")

_ID_NAME = re.compile(r"(.* )?(id|uuid|guid|identifier)|.*(编号|序号)")
_COUNTER_NAME = re.compile(
    r"(.* )?(no|nr|num|number|code|key)|id .*|#|index|idx|row|unnamed 0"
    r"|sample|specimen|subject|patient|customer|user|account|record|case|serial"
)
_ENOUGH_ROWS, _ENOUGH_STEPS = 20, 10  # for a pattern not to be chance


def earlier_results(names: Sequence[str]) -> list[list[int]]:
    """The three columns of each earlier `label`. A `predicted` without them all is the user's."""
    position = {name.casefold(): index for index, name in enumerate(names)}
    found = (re.fullmatch(rf"{ADDED_BY_LABEL[0]}(_\d+|)", name) for name in position)
    groups = ([name + match[1] for name in ADDED_BY_LABEL] for match in found if match)
    return [[position[name] for name in group] for group in groups if position.keys() >= set(group)]


def numbers_identify(name: str, values: Floats, *, first: bool, padded: bool) -> bool:
    """Whether numbers are row numbers or IDs. `padded` means written like 007."""
    known = values[np.isfinite(values)]
    if np.any(known != np.rint(known)):
        return False
    words = _words(name)
    count, low, high = len(known), known.min(), known.max()
    if _ID_NAME.fullmatch(words) and high - low > 1:  # `has_id` is a yes or a no
        return True
    if high - low + 1 < 0.9 * count or len(np.unique(known)) < 0.9 * count:
        return False
    if padded or _COUNTER_NAME.fullmatch(words):
        return True
    steps = np.diff(known) / np.diff(np.flatnonzero(np.isfinite(values)))
    if count >= _ENOUGH_STEPS and np.all(steps == steps[0]):
        return True
    if count < _ENOUGH_ROWS:
        return bool(first and low in (0, 1) and count > 3 and np.all(steps == 1))
    # Measurements that are this close together would repeat.
    if high - low < 2 * count and len(np.unique(known)) >= 0.98 * count:
        return bool(first or low in (0, 1))
    serial = first and not name and np.median(known) >= 1e5
    return bool(serial or (low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}")))


def numbers_are_dates(name: str, values: Floats) -> bool:
    """Whether numbers are dates that lost their format, like 45292 or 20240101."""
    return "date" in _words(name).split() and bool(np.nanmin(values) > 10_000)


def text_identifies(name: str, distinct: int, count: int) -> bool:
    """Whether `count` cells with `distinct` values are names or free text, not categories."""
    return (
        (distinct > 2 and bool(_ID_NAME.fullmatch(_words(name))))
        or distinct > 0.9 * count
        or distinct > min(limits.MAX_CATEGORIES, max(_ENOUGH_ROWS, count / 2))
    )


def _words(name: str) -> str:
    """`PatientID` and `patient_id` are both `patient id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))
