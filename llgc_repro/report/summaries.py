"""The summary tables: all that a report needs of the trials, and what is kept of a large sweep."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations, product
from math import comb
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from llgc_repro.experiment.results import (
    METHOD_KEYS,
    MethodAtScale,
    Results,
    rounded,
)
from llgc_repro.numerics.statistics import Interval, paired_interval, wilcoxon_tests
from llgc_repro.paper.claims import (
    Repeats,
    Tally,
    claim_rows,
    gain_rows,
    planned_pairs,
    reading_rows,
)
from llgc_repro.paper.readings import Case, cases_of
from llgc_repro.report.names import MOST_CURVES, MOST_CURVES_TABULATED, Names
from llgc_repro.support.arrays import DECIMALS_COMPARED

# A trial has collapsed if one class takes this share of the rows, and far more than is its due.
COLLAPSED_SHARE = 0.95
# A method is flagged if this share of its trials collapsed.
MOSTLY_COLLAPSED = 0.5
# Past this many cases, claims.csv has the first reading alone. readings.csv has all.
MOST_CASES_IN_FULL = 200
CURVE_KEYS = [*METHOD_KEYS, "sampling"]
TIME_PARTS = ["graph_seconds", "prepare_seconds", "solve_seconds"]

# A table for each of `SCHEMAS`, and `scores`: as `accuracy`, but of all of a large sweep too.
Summary = dict[str, pd.DataFrame]


class Schema(NamedTuple):
    keys: list[str]  # those that name a row
    measures: list[str]
    added: tuple[str, ...] = ()  # measures that the files of earlier releases lack

    def table(self, rows: Any) -> pd.DataFrame:
        return rounded(pd.DataFrame(rows, columns=[*self.keys, *self.measures, *self.added]))


_INTERVAL, _MEANS = list(Interval._fields), ["balanced_mean", "unreached_mean"]
_PAIR_KEYS = ["method", "scale", "sampling", "rival", "rival_scale"]
SCHEMAS = {
    "accuracy": Schema([*CURVE_KEYS, "labels"], ["mean", "std", *_MEANS], ("collapsed_share",)),
    "ranking": Schema(CURVE_KEYS, ["mean", *_MEANS, "collapsed_share"]),
    "comparisons": Schema(["dataset", *_PAIR_KEYS], _INTERVAL),
    "comparisons-by-labels": Schema(["dataset", *_PAIR_KEYS, "labels"], _INTERVAL),
    "samplings": Schema([*CURVE_KEYS, "rival_sampling", "labels"], _INTERVAL),
    "wilcoxon": Schema(_PAIR_KEYS, ["wins", "losses", "p", "p_holm"]),
    "timing": Schema(METHOD_KEYS, [*TIME_PARTS, "total_seconds", "threads"]),
    "claims": Schema(
        [*Case._fields, "claim", "dataset", "rival"],
        _INTERVAL,
        added=("balanced_mean", "balanced_low", "balanced_high"),
    ),
    "readings": Schema([*Case._fields, "claim"], list(Tally._fields)),
    "gains": Schema([*Case._fields, "rival"], _INTERVAL),
}


def summarise(results: Results) -> Summary:
    assert results.trials is not None, "without trials, use read_summary"
    names, cases, trials = Names(results.record), cases_of(results.record), results.trials
    datasets = list(names.datasets)
    limits = {name: max(COLLAPSED_SHARE, (1 + names.largest_share(name)) / 2) for name in datasets}
    trials = trials.assign(collapsed=trials["top_class_share"] >= trials["dataset"].map(limits))
    ranking, scores = _means(trials, CURVE_KEYS), _means(trials, [*CURVE_KEYS, "labels"])
    repeats, balanced = _per_repeat(trials), _per_repeat(trials, "balanced_accuracy")
    claims = SCHEMAS["claims"].table(claim_rows(cases, datasets, repeats, balanced))
    is_in_full = len(cases) <= MOST_CASES_IN_FULL
    planned, by_labels, samplings = planned_pairs(cases, datasets), [], []
    for counts in names.label_counts.values():
        means, at_count = at_counts(scores, counts), _per_repeat(at_counts(trials, counts))
        for keys, gain in _method_gains(names, means, at_count, planned):
            by_labels.append((*keys, counts[keys[0]], *gain))
        for keys, gain in _sampling_gains(names, at_count):
            samplings.append((*keys, counts[keys[0]], *gain))
    solves = trials.groupby(METHOD_KEYS, as_index=False)[["solve_seconds"]].median()
    timing = results.builds.merge(rounded(solves), on=METHOD_KEYS)
    rows = {
        "accuracy": names.abridged(scores),
        "ranking": ranking,
        "comparisons": [
            keys + gain for keys, gain in _method_gains(names, ranking, repeats, planned)
        ],
        "comparisons-by-labels": by_labels,
        "samplings": samplings,
        "wilcoxon": wilcoxon_rows(names, ranking),
        "timing": timing.assign(total_seconds=timing[TIME_PARTS].sum(axis=1)),
        "claims": claims if is_in_full else claims[claims["reading"] == claims["reading"][0]],
        "readings": reading_rows(claims),
        "gains": gain_rows(cases, datasets, repeats),
    }
    return {name: SCHEMAS[name].table(rows[name]) for name in SCHEMAS} | {"scores": scores}


def at_counts(table: pd.DataFrame, counts: Mapping[str, int]) -> pd.DataFrame:
    """The rows at one of `Names.label_counts`."""
    return table[table["labels"] == table["dataset"].map(counts)]


def best_first(scores: pd.DataFrame, sampling: str) -> pd.DataFrame:
    """Mean accuracy, (method, scale) × data set. One that failed somewhere has NaN, and is last."""
    means: dict[tuple, dict[str, float]] = defaultdict(dict)
    for row in scores[scores["sampling"] == sampling].to_dict("records"):
        means[row["method"], row["scale"]][row["dataset"]] = row["mean"]
    table = pd.DataFrame(means.values(), index=list(means))
    overall = table.mean(axis=1, skipna=False).round(DECIMALS_COMPARED)
    return table.iloc[np.argsort(-overall.to_numpy(), kind="stable")]


def focus_first(names: Names, accuracies: pd.DataFrame) -> list[MethodAtScale]:
    """The highlighted method at its best scale, or else the leader; then the rest, best first."""
    ranked = [MethodAtScale(*each) for each in accuracies.index]
    highlighted = [each for each in ranked if each.method == names.record.highlight]
    return list(dict.fromkeys([*highlighted[:1], *ranked]))


def tests_across(names: Names, accuracies: pd.DataFrame) -> dict[tuple, tuple]:
    """Wilcoxon's, across data sets: of the highlighted method against each other, or all pairs."""
    complete = accuracies.dropna()
    candidates = focus_first(names, complete) if len(accuracies.columns) > 1 else []
    is_highlighted = bool(candidates) and candidates[0].method == names.record.highlight
    if not is_highlighted and len(candidates) > MOST_CURVES_TABULATED:
        return {}
    pairs = _pairs(candidates, every=not is_highlighted)
    means = dict(zip(complete.index, complete.to_numpy(), strict=True))
    tests = wilcoxon_tests([means[first] - means[second] for first, second in pairs])
    return dict(zip(pairs, tests, strict=True))


def _pairs(candidates: list[MethodAtScale], every: bool) -> list[tuple]:
    """Every pair, or else those of the first."""
    return list(combinations(candidates, 2) if every else product(candidates[:1], candidates[1:]))


def _means(trials: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    means = trials.groupby(keys, sort=False).agg(
        mean=("accuracy", "mean"),
        std=("accuracy", "std"),
        balanced_mean=("balanced_accuracy", "mean"),
        unreached_mean=("unreached", "mean"),
        collapsed_share=("collapsed", "mean"),
    )
    return rounded(means.reset_index())


def _per_repeat(trials: pd.DataFrame, score: str = "accuracy") -> Repeats:
    """Means over the label counts. Repeats are independent, which their trials need not be."""
    means = trials.groupby([*CURVE_KEYS, "repeat"], sort=False)[score].mean().unstack()
    rows = zip(means.index, means.to_numpy(), strict=True)
    return {curve: row[~np.isnan(row)] for curve, row in rows}  # some data sets may have fewer


def _method_gains(
    names: Names, scores: pd.DataFrame, repeats: Repeats, planned: Mapping[frozenset, int]
) -> Iterator[tuple[tuple, Interval]]:
    """Paired differences on each data set.

    A pair in `planned` was named before the run, in a family of the given size. Any other may have
    been picked after looking, so its family is every pair on every data set.
    """
    for sampling in names.record.samplings:
        candidates = focus_first(names, best_first(scores, sampling))
        every_pair = len(names.datasets) * comb(len(candidates), 2)
        pairs = _pairs(candidates, every=len(candidates) <= MOST_CURVES)
        for dataset, (first, second) in product(names.datasets, pairs):
            ours, theirs = (dataset, *first, sampling), (dataset, *second, sampling)
            if ours in repeats and theirs in repeats:
                family = planned.get(frozenset([first, second]), every_pair)
                yield (*ours, *second), paired_interval(repeats[ours], repeats[theirs], family)


def _sampling_gains(names: Names, repeats: Repeats) -> Iterator[tuple[tuple, Interval]]:
    """What each method gains by one sampling over another, repeat by repeat."""
    rivals = names.sampling_rivals
    curves = [each for each in repeats if each[3] in rivals and each[1:3] in names.tabulated]
    for *method, sampling in curves:
        ours, theirs = repeats[*method, sampling], repeats[*method, rivals[sampling]]
        yield (*method, sampling, rivals[sampling]), paired_interval(ours, theirs, len(curves))


def wilcoxon_rows(names: Names, ranking: pd.DataFrame) -> list[tuple]:
    return [
        (*first, sampling, *second, *test)
        for sampling in names.record.samplings
        for (first, second), test in tests_across(names, best_first(ranking, sampling)).items()
    ]
