"""Find the totals and notes below a table, without taking a row of data for one."""

import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from llgc_repro.arrays import Floats
from llgc_repro.tables.formats.header import COLUMNS_CONSULTED, ENOUGH_ROWS, filled
from llgc_repro.tables.numerals import LARGEST, NumberFormat, is_number
from llgc_repro.tables.spelling import as_text, is_missing
from llgc_repro.tables.table import Table

Statistic = Callable[[Floats], Any]

_FOOTER_ROWS = 10
_STATISTICS: dict[str, tuple[Statistic, ...]] = {
    r"(grand |sub)?totals?|sum|summe|gesamt|合计|总计": (np.sum, np.mean, len),
    r"mean|average|avg|mittelwert|平均值?": (np.mean,),
    r"median": (np.median,),
    r"sd|std?\.? ?(dev)?|standard deviation": (np.std, partial(np.std, ddof=1)),
    r"var|variance": (np.var, partial(np.var, ddof=1)),
    r"min|minimum": (np.min,),
    r"max|maximum": (np.max,),
    r"count": (len,),
}
_REMARK = re.compile(r"[*†]|[\w ]+(: |：)")
_ROUND_OFF = 1e-9
_COARSEST_ROUNDING = 0.02  # of a column's standard deviation, in a row with no telling name


class Footer:
    def __init__(self, table: Table, ragged: Mapping[int, list[str]]) -> None:
        self.table = table
        last = range(max(2, len(table) - _FOOTER_ROWS), len(table))
        found = zip(last, table.cells(last), strict=True)
        self.rows = {row: ragged.get(table.rows[row], cells) for row, cells in found}
        self._numbers: dict[int, Floats] = {}

    def start(self) -> int:
        """The first row from which on there are only totals and notes."""
        for start in self.rows:
            rest = range(start, len(self.table))
            if all(self._is_note(row, start) or self._is_total(row, start) for row in rest):
                return start
        return len(self.table)

    def doubts(self, start: int) -> list[str]:
        """A note, if the last row of data is called like a total."""
        named = [cell for cell in self.rows.get(start - 1, [])[:1] if _statistics(cell)]
        return [
            f"Kept {self.table.where(start - 1)} as data: it says {name.strip()!r}, but its "
            "numbers are not that of the rows above."
            for name in named
        ]

    def _is_note(self, row: int, start: int) -> bool:
        """Whether a row is a remark, as opposed to one that has only its name or its label."""
        cells, width = self.rows[row], len(self.table.columns)
        text, *others = filled(cells)
        if width <= 2 or is_number(text) or is_missing(text):
            return False
        if len(cells) < width - 1:
            return not others or row > start or (" " in text and not any(map(is_number, others)))
        column = [cell.strip() for cell in cells].index(text)
        if others or column >= width:
            return False
        above = filled(self.table.columns[column].take(np.arange(start)).levels[0])
        if np.sum in _statistics(text) and text not in above:
            return True
        if all(is_number(cell) or is_missing(cell) for cell in above):
            return " " in text or bool(above and _statistics(text))
        wordier = len(text.split()) > 2 * max(len(cell.split()) for cell in above)
        return wordier or bool(_REMARK.match(text) and not any(map(_REMARK.match, above)))

    def _is_total(self, row: int, start: int) -> bool:
        """Whether a row has a name at most, and numbers that all sum up the rows above `start`."""
        words = [cell for cell in self.rows[row] if not is_missing(cell) and not is_number(cell)]
        named = _statistics(words[0]) if words else ()
        if len(words) > 1 and np.sum not in named:
            return False
        if named:
            return self._matches(row, start, named, strictly=False) > 0
        # With no name to go by, it takes a match that chance would not give.
        return start >= ENOUGH_ROWS and any(
            self._matches(row, start, (statistic,), strictly=True) > 1
            for statistic in (np.sum, np.mean)
        )

    def _matches(
        self, row: int, start: int, statistics: tuple[Statistic, ...], *, strictly: bool
    ) -> int:
        """How many of a row's numbers are one of `statistics`, as rounded; 0 if any is not."""
        count = 0
        for value, above in self._pairs(row, start):
            last_digit = int(Decimal(as_text(value)).as_tuple().exponent)
            slack = 10.0**last_digit / 2
            if strictly:
                slack = min(slack, _COARSEST_ROUNDING * above.std())
            error = min(abs(value - statistic(above)) for statistic in statistics)
            if error > slack + _ROUND_OFF * abs(value):
                return 0
            count += not strictly or value not in above
        return count

    def _pairs(self, row: int, start: int) -> Iterator[tuple[float, Floats]]:
        """Each of a row's numbers and those above it, lazily: one mismatch settles it."""
        form = NumberFormat("," if self.table.origin.separator == ";" else ".")
        for at, cell in enumerate(
            self.rows[row][: min(len(self.table.columns), COLUMNS_CONSULTED)]
        ):
            if is_number(cell):
                if at not in self._numbers:
                    column = self.table.columns[at]
                    plain = column.numbers
                    self._numbers[at] = form.parse(column)[0] if plain is None else plain
                value, above = float(self._numbers[at][row]), self._numbers[at][:start]
                above = above[np.abs(above) < LARGEST]
                if len(above) > 1 and abs(value) < LARGEST:
                    yield value, above


def _statistics(name: str) -> tuple[Statistic, ...]:
    word = name.strip(" .:：").lower()
    return next((found for names, found in _STATISTICS.items() if re.fullmatch(names, word)), ())
