"""Stated limits on input, and the refusal of work that cannot fit in memory."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from llgc_repro.support.errors import InputError

MAX_ROWS = 10_000_000
MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 10_000_000
MAX_LINE_CHARACTERS = 2**23
# A compressed file may unpack to this many bytes, or to this many times its size if that is more.
MAX_UNPACKED_BYTES = 2**26
MAX_UNPACKED_RATIO = 100
MAX_PIXELS = 150_000_000
# A model scales up a picture's shorter side, and a thinner picture would then fill the memory.
MAX_ASPECT_RATIO = 100
MAX_CONFIG_BYTES = 256 * 1024
MAX_CONFIG_DEPTH = 16
MAX_CONFIG_VALUES = 50_000
MAX_VARIANTS = 2_000
MAX_TRIALS = 5_000_000

# Asking the system costs more than small jobs do, and any machine has this much.
_ALWAYS_FITS = 2**28
# The address space that the libraries of a run map, though they touch little of it.
_LIBRARY_BYTES = 10**9
MEMBERSHIPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")
# The files with a group's limit and usage, by its controller. In cgroups v2 that has no name.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes"),
}


def require_memory(needed_bytes: float, work: str, remedy: str) -> None:
    """Refuse `work` before it starts if it needs more memory than this process may take."""
    if needed_bytes <= _ALWAYS_FITS:
        return
    rooms = [(psutil.virtual_memory().available, "on this machine")]
    rooms += [(free, "under the limit of this container or job") for free in _free_in_cgroups()]
    rooms += [(free, "under `ulimit`") for free in _free_under_ulimits()]
    free, where = min(rooms)
    if needed_bytes > free:
        raise InputError(
            f"{work} needs about {needed_bytes / 1e9:,.1f} GB of memory, "
            f"and {max(free, 0) / 1e9:,.1f} GB is free {where}. {remedy}"
        )


def require_room_for_libraries() -> None:
    """Under too low a `ulimit -v` they fail to load, and OpenBLAS retries for ever."""
    if sys.platform == "linux":
        limit, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY and limit < _LIBRARY_BYTES:
            raise InputError(
                f"the libraries alone need {_LIBRARY_BYTES / 1e9:g} GB of address space, and "
                f"`ulimit -v` allows {limit / 1e9:.2f} GB of memory. Raise it."
            )


def _free_in_cgroups() -> Iterator[int]:
    """A limit may be set on any ancestor, and a container sees its own group as the root."""
    for line in MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.exists() else []:
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for controller in _CGROUP_FILES.keys() & controllers.split(","):
            for ancestor in (group, *group.parents):
                with suppress(OSError, ValueError):  # no such group, or its limit is "max"
                    yield _free_in(CGROUPS / controller / ancestor, *_CGROUP_FILES[controller])


def _free_in(group: Path, limit: str, usage: str) -> int:
    free = int((group / limit).read_text()) - int((group / usage).read_text())
    # Cached files count as used, but give way. Version 1 gives a whole subtree's under `total_`.
    with suppress(OSError):
        counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        for kind in ("inactive_file", "active_file"):
            free += int(counts.get(f"total_{kind}", counts.get(kind, 0)))
    return free


def _free_under_ulimits() -> Iterator[int]:
    """`ulimit -v` and `ulimit -d`, which Linux alone enforces."""
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in [(psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)]:
            limit, _ = process.rlimit(kind)
            if limit != psutil.RLIM_INFINITY:
                yield limit - taken
