"""The unit of work: one data set at one scale, with the methods that share a graph."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from llgc_repro.arrays import Integers, Matrix
from llgc_repro.datasets.classes import UNLABELLED
from llgc_repro.errors import InputError
from llgc_repro.experiment.diagnostics import describe_graph, drawn_edges
from llgc_repro.experiment.environment import code_checksum, hardware
from llgc_repro.experiment.splits import Split
from llgc_repro.experiment.variants import Variant
from llgc_repro.methods.base import Method, Prepared
from llgc_repro.methods.labels import Labels
from llgc_repro.methods.problem import Problem
from llgc_repro.progress import stage
from llgc_repro.threads import limit_threads, thread_count

Result = TypeVar("Result")

TRIAL_COLUMNS = ("accuracy", "balanced_accuracy", "unreached", "top_class_share", "solve_seconds")
# Below this size a second thread only adds noise to the timings.
MOST_ROWS_ON_ONE_THREAD = 2000
_SHORTEST_TIMED_ONCE = 0.03
_MOST_TIMINGS = 3
_WARM_UP_ROWS = 48
_warmed_up: set[tuple[type, ...]] = set()


@dataclass
class Outcome:
    """What one method gave. It holds plain values, so that it can be saved as JSON."""

    method: str
    build: dict[str, Any] = field(default_factory=dict)
    graph: dict[str, Any] = field(default_factory=dict)
    edges: list[list[int]] = field(default_factory=list)
    trials: list[list[float]] = field(default_factory=list)  # a split each, as TRIAL_COLUMNS
    failure: str | None = None


@dataclass(frozen=True, eq=False)
class Job:
    """It carries all that it needs, so that a worker needs no shared disk."""

    dataset: str
    features: Matrix
    classes: Integers
    scale: str
    variants: list[Variant]
    splits: list[Split]
    threads: int | None
    code: str = field(default_factory=code_checksum)

    def run(self) -> list[Outcome]:
        if self.code != code_checksum():
            raise InputError("a worker has another version of llgc-repro. Install this one there.")
        small = len(self.classes) <= MOST_ROWS_ON_ONE_THREAD
        problem = Problem(self.features, self.scale, int(self.classes.max()) + 1)
        shared = Outcome("")
        with limit_threads(self.threads or (1 if small else thread_count())):
            return [self._attempt(variant, problem, shared) for variant in self.variants]

    def _attempt(self, variant: Variant, problem: Problem, shared: Outcome) -> Outcome:
        try:
            return self._measure(variant, problem, shared)
        except InputError as error:
            return Outcome(variant.name, failure=str(error))
        except Exception as error:  # one method, perhaps a user's own, must not sink the others
            return Outcome(variant.name, failure=f"{type(error).__name__}: {error}")

    def _measure(self, variant: Variant, problem: Problem, shared: Outcome) -> Outcome:
        method, features = variant.method, problem.features
        _warm_up(method, problem)
        if method.shared_graph and not shared.graph:
            graph = method.shared_graph.for_classes(problem.class_count)
            shared.build["graph_seconds"], weights = _timed(lambda: graph.build(features))
            problem.graphs[method.shared_graph] = weights
            shared.graph, shared.edges = describe_graph(weights, self.classes), drawn_edges(weights)
        prepare_seconds, prepared = _timed(lambda: method.prepare(problem))
        build = {
            "graph_seconds": shared.build.get("graph_seconds", 0.0),
            "prepare_seconds": prepare_seconds,
            "threads": thread_count(),
            "approximate": method.is_approximate(features),
            "machine": hardware(),
        }
        trials = []
        with stage(f"{variant.name} on {self.dataset}", len(self.splits)) as advance:
            for split in self.splits:
                trials.append(self._trial(prepared, split))
                advance(1)
        return Outcome(variant.name, build, shared.graph, shared.edges, trials)

    def _trial(self, prepared: Prepared, split: Split) -> list[float]:
        labels = Labels.of(split.rows, self.classes[split.rows])
        start = time.perf_counter()
        prediction = prepared.solve(labels)
        seconds = time.perf_counter() - start
        is_scored = self.classes != UNLABELLED
        is_scored[split.rows] = False
        truth, predicted = self.classes[is_scored], labels.restore(prediction.classes[is_scored])
        sizes = np.bincount(truth)
        hits = np.bincount(truth[predicted == truth], minlength=len(sizes))
        recalls = [
            hit / size for hit, size in zip(hits.tolist(), sizes.tolist(), strict=True) if size
        ]
        return [
            int(hits.sum()) / len(truth),
            sum(recalls) / len(recalls),
            int(np.count_nonzero(prediction.unreached)),
            int(np.bincount(predicted + 1)[1:].max(initial=0)) / len(truth),
            seconds,
        ]


def _timed(work: Callable[[], Result]) -> tuple[float, Result]:
    """The seconds that `work` takes and its result. Short work is repeated, and its best counts."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if sum(times) >= _SHORTEST_TIMED_ONCE or len(times) == _MOST_TIMINGS:
            return min(times), result


def _warm_up(method: Method, problem: Problem) -> None:
    """Pay for imports and compilation on a few rows, once a process, and not inside a timing."""
    kind = (type(method), *(type(value) for _, value in method))
    if kind not in _warmed_up:
        _warmed_up.add(kind)
        with suppress(Exception):  # a real fault shows again, on the real rows
            few = Problem(problem.unscaled[:_WARM_UP_ROWS], problem.scale, 2)
            method.prepare(few).solve(Labels.of(np.arange(2), np.arange(2)))
