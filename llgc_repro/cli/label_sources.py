"""What `label` and `suggest` share: the options for labels, and reading all that they name."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from llgc_repro.cli.terminal import progress_bars

if TYPE_CHECKING:
    from llgc_repro.labelling.inputs import Inputs
    from llgc_repro.tables.source import Source

From = Annotated[
    list[Path] | None,
    Option(
        "--from",
        metavar="OTHER",
        help="Take labels from rows that you filled in, or from an earlier table. Repeat for more.",
    ),
]
Find = Annotated[
    str | None, Option(metavar="CLASS", help="Choose the rows likeliest to have this class.")
]


def read_inputs(
    source: Source, others: list[Path], answers: Path | None, *, may_start: bool
) -> Inputs:
    from llgc_repro.labelling.answers import read_answers
    from llgc_repro.labelling.inputs import gather
    from llgc_repro.labelling.other_tables import read_other
    from llgc_repro.tables.reading import read_table

    with progress_bars():
        table, answered = read_table(source), read_answers(answers) if answers else None
        others = [path for path in others if not answered or path != answers]
        tables = [read_other(path, source) for path in others]
        return gather(table, source, tables, answered, may_start=may_start)
