"""What a `Labeller` starts from: a table, every label given so far, its features and its links."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from llgc_repro.columns.encoder import fit_encoder, pair_columns
from llgc_repro.columns.identifiers import id_column
from llgc_repro.labelling.answers import AnswerFile
from llgc_repro.labelling.given import Label, LabelledTable, count_labels
from llgc_repro.labelling.identity import column_named, place_columns
from llgc_repro.labelling.other_tables import in_file, read_others, stack
from llgc_repro.support.errors import InputError
from llgc_repro.tables.added import EXPLANATIONS, KEY, RESULTS, SUGGESTED
from llgc_repro.tables.classes import find_label
from llgc_repro.tables.links import read_links
from llgc_repro.tables.source import Source, option
from llgc_repro.tables.spelling import name_key
from llgc_repro.tables.table import Table, counted

_NEW_LABEL_COLUMN = "label"
_MOSTLY_BLANK = 0.75
_ALMOST_THE_SAME_NAME = 0.8


class Inputs(LabelledTable):
    """`notes` says what was read, and what became of each column and label."""

    def __init__(
        self,
        table: Table,
        source: Source,
        labels_from: Sequence[Any] = (),
        kept: AnswerFile | None = None,
        *,
        links: Any = None,
        match: Sequence[str] = (),
        has_labels: bool = True,  # if not, they come separately, and any column may be a feature
        may_start: bool = False,  # a column of labels that no file has yet
    ) -> None:
        others = read_others(labels_from, source)
        label = _find_labels(table, source, others, kept, may_start) if has_labels else ("", None)
        super().__init__(table, source, label, match)
        label_notes, taken = self.take_own(), []
        self.own = dict(self.given)
        if kept:
            is_named = kept.path.resolve() in [each.path.resolve() for each in others if each.path]
            taken.append(self.take_answers(kept, is_named=is_named))
        self.saved = dict(self.answers)  # what the file of answers does hold
        taken += map(self.take_file, others)

        with in_file(table):
            ids = None if links is None else id_column(table, self.source)
        self.links, link_notes = read_links(table, links, ids)
        with in_file(table):
            column_notes = self._encode()
        if table.format == "folder":  # a picture that cannot be read teaches nothing
            for row in self.features.blank_rows.nonzero()[0].tolist():
                self.given.pop(row, None)
                self.own.pop(row, None)
        if self.links is not None and self.extras:  # whose rows have no links
            self.links = self.links.copy()
            self.links.resize(len(self.features), len(self.features))

        width = counted(len(self.encoder.parts) or self.features.shape[1], "feature column")
        labels = f"{count_labels(self.own.values())} in {self.label_name!r}"
        labels = "no column of labels" if self.label_column is None else labels
        read = f"Read {counted(len(table), 'row')} from {table.name}: {width}, {labels}."
        paragraphs = [[read], table.notes + column_notes + label_notes, link_notes, *taken]
        self.notes = "\n".join(" ".join(notes) for notes in paragraphs if notes)

    def _encode(self) -> list[str]:
        """Encode all rows as one table, so that a short one does not decide the columns' roles."""
        table, label, options = self.table, self.label_column, self.source
        if self.extras:
            table = stack(table, self.extras, options.decimal)
            label = column_named(table, self.label_name)
        self.encoder, self.features, notes = fit_encoder(
            table, options, label, may_be_empty=self.links is not None
        )
        for extra in self.extras:
            pairs = pair_columns(table.names, extra.names)
            for index in sorted(self.encoder.parts.keys() - pairs.keys()):
                name = table.names[index]
                raise InputError(
                    f"{extra.name} has no column {name!r}, which is a feature. Add it there, or "
                    f"leave it out with {option('drop', name)}."
                )
        return notes


def _find_labels(
    table: Table, source: Source, others: list[Table], kept: AnswerFile | None, may_start: bool
) -> Label:
    """The column that `--label` names, in the table or else in another file."""
    wanted = table.label or source.label
    if not wanted:
        return _usual_labels(table, source, others, kept)
    files = [table, *others, *([kept.earlier] if kept else [])]
    holders = [each for each in files if column_named(each, wanted) is not None]
    is_slip = get_close_matches(wanted, table.names, n=1, cutoff=_ALMOST_THE_SAME_NAME)
    if wanted.removeprefix("-").isdecimal() and table not in holders:
        # Next month's file may have no such column, so a number counts those of last month's.
        holders = [*(each for each in others if not place_columns(each)), table]
    elif may_start and not holders and not is_slip:
        if name_key(wanted) in map(name_key, (*RESULTS, *EXPLANATIONS, SUGGESTED, KEY)):
            raise InputError(f"{wanted!r} is the name of an added column. Use another --label.")
        return wanted, None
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
    table: Table, source: Source, others: list[Table], kept: AnswerFile | None
) -> Label:
    with in_file(table):
        column = find_label(table, source)
    if column is not None:
        return table.names[column], column
    names = [_labels_of(other, table.in_columns()) for other in others]
    for name in filter(None, [*names, kept.last_label if kept else None]):
        return name, column_named(table, name)
    if others:
        raise InputError(f"say which column of {others[0].name} holds the labels, with --label.")
    # A column that --drop has set aside may have the usual name.
    is_taken = column_named(table, _NEW_LABEL_COLUMN) is not None
    return f"new_{_NEW_LABEL_COLUMN}" if is_taken else _NEW_LABEL_COLUMN, None


def _labels_of(other: Table, table: Table) -> str | None:
    """Of suggested rows, the only column that can have been filled in; or the usual one."""
    if places := place_columns(other):
        pairs = pair_columns(other.names, table.names)
        rest = [index for index in range(len(other.columns)) if index not in places]
        gaps = {index: share for index in rest if (share := _share_blank(table, pairs.get(index)))}
        last = len(other.columns) - 1
        # It is still where we put it, unless people have moved columns or added notes.
        if last in gaps and last - 1 in places and gaps[last] == max(gaps.values()):
            return other.names[last]
        if len(gaps) == 1 and min(gaps.values()) >= _MOSTLY_BLANK:
            return other.names[min(gaps)]
    with in_file(other):
        column = find_label(other, Source(path="-"))
    return None if column is None else other.names[column]


def _share_blank(table: Table, index: int | None) -> float:
    """A column that the table lacks is wholly blank."""
    if index is None:
        return 1
    counts = table.columns[index].counts
    return (counts.get("", 0) + counts.get("?", 0)) / len(table)
