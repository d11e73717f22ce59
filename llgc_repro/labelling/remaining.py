"""How many unlabelled rows have a class, whether its labels were drawn, suggested or hunted.

A row's chance of the class is taken to be logistic in the rank of its score (Platt 1999). The
labels give that curve a posterior, and each curve gives a count. Their order plays no part.
"""

from functools import cache

import numpy as np
from scipy.special import expit, log_expit, logit, ndtri, softmax

from llgc_repro.auto.prepared import FittedAuto
from llgc_repro.auto.suggestion import HuntScores
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Flags, Floats, Integers

LEVEL = 0.9
SLOPE, SLOPE_WIDTH = 1.5, 1.5  # its log-normal prior, in log odds for a standard deviation of rank
# A hunt finds the rows that are like each other, so the rest are poorer than its curve says. This
# is the mean and the spread of that error in the log odds of a count, and its mean for one row.
COUNT_BIAS, COUNT_ERROR, CHANCE_BIAS = 2.4, 1.7, 1.0
# For all that n answers show, one row in n may be of a kind that has not been seen. The mean of
# that number is capped, or no hunt in a long table could ever end.
MOST_UNSEEN = 12

_BINS = np.linspace(-5, 5, 51)  # of ranks, as quantiles of the normal distribution
_LOG_ODDS = np.linspace(-10, 10, 401)  # of the class in the whole table
_DEVIATIONS = np.linspace(-1.5, 2, 22)  # of the slope
_DRAWS, _SAMPLED_ROWS = 2000, 4000


def remaining(
    auto: FittedAuto, rows: Integers, unknown: int, sought: int | None
) -> list[tuple[int, int]]:
    """For each class, the fewest and the most of the unlabelled `rows` that likely have it.

    So many of them are `unknown`, and may have any class. A hunt may have `sought` one class.
    """
    if not len(rows):
        return [(0, 0)] * auto.labels.class_count
    hunt, random = HuntScores(auto), np.random.default_rng(0)
    scores = hunt(rows[sample_rows(len(rows), _SAMPLED_ROWS)])
    curves = (_curves(auto, hunt, each, own, len(rows)) for each, own in enumerate(scores.T))
    counts = np.array([each.counts(len(rows) - unknown, random) for each in curves])
    # After a hunt every curve rests on rows like the finds, and leaves the others to no class.
    is_sought = np.arange(len(counts)) == sought
    largest = np.bincount(np.where(is_sought, -np.inf, scores).argmax(axis=1)).argmax()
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
        hunt = HuntScores(auto)
        found[rows] = _curves(auto, hunt, wanted, hunt(rows)[:, wanted], len(rows)).chances()
    return found


def _curves(
    auto: FittedAuto, hunt: HuntScores, wanted: int, scores: Floats, rows: int
) -> "ChanceCurves":
    places = sample_rows(len(auto.regressed), _SAMPLED_ROWS)
    has_class = auto.labels.classes[auto.regressed[places]] == wanted
    return ChanceCurves(hunt.regression.left_out[places, wanted], has_class, scores, rows)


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
        posterior = softmax(log_likelihoods + log_prior)
        self.log_odds = np.random.default_rng(0).choice(log_odds, _DRAWS, p=posterior)

        # Somers' D: 0 if the labelled rows score like the others, and 1 if all score higher.
        self.selection = 2 * (labelled.mean() - self.ranks.mean())
        # A hunt cannot see rows that are like none of its finds. As in Good and Turing's estimate,
        # those are about as many as the finds that the others would not have put first.
        lucky_finds = np.sum(left_out[has_class] < scores.max())
        self.hidden_share = lucky_finds / (labels + rows) + min(1 / labels, MOST_UNSEEN / rows)

    def counts(self, total: int, random: np.random.Generator) -> Integers:
        """One for each curve, among `total` rows of which those with `scores` are a sample."""
        seen = expit(self.log_odds) @ _binned(self.ranks) / len(self.ranks)
        errors = self.selection * random.normal(COUNT_BIAS, COUNT_ERROR, _DRAWS)
        hidden = max(self.selection, 0) * random.exponential(self.hidden_share, _DRAWS)
        shares = expit(logit(seen.clip(max=1)) - errors) + hidden
        return random.binomial(total, random.permutation(shares.clip(max=1)))

    def chances(self) -> Floats:
        curve = expit(self.log_odds - self.selection * CHANCE_BIAS).mean(axis=0)
        return np.interp(ndtri(self.ranks), _BINS, curve)


@cache
def _grid() -> tuple[Floats, Floats, Floats]:
    """Each curve's log prior, and its log odds and log chance in each of `_BINS`."""
    deviations, overall = (each.ravel() for each in np.meshgrid(_DEVIATIONS, _LOG_ODDS))
    slopes = SLOPE * np.exp(SLOPE_WIDTH * deviations)
    # These give the class about its `overall` log odds, whatever the slope (MacKay 1992).
    intercepts = overall * np.sqrt(1 + slopes**2 * np.pi / 8)
    log_odds = intercepts[:, None] + slopes[:, None] * _BINS
    uniform_share = log_expit(overall) + log_expit(-overall)
    return uniform_share - deviations**2 / 2, log_odds, log_expit(log_odds)


def _count_below(values: Floats, limits: Floats) -> Floats:
    """A tie counts as a half."""
    ordered = np.sort(values)
    return (ordered.searchsorted(limits) + ordered.searchsorted(limits, "right")) / 2


def _binned(ranks: Floats) -> Integers:
    """How many lie nearest to each of `_BINS`."""
    bins = np.digitize(ndtri(ranks), (_BINS[1:] + _BINS[:-1]) / 2)
    return np.bincount(bins, minlength=len(_BINS))
