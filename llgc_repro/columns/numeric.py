"""A column of numbers. Any text around them, or in their place, is a category beside them."""

import re
from dataclasses import dataclass, field, replace
from math import nan

import numpy as np

from llgc_repro.columns.categorical import Categories, flag_values
from llgc_repro.columns.identifiers import AN_ID, heading_of, numbers_identify
from llgc_repro.columns.units import Scale
from llgc_repro.columns.use import FEW_CODES, Candidate, Use, median
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError, warn
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.numerals import LARGEST, Numeral, read_numeral
from llgc_repro.tables.source import option
from llgc_repro.tables.table import listed

_STRAY_CELLS, _STRAY_SHARE = 2, 0.1  # so few unusual cells do not change a column's kind
_CELLS_QUOTED = 3
_NINES = re.compile(r"-9|-?99+(\.9+)?")
_RANGES_AWAY = 3  # a code lies beyond the other values by this many times their range

_TEXT_IS_USED = "Used the text among the numbers as a category in {}."
_CODE_IS_MISSING = "Took {} for missing; for a measurement, set `keep`."
_COMMA_IS_DECIMAL = "Read a comma as the decimal mark in {}."


@dataclass(frozen=True, eq=False)
class Numbers:
    imputed: Floats
    mark: str = "."
    codes: tuple[float, ...] = ()  # for no value, such as -999
    may_be_flags: bool = False  # all lay from 0 to 1, so True may stand for 1
    scale: Scale = field(default_factory=Scale)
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
        values, forms = _split(column, numerals, self.scale)
        unseen = _first_of_each(column, forms, forms.known.keys() - self.forms - {"#"})
        other_units = [text for text in unseen if self.scale.clashes(numerals.get(text))]
        wrong = other_units if numerals else unseen
        if wrong:
            raise InputError(
                f"column {name!r} must hold numbers, in the same unit as before, not "
                f"{wrong[0]!r:.40}."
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
    if values is None or not _are_moderate(values):
        return None
    encoder = _fit(candidate, values)
    if not encoder:
        return Use(AN_ID)
    return _use(candidate, encoder, encoder.groups(candidate.name, values))


def as_numbers_with_text(candidate: Candidate) -> Use | None:
    """A column of numbers of which some are like `<0.2`, `5 cm` or `refused`."""
    name, column, mark = candidate.name, candidate.column, candidate.mark
    if not mark or not any(read_numeral(text, mark) for text in candidate.sample):
        return None
    counts, numerals = column.known, _numerals(column, mark)
    fills_most_cells = 2 * sum(counts[text] for text in numerals) > sum(counts.values())
    if not (fills_most_cells or len(numerals) > FEW_CODES >= len(counts) - len(numerals)):
        return None
    scale = Scale.fit(list(numerals.values()))
    values, forms = _split(column, numerals, scale)
    *other_sizes, commonest = sorted(forms.known.values())
    strays = sum(other_sizes)
    is_mixed = (
        strays > max(_STRAY_CELLS, _STRAY_SHARE * (strays + commonest)) and not candidate.keep
    )
    if is_mixed and len(counts) <= FEW_CODES:
        return None  # `placebo` beside 5 mg and 9 mg, or `more` after 1 and 2
    units = {numeral.unit for numeral in numerals.values()}
    if is_mixed and len(units) > FEW_CODES and commonest <= strays:
        return None  # phrases that start with a number, such as addresses
    encoder = _fit(candidate, values)
    if not encoder:
        return Use(AN_ID)
    if not candidate.keep:
        _refuse_other_units(candidate, numerals, scale)
    encoder = replace(encoder, scale=scale, forms=frozenset(forms.known))
    if not strays:
        return _use(candidate, encoder, encoder.groups(name, values))
    has_many_forms = len(forms.known) > FEW_CODES
    of_forms = Categories.fit(forms, optional=has_many_forms)
    # Numbers among many kinds of text are likely to be codes, as on tickets.
    encoder = replace(encoder, of_forms=of_forms, optional=has_many_forms and is_mixed)
    use = _use(candidate, encoder, encoder.groups(name, values, forms))
    examples = _first_of_each(column, forms, forms.known.keys() - {"#"})[:_CELLS_QUOTED]
    use.mentions.append((_TEXT_IS_USED, f"{name} ({listed(map(candidate.quote, examples))})"))
    return use


def _use(candidate: Candidate, encoder: Numbers, groups: list[ColumnGroup]) -> Use:
    mentions = [(_CODE_IS_MISSING, f"{code:g} in {candidate.name}") for code in encoder.codes]
    is_expected = candidate.table.origin.separator == ";"
    if encoder.mark == "," and not is_expected and candidate.column.holds(","):
        mentions.append((_COMMA_IS_DECIMAL, candidate.name))
    return Use("numbers", encoder, groups, mentions=mentions)


def _fit(candidate: Candidate, values: Floats) -> Numbers | None:
    """None if the numbers are IDs."""
    known, mark = values[~np.isnan(values)], candidate.mark or "."
    codes: tuple[float, ...] = ()
    if not candidate.keep:
        if numbers_identify(heading_of(candidate.table, candidate.index), known, len(values)):
            return None
        codes, known = _without_codes(known)
    return Numbers(np.array([median(known)]), mark, codes, known.min() >= 0 and known.max() <= 1)


def _are_moderate(values: Floats) -> bool:
    return not (np.abs(values) > LARGEST).any()


def _numerals(column: Column, mark: str) -> dict[str, Numeral]:
    return {text: found for text in column.known if (found := read_numeral(text, mark))}


def _split(column: Column, numerals: dict[str, Numeral], scale: Scale) -> tuple[Floats, Column]:
    """Each row's number or NaN, and its form: `<#` for `<0.2`, and `refused` for itself."""
    texts, codes = column.levels
    numbers, forms = [], []
    for text in texts:
        number, form = scale.convert(numerals[text]) if text in numerals else (nan, text)
        numbers.append(number)
        forms.append(form if text in column.known else "")
    return np.array(numbers)[codes], Column.of_text(forms).take(codes)


def _first_of_each(column: Column, forms: Column, wanted: set[str]) -> list[str]:
    """The first cell of each wanted form."""
    texts, codes = forms.levels
    firsts = np.unique(codes, return_index=True)[1]
    return column.take(firsts[[text in wanted for text in texts]]).texts.to_pylist()


def _refuse_other_units(candidate: Candidate, numerals: dict[str, Numeral], scale: Scale) -> None:
    if others := [text for text, numeral in numerals.items() if scale.clashes(numeral)]:
        name = candidate.name
        raise InputError(
            f"column {name!r} has {candidate.quote(others[0])}, whose unit cannot be converted to "
            f"the others' ({scale.base}). Write them in one unit, or use each number as it is, "
            f"with its unit as a category, by {option('keep', name)}."
        )


def _without_codes(known: Floats) -> tuple[tuple[float, ...], Floats]:
    """The codes of nines that repeat and lie far outside the other values; and those others."""
    codes: list[float] = []
    for end in (np.minimum.reduce, np.maximum.reduce):
        rest, suspects = known, []
        # One may hide behind another: 999 behind 9999.
        while _NINES.fullmatch(f"{(code := float(end(rest))):.12g}"):
            if not 1 < np.count_nonzero(rest == code) < len(rest):
                break
            rest = rest[rest != code]
            suspects.append(code)
            if _is_far(code, rest):
                codes, known, suspects = codes + suspects, rest, []
    return tuple(codes), known


def _is_far(code: float, others: Floats) -> bool:
    low, high = others.min(), others.max()
    wrong_sign = code <= -99 and low >= 0
    distance = max(low - code, code - high)
    return bool(low < high and (wrong_sign or distance > _RANGES_AWAY * (high - low)))
