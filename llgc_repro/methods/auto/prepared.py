"""`auto` on one table: everything that needs no label, then a small regression for each solve."""

from functools import cached_property
from itertools import islice

import numpy as np

from llgc_repro.arrays import Floats, Integers, Matrix, dense
from llgc_repro.methods.auto.confidence import calibrated
from llgc_repro.methods.auto.feature_kernel import FeatureKernel
from llgc_repro.methods.auto.graph_kernel import GraphKernel, coarsen, random_walk
from llgc_repro.methods.auto.recipe import Recipe
from llgc_repro.methods.auto.regression import Kernel, LinearKernel, Model, centred, regress
from llgc_repro.methods.auto.second_opinion import Discriminant, smoothed
from llgc_repro.methods.auto.space import Space
from llgc_repro.methods.auto.suggestion import most_informative
from llgc_repro.methods.base import Prepared
from llgc_repro.methods.labels import Labels, Prediction
from llgc_repro.methods.on_graph import decide
from llgc_repro.numerics.neighbours import nearest_neighbours, neighbour_weights
from llgc_repro.numerics.samples import distinct_rows, sample_rows
from llgc_repro.numerics.structure import components, reached_from

# These bound every dense matrix, so that time and memory grow in step with the rows.
MOST_UNGROUPED_POINTS = 2000
MOST_REGRESSED_LABELS = 2000
MOST_CANDIDATES = 1000


class PreparedAuto(Prepared):
    """Equal rows count as one point, so that they agree and cannot fill a neighbourhood."""

    def __init__(self, features: Matrix, recipe: Recipe) -> None:
        self.recipe = recipe
        self.first_rows, self.point_of = distinct_rows(features)
        size = len(self.first_rows)
        if size < features.shape[0]:
            # A lone point is kept twice, so that it has a neighbour.
            features = features[np.resize(self.first_rows, max(size, 2))]
        self.embed = Space(features, recipe).embed
        self.points = dense(self.embed(features))
        self.points /= np.linalg.norm(self.points) / np.sqrt(size) or 1
        neighbours, distances = nearest_neighbours(self.points, recipe.neighbours_among(size))
        self.weights = neighbour_weights(neighbours, distances, gaussian=True)
        self.components = components(self.weights)
        self.sparseness = _sparseness(distances)
        self.is_large = size > MOST_UNGROUPED_POINTS
        self.models = self._models()

    def solve(self, labels: Labels) -> Prediction:
        labelled, given = _by_point(self.point_of[labels.rows], labels)
        # A sample, with a label of every class. The rest act through the second opinion.
        some = np.union1d(sample_rows(len(labelled), MOST_REGRESSED_LABELS), given.argmax(axis=0))
        scores, left_out = regress(self.models, labelled[some], centred(given[some]))
        scores -= self.recipe.levelling * scores.mean(axis=0)
        scores = self._second_opinion.correct(scores, labelled, given)
        if self.is_large:
            scores = smoothed(scores, random_walk(self.weights), labelled, given)
        probabilities = calibrated(scores, left_out, given[some])[self.point_of]
        unreached = ~reached_from(self.components, labelled)[self.point_of]
        features = self.points[self.point_of] if unreached.any() else None
        return decide(probabilities, unreached, labels, features, "nearest")

    def suggest(self, count: int, labelled_rows: Integers) -> Integers:
        """Up to `count` unlabelled rows, those most worth labelling first."""
        labelled_rows = np.asarray(labelled_rows, dtype=int)
        labelled = np.unique(self.point_of[labelled_rows])
        candidates = sample_rows(len(self.first_rows), MOST_CANDIDATES)
        copies = np.bincount(self.point_of)[candidates]
        some = labelled[sample_rows(len(labelled), MOST_REGRESSED_LABELS)]
        known = np.union1d(some, np.intersect1d(labelled, candidates))
        ranked = most_informative(self.models[0], candidates, copies, known)
        best = self.first_rows[list(islice(ranked, count))]
        if len(best) == count:
            return best
        # Past the candidates, any row is about as good as another.
        rest = np.random.default_rng(0).permutation(len(self.point_of))
        return np.append(best, rest[~np.isin(rest, np.append(best, labelled_rows))])[:count]

    def _models(self) -> list[Model]:
        """For classes shaped by graph and features, by the graph alone, or by a noisy trend."""
        recipe, ones = self.recipe, np.ones((len(self.points), 1))
        graph, shares = (
            coarsen(self.weights, self.points) if self.is_large else (dense(self.weights), None)
        )
        variances = [recipe.sparseness_variance, recipe.offset_variance]
        sparseness_and_offset = LinearKernel(np.sqrt(variances) * np.c_[self.sparseness, ones])
        broad: list[Kernel] = [
            GraphKernel(graph, shares, recipe.broad_alpha, recipe.graph_variance),
            FeatureKernel(self.points, recipe.feature_variance),
            sparseness_and_offset,
        ]
        manifold: list[Kernel] = [
            GraphKernel(graph, shares, recipe.manifold_alpha, 1),
            LinearKernel(np.sqrt(recipe.manifold_offset_variance) * ones),
        ]
        linear = [LinearKernel(self.points), sparseness_and_offset]
        return [
            Model(broad, recipe.broad_noise, 1 - recipe.manifold_prior - recipe.linear_prior),
            Model(manifold, recipe.manifold_noise, recipe.manifold_prior),
            Model(linear, recipe.linear_noise, recipe.linear_prior),
        ]

    @cached_property
    def _second_opinion(self) -> Discriminant:
        with_sparseness = np.hstack([self.points, self.sparseness])
        return Discriminant(with_sparseness, self.recipe.discriminant_weight)


def _sparseness(distances: Floats) -> Floats:
    """How far each point is from its neighbours, on a log scale: faults and outliers lie apart."""
    reach = distances.mean(axis=1, keepdims=True)
    logs = np.log(reach / (reach.mean() or 1) + 0.3)
    return logs - logs.mean()


def _by_point(points: Integers, labels: Labels) -> tuple[Integers, Floats]:
    """The distinct labelled points, and each class's share of the labels on each."""
    distinct, which = np.unique(points, return_inverse=True)
    counts = np.zeros((len(distinct), labels.class_count))
    np.add.at(counts, (which, labels.classes), 1)
    return distinct, counts / counts.sum(axis=1, keepdims=True)
