"""Options that the commands on experiments share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    pass

Jobs = Annotated[int, Option("--jobs", "-j", min=1, max=1024, help="Local worker processes.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
Force = Annotated[bool, Option("--force", help="Replace files that llgc-repro did not write.")]
