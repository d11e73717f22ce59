"""The commands for experiments: `run`, `report`, `verify` and `list`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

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
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.limits import require_room_for_libraries
from llgc_repro.support.progress import stage

if TYPE_CHECKING:
    from llgc_repro.report.report import Report
    from llgc_repro.support.settings import Settings

Jobs = Annotated[int, Option("--jobs", "-j", min=1, max=1024, help="Local worker processes.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
Force = Annotated[
    bool,
    Option("--force", help="Replace another config's results, and files made or edited by hand."),
]


def run(
    config: Annotated[
        str, Argument(help="A YAML file, or a bundled config such as iris or paper.")
    ],
    out: Annotated[
        Path | None, Option(help="The results folder.", show_default="results/<config name>")
    ] = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    fresh: Annotated[bool, Option("--fresh", help="Recompute finished work too.")] = False,
    force: Force = False,
) -> None:
    """Run an experiment, and write its tables, figures and report."""
    with plain_errors():
        require_room_for_libraries()

        from llgc_repro.experiment.config import find_config, read_config

        path = find_config(config)
        settings = read_config(path)  # first, so that a slip in it waits for no heavy import

        from llgc_repro.experiment.plan import make_plan
        from llgc_repro.experiment.run import AllFailedError, run_plan
        from llgc_repro.experiment.store import writing
        from llgc_repro.experiment.workers import Workers
        from llgc_repro.report.report import Report

        with at(path), progress_bars():
            plan = make_plan(settings, path.absolute().parent, path.stem)
        for source, dataset in zip(settings.dataset, plan.datasets, strict=True):
            if source.path:
                say(dataset.summary)
        out = out or Path("results", path.stem)
        try:
            with writing(out, force=force, fresh=fresh) as folder, progress_bars():
                folder.require_nothing_lost(plan.record(), Report.FILES)
                results = run_plan(plan, Workers(jobs, scheduler), folder.checkpoints)
                with stage("Drawing"):
                    drawn = Report.of(results)
                    place = folder.store(results, drawn.write)
        except AllFailedError as error:
            fail(f"Error: {error}", DIFFERENT)
        _show_results(drawn, place)
        record = results.record
        if record.execution.jobs_resumed:
            own = ", but for your own code's" if plan.config.runs_own_code else ""
            say(f"Finished results were reused{own}. To recompute them, add --fresh.")
        for line in record.warnings:
            say(f"Warning: {line}", err=True)
        for line in record.errors:
            say(f"Error: {line}", err=True)
        if record.failures:
            fail("The results lack those methods. Put them right, and run again.", DIFFERENT)


def report(
    folders: Annotated[
        list[Path], Argument(metavar="DIR...", help="Results folders that share their splits.")
    ],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="A folder for the merged results.", show_default="in place"),
    ] = None,
    methods: Annotated[
        list[str] | None, Option(metavar="A,B,...", help="Show only these methods.")
    ] = None,
    highlight: Annotated[
        str | None, Option(metavar="NAME", help="Stress this method, and compare the rest with it.")
    ] = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="SETTING", help="Draw accuracy against a swept setting, such as k."),
    ] = None,
    force: Force = False,
) -> None:
    """Redraw the tables, figures and report from stored results, or merge several runs."""
    with plain_errors():
        from llgc_repro.report.stored import merge, redraw

        # An option takes one value, so of `--methods a b` the `b` arrives as a folder.
        while methods and len(folders) > 1 and not folders[-1].exists():
            methods.append(str(folders.pop()))
        shown = methods or (), highlight, against or (), force
        if out is not None:
            _show_results(merge(folders, out, *shown), out)
        elif len(folders) == 1:
            _show_results(redraw(folders[0], *shown), folders[0])
        else:
            raise InputError("to merge several folders, give the result a folder with --out.")


def _show_results(report: "Report", folder: Path) -> None:
    for table in report.headline():
        show(table)
    say(f"\nTables and figures are in {folder}. Open {folder / 'report.html'}")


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
        require_room_for_libraries()

        from llgc_repro.experiment.verify import TOLERANCE, what_moved
        from llgc_repro.experiment.workers import Workers
        from llgc_repro.report.stored import comparable

        with progress_bars():
            workers = Workers(jobs, scheduler)
            found = what_moved(folder, workers, comparable, allow_imports=allow_imports)
        outcome = "not the same" if found else "every accuracy is the same"
        say("\n  ".join([f"{folder}: {outcome}, to within {TOLERANCE:g}", *found]))
    if found:
        raise Exit(DIFFERENT)


def list_choices() -> None:
    """List the data sets, methods and settings that a config can name."""
    from llgc_repro.experiment.config import Config, bundled_configs
    from llgc_repro.graphs import GIVEN_GRAPHS, GRAPHS, LITERAL_GRAPHS
    from llgc_repro.methods import METHODS
    from llgc_repro.methods.graph_method import GraphMethod
    from llgc_repro.propagation import PROPAGATIONS
    from llgc_repro.tables.benchmarks import WITH_PUBLISHED_SPLITS
    from llgc_repro.tables.source import BUNDLED, Source

    say(f"Data sets: {', '.join(BUNDLED)} (sonar is a stand-in for the paper's lost panel)")
    say(f"  Also digits and, with the extra `chapelle`, {', '.join(WITH_PUBLISHED_SPLITS)}")
    say(f"Bundled configs: {', '.join(bundled_configs())}")
    _list_kinds("Graphs (a graph's name alone means LLGC on that graph)", GRAPHS | GIVEN_GRAPHS)
    say(f"  The paper's four, built row by row for timing: {', '.join(LITERAL_GRAPHS)}")
    _list_kinds("Propagations", PROPAGATIONS)
    say("  Or module:function, for your own; graphlearning.ssl:plaplace, for GraphLearning's")
    say("\nWith any graph and propagation")
    _list_settings(GraphMethod)
    _list_kinds("Other methods", METHODS)
    say("\nWith any method")
    _say_setting("name", "What to call it in the results")
    _say_setting("scale", "Its own scale, in place of the config's")
    _say_setting("select", "Make one method of a sweep (leave-one-out | validation | oracle)")
    say("\nKeys of a config")
    _list_settings(Config)
    say("\nKeys of a data set")
    _list_settings(Source)


def _list_kinds(title: str, kinds: "Mapping[str, type[Settings]]") -> None:
    say(f"\n{title}")
    for name, kind in kinds.items():
        first_line = (kind.__doc__ or "").partition("\n")[0]
        say(f"  {name}: {first_line}")
        _list_settings(kind)


def _list_settings(kind: "type[Settings]") -> None:
    for name, field in kind.model_fields.items():
        if field.exclude:
            continue
        default = "" if field.is_required() else _spelt(field.default)
        description = (field.description or "").rstrip(".")
        if get_origin(field.annotation) is Literal:
            description += f" ({' | '.join(get_args(field.annotation))})"
        _say_setting(f"{name}: {default}" if default else name, description)


def _spelt(default: Any) -> str:
    if isinstance(default, list | tuple):
        return ", ".join(map(_spelt, default))
    if isinstance(default, float):
        return f"{default:g}"
    return "" if default is None else str(default).lower()


def _say_setting(setting: str, description: str) -> None:
    say(f"      {setting:<21}  {description}")
