"""Settle the decimal mark of each column of a table."""

from llgc_repro.errors import InputError
from llgc_repro.tables.numerals import decimal_mark
from llgc_repro.tables.source import Source, option
from llgc_repro.tables.table import JOINT, Table


def decimal_marks(
    table: Table, source: Source, columns: list[int], needed: set[int]
) -> dict[int, str]:
    """The mark that each column shows; for one like 1,234 the mark that the others agree on.

    A column that stays in doubt is left out, unless it is `needed`.
    """
    written = [index for index in columns if isinstance(table.columns[index], list)]
    found = {index: decimal_mark(table.text(index)) for index in written}
    shown = {source.decimal} if source.decimal else {mark for mark, _ in found.values() if mark}
    points_are_usual = "," not in shown and table.separator != ";"
    marks = {}
    for index, (mark, doubtful) in found.items():
        if doubtful and table.stored and doubtful in _stored_numbers(table, index):
            marks[index] = "."
        elif mark or not doubtful:
            marks[index] = mark or source.decimal or "."
        elif len(shown) == 1:
            (marks[index],) = shown
        elif "." in doubtful and points_are_usual:
            marks[index] = "."
        elif index in needed:
            row = [cell.strip() for cell in table.text(index).split(JOINT)].index(doubtful)
            raise InputError(
                f"column {table.name(index)!r} has {doubtful!r} on {table.where(row)}, whose mark "
                "could set off decimals or thousands. Give the decimal mark, '.' or ',', with "
                f"{option('decimal', 'MARK')}."
            )
    return marks


def _stored_numbers(table: Table, index: int) -> set[str]:
    """A workbook's 1.234 is known not to be 1234."""
    return {str(value) for value in table.stored[index] if isinstance(value, float)}
