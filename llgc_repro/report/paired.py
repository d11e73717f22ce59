"""The table of one method against each other: on each data set, and across them."""

import pandas as pd

from llgc_repro.report.cells import NO_VALUE, difference_cell, interval_of, p_cell
from llgc_repro.report.document import Cell, TextTable
from llgc_repro.report.names import MethodAtScale, Names
from llgc_repro.report.ranking import MOST_RANKED
from llgc_repro.report.statistics import SIGNIFICANCE, Interval
from llgc_repro.report.summary_tables import accuracy_by_candidate, focus_first

COVERAGE = (
    "An interval is Student's t on the differences between two methods on the same splits, one for "
    "each repeat, averaged over the label counts. It covers the choice of labelled rows on this "
    "fixed data, not other samples or other data sets."
)
_EVERY_PAIR = "Bonferroni's correction makes those of all pairs hold together, with 95% confidence."
_PLANNED = "A pair that claims.md judges keeps its interval from there."


def paired_table(
    names: Names,
    ranking: pd.DataFrame,
    comparisons: pd.DataFrame,
    wilcoxon: pd.DataFrame,
    sampling: str,
    *,
    some_planned: bool,
) -> TextTable | None:
    """Against the highlighted method, or else the leader. None if no pair of it was compared."""
    focus, *rivals = focus_first(names, accuracy_by_candidate(ranking, sampling))[:MOST_RANKED]
    intervals = _intervals(focus, comparisons[comparisons["sampling"] == sampling])
    if not intervals:
        return None
    wilcoxon = wilcoxon[wilcoxon["sampling"] == sampling]
    tests = _tests(focus, wilcoxon)
    header = ["Over", *names.dataset_titles.values()]
    notes = [*names.caveats, COVERAGE, _EVERY_PAIR]
    if some_planned:
        notes.append(_PLANNED)
    if tests:
        header += ["Won–lost", "p"]
        notes.append(_wilcoxon_note(len(wilcoxon), len(names.datasets)))
    rows = []
    for rival in rivals:
        row: list[str | Cell] = [names.method(*rival)]
        for dataset in names.datasets:
            interval = intervals.get((rival, dataset))
            row.append(difference_cell(interval) if interval else NO_VALUE)
        if tests:
            row += tests.get(rival, [NO_VALUE, NO_VALUE])
        rows.append(row)
    return TextTable(
        f"Points of accuracy that {names.method(*focus)} gains{names.conditions(sampling)}",
        header,
        rows,
        note=" ".join(notes),
        label=names.label("comparisons", sampling),
    )


def _pair(row: dict) -> tuple[MethodAtScale, MethodAtScale]:
    rival = MethodAtScale(row["rival"], row["rival_scale"])
    return MethodAtScale(row["method"], row["scale"]), rival


def _intervals(focus: MethodAtScale, comparisons: pd.DataFrame) -> dict[tuple, Interval]:
    """The gain of `focus`, by rival and data set, whichever way round the pair was stored."""
    intervals = {}
    for row in comparisons.to_dict("records"):
        first, second = _pair(row)
        if first == focus:
            intervals[second, row["dataset"]] = interval_of(row)
        elif second == focus:
            intervals[first, row["dataset"]] = Interval(-row["mean"], -row["high"], -row["low"])
    return intervals


def _tests(focus: MethodAtScale, wilcoxon: pd.DataFrame) -> dict[MethodAtScale, list[str | Cell]]:
    return {
        _pair(row)[1]: [f"{row['wins']}–{row['losses']}", p_cell(row["p_holm"])]
        for row in wilcoxon.to_dict("records")
        if _pair(row)[0] == focus
    }


def _wilcoxon_note(pairs: int, datasets: int) -> str:
    note = "p is from Wilcoxon's signed-rank test across the data sets, two-sided"
    note += f", with Holm's correction for {pairs} pairs." if pairs > 1 else "."
    p_if_all_won = 2 * 0.5**datasets
    if pairs * p_if_all_won >= SIGNIFICANCE:
        note += f" With only {datasets} data sets, none can fall below {SIGNIFICANCE}."
    return note
