"""Each formula of `auto` against an independent computation."""

import numpy as np
import pytest
from llgc_repro.methods.auto.feature_kernel import FeatureKernel
from llgc_repro.methods.auto.graph_kernel import GraphKernel, coarsen
from scipy import optimize, sparse, stats
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from llgc_repro.graphs.knn import KnnGraph
from llgc_repro.methods.auto.recipe import Recipe
from llgc_repro.methods.auto.regression import LinearKernel, Model, regress
from llgc_repro.methods.auto.space import Space
from llgc_repro.numerics.samples import distinct_rows, sample_rows

POINTS = np.random.default_rng(0).normal(size=(60, 3))
ROWS = np.array([3, 8, 20, 21, 40, 59])
TARGETS = np.array([[1, -1], [1, -1], [-1, 1], [1, -1], [-1, 1], [-1, 1]]) / 2


def assert_is_kernel(kernel, expected):
    np.testing.assert_allclose(kernel.among(ROWS), expected[np.ix_(ROWS, ROWS)], atol=1e-10)
    np.testing.assert_allclose(kernel.times(ROWS, TARGETS), expected[:, ROWS] @ TARGETS, atol=1e-10)


def test_feature_kernel():
    lengths = np.abs(POINTS).sum(axis=1)
    expected = (lengths[:, None] + lengths - cdist(POINTS, POINTS, "cityblock")) / 2
    assert_is_kernel(FeatureKernel(POINTS, 2), 2 * expected / lengths.mean())


@pytest.mark.parametrize("grouped", [False, True])
def test_graph_kernel(grouped):
    weights = KnnGraph(k=5).build(POINTS)
    between, shares = coarsen(weights, POINTS) if grouped else (weights.toarray(), None)
    degrees = between.sum(axis=1)
    values, vectors = np.linalg.eigh(between / np.sqrt(np.outer(degrees, degrees)))
    squared = vectors / (1 - 0.9 * values) ** 2 @ vectors.T
    centring = np.eye(60) - 1 / 60
    correlation = squared / np.sqrt(np.outer(squared.diagonal(), squared.diagonal()))
    expected = centring @ correlation @ centring
    expected *= 3 / expected.diagonal().mean()
    if grouped:
        np.testing.assert_allclose(shares.sum(axis=1), 1)
        expected = shares @ expected @ shares.T
    assert_is_kernel(GraphKernel(between, shares, 0.9, 3), expected)


def test_one_model_is_kernel_ridge_regression_with_its_leave_one_out():
    scores, left_out = regress([Model([LinearKernel(POINTS)], 0.3, 1)], ROWS, TARGETS)
    ridge = KernelRidge(alpha=0.3)
    np.testing.assert_allclose(scores, ridge.fit(POINTS[ROWS], TARGETS).predict(POINTS))
    for out, row in enumerate(ROWS):
        ridge.fit(POINTS[np.delete(ROWS, out)], np.delete(TARGETS, out, axis=0))
        np.testing.assert_allclose(left_out[out], ridge.predict(POINTS[[row]])[0])


def test_models_are_weighted_by_prior_times_likelihood():
    models = [
        Model([LinearKernel(POINTS)], 0.3, 0.2),
        Model([LinearKernel(POINTS[:, :1])], 0.5, 0.8),
    ]

    def weight(model):
        covariance = model.among(ROWS) + model.noise * np.eye(len(ROWS))
        best = optimize.minimize_scalar(
            lambda size: -stats.multivariate_normal.pdf(TARGETS[:, 0], cov=size * covariance),
            bounds=(0.01, 10),
        )
        return -best.fun * model.prior

    alone = [regress([model], ROWS, TARGETS)[0] for model in models]
    expected = np.average(alone, axis=0, weights=[*map(weight, models)])
    np.testing.assert_allclose(regress(models, ROWS, TARGETS)[0], expected, atol=1e-6)


def test_the_space_stretches_the_gap_between_two_long_parallel_classes():
    random = np.random.default_rng(0)
    side = np.arange(200) % 2
    along, across = random.normal(size=200) * 5, side + random.normal(size=200) * 0.1
    features = np.c_[along + across, along - across, random.normal(size=200)]

    def gap(recipe):
        points = Space(features, recipe).embed(features)
        return np.linalg.norm(points[::2].mean(axis=0) - points[1::2].mean(axis=0)) / points.std()

    assert gap(Recipe()) > 1.5 * gap(Recipe(whitening_rounds=0))


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_distinct_rows(layout):
    first_rows, sets = distinct_rows(
        layout(np.array([[2, 0.0], [0, 2], [2, -0.0], [1, 1], [0, 2]]))
    )
    assert first_rows.tolist() == [0, 1, 3] and sets.tolist() == [0, 1, 0, 2, 1]


def test_a_sample_has_no_repeats_and_no_period():
    assert sample_rows(5, 9).tolist() == [0, 1, 2, 3, 4]
    rows = sample_rows(10_000, 1000)
    assert len(set(rows)) == 1000 and np.bincount(rows % 10).min() > 60
