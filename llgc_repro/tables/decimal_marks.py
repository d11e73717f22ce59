"""Has moved: this file goes when no module imports it."""

from llgc_repro.tables.roles.decimal_marks import DecimalMarks

__all__ = ["DecimalMarks"]
