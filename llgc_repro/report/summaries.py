"""The summary tables: all that a report needs of the trials, and what is kept of a large sweep."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, product
from math import comb
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from llgc_repro.experiment.record import MethodAtScale, RunRecord, locate
from llgc_repro.experiment.results import METHOD_KEYS, Results, read_csv, require_rows, rounded
from llgc_repro.numerics.statistics import Interval, holm, paired_interval, wilcoxon_p
from llgc_repro.paper.claims import ACCURACY_CLAIMS, Tally
from llgc_repro.paper.evidence import Evidence, Repeats, tallies
from llgc_repro.paper.readings import Case
from llgc_repro.report.names import MOST_CURVES, MOST_CURVES_TABULATED, Names
from llgc_repro.support.arrays import DECIMALS_COMPARED

# A trial has collapsed if one class takes this share of the rows, and far more than is its due.
COLLAPSED_SHARE = 0.95
# A method is flagged if this share of its trials collapsed.
MOSTLY_COLLAPSED = 0.5
CURVE_KEYS = [*METHOD_KEYS, "sampling"]
TIME_PARTS = ["graph_seconds", "prepare_seconds", "solve_seconds"]
_INTERVAL = list(Interval._fields)


class Schema(NamedTuple):
    keys: list[str]  # those that name a row
    measures: list[str]
    added: tuple[str, ...] = ()  # measures that the files of earlier releases lack

    @property
    def columns(self) -> list[str]:
        return [*self.keys, *self.measures, *self.added]

    def table(self, rows: Any) -> pd.DataFrame:
        return rounded(pd.DataFrame(rows, columns=self.columns))


_PAIR_KEYS = ["method", "scale", "sampling", "rival", "rival_scale"]
SCHEMAS = {
    "accuracy": Schema(
        [*CURVE_KEYS, "labels"],
        ["mean", "std", "balanced_mean", "unreached_mean"],
        added=("collapsed_share",),
    ),
    "ranking": Schema(CURVE_KEYS, ["mean", "balanced_mean", "unreached_mean", "collapsed_share"]),
    "comparisons": Schema(["dataset", *_PAIR_KEYS], _INTERVAL),
    "comparisons_by_labels": Schema(["dataset", *_PAIR_KEYS, "labels"], _INTERVAL),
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
FILES = {name: f"{name.replace('_', '-')}.csv" for name in SCHEMAS}
# A folder may be kept without these, which are bulky or follow from the others.
PAIRED = ("comparisons", "comparisons_by_labels", "samplings", "wilcoxon")


@dataclass(frozen=True, eq=False)
class Summary:
    accuracy: pd.DataFrame
    ranking: pd.DataFrame
    comparisons: pd.DataFrame
    comparisons_by_labels: pd.DataFrame
    samplings: pd.DataFrame
    wilcoxon: pd.DataFrame
    timing: pd.DataFrame
    claims: pd.DataFrame
    readings: pd.DataFrame
    gains: pd.DataFrame
    # These two have no file.
    scores: pd.DataFrame  # as `accuracy`, but of every curve of a large sweep too
    wilcoxon_by_labels: dict[str, pd.DataFrame]


def summarise(results: Results) -> Summary:
    trials = results.trials
    assert trials is not None, "without trials, use read_summary"
    names, evidence = Names(results.record), Evidence(results.record)
    trials = trials.assign(collapsed=_has_collapsed(names, trials))
    ranking = SCHEMAS["ranking"].table(_means(trials, CURVE_KEYS))
    scores = _means(trials, SCHEMAS["accuracy"].keys)
    is_tabulated = pd.MultiIndex.from_frame(scores[CURVE_KEYS[1:]]).isin(names.tabulated)
    repeats, planned = _per_repeat(trials), evidence.planned_pairs
    claims = SCHEMAS["claims"].table(
        evidence.claims(repeats, _per_repeat(trials, "balanced_accuracy"))
    )
    by_labels, samplings = [], []
    for counts in names.label_counts.values():
        at_count = _per_repeat(at_counts(trials, counts))
        pairs = _comparisons(names, at_counts(scores, counts), at_count, planned)
        by_labels += [(*keys, counts[keys[0]], *gain) for keys, gain in pairs.items()]
        pairs = _sampling_gains(names, at_count)
        samplings += [(*keys, counts[keys[0]], *gain) for keys, gain in pairs.items()]
    pairs = _comparisons(names, ranking, repeats, planned)
    solves = trials.groupby(METHOD_KEYS, as_index=False)["solve_seconds"].median()
    timing = results.builds.merge(solves, on=METHOD_KEYS)
    rows = {
        "accuracy": scores[is_tabulated],
        "comparisons": [(*keys, *gain) for keys, gain in pairs.items()],
        "comparisons_by_labels": by_labels,
        "samplings": samplings,
        "timing": timing.assign(total_seconds=timing[TIME_PARTS].sum(axis=1)),
        "claims": evidence.abridged(claims),
        "readings": tallies(claims),
        "gains": evidence.gains(repeats),
    }
    tables = {name: SCHEMAS[name].table(each) for name, each in rows.items()}
    return _with_tests(names, scores, tables | {"ranking": ranking})


def read_summary(folder: Path, record: RunRecord) -> Summary:
    tables = {}
    for name, schema in SCHEMAS.items():
        path, tables[name] = locate(folder, FILES[name]), schema.table([])
        if path.name in record.files and (name not in PAIRED or path.exists()):
            stored = path.read_bytes().partition(b"\n")[0]
            added = [column for column in schema.added if column.encode() in stored]
            columns = [*schema.keys, *schema.measures, *added]
            tables[name] = read_csv(folder, path.stem, columns).reindex(columns=schema.columns)
    if tables["readings"].empty:  # as in format 1, whose claims.csv has every reading
        tables["readings"] = SCHEMAS["readings"].table(tallies(tables["claims"]))
    tables["readings"] = tables["readings"].astype(dict.fromkeys(Tally._fields, int))
    return _with_tests(Names(record), tables["accuracy"], tables)


def require_whole(folder: Path, record: RunRecord, summary: Summary) -> None:
    """Refuse stored summaries with rows lost or added, where they are all there is to draw from."""
    names, cases, finished = Names(record), Evidence(record).cases, record.finished
    curves = {(*each, sampling) for each in finished for sampling in record.samplings}
    tabulated = set(names.tabulated)
    points = {
        (dataset, *curve, count)
        for dataset, *curve in curves
        if tuple(curve) in tabulated
        for count in names.datasets[dataset].label_counts
    }

    def of_each_claim(table: pd.DataFrame) -> list[tuple]:
        stored = set(table[list(Case._fields)].itertuples(index=False, name=None))
        return list(product(stored & cases.keys(), ACCURACY_CLAIMS))

    expected: dict[str, set[tuple]] = {
        "accuracy": points,
        "ranking": curves,
        "timing": finished,
        "readings": {(*case, claim.number) for case, claim in of_each_claim(summary.readings)},
        "claims": {
            (*case, claim.number, dataset, rival)
            for case, claim in of_each_claim(summary.claims)
            for dataset, rival in product(names.datasets, claim.rivals)
        },
    }
    for name, keys in expected.items():
        require_rows(folder / FILES[name], getattr(summary, name), SCHEMAS[name].keys, keys)


def at_counts(table: pd.DataFrame, counts: Mapping[str, int]) -> pd.DataFrame:
    """The rows at one of `Names.label_counts`."""
    return table[table["labels"] == table["dataset"].map(counts)]


def accuracy_by_candidate(scores: pd.DataFrame, sampling: str) -> pd.DataFrame:
    """(method, scale) × data set, best first. One that failed somewhere has NaN and comes last."""
    rows = scores[scores["sampling"] == sampling]
    means = rows.set_index(["method", "scale", "dataset"])["mean"]
    in_run_order = pd.MultiIndex.from_frame(rows[["method", "scale"]]).unique()
    table = means.unstack().reindex(in_run_order)
    overall = table.mean(axis=1, skipna=False).round(DECIMALS_COMPARED)
    return table.iloc[np.argsort(-overall.to_numpy(), kind="stable")]


def focus_first(names: Names, accuracies: pd.DataFrame) -> list[MethodAtScale]:
    """The highlighted method at its best scale, or else the leader; then the rest, best first."""
    ranked = [MethodAtScale(*each) for each in accuracies.index]
    highlighted = [each for each in ranked if each.method == names.record.highlight]
    return list(dict.fromkeys([*highlighted[:1], *ranked]))


def _has_collapsed(names: Names, trials: pd.DataFrame) -> pd.Series:
    limits = {
        name: max(COLLAPSED_SHARE, (1 + names.largest_share(name)) / 2) for name in names.datasets
    }
    return trials["top_class_share"] >= trials["dataset"].map(limits).astype(float)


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


def _comparisons(
    names: Names, scores: pd.DataFrame, repeats: Repeats, planned: Mapping[frozenset, int]
) -> dict[tuple, Interval]:
    """Paired differences on each data set.

    A pair in `planned` was named before the run, in a family of the given size. Any other may have
    been picked after looking, so its family is every pair on every data set.
    """
    gains = {}
    for sampling in names.record.samplings:
        candidates = focus_first(names, accuracy_by_candidate(scores, sampling))
        every_pair = len(names.datasets) * comb(len(candidates), 2)
        if len(candidates) <= MOST_CURVES:
            pairs = list(combinations(candidates, 2))
        else:
            pairs = [(candidates[0], rival) for rival in candidates[1:]]
        for dataset, (first, second) in product(names.datasets, pairs):
            ours, theirs = (dataset, *first, sampling), (dataset, *second, sampling)
            if ours in repeats and theirs in repeats:
                family = planned.get(frozenset([first, second]), every_pair)
                gains[*ours, *second] = paired_interval(repeats[ours], repeats[theirs], family)
    return gains


def _sampling_gains(names: Names, repeats: Repeats) -> dict[tuple, Interval]:
    """What each method gains by one sampling over another, repeat by repeat."""
    shown = {curve.candidate for curve in names.tabulated}
    pairs = [
        ((dataset, method, scale, sampling), names.sampling_rivals[sampling])
        for dataset, method, scale, sampling in repeats
        if sampling in names.sampling_rivals and (method, scale) in shown
    ]
    return {
        (*ours, rival): paired_interval(repeats[ours], repeats[*ours[:-1], rival], len(pairs))
        for ours, rival in pairs
    }


def _with_tests(names: Names, scores: pd.DataFrame, tables: dict[str, pd.DataFrame]) -> Summary:
    by_labels = {
        labels: _wilcoxon(names, at_counts(scores, counts))
        for labels, counts in names.label_counts.items()
    }
    tables = tables | {"wilcoxon": _wilcoxon(names, tables["ranking"])}
    return Summary(**tables, scores=scores, wilcoxon_by_labels=by_labels)


def _wilcoxon(names: Names, scores: pd.DataFrame) -> pd.DataFrame:
    """Tests across data sets: of the highlighted method against each other, or of every pair."""
    rows = []
    for sampling in names.record.samplings if scores["dataset"].nunique() > 1 else []:
        accuracies = accuracy_by_candidate(scores, sampling).dropna()
        means = dict(zip(accuracies.index, accuracies.to_numpy(), strict=True))
        candidates = focus_first(names, accuracies)
        if candidates and candidates[0].method == names.record.highlight:
            pairs = [(candidates[0], rival) for rival in candidates[1:]]
        else:
            pairs = list(combinations(candidates, 2)) if len(means) <= MOST_CURVES_TABULATED else []
        gaps = [(means[first] - means[second]).round(DECIMALS_COMPARED) for first, second in pairs]
        p_values = np.array([wilcoxon_p(gap) for gap in gaps])
        for (first, second), gap, *p in zip(pairs, gaps, p_values, holm(p_values), strict=True):
            rows.append((*first, sampling, *second, (gap > 0).sum(), (gap < 0).sum(), *p))
    return SCHEMAS["wilcoxon"].table(rows)
