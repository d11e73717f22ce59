"""Which rows are labelled in each trial, and with which classes.

A split depends only on the seed, the sampling, the label count, the repeat and the rows' classes:
never on the methods, the order of work, or what the data set and its classes are called.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from llgc_repro.experiment.config import CHOSEN_BY_AUTO, Config, sampling_parts
from llgc_repro.experiment.datasets import Dataset
from llgc_repro.experiment.store import Checkpoints, key_of
from llgc_repro.methods import METHODS
from llgc_repro.methods.base import Labels, Problem
from llgc_repro.support.arrays import Flags, Floats, Integers
from llgc_repro.support.progress import stage
from llgc_repro.tables.classes import UNLABELLED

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

    @property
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


def drawn_splits(dataset: Dataset, config: Config, checkpoints: Checkpoints) -> list[Split]:
    classes, splits = dataset.classes, []
    for kind, noise in product(config.sampling, config.label_noise):
        if kind in CHOSEN_BY_AUTO:
            drawn = _chosen_by_auto(dataset, config, kind, noise, checkpoints)
        else:
            trials = product(config.counts_for(len(classes)), range(config.repeats))
            drawn = [draw_split(classes, kind, *trial, config.seed) for trial in trials]
        splits += [with_noise(split, classes, noise, config) for split in drawn]
    return splits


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


def with_noise(split: Split, classes: Integers, noise: float, config: Config) -> Split:
    """With that share of wrong labels, unless it has its labels, and under the name for that."""
    if noise and split.given is None:
        ask = Annotator(classes, noise, (config.seed, split.sampling, split.labels, split.repeat))
        split = replace(split, given=ask(split.rows))
    return replace(split, sampling=config.sampling_name(split.sampling, noise))


def shortfall(class_sizes: Sequence[int], sampling: str, count: int) -> str | None:
    """How the splits fall short of what `sampling` promises, which tables and plots then mark."""
    if sampling == "per-class" and min(class_sizes) // 2 < count:
        return "a small class gives only half of its rows"
    if sampling in ("stratified", "random") and count < len(class_sizes):
        return "fewer labels than classes, so the smallest classes have none"
    return None


def _chosen_by_auto(
    dataset: Dataset, config: Config, kind: str, noise: float, checkpoints: Checkpoints
) -> list[Split]:
    """These take real work, and so are kept as a method's results are."""
    classes, counts = dataset.classes, config.counts_for(len(dataset.classes))
    key = key_of(dataset.identity, kind, counts, noise, config.repeats, config.seed)
    if not (chosen := checkpoints.load(key) or []):
        with stage(f"Choosing rows of {dataset.name}", config.repeats) as advance:
            problem = Problem(dataset.encoded, "none", 0, links=dataset.links)
            auto = METHODS["auto"]().prepare(problem)
            for repeat in range(config.repeats):
                ask = Annotator(classes, noise, (config.seed, kind, repeat))
                first = _first_row(classes, repeat, config.seed)
                order = _suggested_rows(auto, first, counts[-1], ask, kind == "active")
                for count in counts:
                    rows = np.sort(order[:count])
                    chosen.append((count, repeat, rows.tolist(), ask(rows).tolist()))
                advance(1)
        checkpoints.save(key, chosen)
    saw_noise = noise and kind == "active"  # then the methods get the labels that it saw
    return [
        Split(kind, count, repeat, np.array(rows), np.array(given) if saw_noise else None)
        for count, repeat, rows, given in sorted(chosen)
    ]


def _suggested_rows(
    auto: Any, rows: Integers, count: int, ask: Annotator, active: bool
) -> Integers:
    """`rows`, then those that `suggest` lists: at once, or in `active` rounds that see labels."""
    # Here, since the paper's run needs none of `auto`.
    from llgc_repro.auto.suggestion import before_classes, given_classes

    no_class = np.flatnonzero(ask.classes == UNLABELLED)
    while len(rows) < count:
        wanted = ROUND - len(rows) % ROUND if active else count - len(rows)
        if active and (labels := Labels.of(rows, ask(rows))).class_count > 1:
            more = given_classes(auto.fit(labels), wanted, skip=no_class)
        else:
            more = before_classes(auto, wanted, rows, no_class)
        if not len(more):
            break
        rows = np.append(rows, more)
    return rows


def _one_a_class(sizes: Integers, count: int) -> Integers:
    quotas = np.zeros_like(sizes)
    quotas[np.argsort(-sizes, kind="stable")[:count]] = 1
    return quotas


def _in_order_met(classes: Integers) -> Integers:
    first_places = np.unique(classes, return_index=True)[1]
    return classes[np.sort(first_places)]


def _first_row(classes: Integers, repeat: int, seed: int) -> Integers:
    """A random one, so that repeats differ."""
    shuffled = _shuffled(len(classes), seed, "suggested", repeat)
    return shuffled[classes[shuffled] != UNLABELLED][:1]


def _shuffled(size: int, *identity: object) -> Integers:
    return np.argsort(_random_bits(size, *identity), kind="stable")


def _uniform(size: int, *identity: object) -> Floats:
    """From 0 up to, and never reaching, 1."""
    return (_random_bits(size, *identity) >> np.uint64(32)) / 2**32


def _random_bits(size: int, *identity: object) -> Integers:
    # NumPy promises the same raw bits in every release, but not the same `permutation`.
    digest = hashlib.sha256(" ".join(map(str, identity)).encode()).digest()
    return np.random.PCG64(int.from_bytes(digest)).random_raw(size)
