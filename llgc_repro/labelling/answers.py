"""The file in which `label --ask` keeps its answers.

It has the form of `suggest --out`, and only the rows that were asked about. So it is quick to
write after every answer however large the table is, the input is never touched, and resuming is
the same as `--from`.
"""

from pathlib import Path

from llgc_repro.labelling.inputs import Inputs
from llgc_repro.labelling.matching import pair_columns
from llgc_repro.support.errors import InputError
from llgc_repro.support.files import atomic, check_writable
from llgc_repro.tables.added import SUGGESTED
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import STANDARD_STREAM, Source
from llgc_repro.tables.table import Table
from llgc_repro.tables.writing import csv_text


def answers_path(source: Source, out: Path | None) -> Path | None:
    """Beside the input or, if nothing can be written there, beside the output."""
    file = Path(source.path or "")
    if file == STANDARD_STREAM:
        return None
    paths = [each.parent / f"{source.name}-answers.csv" for each in (file, out or file)]
    return paths[0] if paths[0].exists() or _is_writable(paths[0]) else paths[1]


def read_answers(path: Path) -> Table | None:
    """None if there is no such file, or it is some other file of that name."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        is_ours = SUGGESTED.encode() in file.readline()
    return read_table(Source(path=str(path), header=1)) if is_ours else None


class AnswerFile:
    """Adds this sitting's answers to the earlier ones, whose every cell it keeps."""

    def __init__(self, path: Path, inputs: Inputs) -> None:
        self.path, self.inputs, self.earlier = path, inputs, read_answers(path)
        if path.exists() and not self.earlier:
            raise InputError(f"{path} is where answers are kept, and is another file. Rename it.")
        check_writable(path)
        self._written = self._contents()

    def save(self, answers: dict[int, str]) -> None:
        """`answers` are all those of this sitting, with no text for a row that was skipped."""
        if self._contents() != self._written:
            raise InputError(
                f"{self.path} was changed by another program, so the last answer is not saved. "
                "Run the command again to go on."
            )
        names, rows = self._with_earlier(*self._as_rows(answers))
        if rows:
            with atomic(self.path, like=self.inputs.table.path) as scratch:
                scratch.write_bytes(csv_text(names, rows).encode(errors="replace"))
        else:
            self.path.unlink(missing_ok=True)
        self._written = self._contents()

    def _contents(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None

    def _as_rows(self, answers: dict[int, str]) -> tuple[list[str], list[list[str]]]:
        shown = self.inputs.to_show(list(answers))
        rows = [
            [*cells, str(number), answer]
            for cells, number, answer in zip(
                shown.cells(range(len(shown))), shown.rows, answers.values(), strict=True
            )
        ]
        return [*shown.names, SUGGESTED, self.inputs.label_name], rows

    def _with_earlier(
        self, names: list[str], rows: list[list[str]]
    ) -> tuple[list[str], list[list[str]]]:
        if not self.earlier:
            return names, rows
        earlier = self.earlier
        pairs = pair_columns(Table(names, [], earlier.rows), earlier)
        others = [index for index in range(len(earlier.names)) if index not in pairs.values()]
        places = [*map(pairs.get, range(len(names))), *others]
        kept = [
            ["" if place is None else cells[place] for place in places]
            for cells in earlier.cells(range(len(earlier)))
        ]
        padded = [row + [""] * len(others) for row in rows]
        return names + [earlier.names[index] for index in others], kept + padded


def _is_writable(path: Path) -> bool:
    try:
        check_writable(path)
    except InputError:
        return False
    return True
