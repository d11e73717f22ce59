"""Each formula of `auto` against an independent computation."""

import numpy as np
import pytest
from scipy import optimize, sparse, stats
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import normalize

from llgc_repro.auto import recipe
from llgc_repro.auto.anchors import diffusion_kernel
from llgc_repro.auto.confidence import softmax
from llgc_repro.auto.kernels import ADDITIVE, INTERACTIONS, NOISE, Kernels, Weights
from llgc_repro.auto.prepared import PreparedAuto
from llgc_repro.auto.regression import Regression
from llgc_repro.auto.space import Space, _step_covariance
from llgc_repro.auto.topics import Cosines
from llgc_repro.auto.weighing import Likelihood, prior_weights
from llgc_repro.graphs.knn import KnnGraph
from llgc_repro.numerics.nearest_few import nearest_few
from llgc_repro.numerics.principal_axes import principal_axes
from llgc_repro.numerics.samples import distinct_rows, sample_rows
from llgc_repro.support.features import ColumnGroup, Features

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(60, 3))
LEVELS = RANDOM.integers(3, size=60)
WORDS = sparse.csr_array(normalize(RANDOM.random((60, 40)) < 0.2))
ROWS = np.array([3, 8, 20, 21, 40, 59])
TARGETS = np.array([[1, -1], [1, -1], [-1, 1], [1, -1], [-1, 1], [-1, 1]]) / 2


@pytest.fixture(scope="module")
def prepared():
    groups = (
        ColumnGroup("size", "numbers", POINTS),
        ColumnGroup("colour", "category", LEVELS, np.bincount(LEVELS) / 60),
        ColumnGroup("remark", "text", WORDS),
    )
    return PreparedAuto(Features(groups))


def test_the_graph_kernel_is_the_centred_correlation_of_spread_noise():
    weights = KnnGraph(k=5).build(POINTS).toarray()
    coupling = 0.9 * weights / np.sqrt(np.outer(weights.sum(axis=1), weights.sum(axis=1)))
    values, vectors = np.linalg.eigh(coupling)
    squared = vectors / (1 - values) ** 2 @ vectors.T
    masses = softmax(POINTS[:, 0])
    centring = np.eye(60) - masses
    correlation = squared / np.sqrt(np.outer(squared.diagonal(), squared.diagonal()))
    expected = centring @ correlation @ centring.T
    found = diffusion_kernel(sparse.csr_array(coupling), masses)
    np.testing.assert_allclose(found, expected / expected.diagonal().mean(), atol=1e-10)


def test_the_column_kernels_are_functions_of_a_weighted_distance(prepared):
    weights, rows = np.array([0.1, 0.2, 0.3, 0.4]), prepared.rows
    numbers = prepared.embedding.levels.positions[rows.levels[:, :3]]
    assert all(stats.spearmanr(numbers[:, at], POINTS[:, at])[0] > 0.99 for at in range(3))
    distances = cdist(numbers, numbers, "cityblock", w=weights[:3])
    distances += weights[3] * np.not_equal.outer(LEVELS, LEVELS)
    centring = np.eye(60) - 1 / 60
    kernels = Kernels(prepared.embedding, prepared.graph, rows, Weights({}, weights))
    found = dict(kernels.of_columns(rows))
    np.testing.assert_allclose(found[ADDITIVE], -centring @ distances @ centring, atol=1e-12)
    np.testing.assert_allclose(found[INTERACTIONS], np.exp(-distances / recipe.INTERACTION_RANGE))


@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csr_array.toarray])
def test_cosines_are_centred(layout):
    centred = WORDS.toarray() - WORDS.mean(axis=0)
    expected = centred @ centred[ROWS].T / np.square(centred).sum(axis=1).mean()
    found = Cosines(layout(WORDS[ROWS]), WORDS.mean(axis=0))(layout(WORDS))
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_regression_is_kernel_ridge_with_its_leave_one_out():
    kernel = np.exp(-cdist(POINTS, POINTS[ROWS], "sqeuclidean"))
    regression = Regression(kernel[ROWS], kernel[ROWS], TARGETS, noise=0.3)
    ridge = KernelRidge(alpha=0.3, kernel="rbf", gamma=1)
    expected = ridge.fit(POINTS[ROWS], TARGETS).predict(POINTS)
    np.testing.assert_allclose(kernel @ regression.coefficients, expected, atol=1e-6)
    for out, found in enumerate(regression.left_out(kernel.mean(axis=0))):
        ridge.fit(POINTS[np.delete(ROWS, out)], np.delete(TARGETS, out, axis=0))
        scores = ridge.predict(POINTS)
        np.testing.assert_allclose(found, scores[ROWS[out]] - scores.mean(axis=0), atol=1e-6)


def test_the_upper_bounds_are_those_of_bayesian_linear_regression():
    kernel, basis = POINTS @ POINTS[:3].T, POINTS[:3] @ POINTS[:3].T
    regression = Regression(basis, kernel[ROWS], TARGETS, noise=0.3)
    covariance = POINTS[ROWS] @ POINTS[ROWS].T + 0.3 * np.eye(len(ROWS))
    size = TARGETS[:, 0] @ np.linalg.solve(covariance, TARGETS[:, 0]) / len(ROWS)
    process = GaussianProcessRegressor(
        size * DotProduct(0, "fixed"), alpha=0.3 * size, optimizer=None
    )
    means, deviations = process.fit(POINTS[ROWS], TARGETS).predict(POINTS, return_std=True)
    np.testing.assert_allclose(
        regression.upper_bounds(kernel, 2), means + 2 * deviations, atol=1e-5
    )


def test_with_a_smaller_basis_the_regression_is_nystroms():
    kernel = np.exp(-cdist(POINTS, POINTS[ROWS], "sqeuclidean"))
    regression = Regression(kernel[ROWS], kernel, POINTS, noise=0.3)
    approximation = kernel @ np.linalg.inv(kernel[ROWS]) @ kernel.T
    ridge = KernelRidge(alpha=0.3, kernel="precomputed").fit(approximation, POINTS)
    expected = ridge.predict(approximation)
    np.testing.assert_allclose(kernel @ regression.coefficients, expected, atol=1e-6)


def test_the_likelihood_is_a_gaussians_at_its_best_scale_and_has_the_true_gradient(prepared):
    embedding, labelled = prepared.embedding, prepared.rows[ROWS]
    keys = list(prior_weights(embedding).variances)
    likelihood = Likelihood(embedding, prepared.graph, labelled, TARGETS, keys)

    def split(logs):
        return np.exp(logs[: len(keys)]), softmax(logs[len(keys) :])

    def scipys(logs):
        variances = dict(zip(keys, split(logs)[0], strict=True))
        kernels = Kernels(embedding, prepared.graph, labelled, Weights(variances, split(logs)[1]))
        covariance = kernels.covariance(labelled) + variances[NOISE] * np.eye(len(ROWS))
        return -optimize.minimize_scalar(
            lambda size: -stats.multivariate_normal.logpdf(TARGETS[:, 0], cov=size * covariance),
            bounds=(1e-4, 10),
            options={"xatol": 1e-10},
        ).fun

    first, second = np.random.default_rng(0).normal(size=(2, len(keys) + 4))
    value, gradient = likelihood(*split(first), with_gradient=True)
    assert value - likelihood(*split(second))[0] == pytest.approx(scipys(first) - scipys(second))
    np.testing.assert_allclose(gradient, optimize.approx_fprime(first, scipys, 1e-5), atol=1e-4)


def test_the_covariance_of_the_steps_to_neighbours():
    neighbours = cdist(POINTS, POINTS).argsort(axis=1)[:, 1:5]
    steps = (POINTS[neighbours] - POINTS[:, None]).reshape(-1, 3)
    np.testing.assert_allclose(_step_covariance(POINTS, neighbours), steps.T @ steps)


def test_the_space_stretches_the_gap_between_two_long_parallel_classes(monkeypatch):
    random = np.random.default_rng(0)
    side = np.arange(200) % 2
    along, across = random.normal(size=200) * 5, side + random.normal(size=200) * 0.1
    features = np.c_[along + across, along - across, random.normal(size=200)]

    def gap():
        points = Space(features, np.zeros(3))(features)
        return np.linalg.norm(points[::2].mean(axis=0) - points[1::2].mean(axis=0))

    whitened = gap()
    monkeypatch.setattr(recipe, "WHITENING_ROUNDS", 0)
    assert whitened > 1.5 * gap()


def test_the_nearest_few_and_their_ties():
    queries, points = np.random.default_rng(0).integers(4, size=(2, 300, 3)) / 4
    squares = cdist(queries, points, "sqeuclidean")
    nearest, found = nearest_few(queries, points, 7)
    assert np.array_equal(nearest, squares.argsort(axis=1, kind="stable")[:, :7])
    np.testing.assert_allclose(found, np.sort(squares)[:, :7], atol=1e-12)


@pytest.mark.parametrize("count", [2, 6])
def test_principal_axes(count):
    rows = np.random.default_rng(0).normal(size=(200, 6)) * [30, 20, 1, 0.8, 0.5, 0.2] + 5
    axes, variances = principal_axes(rows, count)
    expected = PCA(count).fit(rows)
    np.testing.assert_allclose(variances, expected.explained_variance_ * 199 / 200, rtol=1e-6)
    np.testing.assert_allclose(abs(expected.components_ @ axes), np.eye(count), atol=1e-6)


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
