"""One `label` or `suggest`: the files that it reads, and those that it may write.

It replaces a file unasked only if that is, byte for byte, one that it wrote: people type labels
and notes into a result. A CSV has no place for a signature, so the user's cache holds the digests.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from llgc_repro.labelling.answers import AnswerFile
from llgc_repro.labelling.inputs import Inputs, refuse_unnamed_labels
from llgc_repro.labelling.labeller import Labeller
from llgc_repro.labelling.other_tables import in_file
from llgc_repro.support.arrays import Integers
from llgc_repro.support.errors import InputError
from llgc_repro.support.files import cache_folder, check_writable
from llgc_repro.tables.added import CHANCE, KEY, RESULTS, SUGGESTED
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import STANDARD_STREAM, Source
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.writing import check_output, write_table

_PICTURE_SUFFIXES = (".png", ".pdf", ".svg")
_DECIMALS = 4


class Job:
    def __init__(
        self, file: Path, options: dict[str, Any], out: Path | None, *, may_start: bool
    ) -> None:
        """`options` are those that both commands have. With `may_start`, `--label` may be new."""
        settings = {name: value for name, value in options.items() if name in Source.model_fields}
        self.source = source = Source.parse(settings | {"path": str(file)})
        self.others = [Path(each) for each in options["others"] or ()]
        self._read = [file, *self.others, *([Path(source.links)] if source.links else [])]

        table = read_table(source)
        self.kept, self.out = None, out or STANDARD_STREAM
        if file != STANDARD_STREAM:
            self.kept = AnswerFile(_answers_path(source, out), table)
            self.out = out or _beside(source, f"labelled{table.suffix}")
        links, match = source.links, options["match"] or ()
        self.inputs = Inputs(
            table, source, self.others, self.kept, links=links, match=match, may_start=may_start
        )

    def labeller(self, *, needs_labels: bool = False, **settings: Any) -> Labeller:
        inputs = self.inputs
        with in_file(inputs.table):
            if inputs.label_column is None and not inputs.given:
                if needs_labels:
                    raise InputError(
                        f"there is no column {inputs.label_name!r}, and no answer so far. Name the "
                        "column of labels with --label, or start one: --ask 20."
                    )
                refuse_unnamed_labels(inputs.table, self.source)
            return Labeller(inputs, **settings)

    def suggest(self, count: int, find: str | None) -> tuple[Labeller, Integers]:
        inputs = self.inputs
        left = len(inputs.table) - sum(row < len(inputs.table) for row in inputs.given)
        if not left:
            raise InputError(
                f"every row already has a label in {inputs.label_name!r}. "
                "To choose as if none had, name that column in --drop."
            )
        if count > left:
            raise InputError(f"-n is {count}, and only {left} rows have no label. Ask for fewer.")
        labeller = self.labeller()
        return labeller, labeller.suggest(count, find)

    def keep_labels(self) -> list[str]:
        """Save the labels that other files gave to the table's rows. Returns what to tell."""
        inputs = self.inputs
        # After `--match`, the rows are saved as they are today, so that it need not be repeated.
        is_stale = inputs.answers != inputs.saved or (inputs.match and inputs.answers)
        if not self.kept or not is_stale:
            return []
        try:
            self.kept.save(inputs.records, inputs.label_name, inputs.answers)
        except InputError as error:  # nothing is lost, since those files still have them
            return [f"The labels are not kept, so give --from again next time. {error}"]
        inputs.saved = dict(inputs.answers)
        but = ", except to learn from other tables' rows" if inputs.extras else ""
        return [f"Kept this table's labels in {self.kept.path}: --from need not be repeated{but}."]

    def check_outputs(self, plot: Path | None, *, force: bool) -> list[str]:
        """Refuse what `label` could not write. Returns what `out` would lack."""
        losses = check_output(self.inputs.table, self.out)
        if plot:
            if plot.suffix.lower() not in _PICTURE_SUFFIXES:
                raise InputError(f"{plot}: give --plot a .png, .pdf or .svg file.")
            check_writable(plot)
        remedy = "Choose another name, or add --force to replace it."
        advice = (
            f" If you corrected classes in it, they belong in {self.inputs.label_name!r}, not in "
            f"{RESULTS[0]!r}; then give it to --from, with another --out."
        )
        self._check_replaceable(self.out, remedy, advice, force=force)
        if plot:
            self._check_replaceable(plot, remedy, force=force)
        return losses

    def finish(
        self, labeller: Labeller, plot: Path | None, *, explain: bool, find: str | None, force: bool
    ) -> str:
        """Write what `label` writes. Returns the summary, and what was done."""
        with in_file(self.inputs.table):
            check = labeller.check(find=find)
        losses = self.check_outputs(plot, force=force)  # again, as `--ask` may have taken hours
        columns = labeller.result.columns(explain=explain, find=labeller.sought(find))
        added = self._write_result(labeller, columns)
        place = "standard output" if self.out == STANDARD_STREAM else self.out
        done = f"Wrote {place}, adding {', '.join(added)}."
        if losses:
            done += f" It lacks {' and '.join(losses)}."
        if plot:
            from llgc_repro.labelling.plot import draw_result  # Matplotlib is slow to import

            draw_result(labeller, plot)
            self._remember(plot)
            done += f" Drew {plot}."
        return f"\n{check}\n\n{done}"

    def _write_result(self, labeller: Labeller, columns: dict[str, np.ndarray]) -> list[str]:
        """The table, with every label that people gave it and the results. Returns their names."""
        inputs, given = self.inputs, labeller.labels
        table, label = inputs.table, inputs.label_name
        answers = {row: as_text(given[row]) for row in given.keys() - inputs.own.keys()}
        added = {
            name: column.round(_DECIMALS) if column.dtype.kind == "f" and name != CHANCE else column
            for name, column in columns.items()
        }
        if answers and inputs.label_column is None:
            labels = np.array([answers.get(row) for row in range(len(labeller))], dtype=object)
            added, answers = {f"given_{label}" if label in added else label: labels} | added, {}
        names = write_table(table, self.out, added, label=inputs.label_column, answers=answers)
        self._remember(self.out)
        return names

    def write_sheet(self, labeller: Labeller, rows: Integers) -> None:
        """These rows, with a column to fill in."""
        self._check_replaceable(self.out, "Choose another name.")
        records, classes = self.inputs.records, list(map(as_text, labeller.classes))
        shown, keys = records.table.take(rows), np.array(records.keys(rows), dtype=object)
        added = {KEY: keys, SUGGESTED: shown.rows, self.inputs.label_name: np.full(len(rows), None)}
        write_table(shown, self.out, added, rows=np.arange(len(rows)), choices=classes)
        self._remember(self.out)

    def _remember(self, path: Path) -> None:
        """Note that the file is ours, unless it has replaced the table and so is the only copy."""
        if path != STANDARD_STREAM and not _is_among(path, self._read[:1]):
            with suppress(OSError, RuntimeError):  # as with no home folder; then it takes --force
                receipt = _receipt(path)
                receipt.parent.mkdir(parents=True, exist_ok=True)
                receipt.touch()

    def _check_replaceable(
        self, path: Path, remedy: str, if_edited: str = "", *, force: bool = False
    ) -> None:
        if self.kept and path.resolve() == self.kept.path.resolve():
            raise InputError(f"{path} is where the labels are kept. Choose another name.")
        if force or path == STANDARD_STREAM or not path.exists():
            return
        if _is_among(path, self._read):
            raise InputError(f"{path} is an input. {remedy}")
        with suppress(OSError, RuntimeError):
            if _receipt(path).exists():
                return
        raise InputError(f"{path} exists, and is not as this program left it. {remedy}{if_edited}")


def _is_among(path: Path, files: list[Path]) -> bool:
    return any(each.exists() and path.samefile(each) for each in files)


def _beside(source: Source, ending: str) -> Path:
    """`<name>-<ending>`, next to the file or folder and never inside it."""
    path = Path(source.path or "")
    if not path.is_dir():
        return path.with_name(f"{source.name}-{ending}")
    folder = path.resolve() if path.name in ("", "..") else path
    return folder.parent / f"{folder.name}-{ending}"


def _answers_path(source: Source, out: Path | None) -> Path:
    """Beside the input or, if nothing can be written there, beside the output."""
    usual = _beside(source, "answers.csv")
    is_usable = usual.exists() or os.access(usual.parent, os.W_OK)
    return usual if is_usable or not out else out.parent / usual.name


def _receipt(path: Path) -> Path:
    with path.open("rb") as file:
        return cache_folder() / hashlib.file_digest(file, "sha256").hexdigest()
