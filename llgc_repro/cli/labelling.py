"""The commands on users' own tables: `label` and `suggest`."""

from __future__ import annotations

import csv
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option, echo

from llgc_repro.cli.terminal import plain_errors, progress_bars, say, show
from llgc_repro.errors import at

if TYPE_CHECKING:
    from llgc_repro.labelling.labeller import Labelled
    from llgc_repro.tables.load import Dataset
    from llgc_repro.tables.source import Source

MOST_LISTED = 10
MOST_COLUMNS_SHOWN = 7


def _reading(text: str, metavar: str) -> Any:
    return Option(help=text, metavar=metavar, rich_help_panel="How to read the file")


File = Annotated[Path, Argument(help="CSV, TSV, text, xlsx, ARFF, npy, npz or mat.")]
Label = Annotated[
    str | None,
    Option(metavar="COLUMN", help="The labels: a name, or a number from 1 (-1 is last)."),
]
Drop = Annotated[list[str] | None, _reading("Not a feature. Repeat for more.", "COLUMN")]
Keep = Annotated[list[str] | None, _reading("A feature, though it looks like an ID.", "COLUMN")]
Categorical = Annotated[list[str] | None, _reading("Holds categories, not sizes.", "COLUMN")]
Unlabelled = Annotated[list[str] | None, _reading("Means no label, like a blank or ?.", "TEXT")]
Header = Annotated[int | None, _reading("The line of column names, or 0 for none.", "LINE")]
Separator = Annotated[str | None, _reading("One character, tab or space.", "TEXT")]
Decimal = Annotated[str | None, _reading("The decimal mark: . or ,", "MARK")]
Encoding = Annotated[str | None, _reading("Such as cp1252 or gb18030.", "NAME")]
Sheet = Annotated[str | None, _reading("A workbook's sheet, or the features' array.", "NAME")]


def label(
    context: Context,
    file: File,
    label: Label = None,
    out: Annotated[
        Path | None,
        Option(help="A .csv or .xlsx file.", show_default="<name>-labelled.csv, or .xlsx"),
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the result to a .png, .pdf or .svg.")] = None,
    method: Annotated[
        str, Option(help="A name from `list`, or a config's entry: '{graph: knn, k: 7}'.")
    ] = "auto",
    scale: Annotated[str, Option(help="minmax, zscore or none. auto ignores it.")] = "minmax",
    force: Annotated[bool, Option("--force", help="Replace any file, even the input.")] = False,
    drop: Drop = None,
    keep: Keep = None,
    categorical: Categorical = None,
    unlabelled: Unlabelled = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Label every row of a table from the few that have a label."""
    with plain_errors():
        from llgc_repro.methods.auto import Auto
        from llgc_repro.methods.imported import find_modules
        from llgc_repro.methods.variants import single_method
        from llgc_repro.settings import choose
        from llgc_repro.tables import SCALES

        with at("--method"):
            chosen = single_method(method)
            find_modules([chosen], Path.cwd())
        scale = choose("scale", scale, SCALES)
        source, dataset = _load(context, file)
        say(dataset.summary)

        from llgc_repro.labelling import labeller as command
        from llgc_repro.labelling.outputs import check_outputs, remember

        suffix = ".xlsx" if dataset.table.from_workbook else ".csv"
        out = out or file.with_name(f"{source.name}-labelled{suffix}")
        check_outputs(file, dataset, out, plot, force=force)
        with progress_bars():
            with at(file):
                labelled = command.label(dataset, chosen, scale)
            added = labelled.write(out)
            if plot:
                labelled.draw(plot)
                remember(plot)
            if not out.samefile(file):  # if so it is now the only copy, and not ours to replace
                remember(out)
        _show_labelled(labelled)
        if not isinstance(chosen, Auto):
            say("This method's confidence is only its share of the scores; auto's is calibrated.")
        say(f"\nWrote {out}, adding {', '.join(added)}." + (f" Drew {plot}." if plot else ""))


def suggest(
    context: Context,
    file: File,
    count: Annotated[int, Option("-n", "--count", min=1, help="How many rows to list.")] = 10,
    label: Label = None,
    drop: Drop = None,
    keep: Keep = None,
    categorical: Categorical = None,
    unlabelled: Unlabelled = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """List the rows most worth labelling next. Piped or redirected, the list is a CSV."""
    with plain_errors():
        source, dataset = _load(context, file)
        say(dataset.summary, err=True)

        from llgc_repro.labelling import suggest as command
        from llgc_repro.report.document import TextTable

        with progress_bars(), at(file):
            rows = command.suggest(source, dataset, count)
        names = [dataset.table.place, *dataset.columns]
        listed = [
            [str(line), *cells]
            for line, cells in zip(dataset.lines[rows], dataset.cells(rows), strict=True)
        ]
        if sys.stdout.isatty():
            shown = [[cell[:24] for cell in row[:MOST_COLUMNS_SHOWN]] for row in [names, *listed]]
            show(
                TextTable(
                    "Label these next, the most useful first:", shown[0], shown[1:], text_columns=0
                )
            )
        else:
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows([names, *listed])
            echo(text.getvalue().encode(), nl=False)


def _load(context: Context, file: Path) -> tuple[Source, Dataset]:
    """Each option that shares its name with a setting of `Source` sets it."""
    from llgc_repro.tables.source import Source

    options = {key: context.params[key] for key in Source.model_fields if key in context.params}
    source = Source.parse(options | {"path": str(file)})

    from llgc_repro.tables.load import load_dataset

    with progress_bars():
        return source, load_dataset(source)


def _show_labelled(labelled: Labelled) -> None:
    from llgc_repro.report.document import TextTable

    dataset, held_out = labelled.dataset, labelled.held_out
    names = [*dataset.class_names, "(none)"]
    counts = [[name, f"{given:,}", f"{found:,}"] for name, given, found in labelled.class_counts()]
    show(TextTable("Rows in each class:", ["Class", "Given", "Predicted"], counts))
    if labelled.is_given.all():
        say("Every row had a label already. If one of these means none, name it with --unlabelled.")
    if unreached := labelled.unreached.sum():
        say(f"{unreached:,} rows are connected to no label, so their class is a guess. Label some.")
    checked, right = len(held_out.rows), int(labelled.held_out_right.sum())
    if not checked:
        say("\nAccuracy cannot be estimated until a class has two labels.")
        return
    kind = "Leave-one-out" if held_out.folds == checked else f"{held_out.folds}-fold"
    low, high = labelled.accuracy_interval
    say(
        f"\n{kind} accuracy on the given labels: {right / checked:.0%} "
        f"({right} of {checked}; 95% interval {low:.0%} to {high:.0%})."
    )
    if alone := labelled.is_given.sum() - checked:
        say(f"Not checked, being the only label of a class: {alone}.")
    suspects = [
        [
            dataset.table.where(held_out.rows[place]),
            names[dataset.classes[held_out.rows[place]]],
            names[held_out.classes[place]],
            f"{held_out.confidence[place]:.2f}",
        ]
        for place in labelled.suspects[:MOST_LISTED]
    ]
    if suspects:
        caption = f"Given labels that look wrong ({len(labelled.suspects)}), which are kept:"
        show(TextTable(caption, ["Where", "Given", "Looks like", "Confidence"], suspects, "", 3))
