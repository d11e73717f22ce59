"""The readings of the paper that a run covers: sets of its four methods with settings in common."""

from dataclasses import dataclass
from typing import Any

from llgc_repro.methods import NAMING_KEYS, as_entry, parse_method
from llgc_repro.methods.variants import setting_text
from llgc_repro.report.names import PAPER_NAMES, Names, role

DEFAULT_READING = "defaults"
VOTE = "kmeans-vote"


@dataclass(frozen=True)
class Reading:
    name: str
    methods: dict[str, str]  # the name of the variant in each role


def readings(names: Names) -> list[Reading]:
    """One for each way that a variant departs from the defaults, if all four methods follow it.

    A method follows a reading if it has the reading's value of each setting that it takes at all.
    """
    defaults = {kind: as_entry(parse_method({"method": kind})[1]) for kind in [*PAPER_NAMES, VOTE]}
    failed = {failure.method for failure in names.record.failures}
    variants = [
        (kind, _departures(entry, defaults[kind]), name)
        for name, entry in names.entries.items()
        if (kind := role(entry)) in defaults and name not in failed
    ]
    departures = sorted((changed for _, changed, _ in variants), key=bool)
    found: dict[str, Reading] = {}
    for changed in departures:
        methods = {
            kind: name
            for kind, own, name in reversed(variants)
            if own == {key: changed[key] for key in changed if key in defaults[kind]}
        }
        name = " ".join(f"{key}={setting_text(value)}" for key, value in changed.items())
        if methods.keys() >= PAPER_NAMES.keys():
            found.setdefault(name, Reading(name or DEFAULT_READING, methods))
    return list(found.values())


def _departures(entry: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {
        key: entry[key]
        for key, default in defaults.items()
        if key not in NAMING_KEYS and entry.get(key, default) != default
    }
