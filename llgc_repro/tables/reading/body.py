"""The rows under a header. Each is data, unless it is blank, a header again or a proven total."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache, partial

import numpy as np
import pyarrow.compute as pc

from llgc_repro.support.arrays import Floats, Integers
from llgc_repro.support.errors import InputError
from llgc_repro.tables.column import Column
from llgc_repro.tables.numerals import is_number, numbers_in
from llgc_repro.tables.reading.header import COLUMNS_CONSULTED, ENOUGH_ROWS, Cells, filled, words
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.table import Table, listed

_LAST_ROWS = 10  # where a total is looked for
_SUMS = r"(grand |sub)?totals?|sum|summe|gesamt|合计|总计"
_MEANS = r"mean|average|avg|mittelwert|moyenne|平均值?"
_NAMED_TOTAL = re.compile(rf"\b({_SUMS}|{_MEANS})\b", re.IGNORECASE)
_ROUND_OFF = 1e-3  # a spreadsheet adds its cells up before it rounds them for a CSV


def set_aside(table: Table, declared: Mapping[int, str]) -> Table:
    """The rows to fit, with the others in `left_out`, and without blank margins.

    `declared` says, by a row's number, what the reader already knows it to be.
    """
    blank = _blank_rows(table)
    reasons = dict.fromkeys(blank.tolist(), "blank")
    reasons |= dict.fromkeys(_repeated_headers(table), "the header again")
    for at in np.flatnonzero(np.isin(table.rows, list(declared))).tolist():
        reasons[at] = declared[table.rows[at]]
    is_data = np.ones(len(table), dtype=bool)
    is_data[list(reasons)] = False
    if not is_data.any():
        raise InputError("it has column names but no rows of data. Check the path.")
    numbers = cache(partial(_numbers, separator=table.origin.separator))
    last = np.flatnonzero(is_data)[-_LAST_ROWS:].tolist()
    for at, cells in zip(last, table.cells(last), strict=True):
        if _is_total(table.columns, cells, np.append(np.flatnonzero(is_data[:at]), at), numbers):
            is_data[at], reasons[at] = False, "a total"

    end = len(table)
    while reasons.get(end - 1) == "blank":  # below the table
        end -= 1
    aside = np.flatnonzero(~is_data[:end])
    _drop_margins(table)
    data = table if is_data.all() else table.take(np.flatnonzero(is_data))
    if len(aside):
        data.left_out = table.take(aside)
        by_interest = sorted(aside.tolist(), key=lambda at: reasons[at] == "blank")
        named = (f"{table.where(at)} ({reasons[at]})" for at in by_interest)
        data.notes.append(f"Left out of the fit: {listed(named, most=5)}.")
    data.notes += _note_unproven_totals(data)
    return data


def is_named_total(cell: str) -> bool:
    return bool(_NAMED_TOTAL.search(cell))


def _drop_margins(table: Table) -> None:
    used = [
        at for at, name in enumerate(table.header) if name or not table.columns[at].is_blank.all()
    ]
    table.origin.positions = used
    table.header = [table.header[at] for at in used]
    table.columns = [table.columns[at] for at in used]


def _blank_rows(table: Table) -> Integers:
    rows = np.flatnonzero(table.columns[0].is_blank)
    for column in table.columns[1:]:
        if len(rows):
            rows = rows[column.take(rows).is_blank]
    return rows


def _repeated_headers(table: Table) -> list[int]:
    """A repeat may lack the last names, if their columns were added later."""
    names = filled(table.header)
    if len(names) < 2:
        return []
    rows = _starting_with(table.columns[table.header.index(names[0])], names[0])
    found = zip(rows, map(filled, table.cells(rows)), strict=True)
    return [
        row
        for row, cells in found
        if len(cells) > 1 and cells == names[: len(cells)] and words(cells)
    ]


def _is_total(
    columns: list[Column], cells: Cells, rows: Integers, numbers: Callable[[Column], Floats]
) -> bool:
    """Whether the last of `rows`, which has these cells, holds the others' sums or their means."""
    names = words(cells)
    name = names[0].strip(" .:：").lower() if names else ""
    is_mean = bool(re.fullmatch(_MEANS, name))
    is_named = is_mean or bool(re.fullmatch(_SUMS, name))
    if len(names) > 1 and not is_named:
        return False
    matches = beyond_all = 0
    for column, cell in zip(columns[:COLUMNS_CONSULTED], cells, strict=False):
        if not is_number(cell):
            continue
        value, others = numbers(column)[rows[-1]], numbers(column)[rows[:-1]]
        others = others[np.isfinite(others)]
        if len(others) < 2 or not np.isfinite(value):
            continue
        last_digit = 10.0 ** int(Decimal(as_text(value)).as_tuple().exponent)
        error = abs(value - (others.mean() if is_mean else others.sum()))
        if error > last_digit / 2 + _ROUND_OFF * abs(value):
            return False
        matches += 1
        beyond_all += value > others.max()
    if not is_named:  # then it takes a match that chance would not give
        return beyond_all > 1 and len(rows) > ENOUGH_ROWS
    # A name that other rows have too, such as the grade `average`, is a value.
    return matches > 0 and columns[cells.index(names[0])].counts[names[0]] == 1


def _numbers(column: Column, separator: str) -> Floats:
    return numbers_in(column, "," if separator == ";" and column.holds(",") else ".")


def _note_unproven_totals(table: Table) -> list[str]:
    """Point to subtotals, and to last rows that are only called like a total."""
    column, last = table.columns[0], range(len(table))[-_LAST_ROWS:]
    rows = sorted({*_starting_with(column, "Subtotal"), *_starting_with(column, "Total"), *last})
    names = column.take(np.array(rows)).texts.to_pylist()
    kept = [
        f"{name!r} on {table.where(row)}"
        for row, name in zip(rows, names, strict=True)
        if _NAMED_TOTAL.fullmatch(name.strip(" :"))
        and ("total" in name.lower() or column.counts[name] == 1)
    ]
    return [f"Kept as data, though named like a total: {listed(kept, most=5)}."] if kept else []


def _starting_with(column: Column, prefix: str) -> list[int]:
    if not column.holds(prefix[0]):
        return []
    return pc.indices_nonzero(pc.starts_with(column.texts, prefix)).to_pylist()
