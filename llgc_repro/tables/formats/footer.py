"""Find the totals and notes below a table, without taking a row of data for one."""

import re
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from typing import Any

import numpy as np

from llgc_repro.arrays import Floats
from llgc_repro.tables.formats.header import COLUMNS_CONSULTED, ENOUGH_ROWS, filled
from llgc_repro.tables.numerals import LARGEST, decimal_mark, is_missing, is_number, parse
from llgc_repro.tables.table import JOINT, Table

Statistic = Callable[[Floats], Any]

FOOTER_ROWS = 10
_CELLS_CONSULTED = 1_000
_STATISTICS: dict[str, Statistic] = {
    r"(grand |sub)?totals?|sum|summe|gesamt|合计|总计": np.sum,
    r"mean|average|avg|mittelwert|平均值?": np.mean,
    r"median": np.median,
    r"sd|std?\.? ?(dev)?|standard deviation": np.std,
    r"var|variance": np.var,
    r"min|minimum": np.min,
    r"max|maximum": np.max,
    r"count": len,
}
_REMARK = re.compile(r"[*†]|[\w ]+(: |：)")


class Footer:
    """The last rows of a table. `tail` has each with the cells that the file gave it."""

    def __init__(self, table: Table, tail: Collection[list[str]]) -> None:
        self.table = table
        self.rows = dict(enumerate(tail, len(table) - len(tail)))
        self._numbers: dict[int, Floats] = {}

    def start(self) -> int:
        """The first row from which on there are only totals and notes."""
        for start in filter(None, self.rows):
            rest = range(start, len(self.table))
            if all(self._is_note(row, start) or self._is_summary(row, start) for row in rest):
                return start
        return len(self.table)

    def doubts(self, start: int) -> list[str]:
        """A note, if the last row of data is called like a total."""
        last = start - 1
        return [
            f"Kept {self.table.where(last)} as data: it says {self.rows[last][at].strip()!r}, but "
            "its numbers do not sum up the rows above."
            for at, _ in (self._names(last, last) if last in self.rows else [])
        ][:1]

    def _is_note(self, row: int, start: int) -> bool:
        """Whether a row is a remark, as opposed to one that has only its name or its label."""
        cells, width = self.rows[row], len(self.table.header)
        text, *others = filled(cells)
        if width <= 2 or is_number(text) or is_missing(text):
            return False
        short = bool(self.table.separator) and len(cells) < width - 1
        if others:
            return short and (" " in text or bool(self._names(row, start)))
        spacing = np.diff(self.table.lines[max(row - 2, 0) : row + 1])
        if short or row > start or spacing[-1] > spacing[0] or self._names(row, start):
            return True
        column = [cell.strip() for cell in cells].index(text)
        texts = self.table.text(column).split(JOINT) if column < width else []
        above = filled(texts[:start][-_CELLS_CONSULTED:])
        if all(map(is_number, above)):
            return " " in text
        wordier = len(text.split()) > max(len(cell.split()) for cell in above) + 1
        return wordier or bool(_REMARK.match(text) and not any(map(_REMARK.match, above)))

    def _is_summary(self, row: int, start: int) -> bool:
        """Whether a row's numbers sum up the rows above `start`. A name alone may be a category."""
        for column, statistic in self._names(row, start):
            among_numbers = np.isfinite(self._column(column)[:start]).mean() > 0.5
            matches = [_is_about(*pair, statistic) for pair in self._pairs(row, start)]
            if among_numbers or sum(matches) * 2 > len(matches):
                return True
        # With no name to go by, it takes a match that chance would not give.
        return start >= ENOUGH_ROWS and any(
            all(_is_exactly(*pair, statistic) for pair in self._pairs(row, start))
            and sum(value not in above for value, above in self._pairs(row, start)) > 1
            for statistic in (np.sum, np.mean)
        )

    def _names(self, row: int, start: int) -> list[tuple[int, Statistic]]:
        """The columns where a row names a statistic, as no row above `start` does."""
        return [
            (column, statistic)
            for column, cell in enumerate(self.rows[row][: len(self.table.header)])
            for names, statistic in _STATISTICS.items()
            if (column < COLUMNS_CONSULTED or column == len(self.table.header) - 1)
            and re.fullmatch(names, cell.strip(" .:："), re.IGNORECASE)
            and self.table.text(column).split(JOINT).index(cell) >= start
        ]

    def _pairs(self, row: int, start: int) -> Iterator[tuple[float, Floats]]:
        """Each of a row's numbers and those above it, lazily: one mismatch often settles it."""
        for column, cell in enumerate(self.rows[row][: len(self.table.header)][:COLUMNS_CONSULTED]):
            if is_number(cell):
                value, above = self._column(column)[row], self._column(column)[:start]
                above = above[np.abs(above) < LARGEST]
                if len(above) and abs(value) < LARGEST:
                    yield value, above

    def _column(self, column: int) -> Floats:
        if column not in self._numbers:
            text, usual = self.table.text(column), "," if self.table.separator == ";" else "."
            self._numbers[column] = parse(text, decimal_mark(text)[0] or usual)
        return self._numbers[column]


def _is_about(value: float, above: Floats, statistic: Statistic) -> bool:
    """A value outside the column's range passes too, since a typed total goes out of date."""
    near = abs(value - statistic(above)) <= 0.1 * above.std()
    return bool(near or not above.min() <= value <= above.max())


def _is_exactly(value: float, above: Floats, statistic: Statistic) -> bool:
    rounding = 0.5 * 10.0 ** int(Decimal(str(value)).as_tuple().exponent)
    slack = min(rounding, 0.02 * above.std()) + 1e-12 * abs(value)
    return bool(abs(value - statistic(above)) <= slack)
