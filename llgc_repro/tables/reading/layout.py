"""From the rows under a header to a table: without blank rows, comments, totals and margins."""

from collections.abc import Collection

import numpy as np

from llgc_repro.support.errors import InputError
from llgc_repro.tables.numerals import is_number
from llgc_repro.tables.reading.footer import find_footer, note_kept_totals
from llgc_repro.tables.reading.header import filled
from llgc_repro.tables.table import Table, listed


def tidy(table: Table, short: Collection[int] = ()) -> Table:
    """`short` has the numbers of a text file's rows that have too few cells to be data."""
    origin = table.origin
    asides = _comments(table) + _repeated_headers(table)
    origin.skipped += table.rows[asides].tolist()
    table = _without(table, _blank_rows(table) + asides)
    if not len(table):
        raise InputError("it has column names but no rows of data. Check the path.")

    footer = list(range(find_footer(table, short), len(table)))
    origin.skipped = sorted(origin.skipped + table.rows[footer].tolist())
    table = _without(table, footer)
    table.notes += note_kept_totals(table)
    if origin.skipped:
        table.notes.append(f"Skipped as not data: row {listed(origin.skipped, most=5)}.")

    origin.width = len(table.columns)
    origin.positions = [
        at for at, name in enumerate(table.header) if name or not table.columns[at].is_blank.all()
    ]
    table.header = [table.header[at] for at in origin.positions]
    table.columns = [table.columns[at] for at in origin.positions]
    return table


def _without(table: Table, rows: list[int]) -> Table:
    return table.take(np.delete(np.arange(len(table)), rows)) if rows else table


def _blank_rows(table: Table) -> list[int]:
    rows = np.flatnonzero(table.columns[0].is_blank)
    for column in table.columns[1:]:
        if len(rows):
            rows = rows[column.take(rows).is_blank]
    return rows.tolist()


def _comments(table: Table) -> list[int]:
    """The rows with only a cell like `# checked`. Beside just a label, that may be a tweet."""
    rows = table.columns[0].starting_with("# ") if len(table.columns) > 2 else []
    found = zip(rows, table.cells(rows), strict=True)
    return [row for row, cells in found if len(filled(cells)) == 1]


def _repeated_headers(table: Table) -> list[int]:
    """A repeat may lack the last names, if their columns were added later."""
    names = filled(table.header)
    if len(names) < 2 or is_number(names[-1]):
        return []
    rows = table.columns[table.header.index(names[0])].starting_with(names[0])
    found = zip(rows, map(filled, table.cells(rows)), strict=True)
    return [row for row, cells in found if len(cells) > 1 and cells == names[: len(cells)]]
