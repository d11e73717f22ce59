"""How much more memory this process may take, under the machine's, cgroups' and its own limits."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from llgc_repro.support.errors import InputError

MEMBERSHIPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")
# The address space that the libraries of a run map, though they touch little of it.
LIBRARY_BYTES = 10**9


class Room(NamedTuple):
    free_bytes: int
    where: str


class _Layout(NamedTuple):
    mount: str
    limit: str
    usage: str


# By the controllers that a line of `MEMBERSHIPS` names: none in cgroups v2.
_LAYOUTS = {
    "": _Layout("", "memory.max", "memory.current"),
    "memory": _Layout("memory", "memory.limit_in_bytes", "memory.usage_in_bytes"),
}
# Cached files count as used, but give way. Version 1 gives a whole subtree's under `total_`.
_FILE_CACHES = ("inactive_file", "active_file")


def least_room() -> Room:
    rooms = [Room(psutil.virtual_memory().available, "on this machine")]
    rooms += [Room(free, "under the limit of this container or job") for free in _in_cgroups()]
    rooms += [Room(free, "under `ulimit`") for free in _under_ulimits()]
    return min(rooms)


def require_room_for_libraries() -> None:
    """Under too low a `ulimit -v` they fail to load, and OpenBLAS retries for ever."""
    if sys.platform == "linux":
        limit, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY and limit < LIBRARY_BYTES:
            raise InputError(
                f"the libraries alone need {LIBRARY_BYTES / 1e9:g} GB of address space, and "
                f"`ulimit -v` allows {limit / 1e9:.2f} GB of memory. Raise it."
            )


def _in_cgroups() -> Iterator[int]:
    """A limit may be set on any ancestor, and a container sees its own group as the root."""
    for line in MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.exists() else []:
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for controller in _LAYOUTS.keys() & controllers.split(","):
            layout = _LAYOUTS[controller]
            for ancestor in (group, *group.parents):
                with suppress(OSError, ValueError):  # no such group, or its limit is "max"
                    yield _free_in(CGROUPS / layout.mount / ancestor, layout)


def _free_in(group: Path, layout: _Layout) -> int:
    free = int((group / layout.limit).read_text()) - int((group / layout.usage).read_text())
    with suppress(OSError):
        counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        free += sum(int(counts.get(f"total_{kind}", counts.get(kind, 0))) for kind in _FILE_CACHES)
    return max(free, 0)


def _under_ulimits() -> Iterator[int]:
    """`ulimit -v` and `ulimit -d`, which Linux alone enforces."""
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in [(psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)]:
            limit, _ = process.rlimit(kind)
            if limit != psutil.RLIM_INFINITY:
                yield max(limit - taken, 0)
