"""Which rows are unlike the labelled ones, judged by how unlike each other those are.

This is the "area of applicability" of Meyer and Pebesma (2021). Random labels are exchangeable with
the other rows, so a row is as likely to lie beyond them as one of them is to lie beyond the rest.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import bdtr

from llgc_repro.numerics.blocks import FULL_SPEED_ROWS, in_blocks
from llgc_repro.numerics.matrices import squared_lengths, unit_rows
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import TIE, Flags, Floats, Integers, Matrix, dense
from llgc_repro.support.features import UNSEEN, ColumnGroup, Features

FAR = 2  # times the widest spacing of the labelled rows
MUCH = 0.15  # of the table, beyond the share that random labels would leave
SIGNIFICANCE = 0.02

_SAMPLED_ROWS, _MOST_LABELS = 500, 30_000
_BLOCK_ROWS, _FIRST_LABELS = 8 * FULL_SPEED_ROWS, 16
_ROUND_OFF, _HUGE = 1e-12, 1e100

Points = list[Matrix]  # side by side, they hold each row's coordinates


@dataclass(frozen=True)
class Gap:
    """A part of the table that has no label, and is too large for that to be chance."""

    share: float  # of the unlabelled rows
    column: str  # in which they lie outside the labelled rows, or "" if that is no one column


@dataclass(frozen=True)
class _Exceedance:
    """Which unlabelled rows lie beyond the labels, and how many labels lie beyond the others."""

    column: str
    is_beyond: Flags
    lonely: int
    labels: int

    @property
    def share(self) -> float:
        return float(self.is_beyond.mean())

    def is_gap(self, tests: int) -> bool:
        """The two rates are compared by the conditional binomial test, corrected for `tests`."""
        if self.share - self.lonely / self.labels < MUCH:
            return False
        labelled_share = self.labels / (self.labels + len(self.is_beyond))
        chance = bdtr(self.lonely, self.lonely + self.is_beyond.sum(), labelled_share)
        return bool(chance * tests < SIGNIFICANCE)


class Coverage:
    """It keeps the labelled rows, and so can judge new rows as it does the table's."""

    def __init__(self, features: Features, labelled: Integers) -> None:
        sample = _numbers(features[sample_rows(len(features), _SAMPLED_ROWS)])
        self.centres, self.units = np.median(sample, axis=0), _spreads(sample)
        self.labelled = features[np.random.default_rng(0).permutation(labelled)[:_MOST_LABELS]]
        self.points = self._points(self.labelled)
        some = _take(self.points, slice(_SAMPLED_ROWS))
        self.spacings = np.sort(self._to_nearest(some, but_copies=True))

    def far_rows(self, features: Features) -> Flags:
        """The rows that are unlike every labelled one, beyond doubt."""
        limit, first = FAR * self.spacings[-1], _take(self.points, slice(_FIRST_LABELS))

        def search(block: slice) -> Flags:
            points = self._points(features[block])
            # Most rows are near one of the first few labels, and need no look at the others.
            is_far = _distances(points, first).min(axis=1) > limit
            if is_far.any():
                is_far[is_far] = self._to_nearest(_take(points, is_far)) > limit
            return is_far

        return np.concatenate(in_blocks("Comparing rows", search, len(features), _BLOCK_ROWS))

    def gaps(self, features: Features, rows: Integers) -> list[Gap]:
        """Those that the labels leave among the unlabelled `rows`."""
        others = features[rows[sample_rows(len(rows), _SAMPLED_ROWS)]]
        tests = [self._by_distance("", others), *self._by_column(others)]
        return [Gap(each.share, each.column) for each in tests if each.is_gap(len(tests))]

    def _by_distance(self, column: str, others: Features) -> _Exceedance:
        """Beyond the second widest spacing, so that one outlying label cannot hide a gap."""
        limit = self.spacings[-2:][0] * (1 + TIE)
        is_beyond = self._to_nearest(self._points(others)) > limit
        return _Exceedance(column, is_beyond, 1, len(self.spacings))

    def _by_column(self, others: Features) -> Iterator[_Exceedance]:
        """Beyond the labels' range of a number, their levels of a category, or their texts."""
        labels, groups = len(self.labelled), _groups(self.labelled)
        for ours, theirs in zip(groups, _groups(others), strict=True):
            if ours.kind == "category":
                levels, counts = np.unique(ours.values, return_counts=True)
                is_beyond = ~np.isin(theirs.values, levels)
                yield _Exceedance(ours.name, is_beyond, np.sum(counts == 1), labels)
            elif not _is_vector(ours):
                known, numbers = ours.filled(), theirs.filled()
                # The test is then that of Wilks's (1941) tolerance limits.
                for is_beyond in ((numbers < known.min(axis=0)) | (numbers > known.max(axis=0))).T:
                    yield _Exceedance(ours.name, is_beyond, 1, labels)
            elif len(groups) > 1:
                alone = Coverage(Features((ours,)), np.arange(labels))
                yield alone._by_distance(ours.name, Features((theirs,)))

    def _to_nearest(self, points: Points, *, but_copies: bool = False) -> Floats:
        """Each row's distance from the nearest labelled one."""

        def search(block: slice) -> Floats:
            distances = _distances(_take(points, block), self.points)
            return distances.min(axis=1, where=(distances > 0) | (not but_copies), initial=np.inf)

        return np.concatenate(in_blocks("Comparing rows", search, len(points[0]), FULL_SPEED_ROWS))

    def _points(self, features: Features) -> Points:
        """Numbers in units of their spread, categories as 0/1 columns, and vectors of length 1."""
        with np.errstate(over="ignore"):
            numbers = ((_numbers(features) - self.centres) / self.units).clip(-_HUGE, _HUGE)
        groups = _groups(features)
        categories = [group for group in groups if group.kind == "category"]
        vectors = [unit_rows(group.values) for group in groups if _is_vector(group)]
        # A blank text points a way of its own, or it would be the nearest to every other.
        are_blank = [squared_lengths(each) == 0 for each in vectors]
        levels = [_one_hot(categories)] if categories else []
        return [np.column_stack([numbers, *are_blank]), *levels, *vectors]


def _groups(features: Features) -> list[ColumnGroup]:
    """Not the optional ones such as dates, in which next month's rows always differ."""
    return [group for group in features.groups if group.kind == "text" or not group.optional]


def _is_vector(group: ColumnGroup) -> bool:
    return group.kind == "text" or sparse.issparse(group.values)


def _numbers(features: Features) -> Floats:
    groups = [each for each in _groups(features) if each.kind == "numbers" and not _is_vector(each)]
    return np.hstack([np.empty((len(features), 0)), *(each.filled() for each in groups)])


def _one_hot(groups: list[ColumnGroup]) -> sparse.csr_array:
    starts = np.cumsum([0, *(len(np.asarray(group.imputed)) - UNSEEN for group in groups)])
    columns = np.column_stack([group.values for group in groups]) - UNSEEN + starts[:-1]
    cells = np.ones(columns.size), columns.ravel(), np.arange(len(columns) + 1) * len(groups)
    return sparse.csr_array(cells, shape=(len(columns), starts[-1]))


def _spreads(numbers: Floats) -> Floats:
    """The interquartile range of each column's distinct values, which outliers and zeros spare."""
    ordered = np.sort(numbers, axis=0)
    ranks = np.cumsum(np.diff(ordered, axis=0, prepend=ordered[:1]) > 0, axis=0)
    low, high = (
        ordered[(ranks >= rank).argmax(axis=0), np.arange(numbers.shape[1])]
        for rank in (ranks[-1] // 4, ranks[-1] - ranks[-1] // 4)
    )
    return np.where(high > low, high - low, np.inf)


def _take(points: Points, rows: slice | Flags) -> Points:
    return [part[rows] for part in points]


def _distances(rows: Points, others: Points) -> Floats:
    """Euclidean, and exactly zero between copies."""
    ours, theirs = (sum(map(squared_lengths, side)) for side in (rows, others))
    lengths = np.add.outer(ours, theirs)
    squares = lengths - 2 * sum(dense(a @ b.T) for a, b in zip(rows, others, strict=True))
    return np.sqrt(np.where(squares > _ROUND_OFF * lengths, squares, 0))
