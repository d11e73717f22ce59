"""The summary tables: all that a report needs of the trials, and what is kept of a large sweep."""

from collections.abc import Mapping
from itertools import combinations, product
from math import comb
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from llgc_repro.experiment.results import METHOD_KEYS, rounded
from llgc_repro.report.names import MOST_CURVES, MOST_CURVES_TABULATED, MethodAtScale, Names
from llgc_repro.report.statistics import Interval, holm, paired_interval, wilcoxon_p
from llgc_repro.support.arrays import DECIMALS_COMPARED, Floats

# A trial has collapsed if one class takes this share of the rows, and far more than is its due.
COLLAPSED_SHARE = 0.95
CURVE_KEYS = [*METHOD_KEYS, "sampling"]
TIME_PARTS = ["graph_seconds", "prepare_seconds", "solve_seconds"]

# For each data set, method, scale and sampling: each repeat's mean over the label counts.
Repeats = dict[tuple[str, ...], Floats]


class Schema(NamedTuple):
    keys: list[str]  # those that name a row
    measures: list[str]

    def table(self, rows: Any) -> pd.DataFrame:
        return rounded(pd.DataFrame(rows, columns=self.keys + self.measures))


ACCURACY = Schema([*CURVE_KEYS, "labels"], ["mean", "std", "balanced_mean", "unreached_mean"])
RANKING = Schema(CURVE_KEYS, ["mean", "balanced_mean", "unreached_mean", "collapsed_share"])
COMPARISONS = Schema([*CURVE_KEYS, "rival", "rival_scale"], list(Interval._fields))
WILCOXON = Schema(
    ["method", "scale", "sampling", "rival", "rival_scale"], ["wins", "losses", "p", "p_holm"]
)
TIMING = Schema(METHOD_KEYS, [*TIME_PARTS, "total_seconds", "threads"])


def per_repeat(trials: pd.DataFrame) -> Repeats:
    """Repeats are independent draws, which the trials within one need not be."""
    means = trials.groupby([*CURVE_KEYS, "repeat"], sort=False)["accuracy"].mean().unstack()
    rows = zip(means.index, means.to_numpy(), strict=True)
    return {curve: row[~np.isnan(row)] for curve, row in rows}  # some data sets may have fewer


def accuracy_summary(names: Names, trials: pd.DataFrame) -> pd.DataFrame:
    curves = pd.MultiIndex.from_frame(trials[["method", "scale", "sampling"]])
    return _means(trials[curves.isin(names.tabulated)], ACCURACY, std=("accuracy", "std"))


def ranking_summary(names: Names, trials: pd.DataFrame) -> pd.DataFrame:
    limits = {}
    for name, dataset in names.datasets.items():
        largest_share = max(dataset.class_sizes) / sum(dataset.class_sizes)
        limits[name] = max(COLLAPSED_SHARE, (1 + largest_share) / 2)
    collapsed = trials["top_class_share"] >= trials["dataset"].map(limits).astype(float)
    return _means(
        trials.assign(collapsed=collapsed), RANKING, collapsed_share=("collapsed", "mean")
    )


def timing_summary(builds: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    solves = trials.groupby(METHOD_KEYS, as_index=False)["solve_seconds"].median()
    table = builds.merge(solves, on=METHOD_KEYS)
    return TIMING.table(table.assign(total_seconds=table[TIME_PARTS].sum(axis=1)))


def accuracy_by_candidate(ranking: pd.DataFrame, sampling: str) -> pd.DataFrame:
    """(method, scale) × data set, best first. One that failed somewhere has NaN and comes last."""
    rows = ranking[ranking["sampling"] == sampling]
    table = rows.pivot_table("mean", ["method", "scale"], "dataset", sort=False)
    means = table.mean(axis=1, skipna=False).round(DECIMALS_COMPARED)
    return table.loc[means.sort_values(ascending=False, kind="stable").index]


def focus_first(names: Names, accuracies: pd.DataFrame) -> list[MethodAtScale]:
    """The highlighted method at its best scale, or else the leader; then the rest, best first."""
    ranked = [MethodAtScale(*each) for each in accuracies.index]
    highlighted = [each for each in ranked if each.method == names.record.highlight]
    return list(dict.fromkeys([*highlighted[:1], *ranked]))


def comparisons_summary(
    names: Names, ranking: pd.DataFrame, repeats: Repeats, planned: Mapping[frozenset, int]
) -> pd.DataFrame:
    """Paired differences on each data set.

    A pair in `planned` was named before the run, in a family of the given size. Any other may have
    been picked after looking, so its family is every pair on every data set.
    """
    rows = []
    for sampling in names.record.samplings:
        focus, *rivals = candidates = focus_first(names, accuracy_by_candidate(ranking, sampling))
        every_pair = len(names.datasets) * comb(len(candidates), 2)
        if len(candidates) <= MOST_CURVES:
            pairs = list(combinations(candidates, 2))
        else:
            pairs = [(focus, rival) for rival in rivals]
        for dataset, (first, second) in product(names.datasets, pairs):
            ours, theirs = (dataset, *first, sampling), (dataset, *second, sampling)
            if ours in repeats and theirs in repeats:
                family = planned.get(frozenset([first, second]), every_pair)
                interval = paired_interval(repeats[ours], repeats[theirs], family)
                rows.append((*ours, *second, *interval))
    return COMPARISONS.table(rows)


def wilcoxon_summary(names: Names, ranking: pd.DataFrame) -> pd.DataFrame:
    """Tests across data sets: of the highlighted method against each other, or of every pair."""
    rows = []
    for sampling in names.record.samplings:
        accuracies = accuracy_by_candidate(ranking, sampling)
        accuracies = accuracies.reindex(columns=list(names.datasets)).dropna()
        means = dict(zip(accuracies.index, accuracies.to_numpy(), strict=True))
        pairs = _pairs_tested(names, focus_first(names, accuracies))
        gaps = [(means[first] - means[second]).round(DECIMALS_COMPARED) for first, second in pairs]
        p_values = np.array([wilcoxon_p(gap) for gap in gaps])
        for (first, second), gap, *p in zip(pairs, gaps, p_values, holm(p_values), strict=True):
            rows.append((*first, sampling, *second, (gap > 0).sum(), (gap < 0).sum(), *p))
    return WILCOXON.table(rows)


def _pairs_tested(
    names: Names, candidates: list[MethodAtScale]
) -> list[tuple[MethodAtScale, MethodAtScale]]:
    if len(names.datasets) < 2 or not candidates:
        return []
    focus, *rivals = candidates
    if focus.method == names.record.highlight:
        return [(focus, rival) for rival in rivals]
    return list(combinations(candidates, 2)) if len(candidates) <= MOST_CURVES_TABULATED else []


def _means(trials: pd.DataFrame, columns: Schema, **more: tuple[str, str]) -> pd.DataFrame:
    means = trials.groupby(columns.keys, sort=False).agg(
        mean=("accuracy", "mean"),
        balanced_mean=("balanced_accuracy", "mean"),
        unreached_mean=("unreached", "mean"),
        **more,
    )
    return columns.table(means.reset_index())
