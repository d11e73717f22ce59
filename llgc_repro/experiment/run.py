"""`run`: do a plan's tasks, gather what they measure as results, and store those in a folder."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd

from llgc_repro.experiment.checkpoints import Checkpoints, digest, key_of
from llgc_repro.experiment.datasets import Dataset
from llgc_repro.experiment.fixed_splits import splits_table
from llgc_repro.experiment.jobs import Job, Outcome, Race, Task
from llgc_repro.experiment.pictures import graph_pictures, two_moons
from llgc_repro.experiment.plan import Plan
from llgc_repro.experiment.results import (
    RECORD,
    STORED_FILES,
    Execution,
    Remark,
    Results,
    RunRecord,
    stored_table,
)
from llgc_repro.experiment.select import select
from llgc_repro.experiment.store import writing
from llgc_repro.experiment.workers import Workers
from llgc_repro.methods import as_entry
from llgc_repro.methods.imported import Imported, imported_parts
from llgc_repro.methods.variants import LEAVE_ONE_OUT, Curve, Selection, Variant
from llgc_repro.support.errors import InputError
from llgc_repro.support.progress import stage

# One timing of quicker work than this is mostly noise, so such methods enter a `Race`.
SECONDS_IF_QUICK = 0.012
MOST_IN_A_RACE = 8  # a larger sweep is not run for its timings

Keys = dict[Task, str | None]  # what each task's work is kept under, if it can be


class AllFailedError(InputError):
    """No method gave a result. Each line says why one failed."""


class Written(Protocol):
    """What is drawn from results, and is stored beside them."""

    def write(self, folder: Path) -> None: ...


Drawn = TypeVar("Drawn", bound=Written)


class Entrant(NamedTuple):
    """A method of the results, on one data set at one scale."""

    dataset: Dataset
    curve: Curve
    scale: str

    @property
    def names(self) -> dict[str, Any]:
        return {"dataset": self.dataset.name, "method": self.curve.name, "scale": self.scale}

    @property
    def tasks(self) -> list[Task]:
        leave_one_out = isinstance(self.curve, Selection) and self.curve.rule == LEAVE_ONE_OUT
        return [
            Task(self.dataset.name, each.scale or self.scale, each.method, leave_one_out, each.name)
            for each in self.curve.variants
        ]


def run_into(
    out: Path,
    plan: Plan,
    workers: Workers,
    report_of: Callable[[Results], Drawn],
    report_files: Callable[[RunRecord], Iterable[str]],
    *,
    force: bool = False,
    fresh: bool = False,
    predictions: bool = False,
) -> tuple[Drawn, Path]:
    """Run, and store the results with their report. Returns it, and the folder that it is in."""
    with writing(out, force=force) as folder:
        planned = plan.record.placed_in(out)
        folder.require_nothing_lost(planned)
        folder.require_free([RECORD, *STORED_FILES, *report_files(planned)])
        checkpoints = Checkpoints(folder.checkpoints, fresh)
        results = run(replace(plan, checkpoints=checkpoints), workers, predictions=predictions)
        with folder.place_for(results.record) as place, stage("Drawing"):
            results = replace(results, record=results.record.placed_in(place.path))
            report = report_of(results)
            place.publish(results.record, results.write, report.write)
        if place is folder:
            checkpoints.remove_unused()
    return report, place.path


def run(plan: Plan, workers: Workers, *, predictions: bool = False, races: bool = True) -> Results:
    """A method that fails is named in the record, and the others go on."""
    config = plan.config
    entrants = [
        Entrant(dataset, curve, scale)
        for dataset in plan.datasets
        for place in range(len(config.scale))
        for curve in config.methods
        for scale in curve.scales(config.scale)[place : place + 1]  # its own goes with the first
    ]
    keys = _keys(plan, [task for entrant in entrants for task in entrant.tasks])
    # Predictions are not kept, so asking for them recomputes all.
    kept = {task: None if predictions else plan.checkpoints.load(keys[task]) for task in keys}
    done = {task: Outcome(**values) for task, values in kept.items() if values}
    resumed = len(done)

    new = {task: key for task, key in keys.items() if task not in done}
    done |= _done_now(plan, workers, new, predictions)
    if races:
        plain = [each.tasks[0] for each in entrants if isinstance(each.curve, Variant)]
        _race(plan, workers, {task: done[task] for task in plain}, keys)

    measured = []
    for entrant in entrants:
        own, curve = {task: done[task] for task in entrant.tasks}, entrant.curve
        outcome = select(curve, own) if isinstance(curve, Selection) else own.popitem()[1]
        measured.append((entrant, outcome))
    sharing = max(outcome.build.get("jobs_sharing", 1) for outcome in done.values())
    execution = Execution(mode=workers.mode, jobs_sharing_a_machine=sharing, jobs_resumed=resumed)
    return _results(plan, measured, execution)


def _keys(plan: Plan, tasks: list[Task]) -> Keys:
    """No key could cover a user's own code, with all that it imports and reads."""
    if plan.checkpoints.folder is None:
        return dict.fromkeys(tasks)
    inputs = {}
    for dataset in plan.datasets:
        splits = plan.splits[dataset.name]
        rows = [part for s in splits for part in (s.rows, s.given, s.validation, s.test)]
        inputs[dataset.name] = dataset.digest, digest(rows), plan.config.threads

    def key(task: Task) -> str | None:
        libraries = [part.library for part in imported_parts(task.method)]
        if None in libraries:
            return None
        versions = [plan.versions[str(library)] for library in libraries]
        settings = as_entry(task.method), task.scale, task.leave_one_out
        return key_of(settings, versions, inputs[task.dataset])

    return {task: key(task) for task in dict.fromkeys(tasks)}


def _job(kind: type[Job], plan: Plan, tasks: list[Task], predictions: bool = False) -> Job:
    data = next(each for each in plan.datasets if each.name == tasks[0].dataset)
    splits, threads = plan.splits[data.name], plan.config.threads
    return kind(tasks, data.encoded, data.links, data.classes, splits, threads, predictions)


def _finishing(
    jobs: list[Job], workers: Workers, title: str
) -> Iterator[tuple[Job, list[Outcome]]]:
    with stage(title, len(jobs)) as advance:
        for place, outcomes in workers.run(jobs):
            yield jobs[place], outcomes
            advance(1)


def _done_now(plan: Plan, workers: Workers, keys: Keys, predictions: bool) -> dict[Task, Outcome]:
    """The tasks that share a graph make one job."""
    sharing = defaultdict(list)
    for task in keys:
        sharing[task.dataset, task.scale, task.method.shared_graph or task.method].append(task)
    jobs, done = [_job(Job, plan, tasks, predictions) for tasks in sharing.values()], {}
    for job, outcomes in _finishing(jobs, workers, "Running"):
        for task, outcome in zip(job.tasks, outcomes, strict=True):
            done[task] = outcome
            if not outcome.failure:
                outcome.build["jobs_sharing"] = workers.most_sharing
                plan.checkpoints.save(keys[task], vars(outcome) | {"predictions": []})
    return done


def _race(plan: Plan, workers: Workers, outcomes: dict[Task, Outcome], keys: Keys) -> None:
    """Time the quick tasks of each data set and scale again, side by side."""
    quick = defaultdict(list)
    for task, outcome in outcomes.items():
        if not outcome.failure and outcome.seconds < SECONDS_IF_QUICK:
            quick[task.dataset, task.scale].append(task)

    def key(race: Job) -> str | None:
        entered = [keys[task] for task in race.tasks]
        return key_of("race", entered) if all(entered) else None

    races = [_job(Race, plan, tasks) for tasks in quick.values() if len(tasks) <= MOST_IN_A_RACE]
    rounds = {race: plan.checkpoints.load(key(race)) for race in races}
    for race, timed in _finishing([each for each in races if not rounds[each]], workers, "Timing"):
        rounds[race] = [outcome.rounds for outcome in timed]
        plan.checkpoints.save(key(race), rounds[race])
    for race in races:
        for task, own in zip(race.tasks, rounds[race], strict=True):
            outcomes[task].take_rounds(own)


def _results(plan: Plan, measured: list[tuple[Entrant, Outcome]], execution: Execution) -> Results:
    record = plan.record
    record.execution = execution
    finished = [(entrant, outcome) for entrant, outcome in measured if not outcome.failure]
    for entrant, outcome in measured:
        record.notes += [Remark(**entrant.names, message=note) for note in outcome.notes]
        if outcome.failure:
            record.failures.append(Remark(**entrant.names, message=outcome.failure))
        elif recalls := outcome.build["recalls"]:
            least = record.approximate_search.setdefault(entrant.dataset.name, {})
            least[entrant.curve.name] = min(*recalls, least.get(entrant.curve.name) or 1)
    if not finished:
        raise AllFailedError("\n".join(record.errors))
    record.hardware = sorted({outcome.build["machine"] for _, outcome in finished})

    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for entrant, outcome in finished:
        names, splits = entrant.names, plan.splits[entrant.dataset.name]
        rows["trials"] += [names | s.names | t for s, t in zip(splits, outcome.trials, strict=True)]
        rows["builds"] += [names | outcome.build]
        rows["graphs"] += [names | outcome.graph] if outcome.graph else []
        rows["timings"] += [
            names | {"round": at, "seconds": sum(parts)} for at, parts in enumerate(outcome.rounds)
        ]
    tables = {name: stored_table(name, lines) for name, lines in rows.items()}
    return Results(
        record,
        splits=stored_table("splits", splits_table(plan.datasets, plan.splits)),
        pictures=_pictures(plan, finished),
        predictions=_predictions(plan, finished),
        **tables,
    )


def _pictures(plan: Plan, finished: list[tuple[Entrant, Outcome]]) -> dict[str, np.ndarray]:
    """Of the first graph of each kind on each data set."""
    pictures = two_moons() if plan.config.moons else {}
    methods = [curve.name for curve in plan.config.methods]
    for place, dataset in enumerate(plan.datasets):
        first_of_kind: dict[object, tuple[int, list[list[int]]]] = {}
        for (own, curve, _), outcome in finished:
            if own is dataset and outcome.edges:
                graph = curve.variants[0].method.shared_graph
                kind = graph.target if isinstance(graph, Imported) else type(graph)
                first_of_kind.setdefault(kind, (methods.index(curve.name), outcome.edges))
        edges = dict(first_of_kind.values())
        pictures |= graph_pictures(dataset, place, plan.config.scale[0], edges)
    return pictures


def _predictions(plan: Plan, finished: list[tuple[Entrant, Outcome]]) -> pd.DataFrame | None:
    """A row for each row of each trial, if the jobs kept them."""
    tables = []
    for entrant, outcome in finished:
        if not outcome.predictions:
            return None
        splits, classes = plan.splits[entrant.dataset.name], entrant.dataset.classes
        names = np.array([*entrant.dataset.class_names, None])  # the last is for no class
        predicted, confidences = map(np.concatenate, zip(*outcome.predictions, strict=True))
        keys = pd.DataFrame([entrant.names | split.names for split in splits])
        rows = np.arange(len(classes))
        table = keys.loc[keys.index.repeat(len(rows))].assign(
            row=np.tile(rows, len(splits)),
            labelled=np.concatenate([np.isin(rows, split.rows) for split in splits]),
            scored=np.concatenate([split.is_scored(classes) for split in splits]),
            actual=names[np.tile(classes, len(splits))],
            predicted=names[predicted],
            confidence=confidences,
        )
        tables.append(table)
    return pd.concat(tables, ignore_index=True)
