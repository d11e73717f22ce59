"""The summary tables: all that a report needs of the trials, and what is kept of a large sweep."""

from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd

from llgc_repro.arrays import Floats
from llgc_repro.experiment.results import METHOD_KEYS, Results, read_csv, rounded, write_csv
from llgc_repro.paper.claims import ACCURACY_CLAIMS, PROPOSED
from llgc_repro.paper.readings import VOTE, readings
from llgc_repro.report.names import MOST_CURVES, Names
from llgc_repro.report.statistics import Interval, paired_interval, per_repeat

CURVE_KEYS = [*METHOD_KEYS, "sampling"]
_READING_KEYS = ["reading", "scale", "sampling"]
# For each table, the columns that name a row and those that were measured.
COLUMNS = {
    "accuracy": ([*CURVE_KEYS, "labels"], ["mean", "std", "balanced_mean", "unreached_mean"]),
    "ranking": (CURVE_KEYS, ["mean", "balanced_mean", "unreached_mean", "collapsed_share"]),
    "comparisons": ([*CURVE_KEYS, "rival", "rival_scale"], list(Interval._fields)),
    "claims": ([*_READING_KEYS, "claim", "dataset", "rival"], list(Interval._fields)),
    "gains": ([*_READING_KEYS, "rival"], list(Interval._fields)),
    "timing": (
        METHOD_KEYS,
        ["graph_seconds", "prepare_seconds", "solve_seconds", "total_seconds", "threads"],
    ),
}
# A trial has collapsed if one class takes this share of the rows, and far more than is its due.
COLLAPSED_SHARE = 0.95

Repeats = dict[tuple[str, ...], Floats]


@dataclass(frozen=True, eq=False)
class Summary:
    accuracy: pd.DataFrame
    ranking: pd.DataFrame
    comparisons: pd.DataFrame
    claims: pd.DataFrame
    gains: pd.DataFrame
    timing: pd.DataFrame

    def write(self, folder: Path) -> None:
        for name, table in vars(self).items():
            if len(table):
                write_csv(table, folder / f"{name}.csv")


def read_summary(folder: Path, files: list[str]) -> Summary:
    return Summary(
        **{
            name: read_csv(folder, name, keys + values)
            if f"{name}.csv" in files
            else _table(name, [])
            for name, (keys, values) in COLUMNS.items()
        }
    )


def summarise(results: Results, trials: pd.DataFrame) -> Summary:
    names, repeats = Names(results.record), per_repeat(trials)
    ranking = _ranking(names, trials)
    judged = results.record.config["repeats"] > 1  # a verdict needs intervals
    return Summary(
        _accuracy(names, trials),
        ranking,
        _comparisons(names, ranking, repeats),
        _claims(names, repeats) if judged else _table("claims", []),
        _gains(names, repeats) if judged else _table("gains", []),
        _timing(results.builds, trials),
    )


def accuracy_by_candidate(ranking: pd.DataFrame, sampling: str) -> pd.DataFrame:
    """(method, scale) × data set, best first. One that failed somewhere has NaN and comes last."""
    rows = ranking[ranking["sampling"] == sampling]
    table = rows.pivot_table("mean", ["method", "scale"], "dataset", sort=False)
    means = table.mean(axis=1, skipna=False).round(9)
    return table.loc[means.sort_values(ascending=False, kind="stable").index]


def _table(name: str, rows: list[tuple[object, ...]] | pd.DataFrame) -> pd.DataFrame:
    keys, values = COLUMNS[name]
    return rounded(pd.DataFrame(rows, columns=keys + values))


def _means(trials: pd.DataFrame, name: str, **more: tuple[str, str]) -> pd.DataFrame:
    means = trials.groupby(COLUMNS[name][0], sort=False).agg(
        mean=("accuracy", "mean"),
        balanced_mean=("balanced_accuracy", "mean"),
        unreached_mean=("unreached", "mean"),
        **more,
    )
    return _table(name, means.reset_index())


def _accuracy(names: Names, trials: pd.DataFrame) -> pd.DataFrame:
    tabulated = pd.MultiIndex.from_frame(trials[CURVE_KEYS[1:]]).isin(names.tabulated)
    return _means(trials[tabulated], "accuracy", std=("accuracy", "std"))


def _ranking(names: Names, trials: pd.DataFrame) -> pd.DataFrame:
    largest = {d.name: max(d.class_sizes) / sum(d.class_sizes) for d in names.record.datasets}
    limit = np.maximum(COLLAPSED_SHARE, (1 + trials["dataset"].map(largest).astype(float)) / 2)
    trials = trials.assign(collapsed=trials["top_class_share"] >= limit)
    return _means(trials, "ranking", collapsed_share=("collapsed", "mean"))


def _timing(builds: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    solves = trials.groupby(METHOD_KEYS, as_index=False)["solve_seconds"].median()
    table = builds.merge(solves, on=METHOD_KEYS)
    parts = table[["graph_seconds", "prepare_seconds", "solve_seconds"]]
    return _table("timing", table.assign(total_seconds=parts.sum(axis=1)))


def _comparisons(names: Names, ranking: pd.DataFrame, repeats: Repeats) -> pd.DataFrame:
    rows = []
    for sampling in names.samplings:
        candidates = list(accuracy_by_candidate(ranking, sampling).index)
        # The leader was picked after looking, so the correction is always for every pair.
        family = len(names.datasets) * len(candidates) * (len(candidates) - 1) // 2
        if len(candidates) <= MOST_CURVES:
            pairs = list(combinations(candidates, 2))
        else:
            pairs = list(product(candidates[:1], candidates[1:]))
        for dataset, (first, second) in product(names.datasets, pairs):
            ours, theirs = ((dataset, *each, sampling) for each in (first, second))
            if ours in repeats and theirs in repeats:
                rows.append(
                    (*ours, *second, *paired_interval(repeats[ours], repeats[theirs], family))
                )
    return _table("comparisons", rows)


def _claims(names: Names, repeats: Repeats) -> pd.DataFrame:
    family = len(names.datasets) * sum(len(claim.rivals) for claim in ACCURACY_CLAIMS)
    rows = []
    for reading, *context in product(readings(names), names.scales, names.samplings):
        for claim in ACCURACY_CLAIMS:
            for dataset, rival in product(names.datasets, claim.rivals):
                ours, theirs = (
                    repeats[dataset, reading.methods[kind], *context] for kind in (PROPOSED, rival)
                )
                interval = paired_interval(ours, theirs, family)
                rows.append((reading.name, *context, claim.number, dataset, rival, *interval))
    return _table("claims", rows)


def _gains(names: Names, repeats: Repeats) -> pd.DataFrame:
    """LLGC(l0,K) less each of its halves alone, averaged over the data sets."""
    halves, rows = ("l0", VOTE), []
    for reading, *context in product(readings(names), names.scales, names.samplings):
        if VOTE in reading.methods:
            means = {
                kind: np.mean([repeats[name, method, *context] for name in names.datasets], axis=0)
                for kind, method in reading.methods.items()
            }
            for rival in halves:
                interval = paired_interval(means[PROPOSED], means[rival], len(halves))
                rows.append((reading.name, *context, rival, *interval))
    return _table("gains", rows)
