"""What a `Labeller` starts from: a table, its features, and the labels given so far."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.columns.encoder import Encoder
from llgc_repro.labelling.answers import Answer
from llgc_repro.labelling.identity import (
    Records,
    column_named,
)
from llgc_repro.labelling.other_tables import in_file, where
from llgc_repro.support.features import Features
from llgc_repro.tables.added import SUGGESTED, earlier_results
from llgc_repro.tables.classes import UNLABELLED, class_key, read_classes
from llgc_repro.tables.source import ColumnOptions, Source
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.table import Table, counted, uneven


@dataclass(eq=False)
class Inputs:
    """Rows are numbered through the table and then through `extras`, which only teach."""

    table: Table
    label_name: str
    label_column: int | None
    options: ColumnOptions
    match: Sequence[str] = ()
    features: Features = field(init=False)
    encoder: Encoder = field(init=False)
    links: sparse.csr_array | None = None
    given: dict[int, Hashable] = field(default_factory=dict)  # the class of each labelled row
    own_rows: frozenset[int] = frozenset()  # those whose label is in the table itself
    extras: list[Table] = field(default_factory=list)
    answers: dict[int, Answer] = field(default_factory=dict)  # what a file of answers should hold
    notes: list[str] = field(default_factory=list)

    @cached_property
    def records(self) -> Records:
        with in_file(self.table):
            return Records(self.table, self.label_name, self.options, self.match)

    @property
    def lacks_labels(self) -> bool:
        """Whether the table has no column for them, and no other file gave any."""
        return self.label_column is None and not self.given

    def where(self, row: int) -> str:
        return where(self.table, self.extras, row)

    def row_name(self, row: int) -> int | str:
        """Its number, or else its picture's path, or its place in another table."""
        has_number = row < len(self.table) and self.table.places is None
        return int(self.table.rows[row]) if has_number else self.where(row)


def known_class(wanted: Hashable, classes: Iterable[Hashable]) -> Hashable:
    """The class that `wanted` is or spells, as `Cat` does `cat`; failing that, `wanted` itself."""
    classes = list(classes)
    for spell in (as_text, lambda each: class_key(as_text(each))):
        for each in classes:
            if spell(each) == spell(wanted):
                return each
    return wanted


def read_given(
    table: Table, column: int | None, source: Source, *, exact: bool, has_gaps: bool
) -> tuple[dict[int, Hashable], list[str]]:
    """The class of each labelled row, and notes. A DataFrame's classes keep their type."""
    if table.short_row and column != len(table.columns) - 1:
        raise uneven(table.short_row, len(table.columns) - 1, len(table.columns))
    if column is None:
        return {}, []
    # In rows that were handed out to be filled in, whatever was typed is a class.
    unlabelled = source.unlabelled or (("?",) if was_handed_out(table) else ())
    classes, names, notes = read_classes(table, column, unlabelled, exact, partly_labelled=has_gaps)
    values: list[Any] = list(names)
    if table.rows[0] == 0:  # a file's rows count from 1
        cells = table.columns[column]
        for number, row in zip(*np.unique(classes, return_index=True), strict=True):
            value = cells.take(np.array([row])).values[0]
            if number != UNLABELLED and not isinstance(value, str):
                values[number] = value
    rows = np.flatnonzero(classes != UNLABELLED).tolist()
    return {row: values[each] for row, each in zip(rows, classes[rows], strict=True)}, notes


def note_on_guesses(table: Table, label: str) -> list[str]:
    """A note for whoever has typed over the guesses of an earlier run."""
    for index in earlier_results(table, column_named(table, label))[:1]:
        return [
            f"{table.names[index]!r} in {table.name} is an earlier guess, and is not read: a "
            f"correction belongs in {label!r}."
        ]
    return []


def was_handed_out(table: Table) -> bool:
    return column_named(table, SUGGESTED) is not None


def count_labels(given: Mapping[int, Hashable]) -> str:
    return f"{counted(len(given), 'label')} of {counted(len(set(given.values())), 'class')}"
