"""The verdict on the paper in tables, under the run's first reading and under them all."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

from llgc_repro.paper.claims import (
    RULES,
    Finding,
    Verdict,
    accuracy_findings,
    timing_findings,
)
from llgc_repro.paper.readings import DEFAULT_READING, Reading, readings
from llgc_repro.report.document import Cell, Section, TextTable
from llgc_repro.report.names import PAPER_NAMES, Names
from llgc_repro.report.ranking import COVERAGE
from llgc_repro.report.summary import Summary
from llgc_repro.report.tables import difference_cell

_TONES = {Verdict.SUPPORTED: "good", Verdict.PARTLY: "mixed", Verdict.NOT_SUPPORTED: "bad"}
_SIGNS = {Verdict.SUPPORTED: "●", Verdict.PARTLY: "◐", Verdict.NOT_SUPPORTED: "○"}
TIMING_CAVEAT = (
    "The timing verdicts describe this implementation on this machine, not the authors'. "
    "The bundled config 'literal' times row-by-row code, which may be nearer to theirs."
)


@dataclass(frozen=True, eq=False)
class Verdicts:
    names: Names
    summary: Summary

    @cached_property
    def readings(self) -> list[Reading]:
        return readings(self.names)

    @cached_property
    def contexts(self) -> list[tuple[str, str]]:
        return list(product(self.names.scales, self.names.samplings))

    @cached_property
    def findings(self) -> dict[tuple[str, str, str], list[Finding]]:
        """All four claims, for each reading, scale and sampling."""
        evidence = dict(list(self.summary.claims.groupby(["reading", "scale", "sampling"])))
        found = {}
        for reading, scale in product(self.readings, self.names.scales):
            timing = timing_findings(self.summary.timing, reading, scale)
            for sampling in self.names.samplings:
                key = reading.name, scale, sampling
                found[key] = accuracy_findings(evidence[key]) + timing
        return found

    @property
    def first(self) -> list[Finding]:
        return next(iter(self.findings.values()))

    def headline(self) -> TextTable:
        reading, scale, sampling = next(iter(self.findings))
        settings = "default settings" if reading == DEFAULT_READING else reading
        return TextTable(
            f"The paper's claims, with {settings}, scale {scale} and {sampling} sampling",
            ["Claim", "Verdict", "Holds on", "The reverse holds on"],
            [
                [
                    f"{finding.claim.number}. {finding.claim.statement}",
                    _verdict_cell(finding.verdict),
                    self._listed(finding.supported_on),
                    self._listed(finding.reversed_on),
                ]
                for finding in self.first
            ],
            note=TIMING_CAVEAT,
            text_columns=4,
        )

    def evidence(self) -> Section:
        tables = [self._evidence_table(finding) for finding in self.first]
        return Section("Evidence for each claim", [*tables, *RULES, COVERAGE])

    def sensitivity(self) -> Section:
        """Empty unless the run has several readings, scales or samplings."""
        if len(self.findings) == 1:
            return Section("Sensitivity", [])
        places = range(len(self.first))
        return Section("Sensitivity", [self._survival(), *map(self._survival_matrix, places)])

    def gains(self) -> Section:
        blocks = []
        for rival, caption in (
            ("l0", "The gain of K-means: LLGC(l0,K) less LLGC(l0)"),
            ("kmeans-vote", "The gain of the l0 code: LLGC(l0,K) less a vote in the same clusters"),
        ):
            cells = {
                (row["reading"], row["scale"], row["sampling"]): difference_cell(row, narrow=True)
                for row in self.summary.gains.to_dict("records")
                if row["rival"] == rival
            }
            if cells:
                note = "Points, averaged over data sets and label counts, with a 95% interval."
                blocks.append(self._matrix(caption, cells, note))
        return Section("K-means or the l0 code?", blocks)

    def _listed(self, datasets: list[str]) -> str:
        total = len(self.names.datasets)
        if len(datasets) == total > 1:
            return "both" if total == 2 else f"all {total}"
        return ", ".join(self.names.datasets[name] for name in datasets) or "none"

    def _evidence_table(self, finding: Finding) -> TextTable:
        claim = finding.claim
        rows = {
            name: [Cell(self.names.datasets[name]), _verdict_cell(verdict)]
            for name, verdict in finding.by_dataset.items()
        }
        timed = "ratio" in finding.evidence
        for row in finding.evidence.to_dict("records"):
            cell = Cell(f"{row['ratio']:.2f}×" if timed else difference_cell(row).text)
            rows[row["dataset"]].append(cell)
        heading = "Time of {} over that of LLGC(l0,K)" if timed else "Points gained over {}"
        return TextTable(
            f"Claim {claim.number}: {claim.statement}. Overall: {finding.verdict}.",
            [
                "Data set",
                "Verdict",
                *(heading.format(PAPER_NAMES[rival]) for rival in claim.rivals),
            ],
            list(rows.values()),
            text_columns=2,
        )

    def _survival(self) -> TextTable:
        rows = []
        for findings in zip(*self.findings.values(), strict=True):
            verdicts, claim = [finding.verdict for finding in findings], findings[0].claim
            most = max(len(finding.supported_on) for finding in findings)
            counts = [str(verdicts.count(verdict)) for verdict in Verdict]
            best = f"{most} of {len(self.names.datasets)}"
            rows.append([f"{claim.number}. {claim.statement}", *counts, best])
        return TextTable(
            f"Verdicts under {len(self.findings)} readings of the paper",
            ["Claim", *(verdict.capitalize() for verdict in Verdict), "Most data sets it holds on"],
            rows,
            note="A reading is a scale, a sampling and a row of the tables below. Each row changes "
            "the named settings in every method that has them. The intervals are corrected within "
            "a reading, not across readings.",
        )

    def _survival_matrix(self, place: int) -> TextTable:
        cells = {}
        for key, findings in self.findings.items():
            finding = findings[place]
            text = f"{len(finding.supported_on)}/{len(finding.reversed_on)}"
            cells[key] = Cell(f"{_SIGNS[finding.verdict]}\xa0{text}", _TONES[finding.verdict])
        claim = self.first[place].claim
        key_text = ", ".join(f"{sign} {verdict}" for verdict, sign in _SIGNS.items())
        note = f"Data sets where it holds / where the reverse holds. Overall: {key_text}."
        return self._matrix(f"Claim {claim.number}: {claim.statement}", cells, note)

    def _matrix(
        self, caption: str, cells: dict[tuple[str, str, str], Cell], note: str
    ) -> TextTable:
        rows: list[list[str | Cell]] = [
            [reading.name, *(cells[reading.name, *context] for context in self.contexts)]
            for reading in self.readings
            if (reading.name, *self.contexts[0]) in cells
        ]
        return TextTable(caption, ["Reading", *map(", ".join, self.contexts)], rows, note)


def _verdict_cell(verdict: Verdict) -> Cell:
    return Cell(verdict, _TONES[verdict])
