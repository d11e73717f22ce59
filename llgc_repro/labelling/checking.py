"""Estimate how good a result is, from the given labels alone. docs/summary.md has the measures."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from llgc_repro.auto.prepared import FittedAuto, PreparedAuto
from llgc_repro.labelling.coverage import Coverage, Gap
from llgc_repro.labelling.inputs import Inputs
from llgc_repro.labelling.remaining import remaining
from llgc_repro.labelling.result import Result
from llgc_repro.labelling.summary import FEW_LABELS, Check, ClassCheck, Suspect
from llgc_repro.methods.base import ABSTAIN, Labels, Prepared
from llgc_repro.numerics.direct import inverse
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Floats, Integers, first_largest
from llgc_repro.support.features import ColumnGroup, Features
from llgc_repro.support.progress import stage
from llgc_repro.support.threads import without_blas_threads

# Each label is left out in turn if that means solving for no more scores than this in all.
_SCORES_FOR_FOLDS = 1_000_000
_MOST_FOLDS, _FEWEST_FOLDS, _FOLDS_FOR_MANY_LABELS = 100, 3, 10
_STANDARD_ERRORS = 1.64  # for an interval of 90%
_CALIBRATION_ERROR = 0.03  # which does not shrink as labels are added
_SAMPLED_ROWS, _ROWS_FOR_CHANGE = 500, 5_000

SUSPECT_ODDS = 12  # how many times as probable as a given label another class must be


@dataclass(frozen=True)
class _Tally:
    """For each class, the rows that are predicted to have it, that have it, and both."""

    predicted: Floats
    actual: Floats
    right: Floats

    @classmethod
    def of(cls, classes: Integers, probabilities: Floats) -> Self:
        rows, count = np.flatnonzero(classes != ABSTAIN), probabilities.shape[1]
        right = np.bincount(classes[rows], probabilities[rows, classes[rows]], count)
        predicted = np.bincount(classes[rows], minlength=count).astype(float)
        return cls(predicted, probabilities.sum(axis=0), right.astype(float))

    @property
    def accuracy(self) -> float:
        return _ratio(self.right.sum(), self.actual.sum())


@without_blas_threads()
def check(
    inputs: Inputs, result: Result, prepared: Prepared, auto: FittedAuto, find: int | None = None
) -> Check:
    """`find` is the class that a hunt seeks."""
    labels, prediction = result.labels, result.prediction
    rows = np.setdiff1d(np.arange(len(inputs.table)), labels.rows)
    sizes = np.bincount(labels.classes)
    # A class's only label cannot be predicted from the others.
    checkable = np.flatnonzero(sizes[labels.classes] > 1)
    is_auto, held_out = result.fitted is auto, ""
    tally = expected = _Tally.of(prediction.classes[rows], prediction.scores[rows])
    # A true confidence is the better guide: suggested labels are the hard rows, so hiding them in
    # turn understates the accuracy.
    if not (is_auto and len(rows) and len(checkable)):
        if is_auto:
            classes, folds = result.decision.choose(auto.left_out[checkable]), len(checkable)
        else:
            classes, folds = _hold_out(prepared, result, checkable)
        tally = _Tally.of(classes, labels.one_hot[checkable])
        held_out = "by leave-one-out" if folds == len(checkable) else f"from {folds} folds"
        held_out += f" on {len(checkable):,} labels"
    guessing = _ratio(tally.actual.max(), tally.actual.sum())
    standard_error = np.sqrt(guessing * (1 - guessing) / len(labels.rows))
    gaps, far = _coverage(inputs, result, auto, rows) if len(rows) else ([], 0)
    trials = len(checkable) * _efficiency(auto, rows)
    is_borrowed = np.all(labels.rows >= len(inputs.table))
    return Check(
        accuracy=tally.accuracy,
        interval=_interval(tally.accuracy, trials),
        gaps=gaps,
        label_files=[extra.name for extra in inputs.extras] if is_borrowed else [],
        remaining=dict(zip(result.names, remaining(auto, rows, far, find), strict=True)),
        sought=None if find is None else result.names[find],
        guessing=guessing,
        commonest=result.names[tally.actual.argmax()],
        beats_guessing=bool(tally.accuracy - guessing > standard_error + _CALIBRATION_ERROR),
        is_calibrated=is_auto,
        is_weighted=result.decision.weights is not None,
        held_out=held_out,
        change=_change(prepared, result, rows),
        classes=[
            ClassCheck(
                name,
                given=int(sizes[each]),
                predicted=int(expected.predicted[each]),
                precision=_ratio(tally.right[each], tally.predicted[each]),
                recall=_ratio(tally.right[each], tally.actual[each]),
            )
            for each, name in enumerate(result.names)
        ],
        suspects=_suspects(inputs, result, auto, checkable),
        importances=auto.importances if is_auto else {},
        unreached=int(prediction.unreached[rows].sum()),
    )


def _coverage(
    inputs: Inputs, result: Result, auto: FittedAuto, rows: Integers
) -> tuple[list[Gap], int]:
    """The gaps among the unlabelled `rows`, the largest first, and about how many rows are far."""
    features, labelled = inputs.features, result.labels.rows
    coverage = result.decision.coverage or Coverage(features, labelled)
    gaps = coverage.gaps(features, rows)
    if links := auto.prepared.links:
        places = Features((ColumnGroup("", "text", links.factors["communities"].astype(float)),))
        gaps += Coverage(places, labelled).gaps(places, rows)
    is_far = coverage.far_rows(features[rows[sample_rows(len(rows), _SAMPLED_ROWS)]])
    return sorted(gaps, key=lambda gap: -gap.share), round(len(rows) * is_far.mean())


def _efficiency(auto: FittedAuto, rows: Integers) -> float:
    """What a label is worth beside a random one: less, if a few of them answer for most `rows`.

    It is Kish's effective sample size, for the labels' weights in a regression's mean over `rows`.
    """
    if not len(rows):
        return 1.0
    labelled, others = (
        each[sample_rows(len(each), _SAMPLED_ROWS)] for each in (auto.labels.rows, rows)
    )
    covariance = auto.prepared.covariance(np.append(labelled, others), labelled)
    among_labels, to_labels = np.split(covariance, [len(labelled)])
    weights = inverse(among_labels + np.eye(len(labelled))) @ to_labels.mean(axis=0)
    return float(np.abs(weights).mean() ** 2 / np.mean(weights**2))


def _hold_out(prepared: Prepared, result: Result, places: Integers) -> tuple[Integers, int]:
    """The class that each of the labels at `places` gets when it is hidden, and the folds."""
    labels = result.labels
    wanted = len(places) if len(places) <= _MOST_FOLDS else _FOLDS_FOR_MANY_LABELS
    folds = min(wanted, max(_FEWEST_FOLDS, _SCORES_FOR_FOLDS // result.prediction.scores.size))
    by_class = places[np.argsort(labels.classes[places], kind="stable")]
    found = np.empty_like(labels.classes)
    with stage("Hiding the labels in turn", folds) as advance:
        for fold in range(folds):
            hidden = by_class[fold::folds]
            shown = Labels.of(np.delete(labels.rows, hidden), np.delete(labels.classes, hidden))
            prediction, rows = prepared.solve(shown), labels.rows[hidden]
            chosen = result.decision.choose(prediction.scores[rows][:, np.argsort(shown.originals)])
            found[hidden] = np.where(prediction.classes[rows] == ABSTAIN, ABSTAIN, chosen)
            advance(1)
    return found[places], folds


def _change(prepared: Prepared, result: Result, rows: Integers) -> float:
    """The share of `rows` that have another class with only every other label of each class."""
    labels = result.labels
    if len(labels.rows) < FEW_LABELS * labels.class_count or not len(rows):
        return np.nan
    kept = np.argsort(labels.classes, kind="stable")[::2]
    half = Labels.of(labels.rows[kept], labels.classes[kept])
    if isinstance(prepared, PreparedAuto) and not prepared.links:  # a sample is then far quicker
        rows = rows[sample_rows(len(rows), _ROWS_FOR_CHANGE)]
        before = first_largest(prepared.fit(half).probabilities_of(rows))
    else:
        before = prepared.solve(half).classes[rows]
    return float(np.mean(half.restore(before) != result.fitted.prediction.classes[rows]))


def _suspects(inputs: Inputs, result: Result, auto: FittedAuto, places: Integers) -> list[Suspect]:
    """A rare class may be improbable everywhere, so a label is also compared with its fellows."""
    labels, names, left_out = result.labels, result.names, auto.left_out
    rivals = left_out.argmax(axis=1)
    confidence, own = left_out.max(axis=1), left_out[np.arange(len(rivals)), labels.classes]
    quartiles = np.array([np.quantile(own[is_of], 1 / 4) for is_of in labels.one_hot.T > 0])
    is_suspect = SUSPECT_ODDS * own <= np.minimum(confidence, quartiles[labels.classes])
    flagged = places[is_suspect[places]]
    return [
        Suspect(
            row=int(labels.rows[place]),
            where=inputs.where(labels.rows[place]),
            given=names[labels.classes[place]],
            looks_like=names[rivals[place]],
            confidence=float(confidence[place]),
        )
        for place in flagged[np.argsort(-confidence[flagged], kind="stable")]
    ]


def _interval(share: float, trials: float) -> tuple[float, float]:
    """Wilson's interval for a share of so many trials, widened by the confidence's own error."""
    squared = _STANDARD_ERRORS**2
    margin = _STANDARD_ERRORS * np.sqrt(trials * max(share * (1 - share), 0) + squared / 4)
    middle, total = share * trials + squared / 2, trials + squared
    reach = margin / total + _CALIBRATION_ERROR
    return float(max(middle / total - reach, 0)), float(min(middle / total + reach, 1))


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
