"""How `label --ask` shows a row: its picture, its texts whole, and the cells that matter."""

import shutil
import textwrap
from collections.abc import Iterator
from functools import cached_property
from heapq import nlargest
from itertools import groupby

import numpy as np

from llgc_repro.cli.picture import show_picture
from llgc_repro.cli.terminal import say
from llgc_repro.columns.images import picture_files
from llgc_repro.labelling.identity import CHECKSUM
from llgc_repro.labelling.labeller import Labeller
from llgc_repro.support.plain_text import aligned, shortened

_MOST_CELLS = 48  # of a row that is shown whole
_OF_EACH_KIND = 12  # of a wider one: words, numbers that part the classes, and unusual ones
_UNUSUAL = 2  # standard deviations
_LONGEST_NAME, _LONGEST_VECTOR = 28, 24
_MOST_LINES, _GAP = 14, 2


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
        marks = {index: "" for index, name in enumerate(names) if name != CHECKSUM}
        if is_cut := len(names) > _MOST_CELLS and not whole:
            marks = self._telling(row)
        entries = []
        for index in sorted(marks):
            cell = columns[index].take(np.array([row])).texts[0].as_py()
            if columns[index].vectors is not None:
                cell = shortened(cell, _LONGEST_VECTOR)
            entries.append(f"{shortened(names[index], _LONGEST_NAME)}: {cell}{marks[index]}")
        say(_laid_out(entries, shutil.get_terminal_size().columns))
        if is_cut:
            say(f"  These are {len(marks)} of {len(names):,} columns. Type ? to see all.")

    def _telling(self, row: int) -> dict[int, str]:
        """The columns to show of a wide row, each with a remark on its cell."""
        given = self.labeller.labels
        numbers = {each: number for number, each in enumerate(self.labeller.classes)}
        classes = np.array([numbers[each] for each in given.values()], dtype=int)
        rows, sizes = np.array([*given, row]), np.bincount(classes).clip(min=1)
        scores, between_classes = {}, {}
        for index, (values, mean, deviation) in self._spreads.items():
            *known, scores[index] = np.nan_to_num((values[rows] - mean) / deviation)
            between_classes[index] = np.sum(np.bincount(classes, known) ** 2 / sizes)
        count = _OF_EACH_KIND if len(numbers) > 1 else 0
        mattered = nlargest(count, scores, key=between_classes.__getitem__)
        unusual = nlargest(2 * _OF_EACH_KIND - count, scores, key=lambda index: abs(scores[index]))
        return {
            index: _remark(scores.get(index, 0))
            for index in [*self._naming_columns, *mattered, *unusual]
        }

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


def _remark(score: float) -> str:
    return "" if abs(score) < _UNUSUAL else " (high)" if score > 0 else " (low)"


def _laid_out(entries: list[str], width: int) -> str:
    """In the order given: a line each or, if they are many, the short ones side by side."""
    lines, are_many = [], len(entries) > _MOST_LINES
    for is_short, group in groupby(entries, lambda entry: 2 * (len(entry) + _GAP) <= width):
        run = list(group)
        if is_short and are_many:
            count = width // (max(map(len, run)) + _GAP)
            run += [""] * (-len(run) % count)
            lines.append(aligned([run[at : at + count] for at in range(0, len(run), count)], count))
        else:
            lines += [line for entry in run for line in _wrapped(entry, width)]
    return "\n".join(lines)


def _wrapped(text: str, width: int) -> Iterator[str]:
    """With its paragraphs."""
    wrapper = textwrap.TextWrapper(width, "  ", "    ", break_on_hyphens=False)
    for paragraph in text.splitlines():
        yield from wrapper.wrap(paragraph)
        wrapper.initial_indent = wrapper.subsequent_indent
