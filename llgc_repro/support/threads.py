"""One thread count for BLAS and for our own loops."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from threading import RLock
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Output = TypeVar("Output")

# Our own limit. It also serves a BLAS that threadpoolctl cannot see, such as Apple's Accelerate.
_limit: ContextVar[int | None] = ContextVar("limit", default=None)
# BLAS has one count for the process. A second thread would note the first one's limit as the count
# to restore, so only one at a time may set it.
_setting_blas = RLock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """Our limit, or else BLAS's, which `OMP_NUM_THREADS`, joblib and threadpoolctl all set."""
    limits = (library.num_threads for library in _blas().lib_controllers)
    return _limit.get() or min(limits, default=0) or _cores()


def _cores() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def limit_threads(count: int) -> Iterator[None]:
    token = _limit.set(count)
    try:
        with _limit_blas(count):
            yield
    finally:
        _limit.reset(token)


@contextmanager
def _limit_blas(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        if _setting_blas.acquire(blocking=False):
            stack.callback(_setting_blas.release)
            stack.enter_context(_blas().limit(limits=count))
        yield


@contextmanager
def without_blas_threads() -> Iterator[None]:
    """For many small steps, between which NumPy's and SciPy's BLAS spin on each other's cores.

    `in_threads` still has every core.
    """
    with limit_threads(thread_count()), _limit_blas(1):
        yield


def in_threads(work: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
    """Call `work` on each item. Plain threads, unlike Numba's, survive a fork."""
    threads = min(len(items), thread_count())
    if threads <= 1:
        return list(map(work, items))
    # The items fill the cores, and BLAS's own threads would only spin beside them.
    pool = ThreadPoolExecutor(threads, initializer=lambda: _limit.set(1))
    with limit_threads(1), pool:
        return list(pool.map(work, items))
