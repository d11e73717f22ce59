"""What `label` and `suggest` write, and where they may write it.

They replace a file unasked only if that is, byte for byte, one that they wrote: people type labels
and notes into a result. A CSV has no place for a signature, so the user's cache holds the digests.
"""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from llgc_repro.labelling.answers import beside
from llgc_repro.labelling.inputs import Inputs
from llgc_repro.labelling.labeller import Labeller
from llgc_repro.support.arrays import Integers
from llgc_repro.support.errors import InputError
from llgc_repro.support.files import cache_folder, check_writable
from llgc_repro.tables.added import CHANCE, KEY, RESULTS, SUGGESTED
from llgc_repro.tables.source import STANDARD_STREAM, Source
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.table import Table
from llgc_repro.tables.writing import check_output, write_table

_PICTURE_SUFFIXES = (".png", ".pdf", ".svg")
_DECIMALS = 4


def default_output(source: Source, table: Table) -> Path:
    if not table.path:
        return STANDARD_STREAM
    return beside(source, f"labelled{table.suffix}")


@dataclass(frozen=True)
class LabelOutputs:
    """The files of one `label`."""

    out: Path
    plot: Path | None
    read: list[Path]
    answers: Path | None
    force: bool

    def check(self, inputs: Inputs) -> list[str]:
        """Refuse, before any work, what cannot be written. Returns what `out` would lack."""
        losses = check_output(inputs.table, self.out)
        if self.answers and self.out.resolve() == self.answers.resolve():
            raise InputError(f"{self.out} is where the labels are kept. Choose another name.")
        if self.plot:
            if self.plot.suffix.lower() not in _PICTURE_SUFFIXES:
                raise InputError(f"{self.plot}: give --plot a .png, .pdf or .svg file.")
            check_writable(self.plot)
        remedy = "Choose another name, or add --force to replace it."
        advice = (
            f" If you corrected classes in it, they belong in {inputs.label_name!r}, not in "
            f"{RESULTS[0]!r}; then give it to --from, with another --out."
        )
        if not self.force:
            _check_replaceable(self.out, self.read, remedy, advice)
            if self.plot:
                _check_replaceable(self.plot, self.read, remedy)
        return losses

    def write(self, labeller: Labeller, *, explain: bool, find: str | None) -> str:
        """Returns what was done, in words."""
        losses = self.check(labeller.inputs)  # again, as `--ask` may have taken hours
        added = _write_labelled(labeller, self.out, explain=explain, find=find)
        _remember(self.out, self.read)
        place = "standard output" if self.out == STANDARD_STREAM else self.out
        done = [f"Wrote {place}, adding {', '.join(added)}."]
        if losses:
            done.append(f"It lacks {' and '.join(losses)}.")
        if self.plot:
            from llgc_repro.labelling.plot import draw_result  # Matplotlib is slow to import

            draw_result(labeller, self.plot)
            _remember(self.plot, self.read)
            done.append(f"Drew {self.plot}.")
        return " ".join(done)


def write_rows_to_fill(labeller: Labeller, rows: Integers, path: Path, read: list[Path]) -> None:
    _check_replaceable(path, read, "Choose another name.")
    records, label = labeller.inputs.records, labeller.inputs.label_name
    shown = records.table.take(rows)
    keys = np.array(records.keys(rows), dtype=object)
    added = {KEY: keys, SUGGESTED: shown.rows, label: np.full(len(rows), None)}
    write_table(
        shown, path, added, rows=np.arange(len(rows)), choices=list(map(as_text, labeller.classes))
    )
    _remember(path, read)


def _write_labelled(
    labeller: Labeller, path: Path, *, explain: bool, find: str | None
) -> list[str]:
    """The table, with every label that people gave it and the results. Returns the new columns."""
    inputs, given = labeller.inputs, labeller.labels
    answers = {row: as_text(given[row]) for row in given.keys() - inputs.own_rows}
    added = {
        name: column.round(_DECIMALS) if column.dtype.kind == "f" and name != CHANCE else column
        for name, column in labeller.columns(explain=explain, find=find).items()
    }
    if answers and inputs.label_column is None:
        labels = np.array([answers.get(row) for row in range(len(labeller))], dtype=object)
        name = f"given_{inputs.label_name}" if inputs.label_name in added else inputs.label_name
        added, answers = {name: labels} | added, {}
    return write_table(inputs.table, path, added, label=inputs.label_column, answers=answers)


def _check_replaceable(path: Path, read: list[Path], remedy: str, if_edited: str = "") -> None:
    if path == STANDARD_STREAM or not path.exists():
        return
    if _is_among(path, read):
        raise InputError(f"{path} is an input. {remedy}")
    with suppress(OSError, RuntimeError):
        if _receipt(path).exists():
            return
    raise InputError(f"{path} exists, and is not as this program left it. {remedy}{if_edited}")


def _remember(path: Path, read: list[Path]) -> None:
    """Note that the file is ours, unless it has replaced an input and so is the only copy."""
    if path != STANDARD_STREAM and not _is_among(path, read):
        with suppress(OSError, RuntimeError):  # as with no home folder; then it takes --force
            receipt = _receipt(path)
            receipt.parent.mkdir(parents=True, exist_ok=True)
            receipt.touch()


def _is_among(path: Path, others: list[Path]) -> bool:
    return any(other.exists() and path.samefile(other) for other in others)


def _receipt(path: Path) -> Path:
    with path.open("rb") as file:
        return cache_folder() / hashlib.file_digest(file, "sha256").hexdigest()
