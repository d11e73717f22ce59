"""Numbers as people write them: 1.5, 1,5, 1 234,5, $1,200, 12%."""

import re
from collections import Counter
from contextlib import suppress

import numpy as np

from llgc_repro.arrays import Floats
from llgc_repro.tables.table import JOINT

MISSING = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "<na>", "nan", "null", "none", "\\n"}
    | {"missing", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)

LARGEST = 1e150  # so that a squared distance is finite

_SIGN = r"[-+−]?"
_SPACE = "[ '’\u00a0\u2009\u202f]"
_CURRENCY = "[$€£¥￥₹]"
_DIGITS = r"\d(?:[\d.,]|" + _SPACE + r"(?=\d{3}(?!\d)))*(?:[eE][-+]?\d+)?|[.,]\d+"
# A sign, digits and a per cent sign; accountants write a negative as (1) or 1-.
_DRESSED = re.compile(
    rf"'?(\(|{_SIGN})\s*{_CURRENCY}?\s*({_SIGN})({_DIGITS})\s*(%?){_CURRENCY}?([-)]?)"
)
_UNIT = re.compile(r"(?<=\d)\s*([^\W\d_]\D{0,7}|°[CF]?)$")


def _written_with(mark: str, group: str) -> str:
    whole = rf"[1-9]\d{{0,2}}(?:(?:[{group}]\d\d)*(?:[{group}]|{_SPACE})\d{{3}})++|\d*"
    return rf"{_SIGN}(?=[{mark}]?\d)(?:{whole})(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"


_OTHER = {".": ",", ",": "."}
_NUMBER = {mark: re.compile(_written_with(mark, group)) for mark, group in _OTHER.items()}
_TO_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(group + _SPACE[1:-1], ""))
    for mark, group in _OTHER.items()
}
_SIMPLE_COMMAS = re.compile(r"(?:-?\d*+(?:,\d++)?(?:\0|\Z))*+")
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width forms to ASCII
_CELLS_CONSULTED = 2_000
_ENOUGH_VOTES = 10


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def is_number(cell: str) -> bool:
    return not np.isnan(_read(cell, ".")) or cell.strip(" +-").lower() in ("inf", "infinity")


def possible_marks(cell: str) -> list[str]:
    """The decimal marks under which a cell with a point or a comma is a number."""
    number = ("." in cell or "," in cell) and _DRESSED.fullmatch(cell.strip())
    return [mark for mark in _OTHER if number and _NUMBER[mark].fullmatch(number[3])]


def decimal_mark(text: str) -> tuple[str | None, str | None]:
    """The mark that a column's joined cells show, and a cell like 1,234 that could have either."""
    votes: Counter[str] = Counter()
    doubtful = None
    first = min((at for mark in _OTHER if (at := text.find(mark)) >= 0), default=len(text))
    start = text.rfind(JOINT, 0, first) + 1
    for cell in text[start:].split(JOINT, _CELLS_CONSULTED)[:_CELLS_CONSULTED]:
        marks = possible_marks(cell)
        if len(marks) == 1:
            votes[marks[0]] += 1
            if votes[marks[0]] == _ENOUGH_VOTES:
                break
        elif marks:
            doubtful = doubtful or cell.strip()
    return (votes.most_common(1)[0][0] if votes else None), doubtful


def plain(text: str, mark: str) -> str:
    """Rewrite the bare numbers among joined cells with a decimal point and no digit groups."""
    if mark == "." and "," not in text:
        return text
    if mark == "," and _SIMPLE_COMMAS.fullmatch(text):
        return text.replace(",", ".")
    return JOINT.join(_plain(cell.strip(), mark) or cell for cell in text.split(JOINT))


def parse(text: str, mark: str) -> Floats:
    """The numbers in joined cells, with NaN for each cell that holds none."""
    # Python would read 2020_01 as a number.
    cells = plain(text, mark).replace("_", "?").split(JOINT)
    with suppress(ValueError):
        return np.fromiter(map(float, cells), np.float64, len(cells))
    values = np.fromiter(map(_float, cells), np.float64, len(cells))
    rest = np.flatnonzero(np.isnan(values)).tolist()
    known = {cell: _read(cell, mark) for cell in {cells[row] for row in rest}}
    values[rest] = [known[cells[row]] for row in rest]
    return values


def without_unit(text: str) -> str:
    """Joined cells without the unit, as in `5.1 cm`, that most of their different values have."""
    cells = text.split(JOINT)
    found = {cell: match for cell in set(cells) if (match := _UNIT.search(cell))}
    units = Counter(match[0].strip() for match in found.values())
    bare = {
        cell: cell[: match.start()]
        for cell, match in found.items()
        if units[match[0].strip()] * 2 > len(found)
    }
    return JOINT.join(map(bare.get, cells, cells))


def _plain(digits: str, mark: str) -> str | None:
    for candidate in (mark, _OTHER[mark]):
        if _NUMBER[candidate].fullmatch(digits):
            return digits.translate(_TO_PLAIN[candidate])
    return None


def _float(cell: str | None) -> float:
    try:
        return float(cell) if cell else np.nan
    except ValueError:
        return np.nan


def _read(cell: str, mark: str) -> float:
    dressed = _DRESSED.fullmatch(cell.translate(_NARROW).strip())
    if not dressed:
        return np.nan
    before, sign, digits, per_cent, after = dressed.groups()
    if (before == "(") != (after == ")"):
        return np.nan
    value = _float(_plain(digits, mark)) / (100 if per_cent else 1)
    return -value if (before + sign + after).strip("+") else value
