"""Which column holds the labels: in the table, or in the files that labels are taken from."""

from collections.abc import Sequence
from difflib import get_close_matches

from llgc_repro.labelling.answers import AnswerFile
from llgc_repro.labelling.identity import column_named, place_columns
from llgc_repro.labelling.other_tables import in_file
from llgc_repro.support.errors import InputError
from llgc_repro.tables.added import EXPLANATIONS, KEY, RESULTS, SUGGESTED
from llgc_repro.tables.classes import find_label
from llgc_repro.tables.source import Source
from llgc_repro.tables.spelling import name_key
from llgc_repro.tables.table import Table

NEW_LABEL_COLUMN = "label"
_MOSTLY_BLANK = 0.75
_ALMOST_THE_SAME_NAME = 0.8


def find_labels(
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
    if source.label:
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
    is_taken = column_named(table, NEW_LABEL_COLUMN) is not None
    return f"new_{NEW_LABEL_COLUMN}" if is_taken else NEW_LABEL_COLUMN, None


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
