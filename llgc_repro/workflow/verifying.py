"""`verify`: recompute a results folder, and name each number that moved. It writes nothing."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from llgc_repro.errors import InputError
from llgc_repro.experiment.config import Config
from llgc_repro.experiment.plan import Plan, make_plan
from llgc_repro.experiment.record import RunRecord
from llgc_repro.experiment.results import TABLES, TRIAL_KEYS, read_results
from llgc_repro.experiment.runner import run_plan
from llgc_repro.experiment.workers import Workers
from llgc_repro.report.summary import COLUMNS, read_summary, summarise

# Far below one row of the largest table allowed, and above the rounding of the stored numbers.
TOLERANCE = 1e-8


def verify(folder: Path, workers: Workers, *, allow_imports: bool = False) -> list[str]:
    """A line for each difference between the stored results and fresh ones."""
    stored = read_results(folder)
    stored_summary = read_summary(folder, stored.record.files)
    plan = _plan_again(folder, stored.record, allow_imports)
    changed = [
        f"the data of {then.name} is not what these results were made from"
        for then, now in zip(stored.record.datasets, plan.datasets, strict=True)
        if then.checksum != now.checksum
    ]
    if changed:
        return changed
    fresh = run_plan(plan, stored.record.name, workers)
    failures = [
        f"{failure.method} on {failure.dataset} now fails: {failure.message}"
        for failure in fresh.record.failures
        if failure not in stored.record.failures
    ]
    if failures or fresh.trials is None or fresh.splits is None:
        return failures
    differences: list[str] = []
    if stored.splits is not None:
        differences += _moved("splits", stored.splits, fresh.splits, TABLES["splits"], [])
    if stored.trials is not None:
        measures = ["accuracy", "balanced_accuracy", "unreached"]
        differences += _moved("trials", stored.trials, fresh.trials, TRIAL_KEYS, measures)
    summary = summarise(fresh, fresh.trials)
    for name, (keys, measures) in COLUMNS.items():
        if name != "timing":
            then, now = getattr(stored_summary, name), getattr(summary, name)
            differences += _moved(name, then, now, keys, measures)
    return differences


def _plan_again(folder: Path, record: RunRecord, allow_imports: bool) -> Plan:
    config = Config.parse(record.config)
    if config.imported_names and not allow_imports:
        raise InputError(
            f"recomputing {folder} would import and run {', '.join(config.imported_names)}. "
            "If you trust that code, add --allow-imports."
        )
    # The results may have moved with the config's files, or without them.
    places = [(folder.resolve() / place).resolve() for place in record.config_folders] or [folder]
    needed = [Path(source.path).expanduser() for source in config.dataset if source.path]
    modules = {name.replace(":", ".").split(".")[0] for name in config.imported_names}

    def found(place: Path) -> int:
        files = sum((place / path).exists() for path in needed)
        return files + sum(any(place.glob(f"{module}*")) for module in modules)

    return make_plan(config, max([*places, folder], key=found))


def _moved(
    name: str, stored: pd.DataFrame, fresh: pd.DataFrame, keys: list[str], measures: list[str]
) -> Iterator[str]:
    def rows(table: pd.DataFrame) -> Iterator[tuple[str, dict]]:
        for row in table.to_dict("records"):
            yield f"{name}.csv: " + ", ".join(f"{key} {row[key]}" for key in keys), row

    if stored.empty and fresh.empty:
        return
    for place, _ in rows(stored[stored.duplicated(keys)]):
        yield f"{place}: stored twice"
    both = stored.merge(fresh, "outer", keys, suffixes=(" then", " now"), indicator="in")
    for place, row in rows(both[both["in"] != "both"]):
        yield f"{place}: {'not in the config' if row['in'] == 'left_only' else 'missing'}"
    both = both[both["in"] == "both"]
    for measure in measures:
        then, now = (both[f"{measure} {when}"].astype(float) for when in ("then", "now"))
        same = np.isclose(then, now, rtol=0, atol=TOLERANCE, equal_nan=True)
        for place, row in rows(both[~same]):
            yield f"{place}: {measure} was {row[f'{measure} then']}, and is {row[f'{measure} now']}"
