"""The paper's four claims, and the rules that turn measurements into verdicts on them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from statistics import geometric_mean
from typing import NamedTuple

from llgc_repro.report.statistics import Interval

NAMED_DATASETS = frozenset(
    {"ecoli", "dermatology", "diabetes", "hepatitis", "ionosphere", "iris", "wine"}
)
STAND_IN = "sonar"
CLEAR_GAIN = 0.01
MUCH_FASTER = 2.0
# Two times differ only if the longer is this factor of the shorter, plus these seconds. Smaller
# gaps come and go with the state of the caches and the load on the machine.
NOISE_FACTOR, NOISE_SECONDS = 1.5, 0.005


class Verdict(StrEnum):
    SUPPORTED = "supported"
    PARTLY = "partly supported"
    NOT_SUPPORTED = "not supported"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Claim:
    number: int
    statement: str
    rivals: tuple[str, ...]
    made_of: frozenset[str] = NAMED_DATASETS

    def __str__(self) -> str:
        return f"{self.number}. {self.statement}"


ACCURACY_CLAIMS = (
    Claim(1, "LLGC(l0,K) is clearly more accurate than classic LLGC on every data set", ("rbf",)),
    Claim(2, "LLGC(l0,K) is clearly more accurate than LLGC(l1) and LLGC(l0)", ("l1", "l0")),
)
FASTER_THAN_L1 = Claim(
    3,
    "LLGC(l0,K) takes much less time than LLGC(l1)",
    ("l1",),
    frozenset({"diabetes", "ionosphere"}),
)
FASTER_THAN_RBF = Claim(
    4,
    "LLGC(l0,K) takes less time than classic LLGC on Ionosphere, and no more elsewhere",
    ("rbf",),
    frozenset({"ionosphere"}),
)
TIMING_CLAIMS = (FASTER_THAN_L1, FASTER_THAN_RBF)

RULES = (
    "Accuracy, on one data set: against one rival, a claim is supported if the interval of the "
    f"paired difference lies above zero and its mean is at least {100 * CLEAR_GAIN:g} point; "
    "partly supported if the interval lies above zero but the mean is smaller; otherwise not "
    "supported. Two rivals that disagree make it partly supported. The reverse holds if an "
    "interval lies below zero. Bonferroni's correction makes all the intervals of claims 1 and 2 "
    "hold together, with 95% confidence.",
    "Accuracy, overall: a claim is supported if it holds on every data set, and the run has all "
    "seven that the paper names. It is not supported if no data set gives it any support, or the "
    "reverse holds on more than it does. Otherwise it is partly supported.",
    f"Time: two times differ only if one is {NOISE_FACTOR:g} times the other plus "
    f"{1000 * NOISE_SECONDS:g} ms, or more; less is noise. Claim 3 is judged on Diabetes and "
    "Ionosphere, and claim 4 on Ionosphere, as in the paper; in a run without them, on all its "
    "data sets. A claim is not supported if LLGC(l0,K) is slower on one of those, or for claim 4 "
    "on any, and else inconclusive if one of those is within noise. Otherwise it is supported, "
    f"but only partly if claim 3's ratios have a geometric mean below {MUCH_FASTER:g}, or if claim "
    "4 lacks one of the paper's data sets. A method that selects is timed with its tuning, of "
    "which the paper says nothing, so the claims on its time are inconclusive.",
)


class Tally(NamedTuple):
    """For a claim about accuracy, counts of data sets."""

    supported: int
    partly: int
    reversed: int

    def verdict(self, datasets: Collection[str]) -> Verdict:
        if self.reversed > self.supported or not (self.supported or self.partly):
            return Verdict.NOT_SUPPORTED
        if self.supported == len(datasets) and NAMED_DATASETS.issubset(datasets):
            return Verdict.SUPPORTED
        return Verdict.PARTLY


class TimePair(NamedTuple):
    ours: float
    rival: float

    @property
    def ratio(self) -> float:
        return self.rival / self.ours

    @property
    def differ(self) -> bool:
        shorter, longer = sorted(self)
        return longer >= NOISE_FACTOR * shorter + NOISE_SECONDS


@dataclass(frozen=True)
class Finding:
    claim: Claim
    verdict: Verdict
    supported_on: list[str]
    reversed_on: list[str]


def accuracy_verdict(intervals: Iterable[Interval]) -> Verdict:
    """On one data set, from the gain over each rival."""
    verdicts = set()
    for mean, low, _ in intervals:
        if low > 0:
            verdicts.add(Verdict.SUPPORTED if mean >= CLEAR_GAIN else Verdict.PARTLY)
        else:
            verdicts.add(Verdict.NOT_SUPPORTED)
    return verdicts.pop() if len(verdicts) == 1 else Verdict.PARTLY


def tally(gains: Mapping[str, list[Interval]]) -> Tally:
    """`gains` has, for each data set, the gain over each rival."""
    verdicts = [accuracy_verdict(intervals) for intervals in gains.values()]
    supported, partly = verdicts.count(Verdict.SUPPORTED), verdicts.count(Verdict.PARTLY)
    return Tally(supported, partly, len(_lost_on(gains)))


def accuracy_finding(claim: Claim, gains: Mapping[str, list[Interval]]) -> Finding:
    holds_on = [name for name in gains if accuracy_verdict(gains[name]) is Verdict.SUPPORTED]
    return Finding(claim, tally(gains).verdict(gains), holds_on, _lost_on(gains))


def timing_finding(claim: Claim, times: Mapping[str, TimePair]) -> Finding:
    judged = [name for name in times if name in claim.made_of] or list(times)
    never_slower_on = judged if claim is FASTER_THAN_L1 else list(times)
    faster_on = [name for name in judged if times[name].differ and times[name].ratio > 1]
    slower_on = [name for name in never_slower_on if times[name].differ and times[name].ratio < 1]
    if claim is FASTER_THAN_L1:
        in_full = geometric_mean(times[name].ratio for name in judged) >= MUCH_FASTER
    else:
        in_full = NAMED_DATASETS.issubset(times)
    if slower_on:
        verdict = Verdict.NOT_SUPPORTED
    elif faster_on != judged:
        verdict = Verdict.INCONCLUSIVE
    else:
        verdict = Verdict.SUPPORTED if in_full else Verdict.PARTLY
    return Finding(claim, verdict, faster_on, slower_on)


def _lost_on(gains: Mapping[str, list[Interval]]) -> list[str]:
    return [name for name in gains if any(interval.high < 0 for interval in gains[name])]
