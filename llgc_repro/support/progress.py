"""Progress of long work. The numerics report here, and only the command line draws it."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock
from typing import Any

# A `rich.progress.Progress`, while the command line shows one.
display: ContextVar[Any] = ContextVar("display", default=None)
# Whether to explain waits on standard error, as the command line does.
prints_notices = False
_printed: set[str] = set()
_printing = Lock()


def start_printing() -> None:
    """Python's warnings are then notices too, as a classifier repeats its own on every split."""
    global prints_notices
    prints_notices = True
    warnings.showwarning = lambda *what: notify_once(warnings.formatwarning(*what[:4]).rstrip())


def notify_once(notice: str) -> None:
    """Explain a wait, to a log file as well as to a terminal. Any thread may call it."""
    with _printing:
        if prints_notices and notice not in _printed:
            _printed.add(notice)
            print(notice, file=sys.stderr, flush=True)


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
