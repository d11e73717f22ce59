"""Bring a column's numbers to one unit, where their units are known.

>>> measure("", "kg"), measure("$", "M"), measure("", "mg/dL"), measure("", "bags")
(('g', 1000.0), ('$', 1000000.0), ('g/l', 0.01), None)
"""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from llgc_repro.columns.use import median
from llgc_repro.tables.numerals import Numeral

_SMALL = {"n": 1e-9, "μ": 1e-6, "u": 1e-6, "m": 1e-3, "c": 0.01, "d": 0.1, "": 1, "k": 1e3}
_LARGE = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
# The prefixes of each metric unit. `ML` is millilitres in capitals, and not megalitres.
_METRIC = dict.fromkeys(("g", "m", "l", "s", "mol", "cal"), _SMALL)
_METRIC |= dict.fromkeys(("W", "Wh", "Hz", "Pa", "B", "bps"), _LARGE)
_DAY, _YEAR = 86_400, 365.2425 * 86_400
# For each base unit, the spellings and sizes of some others. With no base, they are multiples.
_OTHERS: list[tuple[str, dict[str, float]]] = [
    ("", {"k K thousand": 1e3, "万": 1e4, "M million": 1e6, "亿": 1e8, "B bn billion": 1e9}),
    ("g", {"mcg": 1e-6, "gram 克": 1, "斤": 500, "kilo 千克 公斤": 1e3, "t tonne": 1e6}),
    ("g", {"oz ounce": 28.349523125, "lb pound": 453.59237}),
    ("m", {"厘米": 0.01, "metre meter 米": 1, "公里": 1e3}),
    ("m", {"in inch inches": 0.0254, "ft foot feet": 0.3048, "yd": 0.9144, "mi mile": 1609.344}),
    ("s", {"sec second": 1, "min minute": 60, "h hr hour": 3600, "d day": _DAY}),
    ("s", {"w wk week": 7 * _DAY, "mo month": _YEAR / 12, "y yr year": _YEAR}),
    ("l", {"cc 毫升": 1e-3, "L litre liter 升": 1}),
    ("B", {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12}),
    ("°C", {"°C C": 1}),  # these two are known only so that they are never mixed
    ("°F", {"°F F": 1}),
]
_UNITS = {"": ("", 1.0)} | {
    prefix + base: (base, size)
    for base, prefixes in _METRIC.items()
    for prefix, size in prefixes.items()
}
_UNITS |= {
    unit: (base, size)
    for base, sizes in _OTHERS
    for spellings, size in sizes.items()
    for unit in spellings.split()
}
_CURRENCIES = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "CNY": "¥", "RMB": "¥", "元": "¥"}


@dataclass(frozen=True)
class Scale:
    """A column's unit: its commonest, which a bare number is in too."""

    base: str = ""
    size: float = 1.0
    converts: bool = True  # not where most letters are no known unit, as in the seats 12A and 12B
    per_cent: float = 0.01  # what 1% is

    @classmethod
    def fit(cls, numerals: list[Numeral]) -> Self:
        bare = np.abs([each.number for each in numerals if not each.unit])
        per_cent = 1.0 if median(bare) > 1 else 0.01  # 12% is 12 beside 15, but 0.12 beside 0.15
        units = Counter((each.currency, each.unit) for each in numerals if each.unit != "%")
        del units["", ""]
        known = {unit: found for unit in sorted(units) if (found := measure(*unit))}
        if 2 * sum(units[unit] for unit in known) < units.total():
            return cls(converts=False, per_cent=per_cent)
        with_base = [unit for unit, (base, _) in known.items() if base]
        if not with_base:
            return cls(per_cent=per_cent)
        currency, unit = max(with_base, key=units.__getitem__)
        base, size = known[currency, unit]
        return cls(base, 1.0 if currency else size, per_cent=per_cent)

    def convert(self, numeral: Numeral) -> tuple[float, str]:
        """The number in this unit, and the text around it, with # for the digits."""
        number, limit, currency, unit = numeral
        if not (currency or unit):
            return number, f"{limit}#"
        if unit == "%":
            return number * self.per_cent, f"{limit}#"
        base, size = self._measure(numeral) or (None, 1)
        if base == "":
            return number * size, f"{limit}#"
        if base == self.base:
            return number * (size / self.size), f"{limit}# {base}"
        return number, f"{limit}{currency}# {unit.removesuffix('s')}".strip()

    def clashes(self, numeral: Numeral | None) -> bool:
        """Whether its unit is known, and cannot be converted to this."""
        found = numeral and (numeral.currency or numeral.unit) and self._measure(numeral)
        return bool(self.base and found and found[0] != self.base)

    def _measure(self, numeral: Numeral) -> tuple[str, float] | None:
        return measure(numeral.currency, numeral.unit) if self.converts else None


@lru_cache(maxsize=1024)
def measure(currency: str, unit: str) -> tuple[str, float] | None:
    """The base unit, and how many of it one `unit` is. None if the unit is not known."""
    above, slash, below = unit.partition("/")
    top, bottom = _known(above), _known(below)
    if not top or not bottom:
        return None
    return _CURRENCIES.get(currency, currency) + top[0] + slash + bottom[0], top[1] / bottom[1]


def _known(unit: str) -> tuple[str, float] | None:
    """`KG` and `lbs` are units too. A single letter must be in its own case."""
    spellings = (unit, unit.lower(), unit.lower().removesuffix("s")) if len(unit) > 1 else (unit,)
    return next((_UNITS[each] for each in spellings if each in _UNITS), None)
