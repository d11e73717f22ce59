"""Each formula of `auto` against an independent computation."""

import numpy as np
import pytest
from scipy import linalg, optimize, sparse, stats
from scipy.spatial.distance import cdist
from scipy.special import expit, logit, softmax
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

from llgc_repro.auto import recipe
from llgc_repro.auto.graph import diffusion_kernel
from llgc_repro.auto.kernels import Kernels, Pairs, Weights
from llgc_repro.auto.prepared import PreparedAuto
from llgc_repro.auto.probabilities import Calibration, Discriminant, soft_labels
from llgc_repro.auto.regression import Regression
from llgc_repro.auto.space import Space, _step_covariance
from llgc_repro.auto.texts import Cosines
from llgc_repro.auto.weights import Hypothesis, MarginalLikelihood, fit_weights, prior_weights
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
    found = Pairs(rows, kernels).kernel
    np.testing.assert_allclose(found("additive"), -centring @ distances @ centring, atol=1e-12)
    np.testing.assert_allclose(found("interactions"), np.exp(-distances / recipe.INTERACTION_RANGE))


@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csr_array.toarray])
def test_cosines_are_centred(layout):
    centred = WORDS.toarray() - WORDS.mean(axis=0)
    expected = 1 - cdist(centred, centred[ROWS], "cosine")
    found = Cosines(layout(WORDS[ROWS]), WORDS.mean(axis=0))(layout(WORDS))
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_regression_is_kernel_ridge_with_its_leave_one_out():
    kernel = np.exp(-cdist(POINTS, POINTS[ROWS], "sqeuclidean"))
    regression = Regression(kernel[ROWS], kernel[ROWS], TARGETS)
    ridge = KernelRidge(alpha=1, kernel="rbf", gamma=1)
    expected = ridge.fit(POINTS[ROWS], TARGETS).predict(POINTS)
    np.testing.assert_allclose(kernel @ regression.coefficients, expected, atol=1e-6)
    for out, found in enumerate(regression.left_out):
        ridge.fit(POINTS[np.delete(ROWS, out)], np.delete(TARGETS, out, axis=0))
        np.testing.assert_allclose(found, ridge.predict(POINTS)[ROWS[out]], atol=1e-6)


def test_with_a_smaller_basis_the_regression_is_nystroms():
    kernel = np.exp(-cdist(POINTS, POINTS[ROWS], "sqeuclidean"))
    regression = Regression(kernel[ROWS], kernel, POINTS)
    approximation = kernel @ np.linalg.inv(kernel[ROWS]) @ kernel.T
    ridge = KernelRidge(alpha=1, kernel="precomputed").fit(approximation, POINTS)
    expected = ridge.predict(approximation)
    np.testing.assert_allclose(kernel @ regression.coefficients, expected, atol=1e-6)


def scipys_likelihood(prepared, rows, weights, targets):
    """Of the free columns of `targets` together, at their best overall scale."""
    labelled = prepared.rows[rows]
    kernels = Kernels(prepared.embedding, prepared.graph, labelled, weights)
    covariance = kernels.covariance(labelled) + np.eye(len(rows))
    free = (targets @ linalg.null_space(np.ones((1, targets.shape[1])))).T
    return -optimize.minimize_scalar(
        lambda size: -np.sum(stats.multivariate_normal.logpdf(free, cov=size * covariance)),
        bounds=(1e-4, 10),
        options={"xatol": 1e-10},
    ).fun


def test_the_likelihood_is_a_gaussians_at_its_best_scale_and_has_the_true_gradient(prepared):
    prior = prior_weights(prepared.embedding, prepared.hypotheses)
    kernels = Kernels(prepared.embedding, prepared.graph, prepared.rows[ROWS], prior)
    likelihood, count = MarginalLikelihood(kernels, TARGETS), len(prior.variances)

    def weights(logs):
        variances = dict(zip(prior.variances, np.exp(logs[:count]), strict=True))
        return Weights(variances, softmax(logs[count:]))

    def scipys(logs):
        return scipys_likelihood(prepared, ROWS, weights(logs), TARGETS)

    first, second = np.random.default_rng(0).normal(size=(2, count + 4))
    value, gradient = likelihood.with_gradient(weights(first))
    assert value - likelihood(weights(second)) == pytest.approx(scipys(first) - scipys(second))
    np.testing.assert_allclose(gradient, optimize.approx_fprime(first, scipys, 1e-5), atol=1e-4)


def test_the_fitted_weights_are_the_mode_of_the_posterior(prepared):
    rows, table = np.arange(30), recipe.TABLE
    targets = np.eye(3)[np.digitize(POINTS[rows, 0], [-0.5, 0.5])] - 1 / 3

    def log_posterior(logs):
        own, columns = np.split(logs, [1 + len(table)])
        variances = dict(zip(table, [*table.values()] * np.exp(own[1:] - own[0]), strict=True))
        prior = stats.norm.logpdf(own, scale=recipe.VARIANCE_WIDTH).sum()
        prior += stats.norm.logpdf(columns, scale=recipe.COLUMN_WIDTH).sum()
        weights = Weights(variances, softmax(columns))
        return prior + scipys_likelihood(prepared, rows, weights, targets)

    hypotheses, labelled = [Hypothesis(table, 1)], prepared.rows[rows]
    found = fit_weights(prepared.embedding, prepared.graph, hypotheses, labelled, targets)
    # Only ratios count, among the variances and among the columns, so each has a mean log of 0.
    own = np.log([1, *(found.variances[name] / table[name] for name in table)])
    logs = np.concatenate([each - each.mean() for each in (own, np.log(found.columns))])
    assert found.columns[0] > 0.8
    assert np.abs(optimize.approx_fprime(logs, log_posterior, 1e-5)).max() < 0.1


def test_texts_share_their_variance_by_the_root_of_their_lengths():
    title = sparse.csr_array(normalize(np.eye(40)[np.arange(60) % 40]))
    groups = ColumnGroup("title", "text", title), ColumnGroup("page", "text", WORDS)
    prepared = PreparedAuto(Features(groups))
    variances = prior_weights(prepared.embedding, prepared.hypotheses).variances
    assert variances["words 1"] / variances["words 0"] == pytest.approx((WORDS.nnz / 60) ** 0.5)


def test_soft_labels_give_each_class_its_mean_score():
    scores = softmax(POINTS / 4 + [0.5, 0, -0.3], axis=1)
    found = soft_labels(scores, labels=50)
    assert np.mean(scores.argmax(axis=1) == 2) < 0.1
    np.testing.assert_allclose(found.mean(axis=0), scores.mean(axis=0), atol=0.01)


def test_the_discriminant_is_scikit_learns(monkeypatch):
    monkeypatch.setattr(recipe, "DISCRIMINANT_ROUNDS", 1)
    points, shrinkage = POINTS * [1, 2, 3] + LEVELS[:, None], recipe.DISCRIMINANT_SHRINKAGE
    # It takes from the covariance what it adds to the sphere, which only rescales the result.
    peer = LinearDiscriminantAnalysis("lsqr", shrinkage / (1 + shrinkage)).fit(points, LEVELS)
    priors = np.log(peer.priors_)
    expected = softmax((peer.decision_function(points) - priors) / (1 + shrinkage) + priors, axis=1)
    np.testing.assert_allclose(Discriminant(points, np.eye(3)[LEVELS])(points), expected, atol=1e-4)


def test_with_many_labels_the_temperature_is_logistic_regressions(monkeypatch):
    monkeypatch.setattr(recipe, "CAUTION", 1)
    random = np.random.default_rng(0)
    scores = random.uniform(0.2, 0.8, 2000)
    odds = np.log(scores / (1 - scores))[:, None]
    classes = (random.random(2000) < expit(2.5 * odds[:, 0])).astype(int)
    expected = LogisticRegression(C=1e9, fit_intercept=False).fit(odds, classes).predict_proba(odds)
    both = np.c_[1 - scores, scores]
    found = Calibration(both, classes, both, skill=0)(both)
    np.testing.assert_allclose(found, expected, atol=0.01)


@pytest.mark.parametrize("skill", [-0.2, 0.4])
def test_a_rare_class_gains_odds_only_if_the_scores_have_skill(skill):
    random = np.random.default_rng(0)
    rare = random.uniform(0.05, 0.3, 2000)
    scores, classes = np.c_[1 - rare, rare], (random.random(2000) < rare).astype(int)
    plain, adjusted = (Calibration(scores, classes, scores, each)(scores) for each in (0, skill))
    gain = logit(adjusted[:, 1]) - logit(plain[:, 1])
    expected = -recipe.ADJUSTMENT * skill * logit(plain[:, 1].mean())
    np.testing.assert_allclose(gain, expected, atol=0.002)


def test_the_skill_is_the_r2_of_a_regression_that_leaves_each_label_out():
    covariance, targets = POINTS @ POINTS.T, np.eye(2)[(POINTS[:, 0] > 0.5) * 1] - 0.5
    peer = KernelRidge(kernel="precomputed")
    left_out = cross_val_predict(peer, covariance, targets, cv=len(targets))
    expected = r2_score(targets, left_out, multioutput="variance_weighted")
    assert Regression(covariance, covariance, targets).skill == pytest.approx(expected, abs=1e-5)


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
