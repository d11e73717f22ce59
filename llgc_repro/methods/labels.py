"""What a prepared method is given, and what it returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from llgc_repro.arrays import Flags, Floats, Integers

ABSTAIN = -1


@dataclass(frozen=True)
class Labels:
    """The labelled rows, in order, with classes numbered by their first labelled row.

    So the earliest class is the one that wins a tie, and class names can change nothing.
    """

    rows: Integers
    classes: Integers
    originals: Integers  # the caller's number for each class

    @classmethod
    def of(cls, rows: Integers, classes: Integers) -> Self:
        order = np.argsort(rows)
        numbers: dict[int, int] = {}
        renumbered = [numbers.setdefault(each, len(numbers)) for each in classes[order].tolist()]
        return cls(rows[order], np.array(renumbered, int), np.array(list(numbers), int))

    @property
    def class_count(self) -> int:
        return len(self.originals)

    @cached_property
    def one_hot(self) -> Floats:
        """A row for each labelled row, a column for each class."""
        return np.eye(self.class_count)[self.classes]

    def restore(self, classes: Integers) -> Integers:
        """`classes` in the caller's numbering. `ABSTAIN` stays."""
        return np.append(self.originals, ABSTAIN)[classes]


@dataclass(frozen=True)
class Prediction:
    """A method's answer for every row, labelled ones too, in the numbering of its `Labels`."""

    classes: Integers
    scores: Floats  # rows × classes, non-negative, in proportion to a row's probabilities
    unreached: Flags  # rows that no label is connected to

    @property
    def probabilities(self) -> Floats:
        return self.scores / self.scores.sum(axis=1, keepdims=True)

    @property
    def votes(self) -> Floats:
        """What each row passes on to new rows near it: nothing, if it has no class."""
        return self.probabilities * (self.classes != ABSTAIN)[:, None]
