"""The tables of any run, as text: methods compared, and its accuracy, data, times and settings."""

from collections.abc import Sequence
from itertools import product
from statistics import fmean
from typing import Any

import pandas as pd

from llgc_repro.experiment.results import METHOD_KEYS
from llgc_repro.methods.variants import setting_text
from llgc_repro.numerics.statistics import SIGNIFICANCE, Interval, friedman_p, ranks, rows_by
from llgc_repro.report.document import (
    NO_VALUE,
    Cell,
    TextTable,
    best_if,
    difference_cell,
    percent,
    plus_or_minus,
)
from llgc_repro.report.names import Names, safe_stems
from llgc_repro.report.summaries import (
    COLLAPSED_SHARE,
    MOSTLY_COLLAPSED,
    TIME_PARTS,
    Summary,
    at_counts,
    best_first,
    focus_first,
    tests_across,
)

MOST_RANKED = 20
_SMALLEST_P_SHOWN = 0.001
COVERAGE = (
    "An interval is Student's t on the differences between two methods on the same splits, one for "
    "each repeat. It covers the choice of labelled rows on this fixed data, not other samples or "
    "other data sets."
)
_EVERY_PAIR = "Bonferroni's correction makes those of all pairs hold together, with 95% confidence."
_PLANNED = "The pairs that claims.md judges are corrected among themselves."
_FLAGS = {
    "‡": f"Collapsed: in most trials one class took {COLLAPSED_SHARE:.0%} of the rows or more.",
    "§": "Most rows were connected to no label, so the rule for unreached rows decided them.",
}
_LOSS_TO_A_GUESS = (
    "‡\xa0A loss to a method that mostly guesses one class. On balanced accuracy it is a gain."
)
_SAMPLINGS = (
    "An interval is Student's t on the differences, one for each repeat. Bonferroni's correction "
    "makes those at one label count hold together, with 95% confidence. Each sampling is scored on "
    "the rows that it left unlabelled."
)


class Comparison:
    """The methods under one sampling: at one of `Names.label_counts`, or averaged over them all."""

    def __init__(self, names: Names, summary: Summary, sampling: str, labels: str | None) -> None:
        self.names, self.sampling, self.labels = names, sampling, labels
        self.has_claims = len(summary["claims"]) > 0
        self.datasets = list(names.label_counts[labels] if labels else names.datasets)
        rows = summary["scores" if labels or names.has_one_label_count else "ranking"]
        pairs = summary["comparisons-by-labels" if labels else "comparisons"]
        if labels:
            rows, pairs = (at_counts(each, names.label_counts[labels]) for each in (rows, pairs))
        self.scores = rows_by(METHOD_KEYS, rows[rows["sampling"] == sampling])
        self.pairs = rows_by(
            [*METHOD_KEYS, "rival", "rival_scale"], pairs[pairs["sampling"] == sampling]
        )
        self.of_all_run = best_first(rows, sampling).reindex(columns=self.datasets)
        is_kept = [method in names.entries for method, _ in self.of_all_run.index]
        self.accuracies = self.of_all_run[is_kept]
        self.shown = focus_first(names, self.accuracies)[:MOST_RANKED]

    def ranking(self) -> TextTable:
        """Methods × data sets."""
        names, accuracies, complete = self.names, self.accuracies, self.accuracies.dropna()
        best, totals = accuracies.max().to_dict(), self._totals(complete)
        rows, signs = [], ""
        for method in accuracies.index[accuracies.index.isin(self.shown)]:
            row: list[str | Cell] = [_method_cell(names, *method)]
            for dataset in self.datasets:
                if score := self.scores.get((dataset, *method)):
                    flags = self._flags(score)
                    text = plus_or_minus(flags + percent(score["mean"]), score.get("std"))
                    row.append(best_if(score["mean"] == best[dataset], text))
                    signs += flags
                else:
                    row.append(NO_VALUE)
            rows.append(row + [column.get(method, NO_VALUE) for column in totals.values()])

        notes = [*self._label_notes(), "Balanced: the mean of the classes' recalls."]
        if (p := friedman_p(complete)) is not None:
            notes.append(f"Friedman's test that all rank alike across data sets: p = {p:.2g}.")
        notes += [f"{sign}\xa0{meaning}" for sign, meaning in _FLAGS.items() if sign in signs]
        if len(accuracies) > MOST_RANKED:
            notes.append(f"{MOST_RANKED} of {len(accuracies)} are shown; the CSV files have all.")
        has_test_rows = all(dataset.has_test_rows for dataset in names.record.datasets)
        caption = "Accuracy (%) on the test rows" if has_test_rows else "Mean accuracy (%)"
        return self._table("ranking", caption, "Method", list(totals), rows, notes)

    def paired(self) -> TextTable | None:
        """Of the highlighted method, or else the leader. None if no pair of it was compared."""
        focus, *rivals = self.shown
        gains = {}
        for dataset, rival in product(self.datasets, rivals):  # stored either way round
            if pair := self.pairs.get((dataset, *focus, *rival)):
                gains[dataset, rival] = Interval.of(pair)
            elif pair := self.pairs.get((dataset, *rival, *focus)):
                gains[dataset, rival] = Interval(-pair["mean"], -pair["high"], -pair["low"])
        if not gains:
            return None
        notes = ["One split gives no interval, and a small gain may be luck."]
        if any(self.names.datasets[name].repeats > 1 for name in self.datasets):
            notes = [COVERAGE, _EVERY_PAIR, *([_PLANNED] if self.has_claims else [])]
        rows: list[list[str | Cell]] = [[self.names.method(*rival)] for rival in rivals]
        for (row, rival), dataset in product(zip(rows, rivals, strict=True), self.datasets):
            gain, flag = gains.get((dataset, rival)), ""
            if gain and gain.high < 0 and self._only_guesses(dataset, rival, focus):
                flag = "‡"
                notes.append(_LOSS_TO_A_GUESS)
            row.append(difference_cell(gain, flag) if gain else NO_VALUE)

        tests, headings = tests_across(self.names, self.of_all_run), []
        if any((focus, rival) in tests for rival in rivals):
            headings = ["Won–lost"]
            p_if_all_won = 2 * 0.5 ** len(self.datasets)
            if len(tests) * p_if_all_won < SIGNIFICANCE:
                headings.append("p")
                holm = f", with Holm's correction for {len(tests)} pairs" if len(tests) > 1 else ""
                notes.append(f"p is from Wilcoxon's two-sided test across the data sets{holm}.")
        for row, rival in zip(rows, rivals, strict=True):
            row += _test_cells(tests.get((focus, rival)))[: len(headings)]
        caption = f"Points of accuracy that {self.names.method(*focus)} gains"
        return self._table("comparisons", caption, "Over", headings, rows, notes)

    def _table(
        self, stem: str, what: str, first: str, last: list[str], rows: list, notes: list[str]
    ) -> TextTable:
        """With a column for each data set, between the headings `first` and `last`."""
        names, label = self.names, self.names.label(stem, self.sampling)
        if self.labels:
            what += f" with {self.labels} {names.labels_word(self.sampling)}"
            label += f"-{self.labels}".replace("%", "-percent")
        elif not names.has_one_label_count:
            what += " over all label counts"
        header = [first, *(names.titles[name] for name in self.datasets), *last]
        notes = list(dict.fromkeys([*names.caveats, *notes]))
        return TextTable(what + names.conditions(self.sampling), header, rows, notes, label=label)

    def _label_notes(self) -> list[str]:
        names, notes = self.names, []
        are_alike = all(len(on) == len(names.datasets) for on in names.label_counts.values())
        if are_alike and not self.labels:
            notes.append(f"Labels: {', '.join(names.label_counts)}.")
        elif names.has_one_label_count:
            counts = [f"{each.title} {each.label_counts[0]:,}" for each in names.record.datasets]
            notes.append(f"Labels: {'; '.join(counts)}.")
        if any(pd.notna(score.get("std")) for score in self.scores.values()):
            notes.append("±: the standard deviation over the splits.")
        return notes

    def _totals(self, complete: pd.DataFrame) -> dict[str, dict]:
        """The columns after those of the data sets, for the methods that failed on none."""
        balanced = {
            method: percent(fmean(self.scores[name, *method]["balanced_mean"] for name in complete))
            for method in complete.index
        }
        if len(self.datasets) == 1:
            return {"Balanced": balanced}
        return {
            "Mean": complete.mean(axis=1).map(percent).to_dict(),
            "Balanced": balanced,
            "Rank": ranks(complete).mean(axis=1).map("{:.2f}".format).to_dict(),
        }

    def _flags(self, score: dict) -> str:
        is_cut_off = score["unreached_mean"] > self.names.datasets[score["dataset"]].rows / 2
        return "‡" * (score["collapsed_share"] >= MOSTLY_COLLAPSED) + "§" * is_cut_off

    def _only_guesses(self, dataset: str, rival: tuple, focus: tuple) -> bool:
        theirs, ours = self.scores[dataset, *rival], self.scores[dataset, *focus]
        return "‡" in self._flags(theirs) and theirs["balanced_mean"] < ours["balanced_mean"]


def comparisons(names: Names, summary: Summary, labels: Sequence[str | None]) -> list[Comparison]:
    """One for each sampling at each of `labels`, of which None is the average of all."""
    stored = set(summary["scores"]["sampling"])  # of a large sweep, perhaps only the first
    return [
        Comparison(names, summary, sampling, count)
        for count, sampling in product(labels, names.record.samplings)
        if count is None or sampling in stored
    ]


def sampling_tables(names: Names, samplings: pd.DataFrame) -> list[TextTable]:
    """For each sampling after the first, what each method gains by it at each label count."""
    tables, gains = [], rows_by(["sampling", *METHOD_KEYS, "labels"], samplings)
    for sampling, rival in names.sampling_rivals.items() if gains else ():
        rows = []
        for method, (labels, counts) in product(names.tabulated, names.label_counts.items()):
            found = [
                gains.get((sampling, name, *method, counts.get(name))) for name in names.datasets
            ]
            cells = [difference_cell(Interval.of(gain)) if gain else NO_VALUE for gain in found]
            rows.append([_method_cell(names, *method), labels, *cells])
        caption = f"Points of accuracy gained by going from the sampling {rival} to {sampling}"
        header = ["Method", "Labels", *names.titles.values()]
        label = names.label("samplings", sampling)
        tables.append(TextTable(caption, header, rows, [*names.caveats, _SAMPLINGS], label=label))
    return tables


def accuracy_tables(names: Names, scores: pd.DataFrame) -> list[TextTable]:
    """One for each data set and sampling: methods × label counts."""
    groups = dict(list(names.abridged(scores).groupby(["dataset", "sampling"])))
    keys = product(names.datasets, names.record.samplings)
    return [_accuracy_table(names, *key, groups[key]) for key in keys if key in groups]


def _accuracy_table(names: Names, name: str, sampling: str, scores: pd.DataFrame) -> TextTable:
    dataset, best = names.datasets[name], scores.groupby("labels")["mean"].max().to_dict()
    rows: dict[tuple, list[Cell]] = {}
    for row in scores.sort_values("labels", kind="stable").to_dict("records"):
        method = row["method"], row["scale"]
        text = plus_or_minus(percent(row["mean"]), row["std"])
        cells = rows.setdefault(method, [_method_cell(names, *method)])
        cells.append(best_if(row["mean"] == best[row["labels"]], text))
    marked, shares = names.marked(name, sampling), names.shares(name)
    header = ["Method"]
    for count in best:
        heading = f"{count} ({shares[count]})" if count in shares else str(count)
        header.append(f"{heading}†" if count in marked else heading)
    scored = "test" if dataset.has_test_rows else "unlabelled"
    caption = f"{dataset.title}{names.conditions(sampling)}: accuracy (%) on the {scored} rows"
    caption += f" by {names.labels_word(sampling)}"
    if dataset.repeats > 1:
        caption += f", mean ± standard deviation of {dataset.repeats} splits"
    notes = [*names.caveats, *(f"† {why.capitalize()}." for why in sorted(set(marked.values())))]
    stem = safe_stems(list(names.datasets))[list(names.datasets).index(name)]
    label = names.label(f"accuracy-{stem}", sampling)
    return TextTable(caption, header, list(rows.values()), notes, label=label)


def dataset_table(names: Names) -> TextTable:
    datasets = names.record.datasets
    columns = {
        "Data set": [each.title for each in datasets],
        "Rows": [f"{each.rows:,}" for each in datasets],
        "Features": [f"{each.features:,}" for each in datasets],
        "Links": [f"{each.links:,}" for each in datasets],
        "Classes": [f"{len(each.class_sizes):,}" for each in datasets],
        "Largest class (%)": [percent(names.largest_share(each.name)) for each in datasets],
    }
    if not any(each.links for each in datasets):
        del columns["Links"]
    caption = "The data sets" + names.as_in_the_paper("Table 1")
    rows = zip(*columns.values(), strict=True)
    return TextTable(caption, list(columns), list(rows), label="datasets")


def timing_table(names: Names, timing: pd.DataFrame) -> TextTable:
    parts, timing = [*TIME_PARTS, "total_seconds"], names.abridged(timing)
    rows = [
        [*_row_names(names, row), *(f"{1000 * row[part]:,.2f}" for part in parts)]
        for row in timing.to_dict("records")
    ]
    notes = [
        *names.caveats,
        "Graph includes any clustering. Factorisation is all other work that needs no label.",
        "Solve is the median over the splits.",
    ]
    if any("select" in entry for entry in names.entries.values()):
        notes.append("A method that selects is charged for all of its variants.")
    notes += [
        f"Threads a job: {' or '.join(map(str, sorted(timing['threads'].unique())))}.",
        f"Jobs sharing a machine: {names.record.execution.jobs_sharing_a_machine}.",
        f"Hardware: {'; '.join(names.record.hardware)}.",
    ]
    caption = "Milliseconds for one classification, and its parts"
    caption += names.as_in_the_paper("Table 2")
    header = ["Data set", "Method", "Graph", "Factorisation", "Solve", "Whole"]
    return TextTable(caption, header, rows, notes, text_columns=2, label="timing")


def graph_tables(names: Names, graphs: pd.DataFrame, ranking: pd.DataFrame) -> list[TextTable]:
    """One, if any method has a graph."""
    if graphs.empty:
        return []
    sampling, rows = names.record.samplings[0], []
    described = graphs.merge(ranking[ranking["sampling"] == sampling])
    for row in names.abridged(described).to_dict("records"):
        counts = [f"{row[count]:,.0f}" for count in ("edges", "pieces", "isolated_rows")]
        within, unreached = percent(row["same_class_weight"]), f"{row['unreached_mean']:.1f}"
        tone = "bad" if row["collapsed_share"] >= MOSTLY_COLLAPSED else ""
        collapsed = Cell(percent(row["collapsed_share"]), tone)
        rows.append([*_row_names(names, row), *counts, within, unreached, collapsed])
    header = ["Data set", "Method", "Edges", "Components", "Isolated rows"]
    header += ["Weight within classes (%)", "Unreached rows", "Collapsed trials (%)"]
    note = "Unreached rows lie in a component with no label: the mean over the splits."
    caption = f"What each graph is like{names.conditions(sampling)}"
    return [TextTable(caption, header, rows, [note], text_columns=2)]


def settings_tables(names: Names) -> list[TextTable]:
    record = names.record
    protocol = record.config | {"versions": record.versions}
    del protocol["dataset"], protocol["methods"]
    for dataset, recalls in record.approximate_search.items():
        methods = [name + (f" (recall {r:.2f})" if r else "") for name, r in recalls.items()]
        protocol[f"approximate search on {names.titles[dataset]}"] = methods
    settings = [[key, _spelt(value)] for key, value in protocol.items()]
    entries = [[name, _spelt(entry)] for name, entry in names.entries.items()]
    return [
        TextTable("The protocol", ["Setting", "Value"], settings, text_columns=2),
        TextTable("The methods", ["Name", "Settings"], entries, text_columns=2),
    ]


def _spelt(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_spelt(value[key])}" for key in value if key != "name")
    if isinstance(value, list):
        separator = "; " if any(isinstance(item, dict) for item in value) else ", "
        return separator.join(map(_spelt, value))
    return setting_text(value)


def _test_cells(test: tuple | None) -> list[str | Cell]:
    """The data sets won and lost, and the corrected p."""
    if test is None:
        return [NO_VALUE, NO_VALUE]
    wins, losses, _, p = test
    text = f"{p:.3f}" if p >= _SMALLEST_P_SHOWN else f"<\xa0{_SMALLEST_P_SHOWN}"
    return [f"{wins}–{losses}", best_if(p < SIGNIFICANCE, text)]


def _method_cell(names: Names, method: str, scale: str) -> Cell:
    return best_if(method == names.record.highlight, names.method(method, scale))


def _row_names(names: Names, row: dict) -> list[str]:
    return [names.titles[row["dataset"]], names.method(row["method"], row["scale"])]
