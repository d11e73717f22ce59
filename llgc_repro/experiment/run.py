"""Carry out a plan: do the tasks that no earlier run has done, and make each curve of them."""

from collections import defaultdict

from llgc_repro.experiment.checkpoints import data_digest, digest, task_key
from llgc_repro.experiment.datasets import Dataset
from llgc_repro.experiment.gathering import Measured, gather
from llgc_repro.experiment.jobs import Job, Outcome, Task
from llgc_repro.experiment.plan import Plan
from llgc_repro.experiment.record import Execution
from llgc_repro.experiment.results import Results
from llgc_repro.experiment.selection import select
from llgc_repro.experiment.workers import Workers
from llgc_repro.methods.variants import LEAVE_ONE_OUT, Curve, Selection
from llgc_repro.support.progress import stage


def run_plan(plan: Plan, name: str, workers: Workers, *, predictions: bool = False) -> Results:
    curves = _curves(plan)
    tasks = dict.fromkeys(task for each in curves for task in _tasks(*each))
    keys = _keys(plan, list(tasks))
    # Predictions are not kept, so asking for them recomputes all.
    kept = {task: None if predictions else plan.checkpoints.load(keys[task]) for task in tasks}
    done = {task: Outcome(**values) for task, values in kept.items() if values}
    resumed = len(done)
    jobs = _jobs(plan, [task for task in tasks if task not in done], predictions)
    with stage("Running", len(jobs)) as advance:
        for job_name, outcomes in workers.run(jobs):
            for task, outcome in zip(jobs[job_name].tasks, outcomes, strict=True):
                done[task] = outcome
                if not outcome.failure:
                    outcome.build["jobs_sharing"] = workers.most_sharing
                    plan.checkpoints.save(keys[task], vars(outcome) | {"predictions": []})
            advance(1)
    measured = []
    for dataset, curve, scale in curves:
        own = {task: done[task] for task in _tasks(dataset, curve, scale)}
        outcome = select(curve.rule, own) if isinstance(curve, Selection) else own.popitem()[1]
        measured.append(Measured(dataset, curve, scale, outcome))
    sharing = max(outcome.build.get("jobs_sharing", 1) for outcome in done.values())
    execution = Execution(mode=workers.mode, jobs_sharing_a_machine=sharing, jobs_resumed=resumed)
    return gather(plan, name, measured, execution)


def _curves(plan: Plan) -> list[tuple[Dataset, Curve, str]]:
    """Each method on each data set at each scale. One with its own scale goes with the first."""
    config = plan.config
    return [
        (dataset, curve, scale)
        for dataset in plan.datasets
        for place in range(len(config.scale))
        for curve in config.methods
        for scale in curve.scales(config.scale)[place : place + 1]
    ]


def _tasks(dataset: Dataset, curve: Curve, scale: str) -> list[Task]:
    leave_one_out = isinstance(curve, Selection) and curve.rule == LEAVE_ONE_OUT
    return [
        Task(dataset.name, variant.scale or scale, variant.method, leave_one_out, variant.name)
        for variant in curve.variants
    ]


def _keys(plan: Plan, tasks: list[Task]) -> dict[Task, str | None]:
    if plan.checkpoints.folder is None:
        return dict.fromkeys(tasks)
    inputs = {}
    for dataset in plan.datasets:
        splits = [part for split in plan.splits[dataset.name] for part in (split.rows, split.given)]
        inputs[dataset.name] = data_digest(dataset.encoded, dataset.classes), digest(splits)
    return {task: task_key(task, inputs[task.dataset], plan.config.threads) for task in tasks}


def _jobs(plan: Plan, tasks: list[Task], predictions: bool) -> dict[str, Job]:
    sharing: dict[object, list[Task]] = defaultdict(list)
    for task in tasks:
        sharing[task.dataset, task.scale, task.method.shared_graph or task.method].append(task)
    datasets = {dataset.name: dataset for dataset in plan.datasets}
    jobs = {}
    for number, group in enumerate(sharing.values()):
        dataset = datasets[group[0].dataset]
        splits, threads = plan.splits[dataset.name], plan.config.threads
        jobs[str(number)] = Job(
            group, dataset.encoded, dataset.classes, splits, threads, predictions
        )
    return jobs
