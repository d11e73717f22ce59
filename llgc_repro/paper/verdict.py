"""From a run's summary tables to the verdict on each claim, and how each reading fares."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from llgc_repro.experiment.record import MethodAtScale
from llgc_repro.experiment.results import Results
from llgc_repro.numerics.statistics import Interval
from llgc_repro.paper.claims import FEWEST_ROUNDS, NOISE_FACTOR, SAMPLING, Claim, Finding, Tally
from llgc_repro.paper.evidence import Evidence, accuracy_findings
from llgc_repro.paper.readings import PROPOSED, RIVALS, ROLES, Case
from llgc_repro.support.arrays import DECIMALS_COMPARED

_CURVE_ON_DATASET = ["method", "scale", "sampling", "dataset"]


class Standing(NamedTuple):
    """How near one case comes to the paper's Figure 1."""

    best_on: int  # the data sets on which LLGC(l0,K) has the best mean of the four
    tallies: list[Tally]  # of claims 1 and 2
    means: dict[str, float]  # of each of the four, over the data sets
    collapsed: dict[str, float]  # the share of its trials in which each guessed one class


class Times(NamedTuple):
    """The seconds of one classification, and the rival's over ours."""

    ours: float
    rival: float
    ratio: Interval  # its ends are NaN if too few rounds were timed


@dataclass(frozen=True, eq=False)
class Verdicts:
    results: Results
    claims: pd.DataFrame
    readings: pd.DataFrame
    ranking: pd.DataFrame
    timing: pd.DataFrame

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.results.record)

    @cached_property
    def cases(self) -> list[Case]:
        """Those that get a verdict: the first reading and scale, under each sampling."""
        first = Case(*self.claims.loc[0, list(Case._fields)])
        return [first._replace(sampling=each) for each in self.results.record.samplings]

    @cached_property
    def in_role(self) -> dict[str, MethodAtScale]:
        return self.evidence.cases[self.cases[0]]

    def accuracy(self, claim: Claim, case: Case) -> Finding:
        return self._findings[case, claim.number]

    def balanced_gain(self, case: Case, dataset: str, rival: str) -> Interval:
        """Results that an earlier release kept without their trials have no interval."""
        row = self._claims[*case, dataset, rival]
        ours, theirs = (self.scores(case, dataset, kind) for kind in (PROPOSED, rival))
        gain = ours["balanced_mean"] - theirs["balanced_mean"]
        return Interval(gain, row["balanced_low"], row["balanced_high"])

    def scores(self, case: Case, dataset: str, kind: str) -> dict[str, float]:
        """A row of the ranking."""
        return self._scores[*self.in_role[kind], case.sampling, dataset]

    def times_tuning(self, claim: Claim) -> bool:
        methods = [self.in_role[kind].method for kind in (PROPOSED, *claim.rivals)]
        return any("select" in self.results.record.entries[method] for method in methods)

    def speed(self, claim: Claim) -> Finding:
        doubt = np.inf if self.times_tuning(claim) else NOISE_FACTOR
        intervals = {}
        for dataset, (_, _, ratio) in self.times(claim).items():
            if np.isnan(ratio.low):
                ratio = Interval(ratio.mean, ratio.mean / doubt, ratio.mean * doubt)
            intervals[dataset] = [ratio]
        return Finding(claim, intervals)

    def times(self, claim: Claim) -> dict[str, Times]:
        pair = [self.in_role[kind] for kind in (PROPOSED, *claim.rivals)]
        keys, timings = ["dataset", "method", "scale"], self.results.timings
        once = self.timing.set_index(keys)["total_seconds"].to_dict()
        rounds = timings.sort_values("round").groupby(keys)["seconds"].agg(list).to_dict()
        times = {}
        for dataset in self.evidence.datasets:
            ours, rival = (once[dataset, *method] for method in pair)
            in_turn = zip(*(rounds.get((dataset, *method), []) for method in pair), strict=False)
            ratios = [theirs / own for own, theirs in in_turn]
            ratio = Interval(rival / ours, np.nan, np.nan)
            if len(ratios) >= FEWEST_ROUNDS:
                ratio = Interval(float(np.median(ratios)), min(ratios), max(ratios))
            times[dataset] = Times(ours, rival, ratio)
        return times

    @cached_property
    def standings(self) -> dict[Case, Standing]:
        """Of every case, the nearest to the paper first."""
        tallies: dict[Case, list[Tally]] = {}
        for reading, scale, sampling, _, *counts in self.readings.itertuples(index=False):
            tallies.setdefault(Case(reading, scale, sampling), []).append(Tally(*counts))
        ranking = self.ranking.set_index(_CURVE_ON_DATASET)
        table = ranking["mean"].round(DECIMALS_COMPARED).unstack()
        means = dict(zip(table.index, table.to_numpy(), strict=True))
        collapsed = ranking["collapsed_share"].unstack().mean(axis=1).to_dict()
        found = {}
        for case, of_claims in tallies.items():
            curves = {kind: (*self.evidence.cases[case][kind], case.sampling) for kind in ROLES}
            best_rival = np.max([means[curves[rival]] for rival in RIVALS], axis=0)
            found[case] = Standing(
                int((means[curves[PROPOSED]] > best_rival).sum()),
                of_claims,
                {kind: means[curve].mean() for kind, curve in curves.items()},
                {kind: collapsed[curve] for kind, curve in curves.items()},
            )

        def nearness(case: Case) -> tuple[int, ...]:
            wins = sum(tally.supported for tally in found[case].tallies)
            return found[case].best_on, case.sampling == SAMPLING, wins

        return {case: found[case] for case in sorted(found, key=nearness, reverse=True)}

    @cached_property
    def _findings(self) -> dict[tuple[Case, int], Finding]:
        return accuracy_findings(self.claims)

    @cached_property
    def _claims(self) -> dict:
        return self.claims.set_index([*Case._fields, "dataset", "rival"]).to_dict("index")

    @cached_property
    def _scores(self) -> dict:
        return self.ranking.set_index(_CURVE_ON_DATASET).to_dict("index")
