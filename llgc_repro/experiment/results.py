"""The stored results of a run: what was measured, from which every report is drawn."""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from pydantic import ValidationError

from llgc_repro.errors import InputError, at
from llgc_repro.experiment.config import Config
from llgc_repro.experiment.folder import RECORD, locate
from llgc_repro.experiment.jobs import TRIAL_COLUMNS
from llgc_repro.experiment.record import FORMAT_VERSION, RunRecord

METHOD_KEYS = ["dataset", "method", "scale"]
TRIAL_KEYS = [*METHOD_KEYS, "sampling", "labels", "repeat"]
TABLES = {
    "trials": [*TRIAL_KEYS, *TRIAL_COLUMNS],
    "splits": ["dataset", "sampling", "labels", "repeat", "row"],
    "builds": [*METHOD_KEYS, "graph_seconds", "prepare_seconds", "threads"],
    "graphs": [*METHOD_KEYS, "edges", "pieces", "isolated_rows", "same_class_weight"],
}
PICTURES = "pictures.npz"
STORED_FILES = [*(f"{name}.csv" for name in TABLES), PICTURES]
DECIMALS = 10
_TEXT_COLUMNS = ("dataset", "method", "scale", "sampling", "rival", "rival_scale", "reading")


@dataclass(frozen=True, eq=False)
class Results:
    record: RunRecord
    trials: pd.DataFrame | None  # a large sweep may be kept without these two
    splits: pd.DataFrame | None
    builds: pd.DataFrame
    graphs: pd.DataFrame
    pictures: dict[str, np.ndarray]

    def write(self, folder: Path) -> None:
        for name in TABLES:
            write_csv(getattr(self, name), folder / f"{name}.csv")
        np.savez_compressed(folder / PICTURES, allow_pickle=False, **self.pictures)


def read_results(folder: Path) -> Results:
    record = read_record(folder)
    trials, splits = (
        read_csv(folder, name, TABLES[name]) if locate(folder, f"{name}.csv").exists() else None
        for name in ("trials", "splits")
    )
    builds, graphs = (read_csv(folder, name, TABLES[name]) for name in ("builds", "graphs"))
    try:
        with np.load(locate(folder, PICTURES), allow_pickle=False) as stored:
            return Results(record, trials, splits, builds, graphs, dict(stored))
    except FileNotFoundError:
        return Results(record, trials, splits, builds, graphs, {})
    except (ValueError, BadZipFile, EOFError):
        raise damaged(folder / PICTURES, "not a NumPy archive of plain arrays") from None


def require_every_trial(folder: Path, record: RunRecord, trials: pd.DataFrame) -> None:
    config, failed = record.config, {(f.dataset, f.method, f.scale) for f in record.failures}
    names = ([each["name"] for each in config[key]] for key in ("dataset", "methods"))
    splits = config["sampling"], config["label_counts"], range(config["repeats"])
    expected = {key for key in product(*names, config["scale"], *splits) if key[:3] not in failed}
    stored = trials[TRIAL_KEYS].itertuples(index=False, name=None)
    if len(trials) != len(expected) or expected.difference(stored):
        raise damaged(folder / "trials.csv", f"its rows are not the trials that {RECORD} lists")


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """`table` as it reads back from its file, so that a redrawn report equals the first."""
    return table.round(DECIMALS).reset_index(drop=True)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    table.to_csv(path, index=False, lineterminator="\n")


def read_csv(folder: Path, name: str, columns: list[str]) -> pd.DataFrame:
    path = locate(folder, f"{name}.csv")
    types = {column: str if column in _TEXT_COLUMNS else float for column in columns}
    numbers = {column: [""] for column in columns if column not in _TEXT_COLUMNS}
    try:
        table = pd.read_csv(
            path,
            usecols=columns,
            dtype=types,
            keep_default_na=False,  # a data set or a method may be called `NA`
            na_values=numbers,
        )
        whole = {"labels", "repeat", "row", "threads", "claim"} & set(columns)
        return rounded(table.astype(dict.fromkeys(whole, int))[columns])
    except ValueError as error:
        raise damaged(path, str(error).strip()) from None


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged ({cause}). Restore it, or run its config again.")


def read_record(folder: Path) -> RunRecord:
    path = locate(folder, RECORD)
    if not path.is_file():
        raise InputError(f"{folder} has no {RECORD}. Give a folder that `llgc-repro run` wrote.")
    try:
        values = json.loads(path.read_bytes())
        if values["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} has format {values['format_version']}. Upgrade llgc-repro.")
        record = RunRecord.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
    except (json.JSONDecodeError, UnicodeError, RecursionError, KeyError, TypeError) as error:
        raise damaged(path, f"{type(error).__name__}: {error}") from None
    with at(f"{path}: config"):
        return record.model_copy(update={"config": Config.parse(record.config).resolved()})
