# type: ignore
"""Stands in for the parts of the redesigned `auto` that are not there yet. Delete it then."""

import numpy as np

from llgc_repro.methods.auto import Auto
from llgc_repro.methods.auto import prepared as module
from llgc_repro.methods.fitted import FittedOnPoints, NearestRows
from llgc_repro.methods.labels import Labels


class _Embedded:
    def __init__(self, embed):
        self.transform = embed


class _Fitted:
    def __init__(self, prepared, labels):
        self.prepared, self.labels, self.importances = prepared, labels, {}
        self.prediction = prepared.solve(labels)
        self.predictor = NearestRows(
            _Embedded(prepared.inner.embed), prepared.points, self.prediction.votes
        )

    @property
    def left_out(self):
        labels, found = self.labels, np.zeros(self.labels.one_hot.shape)
        places = np.argsort(labels.classes, kind="stable")
        for hidden in (places[fold::5] for fold in range(5)):
            rest = Labels.of(np.delete(labels.rows, hidden), np.delete(labels.classes, hidden))
            probabilities = self.prepared.solve(rest).probabilities
            found[np.ix_(hidden, rest.originals)] = probabilities[labels.rows[hidden]]
        return found

    def weightiest_labels(self, classes):
        return FittedOnPoints(None, None, self.prepared.points, self.labels).weightiest_labels(
            classes
        )

    def suggest(self, count, find=None, skip=()):
        if find is None:
            return self.prepared.suggest(count, self.labels.rows, skip)
        rows = np.argsort(-self.prediction.probabilities[:, find], kind="stable")
        return rows[~np.isin(rows, np.append(self.labels.rows, skip))][:count]


class _Prepared:
    def __init__(self, problem):
        self.inner = Auto().prepare(problem)
        self.points, self.solve = self.inner.embed(problem.table.matrix), self.inner.solve

    def fit(self, labels):
        return _Fitted(self, labels)

    def suggest(self, count, labelled, skip=()):
        return self.inner.suggest(count, np.union1d(labelled, skip).astype(int))


_IS_NEW = "fit" in vars(module.PreparedAuto)
prepare_auto = Auto().prepare if _IS_NEW else _Prepared
FittedAuto = object


def principal_axes(rows, count):
    rows = rows if isinstance(rows, np.ndarray) else rows[:300].toarray()
    return np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)[2][:count].T
