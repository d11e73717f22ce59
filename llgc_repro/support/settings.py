"""Typed settings, how the names in a config are spelt, and the registries of those names."""

import pkgutil
from collections import UserDict
from collections.abc import Iterable, Mapping
from typing import Any, Generic, Literal, Self, TypeVar, get_args, get_origin
from unicodedata import normalize

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from llgc_repro.support.errors import InputError, unknown


def normalise_name(name: object) -> str:
    """Reduce a name to what people mean by it: `L0_KMeans` and `l0-kmeans` become the same."""
    return normalize("NFKC", str(name)).strip().casefold().replace("_", "-").replace(" ", "-")


def choose(kind: str, name: object, valid: Iterable[str]) -> str:
    """Return the valid name that `name` spells, in any letter case."""
    by_key = {normalise_name(choice): choice for choice in valid}
    if normalise_name(name) not in by_key:
        raise InputError(unknown(kind, name, by_key.values()))
    return by_key[normalise_name(name)]


def known_keys(given: Mapping[Any, Any], valid: Iterable[str]) -> dict[str, Any]:
    """Return `given` with its keys in their proper spelling, each known and used once."""
    choices = list(valid)
    values: dict[str, Any] = {}
    for spelling, value in given.items():
        key = choose("key", spelling, choices)
        if key in values:
            raise InputError(f"the key '{key}' is given twice. Keep one.")
        values[key] = value
    return values


def split_keys(
    given: Mapping[Any, Any], wanted: Iterable[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The items of `given` whose keys are `wanted`, in their proper spelling, and the others."""
    choices = list(wanted)
    spellings = set(map(normalise_name, choices))
    taken = {key: value for key, value in given.items() if normalise_name(key) in spellings}
    others = {str(key): value for key, value in given.items() if key not in taken}
    return known_keys(taken, choices), others


class Settings(BaseModel):
    """Frozen, hashable settings. Give each field a `description`: `llgc-repro list` prints it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate `values`, and raise the first problem as one plain `InputError`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(_describe(error.errors()[0])) from None

    @model_validator(mode="before")
    @classmethod
    def _spell_keys(cls, values: Any) -> Any:
        return known_keys(values, cls.model_fields) if isinstance(values, Mapping) else values

    @field_validator("*", mode="before")
    @classmethod
    def _spell_value(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        if get_origin(annotation) is Literal:
            return choose("value", value, get_args(annotation))
        if isinstance(value, bool) and {int, float} & {annotation, *get_args(annotation)}:
            raise InputError(f"must be a number, not {value}.")
        return value


def _describe(problem: Mapping[str, Any]) -> str:
    place = "".join(f"{part}: " for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "value_error":
        return f"{place}{problem['ctx']['error']}"
    if problem["type"] == "missing":
        return f"{place}this key is required. Add it."
    rule = problem["msg"].replace("Input should", "must")
    return f"{place}{rule}, not {problem['input']!r:.80}."


Kind = TypeVar("Kind")


class Registry(UserDict[str, Any], Generic[Kind]):
    """Classes by name. Each is given as `module:Class` in this package, and imported on first use.

    So a file imports its numerics at the top, and a run pays only for what it uses.
    """

    def __getitem__(self, name: str) -> type[Kind]:
        return pkgutil.resolve_name(f"llgc_repro.{self.data[name]}")

    def name_of(self, settings: object) -> str | None:
        kind = type(settings)
        place = f"{kind.__module__}:{kind.__name__}".removeprefix("llgc_repro.")
        return next((name for name, each in self.data.items() if each == place), None)
