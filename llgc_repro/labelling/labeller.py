"""`label`: a table with a few labels in, and the same table out with a class for every row."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from llgc_repro.arrays import Flags, Floats, Integers, Matrix
from llgc_repro.errors import InputError
from llgc_repro.files import atomic
from llgc_repro.methods.base import Method, Prepared
from llgc_repro.methods.labels import Labels
from llgc_repro.methods.problem import Problem
from llgc_repro.progress import stage
from llgc_repro.tables.classes import UNLABELLED
from llgc_repro.tables.identifiers import ADDED_BY_LABEL
from llgc_repro.tables.load import Dataset
from llgc_repro.tables.write import write_table

# Each label is left out in turn if that means solving for no more rows than this in all.
_ROWS_SOLVED_FOR_CHECK = 300_000
_MOST_FOLDS, _FEWEST_FOLDS, _FOLDS_FOR_MANY_LABELS = 100, 3, 10
SUSPECT_CONFIDENCE = 0.7
_MOST_ROWS_DRAWN = 20_000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What the method says of given labels when it is not shown them."""

    rows: Integers
    classes: Integers
    confidence: Floats
    folds: int


@dataclass(frozen=True, eq=False)
class Labelled:
    dataset: Dataset
    classes: Integers  # the given label, where there is one
    confidence: Floats
    unreached: Flags
    held_out: HeldOut
    embed: Callable[[Matrix], Matrix]

    @property
    def is_given(self) -> Flags:
        return self.dataset.classes != UNLABELLED

    @property
    def held_out_right(self) -> Flags:
        return self.held_out.classes == self.dataset.classes[self.held_out.rows]

    @property
    def suspects(self) -> Integers:
        """Places in `held_out` of labels that the others contradict, the surest first."""
        confidence = self.held_out.confidence
        places = np.flatnonzero(~self.held_out_right & (confidence >= SUSPECT_CONFIDENCE))
        return places[np.argsort(-confidence[places], kind="stable")]

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the share of held-out labels that were right."""
        trials, right, z = len(self.held_out.rows), self.held_out_right.sum(), 1.96
        margin = z * np.sqrt(right * (trials - right) / trials + z**2 / 4)
        low, high = (right + z**2 / 2 + np.array([-margin, margin])) / (trials + z**2)
        return max(low, 0), high

    def class_counts(self) -> list[tuple[str, int, int]]:
        """Each class's name, and how many rows were given it and predicted to have it."""
        names = self.dataset.class_names
        given, predicted = (
            np.bincount(self.classes[rows & (self.classes >= 0)], minlength=len(names)).tolist()
            for rows in (self.is_given, ~self.is_given)
        )
        return list(zip(names, given, predicted, strict=True))

    def draw(self, path: Path) -> None:
        from llgc_repro.experiment.picture_data import project
        from llgc_repro.labelling.plot import draw_labelled  # Matplotlib is slow to import

        step = -(-len(self.classes) // _MOST_ROWS_DRAWN)
        rows = np.union1d(np.arange(0, len(self.classes), step), np.flatnonzero(self.is_given))
        points = project(self.embed(self.dataset.features[rows]))
        with atomic(path) as scratch:
            names = self.dataset.class_names
            draw_labelled(scratch, points, self.classes[rows], self.is_given[rows], names)

    def write(self, path: Path) -> list[str]:
        """Returns the names that the added columns were given."""
        names = np.array([*self.dataset.class_names, ""], dtype=object)
        columns = names[self.classes], self.confidence.round(4), self.unreached
        return write_table(self.dataset, dict(zip(ADDED_BY_LABEL, columns, strict=True)), path)


def label(dataset: Dataset, method: Method, scale: str) -> Labelled:
    class_count = len(dataset.class_names)
    if dataset.label_column is None:
        raise InputError("say which column holds the labels, with --label.")
    if class_count < 2:
        found = f"only the class '{dataset.class_names[0]}'" if class_count else "no labels"
        raise InputError(
            f"column '{dataset.columns[dataset.label_column]}' has {found}. Label rows of two "
            "classes or more; `llgc-repro suggest` lists the rows most worth labelling."
        )
    method.check_size(*dataset.features.shape)
    rows = np.flatnonzero(dataset.classes != UNLABELLED)
    with stage("Labelling"):
        prepared = method.prepare(Problem(dataset.encoded, scale, class_count))
        classes, confidence, unreached = _solve(prepared, rows, dataset.classes)
    classes[rows], confidence[rows] = dataset.classes[rows], 1
    held_out = _hold_out(prepared, rows, dataset.classes)
    return Labelled(dataset, classes, confidence, unreached, held_out, lambda rows: rows)


def _solve(prepared: Prepared, rows: Integers, given: Integers) -> tuple[Integers, Floats, Flags]:
    labels = Labels.of(rows, given[rows])
    prediction = prepared.solve(labels)
    confidence = prediction.probabilities.max(axis=1)
    return labels.restore(prediction.classes), confidence, prediction.unreached


def _hold_out(prepared: Prepared, labelled: Integers, given: Integers) -> HeldOut:
    # A class's only label cannot be predicted from the others.
    rows = labelled[np.bincount(given[labelled])[given[labelled]] > 1]
    rows = rows[np.argsort(given[rows], kind="stable")]  # so each class is spread over the folds
    wanted = len(rows) if len(rows) <= _MOST_FOLDS else _FOLDS_FOR_MANY_LABELS
    folds = min(wanted, max(_FEWEST_FOLDS, _ROWS_SOLVED_FOR_CHECK // len(given)))
    classes, confidence = np.empty_like(rows), np.empty(len(rows))
    with stage("Checking the given labels", folds) as advance:
        for fold in range(folds):
            hidden = rows[fold::folds]
            found, sureness, _ = _solve(prepared, np.setdiff1d(labelled, hidden), given)
            classes[fold::folds], confidence[fold::folds] = found[hidden], sureness[hidden]
            advance(1)
    return HeldOut(rows, classes, confidence, folds)
