"""`llgc_repro.run`: an experiment from Python, with its tables as DataFrames."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from llgc_repro.experiment import running
from llgc_repro.experiment.config import IN_MEMORY, Config, find_config, read_config
from llgc_repro.experiment.plan import Plan, make_plan
from llgc_repro.experiment.results import TABLES, Results
from llgc_repro.experiment.run import run_plan
from llgc_repro.experiment.workers import Workers
from llgc_repro.report.summaries import summarise
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.settings import split_keys
from llgc_repro.tables.frames import as_table
from llgc_repro.tables.table import Table


class ResultTables:
    """A DataFrame for each CSV file of a results folder, under the file's name.

    `trials` has a row for each method on each split, and `ranking` one for each method on each
    data set. `predictions` has one for each row of each trial, if it was asked for. `record` is
    what `run.json` holds, and `folder` is where the files are, if they were written.
    """

    trials: pd.DataFrame
    splits: pd.DataFrame
    accuracy: pd.DataFrame
    ranking: pd.DataFrame

    def __init__(
        self, results: Results, summaries: Mapping[str, pd.DataFrame], folder: Path | None
    ) -> None:
        self.record, self.folder, self.predictions = results.record, folder, results.predictions
        vars(self).update({name: getattr(results, name) for name in TABLES}, **summaries)

    def __repr__(self) -> str:
        means = self.ranking.pivot_table("mean", "method", "dataset", sort=False)
        names = [name for name, value in vars(self).items() if isinstance(value, pd.DataFrame)]
        return f"Mean accuracy\n{means.round(3)}\n\nTables: {', '.join(names)}"


def run(
    config: str | os.PathLike[str] | Mapping[str, Any],
    *,
    out: str | os.PathLike[str] | None = None,
    predictions: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    fresh: bool = False,
    force: bool = False,
) -> ResultTables:
    """Run a config: a YAML file, a bundled config's name, or a dict with the same keys.

    In a dict, a function or a class may stand in place of its name, and a data set may be a
    DataFrame, or `{"table": frame, "label": "species", "name": "plants"}`. Nothing is written
    unless `out` names a folder; the other arguments are those of `llgc-repro run`. A method that
    fails gives a warning, and the others' results are returned.

    >>> results = run({"dataset": "iris", "methods": ["1nn"], "label_counts": [6], "repeats": 2})
    >>> results.trials[["method", "labels", "repeat"]]
      method  labels  repeat
    0    1nn       6       0
    1    1nn       6       1
    """
    if jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}.")
    name, plan = _plan(config)
    workers = Workers(jobs, scheduler)
    if out is None:
        results = run_plan(plan, name, workers, predictions=predictions)
        summary = summarise(results) if results.record.finished else None
        folder = None
    else:
        finished = running.run(
            plan, name, Path(out), workers, force=force, fresh=fresh, predictions=predictions
        )
        results, summary, folder = finished.results, finished.summary, finished.folder
    if summary is None:
        raise InputError("\n".join(results.record.errors))
    for line in results.record.warnings + results.record.errors:
        warnings.warn(line, stacklevel=2)
    return ResultTables(results, summary.tables, folder)


def _plan(config: str | os.PathLike[str] | Mapping[str, Any]) -> tuple[str, Plan]:
    """The name of the run, and its plan."""
    if isinstance(config, Mapping):
        config, tables = _without_frames(config)
        return "experiment", make_plan(Config.parse(_plain(config)), Path.cwd(), tables)
    path = find_config(os.fspath(config))
    settings = read_config(path)
    with at(path):
        return path.stem, make_plan(settings, path.absolute().parent)


def _without_frames(config: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Table]]:
    """The config with a stand-in for each DataFrame among its data sets, and those by name."""
    ours, others = split_keys(config, ["dataset"])
    given = ours.get("dataset")
    sources, tables = list(given) if isinstance(given, list | tuple) else [given], {}
    for place, source in enumerate(sources):
        if hasattr(source, "shape"):
            source = {"table": source}
        if isinstance(source, Mapping) and "table" in source:
            if not hasattr(source["table"], "columns") or np.ndim(source.get("label", "")):
                raise InputError(
                    "dataset: give one DataFrame with the classes in a column. From arrays: "
                    '{"table": pandas.DataFrame(X).assign(y=y), "label": "y"}.'
                )
            options = {"name": f"table{place + 1}", **source, "path": IN_MEMORY}
            tables[str(options["name"])] = as_table(options.pop("table"))
            sources[place] = options
    if tables:
        ours["dataset"] = sources
    return ours | others, tables


def _plain(value: Any) -> Any:
    """As YAML would give it, so that a tuple, a range or an array is a list of values."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") and not callable(value) else value
