"""`label`: a table with a few labels in, and the same table out with a class for every row."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option, Typer

from llgc_repro.cli import reading
from llgc_repro.cli.suggest import suggest
from llgc_repro.cli.terminal import plain_errors, progress_bars, say_wrapped
from llgc_repro.support.errors import InputError, at

if TYPE_CHECKING:
    from llgc_repro.methods.base import Method

_STREAM = Path("-")


def add_commands(app: Typer) -> None:
    app.command()(label)
    app.command()(suggest)


def label(
    context: Context,
    file: reading.File,
    label: reading.Label = None,
    others: reading.From = None,
    ask: Annotated[
        int | None, Option(metavar="N", min=1, help="First ask for the classes of N rows.")
    ] = None,
    find: Annotated[
        str | None,
        Option(
            metavar="CLASS", help="Hunt: ask about its likeliest rows, and add each row's chance."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            help="A .csv, .xlsx, .parquet or .jsonl file, or -.", show_default="<name>-labelled"
        ),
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
    match: reading.Match = None,
    links: reading.Links = None,
    use: reading.Use = None,
    drop: reading.Drop = None,
    keep: reading.Keep = None,
    categorical: reading.Categorical = None,
    text: reading.FreeText = None,
    text_model: reading.TextModel = None,
    image_model: reading.ImageModel = None,
    unlabelled: reading.Unlabelled = None,
    header: reading.Header = None,
    separator: reading.Separator = None,
    decimal: reading.Decimal = None,
    encoding: reading.Encoding = None,
    sheet: reading.Sheet = None,
) -> None:
    """Label every row of a table from the few that have a label."""
    with plain_errors():
        from llgc_repro.labelling.assembly import refuse_unnamed_labels
        from llgc_repro.labelling.labeller import Labeller
        from llgc_repro.labelling.other_tables import in_file
        from llgc_repro.labelling.outputs import LabelOutputs, default_output

        source, others = reading.source_of(file, context), others or []
        read, chosen = [file, *others, *map(Path, filter(None, [links]))], _parse_method(method)
        if ask and _STREAM in [*read, out]:
            raise InputError("--ask needs the terminal for itself. Name files in place of -.")
        inputs, kept = reading.read_inputs(source, others, out, match, may_start=bool(ask))
        out = out or default_output(source, inputs.table)
        tell = partial(say_wrapped, err=out == _STREAM)
        tell("\n".join(inputs.notes))
        outputs = LabelOutputs(out, plot, read, kept.path if kept else None, force)
        outputs.check(inputs)

        with in_file(inputs.table), progress_bars():
            if inputs.lacks_labels and not ask:
                raise InputError(
                    f"there is no column {inputs.label_name!r}, and no answer so far. Name the "
                    "column of labels with --label, or start one: --ask 20."
                )
            if inputs.lacks_labels:
                refuse_unnamed_labels(inputs.table, source)
            labeller = Labeller(
                inputs, method=chosen, scale=scale, class_weight="balanced" if balance else None
            )
        if ask and kept:
            from llgc_repro.cli.asking import Interview

            kept.check()
            for note in reading.keep_labels(inputs, kept):
                tell(note)
            Interview(labeller, kept, find).run(ask)
            if len(labeller.classes) < 2:
                tell("There is nothing to predict until two classes have a label.")
                return
        with progress_bars():
            with in_file(inputs.table):
                check = labeller.check(find=find)
            done = outputs.write(labeller, explain=explain, find=find)
        tell("\n".join([f"\n{check}\n", done, *([] if ask else reading.keep_labels(inputs, kept))]))


def _parse_method(text: str) -> Method:
    from llgc_repro.methods.graph_method import GraphMethod
    from llgc_repro.methods.imported import find_modules
    from llgc_repro.methods.variants import single_method

    with at("--method"):
        method = single_method(text)
        find_modules([method], Path.cwd())
        return method.with_arguments_dealt() if isinstance(method, GraphMethod) else method
