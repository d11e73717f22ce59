"""Which data set to load, and the overrides for a file that is ambiguous."""

import codecs
import json
import re
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from llgc_repro.support.errors import InputError
from llgc_repro.support.settings import Settings, choose, known_keys
from llgc_repro.tables.benchmarks import BENCHMARKS

# In the order of the paper's Figure 1, whose panel (g) has lost its caption.
BUNDLED = {
    "ecoli": "Ecoli",
    "dermatology": "Dermatology",
    "diabetes": "Diabetes",
    "hepatitis": "Hepatitis",
    "ionosphere": "Ionosphere",
    "iris": "Iris",
    "sonar": "Sonar (stand-in)",
    "wine": "Wine",
}
_TITLES = BUNDLED | BENCHMARKS
# A column of one of these names holds the labels, if `label` is not given.
LABEL_NAMES = frozenset({"class", "label", "labels", "target"})
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}

STANDARD_STREAM = Path("-")


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float | Path) else value


def _as_texts(value: Any) -> tuple[Any, ...]:
    values = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return tuple(map(_as_text, values))


Name = Annotated[str | None, BeforeValidator(_as_text)]
Columns = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]


class ColumnOptions(Settings):
    """How to use some columns. Each is named in any letter case, or numbered from 1."""

    use: Columns = Field((), description="The only columns to use as features.")
    drop: Columns = Field((), description="Columns not to use as features.")
    keep: Columns = Field((), description="Columns to use as they are, though a rule would not.")
    categorical: Columns = Field((), description="Columns whose values are categories, not sizes.")
    text: Columns = Field((), description="Columns of free text.")
    text_model: Name = Field(
        None, description="A sentence encoder for free text: a Hugging Face name, or a folder."
    )
    image_model: Name = Field(
        None, description="An encoder for pictures: a Hugging Face name, or a folder."
    )


class Source(ColumnOptions):
    """A bundled data set, or a file and how to read it."""

    name: str = Field("", description="A bundled data set, or what to call the file in results.")
    path: Name = Field(None, description="A table or array file.")
    links: Name = Field(None, description="A file of links between the rows, two columns a link.")
    label: Name = Field(
        None, description="The column of labels: its name, or its number (1 is first, -1 last)."
    )
    unlabelled: Columns = Field((), description="Labels that mean 'no label', like a blank or '?'.")
    header: int | None = Field(
        None, ge=0, description="The line that holds the column names, or 0 if none does."
    )
    separator: str | None = Field(None, description="One character, 'tab' or 'space'.")
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark in a number like 1,234: '.' or ','."
    )
    encoding: str | None = Field(None, description="The text encoding, such as cp1252 or gb18030.")
    sheet: Name = Field(
        None, description="The sheet of a workbook, or the features' array in a .npz or .mat file."
    )

    @property
    def title(self) -> str:
        return self.name if self.path else _TITLES[self.name]

    @model_validator(mode="before")
    @classmethod
    def _fill_name(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        values = known_keys(given, cls.model_fields)
        name, path = values.get("name"), values.get("path")
        if path:
            return values | {"name": _as_text(name) or Path(str(path).removesuffix(".gz")).stem}
        if not name:
            raise InputError("give the 'name' of a bundled data set, or the 'path' of a file.")
        return values | {"name": choose("data set", name, _TITLES)}

    @model_validator(mode="after")
    def _options_need_a_file(self) -> Self:
        options = self.model_dump(exclude_defaults=True, exclude={"name", "use", "drop"})
        if options and not self.path:
            raise InputError(f"'{next(iter(options))}' describes a file. Add 'path', or remove it.")
        if (self.use or self.drop) and not self.path and self.name in BENCHMARKS:
            key = "use" if self.use else "drop"
            raise InputError(f"the columns of '{self.name}' have no names. Remove '{key}'.")
        return self

    @field_validator("header", mode="before")
    @classmethod
    def _yes_is_line_one(cls, value: Any) -> Any:
        return {"true": 1, "yes": 1, "false": 0, "no": 0, "none": 0}.get(
            "" if value is None else str(value).lower(), value
        )

    @field_validator("separator")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        character = value and _SEPARATOR_NAMES.get(value.lower(), value)
        if character is not None and (len(character) != 1 or character in '"\r\n'):
            raise InputError(f"must be one character, 'tab' or 'space', not {value!r}.")
        return character

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        try:
            "".encode(value or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"unknown encoding {value!r}. Try utf-8, cp1252 or gb18030.") from None
        return value and codecs.lookup(value).name


def option(key: str, value: object) -> str:
    """Word a remedy for the command line, a config and Python."""
    text = str(value)
    is_plain = re.fullmatch(r"(?i)(?!null$|true$|false$)[^\W\d][\w ./-]*", text)
    in_yaml = text if is_plain else json.dumps(text, ensure_ascii=False)
    return f"`--{key} {shlex.quote(text)}` (in a config or Python, `{key}: {in_yaml}`)"
