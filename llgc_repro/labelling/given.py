"""The labels that people gave: in the table, in its file of answers, and in other files.

Of two labels for a row, the table's own counts first, then a typed answer, then the files in the
order named, and last what was kept from files before. So a corrected sheet can be given again.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from os.path import relpath

import numpy as np

from llgc_repro.columns.encoder import pair_columns
from llgc_repro.labelling.answers import TYPED, Answer, AnswerFile
from llgc_repro.labelling.identity import NO_MATCH, Records, column_named, place_columns
from llgc_repro.labelling.other_tables import in_file, where, with_paths_from
from llgc_repro.support.errors import InputError
from llgc_repro.support.plain_text import shortened
from llgc_repro.tables.added import SUGGESTED, earlier_results
from llgc_repro.tables.classes import UNLABELLED, class_key, read_classes
from llgc_repro.tables.pictures import PATH, picture_file, picture_folder
from llgc_repro.tables.source import Source
from llgc_repro.tables.spelling import as_text, name_key
from llgc_repro.tables.table import Table, counted, listed, uneven

Label = tuple[str, int | None]  # the column's name, and its place if the table has it
Classes = dict[int, Hashable]  # of the labelled rows

_FEW_CLASSES = 20
_MOST_ROWS_NAMED, _LONGEST_CELL = 5, 50


class LabelledTable:
    """Rows are numbered through the table and then through `extras`, which only teach."""

    def __init__(self, table: Table, source: Source, label: Label, match: Sequence[str]) -> None:
        self.table, self.match = table, match
        self.label_name, self.label_column = label
        # `keep` may name the labels, even those of another file, to keep their spellings apart.
        keep = tuple(each for each in source.keep if name_key(each) != name_key(self.label_name))
        self.source = source.model_copy(update={"keep": keep})
        with in_file(table):
            self._is_exact = keep != source.keep or self.label_column in [*map(table.find, keep)]
        self.given: Classes = {}
        self.extras: list[Table] = []
        self.answers: dict[int, Answer] = {}  # what the file of answers should hold
        self._settled: set[int] = set()  # the rows whose label no later file may change

    @cached_property
    def records(self) -> Records:
        with in_file(self.table):
            return Records(self.table, self.label_name, self.source, self.match)

    def where(self, row: int) -> str:
        return where(self.table, self.extras, row)

    def take_own(self) -> list[str]:
        """Returns notes, as do the other two ways of taking labels."""
        if self.label_column is None:
            return self._note_on_guesses(self.table)
        with in_file(self.table):
            self.given, notes = self._read(self.table, self.label_column, exact=self._is_exact)
        self._settled.update(self.given)
        return notes + self._note_on_guesses(self.table)

    def take_answers(self, kept: AnswerFile, *, is_named: bool) -> list[str]:
        """If the file `is_named` in `--from` too, that deals with the labels that fit no row."""
        earlier, last, notes = kept.earlier, kept.last_label, []
        if last and name_key(last) != name_key(self.label_name):
            notes.append(f"The labels that {earlier.name} has in {last!r} are used with --label.")
        if kept.for_others and not is_named:
            notes.append(
                f"Not used: {counted(kept.for_others, 'answer')} in {earlier.name} for another "
                "file or sheet. To use them, name it in --from."
            )
        if column_named(earlier, self.label_name) is None:
            return notes
        answers, blanks = kept.answers(self.label_name), ("", "?", *self.source.unlabelled)
        labels = {row: label for row, (label, _) in answers.items() if label not in blanks}
        matches = self._matches(earlier, list(answers))
        kept.gone = [row for row in answers if row not in matches]
        gone = labels.keys() & kept.gone
        if 2 * len(gone) > len(labels) and not is_named:
            raise InputError(
                f"{kept.path}: {len(gone):,} of its {counted(len(labels), 'label')} are for rows "
                f"that have changed or left {self.table.name}. If these are other records, rename "
                "that file; --from can then learn from it. If they are the same, name a column "
                "that still identifies them, with --match COLUMN."
            )
        for row, place in matches.items():
            kept.places.setdefault(place, row)
            self.answers.setdefault(place, answers[row])
            if row in labels:
                self.given.setdefault(place, labels[row])
                if answers[row].origin == TYPED:
                    self._settled.add(place)
        found = [labels[row] for row in labels if row in matches]
        took = [f"Took {count_labels(found)} from {earlier.name}."] if found else []
        return took + self._not_used(earlier, labels, matches) + notes

    def take_file(self, other: Table) -> list[str]:
        """Put the labels of `other` on the table's rows. Its other rows may become `extras`."""
        with in_file(other):
            labels, notes = self._labels_in(other)
        notes += self._note_on_guesses(other)
        other = with_paths_from(self.table, other.in_columns())
        matches = self._matches(other, range(len(other)))
        if corrected := self._place(other, labels, matches):
            rows = listed(map(self.where, corrected), _MOST_ROWS_NAMED)
            notes.append(f"It corrects the kept label of {rows}.")

        found = [labels[row] for row in labels if row in matches]
        names = self.records.table.names
        is_list = place_columns(other) or len(pair_columns(names, other.names)) < len(names)
        # The rest of a list of this table's rows has left it, and is no other table to learn from.
        is_own_list = is_list and 2 * len(found) >= len(labels)
        rest = [] if is_own_list else [row for row in self._readable(other) if row not in matches]
        first = len(self.table) + sum(map(len, self.extras))
        learnt = {place: labels[row] for place, row in enumerate(rest, first) if row in labels}
        whose = "for rows of this table"
        if learnt:
            self.given |= learnt
            self.extras.append(other.take(np.array(rest)))
            whose = "to learn from, as its rows are not this table's (if they are, give --match)"
        if learnt and found:
            whose = f"{len(found):,} of them for rows of this table, and the others to learn from"
        took = f"Took {count_labels([*found, *learnt.values()])} from {other.name}, {whose}."
        placed = {row: labels[row] for row in sorted(labels.keys() - rest)}
        return [took, *self._not_used(other, placed, matches), *notes]

    def _readable(self, other: Table) -> list[int]:
        """Its rows, but for pictures that are no longer where it says."""
        rows, paths = range(len(other)), column_named(other, PATH)
        if self.table.format != "folder" or paths is None:
            return list(rows)
        folder, names = picture_folder(self.table), other.texts(paths)
        return [row for row in rows if picture_file(folder, names[row]).exists()]

    def _read(self, table: Table, column: int, *, exact: bool) -> tuple[Classes, list[str]]:
        """The class of each labelled row, and notes. A DataFrame's classes keep their type."""
        if table.short_row and column != len(table.columns) - 1:
            raise uneven(table.short_row, len(table.columns) - 1, len(table.columns))
        # In rows that were handed out to be filled in, whatever was typed is a class.
        unlabelled = self.source.unlabelled or (("?",) if _was_handed_out(table) else ())
        is_own = table is self.table
        classes, names, notes = read_classes(table, column, unlabelled, exact, is_own)
        rows = np.flatnonzero(classes != UNLABELLED)
        values: Sequence[Hashable] = names
        if table.rows[0] == 0:  # a file's rows count from 1
            firsts = rows[np.unique(classes[rows], return_index=True)[1]]
            cells = zip(names, table.columns[column].take(firsts).values, strict=True)
            values = [name if isinstance(cell, str) else cell for name, cell in cells]
        return {row: values[classes[row]] for row in rows.tolist()}, notes

    def _note_on_guesses(self, table: Table) -> list[str]:
        """For whoever has typed over the guesses of an earlier run."""
        return [
            f"{table.names[index]!r} in {table.name} is an earlier guess, and is not read: a "
            f"correction belongs in {self.label_name!r}."
            for index in earlier_results(table, column_named(table, self.label_name))[:1]
        ]

    def _labels_in(self, other: Table) -> tuple[Classes, list[str]]:
        """Each as the classes so far spell it, unless the reader has kept `AA` from `Aa`."""
        name, column = self.label_name, other.find(self.label_name)
        if column in earlier_results(other):
            raise InputError(
                f"column {name!r} holds the guesses of an earlier run. Name the column that "
                "people filled in, with --label."
            )
        # A short list may have as many classes as rows, which the reader would refuse.
        is_varied = _was_handed_out(other) and len(other.columns[column].counts) > _FEW_CLASSES
        labels, notes = self._read(other, column, exact=self._is_exact or is_varied)
        if not labels:
            raise InputError(f"column {name!r} has no labels. Fill some in, and save it.")
        known, theirs = dict.fromkeys(self.given.values()), dict.fromkeys(labels.values())
        spellings, respelt = Counter(class_key(as_text(each)) for each in theirs), {}
        for each in theirs:
            is_apart = self._is_exact or (spellings[class_key(as_text(each))] > 1 and not is_varied)
            respelt[each] = each if is_apart or each in known else known_class(each, known)
            known[respelt[each]] = None
        return {row: respelt[each] for row, each in labels.items()}, notes

    def _matches(self, other: Table, rows: Sequence[int]) -> dict[int, int]:
        """For each of these rows of `other` that is a record of the table, its place there."""
        records = self.records  # whose errors are the table's
        with in_file(other):
            places = records.find(other.take(np.array(rows))).tolist() if rows else []
        return {row: place for row, place in zip(rows, places, strict=True) if place != NO_MATCH}

    def _place(self, other: Table, labels: Classes, matches: dict[int, int]) -> list[int]:
        """Returns the rows whose kept label it changes. A blank takes back the file's own label."""
        # Two people's copies of a sheet may have one name, so the folder counts too.
        path = self.table.path
        origin = relpath(other.path, path.parent) if path and other.path else other.name
        corrected = []
        for row, place in matches.items():
            kept = self.answers.get(place, Answer(""))
            if place in self._settled or (row not in labels and kept.origin != origin):
                continue
            if kept.label not in ("", as_text(labels.get(row))):
                corrected.append(place)
            if row in labels:
                self.given[place] = labels[row]
                self.answers[place] = Answer(as_text(labels[row]), origin)
                self._settled.add(place)
            else:
                self.given.pop(place, None)
                del self.answers[place]
        return corrected

    def _not_used(
        self, other: Table, labels: Mapping[int, Hashable], matches: dict[int, int]
    ) -> list[str]:
        """Notes that name the rows of `other` whose label no row has, with an ID or first cell."""
        pairs = pair_columns(self.records.table.names, other.names)
        column = pairs.get(self.records.id_column or 0)

        def describe(row: int) -> str:
            if column is None:
                return other.where(row)
            cell = f"{other.names[column]} {other.cells([row])[0][column]}"
            return f"{other.where(row)} ({shortened(cell, _LONGEST_CELL)})"

        def note(rows: list[int], reason: str) -> str:
            named = [*map(describe, rows[:_MOST_ROWS_NAMED]), *rows[_MOST_ROWS_NAMED:]]
            return f"Not used, as {reason}: {listed(named, _MOST_ROWS_NAMED)} of {other.name}."

        notes = []
        if gone := [row for row in labels if row not in matches]:
            notes.append(note(gone, "the record has left or changed (then give --match)"))
        placed = {row: as_text(self.given[matches[row]]) for row in labels if row in matches}
        if overruled := [row for row in placed if placed[row] != as_text(labels[row])]:
            notes.append(note(overruled, "the row already had another label"))
            notes.append("To change that label, edit the table or its file of answers.")
        return notes


def known_class(wanted: Hashable, classes: Iterable[Hashable]) -> Hashable:
    """The class that `wanted` is or spells, as `Cat` does `cat`; failing that, `wanted` itself."""
    classes = list(classes)
    for spell in (as_text, lambda each: class_key(as_text(each))):
        for each in classes:
            if spell(each) == spell(wanted):
                return each
    return wanted


def count_labels(labels: Collection[Hashable]) -> str:
    return f"{counted(len(labels), 'label')} of {counted(len(set(labels)), 'class')}"


def _was_handed_out(table: Table) -> bool:
    return column_named(table, SUGGESTED) is not None
