"""The stored results of a run: what was measured, from which every report is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from llgc_repro.experiment.record import RECORD, RunRecord, damaged, locate, read_record
from llgc_repro.tables.spelling import disarmed, trimmed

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
# Columns that are there only in a run that has a use for them.
OPTIONAL_COLUMNS = {"trials": ["label_noise", "selected"], "splits": ["given", "role"]}
_MAY_BE_LACKING = ("trials", "splits", "timings")
PICTURES = "pictures.npz"
STORED_FILES = [*(f"{name}.csv" for name in TABLES), PICTURES]
DECIMALS = 10

_TEXT_COLUMNS = (
    *("dataset", "method", "scale", "sampling", "selected", "given", "role"),
    *("rival", "rival_scale", "rival_sampling", "reading"),
)
_WHOLE_COLUMNS = (
    *("labels", "repeat", "row", "unreached", "threads", "round", "claim"),
    *("edges", "pieces", "isolated_rows"),
)
_SHARES = {
    "trials": ("accuracy", "balanced_accuracy", "top_class_share"),
    "graphs": ("same_class_weight",),
    "accuracy": ("mean", "balanced_mean"),
    "ranking": ("mean", "balanced_mean"),
}
_FIRST_LINE = 2  # of a table's rows, after its header


@dataclass(frozen=True, eq=False)
class Results:
    record: RunRecord
    trials: pd.DataFrame | None  # a large sweep may be kept without these two
    splits: pd.DataFrame | None
    builds: pd.DataFrame
    graphs: pd.DataFrame
    pictures: dict[str, np.ndarray]
    timings: pd.DataFrame = field(default_factory=lambda: stored_table("timings", []))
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


def read_results(folder: Path, *, whole: bool = True) -> Results:
    """Refuse damaged files and, if `whole`, trials that are not just those of the record."""
    record = read_record(folder)
    lacking = {name for name in _MAY_BE_LACKING if not locate(folder, f"{name}.csv").exists()}
    tables: dict[str, Any] = {"trials": None, "splits": None}
    tables |= {name: read_csv(folder, name, TABLES[name]) for name in TABLES if name not in lacking}
    results = Results(record, pictures=_read_pictures(locate(folder, PICTURES)), **tables)
    if whole:
        require_rows(folder / "builds.csv", results.builds, METHOD_KEYS, record.finished)
        if results.trials is not None:
            _require_every_trial(folder, record, results.trials)
    return results


def _require_every_trial(folder: Path, record: RunRecord, trials: pd.DataFrame) -> None:
    path, finished = folder / "trials.csv", record.finished
    expected: set[tuple] = set()
    for dataset in record.datasets:
        own = trials[trials["dataset"] == dataset.name]
        repeats: Sequence[int] = own["repeat"].unique().tolist()  # a file numbers them as it likes
        if len(repeats) != dataset.repeats or record.config["splits"] is None:
            repeats = range(min(dataset.repeats, len(trials) + 1))
        splits = list(product(record.samplings, dataset.label_counts, repeats))
        curves = [curve for curve in finished if curve[0] == dataset.name]
        expected.update(curve + split for curve, split in product(curves, splits))
        _require(path, own, "unreached", own["unreached"] <= dataset.rows, "more than all rows")
    require_rows(path, trials, TRIAL_KEYS, expected)


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """`table` as it reads back from its file, so that a redrawn report equals the first."""
    return table.round(DECIMALS).reset_index(drop=True)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    _respelt(table, disarmed).to_csv(path, index=False, lineterminator="\n")


def read_csv(folder: Path, name: str, columns: list[str]) -> pd.DataFrame:
    """A stored table or summary, with each number checked against its range."""
    path = locate(folder, f"{name}.csv")
    table = _read_cells(path)
    columns = columns + [column for column in OPTIONAL_COLUMNS.get(name, ()) if column in table]
    for column in columns:
        if column not in table:
            raise damaged(path, f"it has no column '{column}'")
        if column not in _TEXT_COLUMNS:
            table[column] = _numbers(path, table, column, may_be_blank=name not in TABLES)
    for column in _SHARES.get(name, ()):
        _require(path, table, column, table[column].round(DECIMALS).between(0, 1), "not 0 to 1")
    return rounded(table[columns])


def _read_cells(path: Path) -> pd.DataFrame:
    raw = path.read_bytes()
    if not raw.endswith(b"\n"):
        last_line = raw.count(b"\n") + 1
        raise damaged(path, f"it is cut short in line {last_line}")
    try:
        # A data set or a method may be called `NA`, or `1`.
        texts = dict.fromkeys(_TEXT_COLUMNS, str)
        table = pd.read_csv(path, dtype=texts, keep_default_na=False, low_memory=False)
    except ValueError as error:
        raise damaged(path, str(error).strip()) from None
    return _respelt(table, lambda cell: trimmed(cell) if cell.startswith("'") else cell)


def _respelt(table: pd.DataFrame, spell: Callable[[str], str]) -> pd.DataFrame:
    """Names are users' text, which a spreadsheet must not take for formulas."""
    changes = {}
    for column in table.columns.intersection(list(_TEXT_COLUMNS)):
        spellings = {cell: spell(cell) for cell in table[column].dropna().unique()}
        if any(old != new for old, new in spellings.items()):
            changes[column] = table[column].map(spellings)
    return table.assign(**changes)


def _numbers(path: Path, table: pd.DataFrame, column: str, may_be_blank: bool) -> pd.Series:
    numbers = pd.to_numeric(table[column], errors="coerce").astype(float)
    if may_be_blank:  # a summary, whose intervals may be missing and whose differences negative
        _require(path, table, column, numbers.notna() | (table[column] == ""), "not a number")
    else:
        _require(path, table, column, numbers.between(0, np.inf, "left"), "not a number from 0 up")
    if column not in _WHOLE_COLUMNS:
        return numbers
    _require(path, table, column, numbers % 1 == 0, "not a whole number")
    return numbers.astype(int)


def _require(path: Path, table: pd.DataFrame, column: str, is_right: pd.Series, cause: str) -> None:
    if not is_right.all():
        row = is_right.index[~is_right][0]
        raise damaged(
            path, f"line {row + _FIRST_LINE}: {column} is '{table[column][row]}', {cause}"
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


def _read_pictures(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            return dict(stored)
    except FileNotFoundError:
        return {}
    except (ValueError, BadZipFile, EOFError):
        raise damaged(path, "not a NumPy archive of plain arrays") from None
