"""The results of a run, from which every report is drawn, and how they are read from a folder.

`RunRecord` is `run.json`: what was run, on what, and which files of the folder are ours. The
measurements are tables, each a CSV file.
"""

import json
import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

from llgc_repro.experiment.config import Config, sampling_parts
from llgc_repro.methods.variants import FIRST_LISTED, expand_methods
from llgc_repro.support.errors import InputError
from llgc_repro.support.limits import MAX_TRIALS
from llgc_repro.tables.spelling import disarmed, trimmed

FORMAT_VERSION = 3
RECORD = "run.json"
# Ours within a results folder, and the files there that are committed but not yet in place.
WORK = Path(".llgc-repro")
READY = WORK / "ready"

METHOD_KEYS = ["dataset", "method", "scale"]
SPLIT_KEYS = ["sampling", "labels", "repeat"]
TRIAL_KEYS = [*METHOD_KEYS, *SPLIT_KEYS]
MEASURES = ["accuracy", "balanced_accuracy", "unreached", "top_class_share", "solve_seconds"]
TABLES = {
    "trials": [*TRIAL_KEYS, *MEASURES],
    "splits": ["dataset", *SPLIT_KEYS, "row"],
    "builds": [*METHOD_KEYS, "graph_seconds", "prepare_seconds", "threads"],
    "graphs": [*METHOD_KEYS, "edges", "pieces", "isolated_rows", "same_class_weight"],
    "timings": [*METHOD_KEYS, "round", "seconds"],
}
TABLES_OF_METHODS = ("trials", "builds", "graphs", "timings")
# Columns that are there only in a run that has a use for them.
OPTIONAL_COLUMNS = {"trials": ["label_noise", "selected"], "splits": ["given", "role"]}
PICTURES = "pictures.npz"
STORED_FILES = [*(f"{name}.csv" for name in TABLES), PICTURES]
DECIMALS = 10

_TEXT_COLUMNS = [
    *("dataset", "method", "scale", "sampling", "selected", "given", "role"),
    *("rival", "rival_scale", "rival_sampling", "reading"),
]
_WHOLE_COLUMNS = [
    *("labels", "repeat", "row", "unreached", "threads", "round", "claim"),
    *("edges", "pieces", "isolated_rows"),
]
_SHARES = ["accuracy", "balanced_accuracy", "top_class_share", "same_class_weight"]
_FIRST_LINE = 2  # of a table's rows, after its header


class MethodAtScale(NamedTuple):
    method: str
    scale: str


class DatasetRecord(BaseModel):
    name: str
    title: str
    rows: PositiveInt
    features: NonNegativeInt
    links: NonNegativeInt = 0
    class_sizes: list[PositiveInt] = Field(min_length=2)
    checksum: str
    checksum_of_rest: str | None = None  # which formats 1 and 2 did not take
    label_counts: list[PositiveInt] = Field(min_length=1)
    repeats: int = Field(ge=1, le=MAX_TRIALS)
    has_test_rows: bool = False  # to which the accuracy is then confined

    def has_same_data(self, other: Self) -> bool:
        rests = {self.checksum_of_rest, other.checksum_of_rest} - {None}
        return (self.checksum, self.links) == (other.checksum, other.links) and len(rests) < 2


class Mark(BaseModel):
    """A label count at which the splits fall short of what their sampling promises."""

    dataset: str
    sampling: str
    labels: int
    reason: str


class Remark(BaseModel):
    """Why a method failed, or a warning about it."""

    dataset: str
    scale: str
    method: str
    message: str


class Execution(BaseModel):
    mode: str = "serial"
    jobs_sharing_a_machine: int = 1
    jobs_resumed: int = 0  # variants, each on one data set at one scale, that were not recomputed


class RunRecord(BaseModel):
    tool: Literal["llgc-repro"] = "llgc-repro"
    format_version: int = FORMAT_VERSION  # as stored: the other fields are always of this format
    name: str
    config: dict[str, Any]
    # Only if the config names files or code: its folder, relative to the results and absolute.
    config_folders: list[str] = []
    datasets: list[DatasetRecord]
    samplings: list[str] = Field(min_length=1)
    revisions: dict[str, int] = {}  # of each method that is past its first
    suggestions_revision: int = 1  # of `auto`, if it chose labelled rows
    marks: list[Mark]
    failures: list[Remark] = []
    notes: list[Remark] = []
    # For each data set, the methods that used one, with its recall if that was measured.
    approximate_search: dict[str, dict[str, float | None]] = {}
    execution: Execution = Execution()
    versions: dict[str, str]
    hardware: list[str] = []
    highlight: str | None = None  # the method that the report compares the others with
    files: list[str] = []
    checksums: dict[str, str] = {}  # of those files as written, which shows an edit by hand

    @property
    def warnings(self) -> list[str]:
        return _lines(self.notes, "{method} on {dataset}: {message}")

    @property
    def errors(self) -> list[str]:
        return _lines(self.failures, "{method} failed on {dataset}: {message}")

    @property
    def entries(self) -> dict[str, dict[str, Any]]:
        """Each method's entry in the config, by its name."""
        return {entry["name"]: entry for entry in self.config["methods"]}

    def protocol(self, sampling: str) -> tuple[str, float]:
        """The kind of one of its `samplings`, and its label noise."""
        kind, noise = sampling_parts(sampling)
        return kind, self.config["label_noise"] if noise is None else noise

    def scales_of(self, method: str) -> list[str]:
        """The scales that a method ran at: the config's, unless it has its own."""
        entry = next(each for each in self.config["methods"] if each["name"] == method)
        if "scale" in entry or "variants" in entry:
            return expand_methods([entry])[0].scales(self.config["scale"])
        return list(self.config["scale"])

    @property
    def failed(self) -> set[tuple[str, str, str]]:
        return {(each.dataset, each.method, each.scale) for each in self.failures}

    @property
    def finished(self) -> set[tuple[str, str, str]]:
        """Each data set, method and scale that has results."""
        curves = [(method, scale) for method in self.entries for scale in self.scales_of(method)]
        return {(data.name, *curve) for data in self.datasets for curve in curves} - self.failed

    def placed_in(self, folder: Path) -> Self:
        """This record for results in `folder`, which may move with the config's files or alone."""
        places = [place for place in self.config_folders if Path(place).is_absolute()]
        relative = [os.path.relpath(place, folder.resolve()) for place in places]
        return self.model_copy(update={"config_folders": relative + places})


@dataclass(frozen=True, eq=False)
class Results:
    record: RunRecord
    trials: pd.DataFrame | None  # a large sweep may be kept without these two
    splits: pd.DataFrame | None
    builds: pd.DataFrame
    graphs: pd.DataFrame
    timings: pd.DataFrame
    pictures: dict[str, np.ndarray]
    predictions: pd.DataFrame | None = None  # only on request, and never stored

    def write(self, folder: Path) -> None:
        for name in TABLES:
            if (table := getattr(self, name)) is not None:
                write_csv(table, folder / f"{name}.csv")
        np.savez_compressed(folder / PICTURES, allow_pickle=False, **self.pictures)


def stored_table(name: str, rows: Any) -> pd.DataFrame:
    """One of `TABLES` from dicts or a DataFrame, without whatever else they hold."""
    table = pd.DataFrame(rows)
    optional = [column for column in OPTIONAL_COLUMNS.get(name, ()) if column in table]
    table = table.reindex(columns=TABLES[name] + optional)
    return rounded(table.fillna(dict.fromkeys(optional, "")))


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """`table` as it reads back from its file, so that a redrawn report equals the first."""
    return table.round(DECIMALS).reset_index(drop=True)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    _respelt(table, disarmed).to_csv(path, index=False, lineterminator="\n")


def stored_file(folder: Path, name: str) -> Path:
    """A file of a results folder, though its writer was cut short before moving it into place."""
    committed = folder / READY / name
    return committed if committed.exists() else folder / name


def read_results(folder: Path, *, whole: bool = True) -> Results:
    """Refuse damaged files and, if `whole`, trials that are not just those of the record."""
    record = read_record(folder)
    no_timings = stored_table("timings", [])
    tables: dict[str, Any] = {"trials": None, "splits": None, "timings": no_timings}  # if absent
    for name, columns in TABLES.items():
        is_here = f"{name}.csv" in record.files and stored_file(folder, f"{name}.csv").exists()
        if is_here or name not in tables:
            tables[name] = read_csv(folder, name, columns)
    if whole:
        require_rows(folder / "builds.csv", tables["builds"], METHOD_KEYS, record.finished)
    if whole and (trials := tables["trials"]) is not None:
        require_rows(folder / "trials.csv", trials, TRIAL_KEYS, _expected_trials(record, trials))
    return Results(record, pictures=_read_pictures(stored_file(folder, PICTURES)), **tables)


def read_record(folder: Path) -> RunRecord:
    """The record of results of this format, or of any earlier one, with its config spelt out."""
    path = stored_file(folder, RECORD)
    if not path.is_file():
        raise InputError(f"{folder} has no {RECORD}. Give a folder that `llgc-repro run` wrote.")
    try:
        values = json.loads(path.read_bytes())
        if values["format_version"] <= FORMAT_VERSION:
            record = RunRecord.model_validate(_migrated(values))
            config = Config.parse(record.config)
            if [data.name for data in record.datasets] != [each.name for each in config.dataset]:
                raise InputError("its 'datasets' are not those of its config")
            return record.model_copy(update={"config": config.resolved()})
    except ValidationError as error:
        problem = error.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
    except KeyError as error:
        raise damaged(path, f"it has no {error}") from None
    except (ValueError, RecursionError, TypeError, AttributeError) as error:
        raise damaged(path, str(error).rstrip(".")) from None
    raise InputError(f"{path} has format {values['format_version']}. Upgrade llgc-repro.")


def read_csv(folder: Path, name: str, columns: list[str]) -> pd.DataFrame:
    """A stored table or summary, with each number checked against its range."""
    path = stored_file(folder, f"{name}.csv")
    try:
        if not path.read_bytes().endswith(b"\n"):
            raise ValueError("its last line is cut short")
        texts = dict.fromkeys(_TEXT_COLUMNS, str)  # a method may be called `NA`, or `1`
        table = pd.read_csv(path, dtype=texts, keep_default_na=False, low_memory=False)
        columns = columns + [each for each in OPTIONAL_COLUMNS.get(name, ()) if each in table]
        for column in columns:
            if column not in table:
                raise ValueError(f"it has no column '{column}'")
            if column not in _TEXT_COLUMNS:
                table[column] = _numbers(table[column], is_summary=name not in TABLES)
    except ValueError as error:
        raise damaged(path, str(error).strip()) from None
    return rounded(
        _respelt(table[columns], lambda cell: trimmed(cell) if cell[:1] == "'" else cell)
    )


def require_rows(path: Path, table: pd.DataFrame, keys: list[str], expected: set) -> None:
    missing = set(expected)
    for line, key in enumerate(table[keys].itertuples(index=False, name=None), _FIRST_LINE):
        if key not in missing:
            cause = "is a repeat of an earlier line" if key in expected else f"is not in {RECORD}"
            raise damaged(path, f"line {line} {cause}")
        missing.remove(key)
    if missing:
        first = ", ".join(f"{key} {value}" for key, value in zip(keys, min(missing), strict=True))
        raise damaged(path, f"it lacks {len(missing):,} of {len(expected):,} rows, such as {first}")


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged ({cause}). Restore it, or run its config again.")


def _migrated(values: dict[str, Any]) -> dict[str, Any]:
    if values["format_version"] == 1:  # in which all data sets had the config's splits
        config = values["config"]
        splits = {"label_counts": config["label_counts"], "repeats": config["repeats"]}
        datasets = [dataset | splits for dataset in values["datasets"]]
        values = values | {"datasets": datasets, "samplings": config["sampling"]}
    if values["format_version"] <= 2:
        searches = values["approximate_search"].items()
        values["approximate_search"] = {key: dict.fromkeys(methods) for key, methods in searches}
        for entry in values["config"]["methods"]:
            if "variants" in entry:  # of which the first among equals was selected
                entry.update(FIRST_LISTED)
    return values


def _expected_trials(record: RunRecord, trials: pd.DataFrame) -> set[tuple]:
    finished, expected = record.finished, set[tuple]()
    for dataset in record.datasets:
        # A file of splits numbers its repeats as it likes.
        repeats = trials["repeat"][trials["dataset"] == dataset.name].unique().tolist()
        if len(repeats) != dataset.repeats or record.config["splits"] is None:
            repeats = list(range(min(dataset.repeats, len(trials) + 1)))
        splits = list(product(record.samplings, dataset.label_counts, repeats))
        curves = [curve for curve in finished if curve[0] == dataset.name]
        expected.update(curve + split for curve, split in product(curves, splits))
    return expected


def _numbers(cells: pd.Series, is_summary: bool) -> pd.Series:
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    if cells.name in _WHOLE_COLUMNS:
        kind, is_right = "a whole number", (numbers >= 0) & (numbers % 1 == 0)
    elif is_summary:  # whose intervals may be missing, and whose differences negative
        kind, is_right = "a number", numbers.notna() | (cells == "")
    elif cells.name in _SHARES:
        kind, is_right = "from 0 to 1", numbers.between(0, 1)
    else:
        kind, is_right = "a number from 0 up", numbers.between(0, np.inf, "left")
    for row in cells.index[~is_right][:1]:
        raise ValueError(f"line {row + _FIRST_LINE}: {cells.name} is '{cells[row]}', not {kind}")
    return numbers.astype(int) if cells.name in _WHOLE_COLUMNS else numbers


def _respelt(table: pd.DataFrame, spell: Callable[[str], str]) -> pd.DataFrame:
    """Names are users' text, which a spreadsheet must not take for formulas."""
    changes = {}
    for column in table.columns.intersection(_TEXT_COLUMNS):
        spellings = {cell: spell(cell) for cell in table[column].dropna().unique()}
        if any(old != new for old, new in spellings.items()):
            changes[column] = table[column].map(spellings)
    return table.assign(**changes)


def _read_pictures(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            return dict(stored)
    except FileNotFoundError:
        return {}
    except (ValueError, BadZipFile, EOFError):
        raise damaged(path, "not a NumPy archive of plain arrays") from None


def _lines(remarks: list[Remark], form: str) -> list[str]:
    """Each message once, though a whole sweep may share it."""
    sharing: dict[str, list[Remark]] = defaultdict(list)
    for remark in remarks:
        sharing[remark.message].append(remark)
    lines = []
    for first, *others in sharing.values():
        more = f" (and {len(others)} more like it)" if others else ""
        lines.append(form.format(**first.model_dump()) + more)
    return lines
