"""The claims about accuracy under every reading of a run, and the readings nearest to the paper."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from llgc_repro.paper.claims import ACCURACY_CLAIMS, Claim, Tally, Verdict
from llgc_repro.paper.evidence import Evidence
from llgc_repro.paper.readings import MOST_READINGS, PROPOSED, RIVALS, ROLES, VOTE, Case
from llgc_repro.paper.verdict import TONES
from llgc_repro.report.cells import difference_tone, interval_of, percent, plus_or_minus, points
from llgc_repro.report.document import Cell, Section, TextTable
from llgc_repro.report.names import Names
from llgc_repro.support.arrays import DECIMALS_COMPARED

_SIGNS = {Verdict.SUPPORTED: "●", Verdict.PARTLY: "◐", Verdict.NOT_SUPPORTED: "○"}
_NEAREST_SHOWN = 20
_PAPERS_SAMPLING = "random"
_GAIN_CAPTIONS = {
    "l0": "The gain of K-means: LLGC(l0,K) less LLGC(l0)",
    VOTE: "The gain of the l0 code: LLGC(l0,K) less a vote in the same clusters",
}


class Pattern(NamedTuple):
    """How near one case comes to the paper's Figure 1."""

    case: Case
    best_on: int  # the data sets on which LLGC(l0,K) has the best mean of the four
    holds_on: list[int]  # and those on which each claim holds
    proposed_mean: float
    classic_mean: float
    classic_collapsed: float


@dataclass(frozen=True, eq=False)
class Search:
    names: Names
    readings: pd.DataFrame
    ranking: pd.DataFrame

    @cached_property
    def tallies(self) -> dict[Case, dict[int, Tally]]:
        found: dict[Case, dict[int, Tally]] = {}
        for reading, scale, sampling, claim, *counts in self.readings.itertuples(index=False):
            found.setdefault(Case(reading, scale, sampling), {})[claim] = Tally(*counts)
        return found

    @cached_property
    def patterns(self) -> list[Pattern]:
        """The nearest to the paper first."""
        cases = Evidence(self.names.record).cases
        curves = self.ranking.set_index(["method", "scale", "sampling", "dataset"])
        table = curves["mean"].round(DECIMALS_COMPARED).unstack()
        means = dict(zip(table.index, table.to_numpy(), strict=True))
        collapsed = curves["collapsed_share"].unstack().mean(axis=1).to_dict()
        patterns = []
        for case, tallies in self.tallies.items():
            curve = {kind: (*cases[case][kind], case.sampling) for kind in ROLES}
            best_rival = np.max([means[curve[rival]] for rival in RIVALS], axis=0)
            patterns.append(
                Pattern(
                    case,
                    best_on=int((means[curve[PROPOSED]] > best_rival).sum()),
                    holds_on=[tally.supported for tally in tallies.values()],
                    proposed_mean=means[curve[PROPOSED]].mean(),
                    classic_mean=means[curve["rbf"]].mean(),
                    classic_collapsed=collapsed[curve["rbf"]],
                )
            )
        return sorted(patterns, key=_nearness, reverse=True)

    def verdicts(self, claim: Claim) -> list[Verdict]:
        datasets = self.names.datasets
        return [tallies[claim.number].verdict(datasets) for tallies in self.tallies.values()]

    def section(self) -> Section:
        """Empty unless the run has several readings, scales or samplings."""
        if len(self.tallies) == 1:
            return Section("Sensitivity", [])
        matrices = [self._claim_matrix(claim) for claim in ACCURACY_CLAIMS]
        return Section("Sensitivity", [self._survival(), self._nearest(), *matrices])

    def _survival(self) -> TextTable:
        rows = []
        for claim in ACCURACY_CLAIMS:
            verdicts = self.verdicts(claim)
            most = max(tallies[claim.number].supported for tallies in self.tallies.values())
            counts = [str(verdicts.count(verdict)) for verdict in _SIGNS]
            rows.append([str(claim), *counts, f"{most} of {len(self.names.datasets)}"])
        note = (
            "A reading is a scale, a sampling and a variant of each of the four methods, named by "
            "its departures from the defaults. The intervals are corrected within a reading, and "
            "not across readings."
        )
        if self.readings["reading"].nunique() == MOST_READINGS:
            note += f" Only the first {MOST_READINGS:,} sets of variants are judged."
        return TextTable(
            f"Verdicts on accuracy under {len(self.tallies)} readings of the paper",
            ["Claim", *(verdict.capitalize() for verdict in _SIGNS), "Most data sets it holds on"],
            rows,
            note=" ".join([*self.names.caveats, note]),
        )

    def _nearest(self) -> TextTable:
        rows = [
            [
                *pattern.case,
                *map(str, [pattern.best_on, *pattern.holds_on]),
                percent(pattern.proposed_mean),
                percent(pattern.classic_mean),
                percent(pattern.classic_collapsed),
            ]
            for pattern in self.patterns[:_NEAREST_SHOWN]
        ]
        header = ["Reading", "Scale", "Sampling", "Best mean on"]
        header += [f"Claim {claim.number} holds on" for claim in ACCURACY_CLAIMS]
        header += ["LLGC(l0,K) (%)", "LLGC (%)", "LLGC collapsed (%)"]
        everywhere = sum(each.best_on == len(self.names.datasets) for each in self.patterns)
        return TextTable(
            "The readings nearest to the paper's description, found by search",
            header,
            rows,
            note=f"LLGC(l0,K) has the best mean of the four on every data set under {everywhere} "
            "readings. They are ordered by that count of data sets, then by having the paper's own "
            "sampling, then by where the claims hold. To pick a "
            "reading by its result is no evidence for the claims.",
            text_columns=3,
        )

    def _claim_matrix(self, claim: Claim) -> TextTable:
        cells = {}
        for case, tallies in self.tallies.items():
            tally = tallies[claim.number]
            verdict = tally.verdict(self.names.datasets)
            text = f"{_SIGNS[verdict]}\xa0{tally.supported}/{tally.reversed}"
            cells[case] = Cell(text, TONES[verdict])
        key = ", ".join(f"{sign} {verdict}" for verdict, sign in _SIGNS.items())
        note = f"Data sets where it holds / where the reverse holds. Overall: {key}."
        return _matrix(f"Claim {claim.number}: {claim.statement}", cells, note)


def gains_section(gains: pd.DataFrame) -> Section:
    tables = []
    for half, rows in gains.groupby("rival", sort=False):
        cells = {}
        for row in rows.to_dict("records"):
            gain = interval_of(row)
            text = plus_or_minus(points(gain.mean), gain.high - gain.mean)
            cells[Case(*(row[key] for key in Case._fields))] = Cell(text, difference_tone(gain))
        note = "Points, averaged over data sets and label counts, with a 95% interval."
        tables.append(_matrix(_GAIN_CAPTIONS[str(half)], cells, note))
    return Section("K-means or the l0 code?", tables)


def _nearness(pattern: Pattern) -> tuple[int, ...]:
    has_its_sampling = pattern.case.sampling == _PAPERS_SAMPLING
    return pattern.best_on, has_its_sampling, sum(pattern.holds_on)


def _matrix(caption: str, cells: dict[Case, Cell], note: str) -> TextTable:
    """A row for each reading, and a column for each scale and sampling."""
    readings = dict.fromkeys(case.reading for case in cells)
    contexts = dict.fromkeys((case.scale, case.sampling) for case in cells)
    rows: list[list[str | Cell]] = [
        [reading, *(cells.get(Case(reading, *context), "") for context in contexts)]
        for reading in readings
    ]
    return TextTable(caption, ["Reading", *map(", ".join, contexts)], rows, note)
