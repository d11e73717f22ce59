"""The labelling loop, as `sampling: active` measures it."""

from collections.abc import Callable

import numpy as np

from llgc_repro.auto.prepared import PreparedAuto
from llgc_repro.methods.base import Labels
from llgc_repro.support.arrays import Integers

ROUND = 5


def active_rows(
    prepared: PreparedAuto, first: Integers, ask: Callable[[Integers], Integers], count: int
) -> Integers:
    """`first`, and then rounds of suggestions, each of which sees the classes asked for so far."""
    rows = first
    while len(rows) < count:
        labels, wanted = Labels.of(rows, ask(rows)), ROUND - len(rows) % ROUND
        if labels.class_count > 1:
            more = prepared.fit(labels).suggest(wanted)
        else:
            more = prepared.suggest(wanted, rows)
        if not len(more):
            break
        rows = np.append(rows, more)
    return rows[:count]
