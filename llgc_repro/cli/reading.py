"""The file and the options for reading it, declared once for `label` and `suggest`."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from llgc_repro.cli.terminal import plain_errors

_FILE = Argument(help="CSV or other text, a workbook, Parquet, JSON Lines, ARFF, arrays, or -.")
_LABEL = Option(metavar="COLUMN", help="The labels: a name, or a number from 1 (-1 is last).")
# Each is a setting of `Source`: its type, the name of its value, and its help.
_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "drop": (list[str], "COLUMN", "Not a feature. Repeat for more."),
    "keep": (list[str], "COLUMN", "A feature as it is, though it looks like an ID."),
    "categorical": (list[str], "COLUMN", "Holds categories, not sizes."),
    "text": (list[str], "COLUMN", "Holds free text."),
    "text_model": (str, "NAME", "A sentence encoder: a Hugging Face name, or a folder."),
    "unlabelled": (list[str], "TEXT", "Means no label, like a blank or ?."),
    "header": (int, "LINE", "The line of column names, or 0 for none."),
    "separator": (str, "TEXT", "One character, tab or space."),
    "decimal": (str, "MARK", "The decimal mark: . or ,"),
    "encoding": (str, "NAME", "Such as cp1252 or gb18030."),
    "sheet": (str, "NAME", "A workbook's sheet, or the features' array."),
}


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command FILE and the reading options, which reach it as its first argument."""

    @wraps(command)
    def with_source(file: Path, **given: Any) -> None:
        with plain_errors():
            from llgc_repro.tables.source import Source

            options = {name: given.pop(name) for name in ("label", *_OPTIONS)}
            source = Source.parse(options | {"path": str(file)})
        command(source, **given)

    # The first parameter's annotation may name a class that is not imported yet.
    first = next(iter(signature(command).parameters))
    command.__annotations__.pop(first, None)
    own = list(signature(command, eval_str=True).parameters.values())[1:]
    parameters = [
        Parameter("file", Parameter.POSITIONAL_OR_KEYWORD, annotation=Annotated[Path, _FILE]),
        _option("label", str, _LABEL),
        *(parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in own),
    ]
    for name, (kind, value, text) in _OPTIONS.items():
        option = Option(
            f"--{name.replace('_', '-')}",
            help=text,
            metavar=value,
            rich_help_panel="How to read the file",
        )
        parameters.append(_option(name, kind, option))
    with_source.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    with_source.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_source


def _option(name: str, kind: Any, option: Any) -> Parameter:
    annotation = Annotated[kind | None, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
