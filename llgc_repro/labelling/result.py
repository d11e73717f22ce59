"""From a method's scores to what the user is told: a class for each row, and how sure it is."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np

from llgc_repro.auto.prepared import FittedAuto
from llgc_repro.labelling.coverage import Coverage
from llgc_repro.labelling.inputs import Inputs
from llgc_repro.labelling.remaining import chances
from llgc_repro.methods.base import ABSTAIN, Fitted, Labels, Prediction, balancing_weights
from llgc_repro.support.arrays import Floats, Integers, first_largest
from llgc_repro.support.errors import InputError, unknown
from llgc_repro.support.features import Features
from llgc_repro.tables.added import CHANCE, EXPLANATIONS, RESULTS
from llgc_repro.tables.spelling import as_text

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None

# What a row unlike every labelled one keeps of its probabilities. The rest is shared equally.
_TRUST_IN_FAR_ROWS = 0.1
_MOST_CONFIDENCE = 0.9999  # so that only a given label is written as 1
_CHANCE_DIGITS = 4


@dataclass(frozen=True, eq=False)
class Decision:
    """The last step from a method's probabilities to classes, for fitted rows and new ones."""

    weights: Floats | None  # what each class's probability is multiplied by
    of_blank_row: Floats
    coverage: Coverage | None  # for `auto`; another method's scores stay as it defines them

    def __call__(self, features: Features, prediction: Prediction) -> Prediction:
        probabilities, classes = prediction.probabilities, prediction.classes
        if self.weights is not None:
            classes = np.where(classes == ABSTAIN, ABSTAIN, self.choose(probabilities))
        is_blank = features.blank_rows
        is_far = self.coverage.far_rows(features) if self.coverage else np.zeros_like(is_blank)
        probabilities[is_far] *= _TRUST_IN_FAR_ROWS
        probabilities[is_far] += (1 - _TRUST_IN_FAR_ROWS) / probabilities.shape[1]
        probabilities[is_blank] = self.of_blank_row
        classes = np.where(is_blank, first_largest(self.of_blank_row), classes)
        return Prediction(classes, probabilities, prediction.unreached | is_far | is_blank)

    def choose(self, probabilities: Floats) -> Integers:
        return first_largest(probabilities * (1 if self.weights is None else self.weights))


class Result:
    """What one set of labels gives. Classes are numbered as in `labels`."""

    def __init__(
        self,
        inputs: Inputs,
        labels: Labels,
        names: list[Hashable],  # each class as it was given
        fitted: Fitted,
        class_weight: ClassWeight,
    ) -> None:
        self.inputs, self.labels, self.names, self.fitted = inputs, labels, names, fitted
        features, weights = inputs.features, None
        if class_weight == "balanced":
            weights = balancing_weights(fitted.prediction.probabilities)
        elif isinstance(class_weight, Mapping):
            weights = _weights_of(names, class_weight)
        coverage = Coverage(features, labels.rows) if isinstance(fitted, FittedAuto) else None
        self.decision = Decision(weights, _of_blank_row(features, labels), coverage)
        # Its scores are probabilities, and it may overrule a given label.
        self.prediction = self.decision(features, fitted.prediction)

    @cached_property
    def with_given_labels(self) -> Prediction:
        """`prediction`, but a labelled row has its given class for certain."""
        rows, own = self.labels.rows, self.prediction
        classes, scores, unreached = own.classes.copy(), own.scores.copy(), own.unreached.copy()
        classes[rows] = self.labels.classes
        scores[rows] = self.labels.one_hot
        unreached[rows] = False
        return Prediction(classes, scores, unreached)

    def named(self, classes: Integers) -> np.ndarray:
        """The classes as they were given, with None for a row that has none."""
        return np.fromiter([*self.names, None], dtype=object)[classes]

    def columns(self, *, explain: bool, find: int | None) -> dict[str, np.ndarray]:
        """What `label` adds to the table. With `find`, each row's chance of having that class."""
        final, labelled = self.with_given_labels, self.labels.rows
        confidence = final.scores[np.arange(len(final.classes)), final.classes]
        confidence = confidence.clip(max=_MOST_CONFIDENCE)
        confidence[labelled] = 1
        values = self.named(final.classes), confidence, final.unreached
        columns = dict(zip(RESULTS, values, strict=True))
        if find is not None:
            columns[CHANCE] = self._chances(find)
        if explain:
            columns |= zip(EXPLANATIONS, self._explanations(), strict=True)
        return {name: column[: len(self.inputs.table)] for name, column in columns.items()}

    def _chances(self, wanted: int) -> Floats:
        # `auto`'s probabilities rank the last few of a hunted class worse than the hunt does.
        auto = self.fitted if isinstance(self.fitted, FittedAuto) else None
        found = chances(auto, wanted) if auto else self.prediction.scores[:, wanted]
        found = found.clip(max=_MOST_CONFIDENCE)
        found[self.labels.rows] = self.labels.classes == wanted
        return np.char.mod(f"%.{_CHANCE_DIGITS}g", found).astype(float)

    def _explanations(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """They are blank for a row whose class was given, or that has none."""
        classes, scores = self.prediction.classes, self.prediction.scores
        is_explained = classes != ABSTAIN
        is_explained[self.labels.rows] = False

        is_chosen = classes[:, None] == np.arange(scores.shape[1])
        others = np.where(is_chosen, -1, scores)
        runner_up = np.where(is_explained, first_largest(others), ABSTAIN)
        confidence = np.where(is_explained, others.max(axis=1), np.nan)

        # A label goes by its row's number, or else its picture's path or its place in another file.
        table, names = self.inputs.table, np.full(len(classes), None)
        for row in self.labels.rows.tolist():
            has_number = row < len(table) and table.places is None
            names[row] = int(table.rows[row]) if has_number else self.inputs.where(row)
        places = names[self.fitted.weightiest_labels(classes.clip(min=0))]
        places[~is_explained] = None
        return self.named(runner_up), confidence, places


def check_class_weight(class_weight: Any) -> None:
    if isinstance(class_weight, Mapping):
        is_valid = all(
            isinstance(each, Real) and 0 <= float(each) < np.inf for each in class_weight.values()
        )
    else:
        is_valid = isinstance(class_weight, str | None) and class_weight in ("balanced", None)
    if not is_valid:
        raise InputError(
            "`class_weight` must be 'balanced', None, or a dict from classes to weights of 0 or "
            f"more, not {class_weight!r}."
        )


def _weights_of(classes: list[Hashable], class_weight: Mapping[Any, float]) -> Floats:
    """As in scikit-learn, a weight for no class is an error unless every class has its own."""
    strays = [key for key in class_weight if key not in classes]
    if strays and not all(each in class_weight for each in classes):
        raise InputError(f"class_weight: {unknown('class', strays[0], map(as_text, classes))}")
    return np.array([class_weight.get(each, 1) for each in classes], dtype=float)


def _of_blank_row(features: Features, labels: Labels) -> Floats:
    """Halfway between the labels' shares and equal ones, and a vote from each blank label."""
    guess = (labels.one_hot.mean(axis=0) + 1 / labels.class_count) / 2
    votes = guess + labels.one_hot[features[labels.rows].blank_rows].sum(axis=0)
    return votes / votes.sum()
