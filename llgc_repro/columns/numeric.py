"""A column of numbers, perhaps with gaps, typos and a code for "no value"."""

import re
from dataclasses import dataclass

import numpy as np

from llgc_repro.columns.identifiers import AN_ID, numbers_identify
from llgc_repro.columns.use import FEW_CODES, Candidate, Use, median
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.numerals import NumberFormat
from llgc_repro.tables.source import option
from llgc_repro.tables.table import listed

_TYPO_SHARE, _TYPOS_QUOTED = 0.1, 3
_USUAL_CODE = re.compile(r"-1|-9|-?9{2,}[789]?|-?999+\.9+|-99\.9+|-?(888+|777+)")
# How many times the range of the other values a code lies beyond them.
_FAR_FOR_USUAL_CODE, _FAR_FOR_ANY_VALUE = 3, 20
_FEWEST_MEASURED = 10


@dataclass(frozen=True, eq=False)
class Numbers:
    format: NumberFormat
    usual: Floats
    no_values: tuple[float, ...] = ()  # codes such as -999
    typos: frozenset[str] = frozenset()

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        values, unread = self.format.parse(column)
        words = [text for text in unread if text not in self.typos]
        if 2 * sum(unread[text] for text in words) > len(column):  # fewer are typos, and missing
            raise InputError(f"column {name!r} must hold numbers, as before, not {words[0]!r:.40}.")
        return self.groups(name, values)

    def groups(self, name: str, values: Floats) -> list[ColumnGroup]:
        for code in self.no_values:
            values = np.where(values == code, np.nan, values)
        return [ColumnGroup(name, "numbers", values[:, None], self.usual)]


def as_numbers(candidate: Candidate, mark: str) -> Use | None:
    name, column = candidate.name, candidate.column
    form = NumberFormat.fit(column, mark)
    values, typos = form.parse(column)
    gaps = np.isnan(values)
    known, unread = values[~gaps] if gaps.any() else values, sum(typos.values())
    if unread >= len(known):
        return None
    if not candidate.keep and numbers_identify(candidate.heading, known, len(values)):
        return Use(AN_ID)
    if not candidate.keep and unread > max(2, _TYPO_SHARE * (len(known) + unread)):
        # The words may be more of the same: `placebo` beside 5 mg, tickets, or `more` after 1, 2.
        if form.unit or len(typos) > FEW_CODES or len(column.counts) <= FEW_CODES:
            return None
        raise InputError(
            f"column {name!r} has {len(known):,} numbers and {unread:,} other values, such as "
            f"{candidate.quote(next(iter(typos)))}. Correct them, or treat them as missing with "
            f"{option('keep', name)}, or list it under `categorical` or `drop`."
        )
    codes, measured = ((), known) if candidate.keep else _without_codes(known)
    encoder = Numbers(form, np.array([median(measured)]), codes, frozenset(typos))
    notes = []
    if typos:
        quoted = listed(map(candidate.quote, list(typos)[:_TYPOS_QUOTED]))
        notes.append(f"Not a number, so missing in {name}: {quoted}.")
    if form.per_cent == 1:
        notes.append(f"Read the numbers in {name} as percentages, with or without %.")
    return Use("numbers", encoder, encoder.groups(name, values), notes)


def _without_codes(known: Floats) -> tuple[tuple[float, ...], Floats]:
    """The lowest and highest values that repeat and are far outside the rest; and that rest."""
    codes: list[float] = []
    for end in (np.min, np.max):
        rest, suspects = known, []
        while True:
            code = float(end(rest))
            if not code or not 1 < np.count_nonzero(rest == code) < len(rest):
                break
            rest = rest[rest != code]
            suspects.append(code)
            if _is_far(code, rest):
                codes, known, suspects = codes + suspects, rest, []
            if not _is_usual_code(code):  # another may hide behind a usual one: 998 behind 999
                break
    return tuple(codes), known


def _is_usual_code(value: float) -> bool:
    return bool(_USUAL_CODE.fullmatch(f"{value:.12g}"))


def _is_far(code: float, others: Floats) -> bool:
    low, high = others.min(), others.max()
    distance = max(low - code, code - high)
    if not _is_usual_code(code):
        far = distance > _FAR_FOR_ANY_VALUE * (high - low)
        return bool(far and len(np.unique(others)) >= _FEWEST_MEASURED)
    wrong_sign = code <= -99 and low >= 0
    return bool(low < high and (wrong_sign or distance > _FAR_FOR_USUAL_CODE * (high - low)))
