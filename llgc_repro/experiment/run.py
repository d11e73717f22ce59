"""Have a plan's tasks done, less those that were kept, and gather what they measure as results."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from llgc_repro.experiment.datasets import Dataset
from llgc_repro.experiment.fixed_splits import splits_table
from llgc_repro.experiment.jobs import Job, Outcome, Task
from llgc_repro.experiment.pictures import graph_pictures, two_moons
from llgc_repro.experiment.plan import Plan
from llgc_repro.experiment.results import (
    TABLES_OF_METHODS,
    Execution,
    Remark,
    Results,
    RunRecord,
    stored_table,
)
from llgc_repro.experiment.select import select
from llgc_repro.experiment.splits import Split
from llgc_repro.experiment.store import Checkpoints, key_of
from llgc_repro.experiment.workers import Workers
from llgc_repro.methods import as_entry
from llgc_repro.methods.imported import imported_parts
from llgc_repro.methods.variants import LEAVE_ONE_OUT, Contender, Selection
from llgc_repro.support.errors import InputError

# One timing of quicker work than this is mostly noise, so such methods are timed again in a race.
SECONDS_IF_QUICK = 0.012
MOST_IN_A_RACE = 8  # a larger sweep is not run for its timings

Splits = dict[str, list[Split]]  # of each data set


class AllFailedError(InputError):
    """No method gave a result. Each line says why one failed."""


class Curve(NamedTuple):
    """A method of the results, on one data set at one scale."""

    dataset: Dataset
    method: Contender
    scale: str

    @property
    def names(self) -> dict[str, Any]:
        return {"dataset": self.dataset.name, "method": self.method.name, "scale": self.scale}

    @property
    def tasks(self) -> list[Task]:
        leave_one_out = isinstance(self.method, Selection) and self.method.rule == LEAVE_ONE_OUT
        return [
            Task(self.dataset.name, each.scale or self.scale, each.method, leave_one_out, each.name)
            for each in self.method.variants
        ]

    def outcome(self, done: dict[Task, Outcome]) -> Outcome:
        if isinstance(self.method, Selection):
            return select(self.method, {task: done[task] for task in self.tasks})
        return done[self.tasks[0]]


def run(
    plan: Plan,
    workers: Workers,
    kept: Checkpoints,
    *,
    predictions: bool = False,
    races: bool = True,
) -> Results:
    """A method that fails is named in the record, and the others go on."""
    config, record = plan.config, plan.record()
    curves = [
        Curve(dataset, method, scale)
        for dataset in plan.datasets
        for place in range(len(config.scale))
        for method in config.methods
        for scale in method.scales(config.scale)[place : place + 1]  # its own goes with the first
    ]
    splits = {dataset.name: plan.splits(dataset, kept) for dataset in plan.datasets}
    jobs = {  # which have all but their tasks
        data.name: Job(
            data.encoded, data.links, data.classes, splits[data.name], config.threads, predictions
        )
        for data in plan.datasets
    }
    tasks = [task for curve in curves for task in curve.tasks]
    keys = _keys(tasks, plan.datasets, splits, record)
    done = {task: Outcome(**values) for task, key in keys.items() if (values := kept.load(key))}
    if predictions:  # which are not kept
        done = {}
    record.execution = Execution(mode=workers.mode, jobs_resumed=len(done))

    new = _sharing_graphs([task for task in keys if task not in done], jobs)
    for task, outcome in workers.finish(new, "Running"):
        done[task] = outcome
        if not outcome.failure:
            outcome.build["jobs_sharing"] = workers.most_sharing
            kept.save(keys[task], vars(outcome) | {"predictions": []})
    for task, raced in workers.finish(_races(curves, done, jobs) if races else [], "Timing"):
        done[task].rounds = raced.rounds
        kept.save(keys[task], vars(done[task]) | {"predictions": []})

    outcomes = [(curve, curve.outcome(done)) for curve in curves]
    _complete(record, outcomes)
    finished = [(curve, outcome) for curve, outcome in outcomes if not outcome.failure]
    if not finished:
        raise AllFailedError("\n".join(record.errors))
    return Results(
        record,
        splits=stored_table("splits", splits_table(plan.datasets, splits)),
        pictures=_pictures(plan, finished),
        predictions=_predictions(splits, finished) if predictions else None,
        **_tables(splits, finished),
    )


def _keys(
    tasks: list[Task], datasets: list[Dataset], splits: Splits, record: RunRecord
) -> dict[Task, str | None]:
    """What each task's work is kept under. No key could cover all that a user's own code reads."""
    inputs = {
        data.name: key_of(data.identity, [vars(split) for split in splits[data.name]])
        for data in datasets
    }
    keys = {}
    for task in tasks:
        versions = [record.versions.get(part.library or "") for part in imported_parts(task.method)]
        settings = as_entry(task.method), task.scale, task.leave_one_out, record.config["threads"]
        keys[task] = key_of(inputs[task.dataset], settings, versions) if all(versions) else None
    return keys


def _sharing_graphs(tasks: list[Task], jobs: dict[str, Job]) -> list[Job]:
    sharing = defaultdict(list)
    for task in tasks:
        sharing[task.dataset, task.scale, task.method.shared_graph or task.method].append(task)
    return [replace(jobs[tasks[0].dataset], tasks=tasks) for tasks in sharing.values()]


def _races(curves: list[Curve], done: dict[Task, Outcome], jobs: dict[str, Job]) -> list[Job]:
    """For each data set and scale, its quick tasks, unless all of them have been in a race."""
    quick = defaultdict(list)
    plain = [curve.tasks[0] for curve in curves if not isinstance(curve.method, Selection)]
    for task in dict.fromkeys(plain):
        if not done[task].failure and done[task].seconds < SECONDS_IF_QUICK:
            quick[task.dataset, task.scale].append(task)
    return [
        replace(jobs[dataset], tasks=tasks, is_race=True)
        for (dataset, _), tasks in quick.items()
        if len(tasks) <= MOST_IN_A_RACE and not all(done[task].rounds for task in tasks)
    ]


def _complete(record: RunRecord, outcomes: list[tuple[Curve, Outcome]]) -> None:
    for curve, outcome in outcomes:
        record.notes += [Remark(**curve.names, message=note) for note in outcome.notes]
        if outcome.failure:
            record.failures.append(Remark(**curve.names, message=outcome.failure))
        elif recalls := outcome.build["recalls"]:
            least = record.approximate_search.setdefault(curve.dataset.name, {})
            least[curve.method.name] = min(*recalls, least.get(curve.method.name) or 1)
    builds = [outcome.build for _, outcome in outcomes if not outcome.failure]
    record.hardware = sorted({build["machine"] for build in builds})
    record.execution.jobs_sharing_a_machine = max([1, *(b["jobs_sharing"] for b in builds)])


def _tables(splits: Splits, finished: list[tuple[Curve, Outcome]]) -> dict[str, pd.DataFrame]:
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for curve, outcome in finished:
        names, build = curve.names, outcome.build
        for split, trial in zip(splits[curve.dataset.name], outcome.trials, strict=True):
            rows["trials"].append(names | split.names | trial)
        if outcome.rounds:  # their medians stand in place of the single timings
            graph, prepare, _ = np.median(outcome.rounds, axis=0)
            build = build | {"graph_seconds": graph, "prepare_seconds": prepare}
        for number, parts in enumerate(outcome.rounds):
            rows["timings"].append(names | {"round": number, "seconds": sum(parts)})
        rows["builds"].append(names | build)
        if outcome.graph:
            rows["graphs"].append(names | outcome.graph)
    return {name: stored_table(name, rows[name]) for name in TABLES_OF_METHODS}


def _pictures(plan: Plan, finished: list[tuple[Curve, Outcome]]) -> dict[str, np.ndarray]:
    """Of the first graph of each kind on each data set."""
    pictures = two_moons() if plan.config.moons else {}
    methods = [method.name for method in plan.config.methods]
    for place, dataset in enumerate(plan.datasets):
        first_of_kind: dict[str, tuple[int, list[list[int]]]] = {}
        for curve, outcome in finished:
            if curve.dataset is dataset and outcome.edges:
                kind = as_entry(curve.method.variants[0].method).get("graph", "")
                first_of_kind.setdefault(kind, (methods.index(curve.method.name), outcome.edges))
        edges = dict(first_of_kind.values())
        pictures |= graph_pictures(dataset, place, plan.config.scale[0], edges)
    return pictures


def _predictions(splits: Splits, finished: list[tuple[Curve, Outcome]]) -> pd.DataFrame:
    """A row for each row of each trial."""
    tables = []
    for curve, outcome in finished:
        classes, rows = curve.dataset.classes, np.arange(len(curve.dataset.classes))
        class_names = np.array([*curve.dataset.class_names, None])  # the last is for no class
        trials = zip(splits[curve.dataset.name], outcome.predictions, strict=True)
        for split, (predicted, confidence) in trials:
            columns = {
                "row": rows,
                "labelled": np.isin(rows, split.rows),
                "scored": split.is_scored(classes),
                "actual": class_names[classes],
                "predicted": class_names[predicted],
                "confidence": confidence,
            }
            tables.append(pd.DataFrame(curve.names | split.names | columns))
    return pd.concat(tables, ignore_index=True)
