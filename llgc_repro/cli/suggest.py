"""`suggest`: the rows most worth labelling next."""

from __future__ import annotations

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option, echo

from llgc_repro.cli import reading
from llgc_repro.cli.terminal import plain_errors, progress_bars, say, say_wrapped
from llgc_repro.support.errors import InputError
from llgc_repro.support.plain_text import aligned, shortened

if TYPE_CHECKING:
    from llgc_repro.labelling.inputs import Inputs
    from llgc_repro.support.arrays import Integers
    from llgc_repro.tables.source import Source

_WIDEST_CELL, _GAP = 24, 2


def suggest(
    context: Context,
    file: reading.File,
    label: reading.Label = None,
    count: Annotated[int, Option("-n", "--count", min=1, help="How many rows to list.")] = 10,
    find: Annotated[
        str | None, Option(metavar="CLASS", help="Choose the rows likeliest to have this class.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(help="Write the rows to a .csv or .xlsx, to fill in for `label --from`."),
    ] = None,
    others: reading.From = None,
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
    """List the rows most worth labelling next. Piped or redirected, the list is a CSV."""
    with plain_errors():
        from llgc_repro.labelling.assembly import refuse_unnamed_labels
        from llgc_repro.labelling.labeller import Labeller
        from llgc_repro.labelling.other_tables import in_file
        from llgc_repro.labelling.outputs import write_rows_to_fill

        source, others = reading.source_of(file, context), others or []
        inputs, kept = reading.read_inputs(source, others, out, match, may_start=bool(out))
        say_wrapped("\n".join(inputs.notes), err=True)
        with progress_bars(), in_file(inputs.table):
            if inputs.lacks_labels:
                refuse_unnamed_labels(inputs.table, source)
            _check_count(inputs, count)
            labeller = Labeller(inputs)
            rows = labeller.suggest(count, find)
        if out:
            write_rows_to_fill(labeller, rows, out, [file, *others])
        else:
            _list(inputs, rows)
        for note in reading.keep_labels(inputs, kept):
            say_wrapped(note, err=True)
        if out and out != Path("-"):
            # Only the files whose labels have not all been kept need naming again.
            is_kept = kept and kept.saved == inputs.answers
            extras = [each.path for each in inputs.extras]
            again = [path for path in others if path in extras or not is_kept]
            say(f"Wrote {out}. Fill in its column {inputs.label_name!r}, and then run:", err=True)
            say(f"  {_label_command(source, [*again, out], find)}", err=True)


def _label_command(source: Source, others: list[Path], find: str | None) -> str:
    """With the same options for reading."""
    words = ["llgc-repro", "label", str(source.path)]
    options = source.model_dump(exclude_defaults=True, exclude={"name", "path"})
    for name, given in (options | {"from": tuple(others), "find": (find,) if find else ()}).items():
        for value in given if isinstance(given, tuple) else [given]:
            words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join(words)


def _check_count(inputs: Inputs, count: int) -> None:
    left = len(inputs.table) - sum(row < len(inputs.table) for row in inputs.given)
    if not left:
        raise InputError(
            f"every row already has a label in {inputs.label_name!r}. "
            "To choose as if none had, name that column in --drop."
        )
    if count > left:
        raise InputError(f"-n is {count}, and only {left} rows have no label. Ask for fewer.")


def _list(inputs: Inputs, chosen: Integers) -> None:
    from llgc_repro.labelling.identity import LINE, ROW, column_named
    from llgc_repro.tables.added import KEY, SUGGESTED
    from llgc_repro.tables.writing import csv_text

    shown, is_piped = inputs.records.table.take(chosen), not sys.stdout.isatty()
    places = {ROW if column_named(shown, ROW) is None else SUGGESTED: shown.rows}
    # A program that reads the list gets the same columns whichever rows are in it.
    if shown.lines is not None and (is_piped or (shown.lines != shown.rows).any()):
        places[LINE] = shown.lines
    names = [*places, *shown.names]
    rows = [
        [*(str(numbers[row]) for numbers in places.values()), *cells]
        for row, cells in enumerate(shown.cells(range(len(shown))))
    ]
    if not is_piped:
        say("\nLabel these next, the most useful first:")
        say(_fitted_to_screen([names, *rows]))
        return
    keys = inputs.records.keys(chosen)
    names, rows = [*names, KEY], [[*row, key] for row, key in zip(rows, keys, strict=True)]
    if inputs.label_column is not None:
        names, rows = [*names, inputs.label_name], [[*row, ""] for row in rows]
    echo(csv_text(names, rows).encode(errors="replace"), nl=False)


def _fitted_to_screen(rows: list[list[str]]) -> str:
    """As many columns as there is room for. Long texts share any room that is left."""
    room = shutil.get_terminal_size().columns
    lengths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    shown = 0
    for length in lengths:
        width = min(length, _WIDEST_CELL) + _GAP
        if shown and width > room:
            break
        shown += 1
        room -= width
    long_columns = sum(length > _WIDEST_CELL for length in lengths[:shown])
    widest = _WIDEST_CELL + max(room, 0) // max(long_columns, 1)
    table = aligned([[shortened(cell, widest) for cell in row[:shown]] for row in rows], shown)
    hidden = len(lengths) - shown
    return f"{table}\nColumns not shown: {hidden}. --out FILE writes them all." if hidden else table
