"""`label`: a table with a few labels in, and the same table out with a class for every row."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from llgc_repro.cli.label_sources import Find, From, read_inputs
from llgc_repro.cli.reading import reads_table
from llgc_repro.cli.terminal import plain_errors, progress_bars, say_wrapped
from llgc_repro.support.errors import InputError, at

if TYPE_CHECKING:
    from llgc_repro.methods.base import Method
    from llgc_repro.tables.source import Source

_STREAM = Path("-")


@reads_table
def label(
    source: Source,
    others: From = None,
    ask: Annotated[
        int | None, Option(metavar="N", min=1, help="First ask for the classes of N rows.")
    ] = None,
    find: Find = None,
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
) -> None:
    """Label every row of a table from the few that have a label."""
    with plain_errors():
        from llgc_repro.labelling.answers import answers_path
        from llgc_repro.labelling.label_column import refuse_unnamed_labels
        from llgc_repro.labelling.labeller import Labeller
        from llgc_repro.labelling.other_tables import in_file
        from llgc_repro.labelling.outputs import LabelOutputs, default_output

        others = others or []
        read, chosen = [Path(source.path or ""), *others], _parse_method(method)
        _check_asking(ask, find, [*read, out])
        answers = answers_path(source, out)
        inputs = read_inputs(source, others, answers, may_start=bool(ask))
        out = out or default_output(source, inputs.table)
        tell = partial(say_wrapped, err=out == _STREAM)
        tell("\n".join(inputs.notes))
        outputs = LabelOutputs(out, plot, read, answers, force)
        outputs.check(inputs.table)

        with in_file(inputs.table), progress_bars():
            if inputs.lacks_labels and not ask:
                raise InputError("name the column of labels with --label, or start one: --ask 20.")
            if inputs.lacks_labels:
                refuse_unnamed_labels(inputs.table, source)
            labeller = Labeller(
                inputs, method=chosen, scale=scale, class_weight="balanced" if balance else None
            )
        if ask and answers:
            from llgc_repro.cli.asking import Interview

            Interview(labeller, answers, find).run(ask)
            if len(labeller.classes) < 2:
                tell("There is nothing to predict until two classes have a label.")
                return
        with progress_bars():
            with in_file(inputs.table):
                check = labeller.check()
            done = outputs.write(labeller, explain=explain)
        tell(f"\n{check}\n\n{done}")


def _parse_method(text: str) -> Method | str:
    if text == "auto":  # without the time that it takes to import YAML
        return text

    from llgc_repro.methods.imported import find_modules
    from llgc_repro.methods.variants import single_method

    with at("--method"):
        method = single_method(text)
        find_modules([method], Path.cwd())
    return method


def _check_asking(ask: int | None, find: str | None, paths: list[Path | None]) -> None:
    if find and not ask:
        raise InputError("--find chooses the rows to ask about. Add --ask N, or use `suggest`.")
    if ask and _STREAM in paths:
        raise InputError("--ask needs the terminal for itself. Name files in place of -.")
