"""Progress of long work. The numerics report here, and only the command line draws it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# A `rich.progress.Progress`, while the command line shows one.
display: ContextVar[Any] = ContextVar("display", default=None)


@contextmanager
def stage(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar while the block runs. It yields `advance(steps)`, which any thread may call."""
    bars = display.get()
    if bars is None:
        yield lambda steps: None
        return
    task = bars.add_task(description, total=total)
    try:
        yield lambda steps: bars.advance(task, steps)
    finally:
        bars.remove_task(task)
