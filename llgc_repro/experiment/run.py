"""From a plan to its results.

Each method on each data set is an `Entrant`, with a `Task` for each of its variants. Tasks that
were not kept from an earlier run are grouped into jobs, and their outcomes become the tables.
"""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain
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
from llgc_repro.experiment.select import pick
from llgc_repro.experiment.splits import Split
from llgc_repro.experiment.store import Checkpoints, key_of
from llgc_repro.experiment.workers import Workers
from llgc_repro.methods import as_entry
from llgc_repro.methods.imported import imported_parts
from llgc_repro.methods.variants import LEAVE_ONE_OUT, Contender
from llgc_repro.support.errors import InputError

# One timing of quicker work than this is mostly noise, so such methods are timed again in a race.
SECONDS_IF_QUICK = 0.012
MOST_IN_A_RACE = 8  # a larger sweep is not run for its timings


class AllFailedError(InputError):
    """No method gave a result. Each line says why one failed."""


class Entrant(NamedTuple):
    """A method of the results, on the splits of one data set at one scale."""

    dataset: Dataset
    splits: list[Split]
    method: Contender
    scale: str

    @property
    def names(self) -> dict[str, Any]:
        return {"dataset": self.dataset.name, "method": self.method.name, "scale": self.scale}

    @property
    def tasks(self) -> list[Task]:
        leave_one_out = self.method.rule == LEAVE_ONE_OUT
        return [
            Task(self.dataset.name, each.scale or self.scale, each.method, leave_one_out, each.name)
            for each in self.method.variants
        ]

    def outcome(self, done: dict[Task, Outcome]) -> Outcome:
        own = {task: done[task] for task in self.tasks}
        return _selected(self.method, own) if self.method.rule else own[self.tasks[0]]


Outcomes = list[tuple[Entrant, Outcome]]


def run_plan(
    plan: Plan, workers: Workers, kept: Checkpoints, predictions: bool = False, races: bool = True
) -> Results:
    """A method that fails is named in the record, and the others go on."""
    config, record = plan.config, plan.record()
    splits = {dataset.name: plan.splits(dataset, kept) for dataset in plan.datasets}
    entrants = [
        Entrant(dataset, splits[dataset.name], method, scale)
        for dataset in plan.datasets
        for place in range(len(config.scale))
        for method in config.methods
        for scale in method.scales(config.scale)[place : place + 1]  # its own goes with the first
    ]
    empty_jobs = {
        data.name: Job(
            data.encoded, data.links, data.classes, splits[data.name], config.threads, predictions
        )
        for data in plan.datasets
    }

    keys = _keys(entrants, record)
    done = {task: Outcome(**values) for task, key in keys.items() if (values := kept.load(key))}
    if predictions:  # which are not kept
        done = {}
    record.execution = Execution(mode=workers.mode, jobs_resumed=len(done))

    jobs = _sharing_graphs([task for task in keys if task not in done], empty_jobs)
    for task, outcome in workers.finish(jobs, "Running"):
        done[task] = outcome
        if not outcome.failure:
            outcome.build["jobs_sharing"] = workers.most_sharing
            kept.save(keys[task], outcome.to_keep)
    jobs = _races(entrants, done, empty_jobs) if races else []
    for task, raced in workers.finish(jobs, "Timing"):
        done[task].rounds = raced.rounds
        kept.save(keys[task], done[task].to_keep)

    outcomes = [(entrant, entrant.outcome(done)) for entrant in entrants]
    _complete(record, outcomes)
    finished = [(entrant, outcome) for entrant, outcome in outcomes if not outcome.failure]
    if not finished:
        raise AllFailedError("\n".join(record.errors))
    return Results(
        record,
        splits=stored_table("splits", splits_table(plan.datasets, splits)),
        pictures=_pictures(plan, finished),
        predictions=_predictions(finished) if predictions else None,
        **_tables(finished),
    )


def _keys(entrants: list[Entrant], record: RunRecord) -> dict[Task, str | None]:
    """What each task's work is kept under. No key could cover all that a user's own code reads."""
    splits = {entrant.dataset: entrant.splits for entrant in entrants}
    inputs = {data.name: key_of(data.identity, list(map(vars, splits[data]))) for data in splits}
    keys = {}
    for task in chain.from_iterable(entrant.tasks for entrant in entrants):
        versions = [record.versions.get(part.library or "") for part in imported_parts(task.method)]
        settings = as_entry(task.method), task.scale, task.leave_one_out, record.config["threads"]
        keys[task] = key_of(inputs[task.dataset], settings, versions) if all(versions) else None
    return keys


def _sharing_graphs(tasks: list[Task], jobs: dict[str, Job]) -> list[Job]:
    sharing = defaultdict(list)
    for task in tasks:
        sharing[task.dataset, task.scale, task.method.shared_graph or task.method].append(task)
    return [replace(jobs[tasks[0].dataset], tasks=tasks) for tasks in sharing.values()]


def _races(entrants: list[Entrant], done: dict[Task, Outcome], jobs: dict[str, Job]) -> list[Job]:
    """For each data set and scale, its quick tasks, unless all of them have been in a race."""
    quick = defaultdict(list)
    plain = [entrant.tasks[0] for entrant in entrants if not entrant.method.rule]
    for task in dict.fromkeys(plain):
        if not done[task].failure and done[task].seconds < SECONDS_IF_QUICK:
            quick[task.dataset, task.scale].append(task)
    return [
        replace(jobs[dataset], tasks=tasks, is_race=True)
        for (dataset, _), tasks in quick.items()
        if len(tasks) <= MOST_IN_A_RACE and not all(done[task].rounds for task in tasks)
    ]


def _selected(selection: Contender, outcomes: dict[Task, Outcome]) -> Outcome:
    """On each split, the trial of the variant that is picked, charged with the time of them all.

    A grid may reach settings that do not work, such as a tiny width. Those are left out.
    """
    failures = [f"{task.name}: {each.failure}" for task, each in outcomes.items() if each.failure]
    tasks = [task for task in outcomes if not outcomes[task].failure]
    if not tasks:
        return Outcome(failure=failures[0])
    notes = [note for task in tasks for note in outcomes[task].notes]
    notes += [f"left out of the choice, since it failed: {failure}" for failure in failures]
    builds = [outcomes[task].build for task in tasks]
    of_each_graph = {(task.method.shared_graph, task.scale): outcomes[task].build for task in tasks}
    total = builds[0] | {
        "graph_seconds": sum(build["graph_seconds"] for build in of_each_graph.values()),
        "prepare_seconds": sum(build["prepare_seconds"] for build in builds),
        "recalls": [recall for build in builds for recall in build["recalls"]],
    }
    if not selection.ties_by_order:  # so that the order of the list cannot decide
        tasks.sort(key=lambda task: json.dumps([as_entry(task.method), task.scale], sort_keys=True))
    result, picks = Outcome(total, notes=list(dict.fromkeys(notes))), Counter[Task]()
    for split, trials in enumerate(zip(*(outcomes[task].trials for task in tasks), strict=True)):
        place = pick(selection, trials)
        picked = tasks[place]
        picks[picked] += 1
        seconds = sum(trial["solve_seconds"] + trial.get("seconds_to_pick", 0) for trial in trials)
        result.trials.append(trials[place] | {"solve_seconds": seconds, "selected": picked.name})
        result.predictions += outcomes[picked].predictions[split : split + 1]
    usual = outcomes[picks.most_common(1)[0][0]]
    return replace(result, graph=usual.graph, edges=usual.edges)


def _complete(record: RunRecord, outcomes: Outcomes) -> None:
    for entrant, outcome in outcomes:
        record.notes += [Remark(**entrant.names, message=note) for note in outcome.notes]
        if outcome.failure:
            record.failures.append(Remark(**entrant.names, message=outcome.failure))
        elif recalls := outcome.build["recalls"]:
            least = record.approximate_search.setdefault(entrant.dataset.name, {})
            least[entrant.method.name] = min(*recalls, least.get(entrant.method.name) or 1)
    builds = [outcome.build for _, outcome in outcomes if not outcome.failure]
    record.hardware = sorted({build["machine"] for build in builds})
    record.execution.jobs_sharing_a_machine = max([1, *(b["jobs_sharing"] for b in builds)])


def _tables(finished: Outcomes) -> dict[str, pd.DataFrame]:
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for entrant, outcome in finished:
        names, build = entrant.names, outcome.build
        for split, trial in zip(entrant.splits, outcome.trials, strict=True):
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


def _pictures(plan: Plan, finished: Outcomes) -> dict[str, np.ndarray]:
    """Of the first graph of each kind on each data set."""
    pictures = two_moons() if plan.config.moons else {}
    methods = plan.config.methods
    for place, dataset in enumerate(plan.datasets):
        first_of_kind: dict[str, tuple[int, list[list[int]]]] = {}
        for entrant, outcome in finished:
            if entrant.dataset is dataset and outcome.edges:
                kind = as_entry(entrant.method.variants[0].method).get("graph", "")
                first_of_kind.setdefault(kind, (methods.index(entrant.method), outcome.edges))
        edges = dict(first_of_kind.values())
        pictures |= graph_pictures(dataset, place, plan.config.scale[0], edges)
    return pictures


def _predictions(finished: Outcomes) -> pd.DataFrame:
    """A row for each row of each trial."""
    tables = []
    for entrant, outcome in finished:
        classes, rows = entrant.dataset.classes, np.arange(len(entrant.dataset.classes))
        class_names = np.array([*entrant.dataset.class_names, None])  # the last is for no class
        for split, (predicted, confidence) in zip(entrant.splits, outcome.predictions, strict=True):
            columns = {
                "row": rows,
                "labelled": np.isin(rows, split.rows),
                "scored": split.is_scored(classes),
                "actual": class_names[classes],
                "predicted": class_names[predicted],
                "confidence": confidence,
            }
            tables.append(pd.DataFrame(entrant.names | split.names | columns))
    return pd.concat(tables, ignore_index=True)
