"""Expand a config's `methods`, in which any setting may be a list, into a run's contenders."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, Self

from llgc_repro.methods import NAMING_KEYS, as_entry, parse_method
from llgc_repro.methods.base import Method
from llgc_repro.methods.graph_method import keys_of_propagation, own_arguments, takes_true_shares
from llgc_repro.methods.user_code import names_code
from llgc_repro.numerics.scaling import SCALES
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.limits import MAX_VARIANTS
from llgc_repro.support.settings import choose, normalise_name, split_keys
from llgc_repro.support.yaml_file import parse_yaml

LEAVE_ONE_OUT, VALIDATION, ORACLE = RULES = "leave-one-out", "validation", "oracle"
# Whatever a user calls it, a method that sees more than the given labels says so in its name.
SHARES_MARK = "(true class shares)"
# How results of formats 1 and 2 broke ties, which `verify` must repeat.
FIRST_LISTED = {"ties": "first-listed"}
# Stands in the `scale` column for a selection among several scales.
SELECTED_SCALE = "selected"


@dataclass(frozen=True)
class Variant:
    """A method with one value for each setting."""

    name: str
    method: Method
    scale: str | None = None  # its own, in place of the config's

    def as_entry(self) -> dict[str, Any]:
        own_scale = {"scale": self.scale} if self.scale else {}
        return {"name": self.name} | as_entry(self.method) | own_scale


@dataclass(frozen=True)
class Contender:
    """One method of the results: a variant, or several of which a `rule` picks one each split."""

    name: str
    variants: tuple[Variant, ...]
    rule: str | None = None
    ties_by_order: bool = False

    def scales(self, of_config: Sequence[str]) -> list[str]:
        own = [variant.scale for variant in self.variants if variant.scale]
        if len(own) < len(self.variants):
            return list(of_config)
        return own[:1] if len(set(own)) == 1 else [SELECTED_SCALE]

    def loaded(self, folder: Path) -> Self:
        variants = [replace(each, method=each.method.loaded(folder)) for each in self.variants]
        return replace(self, variants=tuple(variants))

    def as_entry(self) -> dict[str, Any]:
        entries = [variant.as_entry() for variant in self.variants]
        if self.rule is None:
            return entries[0]
        ties = FIRST_LISTED if self.ties_by_order else {}
        return {"name": self.name, "select": self.rule, "variants": entries} | ties


def expand_methods(entries: Sequence[Any], room: int = MAX_VARIANTS) -> tuple[Contender, ...]:
    by_name: dict[str, Contender] = {}
    for position, entry in enumerate(entries, 1):
        with at(f"entry {position}"):
            for each in _expand(entry, room):
                if each.name in by_name:
                    raise InputError(
                        f"'{each.name}' is listed twice. Remove one, or give it its own 'name'."
                    )
                by_name[each.name] = each
                room -= len(each.variants)
    return tuple(by_name.values())


def single_method(text: str) -> Method:
    """The method that a name, or one entry in YAML, stands for, with its code loaded."""
    first, *others = _expand(parse_yaml(text), MAX_VARIANTS)
    if others or first.rule:
        raise InputError("give one value for each setting. Only `run` sweeps over lists.")
    if first.variants[0].scale:
        raise InputError("only a config gives a method its own 'scale'. Use --scale.")
    return first.variants[0].method.loaded(Path.cwd())


def setting_text(value: Any) -> str:
    if value is None:
        return "default"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _expand(entry: Any, room: int) -> list[Contender]:
    given = entry if isinstance(entry, dict) else {"method": entry}
    ours, settings = split_keys(given, ["name", "select", "variants"])
    name = ours.get("name")
    if name is not None and "variants" not in ours and not split_keys(settings, NAMING_KEYS)[0]:
        settings, name = {"method": name} | settings, None
    if name is not None:
        name = " ".join(str(name).split())
        if not name:
            raise InputError("name: it is empty. Give the method a name, or remove the key.")
    if ours.get("select") is None:
        if "variants" in ours:
            raise InputError(f"'variants' needs a 'select': {', '.join(RULES)}.")
        return [Contender(each.name, (each,)) for each in _sweep(settings, name, room)]
    ties_by_order = settings == FIRST_LISTED
    if "variants" in ours:
        variants = _listed_variants(ours["variants"], {} if ties_by_order else settings, room)
    elif any(isinstance(value, list) for value in settings.values()):
        variants = tuple(_sweep(settings, None, room))
    else:
        raise InputError("select: there is nothing to pick from. Give a setting a list of values.")
    with at("select"):
        rules = [choose("value", rule, RULES) for rule in _list(ours["select"])]
    names = {rule: _selection_name(name, rule, variants, settings) for rule in rules}
    return [Contender(names[rule], variants, rule, ties_by_order) for rule in rules]


def _list(given: Any) -> list[Any]:
    if given == []:
        raise InputError("the list is empty. Give at least one value.")
    return given if isinstance(given, list) else [given]


def _listed_variants(entries: Any, settings: dict[str, Any], room: int) -> tuple[Variant, ...]:
    for key in settings:
        raise InputError(f"'{key}' belongs in the entries of 'variants'.")
    with at("variants"):
        contenders = expand_methods(_list(entries), room)
        if any(contender.rule for contender in contenders):
            raise InputError("these cannot have a 'select' of their own. Remove it.")
    return tuple(variant for contender in contenders for variant in contender.variants)


def _selection_name(
    name: str | None, rule: str, variants: tuple[Variant, ...], settings: dict[str, Any]
) -> str:
    if name is None:
        kinds = [each.name.removesuffix(SHARES_MARK).partition("[")[0].strip() for each in variants]
        fixed = {key: value for key, value in settings.items() if not isinstance(value, list)}
        shown = _with_settings("/".join(dict.fromkeys(kinds)), _telling(fixed), variants[0])
        name = f"{shown} ({rule})"
    if rule != LEAVE_ONE_OUT:
        name = _marked(name, f"({rule})")
    if any(takes_true_shares(variant.method) for variant in variants):
        name = _marked(name, SHARES_MARK)
    return name


def _sweep(settings: dict[str, Any], name: str | None, room: int) -> Iterator[Variant]:
    swept = [key for key, values in settings.items() if isinstance(values, list)]
    for point in _grid(settings, room):
        ours, of_method = split_keys(point, ["scale"])
        scale = ours.get("scale")
        if scale is not None:
            scale = choose("scale", scale, SCALES)
        default_name, method = parse_method(of_method)
        variant = Variant(default_name, method, scale)
        if name is None:
            full_name = _with_settings(default_name, _telling(point), variant)
        else:
            chosen = {key: point[key] for key in swept if key in point}
            full_name = _with_settings(name, chosen, variant)
        if takes_true_shares(method):
            full_name = _marked(full_name, SHARES_MARK)
        yield replace(variant, name=full_name)


def _grid(settings: dict[str, Any], room: int) -> Iterator[dict[str, Any]]:
    """Each combination. Among several propagations, a setting goes only to those that have it."""
    choices = {}
    for key, values in settings.items():
        with at(key):
            choices[key] = _list(values)
    if math.prod(map(len, choices.values())) > room:
        raise InputError(f"the grid has more than {MAX_VARIANTS:,} variants. List fewer values.")
    propagations = split_keys(choices, ["propagation"])[0].get("propagation", ["llgc"])
    of_any = {key for name in propagations for key in keys_of_propagation(name)}
    made: list[dict[str, Any]] = []
    for values in product(*choices.values()):
        point = dict(zip(choices, values, strict=True))
        propagation = split_keys(point, ["propagation"])[0].get("propagation", "llgc")
        of_others = of_any.difference(keys_of_propagation(propagation))
        if any(map(names_code, propagations)) and not names_code(propagation):
            of_others.update(own_arguments(point))
        dropped, point = split_keys(point, of_others)
        if not (dropped and point in made):
            made.append(point)
            yield point


def _telling(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that a default name does not already show."""
    return split_keys(settings, [*NAMING_KEYS, "propagation"])[1]


def _with_settings(name: str, settings: dict[str, Any], variant: Variant) -> str:
    """`knn[k=7]`: the name, then the settings that tell this variant apart, properly spelt."""
    spelt = {normalise_name(key): (key, value) for key, value in variant.as_entry().items()}
    pairs = [spelt.get(normalise_name(key), (key, value)) for key, value in settings.items()]
    shown = " ".join(f"{key}={setting_text(value)}" for key, value in pairs)
    return f"{name}[{shown}]" if shown else name


def _marked(name: str, mark: str) -> str:
    return name if mark in name else f"{name} {mark}"
