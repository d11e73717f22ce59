"""Which rows are labelled in each trial, and with which classes.

A split depends only on the seed, the sampling, the label count, the repeat and the rows' classes:
never on the methods, the order of work, or what the data set and its classes are called.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from llgc_repro.experiment.config import sampling_parts
from llgc_repro.methods.base import Labels
from llgc_repro.support.arrays import Flags, Floats, Integers
from llgc_repro.tables.classes import UNLABELLED

if TYPE_CHECKING:
    from llgc_repro.auto.prepared import PreparedAuto

ROUND = 5  # of suggestions, in `active` splits


@dataclass(frozen=True)
class Split:
    sampling: str
    labels: int
    repeat: int
    rows: Integers  # the only ones whose classes a method is told
    given: Integers | None = None  # the class that each row is given, if some may be wrong
    validation: Integers | None = None  # rows that `select: validation` picks by
    test: Integers | None = None  # the rows to score, in place of all the others

    @cached_property
    def names(self) -> dict[str, Any]:
        """Its columns in the results."""
        noise = sampling_parts(self.sampling)[1]
        names = {"sampling": self.sampling, "labels": self.labels, "repeat": self.repeat}
        return names if noise is None else names | {"label_noise": noise}

    def classes_given(self, true_classes: Integers) -> Integers:
        return true_classes[self.rows] if self.given is None else self.given

    def is_scored(self, true_classes: Integers) -> Flags:
        if self.test is not None:
            return np.bincount(self.test, minlength=len(true_classes)) > 0
        is_scored = true_classes != UNLABELLED
        is_scored[self.rows] = False
        if self.validation is not None:
            is_scored[self.validation] = False
        return is_scored

    def as_plain(self) -> dict[str, Any]:
        """Values that JSON can hold."""
        values = asdict(self).items()
        return {
            key: each.tolist() if isinstance(each, np.ndarray) else each for key, each in values
        }

    @classmethod
    def from_plain(cls, values: dict[str, Any]) -> Self:
        arrays = {key: np.array(each) for key, each in values.items() if isinstance(each, list)}
        fields: dict[str, Any] = values | arrays
        return cls(**fields)


@dataclass(eq=False)
class Annotator:
    """Gives the class of each row that it is asked about, and is wrong for a share of them.

    Its errors are evenly spaced, so however many labels it has given, that share is wrong, to
    within one label. A wrong label is any of the other classes, with equal chance.
    """

    classes: Integers
    noise: float
    identity: tuple[object, ...]
    answers: dict[int, int] = field(default_factory=dict)

    def __call__(self, rows: Integers) -> Integers:
        if not self.noise:
            return self.classes[rows]
        new = np.setdiff1d(rows, np.array(list(self.answers), dtype=int))
        if len(new):
            self._answer(new[_shuffled(len(new), *self.identity, "order", len(self.answers))])
        return np.array([self.answers[row] for row in rows.tolist()], dtype=int)

    def _answer(self, rows: Integers) -> None:
        asked = len(self.answers)
        offset = _uniform(1, *self.identity, "offset")
        errors_so_far = np.floor(self.noise * (asked + np.arange(len(rows) + 1)) + offset)
        is_wrong = np.diff(errors_so_far) > 0
        ring = _in_order_met(self.classes[self.classes != UNLABELLED]).tolist()
        steps = 1 + _uniform(len(rows), *self.identity, "class", asked) * (len(ring) - 1)
        steps = np.where(is_wrong, steps.astype(int), 0)  # round the ring, from the true class
        for row, step in zip(rows.tolist(), steps.tolist(), strict=True):
            self.answers[row] = ring[(ring.index(self.classes[row]) + step) % len(ring)]


def draw_split(classes: Integers, sampling: str, count: int, repeat: int, seed: int) -> Split:
    """Draw from the rows whose class is not `UNLABELLED`."""
    shuffled = _shuffled(len(classes), seed, sampling, count, repeat)
    shuffled = shuffled[classes[shuffled] != UNLABELLED]
    drawn = classes[shuffled]
    # Classes in the order that the shuffle meets them, so that equal ones share any spare labels.
    members = [shuffled[drawn == each] for each in _in_order_met(drawn)]
    sizes = np.array([len(rows) for rows in members])
    if sampling == "per-class":
        quotas = np.clip(sizes // 2, 1, count)
    else:
        quotas = _one_a_class(sizes, count)
    if sampling == "stratified":
        for _ in range(count - quotas.sum()):
            quotas[np.argmax(count * sizes - quotas * sizes.sum())] += 1  # the furthest short
    rows = np.concatenate([rows[:quota] for rows, quota in zip(members, quotas, strict=True)])
    if sampling == "random":
        # Shuffled afresh: given which rows came first in their classes, the old order is biased.
        rest = np.setdiff1d(shuffled, rows)
        rest = rest[_shuffled(len(rest), seed, "the rest", count, repeat)]
        rows = np.append(rows, rest[: count - len(rows)])
    return Split(sampling, count, repeat, np.sort(rows))


def suggested_splits(
    prepared: "PreparedAuto",
    is_unknown: Flags,
    counts: Sequence[int],
    repeat: int,
    seed: int,
) -> list[Split]:
    """One random row, so that repeats differ, and then the rows that `suggest` would list."""
    from llgc_repro.auto.suggestion import before_classes  # the paper's run needs none of `auto`

    first, skip = _first_row(is_unknown, repeat, seed), np.flatnonzero(is_unknown)
    rows = np.append(first, before_classes(prepared, max(counts) - 1, first, skip)).astype(int)
    return [Split("suggested", count, repeat, np.sort(rows[:count])) for count in counts]


def active_splits(
    rounds: Callable[[Integers, Callable[[Integers], Integers], int], Integers],
    classes: Integers,
    counts: Sequence[int],
    repeat: int,
    seed: int,
    noise: float,
) -> list[Split]:
    """One random row, and then `rounds(first, ask, count)`, which sees only what it asks for."""
    ask = Annotator(classes, noise, (seed, "active", repeat))
    rows = rounds(_first_row(classes == UNLABELLED, repeat, seed), ask, max(counts))
    splits = []
    for count in counts:
        chosen = np.sort(rows[:count])
        splits.append(Split("active", count, repeat, chosen, ask(chosen) if noise else None))
    return splits


def active_rows(
    prepared: "PreparedAuto",
    skip: Integers,
    first: Integers,
    ask: Callable[[Integers], Integers],
    count: int,
) -> Integers:
    """`first`, and then rounds of suggestions, each of which sees the classes asked for so far."""
    from llgc_repro.auto.suggestion import before_classes, given_classes

    rows = first
    while len(rows) < count:
        labels, wanted = Labels.of(rows, ask(rows)), ROUND - len(rows) % ROUND
        if labels.class_count > 1:
            more = given_classes(prepared.fit(labels), wanted, skip=skip)
        else:
            more = before_classes(prepared, wanted, rows, skip)
        if not len(more):
            break
        rows = np.append(rows, more)
    return rows[:count]


def with_noise(split: Split, classes: Integers, noise: float, seed: int) -> Split:
    if not noise or split.given is not None:
        return split
    ask = Annotator(classes, noise, (seed, split.sampling, split.labels, split.repeat))
    return replace(split, given=ask(split.rows))


def shortfall(classes: Integers, sampling: str, count: int) -> str | None:
    """How the splits fall short of what `sampling` promises, which tables and plots then mark."""
    sizes = np.unique_counts(classes[classes != UNLABELLED]).counts
    if sampling == "per-class" and sizes.min() // 2 < count:
        return "a small class gives only half of its rows"
    if sampling in ("stratified", "random") and count < len(sizes):
        return "fewer labels than classes, so the smallest classes have none"
    return None


def _one_a_class(sizes: Integers, count: int) -> Integers:
    quotas = np.zeros_like(sizes)
    quotas[np.argsort(-sizes, kind="stable")[:count]] = 1
    return quotas


def _in_order_met(classes: Integers) -> Integers:
    first_places = np.unique(classes, return_index=True)[1]
    return classes[np.sort(first_places)]


def _first_row(is_unknown: Flags, repeat: int, seed: int) -> Integers:
    shuffled = _shuffled(len(is_unknown), seed, "suggested", repeat)
    return shuffled[~is_unknown[shuffled]][:1]


def _shuffled(size: int, *identity: object) -> Integers:
    return np.argsort(_random_bits(size, *identity), kind="stable")


def _uniform(size: int, *identity: object) -> Floats:
    """From 0 up to, and never reaching, 1."""
    return (_random_bits(size, *identity) >> np.uint64(32)) / 2**32


def _random_bits(size: int, *identity: object) -> Integers:
    # NumPy promises the same raw bits in every release, but not the same `permutation`.
    digest = hashlib.sha256(" ".join(map(str, identity)).encode()).digest()
    return np.random.PCG64(int.from_bytes(digest)).random_raw(size)
