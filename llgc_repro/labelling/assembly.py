"""Put `Inputs` together: find the column of labels, take every label, and encode the rest."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from scipy import sparse

from llgc_repro.columns import id_column
from llgc_repro.columns.encoder import fit_encoder, pair_columns
from llgc_repro.labelling.answers import AnswerFile
from llgc_repro.labelling.identity import (
    column_named,
    place_columns,
)
from llgc_repro.labelling.inputs import (
    Inputs,
    count_labels,
    note_on_guesses,
    read_given,
)
from llgc_repro.labelling.other_tables import in_file, stack
from llgc_repro.labelling.taking import take_answers, take_labels
from llgc_repro.support.errors import InputError
from llgc_repro.tables.added import EXPLANATIONS, KEY, RESULTS, SUGGESTED, earlier_results
from llgc_repro.tables.classes import find_label
from llgc_repro.tables.links import read_links
from llgc_repro.tables.source import ColumnOptions, Source, option
from llgc_repro.tables.spelling import name_key
from llgc_repro.tables.table import Table, counted, listed

_NEW_LABEL_COLUMN = "label"
_MOSTLY_BLANK = 0.75
_ALMOST_THE_SAME_NAME = 0.8


def assemble(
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
    name, column = _find_labels(table, source, others, kept, may_start=may_start)
    options = source
    if column is None:  # `keep` may name the labels of another file
        keep = tuple(each for each in source.keep if name_key(each) != name_key(name))
        options = source.model_copy(update={"keep": keep})
    inputs = Inputs(table, name, column, options, match)
    with in_file(table):
        exact = column is not None and column in map(table.find, source.keep)
        own, label_notes = read_given(table, column, source, exact=exact, has_gaps=True)
    inputs.given, inputs.own_rows = dict(own), frozenset(own)
    taken = [take_answers(inputs, kept, source, others)] if kept else []
    renewed: set[int] = set()
    taken += [take_labels(inputs, other, source, renewed) for other in others]
    link_notes = _link(inputs, links)
    with in_file(table):
        column_notes = _encode(inputs, source.decimal)

    width = counted(len(inputs.encoder.parts) or inputs.features.shape[1], "feature column")
    labels = "no column of labels" if column is None else f"{count_labels(own)} in {name!r}"
    read = f"Read {counted(len(table), 'row')} from {table.name}: {width}, {labels}."
    paragraphs = [
        [read],
        table.notes + column_notes + label_notes + note_on_guesses(table, name),
        link_notes,
        *taken,
    ]
    inputs.notes = [" ".join(notes) for notes in paragraphs if notes]
    return inputs


def without_labels(table: Table, options: ColumnOptions) -> Inputs:
    """For a table whose labels come separately, so that any column may be a feature."""
    inputs = Inputs(table, _NEW_LABEL_COLUMN, None, options)
    inputs.encoder, inputs.features, inputs.notes = fit_encoder(table, options)
    return inputs


def _link(inputs: Inputs, given: Any) -> list[str]:
    """Rows of other tables have no links. Returns notes."""
    table = inputs.table
    with in_file(table):
        ids = None if given is None else id_column(table, inputs.options)
    links, notes = read_links(table, given, ids)
    if links is not None:
        extra = sum(map(len, inputs.extras))
        inputs.links = (
            sparse.block_diag([links, sparse.csr_array((extra, extra))], "csr") if extra else links
        )
    return notes


def _encode(inputs: Inputs, decimal: str | None) -> list[str]:
    """Encode all rows as one table, so that a short one does not decide the columns' roles."""
    table, label = inputs.table, inputs.label_column
    if inputs.extras:
        widened = table.in_columns()
        if table.matrix is not None and len(widened.columns) < table.matrix.shape[1]:
            raise InputError("a wide sparse matrix cannot take rows from another file. Join them.")
        table = stack(widened, inputs.extras, decimal)
        label = column_named(table, inputs.label_name)
    inputs.encoder, inputs.features, notes = fit_encoder(
        table, inputs.options, label, may_be_empty=inputs.links is not None
    )
    for extra in inputs.extras:
        pairs, names = pair_columns(table.names, extra.names), extra.names
        for index in sorted(inputs.encoder.parts.keys() - pairs.keys()):
            name = table.names[index]
            raise InputError(
                f"{extra.name} has no column {name!r}, which is a feature. Add it there, or "
                f"leave it out with {option('drop', name)}."
            )
        known = {*pairs.values(), *earlier_results(extra), *place_columns(extra)}
        known.add(extra.find(inputs.label_name))
        if unused := [name for index, name in enumerate(names) if index not in known]:
            notes.append(f"Not used, being only in {extra.name}: {listed(unused)}.")
    return notes


def _find_labels(
    table: Table,
    source: Source,
    others: Sequence[Table],
    answers: AnswerFile | None,
    *,
    may_start: bool,
) -> tuple[str, int | None]:
    """The name of the column of labels, and its place in the table if it has one there."""
    wanted = table.label or source.label
    if not wanted:
        return _usual_labels(table, source, others, answers)
    holders = [
        each
        for each in (table, *others, answers and answers.earlier)
        if each and column_named(each, wanted) is not None
    ]
    if table in holders:
        holder = table
    elif wanted.removeprefix("-").isdecimal():
        # Next month's file may have no such column, so a number counts those of last month's.
        holder = next((each for each in others if not place_columns(each)), table)
    elif may_start and not holders and not _is_slip(wanted, table):
        if name_key(wanted) in map(name_key, (*RESULTS, *EXPLANATIONS, SUGGESTED, KEY)):
            raise InputError(f"{wanted!r} is the name of an added column. Use another --label.")
        return wanted, None
    else:
        holder = [*holders, *others, table][0]  # failing all, its error lists its columns
    with in_file(holder):
        index = holder.find(wanted)
    name = holder.names[index]
    return name, index if holder is table else column_named(table, name)


def refuse_unnamed_labels(table: Table, source: Source) -> None:
    """A column with only a few values is probably labels, which must not count as a feature."""
    if source.label or source.use:
        return
    settled = set(map(table.find, (*source.drop, *source.keep, *source.categorical, *source.text)))
    for index, name in enumerate(table.names):
        if index not in settled and _MOSTLY_BLANK <= _share_blank(table, index) < 1:
            raise InputError(
                f"column {name!r} is mostly blank. If it holds the labels, name it with --label; "
                "if not, with --keep or --drop. To start a column, give --label NAME."
            )


def _usual_labels(
    table: Table, source: Source, others: Sequence[Table], answers: AnswerFile | None
) -> tuple[str, int | None]:
    with in_file(table):
        column = find_label(table, source)
    if column is not None:
        return table.names[column], column
    names = [_labels_of(other, table) for other in others]
    if answers:
        names.append(answers.last_label(table))
    for name in filter(None, names):
        return name, column_named(table, name)
    if others:
        raise InputError(f"say which column of {others[0].name} holds the labels, with --label.")
    # A column that --drop has set aside may have the usual name.
    is_taken = column_named(table, _NEW_LABEL_COLUMN) is not None
    return f"new_{_NEW_LABEL_COLUMN}" if is_taken else _NEW_LABEL_COLUMN, None


def _labels_of(other: Table, table: Table) -> str | None:
    """Of suggested rows, the only column that can have been filled in; or the usual one.

    Its place says nothing, since people move columns and put notes between them.
    """
    if places := place_columns(other):
        names = [name for index, name in enumerate(other.names) if index not in places]
        table = table.in_columns()
        with_gaps = [name for name in names if _share_blank(table, column_named(table, name))]
        if len(with_gaps) == 1:
            (name,) = with_gaps
            if _share_blank(table, column_named(table, name)) >= _MOSTLY_BLANK:
                return name
    with in_file(other):
        column = find_label(other, Source(path="-"))
    return None if column is None else other.names[column]


def _share_blank(table: Table, index: int | None) -> float:
    """A column that the table lacks is wholly blank."""
    if index is None:
        return 1
    counts = table.columns[index].counts
    return (counts.get("", 0) + counts.get("?", 0)) / len(table)


def _is_slip(name: str, table: Table) -> bool:
    return bool(get_close_matches(name, table.names, n=1, cutoff=_ALMOST_THE_SAME_NAME))
