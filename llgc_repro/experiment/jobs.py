"""The unit of work: one data set at one scale, with the methods that share a graph."""

import time
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from llgc_repro.experiment.diagnostics import describe_graph, drawn_edges
from llgc_repro.experiment.environment import code_checksum, hardware
from llgc_repro.experiment.splits import Split
from llgc_repro.experiment.timing import timed, warm_up
from llgc_repro.graphs.base import Graph
from llgc_repro.methods.base import ABSTAIN, Labels, Method, Prepared, Problem
from llgc_repro.methods.graph_method import GivenTrueShares, takes_true_shares
from llgc_repro.methods.leave_one_out import left_out
from llgc_repro.support.arrays import Floats, Integers
from llgc_repro.support.errors import InputError, collecting_warnings
from llgc_repro.support.features import Features
from llgc_repro.support.progress import stage
from llgc_repro.support.threads import limit_threads, thread_count
from llgc_repro.tables.classes import UNLABELLED

TRIAL_COLUMNS = ("accuracy", "balanced_accuracy", "unreached", "top_class_share", "solve_seconds")
# Below this size a second thread only adds noise to the timings.
MOST_ROWS_ON_ONE_THREAD = 2000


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
    # The rest have an item for each split.
    trials: list[dict[str, Any]] = field(default_factory=list)  # with the keys TRIAL_COLUMNS
    left_out: list[dict[str, float]] = field(default_factory=list)
    predictions: list[tuple[Integers, Floats]] = field(default_factory=list)  # and confidences


@dataclass(frozen=True)
class _BuiltGraph:
    seconds: float = 0.0
    description: dict[str, float] = field(default_factory=dict)
    edges: list[list[int]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Job:
    """It carries all that it needs, so that a worker needs no shared disk."""

    tasks: list[Task]
    features: Features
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
        small = len(self.classes) <= MOST_ROWS_ON_ONE_THREAD
        problem = Problem(self.features, self.tasks[0].scale, int(self.classes.max()) + 1)
        graph, outcomes = _BuiltGraph(), []
        with limit_threads(self.threads or (1 if small else thread_count())):
            for task in self.tasks:
                try:
                    with collecting_warnings():  # about a few rows, and so of no use
                        warm_up(task.method, problem)
                    if task.method.shared_graph and not problem.graphs:
                        graph = self._build(task.method.shared_graph, problem)
                    outcomes.append(self._measure(task, problem, graph))
                except Exception as error:  # one method must not sink the others
                    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
                    outcomes.append(Outcome(failure=f"{kind}{error}"))
        return outcomes

    def _build(self, graph: Graph, problem: Problem) -> _BuiltGraph:
        build = partial(graph.for_classes(problem.class_count).build, problem.features)
        with collecting_warnings() as notes:
            seconds, weights = timed(build)
        problem.graphs[graph] = weights
        description = describe_graph(weights, self.classes)
        return _BuiltGraph(seconds, description, drawn_edges(weights), notes)

    def _measure(self, task: Task, problem: Problem, graph: _BuiltGraph) -> Outcome:
        method = task.method
        prepare_seconds, prepared = timed(partial(method.prepare, problem))
        if takes_true_shares(method):
            sizes = np.bincount(self.classes[self.classes != UNLABELLED])
            prepared = GivenTrueShares(prepared, sizes)
        searched: Any = problem.features if method.shared_graph else problem.table
        build = {
            "graph_seconds": graph.seconds,
            "prepare_seconds": prepare_seconds,
            "threads": thread_count(),
            "approximate": method.is_approximate(searched),
            "machine": hardware(),
        }
        outcome = Outcome(build, graph.description, graph.edges)
        title = f"{task.name} on {task.dataset}"
        with stage(title, len(self.splits)) as advance, collecting_warnings() as notes:
            for split in self.splits:
                labels = Labels.of(split.rows, split.classes_given(self.classes))
                self._add_trial(outcome, prepared, labels)
                if task.leave_one_out:
                    outcome.left_out.append(_score_left_out(method, prepared, labels))
                advance(1)
        outcome.notes = graph.notes + notes
        return outcome

    def _add_trial(self, outcome: Outcome, prepared: Prepared, labels: Labels) -> None:
        start = time.perf_counter()
        prediction = prepared.solve(labels)
        seconds = time.perf_counter() - start
        predicted = labels.restore(prediction.classes)
        is_scored = self.classes != UNLABELLED
        is_scored[labels.rows] = False
        trial = _accuracies(self.classes[is_scored], predicted[is_scored])
        trial["unreached"] = int(np.count_nonzero(prediction.unreached))
        outcome.trials.append(trial | {"solve_seconds": seconds})
        if self.keep_predictions:
            outcome.predictions.append((predicted, prediction.probabilities.max(axis=1)))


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
        "hits": int(np.count_nonzero(classes == labels.classes)),
        "probability": float((probabilities * labels.one_hot).sum()) / len(classes),
        "seconds": time.perf_counter() - start,
    }
