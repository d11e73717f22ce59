"""Has moved: this file goes when no module imports it."""

from llgc_repro.tables.roles.identifiers import numbers_identify

__all__ = ["numbers_identify"]
