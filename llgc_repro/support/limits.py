"""Stated limits on input, and the refusal of work that cannot fit in memory."""

from llgc_repro.support.errors import InputError
from llgc_repro.support.memory import least_room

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


def require_memory(needed_bytes: float, work: str, remedy: str) -> None:
    """Refuse `work` before it starts if it needs more memory than this process may take."""
    if needed_bytes <= _ALWAYS_FITS:
        return
    free, where = least_room()
    if needed_bytes > free:
        raise InputError(
            f"{work} needs about {needed_bytes / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free {where}. {remedy}"
        )
