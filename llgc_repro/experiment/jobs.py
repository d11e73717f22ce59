"""The unit of work: one data set at one scale, with the methods that share a graph."""

import os
import platform
import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import psutil
from scipy import sparse
from scipy.special import entr

from llgc_repro.experiment.checkpoints import code_checksum
from llgc_repro.experiment.pictures import describe_graph, drawn_edges
from llgc_repro.experiment.splits import Split
from llgc_repro.graphs.base import Graph
from llgc_repro.methods.base import ABSTAIN, Labels, Method, Prepared, Problem
from llgc_repro.methods.graph_method import GivenTrueShares, takes_true_shares
from llgc_repro.methods.leave_one_out import left_out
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


@dataclass(frozen=True)
class Task:
    """One variant on every split of one data set. Curves that need the same task share it."""

    dataset: str
    scale: str
    method: Method
    leave_one_out: bool
    name: str = field(compare=False)


@dataclass
class Outcome:
    """What a task gave. Apart from `predictions` it holds plain values, to be saved as JSON."""

    build: dict[str, Any] = field(default_factory=dict)
    graph: dict[str, Any] = field(default_factory=dict)
    edges: list[list[int]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failure: str | None = None
    rounds: list[tuple[float, float, float]] = field(default_factory=list)  # see `Race`
    # These have an item for each split.
    trials: list[dict[str, Any]] = field(default_factory=list)  # measures, and merits to select by
    predictions: list[tuple[Integers, Floats]] = field(default_factory=list)  # and confidences

    @property
    def seconds(self) -> float:
        """From the features to the classes for one split."""
        build = self.build["graph_seconds"] + self.build["prepare_seconds"]
        return build + self.trials[-1]["solve_seconds"]

    def take_rounds(self, rounds: list[tuple[float, float, float]]) -> None:
        """Their medians stand in place of its single timings."""
        self.rounds = rounds
        if rounds:
            graph, prepare, _ = np.median(rounds, axis=0)
            self.build |= {"graph_seconds": graph, "prepare_seconds": prepare}


@dataclass(frozen=True, eq=False)
class Job:
    """It carries all that it needs, so that a worker needs no shared disk."""

    tasks: list[Task]
    features: Features
    links: sparse.csr_array | None
    classes: Integers
    splits: list[Split]
    threads: int | None
    keep_predictions: bool = False
    code: str = field(default_factory=code_checksum)

    def __str__(self) -> str:
        return f"{self.tasks[0].name} on {self.tasks[0].dataset}"

    def run(self) -> list[Outcome]:
        """An outcome for each task."""
        if self.code != code_checksum():
            raise InputError("a worker has another version of llgc-repro. Install this one there.")
        problem = self._problem()
        graph, outcomes = Outcome({"graph_seconds": 0.0, "recalls": []}), []
        with self._threads():
            for task in self.tasks:
                try:
                    warm_up(task.method, problem)
                    if task.method.shared_graph and not problem.graphs:
                        graph = self._build(task.method.shared_graph, problem)
                    outcomes.append(self._measure(task, problem, graph))
                except Exception as error:  # one method must not sink the others
                    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
                    outcomes.append(Outcome(failure=f"{kind}{error}"))
        return outcomes

    def _problem(self) -> Problem:
        class_count = int(self.classes.max()) + 1
        return Problem(self.features, self.tasks[0].scale, class_count, links=self.links)

    def _threads(self) -> AbstractContextManager[None]:
        small = len(self.classes) <= MOST_ROWS_ON_ONE_THREAD
        return limit_threads(self.threads or (1 if small else thread_count()))

    def _build(self, graph: Graph, problem: Problem) -> Outcome:
        """The part of their outcomes that the tasks share."""
        with collecting_warnings() as notes, measuring_recall() as recalls:
            seconds, weights = _timed_build(graph, problem)
        build = {"graph_seconds": seconds, "recalls": recalls}
        return Outcome(build, describe_graph(weights, self.classes), drawn_edges(weights), notes)

    def _prepare(self, method: Method, problem: Problem) -> tuple[float, Prepared]:
        seconds, prepared = timed(partial(method.prepare, problem))
        if takes_true_shares(method):
            sizes = np.bincount(self.classes[self.classes != UNLABELLED])
            prepared = GivenTrueShares(prepared, sizes)
        return seconds, prepared

    def _labels(self, split: Split) -> Labels:
        return Labels.of(split.rows, split.classes_given(self.classes))

    def _measure(self, task: Task, problem: Problem, graph: Outcome) -> Outcome:
        with measuring_recall() as recalls:
            seconds, prepared = self._prepare(task.method, problem)
        build = graph.build | {
            "prepare_seconds": seconds,
            "threads": thread_count(),
            "recalls": graph.build["recalls"] + recalls,  # of each approximate search
            "machine": hardware(),
        }
        outcome = Outcome(build, graph.graph, graph.edges)
        title = f"{task.name} on {task.dataset}"
        with stage(title, len(self.splits)) as advance, collecting_warnings() as notes:
            for split in self.splits:
                self._add_trial(outcome, task, prepared, split)
                advance(1)
        outcome.notes = graph.notes + notes
        return outcome

    def _add_trial(self, outcome: Outcome, task: Task, prepared: Prepared, split: Split) -> None:
        labels = self._labels(split)
        start = time.perf_counter()
        prediction = prepared.solve(labels)
        seconds = time.perf_counter() - start
        predicted, is_scored = labels.restore(prediction.classes), split.is_scored(self.classes)
        trial = _accuracies(self.classes[is_scored], predicted[is_scored])
        trial |= {"unreached": int(prediction.unreached.sum()), "solve_seconds": seconds}
        if task.leave_one_out:
            trial |= _score_left_out(task.method, prepared, labels)
        if split.validation is not None:
            hits = predicted[split.validation] == self.classes[split.validation]
            trial["validation_hits"] = int(hits.sum())
        if task.leave_one_out or split.validation is not None:
            trial["evenness"] = _evenness(predicted)
        outcome.trials.append(trial)
        if self.keep_predictions:
            outcome.predictions.append((predicted, prediction.probabilities.max(axis=1)))


class Race(Job):
    """Quick methods, timed in turn for several rounds, so that a machine's drift hits all alike.

    In each round a method gets three timings: of its graph, its preparation and one solve.
    """

    def run(self) -> list[Outcome]:
        problem, outcomes = self._problem(), [Outcome() for _ in self.tasks]
        with self._threads(), collecting_warnings():  # the jobs have reported those
            for task in self.tasks:
                warm_up(task.method, problem)
            for split in islice(cycle(self.splits), MOST_ROUNDS):
                problem.graphs.clear()
                built: dict[Graph | None, float] = {None: 0.0}
                for task, outcome in zip(self.tasks, outcomes, strict=True):
                    if sum(map(sum, outcome.rounds)) < SECONDS_FOR_ROUNDS:
                        with suppress(Exception):  # it has worked once, and its results stand
                            outcome.rounds.append(self._round(task.method, problem, split, built))
        return outcomes

    def _round(
        self, method: Method, problem: Problem, split: Split, built: dict[Graph | None, float]
    ) -> tuple[float, float, float]:
        if (graph := method.shared_graph) and graph not in built:
            built[graph] = _timed_build(graph, problem)[0]
        seconds, prepared = self._prepare(method, problem)
        return built[graph], seconds, timed(partial(prepared.solve, self._labels(split)))[0]


def _timed_build(graph: Graph, problem: Problem) -> tuple[float, Matrix]:
    _ = problem.features  # scaling them is no part of any graph's time
    return timed(partial(problem.weights, graph))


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


def _score_left_out(method: Method, prepared: Prepared, labels: Labels) -> dict[str, float]:
    """How many withheld labels it gets right, and the mean probability that it gives them."""
    start = time.perf_counter()
    classes, probabilities = left_out(method, prepared, labels)
    return {
        "left_out_hits": int(np.count_nonzero(classes == labels.classes)),
        "left_out_probability": float((probabilities * labels.one_hot).sum()) / len(classes),
        "seconds_to_pick": time.perf_counter() - start,
    }


def _evenness(predicted: Integers) -> float:
    """The entropy of the predicted classes' shares of all the rows, which needs no label."""
    sizes = np.bincount(predicted[predicted != ABSTAIN])
    return float(entr(np.sort(sizes) / len(predicted)).sum())


_SCHEDULER_COUNTS = Path("/proc/thread-self/schedstat")
_WARM_UP_ROWS = 48
_warmed_up: set[tuple[type, ...]] = set()

Made = TypeVar("Made")


def timed(work: Callable[[], Made]) -> tuple[float, Made]:
    """The seconds that `work` takes, and its result."""
    queued = _seconds_queued()
    start = time.perf_counter()
    made = work()
    seconds = time.perf_counter() - start
    queued = _seconds_queued() - queued
    return (seconds - queued if queued < seconds else seconds), made


def _seconds_queued() -> float:
    """How long this thread has waited for a core that other programs held. Only Linux tells."""
    try:
        return int(_SCHEDULER_COUNTS.read_bytes().split()[1]) / 1e9
    except OSError:
        return 0.0


def warm_up(method: Method, problem: Problem) -> None:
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
