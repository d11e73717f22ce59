"""Take labels from the file of answers and from other files, and say what became of each."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from os.path import relpath

import numpy as np

from llgc_repro.columns.encoder import pair_columns
from llgc_repro.labelling.answers import ASKED, Answer, AnswerFile
from llgc_repro.labelling.identity import (
    NO_MATCH,
    column_named,
    is_folder,
    place_columns,
)
from llgc_repro.labelling.inputs import (
    Inputs,
    count_labels,
    known_class,
    note_on_guesses,
    read_given,
    was_handed_out,
)
from llgc_repro.labelling.other_tables import in_file, with_paths_from
from llgc_repro.support.arrays import Integers
from llgc_repro.support.errors import InputError
from llgc_repro.support.plain_text import shortened
from llgc_repro.tables.added import earlier_results
from llgc_repro.tables.classes import class_key
from llgc_repro.tables.source import Source
from llgc_repro.tables.spelling import as_text, name_key
from llgc_repro.tables.table import Table, counted, listed

_FEW_CLASSES = 20
_MOST_ROWS_NAMED = 5
_LONGEST_CELL = 50


def take_answers(
    inputs: Inputs, kept: AnswerFile, source: Source, others: Sequence[Table]
) -> list[str]:
    """Each spelling in the file is settled, and a row with no class was skipped. Returns notes."""
    earlier = kept.earlier
    column = column_named(earlier, inputs.label_name) if earlier else None
    last, notes = kept.last_label(inputs.table), []
    if last and name_key(last) != name_key(inputs.label_name):
        notes.append(f"The labels that {kept.path.name} has in {last!r} are used with --label.")
    if not earlier or column is None:
        return notes
    rows = kept.rows_for(inputs.table)
    with in_file(earlier):
        given, _ = read_given(earlier, column, source, exact=True, has_gaps=False)
    labels = {row: as_text(given[row]) for row in rows if row in given}
    is_named = any(other.path and other.path.samefile(kept.path) for other in others)
    if (unused := len(given) - len(labels)) and not is_named:
        notes.append(
            f"Not used: {counted(unused, 'label')} in {earlier.name} for another file or sheet. "
            "To use them, name it in --from."
        )
    matches = np.full(len(earlier), NO_MATCH)
    if rows:
        with in_file(earlier):
            matches[rows] = inputs.records.find(earlier.take(np.array(rows)))
    gone = [row for row in labels if matches[row] == NO_MATCH]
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
    took = [f"Took {count_labels(found)} from {earlier.name}."] if found else []
    return took + _not_used(inputs, earlier, gone, overruled) + notes


def take_labels(inputs: Inputs, other: Table, source: Source, renewed: set[int]) -> list[str]:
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
        is_varied = was_handed_out(other) and len(other.columns[column].counts) > _FEW_CLASSES
        given, notes = read_given(other, column, source, exact=is_kept or is_varied, has_gaps=False)
        if not given:
            raise InputError(f"column {name!r} has no labels. Fill some in, and save it.")
        if not is_kept:
            given = _respelt(given, inputs.given.values(), among_themselves=is_varied)
        notes += note_on_guesses(other, name)
        return _add_labels(inputs, other.in_columns(), given, renewed) + notes


def _add_labels(
    inputs: Inputs, other: Table, given: dict[int, Hashable], renewed: set[int]
) -> list[str]:
    """Put the labels of `other` on the table's rows, or on extra ones. Returns notes."""
    as_given, other = other, with_paths_from(inputs.table, other)
    matches = inputs.records.find(other)
    gone = {row: each for row, each in given.items() if matches[row] == NO_MATCH}
    found = {row: each for row, each in given.items() if row not in gone}
    corrected, overruled = _keep(inputs, _origin(inputs.table, other), matches, found, renewed)
    # The rows that are gone teach too, unless the file is a list of this table's rows, or they
    # are pictures that are no longer in the folder.
    names = inputs.records.table.names
    is_list = place_columns(other) or len(pair_columns(names, other.names)) < len(names)
    are_lost = is_folder(inputs.table) and other is as_given
    if gone and not are_lost and not (is_list and len(found) >= len(gone)):
        extra = np.flatnonzero(matches == NO_MATCH)
        first = len(inputs.table) + sum(map(len, inputs.extras))
        inputs.given |= {first + int(np.searchsorted(extra, row)): gone[row] for row in gone}
        inputs.extras.append(other.take(extra))
        whose = "to learn from, as its rows are not this table's (if they are, give --match)"
        if found:
            whose = f"{len(found):,} of them for rows of this table, and the others to learn from"
        notes, gone = [f"Took {count_labels(given)} from {other.name}, {whose}."], {}
    else:
        notes = [f"Took {count_labels(found)} from {other.name}, for rows of this table."]
    if corrected:
        rows = listed(map(inputs.where, corrected), _MOST_ROWS_NAMED)
        notes.append(f"It corrects the kept label of {rows}.")
    return notes + _not_used(inputs, other, list(gone), overruled)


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


def _origin(table: Table, other: Table) -> str:
    """Two people's copies of a sheet may have one name, so the folder counts too."""
    return relpath(other.path, table.path.parent) if table.path and other.path else other.name


def _not_used(inputs: Inputs, other: Table, gone: list[int], overruled: list[int]) -> list[str]:
    """Notes that name these rows of `other`, each with its ID or else its first cell."""
    records = inputs.records
    pairs = pair_columns(records.table.names, other.names)
    column = pairs.get(records.id_column or 0)

    def describe(row: int) -> str:
        cell = None if column is None else f"{other.names[column]} {other.cells([row])[0][column]}"
        return other.where(row) + (f" ({shortened(cell, _LONGEST_CELL)})" if cell else "")

    def note(reason: str, rows: list[int]) -> str:
        named = [*map(describe, rows[:_MOST_ROWS_NAMED]), *rows[_MOST_ROWS_NAMED:]]
        return f"Not used, as {reason}: {listed(named, _MOST_ROWS_NAMED)} of {other.name}."

    notes = [note("the record has changed or is no longer in the table", gone)] if gone else []
    if overruled:
        notes.append(note("the row already had another label", overruled))
        notes.append("To change that label, edit the table or its file of answers.")
    return notes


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
