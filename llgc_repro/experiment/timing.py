"""Timing the work that needs no label, free of imports, compilation and most noise."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from llgc_repro.methods.base import Labels, Method, Problem
from llgc_repro.support.threads import Result

_SHORTEST_TIMED_ONCE = 0.03
_MOST_TIMINGS = 3
_SCHEDULER_COUNTS = Path("/proc/thread-self/schedstat")
_WARM_UP_ROWS = 48
_warmed_up: set[tuple[type, ...]] = set()


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    """The seconds that `work` takes and its result. Short work is repeated, and its best counts."""
    times: list[float] = []
    while True:
        start, queued = time.perf_counter(), _seconds_queued()
        result = work()
        queued = _seconds_queued() - queued
        times.append(time.perf_counter() - start - queued)
        if sum(times) >= _SHORTEST_TIMED_ONCE or len(times) == _MOST_TIMINGS:
            return min(times), result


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
        with suppress(Exception):  # a real fault shows again, on the real rows
            few = Problem(problem.table[:_WARM_UP_ROWS], problem.scale, 2)
            method.prepare(few).solve(Labels.of(np.arange(2), np.arange(2)))
