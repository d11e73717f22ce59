"""Timing work, free of imports, of compilation and of waiting for a core."""

import os
import platform
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil

from llgc_repro.methods.base import Labels, Method, Problem
from llgc_repro.support.errors import collecting_warnings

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
