"""Rows on the screen: one whole for `label --ask`, and a list of them for `suggest`."""

import shutil
import textwrap
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import ImageOps
from rich.color import Color
from rich.console import Console
from rich.style import Style
from rich.text import Text
from typer import echo

from llgc_repro.cli.terminal import say
from llgc_repro.columns.images import picture_files
from llgc_repro.labelling.identity import LINE, ROW, column_named
from llgc_repro.labelling.inputs import Inputs
from llgc_repro.labelling.labeller import Labeller
from llgc_repro.support.arrays import Integers
from llgc_repro.support.errors import InputError
from llgc_repro.support.plain_text import aligned, shortened
from llgc_repro.tables.added import KEY, SUGGESTED
from llgc_repro.tables.pictures import open_picture
from llgc_repro.tables.writing.plain_files import csv_text

_MOST_CELLS = 48  # of a row that is shown whole
_OF_EACH_KIND = 12  # of a wider one: words, numbers that part the classes, and unusual ones
_UNUSUAL = 2  # standard deviations
_LONGEST_NAME, _LONGEST_CELL = 28, 24
_MOST_LINES, _GAP = 14, 2
_LINES_FOR_THE_QUESTION, _FEWEST_LINES = 8, 12


class RowView:
    """A row's picture, its texts whole, and the cells that matter, in the table's order."""

    def __init__(self, labeller: Labeller) -> None:
        inputs = labeller.inputs
        self.labeller, self.table, self.roles = labeller, inputs.records.table, inputs.encoder.roles
        self.pictures = picture_files(inputs.table, self.roles)

    def show(self, row: int, *, whole: bool = False) -> None:
        if self.pictures:
            show_picture(self.pictures[row])
        names, entries = self.table.names, []
        is_cut = len(names) > _MOST_CELLS and not whole
        shown = self._telling_columns(row) if is_cut else list(range(len(names)))
        for index, cell in zip(shown, self.table.with_columns(shown).cells([row])[0], strict=True):
            if self.table.columns[index].vectors is not None:
                cell = shortened(cell, _LONGEST_CELL)
            if is_cut and index in self._scores and abs(self._scores[index][row]) >= _UNUSUAL:
                cell += " (high)" if self._scores[index][row] > 0 else " (low)"
            entries.append(f"{shortened(names[index], _LONGEST_NAME)}: {cell}")
        say(_laid_out(entries, shutil.get_terminal_size().columns))
        if is_cut:
            say(f"  These are {len(shown)} of {len(names):,} columns. Type ? to see all.")

    def _telling_columns(self, row: int) -> list[int]:
        """The ID, every text, some other words, and numbers that part the classes or stand out."""
        names, id_column = self.table.names, self.labeller.inputs.records.id_column
        ids = [] if id_column is None else [id_column]
        words = [at for at, column in enumerate(self.table.columns) if column.numbers is None]
        texts = [at for at in words if self.roles.get(names[at]) == "text"]
        given = self.labeller.labels
        by_class = self._scores.loc[list(given)].groupby(np.array(list(map(str, given.values()))))
        between_classes = by_class.sum().pow(2).div(by_class.size(), axis="index").sum()
        mattered = between_classes.nlargest(_OF_EACH_KIND if by_class.ngroups > 1 else 0).index
        unusual = self._scores.iloc[row].abs().nlargest(2 * _OF_EACH_KIND - len(mattered)).index
        return sorted({*ids, *texts, *words[:_OF_EACH_KIND], *mattered, *unusual})

    @cached_property
    def _scores(self) -> pd.DataFrame:
        """The standard scores of the features that are numbers, by their columns' places."""
        features = {
            index: self.table.columns[index].numbers
            for index, name in enumerate(self.table.names)
            if name in self.roles or not self.roles  # a bare matrix has no roles
        }
        numbers = pd.DataFrame(features, index=range(len(self.table)), dtype=float)
        return ((numbers - numbers.mean()) / numbers.std()).fillna(0)


def list_rows(inputs: Inputs, chosen: Integers, *, as_csv: bool) -> None:
    shown = inputs.records.table.take(chosen)
    places = {ROW if column_named(shown, ROW) is None else SUGGESTED: shown.rows}
    # A program that reads the list gets the same columns whichever rows are in it.
    if shown.lines is not None and (as_csv or (shown.lines != shown.rows).any()):
        places[LINE] = shown.lines
    names = [*places, *shown.names]
    rows = [
        [*(str(numbers[row]) for numbers in places.values()), *cells]
        for row, cells in enumerate(shown.cells(range(len(shown))))
    ]
    if as_csv:
        label = [] if inputs.label_column is None else [inputs.label_name]
        for cells, key in zip(rows, inputs.records.keys(chosen), strict=True):
            cells += [key] + [""] * len(label)
        echo(csv_text([*names, KEY, *label], rows).encode(errors="replace"), nl=False)
    else:
        say(f"\nLabel these next, the most useful first:\n{_fitted_to_screen([names, *rows])}")


def _fitted_to_screen(rows: list[list[str]]) -> str:
    """As many columns as there is room for. Long texts share any room that is left."""
    lengths = np.array([max(map(len, column)) for column in zip(*rows, strict=True)])
    room = shutil.get_terminal_size().columns - np.cumsum(lengths.clip(max=_LONGEST_CELL) + _GAP)
    shown = max(int(np.sum(room >= 0)), 1)
    widest = _LONGEST_CELL + max(room[shown - 1], 0) // max(sum(lengths[:shown] > _LONGEST_CELL), 1)
    table = aligned([[shortened(cell, widest) for cell in row[:shown]] for row in rows], shown)
    hidden = len(lengths) - shown
    return f"{table}\nColumns not shown: {hidden}. --out FILE writes them all." if hidden else table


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


def show_picture(file: Path) -> None:
    """In coloured half blocks, which any terminal has, and as a link to see it in full."""
    console = Console()
    lines = max(console.height - _LINES_FOR_THE_QUESTION, _FEWEST_LINES)
    try:
        picture = open_picture(file, 2 * lines)
    except InputError as fault:
        console.print(f"  The picture cannot be shown: {fault}.")
        return
    if console.color_system and not console.no_color:
        pixels = np.asarray(ImageOps.contain(picture, (console.width - 2, 2 * lines))).tolist()
        for upper, lower in zip(pixels[::2], pixels[1::2], strict=False):
            line = Text("  ")
            for top, bottom in zip(upper, lower, strict=True):
                colours = Style(color=Color.from_rgb(*top), bgcolor=Color.from_rgb(*bottom))
                line.append("▀", colours)
            console.print(line)
    link = file.as_uri()
    console.print(Text.assemble("  ", (link, Style(link=link))), soft_wrap=True)
