"""Moved to `experiment.results`."""

from llgc_repro.experiment.results import (  # noqa: F401
    DatasetRecord,
    MethodAtScale,
    RunRecord,
    locate,
    read_record,
    role,
)
