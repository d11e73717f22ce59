"""The paper's four claims, the rules that judge them, and the evidence that a run gives.

The trials give the rows of `claims.csv`, `readings.csv` and `gains.csv`, and those the `Verdicts`.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import product
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import pandas as pd

from llgc_repro.experiment.results import METHOD_KEYS, Results
from llgc_repro.numerics.statistics import Interval, paired_interval, rows_by
from llgc_repro.paper.readings import FOUR, PROPOSED, RIVALS, SAMPLING, VOTE, Case, Cases, cases_of
from llgc_repro.support.arrays import DECIMALS_COMPARED, Floats

NAMED_DATASETS = frozenset(
    {"ecoli", "dermatology", "diabetes", "hepatitis", "ionosphere", "iris", "wine"}
)
CLEAR_GAIN = 0.01
MUCH_FASTER = 2.0
# Timed in fewer rounds than this, a ratio has no interval, and is trusted to within this factor.
FEWEST_ROUNDS, NOISE_FACTOR = 4, 1.5
# LLGC(l0,K) is K-means and then the l0 code. Each of these is one of the two without the other.
HALVES = ("l0", VOTE)

# For each data set, method, scale and sampling: a score for each repeat.
Repeats = dict[tuple[str, ...], Floats]


class Verdict(StrEnum):
    SUPPORTED = "supported"
    NOT_SHOWN = "not shown"
    REFUTED = "refuted"

    @classmethod
    def of(cls, has_won_all: bool, has_lost: bool) -> "Verdict":
        if has_lost:
            return cls.REFUTED
        return cls.SUPPORTED if has_won_all else cls.NOT_SHOWN


class WinOrLoss(StrEnum):
    """For LLGC(l0,K) on one data set, from worst to best."""

    LOSS = "loss"
    UNDECIDED = "undecided"
    SMALL_WIN = "small win"
    WIN = "win"


@dataclass(frozen=True)
class Claim:
    number: int
    statement: str
    rivals: tuple[str, ...]
    wins_on: tuple[str, ...] = ()  # the data sets that it must win on, if not all
    is_universal: bool = True  # so that a loss on any data set refutes it
    is_timed: bool = False  # measured as the rival's time over that of LLGC(l0,K), not as a gain
    average_ratio: float | None = None  # the least geometric mean of its wins, if it says "much"

    def __str__(self) -> str:
        return f"{self.number}. {self.statement}"

    def outcome(self, against_each_rival: list[Interval]) -> WinOrLoss:
        """The worst against any rival."""
        level, clear = (1, 1) if self.is_timed else (0, CLEAR_GAIN)
        if any(interval.high < level for interval in against_each_rival):
            return WinOrLoss.LOSS
        if not all(interval.low > level for interval in against_each_rival):
            return WinOrLoss.UNDECIDED
        is_clear = all(interval.mean >= clear for interval in against_each_rival)
        return WinOrLoss.WIN if is_clear else WinOrLoss.SMALL_WIN


ACCURACY_CLAIMS = (
    Claim(1, "LLGC(l0,K) is clearly more accurate than classic LLGC on every data set", ("rbf",)),
    Claim(2, "LLGC(l0,K) is clearly more accurate than LLGC(l1) and LLGC(l0)", ("l1", "l0")),
)
TIMING_CLAIMS = (
    Claim(
        3,
        "LLGC(l0,K) takes much less time than LLGC(l1)",
        ("l1",),
        wins_on=("diabetes", "ionosphere"),
        is_universal=False,
        is_timed=True,
        average_ratio=MUCH_FASTER,
    ),
    Claim(
        4,
        "LLGC(l0,K) takes less time than classic LLGC on Ionosphere, and no more elsewhere",
        ("rbf",),
        wins_on=("ionosphere",),
        is_timed=True,
    ),
)

RULES = (
    "On one data set, LLGC(l0,K) wins if the whole interval favours it, and loses if the whole "
    f"interval favours the rival. A win in accuracy is small if it is under {100 * CLEAR_GAIN:g} "
    "point. Of two rivals, the worse outcome counts.",
    "A claim is refuted by one loss. It is supported if it wins, and not by a small margin, "
    "wherever it says so; claims 1, 2 and 4 also need all seven data sets that the paper names. "
    "Otherwise it is not shown: the evidence is lacking, and the claim may still be true.",
    "Claim 2 follows claim 1 in the paper without repeating 'every data set'. We take it to mean "
    "that, and give the average beside it. Claim 3 is judged on Diabetes and Ionosphere, which the "
    f"paper timed, and 'much' is a geometric mean of {MUCH_FASTER:g} times as fast. Claim 4's 'no "
    "more elsewhere' is from its abstract. A run without the data sets that a claim names is "
    "judged on those that it has.",
    "Accuracy: Bonferroni's correction makes all the intervals of claims 1 and 2 under one "
    "sampling hold together, with 95% confidence. An average's interval is the average of theirs.",
    "Time: the methods are timed in turn, for several rounds. The ratio is the median of the "
    "rounds', and its interval is their range, which holds the true median with 87% confidence "
    f"after 4 rounds and 99% after 8. With fewer than {FEWEST_ROUNDS} there is none, and a ratio "
    f"within a factor of {NOISE_FACTOR:g} of 1 is undecided. So is the time of a method that "
    "selects.",
)


class Tally(NamedTuple):
    """For a claim about accuracy, counts of data sets."""

    supported: int
    partly: int  # with a small win, or a win over just one rival
    reversed: int

    def verdict(self, datasets: Collection[str]) -> Verdict:
        has_won_all = self.supported == len(datasets) and NAMED_DATASETS.issubset(datasets)
        return Verdict.of(has_won_all, has_lost=self.reversed > 0)


class Finding:
    """A claim judged by its `intervals`: for each data set, one against each rival."""

    def __init__(self, claim: Claim, intervals: Mapping[str, list[Interval]]) -> None:
        self.claim, self.intervals = claim, intervals
        self.outcomes = {name: claim.outcome(each) for name, each in intervals.items()}
        self.must_win_on = [name for name in intervals if name in claim.wins_on] or list(intervals)
        judged = intervals if claim.is_universal else self.must_win_on
        self.won_on = [name for name in judged if self.outcomes[name] is WinOrLoss.WIN]
        self.lost_on = [name for name in judged if self.outcomes[name] is WinOrLoss.LOSS]

    @property
    def verdict(self) -> Verdict:
        is_covered = NAMED_DATASETS.issubset(self.intervals) or not self.claim.is_universal
        has_won_all = is_covered and set(self.won_on).issuperset(self.must_win_on)
        if has_won_all and self.claim.average_ratio:
            ratios = [self.intervals[name][0].mean for name in self.must_win_on]
            has_won_all = geometric_mean(ratios) >= self.claim.average_ratio
        return Verdict.of(has_won_all, has_lost=bool(self.lost_on))

    @property
    def tally(self) -> Tally:
        with_a_win = sum(any(gain.low > 0 for gain in each) for each in self.intervals.values())
        return Tally(len(self.won_on), with_a_win - len(self.won_on), len(self.lost_on))


class Standing(NamedTuple):
    """How near one case comes to the paper's Figure 1."""

    best_on: int  # the data sets on which LLGC(l0,K) has the best mean of the four
    tallies: list[Tally]  # of claims 1 and 2
    means: dict[str, float]  # of each of the four, over the data sets
    collapsed: dict[str, float]  # the share of its trials in which each guessed one class


class PairedTimes(NamedTuple):
    """The seconds of one classification, and the rival's over ours."""

    ours: float
    rival: float
    ratio: Interval  # its ends are NaN if too few rounds were timed


def planned_pairs(cases: Cases, datasets: list[str]) -> dict[frozenset, int]:
    """The pairs that the paper named, which are a family of this size whatever else was run."""
    pairs = product(cases.values(), RIVALS)
    family = len(datasets) * len(RIVALS)
    return {frozenset([by_kind[PROPOSED], by_kind[rival]]): family for by_kind, rival in pairs}


def claim_rows(cases: Cases, datasets: list[str], accuracy: Repeats, balanced: Repeats) -> list:
    """The gain over each rival on each data set: in accuracy, and in balanced accuracy."""
    rows, family = [], len(datasets) * len(RIVALS)
    for case, claim, dataset in product(cases, ACCURACY_CLAIMS, datasets):
        for rival in claim.rivals:
            ours, theirs = ((dataset, *cases[case][k], case.sampling) for k in (PROPOSED, rival))
            gain = paired_interval(accuracy[ours], accuracy[theirs], family)
            balanced_gain = paired_interval(balanced[ours], balanced[theirs], family)
            rows.append((*case, claim.number, dataset, rival, *gain, *balanced_gain))
    return rows


def reading_rows(claims: pd.DataFrame) -> list:
    return [(*case, claim.number, *each.tally) for (case, claim), each in _findings(claims).items()]


def gain_rows(cases: Cases, datasets: list[str], accuracy: Repeats) -> list:
    """LLGC(l0,K) less each of its halves, over all data sets: once for each of its variants."""
    first_of_variant: dict[tuple, Case] = {}
    for case, by_kind in cases.items():
        if VOTE in by_kind:
            first_of_variant.setdefault((by_kind[PROPOSED], case.sampling), case)

    def means(case: Case, kind: str) -> Floats:  # of the repeats that every data set has
        repeats = [accuracy[dataset, *cases[case][kind], case.sampling] for dataset in datasets]
        return np.mean(list(zip(*repeats, strict=False)), axis=1)

    return [
        (*case, half, *paired_interval(means(case, PROPOSED), means(case, half), len(HALVES)))
        for case, half in product(first_of_variant.values(), HALVES)
    ]


class Verdicts:
    """What the summary tables of a run say of the paper. It takes rows in `claims`."""

    def __init__(self, results: Results, summary: Mapping[str, pd.DataFrame]) -> None:
        self.results, self.summary, self.all_cases = results, summary, cases_of(results.record)
        self.datasets = [dataset.name for dataset in results.record.datasets]
        # Those that get a verdict: the first reading and scale, under each sampling.
        reading, scale = summary["claims"]["reading"][0], summary["claims"]["scale"][0]
        self.cases = [Case(reading, scale, sampling) for sampling in results.record.samplings]
        self.by_kind = self.all_cases[self.cases[0]]
        self.accuracy = _findings(summary["claims"])
        self._claims = rows_by([*Case._fields, "dataset", "rival"], summary["claims"])
        self._ranking = rows_by([*METHOD_KEYS, "sampling"], summary["ranking"])
        self._timing = rows_by(METHOD_KEYS, summary["timing"])
        rounds = results.timings.sort_values("round").groupby(METHOD_KEYS)
        self._rounds = rounds["seconds"].agg(list).to_dict()

    def scores(self, case: Case, dataset: str, kind: str) -> dict[str, float]:
        """A row of the ranking."""
        return self._ranking[dataset, *self.all_cases[case][kind], case.sampling]

    def balanced_gain(self, case: Case, dataset: str, rival: str) -> Interval:
        """Results that an earlier release kept without their trials have no interval."""
        ours, theirs = (self.scores(case, dataset, k)["balanced_mean"] for k in (PROPOSED, rival))
        row = self._claims[*case, dataset, rival]
        return Interval(ours - theirs, row["balanced_low"], row["balanced_high"])

    def times_tuning(self, claim: Claim) -> bool:
        methods = [self.by_kind[kind].method for kind in (PROPOSED, *claim.rivals)]
        return any("select" in self.results.record.entries[method] for method in methods)

    def times(self, claim: Claim) -> dict[str, PairedTimes]:
        times = {}
        for dataset in self.datasets:
            pair = [(dataset, *self.by_kind[kind]) for kind in (PROPOSED, *claim.rivals)]
            ours, rival = (self._timing[key]["total_seconds"] for key in pair)
            in_turn = zip(*(self._rounds.get(key, []) for key in pair), strict=False)
            ratios = [theirs / own for own, theirs in in_turn]
            ratio = Interval(rival / ours, np.nan, np.nan)
            if len(ratios) >= FEWEST_ROUNDS:
                ratio = Interval(float(np.median(ratios)), min(ratios), max(ratios))
            times[dataset] = PairedTimes(ours, rival, ratio)
        return times

    def speed(self, claim: Claim) -> Finding:
        doubt = np.inf if self.times_tuning(claim) else NOISE_FACTOR
        intervals = {}
        for dataset, (_, _, ratio) in self.times(claim).items():
            if np.isnan(ratio.low):
                ratio = Interval(ratio.mean, ratio.mean / doubt, ratio.mean * doubt)
            intervals[dataset] = [ratio]
        return Finding(claim, intervals)

    @cached_property
    def standings(self) -> dict[Case, Standing]:
        """Of every case, the nearest to the paper first."""
        tallies = defaultdict(list)
        for reading, scale, sampling, _, *counts in self.summary["readings"].to_numpy().tolist():
            tallies[Case(reading, scale, sampling)].append(Tally(*counts))
        found = {case: self._standing(case, tallies[case]) for case in tallies}

        def nearness(case: Case) -> tuple[int, ...]:
            wins = sum(tally.supported for tally in tallies[case])
            return found[case].best_on, case.sampling == SAMPLING, wins

        return {case: found[case] for case in sorted(found, key=nearness, reverse=True)}

    def _standing(self, case: Case, tallies: list[Tally]) -> Standing:
        rows = [[self.scores(case, name, kind) for kind in FOUR] for name in self.datasets]
        means = np.round([[row["mean"] for row in four] for four in rows], DECIMALS_COMPARED)
        collapsed = np.array([[row["collapsed_share"] for row in four] for four in rows])
        best_on = sum(proposed > max(rivals) for *rivals, proposed in means.tolist())
        averages = (dict(zip(FOUR, each.mean(axis=0), strict=True)) for each in (means, collapsed))
        return Standing(best_on, tallies, *averages)


def _findings(claims: pd.DataFrame) -> dict[tuple[Case, Claim], Finding]:
    gains: dict[tuple[Case, Claim], dict[str, list[Interval]]] = defaultdict(dict)
    columns = [*Case._fields, "claim", "dataset", *Interval._fields]
    for *case, number, dataset, mean, low, high in claims[columns].itertuples(index=False):
        of_claim = gains[Case(*case), ACCURACY_CLAIMS[number - 1]]
        of_claim.setdefault(dataset, []).append(Interval(mean, low, high))
    return {(case, claim): Finding(claim, each) for (case, claim), each in gains.items()}
