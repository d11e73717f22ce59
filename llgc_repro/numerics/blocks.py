"""Work on a table a block of rows at a time, so that no n × n array is needed."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from llgc_repro.support.arrays import Matrix
from llgc_repro.support.progress import stage
from llgc_repro.support.threads import Output, in_threads, limit_threads, thread_count

CACHED_CELLS = 2**16
MOST_CELLS = 2**23
WORK_WORTH_THREADS = 2e8
# A matrix product runs at full speed with so many rows.
FULL_SPEED_ROWS = 256
# Handling a pair of rows costs about as much as so many multiplications.
PAIR_UPKEEP = 32


def block_size(rows: int, columns: int) -> int:
    """How many rows to multiply with a whole table: what the cache holds, or more if it is wide."""
    wanted = max(CACHED_CELLS // rows, min(2 * columns, FULL_SPEED_ROWS))
    return max(1, min(wanted, MOST_CELLS // rows))


def comparison_work(queries: Matrix, candidates: Matrix) -> int:
    """The cost of comparing every pair, in multiplications."""
    return queries.shape[0] * (candidates.size + PAIR_UPKEEP * candidates.shape[0])


def threads_for(queries: Matrix, candidates: Matrix) -> AbstractContextManager[Any]:
    """One thread if comparing these rows takes milliseconds, since waking others takes as long."""
    small = comparison_work(queries, candidates) < WORK_WORTH_THREADS
    return limit_threads(1) if small and thread_count() > 1 else nullcontext()


def in_blocks(title: str, work: Callable[[slice], Output], size: int, block: int) -> list[Output]:
    """Call `work` on each `block` of `range(size)`, in threads and with a progress bar."""
    if size <= block:
        return [work(slice(0, size))]

    def run(start: int) -> Output:
        rows = slice(start, min(start + block, size))
        result = work(rows)
        advance(rows.stop - rows.start)
        return result

    with stage(title, size) as advance:
        return in_threads(run, range(0, size, block))
