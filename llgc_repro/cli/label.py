"""`label`, which gives every row a class, and `suggest`, which lists the rows to label next."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option, Typer
from typer.core import TyperCommand
from typer.main import get_command

from llgc_repro.cli.terminal import plain_errors, progress_bars, say, say_wrapped
from llgc_repro.support.errors import InputError, at, collecting_warnings

if TYPE_CHECKING:
    from llgc_repro.labelling.job import Job

_STREAM = Path("-")
File = Annotated[
    Path, Argument(help="A table in any usual format, arrays, a folder of pictures, or -.")
]
Text = str | None
Texts = list[str] | None


def _given(value: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=value, help=text, rich_help_panel="Labels and links")


def _reading(value: str, text: str) -> Any:
    return Option(metavar=value, help=text, rich_help_panel="How to read the file")


def _shared_options(
    label: Annotated[Text, _given("COLUMN", "The labels: a name or number (-1 is last).")] = None,
    others: Annotated[
        Texts, _given("OTHER", "Filled-in rows, or an earlier table. Repeat for more.", "--from")
    ] = None,
    match: Annotated[Texts, _given("COLUMN", "Recognise rows that have changed by this.")] = None,
    links: Annotated[Text, _given("EDGES", "Two columns of IDs, and any weight.")] = None,
    use: Annotated[Texts, _reading("COLUMN", "Use no feature but this. Repeat for more.")] = None,
    drop: Annotated[Texts, _reading("COLUMN", "Not a feature. Repeat for more.")] = None,
    keep: Annotated[Texts, _reading("COLUMN", "A feature, though it looks like an ID.")] = None,
    categorical: Annotated[Texts, _reading("COLUMN", "Holds categories, not sizes.")] = None,
    text: Annotated[Texts, _reading("COLUMN", "Holds free text.")] = None,
    text_model: Annotated[Text, _reading("NAME", "A sentence encoder: hub name or folder.")] = None,
    image_model: Annotated[Text, _reading("NAME", "A picture encoder: hub name or folder.")] = None,
    unlabelled: Annotated[Texts, _reading("TEXT", "Means no label, like a blank or ?.")] = None,
    header: Annotated[int | None, _reading("LINE", "The line of names, or 0 for none.")] = None,
    separator: Annotated[Text, _reading("TEXT", "One character, tab or space.")] = None,
    decimal: Annotated[Text, _reading("MARK", "The decimal mark: . or ,")] = None,
    encoding: Annotated[Text, _reading("NAME", "Such as cp1252 or gb18030.")] = None,
    sheet: Annotated[Text, _reading("NAME", "A workbook's sheet, or the features' array.")] = None,
) -> None:
    """Never called: Typer makes options only from a signature."""


class _WithSharedOptions(TyperCommand):
    """A command that takes those options too, and finds their values in `context.obj`."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        holder = Typer(add_completion=False)
        holder.command()(_shared_options)
        self.shared = get_command(holder).params
        self.params += self.shared

    def invoke(self, context: Any) -> Any:
        context.obj = {each.name: context.params.pop(each.name) for each in self.shared}
        with plain_errors():
            return super().invoke(context)


def add_commands(app: Typer) -> None:
    for command in (label, suggest):
        app.command(cls=_WithSharedOptions)(command)


def label(
    context: Context,
    file: File,
    ask: Annotated[
        int | None, Option(metavar="N", min=1, help="First ask for the classes of N rows.")
    ] = None,
    find: Annotated[
        Text, Option(metavar="CLASS", help="Ask about its likeliest rows, and add their chances.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(help="A .csv, .xlsx, .parquet or .jsonl, or -.", show_default="<name>-labelled"),
    ] = None,
    balance: Annotated[
        bool, Option("--balance", help="Find more of the rare classes, at a cost in accuracy.")
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="Add the runner-up class, and the label that weighed most.")
    ] = False,
    plot: Annotated[Path | None, Option(help="Draw the result to a .png, .pdf or .svg.")] = None,
    method: Annotated[
        str, Option(help="A name from `list`, or a config's entry: '{graph: knn, k: 7}'.")
    ] = "auto",
    scale: Annotated[str, Option(help="minmax, zscore or none. auto ignores it.")] = "minmax",
    force: Annotated[bool, Option("--force", help="Replace any file, even the input.")] = False,
) -> None:
    """Label every row of a table from the few that have a label."""
    from llgc_repro.labelling.job import Job
    from llgc_repro.methods.variants import single_method

    with at("--method"):
        chosen = single_method(method)
    if ask and "-" in map(str, [file, out, context.obj["links"], *(context.obj["others"] or ())]):
        raise InputError("--ask needs the terminal for itself. Name files in place of -.")
    with progress_bars():
        job = Job(file, context.obj, out, may_start=bool(ask))
    is_piped = job.out == _STREAM
    say_wrapped(job.inputs.notes, err=is_piped)
    job.check_outputs(plot, force=force)
    with progress_bars(), collecting_warnings() as warnings:
        weights = "balanced" if balance else None
        labeller = job.labeller(
            needs_labels=not ask, method=chosen, scale=scale, class_weight=weights
        )
    say_wrapped(*warnings, err=is_piped)
    if ask and job.kept:
        from llgc_repro.cli.asking import Interview

        job.kept.check()
        say_wrapped(*job.keep_labels())
        Interview(labeller, job.kept, find).run(ask)
        if len(labeller.classes) < 2:
            say_wrapped("There is nothing to predict until two classes have a label.")
            return
    with progress_bars():
        summary = job.finish(labeller, plot, explain=explain, find=find, force=force)
    say_wrapped(summary, *([] if ask else job.keep_labels()), err=is_piped)


def suggest(
    context: Context,
    file: File,
    count: Annotated[int, Option("-n", "--count", min=1, help="How many rows to list.")] = 10,
    find: Annotated[
        Text, Option(metavar="CLASS", help="Choose the rows likeliest to have this class.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(help="Write them to a .csv or .xlsx, to fill in for `label --from`."),
    ] = None,
) -> None:
    """List the rows most worth labelling next. Piped or redirected, the list is a CSV."""
    from llgc_repro.cli.row_view import list_rows
    from llgc_repro.labelling.job import Job

    with progress_bars():
        job = Job(file, context.obj, out, may_start=bool(out))
    say_wrapped(job.inputs.notes, err=True)
    with progress_bars():
        labeller, rows = job.suggest(count, find)
    if out:
        job.write_sheet(labeller, rows)
    else:
        list_rows(job.inputs, rows, as_csv=not sys.stdout.isatty())
    say_wrapped(*job.keep_labels(), err=True)
    if out and out != _STREAM:
        say(f"Wrote {out}. Fill in its column {job.inputs.label_name!r}, and then run:", err=True)
        say(f"  {_next_command(job, find)}", err=True)


def _next_command(job: "Job", find: str | None) -> str:
    """With the same options for reading, and the files whose labels have not all been kept."""
    inputs, words = job.inputs, ["llgc-repro", "label", str(job.source.path)]
    extras = [each.path for each in inputs.extras]
    again = [path for path in job.others if path in extras or inputs.saved != inputs.answers]
    options = job.source.model_dump(exclude_defaults=True, exclude={"name", "path"})
    for name, given in (options | {"from": (*again, job.out), "find": find or ()}).items():
        for value in given if isinstance(given, tuple) else [given]:
            words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join(words)
