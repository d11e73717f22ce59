"""Moved to `row_view`."""

from llgc_repro.cli.row_view import show_picture

__all__ = ["show_picture"]
