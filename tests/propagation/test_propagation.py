"""Each propagation against outside oracles, and the iterative solver against a factorisation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse import csgraph
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_moons
from sklearn.preprocessing import minmax_scale
from sklearn.semi_supervised import LabelSpreading

from llgc_repro import GraphClassifier, build_graph
from llgc_repro.numerics import solvers
from llgc_repro.numerics.structure import components
from llgc_repro.propagation import PROPAGATIONS, harmonic
from llgc_repro.propagation.base import normalise_class_mass
from llgc_repro.propagation.harmonic import Elimination, Harmonic
from llgc_repro.propagation.llgc import Llgc
from llgc_repro.propagation.poisson import Poisson
from llgc_repro.support.arrays import dense, first_largest

WINE, WINE_CLASSES = load_wine(return_X_y=True)
WINE = minmax_scale(WINE)
ROWS = np.array([0, 7, 60, 75, 90, 140, 170])
ONE_HOT = np.eye(3)[WINE_CLASSES[ROWS]]


def wine_graph(name):
    return build_graph(WINE, name, **({"clusters": 3} if name == "l0-kmeans" else {}))


def path_graph(size):
    return sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(size, size), format="csr")


def fit_graph(weights, labels, propagation, **settings):
    y = np.full(weights.shape[0], -1)
    y[list(labels)] = list(labels.values())
    options = {"propagation": propagation, "propagation_params": settings}
    return GraphClassifier(graph="precomputed", **options).fit(weights, y)


@pytest.mark.parametrize("name", ["rbf", "l1", "l0", "l0-kmeans", "knn"])
def test_llgc_equals_scikit_learn(name):
    weights, y = wine_graph(name), np.full(len(WINE), -1)
    y[ROWS] = WINE_CLASSES[ROWS]
    oracle = LabelSpreading(
        lambda a, b: dense(weights).copy(), alpha=0.99, max_iter=20000, tol=1e-13
    )
    scores = Llgc().prepare(weights).scores(ROWS, ONE_HOT)
    expected = oracle.fit(WINE, y).label_distributions_
    np.testing.assert_allclose(scores / scores.sum(axis=1, keepdims=True), expected, atol=1e-8)


@pytest.fixture
def graphlearning():
    return pytest.importorskip("graphlearning", reason="it takes a compiler to install")


def test_llgc_equals_graphlearning(graphlearning):
    weights = wine_graph("knn")
    oracle = graphlearning.ssl.randomwalk(sparse.csr_matrix(weights), alpha=0.99)
    scores = Llgc().prepare(weights).scores(ROWS, ONE_HOT)
    np.testing.assert_allclose(scores / 0.01, oracle.fit(ROWS, WINE_CLASSES[ROWS]), atol=1e-4)


def test_harmonic_equals_graphlearning(graphlearning):
    weights = wine_graph("knn")
    oracle = graphlearning.ssl.laplace(sparse.csr_matrix(weights), tol=1e-12)
    scores = Harmonic().prepare(weights).scores(ROWS, ONE_HOT)
    np.testing.assert_allclose(scores, oracle.fit(ROWS, WINE_CLASSES[ROWS]), atol=1e-8)


@pytest.mark.parametrize("name", ["knn", "l0"])
def test_poisson_equals_graphlearning(name, graphlearning):
    weights = wine_graph(name)
    oracle = graphlearning.ssl.poisson(sparse.csr_matrix(weights), tol=1e-10)
    potentials = Poisson().prepare(weights).potentials(ROWS, ONE_HOT)
    np.testing.assert_allclose(potentials, oracle.fit(ROWS, WINE_CLASSES[ROWS]), atol=1e-7)


@pytest.mark.parametrize("name", ["rbf", "l0-kmeans"])
@pytest.mark.parametrize("alpha", [0.5, 0.99])
def test_the_iteration_reaches_the_closed_form_in_every_row(name, alpha):
    closed, iterated = (
        Llgc(alpha=alpha, solver=solver).prepare(wine_graph(name)).scores(ROWS, ONE_HOT)
        for solver in ("closed-form", "iteration")
    )
    assert (abs(closed - iterated).max(axis=1) <= 1e-10 * closed.max(axis=1)).all()


@given(st.integers(0, 10**6), st.floats(0.05, 0.995))
def test_llgc_minimises_its_energy(seed, alpha):
    random = np.random.default_rng(seed)
    weights = np.triu(random.random((9, 9)), 1)
    weights += weights.T
    targets = np.vstack([np.eye(2), np.zeros((7, 2))])

    def energy(scores):
        scaled = scores / np.sqrt(weights.sum(axis=1, keepdims=True))
        gaps = ((scaled[:, None] - scaled[None]) ** 2).sum(axis=2)
        return (weights * gaps).sum() / 2 + (1 / alpha - 1) * ((scores - targets) ** 2).sum()

    best = Llgc(alpha=alpha).prepare(weights).scores(np.arange(2), np.eye(2))
    nudge = 1e-3 * random.normal(size=best.shape)
    assert energy(best) < energy(best + nudge)
    assert energy(best + nudge) == pytest.approx(energy(best - nudge), abs=1e-11)  # no slope


def assert_superposition_equals_elimination(weights, rows, one_hot):
    expected = Elimination(weights).scores(rows, one_hot)
    found = Harmonic().prepare(weights).scores(rows, one_hot)
    for rule in (lambda scores: scores, lambda scores: normalise_class_mass(scores, rows, one_hot)):
        assert first_largest(rule(found)).tolist() == first_largest(rule(expected)).tolist()
    assert found.any(axis=1).tolist() == expected.any(axis=1).tolist()


@settings(max_examples=200)
@given(st.integers(0, 10**6), st.sampled_from([0, 3, 10, 30, 200]), st.floats(0.05, 0.4))
def test_harmonic_picks_the_same_classes_from_one_inverse_at_any_weights(seed, decades, density):
    random = np.random.default_rng(seed)
    weights = 10 ** -(decades * random.random((25, 25))) * (random.random((25, 25)) < density)
    weights = np.triu(weights, 1) + np.triu(weights, 1).T
    rows = np.sort(random.choice(25, 5, replace=False))
    assert_superposition_equals_elimination(weights, rows, np.eye(3)[[0, 1, 2, 0, 1]])


def test_harmonic_factorises_for_a_split_only_across_a_tiny_bridge(monkeypatch):
    calls, scores = [], Elimination.scores
    monkeypatch.setattr(Elimination, "scores", lambda *given: calls.append(1) or scores(*given))
    Harmonic().prepare(wine_graph("l0-kmeans")).scores(ROWS, ONE_HOT)
    assert not calls
    weights = path_graph(9).toarray()
    weights[3, 4] = weights[4, 3] = 1e-20
    found = Harmonic().prepare(weights).scores(np.array([4, 8]), np.eye(2))
    assert calls
    np.testing.assert_allclose(found[4:, 1], np.linspace(0, 1, 5))
    assert found[:4].argmax(axis=1).tolist() == [0] * 4


def test_class_mass_follows_zhus_decision_rule():
    rows = np.array([0, 1, 2, 100])
    one_hot = np.eye(2)[[0, 0, 0, 1]]
    scores = Harmonic().prepare(wine_graph("knn")).scores(rows, one_hot)
    second, prior = np.delete(scores[:, 1], rows), (1 + 1) / (4 + 2)
    expected = prior * second / second.sum() > (1 - prior) * (1 - second) / (1 - second).sum()
    classes = np.delete(normalise_class_mass(scores, rows, one_hot).argmax(axis=1), rows)
    assert classes.tolist() == expected.tolist()
    assert (classes != (second > 0.5)).any()


@pytest.mark.parametrize("class_mass", [False, True])
@pytest.mark.parametrize("propagation", PROPAGATIONS)
def test_separate_components_each_take_their_own_label(propagation, class_mass):
    triangles = sparse.block_diag([1 - np.eye(3)] * 3 + [np.zeros((2, 2))])
    model = fit_graph(triangles, {0: 1, 3: 0, 9: 2}, propagation, class_mass=class_mass)
    assert model.transduction_.tolist() == [1, 1, 1, 0, 0, 0, -1, -1, -1, 2, -1]
    assert model.unreached_.tolist() == (model.transduction_ == -1).tolist()
    np.testing.assert_allclose(model.label_distributions_[model.unreached_], 1 / 3)


@pytest.mark.parametrize("propagation", PROPAGATIONS)
def test_a_component_is_solved_as_if_it_were_alone(propagation):
    weights, labels = wine_graph("knn"), dict(zip(ROWS, WINE_CLASSES[ROWS], strict=True))
    alone = fit_graph(weights, labels, propagation)
    both = sparse.block_diag([weights, path_graph(9)])
    together = fit_graph(both, labels | {178: 3, 179: 0, 186: 0}, propagation)
    assert together.transduction_[:178].tolist() == alone.transduction_.tolist()


@pytest.mark.parametrize("size", [30, 1500, 20_000])
@pytest.mark.parametrize("propagation", PROPAGATIONS)
def test_each_half_of_a_path_takes_its_ends_class(propagation, size):
    model = fit_graph(path_graph(size), {0: 1, size - 1: 0}, propagation)
    assert model.transduction_.tolist() == [1] * (size // 2) + [0] * (size // 2)
    assert not model.unreached_.any()


@pytest.mark.parametrize("solver", ["closed-form", "iteration"])
def test_scores_that_underflow_take_the_label_nearest_along_the_graph(solver):
    model = fit_graph(path_graph(1800), {0: 1, 1799: 0}, "llgc", alpha=0.1, solver=solver)
    assert model.transduction_.tolist() == [1] * 900 + [0] * 900
    assert np.isfinite(model.label_distributions_).all()


@pytest.mark.parametrize("size", [31, 2501])
@pytest.mark.parametrize("propagation", PROPAGATIONS)
@pytest.mark.parametrize("first", [0, 1])
def test_a_tie_goes_to_the_class_labelled_first(propagation, first, size):
    ends = {size // 2 - 15: first, size // 2 + 15: 1 - first}
    assert fit_graph(path_graph(size), ends, propagation).transduction_[size // 2] == first


@pytest.mark.parametrize("propagation", PROPAGATIONS)
def test_bridges_too_light_for_round_off_do_no_harm(propagation):
    features, classes = load_iris(return_X_y=True)  # setosa hangs on by weights of about 1e-20
    labels = {row: classes[row] for row in (0, 1, 55, 60, 65, 105, 110, 115)}
    model = fit_graph(build_graph(minmax_scale(features), "rbf"), labels, propagation)
    assert (model.transduction_[:50] == 0).all()
    assert (model.transduction_ == classes).mean() > 0.85


@pytest.mark.parametrize("propagation", [Llgc(), Llgc(alpha=0.5), Harmonic(), Poisson()], ids=repr)
@pytest.mark.parametrize("columns", [2, 12])
def test_the_iterative_solver_agrees_with_a_factorisation(propagation, columns, monkeypatch):
    random = np.random.default_rng(columns)
    points = make_moons(1200, noise=0.08, random_state=0)[0]
    features = np.hstack([points, random.normal(size=(1200, columns - 2))])
    weights = build_graph(features, "knn", k=6, weights="gaussian")
    rows, one_hot = np.sort(random.choice(1200, 8, replace=False)), np.eye(4)[np.arange(8) % 4]
    factorised = propagation.prepare(weights.toarray()).scores(rows, one_hot)
    monkeypatch.setattr(harmonic, "MOST_SPARSE_ROWS_SUPERPOSED", 0)
    iterated = propagation.prepare(weights).scores(rows, one_hot)
    assert iterated.argmax(axis=1).tolist() == factorised.argmax(axis=1).tolist()
    assert (abs(iterated - factorised).max(axis=1) <= 1e-3 * factorised.max(axis=1)).all()
    assert not np.array_equal(iterated, factorised)


@pytest.mark.parametrize("propagation", [Llgc(), Harmonic(), Poisson()], ids=repr)
@pytest.mark.parametrize("graph", ["knn", "rbf"])
def test_both_sides_of_each_switch_agree_on_unbalanced_data(propagation, graph, monkeypatch):
    features, classes = load_breast_cancer(return_X_y=True)
    weights, rows = build_graph(minmax_scale(features), graph), np.arange(0, 569, 40)
    found = []
    for most in (569, 500):
        monkeypatch.setattr(solvers, "MOST_ROWS_INVERTED", most)
        monkeypatch.setattr(harmonic, "MOST_SPARSE_ROWS_SUPERPOSED", most)
        scores = propagation.prepare(weights).scores(rows, np.eye(2)[classes[rows]])
        found.append(scores.argmax(axis=1).tolist())
    assert found[0] == found[1]


@pytest.mark.parametrize("solver", ["closed-form", "iteration"])
@pytest.mark.parametrize("size", [6, 900])
def test_with_alpha_zero_nothing_spreads(solver, size):
    path = sparse.csr_array(np.eye(size, k=1) + np.eye(size, k=-1))
    ends = np.array([0, size - 1])
    scores = Llgc(alpha=0, solver=solver).prepare(path).scores(ends, np.eye(2))
    np.testing.assert_allclose(scores, np.eye(size)[:, ends])


@given(st.integers(0, 10**6), st.floats(0, 0.3))
def test_the_components_of_a_dense_graph_are_those_of_the_sparse_one(seed, density):
    weights = np.triu(np.random.default_rng(seed).random((14, 14)) < density, 1) * 1e-200
    weights += weights.T
    ours, theirs = components(weights), csgraph.connected_components(sparse.csr_array(weights))[1]
    assert ((ours[:, None] == ours) == (theirs[:, None] == theirs)).all()
