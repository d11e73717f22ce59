"""The paper's four claims, and the rules that turn measurements into verdicts on them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from statistics import geometric_mean
from typing import NamedTuple

from llgc_repro.numerics.statistics import Interval

NAMED_DATASETS = frozenset(
    {"ecoli", "dermatology", "diabetes", "hepatitis", "ionosphere", "iris", "wine"}
)
SAMPLING = "random"  # the paper's own
CLEAR_GAIN = 0.01
MUCH_FASTER = 2.0
# Timed in fewer rounds than this, a ratio has no interval, and is trusted to within this factor.
FEWEST_ROUNDS, NOISE_FACTOR = 4, 1.5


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
