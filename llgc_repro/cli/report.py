"""The `report` command."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from llgc_repro.cli.options import Force
from llgc_repro.cli.results import show_results
from llgc_repro.cli.terminal import (
    plain_errors,
)

if TYPE_CHECKING:
    pass


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A results folder.")], force: Force = False
) -> None:
    """Redraw the tables, figures and report from stored results."""
    with plain_errors():
        from llgc_repro.workflow.running import redraw

        show_results(redraw(folder, force=force))
