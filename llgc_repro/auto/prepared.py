"""`auto` on one table: everything that needs no label, then a small regression for each solve."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

import llgc_repro.auto.recipe as recipe
from llgc_repro.auto.embedding import Embedded, Embedding
from llgc_repro.auto.kernels import Kernels, Weights, of_text
from llgc_repro.auto.links import Links
from llgc_repro.auto.probabilities import Calibration, Discriminant, soft_labels
from llgc_repro.auto.regression import Regression
from llgc_repro.auto.weights import fit_weights, hypotheses, prior_weights
from llgc_repro.methods.base import Labels, Prediction, Prepared, refuse_new_rows
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.numerics.structure import reached_from
from llgc_repro.support.arrays import Floats, Integers, first_largest
from llgc_repro.support.features import Features
from llgc_repro.support.threads import without_blas_threads

# A sample of many labels takes so many of each class in turn.
_LABELS_A_TURN = 4


class PreparedAuto(Prepared):
    """Steps 1 to 4."""

    def __init__(self, features: Features, links: sparse.csr_array | None = None) -> None:
        self.embedding = Embedding()
        self.rows, self.graph = self.embedding.fit_transform(features)
        self.points = self.rows.points
        self.links = None if links is None else Links(links, self.rows)
        self.hypotheses = hypotheses(self.embedding)
        if self.links:
            self.rows = replace(self.rows, factors=self.links.factors)
            self.hypotheses += self.links.hypotheses

    def fit(self, labels: Labels) -> "FittedAuto":
        return FittedAuto(self, labels)

    def solve(self, labels: Labels) -> Prediction:
        return self.fit(labels).prediction

    def covariance(self, rows: Integers, others: Integers) -> Floats:
        """`rows` × `others`, before any label has weighed the kernels. The noise's is 1."""
        weights = prior_weights(self.embedding, self.hypotheses)
        kernels = Kernels(self.embedding, self.graph, self.rows[others], weights)
        return kernels.covariance(self.rows[rows])


@dataclass(frozen=True, eq=False)
class AutoPredictor:
    """Gives any rows their probabilities, the fitted ones and new ones alike."""

    embedding: Embedding
    kernels: Kernels
    coefficients: Floats
    discriminant: Discriminant
    discriminant_weight: float
    calibration: Calibration

    def __call__(self, new: Features) -> Floats:
        if self.kernels.basis.factors:
            return refuse_new_rows(new)
        return self.calibration(self.scores(self.embedding.transform(new)))

    def scores(self, rows: Embedded) -> Floats:
        def finish(covariance: Floats, some: Embedded) -> Floats:
            opinion = self.discriminant_weight * self.discriminant(some.coordinates)
            return _uncentred(covariance @ self.coefficients) + opinion

        return self.kernels.covariance(rows, finish)


class FittedAuto:
    """Steps 5 to 8."""

    @without_blas_threads()
    def __init__(self, prepared: PreparedAuto, labels: Labels) -> None:
        self.prepared, self.rows, self.labels = prepared, prepared.rows, labels
        embedding, graph, hypotheses = prepared.embedding, prepared.graph, prepared.hypotheses

        order = _by_turns(labels.classes)
        few = order[: recipe.LIKELIHOOD_LABELS]
        uniform_guess = 1 / labels.class_count
        targets = self._one_hot(few) - uniform_guess
        self.weights = fit_weights(embedding, graph, hypotheses, self._at(few), targets)

        self.basis = np.sort(order[: recipe.BASIS_LABELS])
        self.regressed = sample_rows(len(order), recipe.REGRESSED_LABELS)
        self.kernels, self.regression = self.regress(self.weights, uniform_guess)
        kernels, coefficients = self.kernels, self.regression.coefficients

        sample = self.rows[sample_rows(len(self.rows), recipe.SAMPLED_ROWS)]
        scores = _uncentred(kernels.covariance(sample) @ coefficients)
        discriminant = Discriminant(sample.coordinates, soft_labels(scores, len(order)))
        weight = recipe.DISCRIMINANT_WEIGHT * (1 - self._share_outside_the_space())
        opinions = weight * discriminant(self._at(self.regressed).coordinates)
        self.left_out_scores = _uncentred(self.regression.left_out) + opinions
        tested = sample_rows(len(self.regressed), recipe.SAMPLED_ROWS)
        classes = labels.classes[self.regressed[tested]]
        scores += weight * discriminant(sample.coordinates)
        skill = self.regression.skill
        calibration = Calibration(self.left_out_scores[tested], classes, scores, skill)
        self.predictor = AutoPredictor(
            embedding, kernels, coefficients, discriminant, weight, calibration
        )

    def regress(self, weights: Weights, prior_mean: float) -> tuple[Kernels, Regression]:
        """Step 7, on the one-hot labels less `prior_mean`."""
        prepared, targets = self.prepared, self._one_hot(self.regressed) - prior_mean
        kernels = Kernels(prepared.embedding, prepared.graph, self._at(self.basis), weights)
        among_basis = kernels.covariance(kernels.basis)
        is_whole = np.array_equal(self.basis, self.regressed)
        to_basis = among_basis if is_whole else kernels.covariance(self._at(self.regressed))
        return kernels, Regression(among_basis, to_basis, targets)

    @cached_property
    def probabilities(self) -> Floats:
        scores = self.predictor.scores(self.rows)
        if links := self.prepared.links:
            scores = links.refined(scores, self.labels, self._shares_of_links())
        return self.predictor.calibration(scores)

    def probabilities_of(self, rows: Integers) -> Floats:
        """Without the last step along any links, which takes every row."""
        return self.predictor.calibration(self.predictor.scores(self.rows[rows]))

    @cached_property
    def prediction(self) -> Prediction:
        components = self.prepared.graph.components[self.rows.anchor]
        unreached = ~reached_from(components, self.labels.rows)
        if links := self.prepared.links:
            unreached = links.unreached(self.labels) & (unreached | (not links.has_features))
        return Prediction(first_largest(self.probabilities), self.probabilities, unreached)

    @cached_property
    def left_out(self) -> Floats:
        """Each label's probabilities, given the other labels."""
        probabilities = self.probabilities[self.labels.rows]
        probabilities[self.regressed] = self.predictor.calibration(self.left_out_scores)
        return probabilities

    def covariance(self, rows: Integers, others: Integers) -> Floats:
        """`rows` × `others`, with the kernels as the labels weighed them."""
        embedding, graph = self.prepared.embedding, self.prepared.graph
        kernels = Kernels(embedding, graph, self.rows[others], self.weights)
        return kernels.covariance(self.rows[rows])

    @property
    def importances(self) -> dict[str, float]:
        """Shares of the variance: the links', a text's own, or by the columns' weights."""
        embedding, of_texts = self.prepared.embedding, self._text_variances()
        distances = self.weights.columns * embedding.levels.spreads
        of_links = sum(self.weights.variances[name] for name in self.rows.factors)
        of_columns = (self._total_variance() - sum(of_texts) - of_links) / (distances.sum() or 1)
        found = defaultdict(float, {"the links": of_links} if self.prepared.links else {})
        for column, distance in zip(embedding.levels.columns, distances, strict=True):
            found[embedding.columns.names[column]] += of_columns * distance
        for text, variance in zip(embedding.texts, of_texts, strict=True):
            found[text.name] += variance
        total = sum(found.values()) or 1
        ranked = sorted(found, key=lambda name: -found[name])
        return {name: float(found[name] / total) for name in ranked if name}

    def weightiest_labels(self, classes: Integers) -> Integers:
        """For each row, the labelled row with the largest weight in its score for `classes`."""
        projection = self.regression.projection
        smoother = projection @ (projection.T @ self.kernels.covariance(self.kernels.basis))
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

    def _at(self, places: Integers) -> Embedded:
        return self.rows[self.labels.rows[places]]

    def _one_hot(self, places: Integers) -> Floats:
        return np.eye(self.labels.class_count)[self.labels.classes[places]]

    def _total_variance(self) -> float:
        """That of the kernels which tell rows apart."""
        return sum(each for name, each in self.weights.variances.items() if name != "offset")

    def _text_variances(self) -> list[float]:
        return [
            sum(self.weights.variances[of_text(kernel, number)] for kernel in recipe.TEXT)
            for number in range(len(self.prepared.embedding.texts))
        ]

    def _share_outside_the_space(self) -> float:
        """The variance that the discriminant cannot see. With no columns, a text is the space."""
        of_texts = sum(self._text_variances()) if self.prepared.embedding.space else 0
        return of_texts / self._total_variance() + sum(self._shares_of_links().values())

    def _shares_of_links(self) -> dict[str, float]:
        total = self._total_variance()
        return {name: self.weights.variances[name] / total for name in self.rows.factors}


def _uncentred(scores: Floats) -> Floats:
    """With the uniform guess added back, a score estimates a probability."""
    return scores + 1 / scores.shape[1]


def _by_turns(classes: Integers) -> Integers:
    """A seeded order of the labels, any start of which does the rare classes justice."""
    shuffled = np.random.default_rng(0).permutation(len(classes))
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    ordered = classes[by_class]
    ranks = np.arange(len(classes)) - ordered.searchsorted(ordered)
    return by_class[np.argsort(ranks // _LABELS_A_TURN, kind="stable")]
