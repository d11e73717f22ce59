"""Functions compiled by Numba, and kept on disk for later processes.

A cached one goes stale when a helper in another file changes, so each calls only functions of
its own file and takes other files' constants as arguments.
"""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.extending import register_jitable

from llgc_repro.support import progress

NOTICE = "Compiling for this processor. That takes a few seconds, and is kept for later runs."
CHECKSUM_BYTES = hashlib.sha256().digest_size
# Sums may be reordered. The last two options skip work that our plain loops have no use for.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_rewrites": True,
    "no_cfunc_wrapper": True,
}


def jit(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use. It releases the GIL."""
    compiled = _compile(function, nogil=True)
    compiled._cache = _CheckedCache(function)
    return compiled


def jit_inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """For what only compiled code calls. It is cached as part of its caller."""
    return register_jitable(**_OPTIONS)(function)


def jit_inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same, pasted into its caller, which spares compiling all that it calls once more."""
    return _compile(function, inline="always")


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    return numba.njit(**_OPTIONS, **options)(function)


class _CheckedCache(caching.NullCache):
    """A file for each signature, with a checksum. Whatever is wrong with it costs a recompile.

    Numba's own cache would run a damaged file's machine code, and fails on a full disk.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(OSError, RuntimeError):
            path, stamp = self._place(signature, context)
            stored = path.read_bytes()
            checksum, content = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
            if checksum == hashlib.sha256(stamp + content).digest():
                return _Format(self._function).rebuild(context, pickle.loads(content))
        progress.notify_once(NOTICE)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError, RuntimeError):
            path, stamp = self._place(signature, result.target_context)
            content = serialize.dumps(_Format(self._function).reduce(result))
            path.write_bytes(hashlib.sha256(stamp + content).digest() + content)

    def _place(self, signature: Any, context: Any) -> tuple[Path, bytes]:
        """The file, and what its content was made from. `RuntimeError` if nowhere is writable."""
        form = _Format(self._function)
        variant = hashlib.sha256(repr((signature, context.codegen().magic_tuple())).encode())
        name = f"{form.filename_base}.{variant.hexdigest()[:16]}.nbc"
        stamp = repr((name, numba.__version__, form.locator.get_source_stamp()))
        return Path(form.locator.get_cache_path(), name), stamp.encode()


class _Format(caching.CompileResultCacheImpl):
    """Numba's choice of folder, and its way to turn machine code into bytes and back."""

    _locator_classes = [caching.UserProvidedCacheLocator, caching.InTreeCacheLocator]  # noqa: RUF012
    if os.path.expanduser("~") != "~":  # noqa: PTH111  (or Numba would make a folder named ~)
        _locator_classes.append(caching.UserWideCacheLocator)
