"""The rows whose labels would tell most about the rest."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

import llgc_repro.auto.recipe as recipe
from llgc_repro.methods.base import Labels
from llgc_repro.numerics.direct import inverse_root
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import DECIMALS_COMPARED, Flags, Floats, Integers, first_largest

if TYPE_CHECKING:
    from llgc_repro.auto.prepared import FittedAuto, PreparedAuto

DOUBTED_ROWS = 5000
CANDIDATES = 600
DOUBT_FLOOR = 0.05
STAND_IN_LABELS = 30
# A hunt follows trends outwards, to the most extreme rows.
HUNT = recipe.TABLE | {
    "clusters": 0.1,
    "linear": 8.0,
    "gaussian": 0.1,
    "additive": 4.0,
    "noise": 4.0,
}
HUNT_DEVIATIONS = 1.2

RowList = Integers | Sequence[int]


def before_classes(
    prepared: "PreparedAuto", count: int, labelled: RowList, skip: RowList
) -> Integers:
    """Up to `count` rows, the most worth labelling first, whatever the classes may be."""
    return informative_rows(prepared, count, labelled, skip, np.ones(len(prepared.points)))


def given_classes(fitted: "FittedAuto", count: int, find: int | None, skip: RowList) -> Integers:
    """The rows most worth labelling, given the classes so far; or likeliest to be `find`."""
    size, labelled = len(fitted.prepared.points), fitted.labels.rows
    rows = np.flatnonzero(open_rows(size, labelled, skip))
    if not len(rows):
        return rows
    if find is None:
        pool = rows[sample_rows(len(rows), DOUBTED_ROWS)]
        stakes = np.zeros(size)
        stakes[pool] = doubts(fitted.probabilities_of(pool))
        return informative_rows(fitted, count, labelled, skip, stakes)
    scores = against_the_rest(fitted, find)[rows].round(DECIMALS_COMPARED)
    return rows[np.argsort(-scores, kind="stable")[:count]]


def informative_rows(
    model: "PreparedAuto | FittedAuto", count: int, labelled: RowList, skip: RowList, stakes: Floats
) -> Integers:
    labelled = np.asarray(labelled, dtype=int)
    is_open = open_rows(len(stakes), labelled, skip)
    pool = np.flatnonzero(is_open)
    drawn, shares = draw(stakes[pool], CANDIDATES)
    candidates = pool[drawn]
    if not len(candidates):
        return candidates
    known = labelled[sample_rows(len(labelled), recipe.BASIS_LABELS)]
    rows = np.append(candidates, known)
    covariance = given_labels(model.covariance(rows, rows), len(known), model.noise)
    ranked = most_informative(covariance, model.noise, shares, appeal=stakes[candidates])
    best = candidates[list(islice(ranked, count))]
    # Past the candidates, any row is about as good as another.
    is_open[best] = False
    rest = np.random.default_rng(0).permutation(np.flatnonzero(is_open))
    return np.append(best, rest[: count - len(best)])


def against_the_rest(fitted: "FittedAuto", wanted: int) -> Floats:
    """Each row's optimistic score, so that a hunt leaves a place where it finds nothing.

    It labels only rows like the rare class, so some random ones stand for the others.
    """
    labels, prepared = fitted.labels, fitted.prepared
    unlabelled = np.flatnonzero(open_rows(len(prepared.points), labels.rows, ()))
    stand_ins = unlabelled[sample_rows(len(unlabelled), STAND_IN_LABELS)]
    is_wanted = np.append(labels.classes == wanted, np.zeros(len(stand_ins), dtype=bool))
    two = Labels.of(np.append(labels.rows, stand_ins), is_wanted.astype(int))
    return prepared.fit(two, HUNT).upper_bounds(HUNT_DEVIATIONS)[:, two.originals.argmax()]


def open_rows(size: int, labelled: RowList, skip: RowList) -> Flags:
    is_open = np.ones(size, dtype=bool)
    is_open[np.append(labelled, skip).astype(int)] = False
    return is_open


def most_informative(
    covariance: Floats, noise: float, stakes: Floats, appeal: Floats
) -> Iterator[int]:
    """The rows of `covariance`, in turn the one whose label would remove most variance from all.

    A label on row j removes Σᵢ stakesᵢ K_ij² / (K_jj + noise), whatever its value (Cohn 1996). That
    is multiplied by the row's `appeal`. Each pick lowers K around it, which spreads a batch.
    """
    is_open = np.ones(len(covariance), dtype=bool)
    while is_open.any():
        variances = covariance.diagonal() + noise
        gains = appeal * (stakes @ covariance**2) / variances
        best = first_largest(np.where(is_open, gains, -1))
        yield int(best)
        is_open[best] = False
        covariance -= np.outer(covariance[best], covariance[best] / variances[best])


def given_labels(covariance: Floats, labelled: int, noise: float) -> Floats:
    """What is left of the covariance of the first rows, once the last `labelled` have labels."""
    if not labelled:
        return covariance
    root = inverse_root(covariance[-labelled:, -labelled:] + noise * np.eye(labelled))
    explained = covariance[:-labelled, -labelled:] @ root.T
    return covariance[:-labelled, :-labelled] - explained @ explained.T


def doubts(probabilities: Floats) -> Floats:
    """1 where the two likeliest classes tie, falling to a floor where one is certain."""
    second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
    return DOUBT_FLOOR + 1 - (first - second)


def draw(weights: Floats, count: int) -> tuple[Integers, Floats]:
    """A seeded sample in proportion to `weights`, and the weight that each row stands for."""
    if len(weights) <= count:
        return np.arange(len(weights)), weights
    steps = 1000 * count
    totals = np.cumsum(weights)
    rows = totals.searchsorted((sample_rows(steps, count) + 0.5) / steps * totals[-1])
    rows, times = np.unique(rows, return_counts=True)
    return rows, times.astype(float)
