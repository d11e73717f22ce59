"""Has moved: this file goes when no module imports it."""

from llgc_repro.tables.table import uneven

__all__ = ["uneven"]
