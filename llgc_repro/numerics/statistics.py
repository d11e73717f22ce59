"""Paired comparisons of methods on one data set, and tests across several.

These rest on `scipy.special`: importing `scipy.stats` would cost `run paper` nearly a tenth.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, stdtrit

from llgc_repro.support.arrays import DECIMALS_COMPARED, Floats, Integers

SIGNIFICANCE = 0.05


class Interval(NamedTuple):
    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, row: dict) -> "Interval":
        return cls(row["mean"], row["low"], row["high"])


def rows_by(keys: list[str], table: pd.DataFrame) -> dict[tuple, dict]:
    """The rows of a long table, in order, to be looked up by the `keys` that name each."""
    return {tuple(row[key] for key in keys): row for row in table.to_dict("records")}


def half_width(deviation: Floats | float, samples: Integers | int, family: int = 1) -> Floats:
    """Of the Student's t interval of a mean, Bonferroni-corrected. One sample gives NaN."""
    quantile = -stdtrit(samples - 1, SIGNIFICANCE / 2 / family)
    return deviation * quantile / np.sqrt(samples)


def paired_interval(ours: Floats, theirs: Floats, family: int) -> Interval:
    """The mean of `ours - theirs`, in an interval that holds jointly with `family` in all."""
    differences = ours - theirs
    deviation = differences.std(ddof=1) if len(differences) > 1 else np.nan
    mean = differences.mean()
    margin = half_width(deviation, len(differences), family)
    ends = mean, mean - margin, mean + margin
    return Interval(*(round(float(end), DECIMALS_COMPARED) + 0.0 for end in ends))  # never -0.0


def ranks(accuracies: pd.DataFrame) -> pd.DataFrame:
    """Of methods × data sets: 1 for the best on a data set. Equal methods share their ranks."""
    return accuracies.round(DECIMALS_COMPARED).rank(ascending=False)


def friedman_p(accuracies: pd.DataFrame) -> float | None:
    """Friedman's test that the methods (rows) rank alike on the data sets.

    None where it says nothing: all tie, or even one order on every data set would not be
    significant. Two methods are left to Wilcoxon's test.
    """
    methods, datasets = accuracies.shape
    deviations = ranks(accuracies).to_numpy() - (methods + 1) / 2
    least_p = chdtrc(methods - 1, datasets * (methods - 1))
    if methods < 3 or least_p >= SIGNIFICANCE or not deviations.any():
        return None
    between_methods = (deviations.sum(axis=1) ** 2).sum()
    statistic = (methods - 1) * between_methods / (deviations**2).sum()
    return float(chdtrc(methods - 1, statistic))


def wilcoxon_tests(gaps: list[Floats]) -> list[tuple[int, int, float, float]]:
    """For each pair's differences on the data sets: its wins, its losses, p, and Holm's p."""
    gaps = [gap.round(DECIMALS_COMPARED) for gap in gaps]
    p_values = np.array([wilcoxon_p(gap) for gap in gaps])
    tests = zip(gaps, p_values, holm(p_values), strict=True)
    return [((gap > 0).sum(), (gap < 0).sum(), p, corrected) for gap, p, corrected in tests]


def wilcoxon_p(differences: Floats) -> float:
    """Wilcoxon's signed-rank test, two-sided, without the zeros.

    It is exact with ties too, where SciPy's is so only up to 13 differences.
    """
    differences = differences.round(DECIMALS_COMPARED)
    differences = differences[differences != 0]
    # Twice a rank is a whole number, even where tied values share one.
    doubled_ranks = np.array(2 * pd.Series(np.abs(differences)).rank(), dtype=np.int64)
    # The chance of each sum of positive ranks, if each sign were a toss of a coin.
    chances = np.zeros(doubled_ranks.sum() + 1)
    chances[0] = 1
    for rank in doubled_ranks.tolist():
        chances = (chances + np.roll(chances, rank)) / 2
    smaller_sum = min(doubled_ranks[differences > 0].sum(), doubled_ranks[differences < 0].sum())
    return min(1.0, 2 * float(chances[: smaller_sum + 1].sum()))


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction: p-values to compare with the level of the whole family."""
    order = np.argsort(p_values)
    tests_left = np.arange(len(p_values), 0, -1)
    corrected = np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * tests_left)
    return corrected.clip(max=1)
