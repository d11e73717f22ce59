"""The verdict on the paper under a run's first reading, and the evidence for it."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from llgc_repro.paper.claims import (
    ACCURACY_CLAIMS,
    RULES,
    TIMING_CLAIMS,
    Claim,
    Finding,
    TimePair,
    Verdict,
    accuracy_finding,
    accuracy_verdict,
    timing_finding,
)
from llgc_repro.paper.evidence import Evidence, Gains, gains_by_case
from llgc_repro.paper.readings import DEFAULT_READING, PROPOSED, ROLES, Case
from llgc_repro.report.cells import difference_cell
from llgc_repro.report.document import Cell, Section, TextTable
from llgc_repro.report.names import MethodAtScale, Names
from llgc_repro.report.paired import COVERAGE
from llgc_repro.report.summary_tables import COLLAPSED_SHARE

TONES = {
    Verdict.SUPPORTED: "good",
    Verdict.PARTLY: "mixed",
    Verdict.NOT_SUPPORTED: "bad",
    Verdict.INCONCLUSIVE: "",
}
_TIMING_CAVEAT = (
    "The timing verdicts describe this implementation on this machine, not the authors'. "
    "The bundled config 'literal' times row-by-row code, which may be nearer to theirs."
)


@dataclass(frozen=True, eq=False)
class Verdicts:
    names: Names
    claims: pd.DataFrame
    ranking: pd.DataFrame
    timing: pd.DataFrame

    @cached_property
    def case(self) -> Case:
        return Case(*self.claims.loc[0, list(Case._fields)])

    @cached_property
    def findings(self) -> list[Finding]:
        return [
            *(accuracy_finding(c, self._gains[self.case, c.number]) for c in ACCURACY_CLAIMS),
            *map(self._timing_finding, TIMING_CLAIMS),
        ]

    @cached_property
    def collapsed(self) -> dict[str, float]:
        """For each of the four methods, the share of its trials that collapsed."""
        rows = self.ranking[self.ranking["sampling"] == self.case.sampling]
        shares = rows.groupby(["method", "scale"])["collapsed_share"].mean().to_dict()
        return {kind: shares[self._in_role[kind]] for kind in ROLES}

    def headline(self) -> Section:
        reading, scale, sampling = self.case
        settings = "default settings" if reading == DEFAULT_READING else reading
        noise = f", {self.names.noise}" if self.names.noise else ""
        table = TextTable(
            f"The paper's claims, with {settings}, scale {scale} and {sampling} sampling{noise}",
            ["Claim", "Verdict", "Holds on", "The reverse holds on"],
            [
                [
                    str(finding.claim),
                    _verdict_cell(finding.verdict),
                    self._listed(finding.supported_on),
                    self._listed(finding.reversed_on),
                ]
                for finding in self.findings
            ],
            note=" ".join([*self.names.caveats, _TIMING_CAVEAT]),
            text_columns=4,
        )
        return Section("Verdict", [table, self._collapse()])

    def evidence(self) -> Section:
        tables = [
            self._timing_table(each) if each.claim in TIMING_CLAIMS else self._accuracy_table(each)
            for each in self.findings
        ]
        return Section("Evidence for each claim", [*tables, *RULES, COVERAGE])

    @cached_property
    def _in_role(self) -> dict[str, MethodAtScale]:
        return Evidence(self.names.record).cases[self.case]

    @cached_property
    def _gains(self) -> Gains:
        return gains_by_case(self.claims)

    def _timing_finding(self, claim: Claim) -> Finding:
        methods = [self._in_role[kind].method for kind in (PROPOSED, *claim.rivals)]
        if any("select" in self.names.entries[method] for method in methods):
            return Finding(claim, Verdict.INCONCLUSIVE, [], [])
        return timing_finding(claim, self._times(claim))

    def _times(self, claim: Claim) -> dict[str, TimePair]:
        seconds = self.timing.set_index(["dataset", "method", "scale"])["total_seconds"].to_dict()
        ours, rival = self._in_role[PROPOSED], self._in_role[claim.rivals[0]]
        return {
            name: TimePair(seconds[name, *ours], seconds[name, *rival])
            for name in self.names.datasets
        }

    def _title(self, kind: str) -> str:
        return self.names.method(self._in_role[kind].method)

    def _listed(self, datasets: list[str]) -> str:
        total = len(self.names.datasets)
        if len(datasets) == total > 1:
            return "both" if total == 2 else f"all {total}"
        return ", ".join(self.names.dataset_titles[name] for name in datasets) or "none"

    def _collapse(self) -> str:
        alphas = {self.names.entries[self._in_role[kind].method].get("alpha") for kind in ROLES}
        alpha = alphas.pop() if len(alphas) == 1 else None
        shares = "; ".join(f"{self._title(kind)} {self.collapsed[kind]:.0%}" for kind in ROLES)
        return (
            f"Trials that collapse{f' at α = {alpha:g}' if alpha else ''}, giving one class "
            f"{COLLAPSED_SHARE:.0%} of the rows or more: {shares}. A gain over a collapsed method "
            "is a gain over guessing one class."
        )

    def _accuracy_table(self, finding: Finding) -> TextTable:
        rows = [
            [
                Cell(self.names.dataset_titles[name]),
                _verdict_cell(accuracy_verdict(gains)),
                *map(difference_cell, gains),
            ]
            for name, gains in self._gains[self.case, finding.claim.number].items()
        ]
        headings = [f"Points gained over {self._title(rival)}" for rival in finding.claim.rivals]
        return self._table(finding, ["Verdict", *headings], rows)

    def _timing_table(self, finding: Finding) -> TextTable:
        rows = []
        for name, times in self._times(finding.claim).items():
            texts = [
                self.names.dataset_titles[name],
                *(f"{1000 * seconds:,.1f}" for seconds in times),
                f"{times.ratio:.2f}×",
            ]
            rows.append([Cell(text) for text in texts])
        ours, rival = self._title(PROPOSED), self._title(finding.claim.rivals[0])
        return self._table(finding, [f"{ours} (ms)", f"{rival} (ms)", "Ratio"], rows)

    def _table(self, finding: Finding, headings: list[str], rows: list[list[Cell]]) -> TextTable:
        claim = finding.claim
        return TextTable(
            f"Claim {claim.number}: {claim.statement}. Overall: {finding.verdict}.",
            ["Data set", *headings],
            rows,
            note=" ".join(self.names.caveats),
            text_columns=1 if claim in TIMING_CLAIMS else 2,
        )


def _verdict_cell(verdict: Verdict) -> Cell:
    return Cell(verdict, TONES[verdict])
