"""Paired comparisons of methods on one data set, and ranks across several."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from llgc_repro.arrays import Floats

CONFIDENCE = 0.95


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


@cache
def _t_quantile(samples: int, comparisons: int) -> float:
    return float(stats.t.isf((1 - CONFIDENCE) / 2 / comparisons, samples - 1))


def half_width(deviation: Floats | float, samples: int, comparisons: int = 1) -> Floats:
    """Of the Student's t interval of a mean, Bonferroni-corrected. One sample gives NaN."""
    return deviation * np.array(_t_quantile(samples, comparisons) / np.sqrt(samples))


def paired_interval(ours: Floats, theirs: Floats, comparisons: int) -> Interval:
    """The mean of `ours - theirs`, in an interval that holds jointly with `comparisons` in all."""
    differences = ours - theirs
    deviation = differences.std(ddof=1) if len(differences) > 1 else np.nan
    mean, margin = differences.mean(), half_width(deviation, len(differences), comparisons)
    # Rounded, so that round-off between equal methods is not a difference.
    return Interval(*(round(float(end), 9) + 0.0 for end in (mean, mean - margin, mean + margin)))


def per_repeat(trials: pd.DataFrame) -> dict[tuple[str, ...], Floats]:
    """For each (dataset, method, scale, sampling), each repeat's mean over the label counts.

    Repeats are independent draws, which the trials within one need not be.
    """
    keys = ["dataset", "method", "scale", "sampling"]
    means = trials.groupby([*keys, "repeat"], sort=False)["accuracy"].mean().unstack()
    return dict(zip(means.index, means.to_numpy(), strict=True))


@dataclass(frozen=True)
class Ranks:
    mean_ranks: Floats
    friedman_p: float | None  # that all methods are alike
    behind_the_first: list[int]  # the methods shown to rank lower, allowing for every pair


def rank_across_datasets(accuracies: Floats) -> Ranks:
    """Demšar's (2006) tests on data sets × methods: Friedman's, then Nemenyi's against method 0."""
    datasets, methods = accuracies.shape
    accuracies = accuracies.round(9)
    mean_ranks = stats.rankdata(-accuracies, axis=1).mean(axis=0)
    if datasets < 2 or methods < 2 or not np.ptp(accuracies, axis=1).any():
        return Ranks(mean_ranks, None, [])
    gaps = np.abs(mean_ranks - mean_ranks[0]) / np.sqrt(methods * (methods + 1) / (12 * datasets))
    leader_p = stats.studentized_range.sf(gaps, methods, np.inf)
    # With two methods, Friedman's test and Nemenyi's are the same test.
    friedman_p = stats.friedmanchisquare(*accuracies.T).pvalue if methods > 2 else leader_p[1]
    behind = (leader_p < 1 - CONFIDENCE) & (mean_ranks > mean_ranks[0])
    return Ranks(mean_ranks, float(friedman_p), np.flatnonzero(behind).tolist())
