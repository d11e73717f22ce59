"""The tables that compare: methods × data sets, one method against each other, and samplings."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from llgc_repro.experiment.record import MethodAtScale
from llgc_repro.numerics.statistics import SIGNIFICANCE, Interval, friedman_p, ranks
from llgc_repro.report.document import (
    NO_VALUE,
    Cell,
    TextTable,
    difference_cell,
    p_cell,
    percent,
    plus_or_minus,
)
from llgc_repro.report.names import Names
from llgc_repro.report.summaries import (
    COLLAPSED_SHARE,
    CURVE_KEYS,
    MOSTLY_COLLAPSED,
    Summary,
    accuracy_by_candidate,
    at_counts,
    focus_first,
)

MOST_RANKED = 20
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


@dataclass(frozen=True, eq=False)
class Comparison:
    """The methods under one sampling: at one of `Names.label_counts`, or averaged over them all."""

    names: Names
    summary: Summary
    sampling: str
    labels: str | None = None

    def ranking_table(self) -> TextTable:
        names, accuracies = self.names, self._accuracies
        complete = accuracies.dropna()
        totals = self._totals(complete).reindex(accuracies.index, fill_value=NO_VALUE)
        best, signs = accuracies.max().to_dict(), ""
        rows: list[list[str | Cell]] = []
        for candidate in accuracies.index[accuracies.index.isin(self._shown)]:
            row: list[str | Cell] = [method_cell(names, MethodAtScale(*candidate))]
            for dataset in accuracies.columns:
                if score := self._scores.get((dataset, *candidate)):
                    flags = self._flags(score)
                    text = plus_or_minus(flags + percent(score["mean"]), score.get("std"))
                    row.append(Cell(text, "best" if score["mean"] == best[dataset] else ""))
                    signs += flags
                else:
                    row.append(NO_VALUE)
            rows.append([*row, *totals.loc[candidate]])

        notes = [*names.caveats, *self._label_notes()]
        notes.append("Balanced: the mean of the classes' recalls.")
        if (p := friedman_p(complete)) is not None:
            notes.append(f"Friedman's test that all rank alike across data sets: p = {p:.2g}.")
        notes += [f"{sign}\xa0{meaning}" for sign, meaning in _FLAGS.items() if sign in signs]
        if len(accuracies) > MOST_RANKED:
            notes.append(f"{MOST_RANKED} of {len(accuracies)} are shown; the CSV files have all.")
        header = ["Method", *self._titles, *totals.columns]
        has_test_rows = all(dataset.has_test_rows for dataset in names.record.datasets)
        caption = "Accuracy (%) on the test rows" if has_test_rows else "Mean accuracy (%)"
        return self._table(caption, "ranking", header, rows, notes)

    def paired_table(self) -> TextTable | None:
        """Of the highlighted method, or else the leader. None if no pair of it was compared."""
        focus, *rivals = self._shown
        gains = self._gains(focus)
        if not gains:
            return None
        header, notes = ["Over", *self._titles], [*self.names.caveats]
        if any(self.names.datasets[name].repeats > 1 for name in self._accuracies.columns):
            notes += [COVERAGE, _EVERY_PAIR, *([_PLANNED] if len(self.summary.claims) else [])]
        else:
            notes.append("One split gives no interval, and a small gain may be luck.")
        rows: list[list[str | Cell]] = []
        for rival in rivals:
            rows.append([self.names.method(*rival)])
            for dataset in self._accuracies.columns:
                gain = gains.get((dataset, rival))
                is_flagged = gain and gain.high < 0 and self._only_guesses(dataset, rival, focus)
                rows[-1].append(difference_cell(gain, "‡" * bool(is_flagged)) if gain else NO_VALUE)
                notes += [_LOSS_TO_A_GUESS] if is_flagged else []

        wilcoxon = self.summary.wilcoxon_by_labels.get(self.labels or "", self.summary.wilcoxon)
        wilcoxon = wilcoxon[wilcoxon["sampling"] == self.sampling]
        tests = {_pair(test): test for test in wilcoxon.to_dict("records")}
        if any((focus, rival) in tests for rival in rivals):
            p_if_all_won = 2 * 0.5 ** len(self._titles)
            can_tell = len(tests) * p_if_all_won < SIGNIFICANCE
            header += ["Won–lost", "p"] if can_tell else ["Won–lost"]
            for row, rival in zip(rows, rivals, strict=True):
                test = tests.get((focus, rival))
                row.append(f"{test['wins']}–{test['losses']}" if test else NO_VALUE)
                if can_tell:
                    row.append(p_cell(test["p_holm"]) if test else NO_VALUE)
            if can_tell:
                holm = f", with Holm's correction for {len(tests)} pairs" if len(tests) > 1 else ""
                notes.append(f"p is from Wilcoxon's two-sided test across the data sets{holm}.")
        caption = f"Points of accuracy that {self.names.method(*focus)} gains"
        return self._table(caption, "comparisons", header, rows, notes)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        """Of the ranking, or their like at one label count."""
        rows = self._at_its_labels(self.summary.ranking, self.summary.scores)
        if self.names.has_one_label_count:  # and so each mean has a deviation
            rows = rows.merge(self.summary.scores[[*CURVE_KEYS, "std"]], how="left")
        return rows

    @cached_property
    def _scores(self) -> dict[tuple, dict]:
        rows = self._rows.to_dict("records")
        return {(row["dataset"], row["method"], row["scale"]): row for row in rows}

    @cached_property
    def _accuracies(self) -> pd.DataFrame:
        datasets = self.names.label_counts[self.labels] if self.labels else self.names.datasets
        return accuracy_by_candidate(self._rows, self.sampling).reindex(columns=list(datasets))

    @property
    def _shown(self) -> list[MethodAtScale]:
        return focus_first(self.names, self._accuracies)[:MOST_RANKED]

    @property
    def _titles(self) -> list[str]:
        return [self.names.dataset_titles[name] for name in self._accuracies.columns]

    def _at_its_labels(self, averaged: pd.DataFrame, by_labels: pd.DataFrame) -> pd.DataFrame:
        rows = averaged
        if self.labels:
            rows = at_counts(by_labels, self.names.label_counts[self.labels])
        return rows[rows["sampling"] == self.sampling]

    def _table(self, what: str, stem: str, header: list, rows: list, notes: list[str]) -> TextTable:
        labels = "labels a class" if self.names.is_per_class(self.sampling) else "labels"
        label = self.names.label(stem, self.sampling)
        if self.labels:
            what, label = f"{what} with {self.labels} {labels}", f"{label}-{self.labels}"
        elif not self.names.has_one_label_count:
            what += " over all label counts"
        caption, note = what + self.names.conditions(self.sampling), " ".join(dict.fromkeys(notes))
        return TextTable(caption, header, rows, note, label=label.replace("%", "-percent"))

    def _label_notes(self) -> list[str]:
        names, notes = self.names, []
        if not self.labels and all(
            len(on) == len(names.datasets) for on in names.label_counts.values()
        ):
            notes.append(f"Labels: {', '.join(names.label_counts)}.")
        elif names.has_one_label_count:
            counts = [f"{each.title} {each.label_counts[0]:,}" for each in names.record.datasets]
            notes.append(f"Labels: {'; '.join(counts)}.")
        if "std" in self._rows and self._rows["std"].notna().any():
            notes.append("±: the standard deviation over the splits.")
        return notes

    def _totals(self, accuracies: pd.DataFrame) -> pd.DataFrame:
        """The columns that follow those of the data sets."""
        balanced = self._rows.groupby(["method", "scale"])["balanced_mean"].mean()
        totals = pd.DataFrame(
            {
                "Mean": accuracies.mean(axis=1).map(percent),
                "Balanced": balanced.reindex(accuracies.index).map(percent),
                "Rank": ranks(accuracies).mean(axis=1).map("{:.2f}".format),
            },
            dtype=object,
        )
        return totals if len(accuracies.columns) > 1 else totals[["Balanced"]]

    def _flags(self, score: dict) -> str:
        is_cut_off = score["unreached_mean"] > self.names.datasets[score["dataset"]].rows / 2
        return "‡" * (score["collapsed_share"] >= MOSTLY_COLLAPSED) + "§" * is_cut_off

    def _only_guesses(self, dataset: str, rival: MethodAtScale, focus: MethodAtScale) -> bool:
        theirs, ours = self._scores[dataset, *rival], self._scores[dataset, *focus]
        return "‡" in self._flags(theirs) and theirs["balanced_mean"] < ours["balanced_mean"]

    def _gains(self, focus: MethodAtScale) -> dict[tuple, Interval]:
        """By data set and rival, whichever way round the pair was stored."""
        pairs = self._at_its_labels(self.summary.comparisons, self.summary.comparisons_by_labels)
        gains = {}
        for row in pairs.to_dict("records"):
            first, second = _pair(row)
            if first == focus:
                gains[row["dataset"], second] = Interval(row["mean"], row["low"], row["high"])
            elif second == focus:
                gains[row["dataset"], first] = Interval(-row["mean"], -row["high"], -row["low"])
        return gains


def overall(names: Names, summary: Summary) -> list[Comparison]:
    return [Comparison(names, summary, sampling) for sampling in names.record.samplings]


def by_labels(names: Names, summary: Summary) -> list[Comparison]:
    """None where there is one label count, since they would repeat the overall ones."""
    return [
        Comparison(names, summary, sampling, labels)
        for labels, counts in names.label_counts.items()
        for sampling in at_counts(summary.scores, counts)["sampling"].unique()
        if not names.has_one_label_count
    ]


def sampling_tables(names: Names, samplings: pd.DataFrame) -> list[TextTable]:
    """For each sampling after the first, what each method gains by it at each label count."""
    keys = ["sampling", "method", "scale", "dataset", "labels"]
    gains = {
        tuple(key): difference_cell(Interval(mean, low, high))
        for *key, mean, low, high in samplings[[*keys, *Interval._fields]].itertuples(index=False)
    }
    note = (
        "An interval is Student's t on the differences, one for each repeat. Bonferroni's "
        "correction makes those at one label count hold together, with 95% confidence. Each "
        "sampling is scored on the rows that it left unlabelled."
    )
    tables = []
    for sampling, rival in names.sampling_rivals.items() if gains else ():
        rows: list[list[str | Cell]] = []
        for candidate in dict.fromkeys(curve.candidate for curve in names.tabulated):
            for labels, counts in names.label_counts.items():
                at = [(sampling, *candidate, name, counts.get(name)) for name in names.datasets]
                cells = [gains.get(key, NO_VALUE) for key in at]
                rows.append([method_cell(names, candidate), labels, *cells])
        tables.append(
            TextTable(
                f"Points of accuracy gained by going from the sampling {rival} to {sampling}",
                ["Method", "Labels", *names.dataset_titles.values()],
                rows,
                note=" ".join([*names.caveats, note]),
                label=names.label("samplings", sampling),
            )
        )
    return tables


def method_cell(names: Names, candidate: MethodAtScale) -> Cell:
    is_highlighted = candidate.method == names.record.highlight
    return Cell(names.method(*candidate), "best" if is_highlighted else "")


def _pair(row: dict) -> tuple[MethodAtScale, MethodAtScale]:
    rival = MethodAtScale(row["rival"], row["rival_scale"])
    return MethodAtScale(row["method"], row["scale"]), rival
