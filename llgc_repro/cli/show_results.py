"""What `run` and `report` print of their results."""

from pathlib import Path
from typing import TYPE_CHECKING

from llgc_repro.cli.terminal import say, show

if TYPE_CHECKING:
    from llgc_repro.report.report import Report


def show_results(report: "Report", folder: Path) -> None:
    for table in report.headline():
        show(table)
    say(f"\nTables and figures are in {folder}. Open {folder / 'report.html'}")
