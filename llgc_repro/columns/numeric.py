"""A column of numbers. Any text around them, or in their place, is a category beside them.

Known units are converted to the column's commonest.

>>> grams = Unit("g")
>>> grams.convert(Numeral(2.5, "<", unit="KG")), grams.convert(Numeral(3, unit="bags"))
((2500.0, '<# g'), (3, '# bag'))
"""

import re
from collections import Counter
from collections.abc import Collection, Set
from dataclasses import dataclass
from functools import lru_cache
from math import nan
from typing import NamedTuple

import numpy as np

from llgc_repro.columns.categorical import Categories, flag_values
from llgc_repro.columns.identifiers import AN_ID, heading_of, numbers_identify
from llgc_repro.columns.use import Candidate, Use, median
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError, warn
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.numerals import LARGEST, Numeral, read_numeral
from llgc_repro.tables.source import option
from llgc_repro.tables.table import listed

_FEW = 12  # so few different texts may be codes, even if some look like numbers
_STRAY_CELLS, _STRAY_SHARE = 2, 0.1  # so few unusual cells may be typos
_CELLS_QUOTED = 3
# What may be a code for no value: -9, 99, -999, 999.9 and so on.
_NINES = {-9.0} | {
    float(f"{sign}{'9' * digits}.{'9' * decimals}")
    for sign in "+-"
    for digits in range(2, 13)
    for decimals in range(7)
}
_RANGES_AWAY = 3  # a code lies beyond the other values by this many times their range

_DAY, _YEAR = 86_400, 365.2425 * 86_400
# For each base unit, the spellings and sizes of others. With no base, they are multiples.
_SIZES: list[tuple[str, dict[str, float]]] = [
    ("", {"%": 0.01, "k K thousand": 1e3, "万": 1e4, "M million": 1e6}),
    ("", {"亿": 1e8, "B bn billion": 1e9}),
    ("g", {"ng": 1e-9, "μg ug mcg": 1e-6, "mg milligram 毫克 мг": 1e-3, "g G gr gram 克 г": 1}),
    ("g", {"kg kilo kilogram 千克 公斤 кг": 1e3, "t tonne 吨": 1e6, "斤": 500}),
    ("g", {"oz ounce": 28.349523125, "lb pound": 453.59237}),
    ("m", {"nm": 1e-9, "μm um": 1e-6, "mm 毫米": 1e-3, "cm centimetre centimeter 厘米": 0.01}),
    ("m", {"m metre meter 米": 1, "km kilometre kilometer 公里": 1e3, "mi mile": 1609.344}),
    ("m", {'in inch inches "': 0.0254, "ft foot feet '": 0.3048, "yd": 0.9144}),
    ("s", {"ms": 1e-3, "s sec second": 1, "min minute": 60, "h hr hour": 3600, "d day": _DAY}),
    ("s", {"w wk week": 7 * _DAY, "mo month": _YEAR / 12, "y yr year": _YEAR}),
    ("l", {"μl ul": 1e-6, "ml cc 毫升": 1e-3, "cl": 0.01, "dl": 0.1, "l L litre liter 升": 1}),
    ("mol", {"nmol": 1e-9, "μmol umol": 1e-6, "mmol": 1e-3, "mol": 1}),
    ("byte", {"byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12}),
    ("Hz", {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}),
    ("W", {"W": 1, "kW": 1e3, "MW": 1e6}),
    ("Wh", {"Wh": 1, "kWh": 1e3, "MWh": 1e6}),
    ("Pa", {"pa": 1, "hpa mbar": 100, "kpa": 1e3, "bar": 1e5, "mpa": 1e6, "psi": 6894.757}),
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
_TWO_AMOUNTS = re.compile(r"(\d+ ?[^\d\s]+) ?(\d.*)")


class Unit(NamedTuple):
    base: str | None = ""  # blank for a pure number, and None if it is not known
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
        return bool(own and self.base and own.base != self.base)


_NO_UNIT = Unit()


@dataclass(frozen=True, eq=False)
class Numbers:
    imputed: Floats
    mark: str = "."
    codes: tuple[float, ...] = ()  # for no value, such as -999
    may_be_flags: bool = False  # all lay from 0 to 1, so True may stand for 1
    unit: Unit = _NO_UNIT
    forms: frozenset[str] = frozenset()  # the texts of the cells, with # for the digits
    of_forms: Categories | None = None  # if there were several
    optional: bool = False

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        """New rows, whose cells may have forms that the fitted ones did not."""
        values = column.plain_numbers(self.mark)
        if values is not None and _are_moderate(values) and not self.of_forms:
            return self.groups(name, values)
        numerals = _numerals(column, self.mark)
        if self.may_be_flags:
            numerals |= {text: Numeral(flag) for text, flag in flag_values(column.known).items()}
        values, forms = _split(column, numerals, self.unit)
        unseen = _examples(column, forms, besides=self.forms)
        for text in unseen:
            if not numerals or (text in numerals and self.unit.clashes(numerals[text])):
                raise InputError(
                    f"column {name!r} must hold numbers, in the same unit as before, not "
                    f"{text!r:.40}."
                )
        if unseen:
            warn(f"column {name!r} had nothing like {unseen[0]!r:.40}, so its text is not used.")
        return self.groups(name, values, forms)

    def groups(self, name: str, values: Floats, forms: Column | None = None) -> list[ColumnGroup]:
        values = np.where(np.isin(values, self.codes), nan, values) if self.codes else values.copy()
        numbers = ColumnGroup(name, "numbers", values[:, None], self.imputed, self.optional)
        return [numbers, *(self.of_forms.encode(name, forms) if self.of_forms and forms else ())]


def as_numbers(candidate: Candidate) -> Use | None:
    """A column in which every cell is a gap or just a number."""
    values = candidate.plain_numbers
    return _use(candidate, values) if values is not None and _are_moderate(values) else None


def as_numbers_with_text(candidate: Candidate) -> Use | None:
    """A column of numbers of which some are like `<0.2`, `5 cm` or `refused`."""
    column, mark = candidate.column, candidate.mark
    if not mark or not any(_read_amount(text, mark) for text in candidate.column.sample):
        return None
    counts, numerals = column.known, _numerals(column, mark)
    cells = sum(counts.values())
    fills_most_cells = 2 * sum(counts[text] for text in numerals) > cells
    if not (fills_most_cells or len(numerals) > _FEW >= len(counts) - len(numerals)):
        return None
    unit = _common_unit(numerals.values())
    values, forms = _split(column, numerals, unit)
    commonest = max(forms.known.values())
    is_mixed = cells - commonest > max(_STRAY_CELLS, _STRAY_SHARE * cells) and not candidate.keep
    if is_mixed and len(counts) <= _FEW:
        return None  # `placebo` beside 5 mg and 9 mg, or `more` after 1 and 2
    has_many_units = len({numeral.unit for numeral in numerals.values()}) > _FEW
    if is_mixed and has_many_units and 2 * commonest <= cells:
        return None  # phrases that start with a number, such as addresses
    use = _use(candidate, values, unit, forms, is_mixed=is_mixed)
    clashing = next((text for text in numerals if unit.clashes(numerals[text])), None)
    if clashing and use.role != AN_ID and not candidate.keep:
        raise InputError(
            f"column {candidate.name!r} has {candidate.quote(clashing)}, whose unit cannot be "
            "converted to the others'. Write them in one unit, or use each number as it is, with "
            f"its unit as a category, by {option('keep', candidate.name)}."
        )
    return use


def _use(
    candidate: Candidate,
    values: Floats,
    unit: Unit = _NO_UNIT,
    forms: Column | None = None,
    is_mixed: bool = False,
) -> Use:
    name, column, known = candidate.name, candidate.column, values[~np.isnan(values)]
    codes: tuple[float, ...] = ()
    if not candidate.keep:
        if numbers_identify(heading_of(candidate.table, candidate.index), known, len(values)):
            return Use(AN_ID)
        if codes := _codes_for_missing(known):
            known = known[~np.isin(known, codes)]
    texts = frozenset(forms.known if forms else ())
    are_many = len(texts) > _FEW
    encoder = Numbers(
        np.array([median(known)]),
        candidate.mark or ".",
        codes,
        may_be_flags=known.min() >= 0 and known.max() <= 1,
        unit=unit,
        forms=texts,
        of_forms=Categories.fit(forms, optional=are_many) if forms and len(texts) > 1 else None,
        optional=are_many and is_mixed,  # then the numbers are likely to be codes, as on tickets
    )
    use = Use("numbers", [encoder.encode], encoder.groups(name, values, forms))
    for code in encoder.codes:
        use.mention("Took {} for missing; for a measurement, set `keep`.", f"{code:g} in {name}")
    if encoder.mark == "," and candidate.table.origin.separator != ";" and column.holds(","):
        use.mention("Read a comma as the decimal mark in {}.", name)
    if forms and encoder.of_forms:
        quoted = listed(map(candidate.quote, _examples(column, forms)[:_CELLS_QUOTED]))
        use.mention("Used the text among the numbers as a category in {}.", f"{name} ({quoted})")
    return use


def _are_moderate(values: Floats) -> bool:
    return not (np.abs(values) > LARGEST).any()


def _numerals(column: Column, mark: str) -> dict[str, Numeral]:
    return {text: found for text in column.known if (found := _read_amount(text, mark))}


def _read_amount(text: str, mark: str) -> Numeral | None:
    """A numeral, or two that add up, like `7 lb 3 oz` or `5'11"`."""
    whole = read_numeral(text, mark)
    if whole or not (parts := _TWO_AMOUNTS.fullmatch(text)):
        return whole
    first, second = (read_numeral(part, mark) for part in parts.groups())
    large, small = (part and _measure(part.currency, part.unit) for part in (first, second))
    if not (first and second and large and small and large.base == small.base != ""):
        return None
    return first._replace(number=first.number + large.convert(second)[0])


def _split(column: Column, numerals: dict[str, Numeral], unit: Unit) -> tuple[Floats, Column]:
    """Each row's number or NaN, and its form: `<#` for `<0.2`, and `refused` for itself."""
    texts, codes = column.levels
    numbers, forms = [], []
    for text in texts:
        number, form = unit.convert(numerals[text]) if text in numerals else (nan, text)
        numbers.append(number)
        forms.append(form if text in column.known else "")
    return np.array(numbers)[codes], Column.of_text(forms).take(codes)


def _examples(column: Column, forms: Column, besides: Set[str] = frozenset()) -> list[str]:
    """The first cell of each form that is more than a bare number."""
    texts, codes = forms.levels
    firsts = np.unique(codes, return_index=True)[1]
    is_wanted = [text not in ("", "#") and text not in besides for text in texts]
    return column.take(firsts[is_wanted]).texts.to_pylist()


def _codes_for_missing(known: Floats) -> tuple[float, ...]:
    """The codes of nines that repeat, and lie far outside the other values."""
    if _NINES.isdisjoint((known.min(), known.max())):
        return ()
    values, counts = np.unique(known, return_counts=True)
    is_suspect = np.isin(values, list(_NINES)) & (counts > 1)
    others = values[~is_suspect]
    if len(others) < 2:
        return ()
    low, high = others[0], others[-1]
    is_far = np.maximum(low - values, values - high) > _RANGES_AWAY * (high - low)
    has_wrong_sign = (values <= -99) & (low >= 0)
    return tuple(values[is_suspect & (is_far | has_wrong_sign)].tolist())


def _common_unit(numerals: Collection[Numeral]) -> Unit:
    """A column's commonest unit, which a bare number is in too."""
    counts = Counter((each.currency, each.unit) for each in numerals if each.currency or each.unit)
    known = {spelling: found for spelling in sorted(counts) if (found := _measure(*spelling))}
    if not counts:
        return Unit()
    if 2 * sum(counts[spelling] for spelling in known) < counts.total() or ("", "A") in counts:
        return Unit(None)  # the letters may be no units at all, as in the seats 12A and 12B
    currency, unit = max(known, key=lambda each: (bool(known[each].base), counts[each]))
    base, size = known[currency, unit]
    if unit == "%":  # 12% is 12 beside 15, but 0.12 beside 0.15
        bare = np.abs([each.number for each in numerals if not each.unit])
        return Unit(base, size if median(bare) > 1 else 1)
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
