"""Has moved: this file goes when no module imports it."""

from llgc_repro.tables.reading import read_table

__all__ = ["read_table"]
