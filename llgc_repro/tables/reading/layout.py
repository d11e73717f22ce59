"""From the rows under a header to a table: without blank rows, comments, totals and margins."""

from collections.abc import Mapping

import numpy as np

from llgc_repro.errors import InputError
from llgc_repro.tables.numerals import is_number
from llgc_repro.tables.reading.footer import find_footer
from llgc_repro.tables.reading.header import filled
from llgc_repro.tables.table import Table, listed, uneven


def tidy(table: Table, ragged: Mapping[int, list[str]]) -> Table:
    """`ragged` has, by their row numbers, the cells of the rows that are not of the usual width."""
    width, origin = len(table.columns), table.origin
    blank = _blank_rows(table, ragged)
    asides = _comments(table, ragged) + _repeated_headers(table)
    origin.skipped += table.rows[asides].tolist()
    if blank or asides:
        table = table.take(np.delete(np.arange(len(table)), blank + asides))
    if not len(table):
        raise InputError("it has column names but no rows of data. Check the path.")

    end, doubts = find_footer(table, ragged)
    origin.skipped = sorted(origin.skipped + table.rows[end:].tolist())
    table.notes += doubts
    if end < len(table):
        table = table.take(np.arange(end))
    if origin.skipped:
        table.notes.append(f"Skipped as not data: row {listed(origin.skipped, most=5)}.")

    origin.width = width
    origin.positions = [
        at for at, name in enumerate(table.header) if name or not table.columns[at].is_blank.all()
    ]
    for row in np.flatnonzero(np.isin(table.rows, list(ragged))).tolist():
        cells = ragged[table.rows[row]]
        if filled(cells[width:]) or len(cells) < width - 1:
            raise uneven(table.where(row), len(cells), width)
        if len(cells) < width and width - 1 in origin.positions:
            table.short_row = table.short_row or table.where(row)
    table.header = [table.header[at] for at in origin.positions]
    table.columns = [table.columns[at] for at in origin.positions]
    return table


def _blank_rows(table: Table, ragged: Mapping[int, list[str]]) -> list[int]:
    rows = np.arange(len(table))
    for column in table.columns:
        rows = rows[column.take(rows).is_blank] if len(rows) else rows
    return [row for row in rows.tolist() if not filled(ragged.get(table.rows[row], []))]


def _comments(table: Table, ragged: Mapping[int, list[str]]) -> list[int]:
    """The rows that start with # and could not be data, as `#12` or a tweet could."""
    width, rows = len(table.columns), table.columns[0].starting_with("#")

    def is_comment(cells: list[str]) -> bool:
        if len(cells) < width - 1 or (cells[0].split()[0] == "#" and filled(cells[width:])):
            return True
        if table.origin.separator == " ":
            return cells[0] == "#" and 2 * sum(map(is_number, cells)) < len(cells) - 1
        alone = len(filled(cells)) == 1 and (width > 2 or len(cells) < width)
        return alone and cells[0].startswith("# ")

    found = zip(rows, table.cells(rows), strict=True)
    return [row for row, cells in found if is_comment(ragged.get(table.rows[row], cells))]


def _repeated_headers(table: Table) -> list[int]:
    """A repeat may lack the last names, if their columns were added later."""
    names = filled(table.header)
    if len(names) < 2 or is_number(names[-1]):
        return []
    first = next(at for at, name in enumerate(table.header) if name.strip())
    rows = table.columns[first].starting_with(table.header[first])
    found = zip(rows, map(filled, table.cells(rows)), strict=True)
    return [row for row, cells in found if len(cells) > 1 and cells == names[: len(cells)]]
