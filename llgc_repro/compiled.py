"""Functions compiled by Numba.

A cached one goes stale when a helper in another file changes, so each calls only functions of
its own file and takes other files' constants as arguments.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def jit(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use. It may reorder sums, and it releases the GIL."""
    compile_it = numba.njit(nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
    compiled = compile_it(function)
    with suppress(RuntimeError):  # nowhere to write a cache: compile in each process
        compiled.enable_caching()
    return compiled
