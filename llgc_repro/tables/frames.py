"""Now in `table`."""

from llgc_repro.tables.table import as_table

__all__ = ["as_table"]
