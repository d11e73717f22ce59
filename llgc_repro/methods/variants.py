"""Expand a config's `methods`, in which any setting may be a list, into named variants."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from llgc_repro.errors import InputError, at
from llgc_repro.limits import MAX_VARIANTS
from llgc_repro.methods import NAMING_KEYS, as_entry, parse_method
from llgc_repro.methods.base import Method
from llgc_repro.settings import normalise_name
from llgc_repro.yaml_file import parse_yaml


@dataclass(frozen=True)
class Variant:
    name: str
    method: Method

    def as_entry(self) -> dict[str, Any]:
        return {"name": self.name} | as_entry(self.method)


def expand_methods(entries: list[Any]) -> tuple[Variant, ...]:
    variants: dict[str, Variant] = {}
    for position, entry in enumerate(entries, 1):
        with at(f"entry {position}"):
            for variant in _expand(entry, room=MAX_VARIANTS - len(variants)):
                if variant.name in variants:
                    raise InputError(
                        f"'{variant.name}' is listed twice. Remove one, or give it its own 'name'."
                    )
                variants[variant.name] = variant
    return tuple(variants.values())


def single_method(text: str) -> Method:
    """The method that a name, or one entry in YAML, stands for."""
    first, *others = _expand(parse_yaml(text), room=MAX_VARIANTS)
    if others:
        raise InputError("give one value for each setting. Only `run` sweeps over lists.")
    return first.method


def _expand(entry: Any, room: int) -> Iterator[Variant]:
    settings = dict(entry) if isinstance(entry, dict) else {"method": entry}
    name = next(
        (settings.pop(key) for key in list(settings) if normalise_name(key) == "name"), None
    )
    if name is not None and not any(normalise_name(key) in NAMING_KEYS for key in settings):
        settings, name = {"method": name} | settings, None
    swept = {key: values for key, values in settings.items() if isinstance(values, list)}
    for key, values in swept.items():
        if not values:
            raise InputError(f"{key}: the list is empty. Give at least one value.")
    if math.prod(map(len, swept.values())) > room:
        raise InputError(f"the grid has more than {MAX_VARIANTS:,} variants. List fewer values.")
    for point in product(*swept.values()):
        chosen = dict(zip(swept, point, strict=True))
        default_name, method = parse_method(settings | chosen)
        if name is None:
            in_name = (*NAMING_KEYS, "propagation")
            shown = {
                k: v for k, v in (settings | chosen).items() if normalise_name(k) not in in_name
            }
            yield Variant(_with_settings(default_name, shown, method), method)
        else:
            yield Variant(_with_settings(" ".join(str(name).split()), chosen, method), method)


def _with_settings(name: str, settings: dict[str, Any], method: Method) -> str:
    """`knn[k=7]`: the name, then the settings that tell this variant apart, properly spelt."""
    if not name:
        raise InputError("name: it is empty. Give the method a name, or remove the key.")
    spelt = {normalise_name(key): (key, value) for key, value in as_entry(method).items()}
    pairs = [spelt.get(normalise_name(key), (key, value)) for key, value in settings.items()]
    shown = " ".join(f"{key}={setting_text(value)}" for key, value in pairs)
    return f"{name}[{shown}]" if shown else name


def setting_text(value: Any) -> str:
    if value is None:
        return "default"
    return str(value).lower() if isinstance(value, bool) else str(value)
