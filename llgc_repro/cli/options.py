"""Options that the commands on experiments share."""

from typing import Annotated

from typer import Option

Jobs = Annotated[int, Option("--jobs", "-j", min=1, max=1024, help="Local worker processes.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
Force = Annotated[
    bool,
    Option("--force", help="Replace another config's results, and files made or edited by hand."),
]
