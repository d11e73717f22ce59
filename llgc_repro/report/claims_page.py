"""The verdict on Bai & Fan in words and tables, and the evidence for it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from llgc_repro.experiment.results import Results
from llgc_repro.numerics.statistics import Interval, rows_by
from llgc_repro.paper.claims import (
    ACCURACY_CLAIMS,
    HALVES,
    NAMED_DATASETS,
    RULES,
    TIMING_CLAIMS,
    Claim,
    Finding,
    Verdict,
    Verdicts,
    WinOrLoss,
)
from llgc_repro.paper.readings import (
    DEFAULT_READING,
    FOUR,
    PROPOSED,
    SAMPLING,
    VOTE,
    Case,
    paper_kind,
)
from llgc_repro.report.document import Cell, Section, TextTable, best_if, difference_cell, percent
from llgc_repro.report.names import Names
from llgc_repro.report.sensitivity import sensitivity_section
from llgc_repro.report.summaries import COLLAPSED_SHARE, MOSTLY_COLLAPSED, Summary
from llgc_repro.report.tables import COVERAGE

_TONES = {
    **dict.fromkeys([Verdict.SUPPORTED, WinOrLoss.WIN], "good"),
    **dict.fromkeys([Verdict.NOT_SHOWN, WinOrLoss.SMALL_WIN], "mixed"),
    **dict.fromkeys([Verdict.REFUTED, WinOrLoss.LOSS], "bad"),
}
_NO_VERDICT = "There is none. It takes two repeats or more of all four of the paper's methods."
_SCOPE = (
    "The verdicts are of this implementation and these settings, which the paper mostly leaves "
    "open. Times are of this machine; the bundled config 'literal' times row-by-row code, which "
    "may be nearer to the authors'."
)
_OTHER_SAMPLING = (
    "The paper draws its labels at random, with at least one a class, and this run does not. "
    "The bundled config 'paper-random' does."
)
_GUESSING = (
    f"A method guesses one class in a trial if it gives that class {COLLAPSED_SHARE:.0%} of the "
    "rows or more. Its accuracy is then about that class's share, so a win or a loss against it "
    "says little."
)


def claims_sections(
    names: Names, results: Results, summary: Summary, folder: Path
) -> list[Section]:
    """The verdict, and then the reasons for it, if there is one."""
    if summary["claims"].empty:
        has_all_four = set(map(paper_kind, names.entries.values())) >= set(FOUR)
        return [Section("Verdict", [_NO_VERDICT] if has_all_four else [])]
    page = ClaimsPage(names, Verdicts(results, summary))
    sensitivity = sensitivity_section(names, page.verdicts, folder / "sensitivity.png")
    return [page.headline(), sensitivity, page.halves(), page.evidence()]


@dataclass(frozen=True, eq=False)
class ClaimsPage:
    names: Names
    verdicts: Verdicts

    def headline(self) -> Section:
        names, verdicts = self.names, self.verdicts
        rows, remarks = [], []
        for claim in ACCURACY_CLAIMS:
            for case in verdicts.cases:
                finding = verdicts.accuracy[case, claim]
                measured = self._average_gain(finding, case)
                rows.append(self._row(finding, self._under(case), measured))
                remarks += self._remarks_on_losses(finding, case)
        for claim in TIMING_CLAIMS:
            finding = verdicts.speed(claim)
            rows.append(self._row(finding, "", self._speed_ups(finding)))
        reading, scale, sampling = verdicts.cases[0]
        settings = "default settings" if reading == DEFAULT_READING else reading
        conditions = names.conditions(sampling) or f", {sampling} sampling"
        notes = [*names.caveats, *([] if SAMPLING in names.sampling_kinds else [_OTHER_SAMPLING])]
        table = TextTable(
            f"The paper's claims, with {settings}, scale {scale}"
            + (conditions if len(verdicts.cases) == 1 else ""),
            ["Claim", "Verdict", "Wins on", "Loses on", "What the run does show"],
            rows,
            [*notes, _SCOPE],
            text_columns=5,
        )
        return Section("Verdict", [table, *remarks, self._means_table()])

    def halves(self) -> Section:
        cases = self.verdicts.cases
        gains = rows_by([*Case._fields, "rival"], self.verdicts.summary["gains"])
        rows = [
            [case.sampling, *(difference_cell(Interval.of(gains[*case, half])) for half in HALVES)]
            for case in cases
            if (*case, VOTE) in gains
        ]
        table = TextTable(
            f"Points of accuracy that each half of LLGC(l0,K) adds, with {cases[0].reading}",
            ["Sampling", "K-means, to the l0 graph", "The l0 code, to a vote in the same clusters"],
            rows,
            ["Averaged over data sets and label counts. gains.csv has every reading and scale."],
        )
        return Section("K-means or the l0 code?", [table] if rows else [])

    def evidence(self) -> Section:
        tables = [
            *(self._gains_table(c, case) for c in ACCURACY_CLAIMS for case in self.verdicts.cases),
            *map(self._times_table, TIMING_CLAIMS),
        ]
        return Section("Evidence for each claim", [*tables, *RULES, COVERAGE])

    def _row(self, finding: Finding, under: str, measured: str) -> list[str | Cell]:
        won, lost = self._listed(finding.won_on), self._listed(finding.lost_on)
        return [f"{finding.claim}{under}", _toned(finding.verdict), won, lost, measured]

    def _under(self, case: Case) -> str:
        """The sampling, if the run has several."""
        conditions = self.names.conditions(case.sampling).removeprefix(", ")
        return f" ({conditions})" if len(self.verdicts.cases) > 1 else ""

    def _average_gain(self, finding: Finding, case: Case) -> str:
        averages = np.mean(list(finding.intervals.values()), axis=0)
        gains = [
            f"{difference_cell(Interval(*gain))} points over {self._title(rival)}"
            for rival, gain in zip(finding.claim.rivals, averages, strict=True)
        ]
        means = self.verdicts.standings[case].means
        best = "The best mean of the four. " if means[PROPOSED] == max(means.values()) else ""
        return f"{best}On average, {', and '.join(gains)}"

    def _speed_ups(self, finding: Finding) -> str:
        times, titles = self.verdicts.times(finding.claim), self.names.titles
        parts = [
            f"{_ratio(times[name].ratio)} as fast on {titles[name]}" for name in finding.must_win_on
        ]
        text = ", and ".join(parts)
        if self.verdicts.times_tuning(finding.claim):
            text += ". That includes the tuning, of which the paper says nothing"
        if finding.lost_on:
            gap = max(times[name].ours - times[name].rival for name in finding.lost_on)
            text += f". It loses by {1000 * gap:,.1f} ms at most"
        return text

    def _remarks_on_losses(self, finding: Finding, case: Case) -> list[str]:
        """Where a counterexample is weaker than it looks."""
        remarks = [
            self._loss_to_a_guess(case, dataset, rival)
            for dataset in finding.lost_on
            for rival, gain in zip(finding.claim.rivals, finding.intervals[dataset], strict=True)
            if gain.high < 0 and self._guessing(case, dataset, rival) >= MOSTLY_COLLAPSED
        ]
        if finding.lost_on and NAMED_DATASETS.isdisjoint(finding.lost_on):
            remarks.append("no loss is on a data set that the paper names.")
        return [f"Claim {finding.claim.number}{self._under(case)}: {each}" for each in remarks]

    def _loss_to_a_guess(self, case: Case, dataset: str, rival: str) -> str:
        theirs, ours = (self._guessing(case, dataset, kind) for kind in (rival, PROPOSED))
        gain = self.verdicts.balanced_gain(case, dataset, rival)
        outcome = "a win" if gain.mean > 0 else "a loss too"
        if gain.low <= 0 <= gain.high:
            outcome = "undecided"
        return (
            f"the loss on {self.names.titles[dataset]} is to a method that guesses one "
            f"class. {self._title(rival)} does so in {theirs:.0%} of the trials there, and "
            f"{self._title(PROPOSED)} in {ours:.0%}. On balanced accuracy, which guessing cannot "
            f"raise, it is {outcome}: {difference_cell(gain)} points."
        )

    def _guessing(self, case: Case, dataset: str, kind: str) -> float:
        return self.verdicts.scores(case, dataset, kind)["collapsed_share"]

    def _means_table(self) -> TextTable:
        rows = []
        for case in self.verdicts.cases:
            best_on, _, means, collapsed = self.verdicts.standings[case]
            row: list[str | Cell] = [case.sampling]
            for kind in FOUR:
                is_best = means[kind] == max(means.values())
                row.append(best_if(is_best, percent(means[kind]), f"({collapsed[kind]:.0%})"))
            rows.append([*row, f"{best_on} of {len(self.names.datasets)}"])
        return TextTable(
            "Mean accuracy (%) over the data sets, and the share of trials that guess one class",
            ["Sampling", *map(self._title, FOUR), f"{self._title(PROPOSED)} is best on"],
            rows,
            [_GUESSING],
        )

    def _gains_table(self, claim: Claim, case: Case) -> TextTable:
        finding = self.verdicts.accuracy[case, claim]
        rows: dict[str, list[Cell]] = {}
        for name, gains in finding.intervals.items():
            rows[name] = []
            for rival, gain in zip(claim.rivals, gains, strict=True):
                guesses = self._guessing(case, name, rival) >= MOSTLY_COLLAPSED
                rows[name].append(difference_cell(gain, "‡" * guesses))
                rows[name].append(difference_cell(self.verdicts.balanced_gain(case, name, rival)))
        headings = [
            heading
            for rival in claim.rivals
            for heading in (f"Points gained over {self._title(rival)}", "On balanced accuracy")
        ]
        note = "‡\xa0The rival guesses one class in most trials."
        return self._table(finding, self._under(case), headings, rows, note)

    def _times_table(self, claim: Claim) -> TextTable:
        rows = {
            name: [Cell(f"{1000 * ours:,.2f}"), Cell(f"{1000 * rival:,.2f}"), _ratio(ratio)]
            for name, (ours, rival, ratio) in self.verdicts.times(claim).items()
        }
        headings = [f"{self._title(kind)} (ms)" for kind in (PROPOSED, *claim.rivals)]
        return self._table(self.verdicts.speed(claim), "", [*headings, "Times as fast"], rows)

    def _table(
        self, finding: Finding, under: str, headings: list[str], rows: dict[str, list], *notes: str
    ) -> TextTable:
        titles, outcomes = self.names.titles, finding.outcomes
        return TextTable(
            f"Claim {finding.claim}{under}: {finding.verdict}",
            ["Data set", "Outcome", *headings],
            [[titles[name], _toned(outcomes[name]), *cells] for name, cells in rows.items()],
            [*self.names.caveats, *notes],
            text_columns=2,
        )

    def _title(self, kind: str) -> str:
        return self.names.method(self.verdicts.by_kind[kind].method)

    def _listed(self, datasets: list[str]) -> str:
        return ", ".join(self.names.titles[name] for name in datasets) or "none"


def _toned(word: Verdict | WinOrLoss) -> Cell:
    return Cell(word, _TONES.get(word, ""))


def _ratio(ratio: Interval) -> Cell:
    ends = "" if np.isnan(ratio.low) else f"[{ratio.low:.2f},\xa0{ratio.high:.2f}]"
    return Cell(f"{ratio.mean:.2f}×", detail=ends)
