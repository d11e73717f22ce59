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
LONELY_SHARE = 0.05  # of the labelled rows, whose spacing sets how far a label reaches
MUCH = 0.15  # of the table, beyond the share that random labels would leave
SIGNIFICANCE = 0.02

_SAMPLED_ROWS, _MOST_LABELS = 1000, 30_000
_BLOCK_ROWS, _FIRST_LABELS = 8 * FULL_SPEED_ROWS, 16
_ROUND_OFF, _HUGE = 1e-12, 1e100

Points = list[Matrix]  # side by side, they hold each row's coordinates


@dataclass(frozen=True)
class Gap:
    """A part of the table that has no label, and is too large for that to be chance."""

    share: float  # of the unlabelled rows
    column: str  # in which they lie outside the labelled rows, or "" if that is no one column


@dataclass(frozen=True)
class Survey:
    gaps: list[Gap]  # the largest first
    effective_labels: float  # so many evenly spread ones would tell as much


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
        # From each of some labelled rows to the nearest that is no copy of it
        blocks = self._distances_in_blocks(_take(self.points, slice(_SAMPLED_ROWS)))
        spacings = [each.min(axis=1, where=each > 0, initial=np.inf) for each in blocks]
        self.spacings = np.sort(np.concatenate(spacings))

    def far_rows(self, features: Features) -> Flags:
        """The rows that are unlike every labelled one, beyond doubt."""
        limit, first = FAR * self.spacings[-1], _take(self.points, slice(_FIRST_LABELS))

        def search(block: slice) -> Flags:
            points = self._points(features[block])
            # Most rows are near one of the first few labels, and need no look at the others.
            is_far = _distances(points, first).min(axis=1) > limit
            if is_far.any():
                is_far[is_far] = self._nearest(_take(points, is_far))[1] > limit
            return is_far

        return np.concatenate(in_blocks("Comparing rows", search, len(features), _BLOCK_ROWS))

    def survey(self, features: Features, rows: Integers) -> Survey:
        """How well the labels stand for the unlabelled `rows`."""
        if not len(rows):
            return Survey([], len(self.labelled))
        others = features[rows[sample_rows(len(rows), _SAMPLED_ROWS)]]
        nearest, distances = self._nearest(self._points(others))
        tests = [self._by_distance("", distances), *self._by_column(others)]
        gaps = [Gap(each.share, each.column) for each in tests if each.is_gap(len(tests))]
        # Kish's formula, with each label weighted by the rows that it is nearest to
        sizes = np.bincount(nearest)
        pairs = sizes @ (sizes - 1)
        effective = len(others) * (len(others) - 1) / pairs if pairs else np.inf
        return Survey(sorted(gaps, key=lambda gap: -gap.share), min(effective, len(self.labelled)))

    def _by_distance(self, column: str, distances: Floats) -> _Exceedance:
        lonely = int(LONELY_SHARE * len(self.spacings))
        is_beyond = distances > self.spacings[-lonely - 1] * (1 + TIE)
        return _Exceedance(column, is_beyond, lonely, len(self.spacings))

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
                _, distances = alone._nearest(alone._points(Features((theirs,))))
                yield alone._by_distance(ours.name, distances)

    def _nearest(self, points: Points) -> tuple[Integers, Floats]:
        """Each row's nearest label, and its distance. Labels that tie share the rows at random."""
        random, nearest, distances = np.random.default_rng(0), [], []
        for block in self._distances_in_blocks(points):
            nearest.append((block + TIE * random.random(block.shape)).argmin(axis=1))
            distances.append(block.min(axis=1))
        return np.concatenate(nearest), np.concatenate(distances)

    def _distances_in_blocks(self, points: Points) -> Iterator[Floats]:
        for start in range(0, len(points[0]), FULL_SPEED_ROWS):
            yield _distances(_take(points, slice(start, start + FULL_SPEED_ROWS)), self.points)

    def _points(self, features: Features) -> Points:
        """Numbers in units of their spread, categories as 0/1 columns, and vectors of length 1."""
        with np.errstate(over="ignore"):
            numbers = ((_numbers(features) - self.centres) / self.units).clip(-_HUGE, _HUGE)
        groups = _groups(features)
        categories = [_one_hot(group) for group in groups if group.kind == "category"]
        vectors = [unit_rows(group.values) for group in groups if _is_vector(group)]
        # A blank text points a way of its own, or it would be the nearest to every other.
        are_blank = [squared_lengths(each) == 0 for each in vectors]
        levels = [sparse.hstack(categories, format="csr")] if categories else []
        return [np.column_stack([numbers, *are_blank]), *levels, *vectors]


def _groups(features: Features) -> list[ColumnGroup]:
    """Not the optional ones such as dates, in which next month's rows always differ."""
    return [group for group in features.groups if group.kind == "text" or not group.optional]


def _is_vector(group: ColumnGroup) -> bool:
    return group.kind == "text" or sparse.issparse(group.values)


def _numbers(features: Features) -> Floats:
    groups = [each for each in _groups(features) if each.kind == "numbers" and not _is_vector(each)]
    return np.hstack([np.empty((len(features), 0)), *(each.filled() for each in groups)])


def _one_hot(group: ColumnGroup) -> sparse.csr_array:
    assert group.imputed is not None
    return sparse.eye_array(len(group.imputed) - UNSEEN, format="csr")[group.values - UNSEEN]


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
