"""Gather what a `Labeller` starts from: a table's features, and the labels from every source."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.columns import id_column
from llgc_repro.columns.encoder import Encoder, fit_encoder
from llgc_repro.labelling.label_column import NEW_LABEL_COLUMN, find_labels
from llgc_repro.labelling.matching import (
    NO_MATCH,
    column_named,
    match_rows,
    pair_columns,
    place_columns,
)
from llgc_repro.labelling.other_tables import ExtraRows, in_file, stack, where
from llgc_repro.support.arrays import Integers
from llgc_repro.support.errors import InputError
from llgc_repro.support.features import Features
from llgc_repro.tables.added import SUGGESTED, earlier_results
from llgc_repro.tables.classes import UNLABELLED, class_key, read_classes
from llgc_repro.tables.links import read_links
from llgc_repro.tables.source import ColumnOptions, Source, option
from llgc_repro.tables.spelling import as_text, name_key
from llgc_repro.tables.table import Table, counted, listed, uneven

_FEW_CLASSES = 20
_MOST_ROWS_NAMED = 5


@dataclass(eq=False)
class Inputs:
    """Rows are numbered through the table and then through `extras`, which only teach."""

    table: Table
    label_name: str
    label_column: int | None
    features: Features = field(init=False)
    encoder: Encoder = field(init=False)
    links: sparse.csr_array | None = None
    given: dict[int, Hashable] = field(default_factory=dict)  # the class of each labelled row
    own_rows: frozenset[int] = frozenset()  # those whose label is in the table itself
    extras: list[ExtraRows] = field(default_factory=list)
    shared_rows: set[int] = field(default_factory=set)  # those that another table has too
    skipped: set[int] = field(default_factory=set)  # in an earlier `--ask`
    notes: list[str] = field(default_factory=list)

    @property
    def lacks_labels(self) -> bool:
        """Whether the table has no column for them, and no other file gave any."""
        return self.label_column is None and not self.given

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
    links: Any = None,
    may_start: bool = False,
) -> Inputs:
    """With `may_start`, the column of labels need not exist yet."""
    name, column = find_labels(table, source, others, answers, may_start=may_start)
    inputs = Inputs(table, name, column)
    with in_file(table):
        exact = column is not None and column in map(table.find, source.keep)
        own, label_notes = _read_given(table, column, source, exact=exact, has_gaps=True)
    inputs.given, inputs.own_rows = dict(own), frozenset(own)
    taken = []
    if answers and column_named(answers, name) is not None:
        taken.append(_take_answers(inputs, answers, source))
    taken += [_take_labels(inputs, other, source) for other in others]
    link_notes = _link(inputs, links, source)
    with in_file(table):
        column_notes = _encode(inputs, source)

    width = counted(len(inputs.encoder.parts) or inputs.features.shape[1], "feature column")
    labels = "no column of labels" if column is None else f"{_count(own)} in {name!r}"
    read = f"Read {counted(len(table), 'row')} from {table.name}: {width}, {labels}."
    paragraphs = [[read], table.notes + column_notes + label_notes, link_notes, *taken]
    inputs.notes = [" ".join(notes) for notes in paragraphs if notes]
    return inputs


def without_labels(table: Table, options: ColumnOptions) -> Inputs:
    """For a table whose labels come separately, so that any column may be a feature."""
    inputs = Inputs(table, NEW_LABEL_COLUMN, None)
    inputs.encoder, inputs.features, inputs.notes = fit_encoder(table, options)
    return inputs


def known_class(wanted: Hashable, classes: Iterable[Hashable]) -> Hashable:
    """The class that `wanted` is or spells, as `Cat` does `cat`; failing that, `wanted` itself."""
    classes = list(classes)
    for spell in (as_text, lambda each: class_key(as_text(each))):
        for each in classes:
            if spell(each) == spell(wanted):
                return each
    return wanted


def _read_given(
    table: Table, column: int | None, source: Source, *, exact: bool, has_gaps: bool
) -> tuple[dict[int, Hashable], list[str]]:
    """The class of each labelled row, and notes. A DataFrame's classes keep their type."""
    if table.short_row and column != len(table.columns) - 1:
        raise uneven(table.short_row, len(table.columns) - 1, len(table.columns))
    if column is None:
        return {}, []
    # In rows that were handed out to be filled in, whatever was typed is a class.
    unlabelled = source.unlabelled or (("?",) if _was_handed_out(table) else ())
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


def _was_handed_out(table: Table) -> bool:
    return column_named(table, SUGGESTED) is not None


def _take_answers(inputs: Inputs, answers: Table, source: Source) -> list[str]:
    """`--ask` has settled each spelling, and a row with no class was skipped. Returns notes."""
    with in_file(answers):
        column = answers.find(inputs.label_name)
        given, _ = _read_given(answers, column, source, exact=True, has_gaps=False)
        matches, notes = _add_labels(inputs, answers, given, source)
    inputs.skipped.update(np.setdiff1d(matches, [NO_MATCH, *matches[list(given)]]).tolist())
    return notes if given else []


def _take_labels(inputs: Inputs, other: Table, source: Source) -> list[str]:
    """Returns notes."""
    name = inputs.label_name
    with in_file(other):
        column = other.find(name)
        if column in earlier_results(other):
            raise InputError(
                f"column {name!r} holds the guesses of an earlier run. Name the column that "
                "people filled in, with --label."
            )
        is_kept = any(column_named(other, each) == column for each in source.keep)
        # A short list may have as many classes as rows, which the reader would refuse.
        is_varied = _was_handed_out(other) and len(other.columns[column].counts) > _FEW_CLASSES
        given, notes = _read_given(
            other, column, source, exact=is_kept or is_varied, has_gaps=False
        )
        if not given:
            raise InputError(f"column {name!r} has no labels. Fill some in, and save it.")
        if not is_kept:
            given = _respelt(given, inputs.given.values(), among_themselves=is_varied)
        return _add_labels(inputs, other, given, source)[1] + notes


def _add_labels(
    inputs: Inputs, other: Table, given: dict[int, Hashable], source: Source
) -> tuple[Integers, list[str]]:
    """Put the labels of `other` on the table's rows, or on extra ones. Returns `match_rows`."""
    table, other = inputs.table.in_columns(), other.in_columns()
    matches = match_rows(table, other, column_named(table, inputs.label_name), source.decimal)
    is_extra = matches == NO_MATCH
    first_extra = len(table) + sum(len(extra.rows) for extra in inputs.extras)
    places = np.where(is_extra, first_extra + np.cumsum(is_extra) - 1, matches).tolist()
    own_labels = int(np.count_nonzero(~is_extra[list(given)]))
    if own_labels < len(given):
        inputs.extras.append(ExtraRows(other, np.flatnonzero(is_extra)))
        inputs.shared_rows.update(matches[~is_extra].tolist())

    whose = f"{own_labels:,} of them for rows of this table" if own_labels else "to learn from"
    if own_labels == len(given):
        whose = "for rows of this table"
    notes = [f"Took {_count(given)} from {other.name}, {whose}."]
    overruled = []
    for row, each in given.items():
        if inputs.given.setdefault(places[row], each) != each:
            overruled.append(other.where(row))
    if overruled:
        rows = listed(overruled, _MOST_ROWS_NAMED)
        notes.append(f"Not used, as the row already had another label: {rows}.")
    return matches, notes


def _respelt(
    given: dict[int, Hashable], known: Iterable[Hashable], *, among_themselves: bool
) -> dict[int, Hashable]:
    """Each label as the `known` classes spell it, unless the reader has kept `AA` from `Aa`."""
    classes, theirs = dict.fromkeys(known), dict.fromkeys(given.values())
    spellings = Counter(class_key(as_text(each)) for each in theirs)
    respelt = {}
    for each in theirs:
        is_kept_apart = spellings[class_key(as_text(each))] > 1 and not among_themselves
        respelt[each] = each if each in classes or is_kept_apart else known_class(each, classes)
        if among_themselves:
            classes[respelt[each]] = None
    return {row: respelt[each] for row, each in given.items()}


def _link(inputs: Inputs, given: Any, source: Source) -> list[str]:
    """Rows of other tables have no links. Returns notes."""
    table = inputs.table
    with in_file(table):
        ids = None if given is None else id_column(table, source)
    links, notes = read_links(table, given, ids)
    if links is not None:
        extra = sum(len(each.rows) for each in inputs.extras)
        inputs.links = (
            sparse.block_diag([links, sparse.csr_array((extra, extra))], "csr") if extra else links
        )
    return notes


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
    inputs.encoder, inputs.features, notes = fit_encoder(
        table, source, label, may_be_empty=inputs.links is not None
    )
    for extra in inputs.extras:
        pairs, names = pair_columns(table, extra.table), extra.table.names
        for index in sorted(inputs.encoder.parts.keys() - pairs.keys()):
            name = table.names[index]
            raise InputError(
                f"{extra.table.name} has no column {name!r}, which is a feature. Add it there, or "
                f"leave it out with {option('drop', name)}."
            )
        known = {*pairs.values(), *earlier_results(extra.table), *place_columns(extra.table)}
        known.add(extra.table.find(inputs.label_name))
        if unused := [name for index, name in enumerate(names) if index not in known]:
            notes.append(f"Not used, being only in {extra.table.name}: {listed(unused)}.")
    return notes


def _count(given: dict[int, Hashable]) -> str:
    return f"{counted(len(given), 'label')} of {counted(len(set(given.values())), 'class')}"
