"""`auto` on one table: everything that needs no label, then a small regression for each solve."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np

import llgc_repro.auto.recipe as recipe
from llgc_repro.auto.classifier import Classifier
from llgc_repro.auto.embedding import Embedding
from llgc_repro.auto.kernels import NOISE, Kernels, Weights
from llgc_repro.auto.suggestion import doubts, draw, given_labels, most_informative
from llgc_repro.auto.weighing import prior_weights
from llgc_repro.methods.base import Labels, Prediction, Prepared
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.numerics.structure import reached_from
from llgc_repro.support.arrays import DECIMALS_COMPARED, Floats, Integers, first_largest
from llgc_repro.support.features import Features

RowList = Integers | Sequence[int]


class PreparedAuto(Prepared):
    def __init__(self, features: Features) -> None:
        self.embedding = Embedding()
        self.rows, self.graph = self.embedding.fit_transform(features)
        self.points = self.rows.points

    def fit(self, labels: Labels) -> "FittedAuto":
        return FittedAuto(self, labels)

    def solve(self, labels: Labels) -> Prediction:
        return self.fit(labels).prediction

    def suggest(self, count: int, labelled: RowList, skip: RowList = ()) -> Integers:
        """Up to `count` rows, the most worth labelling first, whatever the classes may be."""
        equal = np.ones(len(self.rows))
        return self.informative_rows(count, labelled, skip, prior_weights(self.embedding), equal)

    def informative_rows(
        self, count: int, labelled: RowList, skip: RowList, weights: Weights, stakes: Floats
    ) -> Integers:
        labelled = np.asarray(labelled, dtype=int)
        is_open = self.open_rows(labelled, skip)
        open_rows = np.flatnonzero(is_open)
        drawn, shares = draw(stakes[open_rows], recipe.CANDIDATES)
        candidates, noise = open_rows[drawn], weights.variances[NOISE]
        if not len(candidates):
            return candidates
        known = labelled[sample_rows(len(labelled), recipe.BASIS_LABELS)]
        rows = self.rows[np.append(candidates, known)]
        covariance = given_labels(
            Kernels(self.embedding, self.graph, rows, weights).covariance(rows), len(known), noise
        )
        ranked = most_informative(covariance, noise, shares, appeal=stakes[candidates])
        best = candidates[list(islice(ranked, count))]
        # Past the candidates, any row is about as good as another.
        is_open[best] = False
        rest = np.random.default_rng(0).permutation(np.flatnonzero(is_open))
        return np.append(best, rest[: count - len(best)])

    def open_rows(self, labelled: RowList, skip: RowList) -> np.ndarray:
        is_open = np.ones(len(self.rows), dtype=bool)
        is_open[np.append(labelled, skip).astype(int)] = False
        return is_open


class FittedAuto(Classifier):
    def __init__(self, prepared: PreparedAuto, labels: Labels) -> None:
        super().__init__(prepared.embedding, prepared.graph, prepared.rows, labels, recipe.TABLE)
        self.prepared = prepared

    @cached_property
    def prediction(self) -> Prediction:
        components = self.prepared.graph.components[self.rows.anchor]
        unreached = ~reached_from(components, self.labels.rows)
        return Prediction(first_largest(self.probabilities), self.probabilities, unreached)

    def suggest(self, count: int, find: int | None = None, skip: RowList = ()) -> Integers:
        """The rows most worth labelling, given the classes so far; or likeliest to be `find`."""
        prepared, labelled = self.prepared, self.labels.rows
        rows = np.flatnonzero(prepared.open_rows(labelled, skip))
        if not len(rows):
            return rows
        if find is None:
            pool = rows[sample_rows(len(rows), recipe.DOUBTED_ROWS)]
            stakes = np.zeros(len(self.rows))
            stakes[pool] = doubts(self.predictor.probabilities(self.rows[pool]))
            return prepared.informative_rows(count, labelled, skip, self.weights, stakes)
        scores = self._against_the_rest(find)[rows].round(DECIMALS_COMPARED)
        return rows[np.argsort(-scores, kind="stable")[:count]]

    def _against_the_rest(self, wanted: int) -> Floats:
        """Each row's optimistic score, so that a hunt leaves a place where it finds nothing.

        It labels only rows like the rare class, so some random ones stand for the others.
        """
        labels = self.labels
        unlabelled = np.flatnonzero(self.prepared.open_rows(labels.rows, ()))
        stand_ins = unlabelled[sample_rows(len(unlabelled), recipe.STAND_IN_LABELS)]
        is_wanted = np.append(labels.classes == wanted, np.zeros(len(stand_ins), dtype=bool))
        two = Labels.of(np.append(labels.rows, stand_ins), is_wanted.astype(int))
        hunter = Classifier(self.embedding, self.prepared.graph, self.rows, two, recipe.HUNT)
        bounds = hunter.kernels.covariance(
            self.rows,
            lambda block, _: hunter.regression.upper_bounds(block, recipe.HUNT_DEVIATIONS),
        )
        return bounds[:, two.originals.argmax()]
