"""The comparison of any run's methods: who leads, by how much, and who has collapsed."""

import pandas as pd

from llgc_repro.report.document import Cell, Section, TextTable
from llgc_repro.report.names import Names
from llgc_repro.report.statistics import Ranks, rank_across_datasets
from llgc_repro.report.summary import COLLAPSED_SHARE, Summary, accuracy_by_candidate
from llgc_repro.report.tables import MOSTLY_COLLAPSED, difference_cell, percent

MOST_RANKED = 20
_MOST_NAMED = 6
FLAGS = {
    "‡": f"Collapsed: in most trials one class took {COLLAPSED_SHARE:.0%} of the rows or more.",
    "§": "Most rows were connected to no label, so the rule for unreached rows decided them.",
}
COVERAGE = (
    "An interval is Student's t on the differences between two methods on the same splits, one for "
    "each repeat, averaged over the label counts. It covers the choice of labelled rows on this "
    "fixed data, not other samples or other data sets. Bonferroni's correction makes the "
    "intervals of all the comparisons under one sampling hold together, with 95% confidence."
)


def ranking_section(names: Names, summary: Summary) -> Section:
    tables = []
    for sampling in names.samplings:
        tables.append(ranking_table(names, summary, sampling))
        if len(summary.comparisons):
            tables.append(_leader_table(names, summary, sampling))
    return Section("Ranking", tables)


def ranking_table(names: Names, summary: Summary, sampling: str) -> TextTable:
    accuracies = accuracy_by_candidate(summary.ranking, sampling)
    accuracies = accuracies.reindex(columns=list(names.datasets))
    by_dataset = summary.ranking[summary.ranking["sampling"] == sampling]
    flags = _flagged(names, by_dataset)
    complete = accuracies.dropna()
    ranks = rank_across_datasets(complete.to_numpy().T)
    overall = pd.DataFrame(
        {
            "Mean": complete.mean(axis=1).map(percent),
            "Balanced": by_dataset.groupby(["method", "scale"])["balanced_mean"]
            .mean()
            .map(percent),
            "Rank": pd.Series([f"{rank:.2f}" for rank in ranks.mean_ranks], complete.index),
        },
        index=complete.index,
        columns=["Mean", "Balanced", "Rank"] if len(names.datasets) > 1 else ["Balanced"],
    ).reindex(accuracies.index, fill_value="–")
    best = accuracies.max().to_dict()
    rows: list[list[str | Cell]] = []
    for candidate in accuracies.index[:MOST_RANKED]:
        cells = [
            Cell(
                "".join(sign for sign in flags if (*candidate, dataset) in flags[sign])
                + percent(mean),
                "best" if mean == best[dataset] else "",
            )
            for dataset, mean in accuracies.loc[candidate].items()
        ]
        rows.append([names.method(*candidate), *cells, *overall.loc[candidate]])
    notes = [_tests_note(ranks, [names.method(*candidate) for candidate in complete.index])]
    notes += [f"{sign}\xa0{FLAGS[sign]}" for sign in flags if flags[sign]]
    if len(accuracies) > MOST_RANKED:
        notes.append(f"The best {MOST_RANKED} of {len(accuracies)}; ranking.csv has all.")
    return TextTable(
        f"Mean accuracy (%) over all label counts{names.sampling_suffix(sampling)}",
        ["Method", *names.datasets.values(), *overall.columns],
        rows,
        note=" ".join(notes).strip(),
    )


def _flagged(names: Names, ranking: pd.DataFrame) -> dict[str, set[tuple[str, str, str]]]:
    """For each sign of `FLAGS`, the methods, scales and data sets that get it."""
    keys = pd.MultiIndex.from_frame(ranking[["method", "scale", "dataset"]])
    sizes = ranking["dataset"].map({each.name: each.rows for each in names.record.datasets})
    return {
        "‡": set(keys[ranking["collapsed_share"] >= MOSTLY_COLLAPSED]),
        "§": set(keys[ranking["unreached_mean"] > sizes / 2]),
    }


def _tests_note(ranks: Ranks, methods: list[str]) -> str:
    if ranks.friedman_p is None:
        return ""
    behind = [methods[place] for place in ranks.behind_the_first]
    listed = "; ".join(behind) if len(behind) <= _MOST_NAMED else f"{len(behind)} methods"
    return (
        f"Friedman's test that all rank alike across data sets: p = {ranks.friedman_p:.2g}. "
        f"Below the leader by Nemenyi's test, at 5%: {listed or 'none'}."
    )


def _leader_table(names: Names, summary: Summary, sampling: str) -> TextTable:
    leader, *rivals = accuracy_by_candidate(summary.ranking, sampling).index[:MOST_RANKED]
    cells = {
        ((row["rival"], row["rival_scale"]), row["dataset"]): difference_cell(row)
        for row in summary.comparisons.to_dict("records")
        if (row["method"], row["scale"], row["sampling"]) == (*leader, sampling)
    }
    return TextTable(
        f"Points by which {names.method(*leader)} leads{names.sampling_suffix(sampling)}",
        ["Over", *names.datasets.values()],
        [
            [names.method(*rival), *(cells.get((rival, name), "–") for name in names.datasets)]
            for rival in rivals
        ],
        note=COVERAGE,
    )
