"""Functions compiled by Numba, and kept on disk for later processes.

A cached one goes stale when a helper in another file changes, so each calls only functions of
its own file and takes other files' constants as arguments.
"""

from collections.abc import Callable
from functools import wraps
from pickle import UnpicklingError
from typing import Any

import numba
from numba.core import event
from numba.extending import register_jitable

from llgc_repro.support import progress

NOTICE = "Compiling for this processor. That takes a few seconds, and is kept for later runs."
# Sums may be reordered.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}

# For what only compiled code calls. It is cached as part of its caller, or pasted into it.
jit_inner = register_jitable(**_OPTIONS)
jit_inline = numba.njit(inline="always", **_OPTIONS)


def jit(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use. It releases the GIL."""
    try:
        compiled = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder can be written
        compiled = numba.njit(nogil=True, **_OPTIONS)(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            return compiled(*arguments)
        except (EOFError, UnpicklingError):  # the cache was cut short, and this empties it
            compiled.recompile()
        except OSError:  # it is compiled, but could not be kept
            pass
        return compiled(*arguments)

    return call


class _Announcer(event.Listener):
    def on_start(self, compiling: event.Event) -> None:
        progress.notify_once(NOTICE)

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
