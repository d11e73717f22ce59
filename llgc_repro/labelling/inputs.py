"""Gather what a `Labeller` starts from: a table's features, and the labels from every source."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.columns import id_column
from llgc_repro.columns.encoder import Encoder, fit_encoder
from llgc_repro.labelling.answers import ASKED, Answer, AnswerFile
from llgc_repro.labelling.identity import (
    NO_MATCH,
    Records,
    column_named,
    is_folder,
    pair_columns,
    place_columns,
)
from llgc_repro.labelling.label_column import NEW_LABEL_COLUMN, find_labels
from llgc_repro.labelling.other_tables import ExtraRows, in_file, stack, where, with_paths_from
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
_GONE = "the record has changed or is no longer in the table"
_OVERRULED = "the row already had another label"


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
    extras: list[ExtraRows] = field(default_factory=list)
    shared_rows: set[int] = field(default_factory=set)  # those that another table has too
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
        """Its number as the user knows it, or its place in words if it is in another table."""
        return int(self.table.rows[row]) if row < len(self.table) else self.where(row)


def gather(
    table: Table,
    source: Source,
    others: Sequence[Table] = (),
    kept: AnswerFile | None = None,
    *,
    links: Any = None,
    match: Sequence[str] = (),
    may_start: bool = False,
) -> Inputs:
    """With `may_start`, the column of labels need not exist yet."""
    name, column = find_labels(table, source, others, kept, may_start=may_start)
    options = source
    if column is None:  # `keep` may name the labels of another file
        keep = tuple(each for each in source.keep if name_key(each) != name_key(name))
        options = source.model_copy(update={"keep": keep})
    inputs = Inputs(table, name, column, options, match)
    with in_file(table):
        exact = column is not None and column in map(table.find, source.keep)
        own, label_notes = _read_given(table, column, source, exact=exact, has_gaps=True)
    inputs.given, inputs.own_rows = dict(own), frozenset(own)
    taken = [_take_answers(inputs, kept, source, others)] if kept else []
    renewed: set[int] = set()
    taken += [_take_labels(inputs, other, source, renewed) for other in others]
    link_notes = _link(inputs, links)
    with in_file(table):
        column_notes = _encode(inputs, source)

    width = counted(len(inputs.encoder.parts) or inputs.features.shape[1], "feature column")
    labels = "no column of labels" if column is None else f"{_count(own)} in {name!r}"
    read = f"Read {counted(len(table), 'row')} from {table.name}: {width}, {labels}."
    paragraphs = [
        [read],
        table.notes + column_notes + label_notes + _guesses(table, name),
        link_notes,
        *taken,
    ]
    inputs.notes = [" ".join(notes) for notes in paragraphs if notes]
    return inputs


def without_labels(table: Table, options: ColumnOptions) -> Inputs:
    """For a table whose labels come separately, so that any column may be a feature."""
    inputs = Inputs(table, NEW_LABEL_COLUMN, None, options)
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
            value = cells.take(np.array([row])).values[0]
            if number != UNLABELLED and not isinstance(value, str):
                values[number] = value
    rows = np.flatnonzero(classes != UNLABELLED).tolist()
    return {row: values[each] for row, each in zip(rows, classes[rows], strict=True)}, notes


def _guesses(table: Table, label: str) -> list[str]:
    """A note for whoever has typed over the guesses of an earlier run."""
    for index in earlier_results(table, column_named(table, label))[:1]:
        return [
            f"{table.names[index]!r} in {table.name} is an earlier guess, and is not read: a "
            f"correction belongs in {label!r}."
        ]
    return []


def _was_handed_out(table: Table) -> bool:
    return column_named(table, SUGGESTED) is not None


def _take_answers(
    inputs: Inputs, kept: AnswerFile, source: Source, others: Sequence[Table]
) -> list[str]:
    """Each spelling in the file is settled, and a row with no class was skipped. Returns notes."""
    earlier = kept.earlier
    column = earlier and column_named(earlier, inputs.label_name)
    last, notes = kept.last_label(inputs.table), []
    if last and name_key(last) != name_key(inputs.label_name):
        notes.append(f"The labels that {kept.path.name} has in {last!r} are used with --label.")
    if not earlier or column is None:
        return notes
    rows = kept.rows_for(inputs.table)
    with in_file(earlier):
        given, _ = _read_given(earlier, column, source, exact=True, has_gaps=False)
    labels = {row: as_text(given[row]) for row in rows if row in given}
    if unused := len(given) - len(labels):
        notes.append(
            f"Not used: {counted(unused, 'label')} in {earlier.name} for another file or sheet. "
            "To use them, name it in --from."
        )
    matches = np.full(len(earlier), NO_MATCH)
    if rows:
        with in_file(earlier):
            matches[rows] = inputs.records.find(earlier.take(np.array(rows)))
    gone = [row for row in labels if matches[row] == NO_MATCH]
    is_named = any(other.path and other.path.samefile(kept.path) for other in others)
    if 2 * len(gone) > len(labels) and not is_named:
        raise InputError(
            f"{kept.path}: {len(gone):,} of its {counted(len(labels), 'label')} are for rows that "
            f"have changed or left {inputs.table.name}. If these are other records, rename that "
            "file; --from can then learn from it. If they are the same, name a column that still "
            "identifies them, with --match COLUMN."
        )
    kept.recall(rows, matches.tolist(), labels)
    inputs.answers = dict(kept.saved)
    found = {row: each for row, each in labels.items() if matches[row] != NO_MATCH}
    overruled = [
        row
        for row, each in found.items()
        if inputs.given.setdefault(int(matches[row]), each) != each
    ]
    took = [f"Took {_count(found)} from {earlier.name}."] if found else []
    return took + _not_used(inputs, earlier, {_GONE: gone, _OVERRULED: overruled}) + notes


def _take_labels(inputs: Inputs, other: Table, source: Source, renewed: set[int]) -> list[str]:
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
        notes += _guesses(other, name)
        return _add_labels(inputs, other.in_columns(), given, renewed) + notes


def _add_labels(
    inputs: Inputs, other: Table, given: dict[int, Hashable], renewed: set[int]
) -> list[str]:
    """Put the labels of `other` on the table's rows, or on extra ones. Returns notes."""
    as_given, other = other, with_paths_from(inputs.table, other)
    matches = inputs.records.find(other)
    gone = {row: each for row, each in given.items() if matches[row] == NO_MATCH}
    found = {row: each for row, each in given.items() if row not in gone}
    corrected, overruled = _keep(inputs, other.name, matches, found, renewed)
    # The rows that are gone teach too, unless the file is a list of this table's rows, or they
    # are pictures that are no longer in the folder.
    names = inputs.records.table.names
    is_list = place_columns(other) or len(pair_columns(names, other.names)) < len(names)
    are_lost = is_folder(inputs.table) and other is as_given
    if gone and not are_lost and not (is_list and len(found) >= len(gone)):
        extra = np.flatnonzero(matches == NO_MATCH)
        first = len(inputs.table) + sum(len(each.rows) for each in inputs.extras)
        inputs.given |= {first + int(np.searchsorted(extra, row)): gone[row] for row in gone}
        inputs.extras.append(ExtraRows(other, extra))
        inputs.shared_rows.update(matches[matches != NO_MATCH].tolist())
        whose = "to learn from: none is for a row of this table"
        if found:
            whose = f"{len(found):,} of them for rows of this table, and the others to learn from"
        notes, gone = [f"Took {_count(given)} from {other.name}, {whose}."], {}
    else:
        notes = [f"Took {_count(found)} from {other.name}, for rows of this table."]
    if corrected:
        rows = listed(map(inputs.where, corrected), _MOST_ROWS_NAMED)
        notes.append(f"It corrects the kept label of {rows}.")
    return notes + _not_used(inputs, other, {_GONE: list(gone), _OVERRULED: overruled})


def _keep(
    inputs: Inputs, origin: str, matches: Integers, found: dict[int, Hashable], renewed: set[int]
) -> tuple[list[int], list[int]]:
    """Returns the table's rows that are corrected, and the file's whose label is overruled.

    A file corrects what was kept from files before, but not the table, `--ask`, or a file named
    ahead of it, whose rows are in `renewed`. With a blank, it takes back a label of its own.
    """
    corrected, overruled = [], []
    for row in np.flatnonzero(matches != NO_MATCH).tolist():
        place, label = int(matches[row]), found.get(row)
        kept = inputs.answers.get(place)
        if label is None and (kept is None or kept.origin != origin):
            continue
        is_asked = kept is not None and kept.label and kept.origin == ASKED
        if is_asked or place in inputs.own_rows or place in renewed:
            if label is not None and as_text(inputs.given[place]) != as_text(label):
                overruled.append(row)
            continue
        if kept and kept.label and kept.label != as_text(label):
            corrected.append(place)
        if label is None:
            del inputs.answers[place]
            inputs.given.pop(place, None)
        else:
            inputs.given[place], inputs.answers[place] = label, Answer(as_text(label), origin)
            renewed.add(place)
    return corrected, overruled


def _not_used(inputs: Inputs, other: Table, reasons: dict[str, list[int]]) -> list[str]:
    """A note for each reason, which names the rows of `other`, with their IDs if they have any."""
    records = inputs.records
    name = None if records.id_column is None else records.table.names[records.id_column]
    column = name and column_named(other, name)
    ids = other.texts(column) if isinstance(column, int) else None

    def describe(row: int) -> str:
        return other.where(row) + (f" ({name} {ids[row]:.40})" if ids else "")

    return [
        f"Not used, as {reason}: {listed(map(describe, rows), _MOST_ROWS_NAMED)} of {other.name}."
        for reason, rows in reasons.items()
        if rows
    ]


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


def _link(inputs: Inputs, given: Any) -> list[str]:
    """Rows of other tables have no links. Returns notes."""
    table = inputs.table
    with in_file(table):
        ids = None if given is None else id_column(table, inputs.options)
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
    inputs.encoder, inputs.features, notes = fit_encoder(
        table, inputs.options, label, may_be_empty=inputs.links is not None
    )
    for extra in inputs.extras:
        pairs, names = pair_columns(table.names, extra.table.names), extra.table.names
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
