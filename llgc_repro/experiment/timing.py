"""Moved to `experiment.jobs`."""

from llgc_repro.experiment.jobs import hardware  # noqa: F401
