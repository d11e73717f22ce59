"""`auto` on one table: everything that needs no label, then a small regression for each solve."""

from dataclasses import replace
from functools import cached_property

from scipy import sparse

import llgc_repro.auto.recipe as recipe
import llgc_repro.auto.suggestion as suggestion
from llgc_repro.auto.classifier import Classifier
from llgc_repro.auto.embedding import Embedding
from llgc_repro.auto.kernels import NOISE, Kernels
from llgc_repro.auto.suggestion import RowList
from llgc_repro.auto.weighing import prior_weights
from llgc_repro.methods.base import Labels, Prediction, Prepared
from llgc_repro.numerics.structure import reached_from
from llgc_repro.support.arrays import Floats, Integers, first_largest
from llgc_repro.support.features import Features


class PreparedAuto(Prepared):
    def __init__(self, features: Features, links: sparse.csr_array | None = None) -> None:
        self.embedding = Embedding()
        self.rows, self.graph = self.embedding.fit_transform(features)
        self.points = self.rows.points
        self.weights = prior_weights(self.embedding)
        self.noise = self.weights.variances[NOISE]

    def add_kernels(
        self, factors: dict[str, Floats], hypotheses: list[tuple[dict[str, float], float]]
    ) -> None:
        """A kernel FFᵀ for each of `factors`, and the variances and odds of some hypotheses."""
        self.rows = replace(self.rows, factors=factors)
        self.embedding.hypotheses = hypotheses
        self.weights = prior_weights(self.embedding)

    def fit(self, labels: Labels, variances: dict[str, float] = recipe.TABLE) -> "FittedAuto":
        """`variances` are the kernels' first weights in an ordinary table."""
        return FittedAuto(self, labels, variances)

    def solve(self, labels: Labels) -> Prediction:
        return self.fit(labels).prediction

    def covariance(self, rows: Integers, others: Integers) -> Floats:
        """`rows` × `others`, before any label has weighed the kernels."""
        kernels = Kernels(self.embedding, self.graph, self.rows[others], self.weights)
        return kernels.covariance(self.rows[rows])

    def suggest(self, count: int, labelled: RowList, skip: RowList = ()) -> Integers:
        return suggestion.before_classes(self, count, labelled, skip)


class FittedAuto(Classifier):
    def __init__(self, prepared: PreparedAuto, labels: Labels, variances: dict[str, float]) -> None:
        super().__init__(prepared.embedding, prepared.graph, prepared.rows, labels, variances)
        self.prepared = prepared
        self.noise = self.weights.variances[NOISE]

    @cached_property
    def prediction(self) -> Prediction:
        components = self.prepared.graph.components[self.rows.anchor]
        unreached = ~reached_from(components, self.labels.rows)
        return Prediction(first_largest(self.probabilities), self.probabilities, unreached)

    def covariance(self, rows: Integers, others: Integers) -> Floats:
        """`rows` × `others`, with the kernels as the labels weighed them."""
        kernels = Kernels(self.embedding, self.prepared.graph, self.rows[others], self.weights)
        return kernels.covariance(self.rows[rows])

    def probabilities_of(self, rows: Integers) -> Floats:
        return self.predictor.probabilities(self.rows[rows])

    def upper_bounds(self, deviations: float) -> Floats:
        """Every row's regression scores, plus so many of their posterior standard deviations."""
        return self.kernels.covariance(
            self.rows, lambda block, _: self.regression.upper_bounds(block, deviations)
        )

    def suggest(self, count: int, find: int | None = None, skip: RowList = ()) -> Integers:
        return suggestion.given_classes(self, count, find, skip)
