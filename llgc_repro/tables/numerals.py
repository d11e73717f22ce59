"""Numbers as people write them: 1.5, 1,5, 1 234,5, $1,200, 12%, 5 cm."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from math import nan
from typing import Self

import numpy as np
import pyarrow.compute as pc

from llgc_repro.arrays import Floats
from llgc_repro.tables.column import Column
from llgc_repro.tables.spelling import is_missing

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
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width forms to ASCII
_LONGEST = 64
OTHER_MARK = {".": ",", ",": "."}


def _digits_with(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:(?:[{group}]\d\d)*[{group}{_SPACES}]\d{{3}})++|\d*"
    return re.compile(rf"(?:{whole})(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?")


_WRITTEN_WITH = {mark: _digits_with(mark, group) for mark, group in OTHER_MARK.items()}
_TO_PLAIN = {mark: str.maketrans(mark, ".", group + _SPACES) for mark, group in OTHER_MARK.items()}


@dataclass(frozen=True)
class NumberFormat:
    mark: str = "."
    unit: str = ""
    per_cent: int = 100  # what a number with % is divided by

    def read(self, cell: str) -> float:
        """A cell's number, or NaN. One that cannot have the column's mark may have the other."""
        found = _numeral(cell)
        if not found or found["unit"] not in ("", self.unit):
            return nan
        marks = possible_marks(found["digits"])
        if not marks or (found["before"] == "(") != (found["after"] == ")"):
            return nan
        plain = found["digits"].translate(_TO_PLAIN[self.mark if self.mark in marks else marks[0]])
        value = float(plain) / (self.per_cent if found["per_cent"] else 1)
        return -value if (found["before"] + found["sign"] + found["after"]).strip("+") else value

    def parse(self, column: Column) -> tuple[Floats, dict[str, int]]:
        """Each row's number or NaN, and the count of each text that is no number and no gap."""
        if self.mark == "." or column.is_numeric:
            values = column.numbers
        elif column.holds("."):
            values = None
        else:
            values = Column(pc.replace_substring(column.texts, ",", ".")).numbers
        if values is not None and not (np.abs(values) > LARGEST).any():
            return values.copy(), {}
        texts, codes = column.levels
        values = np.array([self.read(text) for text in texts])
        values[np.abs(values) > LARGEST] = nan
        unread = (texts[at] for at in np.flatnonzero(np.isnan(values)).tolist())
        return values[codes], {text: column.counts[text] for text in unread if not is_missing(text)}

    def with_unit(self, column: Column) -> Self:
        """This format with the unit, as in `5.1 cm`, that most different values with one have."""
        numerals = filter(None, map(_numeral, column.counts))
        units = Counter(found["unit"] for found in numerals if found["unit"])
        usual = [unit for unit, count in units.items() if 2 * count > units.total()]
        return replace(self, unit=usual[0]) if usual else self

    def with_per_cent(self, column: Column) -> Self:
        """12% is 12 beside 15, and 0.12 beside 0.15 or alone."""
        sizes = {text: abs(self.read(text)) for text in column.counts}
        shares = [size for text, size in sizes.items() if size > 0 and "%" in text]
        bare = [size for text, size in sizes.items() if size > 0 and "%" not in text]
        nearer_to_points = shares and bare and np.median(bare) > 10 * np.median(shares)
        return replace(self, per_cent=1) if nearer_to_points else self


def is_number(cell: str) -> bool:
    value = NumberFormat().read(cell)
    return value == value or cell.strip(" +-").lower() in ("inf", "infinity")


def digits_of(cell: str) -> str:
    """A numeral without its sign, currency and unit; nothing for any other text."""
    found = _numeral(cell)
    return found["digits"] if found else ""


def possible_marks(digits: str) -> list[str]:
    return [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(digits)]


def _numeral(cell: str) -> re.Match[str] | None:
    text = cell.strip()
    if len(text) > _LONGEST:
        return None
    return _NUMERAL.fullmatch(text if text.isascii() else text.translate(_NARROW))
