"""From a method's scores to what the user is told: a class for each row, and how sure it is."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from llgc_repro.auto.prepared import FittedAuto
from llgc_repro.columns.encoder import Encoder
from llgc_repro.labelling.coverage import Coverage
from llgc_repro.labelling.inputs import Inputs
from llgc_repro.labelling.remaining import chances
from llgc_repro.methods.balance import balancing_weights
from llgc_repro.methods.base import ABSTAIN, Fitted, Labels, Prediction, Predictor
from llgc_repro.support.arrays import Floats, Integers, first_largest
from llgc_repro.support.errors import InputError, unknown
from llgc_repro.support.features import Features
from llgc_repro.tables.added import CHANCE, EXPLANATIONS, RESULTS
from llgc_repro.tables.frames import as_table
from llgc_repro.tables.spelling import as_text

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None

# What a row unlike every labelled one keeps of its probabilities. The rest is shared equally.
_TRUST_IN_FAR_ROWS = 0.1
_MOST_CONFIDENCE = 0.9999  # so that only a given label is written as 1
_CHANCE_DIGITS = 4


@dataclass(frozen=True, eq=False)
class Decision:
    """The last step from a method's probabilities to classes, for fitted rows and new ones."""

    encoder: Encoder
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
        return first_largest(
            probabilities if self.weights is None else probabilities * self.weights
        )


@dataclass(frozen=True, eq=False)
class NewRows:
    """All that it takes to label rows that were not fitted. It can be pickled."""

    predictor: Predictor
    decision: Decision

    def __call__(self, table: Any) -> Prediction:
        features = self.decision.encoder.transform(as_table(table))
        scores = np.array(self.predictor(features), dtype=float)
        is_cut_off = ~(scores.sum(axis=1) > 0)
        scores[is_cut_off] = 1
        classes = np.where(is_cut_off, ABSTAIN, first_largest(scores))
        return self.decision(features, Prediction(classes, scores, is_cut_off))


@dataclass(frozen=True, eq=False)
class Result:
    """What one set of labels gives. Classes are numbered as in `labels`."""

    labels: Labels
    names: list[Hashable]  # each class as it was given
    fitted: Fitted
    decision: Decision
    prediction: Prediction  # its scores are probabilities, and it may overrule a given label

    @classmethod
    def of(
        cls,
        inputs: Inputs,
        labels: Labels,
        names: list[Hashable],
        fitted: Fitted,
        class_weight: ClassWeight,
    ) -> Self:
        features, weights = inputs.features, None
        if class_weight == "balanced":
            weights = balancing_weights(fitted.prediction.probabilities)
        elif isinstance(class_weight, Mapping):
            weights = np.array(weights_of(names, class_weight), dtype=float)
        coverage = Coverage(features, labels.rows) if isinstance(fitted, FittedAuto) else None
        decision = Decision(inputs.encoder, weights, _of_blank_row(features, labels), coverage)
        return cls(labels, names, fitted, decision, decision(features, fitted.prediction))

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

    def columns(self, inputs: Inputs, *, explain: bool, find: int | None) -> dict[str, np.ndarray]:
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
            columns |= zip(EXPLANATIONS, self._explanations(inputs), strict=True)
        return {name: column[: len(inputs.table)] for name, column in columns.items()}

    def _chances(self, wanted: int) -> Floats:
        # `auto`'s probabilities rank the last few of a hunted class worse than the hunt does.
        auto = self.fitted if isinstance(self.fitted, FittedAuto) else None
        found = chances(auto, wanted) if auto else self.prediction.scores[:, wanted]
        found = found.clip(max=_MOST_CONFIDENCE)
        found[self.labels.rows] = self.labels.classes == wanted
        return np.char.mod(f"%.{_CHANCE_DIGITS}g", found).astype(float)

    def _explanations(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """They are blank for a row whose class was given, or that has none."""
        classes, scores = self.prediction.classes, self.prediction.scores
        is_explained = classes != ABSTAIN
        is_explained[self.labels.rows] = False

        is_chosen = classes[:, None] == np.arange(scores.shape[1])
        others = np.where(is_chosen, -1, scores)
        runner_up = np.where(is_explained, first_largest(others), ABSTAIN)
        confidence = np.where(is_explained, others.max(axis=1), np.nan)

        names = np.full(len(classes), None)
        for row in self.labels.rows.tolist():
            names[row] = inputs.row_name(row)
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


def weights_of(classes: list[Hashable], class_weight: Mapping[Any, float]) -> list[float]:
    """As in scikit-learn, a weight for no class is an error unless every class has its own."""
    strays = [key for key in class_weight if key not in classes]
    if strays and not all(each in class_weight for each in classes):
        raise InputError(f"class_weight: {unknown('class', strays[0], map(as_text, classes))}")
    return [class_weight.get(each, 1) for each in classes]


def _of_blank_row(features: Features, labels: Labels) -> Floats:
    """Halfway between the labels' shares and equal ones, and a vote from each blank label."""
    guess = (labels.one_hot.mean(axis=0) + 1 / labels.class_count) / 2
    votes = guess + labels.one_hot[features[labels.rows].blank_rows].sum(axis=0)
    return votes / votes.sum()
