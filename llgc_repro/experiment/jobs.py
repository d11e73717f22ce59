"""The unit of work: one data set at one scale, with the methods that share a graph."""

import time
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from llgc_repro.arrays import Integers
from llgc_repro.errors import InputError
from llgc_repro.experiment.diagnostics import describe_graph, drawn_edges
from llgc_repro.experiment.environment import code_checksum, hardware
from llgc_repro.experiment.splits import Split
from llgc_repro.experiment.timing import timed, warm_up
from llgc_repro.features import Features
from llgc_repro.graphs.base import Graph
from llgc_repro.methods.base import Prepared
from llgc_repro.methods.labels import Labels
from llgc_repro.methods.problem import Problem
from llgc_repro.methods.variants import Variant
from llgc_repro.progress import stage
from llgc_repro.tables.classes import UNLABELLED
from llgc_repro.threads import limit_threads, thread_count

TRIAL_COLUMNS = ("accuracy", "balanced_accuracy", "unreached", "top_class_share", "solve_seconds")
# Below this size a second thread only adds noise to the timings.
MOST_ROWS_ON_ONE_THREAD = 2000


@dataclass
class Outcome:
    """What one method gave. It holds plain values, so that it can be saved as JSON."""

    method: str
    build: dict[str, Any] = field(default_factory=dict)
    graph: dict[str, Any] = field(default_factory=dict)
    edges: list[list[int]] = field(default_factory=list)
    trials: list[list[float]] = field(default_factory=list)  # a split each, as TRIAL_COLUMNS
    failure: str | None = None


@dataclass(frozen=True)
class _BuiltGraph:
    seconds: float = 0.0
    description: dict[str, float] = field(default_factory=dict)
    edges: list[list[int]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Job:
    """It carries all that it needs, so that a worker needs no shared disk."""

    dataset: str
    features: Features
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
        graph, outcomes = _BuiltGraph(), []
        with limit_threads(self.threads or (1 if small else thread_count())):
            for variant in self.variants:
                try:
                    warm_up(variant.method, problem)
                    if variant.method.shared_graph and not problem.graphs:
                        graph = self._build(variant.method.shared_graph, problem)
                    outcomes.append(self._measure(variant, problem, graph))
                except Exception as error:  # one method must not sink the others
                    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
                    outcomes.append(Outcome(variant.name, failure=f"{kind}{error}"))
        return outcomes

    def _build(self, graph: Graph, problem: Problem) -> _BuiltGraph:
        build = partial(graph.for_classes(problem.class_count).build, problem.features)
        seconds, weights = timed(build)
        problem.graphs[graph] = weights
        return _BuiltGraph(seconds, describe_graph(weights, self.classes), drawn_edges(weights))

    def _measure(self, variant: Variant, problem: Problem, graph: _BuiltGraph) -> Outcome:
        method, features = variant.method, problem.features  # scaled here, outside the timing
        prepare_seconds, prepared = timed(partial(method.prepare, problem))
        build = {
            "graph_seconds": graph.seconds,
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
        return Outcome(variant.name, build, graph.description, graph.edges, trials)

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
