"""Which rows are labelled in each trial.

A split depends only on the seed, the sampling, the label count, the repeat and the rows' classes:
never on the methods, the order of work, or what the data set and its classes are called.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from llgc_repro.arrays import Integers
from llgc_repro.tables.classes import UNLABELLED


@dataclass(frozen=True)
class Split:
    sampling: str
    labels: int
    repeat: int
    rows: Integers


def draw_split(classes: Integers, sampling: str, count: int, repeat: int, seed: int) -> Split:
    """Draw from the rows whose class is not `UNLABELLED`."""
    shuffled = _shuffled(len(classes), seed, sampling, count, repeat)
    shuffled = shuffled[classes[shuffled] != UNLABELLED]
    drawn = classes[shuffled]
    # Classes in the order that the shuffle meets them, so that equal ones share any spare labels.
    met = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
    members = [shuffled[drawn == each] for each in met]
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
    suggest: Callable[[int, Integers], Integers],
    size: int,
    counts: tuple[int, ...],
    repeat: int,
    seed: int,
) -> list[Split]:
    """One random row, so that repeats differ, and then the rows that `suggest` would list."""
    first = _shuffled(size, seed, "suggested", repeat)[:1]
    rows = np.append(first, suggest(max(counts) - 1, first)).astype(int)
    return [Split("suggested", count, repeat, np.sort(rows[:count])) for count in counts]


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


def _shuffled(size: int, *identity: object) -> Integers:
    # NumPy promises the same raw bits in every release, but not the same `permutation`.
    digest = hashlib.sha256(" ".join(map(str, identity)).encode()).digest()
    return np.argsort(np.random.PCG64(int.from_bytes(digest)).random_raw(size), kind="stable")
