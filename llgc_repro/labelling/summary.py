"""How far a result can be trusted: the findings, and their wording on one screen."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import isnan

from llgc_repro.labelling.coverage import Gap
from llgc_repro.support.plain_text import aligned, shortened
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.table import counted, listed

FEW_LABELS = 4  # for one class
LEAST_CHANGE = 0.05  # of the rows, from half of the labels to all, while more still help
ENOUGH_FOUND = 0.7  # of the class sought, even if the most that are likely remain
_MOSTLY_ONE_CLASS = 0.8
_NEARLY_ALL = 0.99
_MOST_CLASSES, _MOST_SUSPECTS, _MOST_COLUMNS = 10, 5, 5
_LONGEST_NAME = 40
_LEAST_IMPORTANCE = 0.03


@dataclass(frozen=True)
class ClassCheck:
    name: Hashable
    given: int
    predicted: int
    precision: float  # the expected share of the rows predicted to have it that do
    recall: float  # the expected share of its rows that are found


@dataclass(frozen=True)
class Suspect:
    row: int
    where: str
    given: Hashable
    looks_like: Hashable
    confidence: float


@dataclass(frozen=True, repr=False)
class Check:
    """A figure that cannot be estimated is NaN."""

    accuracy: float  # expected on the unlabelled rows
    interval: tuple[float, float]
    gaps: list[Gap]  # the parts of the table that are unlike the labelled rows, the largest first
    label_files: list[str]  # the other files, if every labelled row is in those
    remaining: dict[Hashable, tuple[int, int]]  # how many unlabelled rows likely have each class
    sought: Hashable  # the class that a hunt is for, or None
    guessing: float  # the accuracy, if every row were given the `commonest` class
    commonest: Hashable
    beats_guessing: bool
    is_calibrated: bool
    is_weighted: bool  # some classes were favoured, at the cost of accuracy
    held_out: str  # how the labels were hidden, unless the estimates come from the confidence
    change: float  # the share of rows that changed class, from half of the labels to all
    classes: list[ClassCheck]
    suspects: list[Suspect]  # labels that look wrong, the surest first
    importances: dict[str, float]  # each column's share, the largest first
    unreached: int

    @property
    def representative(self) -> bool:
        """False if the labelled rows leave much of the table unlike any of them."""
        return not self.gaps

    @property
    def found_enough(self) -> bool:
        """Whether it is reasonable to stop the hunt for `sought`."""
        return self.sought is not None and self.representative and self._recall >= ENOUGH_FOUND

    @property
    def more_labels_help(self) -> bool:
        if self.sought is not None:
            return not self.found_enough
        return not self.representative or isnan(self.change) or self.change >= LEAST_CHANGE

    def __repr__(self) -> str:
        paragraphs = [
            self._warning(),
            self._hunt(),
            self._class_table(),
            self._verdict(),
            self._suspect_table(),
        ]
        return "\n\n".join(filter(None, paragraphs))

    @property
    def _found(self) -> int:
        return next(each.given for each in self.classes if each.name == self.sought)

    @property
    def _recall(self) -> float:
        """The least share of the class sought that is likely to have been found."""
        return self._found / (self._found + self.remaining[self.sought][1])

    def _warning(self) -> str:
        if self.representative:
            return ""
        those = f"of {listed(self.label_files)}" if self.label_files else "that have a label"
        columns = list(dict.fromkeys(_name(gap.column) for gap in self.gaps if gap.column))
        where = f" They differ most in {listed(columns[:_MOST_COLUMNS])}." if columns else ""
        share = _share(self.gaps[0].share)
        if self.sought is None:
            remedy = "Label 20 rows that `suggest` chooses, or add --ask 20."
        else:
            remedy = "When few seem to be left, label 20 rows without --find."
        return (
            f"Many rows are unlike those {those}: {share} of the rest.{where}\n"
            f"So the figures below may be far off. {remedy}"
        )

    def _hunt(self) -> str:
        if self.sought is None:
            return ""
        share = f"{min(self._recall, _NEARLY_ALL):.0%}"
        if self.found_enough:
            advice = (
                f"It is reasonable to stop: you likely have at least {share} of them, unless many "
                "are unlike all that you found."
            )
        elif self._recall >= ENOUGH_FOUND:
            advice = "Few seem to be left, so now is the time for those 20 rows."
        else:
            advice = f"Keep going: you may have only {share} of them."
        left = _range(*self.remaining[self.sought])
        return (
            f"Found {self._found:,} of {_name(self.sought)!r}. Likely still to find: {left}.\n"
            f"{advice}\nSort the output by `chance` to see the likeliest."
        )

    def _class_table(self) -> str:
        shown = self.classes
        if len(shown) > _MOST_CLASSES + 1:
            shown = sorted(shown, key=lambda each: -each.given - each.predicted)[:_MOST_CLASSES]
        columns = {
            "Class": [_name(each.name) for each in shown],
            "Given": [f"{each.given:,}" for each in shown],
            "Predicted": [f"{each.predicted:,}" for each in shown],
            "Likely count": [_range(*self.remaining[each.name]) for each in shown],
        }
        if self.sought is None:
            columns["Expected precision"] = [_share(each.precision) for each in shown]
            columns["Expected recall"] = [_share(each.recall) for each in shown]
        table = aligned([list(columns), *map(list, zip(*columns.values(), strict=True))])
        rest = len(self.classes) - len(shown)
        return f"{table}\n  and {counted(rest, 'smaller class')}" if rest else table

    def _verdict(self) -> str:
        # A hunt's labels say little about the accuracy, which is not what it is for.
        is_hunt = self.sought is not None
        lines = [] if is_hunt else [self._accuracy(), self._against_guessing(), self._advice()]
        columns = [
            f"{_name(name)} {share:.0%}"
            for name, share in self.importances.items()
            if name and share >= _LEAST_IMPORTANCE
        ]
        if columns and len(self.importances) > 1:
            lines.append(f"Columns that mattered most: {listed(columns[:_MOST_COLUMNS])}.")
        if self.unreached:
            rows = "1 row is" if self.unreached == 1 else f"{self.unreached:,} rows are"
            why = "connected to no label, far from all that have one, or blank"
            lines.append(f"{rows} {why}: see `unreached`.")
        if not self.is_calibrated:
            lines.append(
                "This method's confidence is only its share of the scores; auto's is calibrated."
            )
        return "\n".join(filter(None, lines))

    def _accuracy(self) -> str:
        if isnan(self.accuracy):
            return "Accuracy cannot be estimated until a class has two labels."
        accuracy, low, high = map(_share, (self.accuracy, *self.interval))
        source = f", {self.held_out}" if self.held_out else " on the unlabelled rows"
        commonest = _name(self.commonest)
        return (
            f"Expected accuracy{source}: {accuracy} (likely {low} to {high}).\n"
            f"Always guessing the commonest class, {commonest!r}: {_share(self.guessing)}."
        )

    def _against_guessing(self) -> str:
        if self.beats_guessing or isnan(self.accuracy) or len(self.classes) == 1:
            return ""
        if not self.representative:  # the figures are beside the point
            return ""
        verdict = "As far as the labels show, this is no better than guessing"
        if self.is_weighted:
            return f"{verdict} in accuracy, which balancing trades for the recall of rare classes."
        if self.guessing >= _MOSTLY_ONE_CLASS:
            return f"{verdict}. To find the rare classes, try --balance, or `suggest --find`."
        return f"{verdict}."

    def _advice(self) -> str:
        if not any(each.predicted for each in self.classes):
            return "Every row has a label. If one of them means none, name it with --unlabelled."
        if not self.representative:  # the advice came first
            return ""
        if isnan(self.change):
            return "More labels will help: there are only a few for each class."
        reason = f"with half of them, {self.change:.0%} of rows had another class."
        if self.more_labels_help:
            return f"More labels are still helping: {reason}"
        # A rare class hardly moves that share, however many of its rows are missed.
        predicted = sum(each.predicted for each in self.classes)
        scarce = [
            _name(each.name)
            for each in self.classes
            if self.remaining[each.name][1] > each.given + 2 * each.predicted
            and each.predicted * len(self.classes) < predicted / 2
        ]
        but = f" But many of {listed(scarce, _MOST_SUSPECTS)} may be missed: try --find."
        return f"More labels are helping little: {reason}{but if scarce else ''}"

    def _suspect_table(self) -> str:
        rows = [
            [
                each.where,
                _name(each.given),
                _name(each.looks_like),
                f"{min(each.confidence, _NEARLY_ALL):.2f}",
            ]
            for each in self.suspects[:_MOST_SUSPECTS]
        ]
        if not rows:
            return ""
        table = aligned([["Where", "Given", "Looks like", "Confidence"], *rows], text_columns=3)
        rest = [each.where for each in self.suspects[_MOST_SUSPECTS:]]
        more = f"\n  and {listed(rest)}" if rest else ""
        return (
            f"Given labels that look wrong ({len(self.suspects)}), which are kept:\n{table}{more}"
        )


def _name(name: Hashable) -> str:
    return shortened(as_text(name), _LONGEST_NAME)


def _share(share: float) -> str:
    """Never 100%, which a sample cannot show."""
    if isnan(share):
        return "-"
    return f"over {_NEARLY_ALL:.0%}" if round(share, 2) > _NEARLY_ALL else f"{share:.0%}"


def _range(low: int, high: int) -> str:
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
