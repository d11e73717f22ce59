"""`verify`: recompute a results folder, and name each number that moved. It writes nothing."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from llgc_repro.experiment.config import CHOSEN_BY_AUTO, IN_MEMORY, Config
from llgc_repro.experiment.fixed_splits import splits_in
from llgc_repro.experiment.plan import Plan, make_plan, revision_of
from llgc_repro.experiment.results import TRIAL_KEYS, Results, RunRecord, read_results, stored_file
from llgc_repro.experiment.run import run_plan
from llgc_repro.experiment.store import Checkpoints
from llgc_repro.experiment.workers import Workers
from llgc_repro.methods import METHODS
from llgc_repro.methods.user_code import top_module
from llgc_repro.support.errors import InputError

# Far below one row of the largest table allowed, and above the rounding of the stored numbers.
TOLERANCE = 1e-8
_COMPARED_IN_TRIALS = ["accuracy", "balanced_accuracy", "unreached"]

# From a folder, its results and fresh ones, to each summary that can be compared:
# its name, its table then and now, its keys and its measures.
Summaries = Callable[
    [Path, Results, Results], Iterable[tuple[str, pd.DataFrame, pd.DataFrame, list[str], list[str]]]
]


def what_moved(
    folder: Path, workers: Workers, summaries: Summaries, *, allow_imports: bool = False
) -> list[str]:
    """A line for each difference between the stored results and fresh ones."""
    stored = read_results(folder, whole=False)
    plan = _plan_again(folder, stored.record, allow_imports)
    other_data = [
        f"the data of {then.name}, as it is read now, is not what these results were made from"
        for then, now in zip(stored.record.datasets, plan.record().datasets, strict=True)
        if not then.has_same_data(now)
    ]
    if other_data:
        return other_data
    changes, plan = _without_changed_methods(plan, stored)
    if not plan.config.methods:
        return changes
    fresh = run_plan(plan, workers, Checkpoints(), races=False)
    finished = stored.record.finished
    now_failing = [
        f"{failure.method} on {failure.dataset} now fails: {failure.message}"
        for failure in fresh.record.failures
        if (failure.dataset, failure.method, failure.scale) in finished
    ]
    differences = now_failing or list(_moved_in_files(folder, stored, fresh, summaries))
    if changes and not differences:
        names = ", ".join(method.name for method in plan.config.methods)
        return [*changes, f"every accuracy is the same for {names}"]
    return changes + differences


def _plan_again(folder: Path, record: RunRecord, allow_imports: bool) -> Plan:
    config = Config.parse(record.config)
    imported = sorted({part.target for part in config.imports})
    in_memory = [name for name in imported if top_module(name) == "__main__"]
    in_memory += ["a DataFrame or links in memory"] if Path(IN_MEMORY) in config.files else []
    if in_memory:
        raise InputError(
            f"{folder} was made from {in_memory[0]}, which only its notebook or script holds. For "
            "results that can be verified, save that data, or put that code in a module."
        )
    if imported and not allow_imports:
        raise InputError(
            f"recomputing {folder} would import and run {', '.join(imported)}. "
            "If you trust that code, add --allow-imports."
        )

    def count_found(place: Path) -> int:
        files = sum((place / path).exists() for path in config.files)
        return files + sum(any(place.glob(f"{top_module(name)}*")) for name in imported)

    # The results may have moved with the config's files, or without them.
    places = [(folder.resolve() / place).resolve() for place in record.config_folders]
    return make_plan(config, max([*places, folder], key=count_found), record.name)


def _without_changed_methods(plan: Plan, stored: Results) -> tuple[list[str], Plan]:
    """A line for each method redesigned since the run, and a plan for what can still be checked."""
    changes, unchanged = [], []
    for method in plan.config.methods:
        then, now = stored.record.revisions.get(method.name, 1), revision_of(method)
        if then == now:
            unchanged.append(method)
        else:
            changes.append(
                f"the method {method.name} has changed: these results are of its revision {then}, "
                f"and this is revision {now}. They cannot be recomputed; run the config again."
            )
    if plan.asks_auto and stored.record.suggestions_revision != METHODS["auto"].revision:
        samplings = " and ".join(each for each in plan.config.sampling if each in CHOSEN_BY_AUTO)
        changes.append(f"the method that picks the rows of the {samplings} splits has changed")
        if stored.splits is None:
            unchanged = []
        else:
            lines = dict(list(stored.splits.groupby("dataset")))
            fixed = {each.name: splits_in(lines[each.name], each) for each in plan.datasets}
            plan = replace(plan, fixed=fixed)
    config = plan.config.model_copy(update={"methods": tuple(unchanged)})
    return changes, replace(plan, config=config)


def _moved_in_files(
    folder: Path, stored: Results, fresh: Results, summaries: Summaries
) -> Iterator[str]:
    assert fresh.trials is not None
    assert fresh.splits is not None
    changed = stored.record.entries.keys() - fresh.record.entries.keys()
    if stored.splits is not None:
        columns = stored.splits.columns.intersection(fresh.splits.columns).tolist()
        yield from _moved("splits", stored.splits, fresh.splits, columns, [])
    if stored.trials is not None:
        trials = stored.trials[~stored.trials["method"].isin(changed)]
        yield from _moved("trials", trials, fresh.trials, TRIAL_KEYS, _COMPARED_IN_TRIALS)
        if not stored_file(folder, "accuracy.csv").exists():
            return  # the results were kept without their report
    for name, then, now, keys, measures in summaries(folder, stored, fresh):
        if "method" in then:
            then = then[~then["method"].isin(changed)]
        yield from _moved(name, then, now, keys, measures)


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
        then, now = both[f"{measure} then"].astype(float), both[f"{measure} now"].astype(float)
        same = np.isclose(then, now, rtol=0, atol=TOLERANCE, equal_nan=True)
        for place, row in rows(both[~same]):
            yield f"{place}: {measure} was {row[f'{measure} then']}, and is {row[f'{measure} now']}"
