"""Which rows to label next: those that would tell most about the rest, or a hunt's likeliest.

Covariances are in multiples of the noise's variance.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

import llgc_repro.auto.recipe as recipe
from llgc_repro.auto.kernels import Weights
from llgc_repro.auto.prepared import FittedAuto, PreparedAuto
from llgc_repro.auto.weights import prior_weights
from llgc_repro.numerics.direct import inverse_root
from llgc_repro.numerics.samples import first_equals, sample_rows
from llgc_repro.support.arrays import DECIMALS_COMPARED, Flags, Floats, Integers, first_largest

DOUBTED_ROWS = 5000
CANDIDATES = 600
# What a hunt multiplies the kernels' variances by. With no offset, a row is taken not to have a
# class until it resembles one that does. And a rare class shows in its words more than its topic.
HUNT = {"offset": 0.0, "words": 5.0}

_ROUND_OFF = 1e-11

RowList = Integers | Sequence[int]


def before_classes(
    prepared: PreparedAuto, count: int, labelled: RowList, skip: RowList = ()
) -> Integers:
    """Up to `count` rows, the most worth labelling first, whatever the classes may be."""
    choice = _Choice(prepared, labelled, skip)
    return choice.most_informative(prepared, count, np.ones(len(choice.open_rows)))


def given_classes(
    fitted: FittedAuto, count: int, find: int | None = None, skip: RowList = ()
) -> Integers:
    """The rows most worth labelling, given the classes so far; or likeliest to be `find`."""
    choice = _Choice(fitted.prepared, fitted.labels.rows, skip)
    rows = choice.open_rows
    if not len(rows):
        return rows
    if find is not None:
        scores = HuntScores(fitted)(rows)[:, find].round(DECIMALS_COMPARED)
        return choice.copies_last(rows[np.argsort(-scores, kind="stable")])[:count]
    pool, stakes = sample_rows(len(rows), DOUBTED_ROWS), np.zeros(len(rows))
    stakes[pool] = _doubts(fitted.probabilities_of(rows[pool]))
    return choice.most_informative(fitted, count, stakes)


class HuntScores:
    """Each class against the rest: step 7, with a hunt's weights and a prior mean of zero."""

    def __init__(self, fitted: FittedAuto) -> None:
        self.rows = fitted.rows
        self.kernels, self.regression = fitted.regress(_hunt_weights(fitted), prior_mean=0)

    def __call__(self, rows: Integers) -> Floats:
        coefficients = self.regression.coefficients
        return self.kernels.covariance(self.rows[rows], lambda block, _: block @ coefficients)


def _hunt_weights(fitted: FittedAuto) -> Weights:
    """Half as the labels weighed the kernels: a few finds that are alike must not turn one off."""
    prior = prior_weights(fitted.prepared.embedding, fitted.prepared.hypotheses).variances
    learnt = fitted.weights.variances
    scale = sum(prior.values()) / sum(learnt.values())
    variances = {name: (prior[name] + scale * learnt[name]) / 2 for name in prior}
    return Weights(variances, fitted.weights.columns).times(HUNT)


class _Choice:
    """The rows that may be offered: of a set of copies only the first, while others are left."""

    def __init__(self, prepared: PreparedAuto, labelled: RowList, skip: RowList) -> None:
        self.labelled, self.firsts = np.asarray(labelled, dtype=int), _first_copies(prepared)
        is_open = np.ones(len(self.firsts), dtype=bool)
        is_open[np.append(labelled, skip).astype(int)] = False
        self.open_rows = np.flatnonzero(is_open)
        self.is_fresh: Flags = is_open & (self.firsts == np.arange(len(is_open)))
        self.is_fresh[self.firsts[self.labelled]] = False

    def copies_last(self, rows: Integers) -> Integers:
        return rows[np.argsort(~self.is_fresh[rows], kind="stable")]

    def most_informative(
        self, model: PreparedAuto | FittedAuto, count: int, stakes: Floats
    ) -> Integers:
        """`stakes` is how much it matters to know each open row."""
        sets, size = self.firsts[self.open_rows], len(self.firsts)
        # A row answers for all its copies.
        totals, appeal = np.bincount(sets, stakes, size).astype(float), np.zeros(size)
        np.maximum.at(appeal, sets, stakes)
        pool = np.flatnonzero(self.is_fresh & (totals > 0))
        drawn, shares = _draw(totals[pool], CANDIDATES)
        best = candidates = pool[drawn]
        if len(candidates):
            known = self.labelled[sample_rows(len(self.labelled), recipe.BASIS_LABELS)]
            rows = np.append(candidates, known)
            covariance = _given_labels(model.covariance(rows, rows), len(known))
            ranked = _by_variance_removed(covariance, shares, appeal[candidates])
            best = candidates[list(islice(ranked, count))]
        # Past the candidates, any row is about as good as another.
        rest = np.random.default_rng(0).permutation(np.setdiff1d(self.open_rows, best))
        return np.append(best, self.copies_last(rest))[:count]


def _first_copies(prepared: PreparedAuto) -> Integers:
    """For each row, the first that no kernel can tell from it."""
    rows, random = prepared.rows, np.random.default_rng(0)
    parts = [rows.points, rows.levels, *rows.vectors, *rows.factors.values()]
    prints = np.sum([part @ random.normal(size=part.shape[1]) for part in parts], axis=0)
    return first_equals(prints, _ROUND_OFF)


def _by_variance_removed(covariance: Floats, stakes: Floats, appeal: Floats) -> Iterator[int]:
    """The rows of `covariance`, in turn the one whose label would remove most variance from all.

    A label on row j removes Σᵢ stakesᵢ K_ij² / (K_jj + 1), whatever its value (Cohn 1996). That is
    multiplied by the row's `appeal`. Each pick lowers K around it, which spreads a batch.
    """
    is_open = np.ones(len(covariance), dtype=bool)
    while is_open.any():
        variances = covariance.diagonal() + 1
        gains = appeal * (stakes @ covariance**2) / variances
        best = first_largest(np.where(is_open, gains, -1))
        yield int(best)
        is_open[best] = False
        covariance -= np.outer(covariance[best], covariance[best] / variances[best])


def _given_labels(covariance: Floats, labelled: int) -> Floats:
    """What is left of the covariance of the first rows, once the last `labelled` have labels."""
    if not labelled:
        return covariance
    root = inverse_root(covariance[-labelled:, -labelled:] + np.eye(labelled))
    explained = covariance[:-labelled, -labelled:] @ root.T
    return covariance[:-labelled, :-labelled] - explained @ explained.T


def _doubts(probabilities: Floats) -> Floats:
    """1 where the two likeliest classes tie, and nearly 0 where one is certain."""
    second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
    return (1 - (first - second)) ** 2


def _draw(weights: Floats, count: int) -> tuple[Integers, Floats]:
    """A seeded sample in proportion to `weights`, and the weight that each row stands for."""
    if len(weights) <= count:
        return np.arange(len(weights)), weights
    steps = 1000 * count
    totals = np.cumsum(weights)
    rows = totals.searchsorted((sample_rows(steps, count) + 0.5) / steps * totals[-1])
    rows, times = np.unique(rows, return_counts=True)
    return rows, times.astype(float)
