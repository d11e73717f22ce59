"""The file that keeps a table's labels: those typed at `--ask`, and those taken `--from` others.

It is a sheet like those of `suggest --out`, of only the rows that have an answer. So it is quick
to write after each answer however large the table is, and the input is never touched.
"""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from llgc_repro.columns.encoder import pair_columns
from llgc_repro.labelling.identity import (
    ANSWER_FOR,
    ANSWER_FROM,
    NO_MATCH,
    Records,
    column_named,
    is_folder,
)
from llgc_repro.support.errors import InputError
from llgc_repro.support.files import atomic, check_writable
from llgc_repro.tables.added import KEY, SUGGESTED
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import STANDARD_STREAM, Source
from llgc_repro.tables.spelling import trimmed
from llgc_repro.tables.table import Table
from llgc_repro.tables.writing import csv_text

ASKED = "typed"


@dataclass(frozen=True)
class Answer:
    label: str  # blank for a row that was skipped
    origin: str = ASKED  # or the name of a file


def beside(source: Source, ending: str) -> Path:
    """`<name>-<ending>`, next to the file or folder and never inside it."""
    path = Path(source.path or "")
    if not path.is_dir():
        return path.with_name(f"{source.name}-{ending}")
    folder = Path(os.path.abspath(path)) if path.name in ("", "..") else path  # noqa: PTH100
    return folder.parent / f"{folder.name}-{ending}"


def answers_path(source: Source, out: Path | None) -> Path | None:
    """Beside the input or, if nothing can be written there, beside the output."""
    if Path(source.path or "") == STANDARD_STREAM:
        return None
    usual = beside(source, "answers.csv")
    return usual if not out or usual.exists() or _is_writable(usual) else out.parent / usual.name


class AnswerFile:
    """Saving keeps every row that is not this table's, and every column that someone added."""

    def __init__(self, path: Path) -> None:
        self.path, self._seen = path, _contents(path)
        heading, _, rows = (self._seen or b"").replace(b"\0", b"").partition(b"\n")
        self._is_ours = not path.exists() or SUGGESTED.encode() in heading
        self.earlier: Table | None = None
        if self._is_ours and rows.strip():
            self.earlier = read_table(Source(path=str(path), header=1))
        self._places: dict[int, int] = {}  # for a row of the table, that of `earlier`
        self.saved: dict[int, Answer] = {}  # what the file says of the table's rows

    def rows_for(self, table: Table) -> list[int]:
        """The rows of `earlier` that were answered for this file and sheet, or do not say."""
        return [
            row for row, each in enumerate(self._column(ANSWER_FOR)) if each in ("", _part(table))
        ]

    def last_label(self, table: Table) -> str | None:
        """The column that was last saved for this table: the first after the rows' numbers."""
        rows = self.rows_for(table)
        filled = (name for name in self._label_names if any(self._cells(name, rows)))
        return next(filled, self._label_names[0] if rows and self._label_names else None)

    def recall(self, rows: list[int], matches: list[int], labels: dict[int, str]) -> None:
        """Take these `rows` of `earlier` as answers about the table's rows in `matches`."""
        origins, others = self._column(ANSWER_FROM), list(map(self._column, self._label_names))
        for row in sorted(rows, key=lambda row: row not in labels):
            is_about_another_column = row not in labels and any(each[row] for each in others)
            match = matches[row]
            if match != NO_MATCH and match not in self.saved and not is_about_another_column:
                self.saved[match] = Answer(labels.get(row, ""), origins[row] or ASKED)
                self._places[match] = row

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
        names, rows = self._merged(records, label, answers)
        if rows:
            with atomic(self.path, like=records.table.path) as scratch:
                scratch.write_bytes(csv_text(names, rows).encode(errors="replace"))
        else:
            self.path.unlink(missing_ok=True)
        self._seen, self.saved = _contents(self.path), dict(answers)

    def _merged(
        self, records: Records, label: str, answers: dict[int, Answer]
    ) -> tuple[list[str], list[list[str]]]:
        table, chosen = records.table, np.array(list(answers), dtype=int)
        names = [*table.names, KEY, ANSWER_FOR, ANSWER_FROM, SUGGESTED, label]
        fresh = {
            row: [*cells, key, _part(table), answer.origin, str(table.rows[row]), answer.label]
            for (row, answer), cells, key in zip(
                answers.items(), table.cells(chosen), records.keys(chosen), strict=True
            )
        }
        if not self.earlier:
            return names, list(fresh.values())
        pairs = pair_columns(names, self.earlier.names)
        others = sorted(set(range(len(self.earlier.names))) - set(pairs.values()))
        places = [*map(pairs.get, range(len(names))), *others]
        rows = {
            row: ["" if place is None else cells[place] for place in places]
            for row, cells in enumerate(self.earlier.cells(range(len(self.earlier))))
        }
        for match, row in self._places.items():
            if match in fresh:
                rows[row][: len(names)] = fresh.pop(match)
            else:  # taken back
                del rows[row]
        added = [cells + [""] * len(others) for cells in fresh.values()]
        return names + [self.earlier.names[index] for index in others], [*rows.values(), *added]

    @property
    def _label_names(self) -> list[str]:
        return self.earlier.names[self.earlier.find(SUGGESTED) + 1 :] if self.earlier else []

    def _column(self, name: str) -> list[str]:
        """Its cells in `earlier`, all blank if there is no such column."""
        if not self.earlier:
            return []
        index = column_named(self.earlier, name)
        if index is None:
            return [""] * len(self.earlier)
        return list(map(trimmed, self.earlier.texts(index)))

    def _cells(self, name: str, rows: list[int]) -> list[str]:
        column = self._column(name)
        return [column[row] for row in rows]


def _part(table: Table) -> str:
    """What tells a table from the others of its name: `.csv`, or `.xlsx Jan`."""
    return "folder" if is_folder(table) else f"{table.format} {table.origin.sheet}".strip()


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _is_writable(path: Path) -> bool:
    try:
        check_writable(path)
    except InputError:
        return False
    return True
