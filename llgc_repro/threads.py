"""One thread count for BLAS and for our own loops."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """BLAS's current limit, which `OMP_NUM_THREADS`, joblib and threadpoolctl all set."""
    return min((library.num_threads for library in _blas().lib_controllers), default=1)


def limit_threads(count: int) -> AbstractContextManager[Any]:
    return _blas().limit(limits=count)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Call `work` on each item. Plain threads, unlike Numba's, survive a fork."""
    threads = min(len(items), thread_count())
    if threads <= 1:
        return list(map(work, items))
    # The items fill the cores, and BLAS's own threads would only spin beside them.
    with limit_threads(1), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
