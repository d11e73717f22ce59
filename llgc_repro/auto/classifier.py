"""`auto` with one set of labels: a regression on them, and the probabilities that it gives."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import llgc_repro.auto.recipe as recipe
from llgc_repro.auto.anchors import AnchorGraph
from llgc_repro.auto.confidence import Calibration
from llgc_repro.auto.embedding import Embedding, Rows
from llgc_repro.auto.kernels import NOISE, Kernels, Key
from llgc_repro.auto.regression import Regression
from llgc_repro.auto.weighing import weigh
from llgc_repro.methods.base import Labels
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Floats, Integers, first_largest
from llgc_repro.support.features import Features
from llgc_repro.support.threads import without_blas_threads

# A sample of many labels takes so many of each class in turn.
_LABELS_A_TURN = 4


@dataclass(frozen=True, eq=False)
class Predictor:
    """Gives any rows their probabilities, the fitted ones and new ones alike."""

    embedding: Embedding
    kernels: Kernels
    coefficients: Floats
    calibration: Calibration

    def __call__(self, new: Features) -> Floats:
        return self.probabilities(self.embedding.transform(new))

    def probabilities(self, rows: Rows) -> Floats:
        def finish(covariance: Floats, some: Rows) -> Floats:
            rises = covariance @ self.coefficients - self.calibration.means
            return self.calibration(rises, _with_sparseness(some))

        return self.kernels.covariance(rows, finish)


class Classifier:
    @without_blas_threads()
    def __init__(
        self,
        embedding: Embedding,
        graph: AnchorGraph,
        rows: Rows,
        labels: Labels,
        table: dict[str, float],
    ) -> None:
        """`table` is the prior variance of each kernel, under the usual hypothesis."""
        self.embedding, self.rows, self.labels = embedding, rows, labels
        order = _by_turns(labels.classes)
        weighing = order[: recipe.WEIGHING_LABELS]
        weighed = rows[labels.rows[weighing]]
        self.weights = weigh(embedding, graph, weighed, self._targets(weighing), table)

        self.basis = np.sort(order[: recipe.BASIS_LABELS])
        self.regressed = sample_rows(len(order), recipe.REGRESSED_LABELS)
        basis, regressed = rows[labels.rows[self.basis]], rows[labels.rows[self.regressed]]
        self.kernels = kernels = Kernels(embedding, graph, basis, self.weights)
        self.among_basis = kernels.covariance(basis)
        is_whole = np.array_equal(self.basis, self.regressed)
        to_basis = self.among_basis if is_whole else kernels.covariance(regressed)
        noise = self.weights.variances[NOISE]
        self.regression = Regression(
            self.among_basis, to_basis, self._targets(self.regressed), noise
        )

        sample = rows[sample_rows(len(rows), recipe.CALIBRATION_ROWS)]
        covariance = kernels.covariance(sample)
        self.left_out_rises = self.regression.left_out(covariance.mean(axis=0))
        tested = sample_rows(len(self.regressed), recipe.CALIBRATION_ROWS)
        calibration = Calibration(
            scores=covariance @ self.regression.coefficients,
            points=_with_sparseness(sample),
            left_out=self.left_out_rises[tested],
            classes=labels.classes[self.regressed[tested]],
            gain=self.weights.gain,
            flatness=1 - self.weights.manifold_chance,
        )
        self.predictor = Predictor(embedding, kernels, self.regression.coefficients, calibration)

    @cached_property
    def probabilities(self) -> Floats:
        return self.predictor.probabilities(self.rows)

    @cached_property
    def left_out(self) -> Floats:
        """Each label's probabilities, given the other labels."""
        labelled = self.rows[self.labels.rows]
        probabilities = self.probabilities[self.labels.rows]
        points = _with_sparseness(labelled)[self.regressed]
        probabilities[self.regressed] = self.predictor.calibration(self.left_out_rises, points)
        return probabilities

    @property
    def importances(self) -> dict[str, float]:
        """Each column's share of the variance: a text's own, or by the columns' weights."""
        variances, embedding = self.weights.variances, self.embedding
        distances = self.weights.columns * embedding.levels.spreads
        others = {"noise", "offset", *recipe.EACH_TEXT}
        of_columns = sum(each for (name, _), each in variances.items() if name not in others)
        of_columns /= distances.sum() or 1
        found: defaultdict[str, float] = defaultdict(float)
        for column, distance in zip(embedding.levels.columns, distances, strict=True):
            found[embedding.columns.names[column]] += of_columns * distance
        for number, text in enumerate(embedding.texts):
            keys: list[Key] = [(name, number) for name in recipe.EACH_TEXT]
            found[text.name] += sum(variances[key] for key in keys)
        total = sum(found.values()) or 1
        ranked = sorted(found, key=lambda name: -found[name])
        return {name: float(found[name] / total) for name in ranked if name}

    def weightiest_labels(self, classes: Integers) -> Integers:
        """For each row, the labelled row with the largest weight in its score for `classes`."""
        projection = self.regression.projection
        smoother = projection @ (projection.T @ self.among_basis)
        basis_classes = self.labels.classes[self.basis]

        def weightiest_of(wanted: int) -> Integers:
            own = np.flatnonzero(basis_classes == wanted)
            rows = self.rows[np.flatnonzero(classes == wanted)]
            return own[
                self.kernels.covariance(rows, lambda k, _: first_largest(k @ smoother[:, own]))
            ]

        found = np.zeros(len(classes), dtype=int)
        for each in np.intersect1d(classes, basis_classes):
            found[classes == each] = weightiest_of(each)
        return self.labels.rows[self.basis[found]]

    def _targets(self, places: Integers) -> Floats:
        """One-hot, less the uniform guess, so that a score of zero means no evidence."""
        count = self.labels.class_count
        return (self.labels.classes[places, None] == np.arange(count)) - 1 / count


def _with_sparseness(rows: Rows) -> Floats:
    return np.column_stack([rows.points, rows.sparseness])


def _by_turns(classes: Integers) -> Integers:
    """A seeded order of the labels, any start of which does the rare classes justice."""
    shuffled = np.random.default_rng(0).permutation(len(classes))
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    ordered = classes[by_class]
    ranks = np.arange(len(classes)) - ordered.searchsorted(ordered)
    return by_class[np.argsort(ranks // _LABELS_A_TURN, kind="stable")]
