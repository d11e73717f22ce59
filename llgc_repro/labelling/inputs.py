"""Gather what a `Labeller` starts from: a table's features, and the labels from every source."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from llgc_repro.arrays import Integers
from llgc_repro.errors import InputError, at
from llgc_repro.features import Features
from llgc_repro.labelling.matching import NO_MATCH, ROW, column_named, match_rows, pair_columns
from llgc_repro.labelling.other_tables import ExtraRows, column_to_fill, stack, where
from llgc_repro.tables.added import EXPLANATIONS, RESULTS, SUGGESTED, earlier_results
from llgc_repro.tables.classes import UNLABELLED, class_key, find_label, read_classes
from llgc_repro.tables.encoder import Encoder, fit_encoder
from llgc_repro.tables.source import ColumnOptions, Source, option
from llgc_repro.tables.spelling import as_text, name_key
from llgc_repro.tables.table import Table, counted, listed, uneven

NEW_LABEL_COLUMN = "label"
_MOSTLY_BLANK = 0.75
_FEW_CLASSES = 20
_ALMOST_THE_SAME_NAME = 0.8


@dataclass(eq=False)
class Inputs:
    """Rows are numbered through the table and then through `extras`, which only teach."""

    table: Table
    label_name: str
    label_column: int | None
    features: Features = field(init=False)
    encoder: Encoder = field(init=False)
    given: dict[int, Hashable] = field(default_factory=dict)  # the class of each labelled row
    own_rows: frozenset[int] = frozenset()  # those whose label is in the table itself
    extras: list[ExtraRows] = field(default_factory=list)
    shared_rows: set[int] = field(default_factory=set)  # those that another table has too
    skipped: set[int] = field(default_factory=set)  # in an earlier `--ask`
    notes: list[str] = field(default_factory=list)

    def where(self, row: int) -> str:
        return where(self.table, self.extras, row)

    def to_show(self, rows: Sequence[int] | Integers) -> Table:
        """Some rows for a person to label, without an earlier run's guesses, which would lead."""
        table = self.table.take(np.asarray(rows, dtype=int))
        hidden = {self.label_column, column_named(table, SUGGESTED), *earlier_results(table)}
        kept = [index for index in range(len(table.columns)) if index not in hidden]
        header, columns = [table.header[at] for at in kept], [table.columns[at] for at in kept]
        return replace(table, header=header, columns=columns).in_columns()

    def row_name(self, row: int) -> int | str:
        """Its number as the user knows it, or its place in words if it is in another table."""
        return int(self.table.rows[row]) if row < len(self.table) else self.where(row)


def gather(
    table: Table,
    source: Source,
    others: Sequence[Table] = (),
    answers: Table | None = None,
    *,
    may_start: bool = False,
) -> Inputs:
    """With `may_start`, the column of labels need not exist yet."""
    name, column = _find_labels(table, source, others, answers, may_start)
    inputs = Inputs(table, name, column)
    with in_file(table):
        exact = column is not None and column in map(table.find, source.keep)
        own, notes = _read_given(table, column, source, exact=exact, has_gaps=True)
    inputs.given, inputs.own_rows = own, frozenset(own)
    labels = "no column of labels" if column is None else f"{_count(own)} in {name!r}"
    taken = [answers] if answers and column_named(answers, name) is not None else []
    for other in (*taken, *others):
        with in_file(other):
            _take_labels(inputs, other, source, is_answers=other is answers)
    with in_file(table):
        notes = table.notes + _encode(inputs, source) + notes
    width = counted(len(inputs.encoder.parts) or inputs.features.shape[1], "feature column")
    read = f"Read {counted(len(table), 'row')} from {table.name}: {width}, {labels}."
    inputs.notes = list(filter(None, [read, " ".join(notes), *inputs.notes]))
    return inputs


def without_labels(table: Table, options: ColumnOptions) -> Inputs:
    """For a table whose labels come separately, so that any column may be a feature."""
    inputs = Inputs(table, NEW_LABEL_COLUMN, None)
    inputs.encoder, inputs.features, inputs.notes = fit_encoder(table, options)
    return inputs


def in_file(table: Table) -> AbstractContextManager[None]:
    """Put the table's name before the message of an `InputError`."""
    return at(table.path or table.name)


def known_class(wanted: Hashable, classes: Iterable[Hashable]) -> Hashable:
    """The class that `wanted` is or spells, as `Cat` does `cat`; failing that, `wanted` itself."""
    classes = list(classes)
    for spell in (as_text, lambda each: class_key(as_text(each))):
        for each in classes:
            if spell(each) == spell(wanted):
                return each
    return wanted


def refuse_unnamed_labels(inputs: Inputs, source: Source) -> None:
    """A column with only a few values is probably labels, which must not count as a feature."""
    table = inputs.table
    if inputs.label_column is not None or inputs.given or source.label:
        return
    settled = set(map(table.find, (*source.drop, *source.keep, *source.categorical, *source.text)))
    for index, column in enumerate(table.columns):
        blank = sum(column.counts.get(marker, 0) for marker in ("", "?")) / len(table)
        if index not in settled and _MOSTLY_BLANK <= blank < 1:
            raise InputError(
                f"column {table.names[index]!r} is mostly blank. If it holds the labels, name it "
                "with --label; if not, with --keep or --drop. To start a column, give --label NAME."
            )


def _find_labels(
    table: Table, source: Source, others: Sequence[Table], answers: Table | None, may_start: bool
) -> tuple[str, int | None]:
    """The name of the column of labels, and its place in the table if it has one there."""
    wanted, teachers = table.label or source.label, [*others, answers] if answers else others
    if not wanted:
        return _usual_labels(table, source, teachers, is_needed=bool(others))
    if column_named(table, wanted) is not None:
        holder = table
    elif wanted.removeprefix("-").isdecimal():
        # Next month's file may have no such column, so a number counts those of last month's.
        holder = next((each for each in others if column_to_fill(each) is None), table)
    else:
        holders = [each for each in teachers if column_named(each, wanted) is not None]
        is_slip = get_close_matches(wanted, table.names, 1, _ALMOST_THE_SAME_NAME)
        if may_start and not holders and not is_slip:
            if name_key(wanted) in map(name_key, (*RESULTS, *EXPLANATIONS, SUGGESTED)):
                raise InputError(f"{wanted!r} is the name of an added column. Use another --label.")
            return wanted, None
        holder = [*holders, *others, table][0]
    with in_file(holder):
        index = holder.find(wanted)
    name = holder.names[index]
    return name, index if holder is table else column_named(table, name)


def _usual_labels(
    table: Table, source: Source, teachers: Sequence[Table], *, is_needed: bool
) -> tuple[str, int | None]:
    with in_file(table):
        column = find_label(table, source)
    if column is not None:
        return table.names[column], column
    for other in teachers:
        with in_file(other):
            theirs = column_to_fill(other) or find_label(other, Source(path="-"))
        if theirs is not None:
            return other.names[theirs], column_named(table, other.names[theirs])
    if is_needed:
        raise InputError(f"say which column of {teachers[0].name} holds the labels, with --label.")
    # A column that --drop has set aside may have the usual name.
    is_taken = column_named(table, NEW_LABEL_COLUMN) is not None
    return f"new_{NEW_LABEL_COLUMN}" if is_taken else NEW_LABEL_COLUMN, None


def _read_given(
    table: Table, column: int | None, source: Source, *, exact: bool, has_gaps: bool
) -> tuple[dict[int, Hashable], list[str]]:
    """The class of each labelled row, and notes. A DataFrame's classes keep their type."""
    if table.short_row and column != len(table.columns) - 1:
        raise uneven(table.short_row, len(table.columns) - 1, len(table.columns))
    if column is None:
        return {}, []
    # In rows that were handed out to be filled in, whatever was typed is a class.
    unlabelled = source.unlabelled or (("?",) if column == column_to_fill(table) else ())
    classes, names, notes = read_classes(table, column, unlabelled, exact, partly_labelled=has_gaps)
    values: list[Any] = list(names)
    if table.rows[0] == 0:  # a file's rows count from 1
        cells = table.columns[column]
        for number, row in zip(*np.unique(classes, return_index=True), strict=True):
            value = cells.objects[row] if cells.objects else cells.stored[row].as_py()
            if number != UNLABELLED and not isinstance(value, str):
                values[number] = value
    rows = np.flatnonzero(classes != UNLABELLED).tolist()
    return {row: values[each] for row, each in zip(rows, classes[rows], strict=True)}, notes


def _take_labels(inputs: Inputs, other: Table, source: Source, *, is_answers: bool) -> None:
    column = other.find(inputs.label_name)
    if column in earlier_results(other):
        raise InputError(
            f"column {inputs.label_name!r} holds the guesses of an earlier run. Name the column "
            "that people filled in, with --label."
        )
    # A short list may have as many classes as rows, which the reader would refuse.
    is_varied = column == column_to_fill(other) and len(other.columns[column].counts) > _FEW_CLASSES
    is_kept = any(column_named(other, name) == column for name in source.keep)
    given, notes = _read_given(
        other, column, source, exact=is_answers or is_varied or is_kept, has_gaps=False
    )
    if not given and not is_answers:
        raise InputError(f"column {inputs.label_name!r} has no labels. Fill some in, and save it.")
    if not is_answers:
        given = _respelt(given, inputs.given.values(), among_themselves=is_varied)

    table = inputs.table.in_columns()
    other, label = other.in_columns(), column_named(table, inputs.label_name)
    matches = match_rows(table, other, label, source.decimal)
    is_extra = matches == NO_MATCH
    first_extra = len(table) + sum(len(extra.rows) for extra in inputs.extras)
    places = np.where(is_extra, first_extra + np.cumsum(is_extra) - 1, matches)
    extra_labels = int(np.count_nonzero(is_extra[list(given)]))
    if extra_labels:
        inputs.extras.append(ExtraRows(other, np.flatnonzero(is_extra)))
        inputs.shared_rows.update(matches[~is_extra].tolist())
    if is_answers:
        inputs.skipped.update(np.setdiff1d(matches, [NO_MATCH, *matches[list(given)]]).tolist())
    overruled = [
        other.where(row)
        for row, each in given.items()
        if inputs.given.setdefault(int(places[row]), each) != each
    ]
    whose = {0: "for rows of this table", len(given): "to learn from"}.get(
        extra_labels, f"{len(given) - extra_labels:,} of them for rows of this table"
    )
    notes.insert(0, f"Took {_count(given)} from {other.name}, {whose}.")
    if overruled:
        notes.append(f"Not used, as the row already had another label: {listed(overruled, 5)}.")
    inputs.notes.append(" ".join(notes))


def _respelt(
    given: dict[int, Hashable], known: Iterable[Hashable], *, among_themselves: bool
) -> dict[int, Hashable]:
    classes, spellings = dict.fromkeys(known), {}
    for each in dict.fromkeys(given.values()):
        spellings[each] = each if each in classes else known_class(each, classes)
        if among_themselves:
            classes[spellings[each]] = None
    return {row: spellings[each] for row, each in given.items()}


def _encode(inputs: Inputs, source: Source) -> list[str]:
    """Encode all rows as one table, so that a short one does not decide the columns' roles."""
    table, label = inputs.table, inputs.label_column
    if inputs.extras:
        widened = table.in_columns()
        if table.matrix is not None and len(widened.columns) < table.matrix.shape[1]:
            raise InputError("a wide sparse matrix cannot take rows from another file. Join them.")
        table = stack(widened, inputs.extras, source.decimal)
        label = column_named(table, inputs.label_name)
    if label is None:  # `keep` may name the labels of another file
        keep = tuple(name for name in source.keep if name_key(name) != name_key(inputs.label_name))
        source = source.model_copy(update={"keep": keep})
    inputs.encoder, inputs.features, notes = fit_encoder(table, source, label)
    for extra in inputs.extras:
        pairs, names = pair_columns(table, extra.table), extra.table.names
        for index in sorted(inputs.encoder.parts.keys() - pairs.keys()):
            name = table.names[index]
            raise InputError(
                f"{extra.table.name} has no column {name!r}, which is a feature. Add it there, or "
                f"leave it out with {option('drop', name)}."
            )
        known: set[int | None] = {*pairs.values(), *earlier_results(extra.table)}
        known.update(
            column_named(extra.table, each) for each in (inputs.label_name, SUGGESTED, ROW)
        )
        if unused := [name for index, name in enumerate(names) if index not in known]:
            notes.append(f"Not used, being only in {extra.table.name}: {listed(unused)}.")
    return notes


def _count(given: dict[int, Hashable]) -> str:
    return f"{counted(len(given), 'label')} of {counted(len(set(given.values())), 'class')}"
