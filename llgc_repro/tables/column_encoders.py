"""Has moved: this file goes when no module imports it."""

from llgc_repro.tables.roles.categorical import Categories

__all__ = ["Categories"]
