"""The summary's sentences on what each column was used as, and on what was missing."""

from collections import defaultdict

import numpy as np

from llgc_repro.columns.use import Use
from llgc_repro.support.features import Features
from llgc_repro.tables.table import Table, counted, listed

_ROWS_NAMED = 5


def describe_uses(table: Table, uses: dict[int, Use], features: Features) -> list[str]:
    used, mentions = defaultdict(list), defaultdict(list)
    optional: list[str] = []
    dropped: list[str] = []
    names, gaps = table.names, 0
    for index, use in uses.items():
        if not all(group.optional for group in use.groups):
            used[use.role].append(names[index])
        else:
            (optional if use.encoder else dropped).append(f"{names[index]} ({use.role})")
        for sentence, item in use.mentions:
            mentions[sentence].append(item)
        if use.role == "numbers":
            gaps += int(np.isnan(use.groups[0].values).sum())
    sentences = {f"Used as {role}: {{}}.": columns for role, columns in used.items()}
    sentences["Used if the labels show that they matter: {}."] = optional
    sentences["Dropped {}."] = dropped
    notes = [each.format(listed(items)) for each, items in (sentences | mentions).items() if items]
    if gaps:
        notes.append(f"Filled {counted(gaps, 'missing cell')} with the median.")
    blank_rows = np.flatnonzero(features.blank_rows).tolist()
    if places := listed(map(table.where, blank_rows), _ROWS_NAMED):
        notes.append(f"No feature has a value, so any class is a guess: {places}.")
    return notes + [note for use in uses.values() for note in use.notes]
