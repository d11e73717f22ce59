"""Has moved: this file goes when no module imports it."""

from llgc_repro.tables.writing import check_output, csv_text, write_table

__all__ = ["check_output", "csv_text", "write_table"]
