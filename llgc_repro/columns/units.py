"""Bring a column's numbers to one unit, where their units are known.

>>> grams = common_unit([Numeral(700, unit="g")])
>>> grams.convert(Numeral(2.5, "<", unit="KG")), grams.convert(Numeral(3, unit="bags"))
((2500.0, '<# g'), (3, '# bag'))
"""

from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from statistics import median
from typing import NamedTuple

from llgc_repro.tables.numerals import Numeral

_DAY, _YEAR = 86_400, 365.2425 * 86_400
# For each base unit, the spellings and sizes of others. With no base, they are multiples.
_SIZES: list[tuple[str, dict[str, float]]] = [
    ("", {"%": 0.01, "k K thousand": 1e3, "万": 1e4, "M million": 1e6}),
    ("", {"亿": 1e8, "B bn billion": 1e9}),
    ("g", {"μg ug mcg": 1e-6, "mg": 1e-3, "g gram 克": 1, "kg kilo 千克 公斤": 1e3, "t": 1e6}),
    ("g", {"oz ounce": 28.349523125, "lb pound": 453.59237, "斤": 500}),
    ("m", {"μm um": 1e-6, "mm": 1e-3, "cm 厘米": 0.01, "m metre meter 米": 1, "km 公里": 1e3}),
    ("m", {"in inch inches": 0.0254, "ft foot feet": 0.3048, "yd": 0.9144, "mi mile": 1609.344}),
    ("s", {"ms": 1e-3, "s sec second": 1, "min minute": 60, "h hr hour": 3600, "d day": _DAY}),
    ("s", {"w wk week": 7 * _DAY, "mo month": _YEAR / 12, "y yr year": _YEAR}),
    ("l", {"μl ul": 1e-6, "ml cc 毫升": 1e-3, "cl": 0.01, "dl": 0.1, "l L litre liter 升": 1}),
    ("mol", {"nmol": 1e-9, "μmol umol": 1e-6, "mmol": 1e-3, "mol": 1}),
    ("byte", {"byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12}),
    ("Hz", {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}),
    ("°C", {"°C C": 1}),  # these two are known only so that they are never mixed
    ("°F", {"°F F": 1}),
]
_UNITS = {"": ("", 1.0)} | {
    unit: (base, size)
    for base, sizes in _SIZES
    for spellings, size in sizes.items()
    for unit in spellings.split()
}
_CURRENCIES = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "CNY": "¥", "RMB": "¥", "元": "¥"}


class Unit(NamedTuple):
    base: str | None = None  # if it is not known
    size: float = 1.0  # in the base unit

    def convert(self, numeral: Numeral) -> tuple[float, str]:
        """The number, in this unit if that can be, and its form: its text with # for the digits."""
        number, limit, currency, unit = numeral
        own = _measure(currency, unit)
        if own and own.base == self.base:
            return number * (own.size / self.size), f"{limit}# {own.base}".strip()
        return number, f"{limit}{currency}# {unit.removesuffix('s')}".strip()

    def clashes(self, numeral: Numeral) -> bool:
        """Whether both units are known, and one cannot be converted to the other."""
        own = _measure(numeral.currency, numeral.unit)
        return own is not None and self.base not in (None, own.base)


def common_unit(numerals: Collection[Numeral]) -> Unit:
    """A column's commonest unit, which a bare number is in too."""
    counts = Counter((each.currency, each.unit) for each in numerals if each.currency or each.unit)
    known = {spelling: found for spelling in sorted(counts) if (found := _measure(*spelling))}
    if 2 * sum(counts[spelling] for spelling in known) <= counts.total() or ("", "A") in counts:
        return Unit()  # the letters may be no units at all, as in the seats 12A and 12B
    currency, unit = max(known, key=counts.__getitem__)
    base, size = known[currency, unit]
    if unit == "%":  # 12% is 12 beside 15, but 0.12 beside 0.15
        bare = [abs(each.number) for each in numerals if not each.unit]
        return Unit(base, size if bare and median(bare) > 1 else 1)
    return Unit(base, size if base and not currency else 1)  # beside 2k, 5 is not 5k


@lru_cache(maxsize=1024)
def _measure(currency: str, unit: str) -> Unit | None:
    """None for a bare number, or if the unit is not known."""
    above, slash, below = unit.partition("/")
    top, bottom = _known(above), _known(below)
    if not (top and bottom and (currency or unit)):
        return None
    base = _CURRENCIES.get(currency, currency) + top[0] + slash + bottom[0]
    return Unit(base, top[1] / bottom[1])


def _known(unit: str) -> tuple[str, float] | None:
    """`KG` and `lbs` are units too. A single letter must be in its own case."""
    spellings = (unit, unit.lower(), unit.lower().removesuffix("s")) if len(unit) > 1 else (unit,)
    return next((_UNITS[each] for each in spellings if each in _UNITS), None)
