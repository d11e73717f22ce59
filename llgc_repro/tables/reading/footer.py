"""Find the totals and notes below a table, without taking a row of data for one."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache, partial
from typing import Any

import numpy as np

from llgc_repro.arrays import Floats
from llgc_repro.tables.numerals import NumberFormat, is_number
from llgc_repro.tables.reading.header import COLUMNS_CONSULTED, ENOUGH_ROWS, filled
from llgc_repro.tables.spelling import as_text, is_missing
from llgc_repro.tables.table import Table

_FOOTER_ROWS = 10
_STATISTICS: dict[str, tuple[Callable[[Floats], Any], ...]] = {
    r"(grand |sub)?totals?|sum|summe|gesamt|合计|总计": (np.sum, np.mean, len),
    r"mean|average|avg|mittelwert|平均值?": (np.mean,),
    r"median": (np.median,),
    r"sd|std?\.? ?(dev)?|standard deviation": (np.std, partial(np.std, ddof=1)),
    r"min|minimum": (np.min,),
    r"max|maximum": (np.max,),
    r"count": (len,),
}
_REMARK = re.compile(r"[*†]|[\w ]+(: |：)")
_ROUND_OFF = 1e-9


def find_footer(table: Table, ragged: Mapping[int, list[str]]) -> tuple[int, list[str]]:
    """The row from which on there are only totals and notes, and a note on a doubtful last row."""
    last = range(max(2, len(table) - _FOOTER_ROWS), len(table))
    found = zip(last, table.cells(last), strict=True)
    rows = {row: ragged.get(table.rows[row], cells) for row, cells in found}

    @cache
    def numbers(index: int) -> Floats:
        if index >= len(table.columns):  # in a row that is too long
            return np.full(len(table), np.nan)
        column = table.columns[index]
        mark = "," if table.origin.separator == ";" and column.holds(",") else "."
        return NumberFormat(mark).parse(column)[0]

    def is_footer(start: int) -> bool:
        return all(
            _is_note(table, rows[row], row, start) or _is_total(rows[row], numbers, row, start)
            for row in range(start, len(table))
        )

    end = next(filter(is_footer, last), len(table))
    name = rows.get(end - 1, [""])[0].strip()
    if not _statistics(name):
        return end, []
    place = table.where(end - 1)
    return end, [f"Kept {place} as data: it says {name!r}, but its numbers are not that."]


def _is_note(table: Table, cells: list[str], row: int, start: int) -> bool:
    """Whether a row is a remark, as opposed to one that has only its name or its label."""
    width = len(table.columns)
    text, *others = filled(cells)
    if width <= 2 or is_number(text) or is_missing(text):
        return False
    if len(cells) < width - 1:
        return not others or row > start or (" " in text and not any(map(is_number, others)))
    column = [cell.strip() for cell in cells].index(text)
    if others or column >= width:
        return False
    above = filled(list(table.columns[column].take(np.arange(start)).known))
    if np.sum in _statistics(text) and text not in above:
        return True
    if all(map(is_number, above)):
        return " " in text or bool(above and _statistics(text))
    wordier = len(text.split()) > 2 * max(len(cell.split()) for cell in above)
    return wordier or bool(_REMARK.match(text) and not any(map(_REMARK.match, above)))


def _is_total(cells: list[str], numbers: Callable[[int], Floats], row: int, start: int) -> bool:
    """Whether a row has a name at most, and numbers that all sum up the rows above `start`."""
    words = [cell for cell in cells if not is_missing(cell) and not is_number(cell)]
    named = _statistics(words[0]) if words else ()
    if len(words) > 1 and np.sum not in named:
        return False
    matches = unique = 0
    for index in (at for at, cell in enumerate(cells[:COLUMNS_CONSULTED]) if is_number(cell)):
        value, above = float(numbers(index)[row]), numbers(index)[:start]
        above = above[~np.isnan(above)]
        if len(above) < 2 or np.isnan(value):
            continue
        rounding = 10.0 ** int(Decimal(as_text(value)).as_tuple().exponent) / 2
        error = min(abs(value - statistic(above)) for statistic in named or (np.sum,))
        if error > rounding + _ROUND_OFF * abs(value):
            return False
        matches, unique = matches + 1, unique + (value not in above)
    # With no name to go by, it takes a match that chance would not give.
    return matches > 0 if named else unique > 1 and start >= ENOUGH_ROWS


def _statistics(name: str) -> tuple[Callable[[Floats], Any], ...]:
    word = name.strip(" .:：").lower()
    return next((found for names, found in _STATISTICS.items() if re.fullmatch(names, word)), ())
