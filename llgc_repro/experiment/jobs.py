"""The unit of work: methods that share a graph, run and timed on every split of one data set."""

import os
import platform
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import psutil
from scipy import sparse

from llgc_repro.experiment.pictures import describe_graph, drawn_edges
from llgc_repro.experiment.select import evenness, left_out_merits
from llgc_repro.experiment.splits import Split
from llgc_repro.experiment.store import code_checksum
from llgc_repro.methods.base import ABSTAIN, Labels, Method, Prepared, Problem
from llgc_repro.methods.graph_method import GivenTrueShares, GraphMethod, OnGraph, takes_true_shares
from llgc_repro.methods.imported import Imported, imported_parts
from llgc_repro.numerics.neighbours import measuring_recall
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.errors import InputError, collecting_warnings
from llgc_repro.support.features import Features
from llgc_repro.support.progress import stage
from llgc_repro.support.threads import limit_threads, thread_count
from llgc_repro.tables.classes import UNLABELLED

# Below this size a second thread only adds noise to the timings.
MOST_ROWS_ON_ONE_THREAD = 2000
# In a race, a method has rounds until it has used these seconds.
SECONDS_FOR_ROUNDS = 0.02
MOST_ROUNDS = 8
_WARM_UP_ROWS = 48
_warmed_up: set[tuple[type, ...]] = set()

Made = TypeVar("Made")


@dataclass(frozen=True)
class Task:
    """One variant on every split of one data set. Methods that need the same task share it."""

    dataset: str
    scale: str
    method: Method
    leave_one_out: bool
    name: str = field(compare=False)


@dataclass
class Outcome:
    """What a task gave. Apart from `predictions` it holds plain values, which JSON can keep."""

    build: dict[str, Any] = field(default_factory=dict)  # of the work that needs no label
    graph: dict[str, Any] = field(default_factory=dict)
    edges: list[list[int]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failure: str | None = None
    # In each round of a race, the seconds of the graph, the preparation and one solve.
    rounds: list[tuple[float, float, float]] = field(default_factory=list)
    # These have an item for each split.
    trials: list[dict[str, Any]] = field(default_factory=list)  # measures, and merits to select by
    predictions: list[tuple[Integers, Floats]] = field(default_factory=list)  # and confidences

    @property
    def to_keep(self) -> dict[str, Any]:
        return vars(self) | {"predictions": []}

    @property
    def seconds(self) -> float:
        """From the features to the classes for one split."""
        build = self.build["graph_seconds"] + self.build["prepare_seconds"]
        return build + self.trials[-1]["solve_seconds"]


@dataclass(frozen=True, eq=False)
class Job:
    """It carries all that it needs, so that a worker needs no shared disk."""

    features: Features
    links: sparse.csr_array | None
    classes: Integers
    splits: list[Split]
    threads: int | None
    keep_predictions: bool
    tasks: list[Task] = field(default_factory=list)
    is_race: bool = False
    code: str = field(default_factory=code_checksum)

    def __str__(self) -> str:
        return f"{self.tasks[0].name} on {self.tasks[0].dataset}"

    @property
    def imports(self) -> list[Imported]:
        return [part for task in self.tasks for part in imported_parts(task.method)]

    def run(self) -> list[Outcome]:
        """An outcome for each task."""
        if self.code != code_checksum():
            raise InputError("a worker has another version of llgc-repro. Install this one there.")
        class_count = int(self.classes.max()) + 1
        problem = Problem(self.features, self.tasks[0].scale, class_count, links=self.links)
        is_small = len(self.classes) <= MOST_ROWS_ON_ONE_THREAD
        with limit_threads(self.threads or (1 if is_small else thread_count())):
            for task in self.tasks:
                _warm_up(task.method, problem)
            return self._race(problem) if self.is_race else self._run_tasks(problem)

    def _run_tasks(self, problem: Problem) -> list[Outcome]:
        try:
            with collecting_warnings() as notes, measuring_recall() as recalls:
                seconds, weights = _timed_graph(self.tasks[0].method, problem)
            shared = Outcome({"graph_seconds": seconds, "recalls": recalls}, notes=notes)
            if weights is not None:
                shared.graph = describe_graph(weights, self.classes)
                shared.edges = drawn_edges(weights)
        except Exception as error:
            return [_failure(error) for _ in self.tasks]
        outcomes = []
        for task in self.tasks:
            try:
                outcomes.append(self._run_task(task, problem, shared))
            except Exception as error:  # one method must not sink the others
                outcomes.append(_failure(error))
        return outcomes

    def _run_task(self, task: Task, problem: Problem, shared: Outcome) -> Outcome:
        with measuring_recall() as recalls:
            seconds, prepared = _timed(self._prepare, task.method, problem)
        build = shared.build | {
            "prepare_seconds": seconds,
            "threads": thread_count(),
            "recalls": shared.build["recalls"] + recalls,  # of each approximate search
            "machine": hardware(),
        }
        outcome = Outcome(build, shared.graph, shared.edges)
        title = f"{task.name} on {task.dataset}"
        with stage(title, len(self.splits)) as advance, collecting_warnings() as notes:
            seconds, _ = _timed(_expect_solves, task.method, prepared, len(self.splits))
            for split in self.splits:
                self._add_trial(outcome, task, prepared, split)
                outcome.trials[-1]["solve_seconds"] += seconds / len(self.splits)
                advance(1)
        outcome.notes = shared.notes + notes
        return outcome

    def _prepare(self, method: Method, problem: Problem) -> Prepared:
        prepared = method.prepare(problem)
        if takes_true_shares(method):
            return GivenTrueShares(prepared, np.bincount(self.classes[self.classes != UNLABELLED]))
        return prepared

    def _labels(self, split: Split) -> Labels:
        return Labels.of(split.rows, split.classes_given(self.classes))

    def _add_trial(self, outcome: Outcome, task: Task, prepared: Prepared, split: Split) -> None:
        labels = self._labels(split)
        start = time.perf_counter()
        prediction = prepared.solve(labels)
        seconds = time.perf_counter() - start
        predicted, is_scored = labels.restore(prediction.classes), split.is_scored(self.classes)
        trial = _accuracies(self.classes[is_scored], predicted[is_scored])
        trial |= {"unreached": int(prediction.unreached.sum()), "solve_seconds": seconds}
        if task.leave_one_out:
            trial |= left_out_merits(task.method, prepared, labels)
        if split.validation is not None:
            hits = predicted[split.validation] == self.classes[split.validation]
            trial["validation_hits"] = int(hits.sum())
        if task.leave_one_out or split.validation is not None:
            trial["evenness"] = evenness(predicted)
        outcome.trials.append(trial)
        if self.keep_predictions:
            outcome.predictions.append((predicted, prediction.probabilities.max(axis=1)))

    def _race(self, problem: Problem) -> list[Outcome]:
        """Time quick tasks in turn for several rounds, so that a machine's drift hits all alike."""
        outcomes = [Outcome() for _ in self.tasks]
        for split in islice(cycle(self.splits), MOST_ROUNDS):
            for task, outcome in zip(self.tasks, outcomes, strict=True):
                if np.sum(outcome.rounds) >= SECONDS_FOR_ROUNDS:
                    continue
                problem.graphs.clear()
                # It has run once already, and those results and warnings stand.
                with suppress(Exception), collecting_warnings():
                    graph, _ = _timed_graph(task.method, problem)
                    prepare, prepared = _timed(self._prepare, task.method, problem)
                    solve, _ = _timed(prepared.solve, self._labels(split))
                    outcome.rounds.append((graph, prepare, solve))
        return outcomes


def _failure(error: Exception) -> Outcome:
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return Outcome(failure=f"{kind}{error}")


def _expect_solves(method: Method, prepared: Prepared, solves: int) -> None:
    """Work that only many solves repay is no part of one fit, so it is timed with the solves."""
    if isinstance(method, GraphMethod) and isinstance(prepared, OnGraph):
        quicker = method.propagation.prepare_for_many(prepared.weights, solves)
        prepared.propagation = quicker or prepared.propagation


def _accuracies(truth: Integers, predicted: Integers) -> dict[str, Any]:
    sizes = np.bincount(truth)
    hits = np.bincount(truth[predicted == truth], minlength=len(sizes))
    recalls = hits[sizes > 0] / sizes[sizes > 0]
    top_class_size = np.bincount(predicted[predicted != ABSTAIN]).max(initial=0)
    return {
        "accuracy": int(hits.sum()) / len(truth),
        "balanced_accuracy": float(recalls.sum()) / len(recalls),
        "top_class_share": int(top_class_size) / len(truth),
    }


def _timed_graph(method: Method, problem: Problem) -> tuple[float, Matrix | None]:
    if method.shared_graph is None:
        return 0.0, None
    _ = problem.features  # scaling them is no part of any graph's time
    return _timed(problem.weights, method.shared_graph)


def _timed(work: Callable[..., Made], *arguments: Any) -> tuple[float, Made]:
    """The seconds that `work` takes, less any wait for a core, and its result."""
    queued = _seconds_queued()
    start = time.perf_counter()
    made = work(*arguments)
    seconds = time.perf_counter() - start
    queued = _seconds_queued() - queued
    return (seconds - queued if queued < seconds else seconds), made


def _seconds_queued() -> float:
    """How long this thread has waited for a core that other programs held. Only Linux tells."""
    with suppress(OSError):
        return int(Path("/proc/thread-self/schedstat").read_bytes().split()[1]) / 1e9
    return 0.0


def _warm_up(method: Method, problem: Problem) -> None:
    """Pay for imports and compilation on a few rows, once a process, and not inside a timing."""
    kind = (type(method), *(type(value) for _, value in method))
    if kind not in _warmed_up:
        _warmed_up.add(kind)
        # A real fault or warning shows again, on the real rows.
        with suppress(Exception), collecting_warnings():
            rows = slice(_WARM_UP_ROWS)
            links = None if problem.links is None else problem.links[rows, rows]
            few = Problem(problem.table[rows], problem.scale, 2, links=links)
            method.prepare(few).solve(Labels.of(np.arange(2), np.arange(2)))


@cache
def hardware() -> str:
    cpu_info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    processor = model[1] if model else platform.processor() or platform.machine()
    memory = psutil.virtual_memory().total / 2**30
    return f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}"
