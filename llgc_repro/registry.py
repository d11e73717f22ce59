"""Names for kinds of graph, propagation or method, each imported only when it is asked for."""

import pkgutil
from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

Kind = TypeVar("Kind")


class Registry(Mapping[str, type[Kind]], Generic[Kind]):
    """So a file imports its numerics at the top, and a run pays only for what it uses."""

    def __init__(self, places: Mapping[str, str]) -> None:
        """`places` gives each name's class as `module:Class`, within this package."""
        self.places = dict(places)

    def __getitem__(self, name: str) -> type[Kind]:
        return pkgutil.resolve_name(f"llgc_repro.{self.places[name]}")

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)

    def __or__(self, other: "Registry[Kind]") -> "Registry[Kind]":
        return Registry(self.places | other.places)

    def name_of(self, settings: object) -> str | None:
        kind = type(settings)
        place = f"{kind.__module__}:{kind.__name__}".removeprefix("llgc_repro.")
        return next((name for name, each in self.places.items() if each == place), None)
