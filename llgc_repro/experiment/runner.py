"""Carry out a plan, and gather what its jobs measured."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from llgc_repro.experiment.checkpoints import Checkpoints, job_key
from llgc_repro.experiment.environment import library_versions
from llgc_repro.experiment.jobs import Job, Outcome
from llgc_repro.experiment.picture_data import project, two_moons
from llgc_repro.experiment.plan import Plan
from llgc_repro.experiment.record import DatasetRecord, Execution, Failure, Mark, RunRecord
from llgc_repro.experiment.results import TABLES, Results, rounded
from llgc_repro.experiment.splits import shortfall
from llgc_repro.experiment.workers import Workers
from llgc_repro.progress import stage
from llgc_repro.tables.classes import UNLABELLED
from llgc_repro.tables.scaling import Scaler

MOST_DATASETS_DRAWN = 8
MOST_GRAPHS_DRAWN = 6

Measured = list[tuple[Job, Outcome]]


def run_plan(
    plan: Plan, name: str, workers: Workers, checkpoints: Checkpoints | None = None
) -> Results:
    checksums = {dataset.name: dataset.checksum for dataset in plan.datasets}
    jobs = {job_key(job, checksums[job.dataset]): job for job in plan.jobs}
    done = {key: found for key in jobs if checkpoints and (found := checkpoints.load(key))}
    resumed = len(done)
    with stage("Running", len(jobs) - resumed) as advance:
        for key, outcomes in workers.run({key: jobs[key] for key in jobs if key not in done}):
            done[key] = outcomes
            if checkpoints:
                checkpoints.save(key, jobs[key], outcomes)
            advance(1)
    outcome_of = {
        (job.dataset, job.scale, outcome.method): (job, outcome)
        for key, job in jobs.items()
        for outcome in done[key]
    }
    measured = [
        outcome_of[dataset.name, scale, variant.name]
        for dataset in plan.datasets
        for scale in plan.config.scale
        for variant in plan.config.methods
    ]
    execution = Execution(
        mode=workers.mode, jobs_sharing_a_machine=workers.most_sharing, jobs_resumed=resumed
    )
    record = _record(plan, name, measured, execution)
    measured = [(job, outcome) for job, outcome in measured if not outcome.failure]
    return Results(
        record,
        _trials(measured),
        _splits(plan),
        _table("builds", [_keys(job, each) | each.build for job, each in measured]),
        _table("graphs", [_keys(job, each) | each.graph for job, each in measured if each.graph]),
        _pictures(plan, measured),
    )


def _keys(job: Job, outcome: Outcome) -> dict[str, Any]:
    return {"dataset": job.dataset, "method": outcome.method, "scale": job.scale}


def _table(name: str, rows: list[Any]) -> pd.DataFrame:
    return rounded(pd.DataFrame(rows, columns=TABLES[name]))


def _trials(measured: Measured) -> pd.DataFrame:
    rows = [
        (job.dataset, outcome.method, job.scale, split.sampling, split.labels, split.repeat, *trial)
        for job, outcome in measured
        for split, trial in zip(job.splits, outcome.trials, strict=True)
    ]
    return _table("trials", rows)


def _splits(plan: Plan) -> pd.DataFrame:
    rows = [
        (dataset, split.sampling, split.labels, split.repeat, row)
        for dataset, splits in plan.splits.items()
        for split in splits
        for row in split.rows.tolist()
    ]
    return _table("splits", rows)


def _record(plan: Plan, name: str, measured: Measured, execution: Execution) -> RunRecord:
    approximate: dict[str, set[str]] = defaultdict(set)
    for job, outcome in measured:
        if outcome.build.get("approximate"):
            approximate[job.dataset].add(outcome.method)
    return RunRecord(
        name=name,
        config=plan.config.resolved(),
        datasets=[
            DatasetRecord(
                name=dataset.name,
                title=dataset.title,
                rows=dataset.features.shape[0],
                features=dataset.features.shape[1],
                class_sizes=np.bincount(dataset.classes[dataset.classes != UNLABELLED]).tolist(),
                checksum=dataset.checksum,
            )
            for dataset in plan.datasets
        ],
        marks=[
            Mark(dataset=dataset.name, sampling=sampling, labels=count, reason=reason)
            for dataset in plan.datasets
            for sampling in plan.config.sampling
            for count in plan.config.label_counts
            if (reason := shortfall(dataset.classes, sampling, count))
        ],
        failures=[
            Failure(**_keys(job, outcome), message=outcome.failure)
            for job, outcome in measured
            if outcome.failure
        ],
        approximate_search={dataset: sorted(methods) for dataset, methods in approximate.items()},
        execution=execution,
        versions=library_versions(),
        hardware=sorted({outcome.build["machine"] for _, outcome in measured if outcome.build}),
    )


def _pictures(plan: Plan, measured: Measured) -> dict[str, np.ndarray]:
    """Arrays named by the places of their data set and their method in the config."""
    pictures = two_moons() if plan.config.moons else {}
    scale, methods = plan.config.scale[0], [variant.name for variant in plan.config.methods]
    for place, dataset in enumerate(plan.datasets[:MOST_DATASETS_DRAWN]):
        first_of_kind: dict[object, Outcome] = {}
        for job, outcome in measured:
            if (job.dataset, job.scale) == (dataset.name, scale) and outcome.edges:
                method = job.variants[0].method
                first_of_kind.setdefault(method.imported_name or type(method.shared_graph), outcome)
        if first_of_kind:
            points = project(Scaler.fit(dataset.features, scale).transform(dataset.features))
            pictures[f"points-{place}"] = points.astype(np.float16)
            pictures[f"classes-{place}"] = dataset.classes.astype(np.int16)
        for outcome in list(first_of_kind.values())[:MOST_GRAPHS_DRAWN]:
            edges = np.array(outcome.edges, dtype=np.uint16)
            pictures[f"edges-{place}-{methods.index(outcome.method)}"] = edges
    return pictures
