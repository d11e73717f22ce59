"""How `label --ask` shows a row: its picture, its texts whole, and the cells that matter."""

import shutil
import textwrap
from collections.abc import Iterable
from functools import cached_property
from math import ceil

import numpy as np

from llgc_repro.cli.picture import show_picture
from llgc_repro.cli.terminal import say
from llgc_repro.columns.images import picture_files
from llgc_repro.labelling.labeller import Labeller
from llgc_repro.support.plain_text import aligned, shortened

_MOST_CELLS = 48  # of a row that is shown whole
_OF_EACH_KIND = 12  # of a wider one: words, columns that mattered, and unusual numbers
_UNUSUAL = 2  # standard deviations
_LONGEST_NAME, _LONGEST_SHORT_CELL = 28, 24
_ROWS_IN_ONE_COLUMN, _MOST_COLUMNS = 12, 8


class RowView:
    def __init__(self, labeller: Labeller) -> None:
        inputs = labeller.inputs
        self.labeller, self.records, self.table = labeller, inputs.records, inputs.records.table
        self.pictures = picture_files(inputs.table, inputs.encoder.roles)

    def show(self, row: int, *, whole: bool = False) -> None:
        """Cells always come in the table's order."""
        if self.pictures:
            show_picture(self.pictures[row])
        names, columns = self.table.names, self.table.columns
        marks = dict.fromkeys(range(len(names)), "")
        if len(names) > _MOST_CELLS and not whole:
            marks = self._telling(row)
        entries = []
        for index in sorted(marks):
            cell = columns[index].take(np.array([row])).texts[0].as_py()
            if columns[index].vectors is not None:
                cell = shortened(cell, _LONGEST_SHORT_CELL)
            entries.append((shortened(names[index], _LONGEST_NAME), cell + marks[index]))
        say(_laid_out(entries, shutil.get_terminal_size().columns))
        if len(marks) < len(names):
            say(f"  These are {len(marks)} of {len(names):,} columns. Type ? to see all.")

    def _telling(self, row: int) -> dict[int, str]:
        """The columns to show of a wide row, each with a remark on its cell."""
        places = {name: index for index, name in enumerate(self.table.names)}
        mattered = [places[name] for name in self.labeller.importances if name in places]
        marks = dict.fromkeys([*self._naming_columns, *mattered[:_OF_EACH_KIND]], "")
        scores = {
            index: np.nan_to_num((numbers[row] - mean) / deviation)
            for index, (numbers, mean, deviation) in self._spreads.items()
        }
        unusual = sorted(scores, key=lambda index: -abs(scores[index]))[:_OF_EACH_KIND]
        for index in [*marks, *unusual]:
            score = scores.get(index, 0)
            marks[index] = "" if abs(score) < _UNUSUAL else " (high)" if score > 0 else " (low)"
        return marks

    @cached_property
    def _naming_columns(self) -> list[int]:
        """The ID, every text, and the first few other columns of words."""
        roles, names = self.labeller.inputs.encoder.roles, self.table.names
        words = [at for at, column in enumerate(self.table.columns) if column.numbers is None]
        texts = [at for at in words if roles.get(names[at]) == "text"]
        ids = [] if self.records.id_column is None else [self.records.id_column]
        return [*ids, *texts, *words[:_OF_EACH_KIND]]

    @cached_property
    def _spreads(self) -> dict[int, tuple[np.ndarray, float, float]]:
        """The values, mean and standard deviation of each feature that is a number and varies."""
        roles, spreads = self.labeller.inputs.encoder.roles, {}
        for index, name in enumerate(self.table.names):
            numbers = self.table.columns[index].numbers if name in roles or not roles else None
            known = np.array([]) if numbers is None else numbers[np.isfinite(numbers)]
            if numbers is not None and len(known) and known.std():
                spreads[index] = numbers, known.mean(), known.std()
        return spreads


def _laid_out(entries: Iterable[tuple[str, str]], width: int) -> str:
    """Short cells side by side, and below them long texts, with their paragraphs."""
    short, lines = [], []
    for name, cell in entries:
        if len(cell) <= _LONGEST_SHORT_CELL:
            short.append(f"{name}: {cell}")
            continue
        wrapper = textwrap.TextWrapper(width, "  ", "    ", break_on_hyphens=False)
        for paragraph in f"{name}: {cell}".splitlines():
            lines += wrapper.wrap(paragraph)
            wrapper.initial_indent = wrapper.subsequent_indent
    return "\n".join([_in_columns(short, width), *lines] if short else lines)


def _in_columns(entries: list[str], width: int) -> str:
    """In as many columns as it takes to be short, or else as there is room for."""
    most = min(ceil(len(entries) / _ROWS_IN_ONE_COLUMN), _MOST_COLUMNS)
    for count in range(most, 0, -1):
        height = ceil(len(entries) / count)
        padded = entries + [""] * (height * count - len(entries))
        text = aligned([padded[top::height] for top in range(height)], count)
        if max(map(len, text.split("\n"))) <= width:
            break
    return text
