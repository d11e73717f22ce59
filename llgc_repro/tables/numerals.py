"""Numbers as people write them: 1.5, 1,5, 1 234,5, $1,200, 12%, 5 cm."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from math import nan
from typing import Self

import numpy as np

from llgc_repro.support.arrays import Floats
from llgc_repro.tables.column import Column

LARGEST = 1e150  # so that a squared distance is finite

_SIGN = r"[-+−]?"
_SPACES = " '’\u00a0\u2009\u202f"
_CURRENCY = "[$€£¥￥₹]"
_DIGITS = rf"\d(?:[\d.,]|[{_SPACES}](?=\d{{3}}(?!\d)))*(?:[eE][-+]?\d+)?|[.,]\d+"
# Accountants write a negative number as (1) or 1-.
_NUMERAL = re.compile(
    rf"'?(?P<before>\(|{_SIGN})\s*{_CURRENCY}?\s*(?P<sign>{_SIGN})(?P<digits>{_DIGITS})"
    rf"\s*(?P<per_cent>%?){_CURRENCY}?(?P<after>[-)]?)\s*(?P<unit>[^\W\d_]\D{{0,7}}|°[CF]?|)"
)
_PLAIN = re.compile(r"-?[0-9]{1,30}([.,][0-9]{1,30})?")
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width forms to ASCII
_LONGEST = 64
_OTHER_MARK = {".": ",", ",": "."}


def _digits_with(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:(?:[{group}]\d\d)*[{group}{_SPACES}]\d{{3}})++|\d*"
    return re.compile(rf"(?:{whole})(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?")


_WRITTEN_WITH = {mark: _digits_with(mark, group) for mark, group in _OTHER_MARK.items()}
_TO_PLAIN = {mark: str.maketrans(mark, ".", group + _SPACES) for mark, group in _OTHER_MARK.items()}


@dataclass(frozen=True)
class NumberFormat:
    mark: str = "."
    unit: str = ""
    per_cent: int = 100  # what a number with % is divided by

    @classmethod
    def fit(cls, column: Column, mark: str) -> Self:
        """With the column's unit, as in `5.1 cm`. 12% is 12 beside 15, but 0.12 beside 0.15."""
        form = cls(mark)
        if column.plain_numbers(mark) is not None:
            return form
        units = Counter(found["unit"] for found in map(_numeral, column.known) if found)
        if usual := [unit for unit, count in units.items() if 2 * count > units.total()]:
            form = replace(form, unit=usual[0])
        if not column.holds("%"):
            return form
        sizes = {text: abs(form.read(text)) for text in column.known}
        shares = [size for text, size in sizes.items() if size > 0 and "%" in text]
        bare = [size for text, size in sizes.items() if size > 0 and "%" not in text]
        nearer_to_points = shares and bare and np.median(bare) > 10 * np.median(shares)
        return replace(form, per_cent=1) if nearer_to_points else form

    def read(self, cell: str) -> float:
        """A cell's number, or NaN. One that cannot have the column's mark may have the other."""
        found = _numeral(cell)
        if not found or found["unit"] not in ("", self.unit):
            return nan
        marks = _possible_marks(found["digits"])
        if not marks or (found["before"] == "(") != (found["after"] == ")"):
            return nan
        plain = found["digits"].translate(_TO_PLAIN[self.mark if self.mark in marks else marks[0]])
        value = float(plain) / (self.per_cent if found["per_cent"] else 1)
        return -value if (found["before"] + found["sign"] + found["after"]).strip("+") else value

    def parse(self, column: Column) -> tuple[Floats, dict[str, int]]:
        """Each row's number or NaN, and the count of each text that is no number and no gap."""
        values = column.plain_numbers(self.mark)
        if values is not None and not (np.abs(values) > LARGEST).any():
            return values.copy() if column.is_numeric else values, {}  # not the user's own array
        values = column.map(self.read)
        values[np.abs(values) > LARGEST] = nan
        return values, column.take(np.flatnonzero(np.isnan(values))).known


def is_number(cell: str) -> bool:
    if _PLAIN.fullmatch(cell):  # most are, and this is quick
        return True
    value = NumberFormat().read(cell)
    return value == value or cell.strip(" +-").lower() in ("inf", "infinity")


def marks_of(cell: str) -> list[str]:
    """The decimal marks with which a cell is a numeral."""
    found = _numeral(cell)
    return _possible_marks(found["digits"]) if found else []


def _possible_marks(digits: str) -> list[str]:
    return [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(digits)]


def _numeral(cell: str) -> re.Match[str] | None:
    text = cell.strip()
    if len(text) > _LONGEST:
        return None
    return _NUMERAL.fullmatch(text if text.isascii() else text.translate(_NARROW))
