"""The summary tables behind the verdict: `claims.csv`, `readings.csv` and `gains.csv`."""

from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd

from llgc_repro.experiment.record import RunRecord
from llgc_repro.paper.claims import ACCURACY_CLAIMS, Tally, tally
from llgc_repro.paper.readings import PROPOSED, RIVALS, VOTE, Case, Reading, candidates, readings
from llgc_repro.report.names import MethodAtScale
from llgc_repro.report.statistics import Interval, paired_interval
from llgc_repro.report.summary_tables import Repeats, Schema

CLAIMS = Schema([*Case._fields, "claim", "dataset", "rival"], list(Interval._fields))
READINGS = Schema([*Case._fields, "claim"], list(Tally._fields))
GAINS = Schema([*Case._fields, "rival"], list(Interval._fields))
# Past this many cases, claims.csv has the first reading alone. readings.csv has all.
MOST_CASES_IN_FULL = 200
# LLGC(l0,K) is K-means and then the l0 code. Each of these is one of the two without the other.
HALVES = ("l0", VOTE)

# For each case and claim number: for each data set, the gain over each rival.
Gains = dict[tuple[Case, int], dict[str, list[Interval]]]


class Evidence:
    """What one run can say of the paper. Without two repeats there is no interval, and no case."""

    def __init__(self, record: RunRecord) -> None:
        self.record = record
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

    def claims(self, repeats: Repeats) -> pd.DataFrame:
        rows = []
        for (case, in_role), claim in product(self.cases.items(), ACCURACY_CLAIMS):
            for dataset, rival in product(self.datasets, claim.rivals):
                ours = repeats[dataset, *in_role[PROPOSED], case.sampling]
                theirs = repeats[dataset, *in_role[rival], case.sampling]
                interval = paired_interval(ours, theirs, self.family)
                rows.append((*case, claim.number, dataset, rival, *interval))
        return CLAIMS.table(rows)

    def abridged(self, claims: pd.DataFrame) -> pd.DataFrame:
        if len(self.cases) <= MOST_CASES_IN_FULL:
            return claims
        return claims[claims["reading"] == next(iter(self.readings))]

    def gains(self, repeats: Repeats) -> pd.DataFrame:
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
        return GAINS.table(rows)


def gains_by_case(claims: pd.DataFrame) -> Gains:
    gains: Gains = defaultdict(lambda: defaultdict(list))
    for row in claims.itertuples(index=False, name=None):
        reading, scale, sampling, claim, dataset, _, *interval = row
        gains[Case(reading, scale, sampling), claim][dataset].append(Interval(*interval))
    return gains


def readings_summary(claims: pd.DataFrame) -> pd.DataFrame:
    rows = [(*case, claim, *tally(gains)) for (case, claim), gains in gains_by_case(claims).items()]
    return READINGS.table(rows)
