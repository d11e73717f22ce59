"""The summary's sentences on what each column was used as, and on what was missing."""

import numpy as np

from llgc_repro.columns.numeric import Numbers
from llgc_repro.columns.use import Use
from llgc_repro.support.features import Features
from llgc_repro.tables.table import Table, counted, listed

_OPTIONAL, _DROPPED = "Used if the labels show that they matter:", "Dropped"


def describe_uses(table: Table, uses: dict[int, Use], features: Features) -> list[str]:
    notes = _roles(table, uses) + _numbers(table, uses)
    if places := listed(map(table.where, np.flatnonzero(features.blank_rows)), most=5):
        notes.append(f"No feature has a value, so any class is a guess: {places}.")
    return notes + [note for use in uses.values() for note in use.notes]


def _roles(table: Table, uses: dict[int, Use]) -> list[str]:
    names = table.names
    used: dict[str, list[str]] = {}
    others: dict[str, list[str]] = {_OPTIONAL: [], _DROPPED: []}
    for index, use in uses.items():
        if all(group.optional for group in use.groups):
            others[_OPTIONAL if use.encoder else _DROPPED].append(f"{names[index]} ({use.role})")
        else:
            used.setdefault(f"Used as {use.role}:", []).append(names[index])
    return [f"{heading} {listed(items)}." for heading, items in (used | others).items() if items]


def _numbers(table: Table, uses: dict[int, Use]) -> list[str]:
    names, commas, codes, gaps = table.names, [], [], 0
    for index, use in uses.items():
        if isinstance(use.encoder, Numbers):
            if use.encoder.mark == "," and table.columns[index].holds(","):
                commas.append(names[index])
            codes += [f"{code:g} in {names[index]}" for code in use.encoder.codes]
            gaps += int(np.isnan(use.groups[0].values).sum())
    notes = []
    if commas and table.origin.separator != ";":
        notes.append(f"Read a comma as the decimal mark in {listed(commas)}.")
    if codes:
        notes.append(f"Took {listed(codes)} for missing; for a measurement, set `keep`.")
    if gaps:
        notes.append(f"Filled {counted(gaps, 'missing cell')} with the median.")
    return notes
