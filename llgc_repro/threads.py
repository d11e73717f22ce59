"""One thread count for BLAS and for our own kernels."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """BLAS's current limit, which `OMP_NUM_THREADS`, joblib and threadpoolctl all set."""
    return min((library.num_threads for library in _blas().lib_controllers), default=1)


def limit_threads(count: int) -> AbstractContextManager[Any]:
    return _blas().limit(limits=count)
