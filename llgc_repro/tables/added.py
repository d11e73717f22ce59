"""The columns that `label` and `suggest` add to a table, which are never features."""

import re
from collections.abc import Iterable
from itertools import chain, count

from llgc_repro.tables.spelling import is_missing, trimmed
from llgc_repro.tables.table import Table

RESULTS = ("predicted", "confidence", "unreached")
EXPLANATIONS = ("runner_up", "runner_up_confidence", "nearest_label")
CHANCE = "chance"  # of the class that `--find` looks for
SUGGESTED = "suggested_row"
KEY = "row_key"  # what identifies a row, in a sheet that may be sorted and respelt


def earlier_results(table: Table, label: int | None = None) -> list[int]:
    """The columns of each earlier `label`, unless `label` is one. A lone `confidence` is not."""
    position = {name.strip().casefold(): index for index, name in enumerate(table.header)}
    found = []
    for match in filter(None, (re.fullmatch(rf"{RESULTS[0]}(_\d+|)", name) for name in position)):
        run = [position.get(name + match[1]) for name in (*RESULTS, *EXPLANATIONS, CHANCE)]
        if None not in run[: len(RESULTS)] and (label is None or label not in run):
            found += [index for index in run if index is not None]
    return found


def not_features(table: Table, label: int | None) -> set[int]:
    """Earlier results, and a `predicted` that has lost its companions but has every class."""
    found = set(earlier_results(table))
    for index, name in enumerate(table.header):
        if name.casefold() in (SUGGESTED, KEY):
            found.add(index)
        elif name.casefold() == RESULTS[0] and label is not None:
            given = set(map(trimmed, table.columns[label].counts))
            predicted = set(map(trimmed, table.columns[index].counts))
            if all(map(is_missing, given - predicted)):
                found.add(index)
    return found


def free_names(wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
    """The `wanted` names, all with `_2` or a later number if the user has a column of one."""
    folded = {name.strip().casefold() for name in taken}
    endings = chain([""], (f"_{number}" for number in count(2)))
    choices = ([name + ending for name in wanted] for ending in endings)
    return next(names for names in choices if folded.isdisjoint(map(str.casefold, names)))
