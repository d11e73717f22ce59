"""`llgc_repro.run`: an experiment from Python, with its tables as DataFrames."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from llgc_repro.experiment.config import IN_MEMORY, Config, find_config, read_config
from llgc_repro.experiment.plan import Plan, make_plan
from llgc_repro.experiment.results import TABLES
from llgc_repro.experiment.run import run_plan
from llgc_repro.experiment.store import Checkpoints, writing
from llgc_repro.experiment.workers import Workers
from llgc_repro.report.report import Report
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.settings import split_keys
from llgc_repro.tables.links import as_linked_table, is_graph_data
from llgc_repro.tables.source import Source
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

    def __init__(self, report: Report, folder: Path | None) -> None:
        results = report.results
        self.record, self.folder, self.predictions = results.record, folder, results.predictions
        vars(self).update({name: getattr(results, name) for name in TABLES}, **report.tables)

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
    DataFrame, or `{"table": frame, "label": "species", "name": "plants"}`. Its `"links"` may be
    pairs or a sparse matrix, and a PyTorch Geometric `Data` is a whole data set. Nothing is written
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
    plan, workers = _plan(config), Workers(jobs, scheduler)
    if out is None:
        results = run_plan(plan, workers, Checkpoints(), predictions=predictions)
        report, place = Report.of(results), None
    else:
        with writing(Path(out), force=force, fresh=fresh) as folder:
            folder.require_nothing_lost(plan.record(), Report.FILES)
            results = run_plan(plan, workers, folder.checkpoints, predictions=predictions)
            report = Report.of(results)
            place = folder.store(results, report.write)
    for line in results.record.warnings + results.record.errors:
        warnings.warn(line, stacklevel=2)
    return ResultTables(report, place)


def _plan(config: str | os.PathLike[str] | Mapping[str, Any]) -> Plan:
    if isinstance(config, Mapping):
        config, in_memory = _without_data(config)
        return make_plan(Config.parse(_plain(config)), Path.cwd(), in_memory=in_memory)
    path = find_config(os.fspath(config))
    settings = read_config(path)
    with at(path):
        return make_plan(settings, path.absolute().parent, path.stem)


def _without_data(config: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The config with a stand-in for each table and links in memory, and those by data set."""
    ours, others = split_keys(config, ["dataset"])
    given = ours.get("dataset")
    sources, in_memory = list(given) if isinstance(given, list | tuple) else [given], {}
    for place, source in enumerate(sources):
        if hasattr(source, "shape") or is_graph_data(source):
            source = {"table": source}
        if not isinstance(source, Mapping):
            continue
        data, options = split_keys(source, ["table", "links"])
        if isinstance(data.get("links"), str | os.PathLike | None):
            options["links"] = data.pop("links", None)
        else:
            options["links"] = IN_MEMORY
        if "table" in data:
            data["table"] = _table(data["table"], options)
            options = {"name": f"table{place + 1}", **options, "path": IN_MEMORY}
        if data:
            with at("dataset"):
                in_memory[Source.parse(_plain(options)).name] = data
            sources[place] = options
    return ours | ({"dataset": sources} if in_memory else {}) | others, in_memory


def _table(data: Any, options: Mapping[str, Any]) -> Table:
    if not (hasattr(data, "columns") or is_graph_data(data)) or np.ndim(options.get("label", "")):
        raise InputError(
            "dataset: give one DataFrame with the classes in a column. From arrays: "
            '{"table": pandas.DataFrame(X).assign(y=y), "label": "y"}.'
        )
    return as_linked_table(data)


def _plain(value: Any) -> Any:
    """As YAML would give it, so that a tuple, a range or an array is a list of values."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") and not callable(value) else value
