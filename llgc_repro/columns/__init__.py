"""From a table to features. Only a column's name and its values count, never their order."""

from llgc_repro.columns.identifiers import id_column

__all__ = ["id_column"]
