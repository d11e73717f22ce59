"""How many unlabelled rows have a class, whether its labels were drawn, suggested or hunted.

A row's chance of the class is taken to be logistic in the rank of its score (Platt 1999). The
labels give that curve a posterior, and each curve gives a count. Their order plays no part.
"""

from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np
from scipy.special import expit, log_expit, ndtri, softmax

from llgc_repro.auto.prepared import FittedAuto
from llgc_repro.auto.suggestion import HuntScores
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Flags, Floats, Integers

LEVEL = 0.9
SLOPE, SLOPE_WIDTH = 2.5, 0.7  # its log-normal prior, in log odds for a standard deviation of rank
# A hunt finds the rows that are like each other, so the rest are poorer than its curve says. These
# are the mean of that error in log odds, and its spread times the root of the number of labels.
HUNT_BIAS, HUNT_ERROR = 1.1, 18.0
HUNT_SKEW = 2.0  # the spread is wider on the poorer side
RUN_OUT = 0.08  # the chance that an all-out hunt's finds are about to end, whatever its curve says
# And it cannot see rows that are like none of its finds. Their number for each find has a gamma
# prior of this shape and scale: usually none, and over a third once in twenty hunts.
HIDDEN = 0.25, 0.3
PRIOR_FINDS = 5  # added to the finds, so that a very few cannot seem to be all

_BINS = np.linspace(-5, 5, 51)
_MIDPOINTS = np.linspace(-5, 5, 201)  # the ranks at which a curve may pass one half
_DEVIATIONS = np.linspace(-3, 3, 19)
_CERTAIN = 1000  # in log odds
_DRAWS, _SAMPLED_ROWS = 2000, 4000


def remaining(auto: FittedAuto, rows: Integers, unknown: int) -> list[tuple[int, int]]:
    """For each class, the fewest and the most of the unlabelled `rows` that likely have it.

    So many of them are `unknown`, and may have any class.
    """
    if not len(rows):
        return [(0, 0)] * auto.labels.class_count
    curves, random = _curves(auto, rows, _SAMPLED_ROWS), np.random.default_rng(0)
    counts = np.array([each.counts(len(rows) - unknown, random) for each in curves])
    # After a hunt every curve rests on rows like the finds, and leaves the others to no class.
    largest = counts.mean(axis=1).argmax()
    rest = len(rows) - unknown - (counts.sum(axis=0) - counts[largest])
    if np.median(rest) > np.quantile(counts[largest], 3 / 4):
        counts[largest] = rest.clip(min=0)
    ranges = np.quantile(counts, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1, method="nearest")
    return [(int(low), int(high) + unknown) for low, high in ranges.T]


def chances(auto: FittedAuto, wanted: int) -> Floats:
    """Each unlabelled row's chance of a class, which falls in the order that a hunt would take."""
    found = np.zeros(len(auto.prepared.points))
    rows = np.delete(np.arange(len(found)), auto.labels.rows)
    if len(rows):
        found[rows] = next(islice(_curves(auto, rows, len(rows)), wanted, None)).chances()
    return found


def _curves(auto: FittedAuto, rows: Integers, most: int) -> Iterator["ChanceCurves"]:
    """Each class's, from the scores of a sample of so many `rows`."""
    hunt, places = HuntScores(auto), sample_rows(len(auto.labels.rows), _SAMPLED_ROWS)
    left_out, scores = hunt.left_out(places), hunt(rows[sample_rows(len(rows), most)])
    for each, has_class in enumerate(auto.labels.one_hot[places].T > 0):
        yield ChanceCurves(left_out[:, each], has_class, scores[:, each], len(rows))


class ChanceCurves:
    """Draws from the posterior of one class's curve."""

    def __init__(self, left_out: Floats, has_class: Flags, scores: Floats, rows: int) -> None:
        """`left_out` is each label's score from the others; `scores` are a sample of `rows`'."""
        labels, both = len(left_out), np.append(left_out, scores)
        below = _count_below(left_out, both) + _count_below(scores, both) * rows / len(scores)
        labelled, self.ranks = np.split(below / (labels + rows), [labels])
        found, missed = _binned(labelled[has_class]), _binned(labelled[~has_class])

        log_prior, log_odds, log_chances = _grid()
        log_likelihoods = log_chances @ (found + missed) - log_odds @ missed
        random = np.random.default_rng(0)
        drawn = random.choice(log_odds, _DRAWS, p=softmax(log_likelihoods + log_prior))

        # Somers' D: 0 if the labelled rows score like the others, and ±1 if all are above or below.
        selection = 2 * (labelled.mean() - self.ranks.mean())
        noise = random.normal(0, HUNT_ERROR / np.sqrt(labels), (_DRAWS, 1))
        errors = HUNT_BIAS + np.where(noise > 0, HUNT_SKEW * noise, noise)
        errors[random.random(_DRAWS) < RUN_OUT * selection**2] = _CERTAIN
        self.curves = expit(drawn - selection * errors)
        finds = (found if selection > 0 else missed).sum() + PRIOR_FINDS
        self.hidden_shares = selection * finds * random.gamma(*HIDDEN, _DRAWS) / (labels + rows)

    def counts(self, total: int, random: np.random.Generator) -> Integers:
        """One for each curve, among `total` rows of which those with `scores` are a sample."""
        shares = self.curves @ _binned(self.ranks) / len(self.ranks) + self.hidden_shares
        return random.binomial(total, random.permutation(shares.clip(0, 1)))

    def chances(self) -> Floats:
        return np.interp(ndtri(self.ranks), _BINS, self.curves.mean(axis=0))


@cache
def _grid() -> tuple[Floats, Floats, Floats]:
    """Each curve's log prior, and its log odds and log chance in each of `_BINS`."""
    deviations, midpoints = (each.ravel() for each in np.meshgrid(_DEVIATIONS, _MIDPOINTS))
    slopes = SLOPE * np.exp(SLOPE_WIDTH * deviations)
    log_odds = slopes[:, None] * (_BINS - midpoints[:, None])
    return -(deviations**2) / 2, log_odds, log_expit(log_odds)


def _count_below(values: Floats, limits: Floats) -> Floats:
    """A tie counts as a half."""
    ordered = np.sort(values)
    return (ordered.searchsorted(limits) + ordered.searchsorted(limits, "right")) / 2


def _binned(ranks: Floats) -> Integers:
    """How many lie nearest to each of `_BINS`, as quantiles of the normal distribution."""
    bins = np.digitize(ndtri(ranks), (_BINS[1:] + _BINS[:-1]) / 2)
    return np.bincount(bins, minlength=len(_BINS))
