"""The paper's four claims, and the rules that turn measurements into verdicts on them."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from llgc_repro.paper.readings import Reading

PROPOSED = "l0-kmeans"
CLEAR_GAIN = 0.01
MUCH_FASTER = 2.0
# Times within this factor of each other count as equal.
TIMING_NOISE = 1.1
CLAIMED_FASTER_ON = "ionosphere"


class Verdict(StrEnum):
    SUPPORTED = "supported"
    PARTLY = "partly supported"
    NOT_SUPPORTED = "not supported"


@dataclass(frozen=True)
class Claim:
    number: int
    statement: str
    rivals: tuple[str, ...]
    # If the paper makes it of some data sets only, and the run has them, they decide it overall.
    made_of: frozenset[str] = frozenset()


ACCURACY_CLAIMS = (
    Claim(1, "LLGC(l0,K) is clearly more accurate than classic LLGC on every data set", ("rbf",)),
    Claim(2, "LLGC(l0,K) is clearly more accurate than LLGC(l1) and LLGC(l0)", ("l1", "l0")),
)
TIMING_CLAIMS = (
    Claim(
        3,
        "LLGC(l0,K) takes much less time than LLGC(l1)",
        ("l1",),
        frozenset({"diabetes", "ionosphere"}),
    ),
    Claim(
        4,
        "LLGC(l0,K) takes less time than classic LLGC on Ionosphere, and no more elsewhere",
        ("rbf",),
    ),
)

RULES = (
    "Accuracy, on one data set: against one rival, a claim is supported if the interval of the "
    f"paired difference lies above zero and its mean is at least {100 * CLEAR_GAIN:g} point; "
    "partly supported if the interval lies above zero but the mean is smaller; otherwise not "
    "supported.",
    "Time, on one data set: claim 3 is supported if the rival takes at least "
    f"{MUCH_FASTER:g} times as long, and partly if over {TIMING_NOISE:g} times. Claim 4 is "
    f"supported if LLGC(l0,K) takes at most {TIMING_NOISE:g} times as long as the rival; on "
    f"Ionosphere the rival must also take over {TIMING_NOISE:g} times as long, or it is partly "
    "supported.",
    "Over several rivals, and then over data sets: if all the verdicts agree, that is the verdict; "
    "otherwise the claim is partly supported. But overall it is not supported if the reverse holds "
    "on more data sets than it does. The reverse holds where a rival's interval lies wholly above, "
    f"or LLGC(l0,K) takes over {TIMING_NOISE:g} times as long. The paper makes claim 3 of Diabetes "
    "and Ionosphere, so they decide it overall if the run has both.",
)


@dataclass(frozen=True)
class Finding:
    """One claim under one reading."""

    claim: Claim
    by_dataset: dict[str, Verdict]
    # A row for each data set and rival, with `mean`, `low` and `high`, or with `ratio`.
    evidence: pd.DataFrame

    @property
    def verdict(self) -> Verdict:
        if self.claim.made_of and self.claim.made_of <= self.by_dataset.keys():
            return combined(self.by_dataset[name] for name in self.claim.made_of)
        if len(self.reversed_on) > len(self.supported_on):
            return Verdict.NOT_SUPPORTED
        return combined(self.by_dataset.values())

    @property
    def supported_on(self) -> list[str]:
        return [name for name, verdict in self.by_dataset.items() if verdict is Verdict.SUPPORTED]

    @property
    def reversed_on(self) -> list[str]:
        """The data sets where a rival is shown to be more accurate, or faster."""
        rows = self.evidence
        worse = rows["high"] < 0 if "high" in rows else rows["ratio"] < 1 / TIMING_NOISE
        return list(rows["dataset"][worse].unique())


def combined(verdicts: Iterable[Verdict]) -> Verdict:
    distinct = set(verdicts)
    return distinct.pop() if len(distinct) == 1 else Verdict.PARTLY


def accuracy_verdict(mean: float, low: float) -> Verdict:
    if not low > 0:
        return Verdict.NOT_SUPPORTED
    return Verdict.SUPPORTED if mean >= CLEAR_GAIN else Verdict.PARTLY


def timing_verdict(claim: Claim, dataset: str, ratio: float) -> Verdict:
    """`ratio` is the rival's time over that of LLGC(l0,K)."""
    if claim.number == 3:
        enough, some = ratio >= MUCH_FASTER, ratio > TIMING_NOISE
    else:
        some = ratio >= 1 / TIMING_NOISE
        enough = ratio > TIMING_NOISE if dataset == CLAIMED_FASTER_ON else some
    return Verdict.SUPPORTED if enough else Verdict.PARTLY if some else Verdict.NOT_SUPPORTED


def accuracy_findings(evidence: pd.DataFrame) -> list[Finding]:
    """From the rows of `claims.csv` for one reading, scale and sampling."""
    findings = []
    for claim in ACCURACY_CLAIMS:
        rows = evidence[evidence["claim"] == claim.number]
        verdicts: dict[str, list[Verdict]] = {}
        for dataset, mean, low in zip(rows["dataset"], rows["mean"], rows["low"], strict=True):
            verdicts.setdefault(dataset, []).append(accuracy_verdict(mean, low))
        findings.append(Finding(claim, {d: combined(v) for d, v in verdicts.items()}, rows))
    return findings


def timing_findings(timing: pd.DataFrame, reading: Reading, scale: str) -> list[Finding]:
    rows = timing[timing["scale"] == scale]
    seconds = rows.set_index(["method", "dataset"])["total_seconds"]
    findings = []
    for claim in TIMING_CLAIMS:
        (rival,) = claim.rivals
        ratios = seconds[reading.methods[rival]] / seconds[reading.methods[PROPOSED]]
        verdicts = {name: timing_verdict(claim, name, ratio) for name, ratio in ratios.items()}
        evidence = ratios.rename("ratio").reset_index().assign(rival=rival)
        findings.append(Finding(claim, verdicts, evidence))
    return findings
