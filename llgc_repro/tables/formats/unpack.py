"""Has moved: this file goes when no module imports it."""

from llgc_repro.tables.source import STANDARD_STREAM

__all__ = ["STANDARD_STREAM"]
