"""Numba kernels, and the threads that run them.

A cached kernel goes stale when a helper in another file changes, so a kernel calls only kernels of
its own file and takes other files' constants as arguments.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import numba

from llgc_repro.threads import thread_count

Result = TypeVar("Result")


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use. It may reorder sums, and it releases the GIL."""
    compile_it = numba.njit(nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
    compiled = compile_it(function)
    with suppress(RuntimeError):  # nowhere to write a cache: compile in each process
        compiled.enable_caching()
    return compiled


def in_threads(work: Callable[[slice], Result], size: int, block: int) -> list[Result]:
    """Call `work` on each `block` of `range(size)`. Plain threads, unlike Numba's, survive fork."""
    blocks = [slice(start, min(start + block, size)) for start in range(0, size, block)]
    threads = min(len(blocks), thread_count())
    if threads <= 1:
        return [work(rows) for rows in blocks]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, blocks))
