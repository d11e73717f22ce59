"""What `label` and `suggest` share: the options that say what to read, and the reading of it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from llgc_repro.cli.terminal import progress_bars
from llgc_repro.support.errors import InputError

if TYPE_CHECKING:
    from llgc_repro.labelling.answers import AnswerFile
    from llgc_repro.labelling.inputs import Inputs
    from llgc_repro.tables.source import Source


def _reading(value: str, text: str) -> Any:
    return Option(metavar=value, help=text, rich_help_panel="How to read the file")


Text = str | None
Texts = list[str] | None
File = Annotated[
    Path, Argument(help="A table in any usual format, arrays, a folder of pictures, or -.")
]
Label = Annotated[
    Text, Option(metavar="COLUMN", help="The labels: a name, or a number from 1 (-1 is last).")
]
From = Annotated[
    list[Path] | None,
    Option(
        "--from",
        metavar="OTHER",
        help="Take labels from rows that you filled in, or from an earlier table. Repeat for more.",
    ),
]
Match = Annotated[
    Texts,
    Option(metavar="COLUMN", help="Recognise rows that have changed by this. Repeat for more."),
]
Links = Annotated[
    Text, Option(metavar="EDGES", help="Links between rows: two columns of IDs, and any weight.")
]
Use = Annotated[Texts, _reading("COLUMN", "Use no feature but this. Repeat for more.")]
Drop = Annotated[Texts, _reading("COLUMN", "Not a feature. Repeat for more.")]
Keep = Annotated[Texts, _reading("COLUMN", "A feature as it is, though it looks like an ID.")]
Categorical = Annotated[Texts, _reading("COLUMN", "Holds categories, not sizes.")]
FreeText = Annotated[Texts, _reading("COLUMN", "Holds free text.")]
TextModel = Annotated[
    Text, _reading("NAME", "A sentence encoder: a Hugging Face name, or a folder.")
]
ImageModel = Annotated[
    Text, _reading("NAME", "An encoder of pictures: a Hugging Face name, or a folder.")
]
Unlabelled = Annotated[Texts, _reading("TEXT", "Means no label, like a blank or ?.")]
Header = Annotated[int | None, _reading("LINE", "The line of column names, or 0 for none.")]
Separator = Annotated[Text, _reading("TEXT", "One character, tab or space.")]
Decimal = Annotated[Text, _reading("MARK", "The decimal mark: . or ,")]
Encoding = Annotated[Text, _reading("NAME", "Such as cp1252 or gb18030.")]
Sheet = Annotated[Text, _reading("NAME", "A workbook's sheet, or the features' array.")]


def source_of(file: Path, context: Context) -> "Source":
    """The file, with each of the command's options that is a setting of `Source`."""
    from llgc_repro.tables.source import Source

    options = {name: value for name, value in context.params.items() if name in Source.model_fields}
    return Source.parse(options | {"path": str(file)})


def read_inputs(
    source: "Source", others: list[Path], out: Path | None, match: Texts, *, may_start: bool
) -> tuple["Inputs", "AnswerFile | None"]:
    """Standard input has no file of answers."""
    from llgc_repro.labelling.answers import AnswerFile, answers_path
    from llgc_repro.labelling.assembly import assemble
    from llgc_repro.labelling.other_tables import read_other
    from llgc_repro.tables.reading import read_table

    with progress_bars():
        table, path = read_table(source), answers_path(source, out)
        kept = AnswerFile(path) if path else None
        tables = [read_other(other, source) for other in others]
        inputs = assemble(
            table, source, tables, kept, links=source.links, match=match or (), may_start=may_start
        )
    return inputs, kept


def keep_labels(inputs: "Inputs", kept: "AnswerFile | None") -> list[str]:
    """Save the labels that other files gave to the table's rows. Returns what to tell."""
    if not kept or not (inputs.answers != kept.saved or (inputs.match and inputs.answers)):
        return []
    try:
        kept.save(inputs.records, inputs.label_name, inputs.answers)
    except InputError as error:  # nothing is lost, since those files still have them
        return [f"The labels are not kept, so give --from again next time. {error}"]
    but = ", except to learn from other tables' rows" if inputs.extras else ""
    return [f"Kept this table's labels in {kept.path}: --from need not be repeated{but}."]
