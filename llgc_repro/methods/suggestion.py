"""Which rows are most worth labelling, for `suggest` and for `sampling: suggested` alike."""

from collections.abc import Callable

from llgc_repro.arrays import Integers
from llgc_repro.features import Features
from llgc_repro.methods.auto import Auto
from llgc_repro.methods.problem import Problem


def suggester(features: Features) -> Callable[[int, Integers], Integers]:
    """A function from a count and the rows already labelled to more rows. It sees no class."""
    return Auto().prepare(Problem(features, "none", class_count=0)).suggest
