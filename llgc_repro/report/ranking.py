"""The table of methods × data sets: who leads, and who has collapsed."""

import pandas as pd

from llgc_repro.report.cells import NO_VALUE, percent
from llgc_repro.report.document import Cell, TextTable
from llgc_repro.report.names import MethodAtScale, Names
from llgc_repro.report.statistics import friedman_p, ranks
from llgc_repro.report.summary_tables import COLLAPSED_SHARE, accuracy_by_candidate, focus_first

MOST_RANKED = 20
# A method is flagged if this share of its trials collapsed.
MOSTLY_COLLAPSED = 0.5
_FLAGS = {
    "‡": f"Collapsed: in most trials one class took {COLLAPSED_SHARE:.0%} of the rows or more.",
    "§": "Most rows were connected to no label, so the rule for unreached rows decided them.",
}


def ranking_table(names: Names, ranking: pd.DataFrame, sampling: str) -> TextTable:
    accuracies = accuracy_by_candidate(ranking, sampling).reindex(columns=list(names.datasets))
    ranking = ranking[ranking["sampling"] == sampling]
    flags = _flags(names, ranking)
    complete = accuracies.dropna()
    overall = _overall(complete, ranking).reindex(accuracies.index, fill_value=NO_VALUE)
    best = accuracies.max()
    shown = focus_first(names, accuracies)[:MOST_RANKED]
    rows: list[list[str | Cell]] = []
    for method, scale in accuracies.index[accuracies.index.isin(shown)]:
        row: list[str | Cell] = [method_cell(names, MethodAtScale(method, scale))]
        for dataset, mean in accuracies.loc[(method, scale)].items():
            text = flags.get((dataset, method, scale), "") + percent(mean)
            row.append(Cell(text, "best" if mean == best[dataset] else ""))
        rows.append([*row, *overall.loc[(method, scale)]])

    notes = [*names.caveats, *_label_counts(names), "Balanced: the mean of the classes' recalls."]
    if len(names.datasets) > 1 and (p := friedman_p(complete)) is not None:
        notes.append(f"Friedman's test that all rank alike across data sets: p = {p:.2g}.")
    signs = "".join(flags.values())
    notes += [f"{sign}\xa0{meaning}" for sign, meaning in _FLAGS.items() if sign in signs]
    if len(accuracies) > MOST_RANKED:
        notes.append(f"{MOST_RANKED} of {len(accuracies)} are shown; ranking.csv has all.")
    return TextTable(
        f"Mean accuracy (%) over all label counts{names.conditions(sampling)}",
        ["Method", *names.dataset_titles.values(), *overall.columns],
        rows,
        note=" ".join(notes),
        label=names.label("ranking", sampling),
    )


def method_cell(names: Names, candidate: MethodAtScale) -> Cell:
    is_highlighted = candidate.method == names.record.highlight
    return Cell(names.method(*candidate), "best" if is_highlighted else "")


def _label_counts(names: Names) -> list[str]:
    """A note on them, if all the data sets have the same."""
    listings = set()
    for name, dataset in names.datasets.items():
        shares = names.shares(name)
        listings.add(", ".join(shares.get(count, str(count)) for count in dataset.label_counts))
    return [f"Labels: {listing}." for listing in listings] if len(listings) == 1 else []


def _overall(accuracies: pd.DataFrame, ranking: pd.DataFrame) -> pd.DataFrame:
    """The columns that follow those of the data sets."""
    balanced = ranking.groupby(["method", "scale"])["balanced_mean"].mean()
    overall = pd.DataFrame(
        {
            "Mean": accuracies.mean(axis=1).map(percent),
            "Balanced": balanced.reindex(accuracies.index).map(percent),
            "Rank": ranks(accuracies).mean(axis=1).map("{:.2f}".format),
        },
        dtype=object,
    )
    return overall if len(accuracies.columns) > 1 else overall[["Balanced"]]


def _flags(names: Names, ranking: pd.DataFrame) -> dict[tuple, str]:
    """The signs of `_FLAGS` for each data set, method and scale."""
    flags = {}
    for row in ranking.to_dict("records"):
        signs = "‡" if row["collapsed_share"] >= MOSTLY_COLLAPSED else ""
        if row["unreached_mean"] > names.datasets[row["dataset"]].rows / 2:
            signs += "§"
        flags[row["dataset"], row["method"], row["scale"]] = signs
    return flags
