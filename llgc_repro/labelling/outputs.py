"""What `label` and `suggest` write, and where they may write it.

They replace a file unasked only if that is, byte for byte, one that they wrote: people type labels
and notes into a result. A CSV has no place for a signature, so the user's cache holds the digests.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from llgc_repro.arrays import Integers
from llgc_repro.errors import InputError
from llgc_repro.files import check_writable
from llgc_repro.labelling.inputs import Inputs
from llgc_repro.labelling.labeller import Labeller
from llgc_repro.tables.added import SUGGESTED
from llgc_repro.tables.formats.unpack import STANDARD_STREAM
from llgc_repro.tables.output import write_table
from llgc_repro.tables.spelling import as_text

PICTURE_SUFFIXES = (".png", ".pdf", ".svg")
_LIST_SUFFIXES = (".csv", ".xlsx", ".parquet", ".jsonl")
_DECIMALS = 4


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"{path}: give --plot a .png, .pdf or .svg file.")
    check_writable(path)


def check_list(path: Path) -> None:
    if path != STANDARD_STREAM:
        if path.suffix.lower() not in _LIST_SUFFIXES:
            raise InputError(f"{path}: give --out a {' or '.join(_LIST_SUFFIXES)} file.")
        check_writable(path)


def check_replaceable(path: Path, inputs: list[Path], remedy: str) -> None:
    if path == STANDARD_STREAM or not path.exists():
        return
    if _is_among(path, inputs):
        raise InputError(f"{path} is an input. {remedy}")
    with suppress(OSError, RuntimeError):
        if _receipt(path).exists():
            return
    raise InputError(f"{path} exists, and is not as this program left it. {remedy}")


def remember(path: Path, inputs: list[Path]) -> None:
    """Note that the file is ours, unless it has replaced an input and so is the only copy."""
    if path != STANDARD_STREAM and not _is_among(path, inputs):
        with suppress(OSError, RuntimeError):  # as with no home folder; then it takes --force
            receipt = _receipt(path)
            receipt.parent.mkdir(parents=True, exist_ok=True)
            receipt.touch()


def write_labelled(labeller: Labeller, path: Path, *, explain: bool) -> list[str]:
    """The table, with every label that people gave it and the results. Returns the new columns."""
    inputs, given = labeller.inputs, labeller.labels
    answers = {row: as_text(given[row]) for row in given.keys() - inputs.own_rows}
    added = {
        name: column.round(_DECIMALS) if column.dtype.kind == "f" else column
        for name, column in labeller.columns(explain=explain).items()
    }
    if answers and inputs.label_column is None:
        labels = np.array([answers.get(row) for row in range(len(labeller))], dtype=object)
        if inputs.label_name in added:
            raise InputError(
                f"{inputs.label_name!r} names a column of results. Use another --label."
            )
        added, answers = {inputs.label_name: labels} | added, {}
    return write_table(inputs.table, path, added, label=inputs.label_column, answers=answers)


def write_rows_to_fill(inputs: Inputs, rows: Integers, path: Path) -> None:
    shown = inputs.to_show(rows)
    added = {SUGGESTED: shown.rows, inputs.label_name: np.full(len(rows), None)}
    write_table(shown, path, added, rows=np.arange(len(rows)))


def _is_among(path: Path, others: list[Path]) -> bool:
    return any(other.exists() and path.samefile(other) for other in others)


def _receipt(path: Path) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with path.open("rb") as file:
        return cache / "llgc-repro" / hashlib.file_digest(file, "sha256").hexdigest()
