"""The `verify` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from llgc_repro.cli.run import Jobs, Scheduler
from llgc_repro.cli.terminal import DIFFERENT, INTERRUPTED, plain_errors, progress_bars, say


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


def _verify_one(folder: Path, jobs: int, scheduler: str | None, allow_imports: bool) -> None:
    with plain_errors():
        from llgc_repro.support.memory import require_room_for_libraries

        require_room_for_libraries()

        from llgc_repro.experiment.verify import TOLERANCE, verify
        from llgc_repro.experiment.workers import Workers
        from llgc_repro.report.report import comparable

        with progress_bars():
            workers = Workers(jobs, scheduler)
            found = verify(folder, workers, comparable, allow_imports=allow_imports)
        outcome = "not the same" if found else "every accuracy is the same"
        say("\n  ".join([f"{folder}: {outcome}, to within {TOLERANCE:g}", *found]))
    if found:
        raise Exit(DIFFERENT)
