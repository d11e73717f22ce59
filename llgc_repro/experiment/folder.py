"""Moved to `experiment.store`."""

from llgc_repro.experiment.store import writing  # noqa: F401
