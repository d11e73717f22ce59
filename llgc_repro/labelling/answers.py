"""The file that keeps a table's labels: those typed at `--ask`, and those taken `--from` others.

It is a sheet like those of `suggest --out`, of only the rows that have an answer. So it is quick
to write after each answer however large the table is, and the input is never touched.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from llgc_repro.columns.encoder import pair_columns
from llgc_repro.labelling.identity import ANSWER_FOR, ANSWER_FROM, Records, column_named
from llgc_repro.support.errors import InputError
from llgc_repro.support.files import atomic, check_writable
from llgc_repro.tables.added import KEY, SUGGESTED
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.spelling import trimmed
from llgc_repro.tables.table import Table
from llgc_repro.tables.writing.plain_files import csv_text

TYPED = "typed"


class Answer(NamedTuple):
    label: str  # blank for a row that was skipped
    origin: str = TYPED  # or the name of a file


class AnswerFile:
    """Saving keeps every row that is not this table's, and every column that someone added."""

    def __init__(self, path: Path, table: Table) -> None:
        self.path, self._seen = path, _contents(path)
        # Tables that differ only in their suffix, or are sheets of one workbook, share the file.
        self._part = f"{table.format} {table.origin.sheet}".strip()
        heading, _, rows = (self._seen or b"").replace(b"\0", b"").partition(b"\n")
        self._is_ours = not path.exists() or SUGGESTED.encode() in heading
        self.earlier = Table([], [], np.arange(0))
        self._label_names: list[str] = []
        if self._is_ours and rows.strip():
            self.earlier = read_table(Source(path=str(path), header=1))
            self._label_names = self.earlier.names[self.earlier.find(SUGGESTED) + 1 :]
        parts = self.column(ANSWER_FOR)
        self._rows = [row for row, part in enumerate(parts) if part in ("", self._part)]
        self.for_others = len(self.earlier) - len(self._rows)
        self.places: dict[int, int] = {}  # for a row of the table, that of `earlier`
        self.gone: list[int] = []  # the rows of `earlier` whose record was not found

    @property
    def last_label(self) -> str | None:
        """The column of labels that was last saved for this table."""
        filled = (name for name in self._label_names if self._filled(name))
        return next(filled, self._label_names[0] if self._rows and self._label_names else None)

    def answers(self, label: str) -> dict[int, Answer]:
        """By their rows in `earlier`: this table's labels in that column, and then its skips."""
        skipped = set(self._rows).difference(*map(self._filled, self._label_names))
        labels, origins = self.column(label), self.column(ANSWER_FROM)
        rows = [*self._filled(label), *sorted(skipped)]
        return {row: Answer(labels[row], origins[row] or TYPED) for row in rows}

    def column(self, name: str) -> list[str]:
        """Its cells in `earlier`, all blank if there is no such column."""
        index = column_named(self.earlier, name)
        cells = [""] * len(self.earlier) if index is None else self.earlier.texts(index)
        return list(map(trimmed, cells))

    def check(self) -> None:
        """Refuse if the answers could not be saved."""
        if not self._is_ours:
            raise InputError(
                f"{self.path} is where labels are kept, and is another file. Rename it."
            )
        check_writable(self.path)
        if _contents(self.path) != self._seen:
            raise InputError(
                f"{self.path} was changed by another program, so the last answer is not saved. "
                "Run the command again to go on."
            )

    def save(self, records: Records, label: str, answers: dict[int, Answer]) -> None:
        """Write the answer for each of these rows of the table, with the row as it is today."""
        self.check()
        table, chosen = records.table, np.array(list(answers), dtype=int)
        ours = [*table.names, KEY, ANSWER_FOR, ANSWER_FROM, SUGGESTED, label]
        names, start, rows = self._earlier_around(ours)
        key_column = start + len(table.names)
        for place in self.gone:
            rows[place][key_column] = records.key_of_gone(rows[place][key_column])
        own_rows = {row: rows.pop(place) for row, place in self.places.items()}
        for row, cells, key in zip(answers, table.cells(chosen), records.keys(chosen), strict=True):
            answer, whole = answers[row], own_rows.get(row, [""] * len(names))
            cells += [key, self._part, answer.origin, str(table.rows[row]), answer.label]
            whole[start : start + len(ours)] = cells
            rows[self.places.get(row, len(self.earlier) + len(rows))] = whole
        if rows:
            text = csv_text(names, [rows[place] for place in sorted(rows)])
            with atomic(self.path, like=table.path) as scratch:
                scratch.write_bytes(text.encode(errors="replace"))
        else:
            self.path.unlink(missing_ok=True)
        self._seen = _contents(self.path)

    def _earlier_around(self, ours: list[str]) -> tuple[list[str], int, dict[int, list[str]]]:
        """The header of `earlier` with our columns, where those start, and its rows to match.

        Its other columns stay on their side of `suggested_row`, after which come the labels.
        """
        earlier, pairs = self.earlier, pair_columns(ours, self.earlier.names)
        others = sorted(set(range(len(earlier.names))) - set(pairs.values()))
        start = sum(index < earlier.find(SUGGESTED) for index in others)
        order = [*others[:start], *map(pairs.get, range(len(ours))), *others[start:]]
        names = earlier.with_columns(others).names
        rows = {
            place: ["" if index is None else cells[index] for index in order]
            for place, cells in enumerate(earlier.cells(range(len(earlier))))
        }
        return [*names[:start], *ours, *names[start:]], start, rows

    def _filled(self, name: str) -> list[int]:
        cells = self.column(name)
        return [row for row in self._rows if cells[row]]


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
