"""From the trials to the rows of `claims.csv`, `readings.csv` and `gains.csv`."""

from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd

from llgc_repro.experiment.record import MethodAtScale, RunRecord
from llgc_repro.numerics.statistics import Interval, paired_interval
from llgc_repro.paper.claims import ACCURACY_CLAIMS, Finding
from llgc_repro.paper.readings import PROPOSED, RIVALS, VOTE, Case, Reading, candidates, readings
from llgc_repro.support.arrays import Floats

# Past this many cases, claims.csv has the first reading alone. readings.csv has all.
MOST_CASES_IN_FULL = 200
# LLGC(l0,K) is K-means and then the l0 code. Each of these is one of the two without the other.
HALVES = ("l0", VOTE)

# For each data set, method, scale and sampling: a score for each repeat.
Repeats = dict[tuple[str, ...], Floats]


class Evidence:
    """What one run can say of the paper. Without two repeats there is no interval, and no case."""

    def __init__(self, record: RunRecord) -> None:
        has_intervals = all(dataset.repeats > 1 for dataset in record.datasets)
        self.readings: dict[str, Reading] = readings(record) if has_intervals else {}
        self.datasets = [dataset.name for dataset in record.datasets]
        # The paper named these comparisons, so they are a family whatever else the run holds.
        self.family = len(self.datasets) * len(RIVALS)
        self.cases: dict[Case, dict[str, MethodAtScale]] = {}
        for reading, scale in product(self.readings.values(), record.config["scale"]):
            in_role = candidates(record, reading, scale)
            for sampling in record.samplings:
                self.cases[Case(reading.name, scale, sampling)] = in_role

    @property
    def planned_pairs(self) -> dict[frozenset, int]:
        """The pairs that the claims compare, each with the size of its family."""
        return {
            frozenset([in_role[PROPOSED], in_role[rival]]): self.family
            for in_role in self.cases.values()
            for rival in RIVALS
        }

    def claims(self, accuracy: Repeats, balanced: Repeats) -> list[tuple]:
        """The gain over each rival on each data set: in accuracy, and in balanced accuracy."""
        rows = []
        for (case, in_role), claim in product(self.cases.items(), ACCURACY_CLAIMS):
            for dataset, rival in product(self.datasets, claim.rivals):
                ours, theirs = ((dataset, *in_role[k], case.sampling) for k in (PROPOSED, rival))
                gain = paired_interval(accuracy[ours], accuracy[theirs], self.family)
                balanced_gain = paired_interval(balanced[ours], balanced[theirs], self.family)
                rows.append((*case, claim.number, dataset, rival, *gain, *balanced_gain))
        return rows

    def abridged(self, claims: pd.DataFrame) -> pd.DataFrame:
        if len(self.cases) <= MOST_CASES_IN_FULL:
            return claims
        return claims[claims["reading"] == next(iter(self.readings))]

    def gains(self, repeats: Repeats) -> list[tuple]:
        """LLGC(l0,K) less each of its halves, over all data sets: once for each of its variants."""
        rows, done = [], set()
        for case, in_role in self.cases.items():
            variant = in_role[PROPOSED], case.sampling
            if VOTE not in in_role or variant in done:
                continue
            done.add(variant)
            means = {}
            for kind in (PROPOSED, *HALVES):
                curves = [repeats[name, *in_role[kind], case.sampling] for name in self.datasets]
                fewest = min(map(len, curves))
                means[kind] = np.mean([curve[:fewest] for curve in curves], axis=0)
            for half in HALVES:
                interval = paired_interval(means[PROPOSED], means[half], len(HALVES))
                rows.append((*case, half, *interval))
        return rows


def accuracy_findings(claims: pd.DataFrame) -> dict[tuple[Case, int], Finding]:
    """By case and claim number."""
    gains: dict[tuple[Case, int], dict[str, list[Interval]]] = defaultdict(dict)
    columns = [*Case._fields, "claim", "dataset", *Interval._fields]
    for *case, number, dataset, mean, low, high in claims[columns].itertuples(index=False):
        gains[Case(*case), number].setdefault(dataset, []).append(Interval(mean, low, high))
    return {key: Finding(ACCURACY_CLAIMS[key[1] - 1], each) for key, each in gains.items()}


def tallies(claims: pd.DataFrame) -> list[tuple]:
    findings = accuracy_findings(claims)
    return [(*case, number, *finding.tally) for (case, number), finding in findings.items()]
