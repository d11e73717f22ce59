"""Find the totals and notes below a table, without taking a row of data for one."""

import re
from collections.abc import Callable, Collection
from decimal import Decimal
from functools import cache, partial
from typing import Any

import numpy as np

from llgc_repro.support.arrays import Floats
from llgc_repro.tables.numerals import NumberFormat, is_number
from llgc_repro.tables.reading.header import COLUMNS_CONSULTED, ENOUGH_ROWS, Cells, filled, words
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.table import Table, listed

Statistics = tuple[Callable[[Floats], Any], ...]

_FOOTER_ROWS = 10
_deviation = partial(np.std, ddof=1)
_STATISTICS: dict[str, Statistics] = {
    r"(grand |sub)?totals?|sum|summe|gesamt|合计|总计": (np.sum, np.mean, len),
    r"mean|average|avg|mittelwert|平均值?": (np.mean,),
    r"median": (np.median,),
    r"sd|std?\.? ?(dev)?|standard deviation": (np.std, _deviation),
    r"var|variance": (np.var, partial(np.var, ddof=1)),
    r"sem?|standard error": (lambda values: _deviation(values) / len(values) ** 0.5,),
    r"min|minimum": (np.min,),
    r"max|maximum": (np.max,),
    r"count|n": (len,),
}
_REMARK = re.compile(r"[*†]|[\w ]+(: |：)|\(\d+ rows")
# A spreadsheet adds its cells up before it rounds them for a CSV.
_ROUND_OFF, _ROUND_OFF_IN_SUM = 1e-9, 1e-3


def find_footer(table: Table, short: Collection[int]) -> int:
    """The row from which on there are only totals and notes."""
    last = range(max(2, len(table) - _FOOTER_ROWS), len(table))
    cells = dict(zip(last, table.cells(last), strict=True))

    @cache
    def numbers(index: int) -> Floats:
        column = table.columns[index]
        mark = "," if table.origin.separator == ";" and column.holds(",") else "."
        return NumberFormat(mark).parse(column)[0]

    def is_aside(row: int, start: int) -> bool:
        if table.rows[row] in short:  # but data that was cut off is an error
            text, *others = filled(cells[row])
            is_remark = not others or (" " in text and not any(map(is_number, others)))
            return bool(words([text])) and (is_remark or row > start)
        return _is_note(table, cells[row], start) or _is_total(cells[row], numbers, row, start)

    for start in last:
        if all(is_aside(row, start) for row in range(start, len(table))):
            return start
    return len(table)


def note_kept_totals(table: Table) -> list[str]:
    """Point to subtotals, and to a last row that is only called like a total."""
    column, last = table.columns[0], len(table) - 1
    rows = sorted({*column.starting_with("Subtotal"), *column.starting_with("Total"), last})
    names = column.take(np.array(rows)).texts.to_pylist()
    kept = [
        f"{name!r} on {table.where(row)}"
        for row, name in zip(rows, names, strict=True)
        if _statistics(name) and (row != last or column.counts[name] == 1)
    ]
    return [f"Kept as data, though named like a total: {listed(kept, most=5)}."] if kept else []


def _is_note(table: Table, cells: Cells, start: int) -> bool:
    """Whether a row is a remark, as opposed to one that has only its name or its label."""
    if len(cells) <= 2 or len(filled(cells)) > 1 or not words(cells):
        return False
    (text,) = filled(cells)
    column = table.columns[cells.index(words(cells)[0])]
    above = filled(list(column.take(np.arange(start)).known))
    if np.sum in _statistics(text) and text not in above:
        return True
    if all(map(is_number, above)):
        return " " in text or bool(above and _statistics(text))
    wordier = len(text.split()) > 2 * max(len(cell.split()) for cell in above)
    return wordier or bool(_REMARK.match(text) and not any(map(_REMARK.match, above)))


def _is_total(cells: Cells, numbers: Callable[[int], Floats], row: int, start: int) -> bool:
    """Whether a row has a name at most, and numbers that all sum up the rows above `start`."""
    names = words(cells)
    named = _statistics(names[0]) if names else ()
    if len(names) > 1 and np.sum not in named:
        return False
    round_off = _ROUND_OFF_IN_SUM if np.sum in named else _ROUND_OFF
    matches = telling = 0
    for index, cell in enumerate(cells[:COLUMNS_CONSULTED]):
        if not is_number(cell):
            continue
        value, above = float(numbers(index)[row]), numbers(index)[:start]
        above = above[~np.isnan(above)]
        if len(above) < 2 or np.isnan(value):
            continue
        last_digit = 10.0 ** int(Decimal(as_text(value)).as_tuple().exponent)
        error = min(abs(value - statistic(above)) for statistic in named or (np.sum, np.mean))
        if error > last_digit / 2 + round_off * abs(value):
            return False
        matches += 1
        # The centre of a design with few levels is its mean too.
        is_new = value > above.max() or (value not in above and len(set(above)) >= ENOUGH_ROWS)
        telling += bool(is_new)
    # With no name to go by, it takes a match that chance would not give.
    return matches > 0 if named else telling > 1 and start >= ENOUGH_ROWS


def _statistics(name: str) -> Statistics:
    word = name.strip(" .:：").lower()
    return next((found for names, found in _STATISTICS.items() if re.fullmatch(names, word)), ())
