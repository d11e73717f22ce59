"""What `run` and `report` print of their results."""

from __future__ import annotations

from typing import TYPE_CHECKING

from llgc_repro.cli.terminal import say, show

if TYPE_CHECKING:
    from llgc_repro.experiment.running import Finished


def show_results(finished: Finished) -> None:
    # Imported here, so that `--help` is quick.
    from llgc_repro.report.names import MOST_CURVES
    from llgc_repro.report.pages import names_of
    from llgc_repro.report.ranking import ranking_table
    from llgc_repro.report.run_tables import accuracy_tables

    if finished.summary is None:
        return
    names = names_of(finished.results.record)
    if len(names.datasets) == 1 and len(names.all_curves) <= MOST_CURVES:
        for table in accuracy_tables(names, finished.summary.accuracy):
            show(table)
    show(ranking_table(names, finished.summary.ranking, names.record.samplings[0]))
    say(f"\nTables and figures are in {finished.folder}. Open {finished.folder / 'report.html'}")
