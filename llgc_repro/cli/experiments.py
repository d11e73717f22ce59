"""The commands on experiments: `run`, `verify` and `report`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from llgc_repro.cli.terminal import (
    DIFFERENT,
    INTERRUPTED,
    fail,
    plain_errors,
    progress_bars,
    say,
    show,
)
from llgc_repro.errors import at

if TYPE_CHECKING:
    from llgc_repro.commands.run import Finished

Jobs = Annotated[int, Option("--jobs", "-j", min=1, max=1024, help="Local worker processes.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
Force = Annotated[bool, Option("--force", help="Replace files that llgc-repro did not write.")]


def run(
    config: Annotated[
        str, Argument(help="A YAML file, or a bundled config such as iris or paper.")
    ],
    out: Annotated[
        Path | None, Option(help="The results folder.", show_default="results/<config name>")
    ] = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Run an experiment, and write its tables, figures and report."""
    with plain_errors():
        from llgc_repro.experiment.config import find_config, read_config

        path = find_config(config)
        settings = read_config(path)

        from llgc_repro.experiment.plan import make_plan

        with at(path), progress_bars():
            plan = make_plan(settings, path.absolute().parent)
        for source, dataset in zip(settings.dataset, plan.datasets, strict=True):
            if source.path:
                say(dataset.summary)

        from llgc_repro.commands import run as command
        from llgc_repro.experiment.workers import Workers

        with progress_bars():
            folder = out or Path("results", path.stem)
            finished = command.run(plan, path.stem, folder, Workers(jobs, scheduler), force=force)
        _show_results(finished)
        record = finished.results.record
        if resumed := record.execution.jobs_resumed:
            say(f"Continued from {resumed} jobs that an earlier run had finished.")
        for failure in record.failures:
            say(f"Error: {failure.method} failed on {failure.dataset}: {failure.message}", err=True)
        if record.failures:
            fail("The results lack those methods. Put them right, and run again.", DIFFERENT)


def verify(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Results folders.")],
    allow_imports: Annotated[
        bool, Option("--allow-imports", help="Run the users' own methods that a folder names.")
    ] = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Recompute stored results, and fail if any accuracy has moved."""
    statuses = []
    for folder in folders:
        try:
            _verify_one(folder, jobs, scheduler, allow_imports)
        except Exit as end:  # one bad folder does not stop the check of the others
            if end.exit_code == INTERRUPTED:
                raise
            statuses.append(end.exit_code)
    raise Exit(max(statuses, default=0))


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A results folder.")], force: Force = False
) -> None:
    """Redraw the tables, figures and report from stored results."""
    with plain_errors():
        from llgc_repro.commands.run import redraw

        _show_results(redraw(folder, force=force))


def _verify_one(folder: Path, jobs: int, scheduler: str | None, allow_imports: bool) -> None:
    with plain_errors():
        from llgc_repro.commands import verify as command
        from llgc_repro.experiment.workers import Workers

        with progress_bars():
            found = command.verify(folder, Workers(jobs, scheduler), allow_imports=allow_imports)
        outcome = "not the same" if found else "every accuracy is the same"
        say("\n  ".join([f"{folder}: {outcome}, to within {command.TOLERANCE:g}", *found]))
    if found:
        raise Exit(DIFFERENT)


def _show_results(finished: Finished) -> None:
    from llgc_repro.report.names import MOST_CURVES, Names
    from llgc_repro.report.ranking import ranking_table
    from llgc_repro.report.tables import accuracy_tables

    if finished.summary is None:
        return
    names = Names(finished.results.record)
    if len(names.datasets) == 1 and len(names.all_curves) <= MOST_CURVES:
        for table in accuracy_tables(names, finished.summary.accuracy):
            show(table)
    show(ranking_table(names, finished.summary, names.samplings[0]))
    say(f"\nTables and figures are in {finished.folder}. Open {finished.folder / 'report.html'}")
