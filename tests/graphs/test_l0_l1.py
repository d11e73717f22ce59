"""The sparse codes against a general LP solver, a literal loop and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog
from sklearn.linear_model import orthogonal_mp
from sklearn.preprocessing import normalize

from llgc_repro.experiment.datasets import load_dataset
from llgc_repro.graphs import build_graph
from llgc_repro.graphs.l1 import basis_pursuit
from llgc_repro.numerics.kmeans import kmeans
from llgc_repro.numerics.scaling import Scaler
from llgc_repro.numerics.simplex import Programme, solve_rows
from llgc_repro.numerics.structure import directed
from llgc_repro.tables.source import BUNDLED, Source

random = np.random.default_rng(0)
TABLES = {
    "narrow": random.random((400, 3)),
    "wide": random.normal(size=(25, 120)),
    "square": random.random((45, 45)),
    "binary": random.integers(0, 2, (150, 9)).astype(float),
    "one-hot": np.hstack([np.eye(4)[random.integers(4, size=120)] for _ in range(5)]),
    "duplicates": random.random((12, 6))[random.integers(12, size=50)],
    "rank-deficient": random.normal(size=(80, 3)) @ random.normal(size=(3, 20)),
    "unscaled": random.random((80, 8)) * 10.0 ** np.arange(-4, 4),
    "zero rows": random.normal(size=(40, 4)) * (random.random((40, 1)) < 0.7),
}
small_tables = arrays(
    float, st.tuples(st.integers(2, 10), st.integers(1, 5)), elements=st.integers(-2, 2)
)


def table(name):
    if name in TABLES:
        return TABLES[name]
    features = load_dataset(Source.parse({"name": name})).features
    return Scaler.fit(features, "minmax").transform(features)


def least_objective(atoms, row):
    dictionary = np.hstack([np.delete(atoms, row, axis=0).T, np.eye(atoms.shape[1])])
    both = np.hstack([dictionary, -dictionary])
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    return linprog(np.ones(both.shape[1]), A_eq=both, b_eq=atoms[row], options=tight).fun


def l1_codes(atoms):
    return directed(*basis_pursuit(atoms)).toarray()


def assert_optimal(atoms, rows, tolerance):
    codes = l1_codes(atoms)
    assert not codes.diagonal().any()
    objectives = np.abs(codes).sum(axis=1) + np.abs(atoms - codes @ atoms).sum(axis=1)
    expected = [least_objective(atoms, row) for row in rows]
    np.testing.assert_allclose(objectives[rows], expected, rtol=tolerance)


def literal_pursuit(features, steps):
    atoms = normalize(features)
    codes = np.zeros((len(atoms), len(atoms)))
    for row, residual in enumerate(atoms):
        for _ in range(steps):
            correlations = atoms @ residual
            correlations[row] = 0
            strengths = np.abs(correlations)
            best = np.flatnonzero(strengths >= strengths.max() * (1 - 1e-9))[0]
            codes[row, best] += correlations[best]
            residual = residual - correlations[best] * atoms[best]
    return codes


def assert_graph_of(weights, codes):
    magnitudes = np.where(np.abs(codes) < 1e-10, 0, np.abs(codes))
    np.testing.assert_allclose(weights.toarray(), (magnitudes + magnitudes.T) / 2, atol=1e-9)
    assert weights.nnz == np.count_nonzero(magnitudes + magnitudes.T)


@pytest.mark.parametrize("name", [*TABLES, *BUNDLED])
def test_l1_reaches_the_optimum_with_no_help_from_highs(name):
    atoms = normalize(table(name))
    assert_optimal(atoms, np.linspace(0, len(atoms) - 1, 8, dtype=int), 1e-9)
    *_, proved = solve_rows(Programme.of(atoms), slice(0, len(atoms)))
    assert proved.all()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(small_tables)
def test_l1_reaches_the_optimum_of_degenerate_problems(features):
    assert_optimal(normalize(features), np.arange(len(features)), 1e-9)


def test_l1_is_right_even_where_the_simplex_cannot_prove_it():
    atoms = normalize(np.random.default_rng(0).random((30, 6)) + 1e9)
    assert not solve_rows(Programme.of(atoms), slice(0, 30))[2].all()
    assert_optimal(atoms, np.arange(30), 1e-7)


@pytest.mark.parametrize("name", ["binary", "one-hot", "duplicates", "dermatology"])
def test_round_off_does_not_choose_among_l1_optima(name):
    atoms = normalize(table(name))
    jitter = 1 + 4e-16 * np.random.default_rng(1).normal(size=atoms.shape)
    np.testing.assert_allclose(l1_codes(atoms * jitter), l1_codes(atoms), atol=1e-9)


def test_l1_uses_the_earliest_of_equal_rows():
    features = TABLES["square"][:, :5]
    single, tripled = l1_codes(normalize(features)), [0, 0, 0, *range(1, 45)]
    codes = l1_codes(normalize(features[tripled]))
    assert single[:, 0].any()
    np.testing.assert_allclose(codes[3:, 0], single[1:, 0], atol=1e-12)
    np.testing.assert_allclose(codes[3:, 1:3], 0, atol=1e-12)
    np.testing.assert_allclose(codes[:3, :3], [[0, 1, 0], [1, 0, 0], [1, 0, 0]], atol=1e-12)


def test_codes_become_weights_by_their_mean_or_maximum():
    features = TABLES["square"]
    codes = np.abs(l1_codes(normalize(features)))
    assert_graph_of(build_graph(features, "l1"), codes)
    largest = build_graph(features, "l1", symmetrise="max")
    np.testing.assert_allclose(largest.toarray(), np.maximum(codes, codes.T), atol=1e-9)


@pytest.mark.parametrize("name", [*TABLES, *BUNDLED])
def test_l0_equals_a_literal_loop(name):
    assert_graph_of(build_graph(table(name), "l0"), literal_pursuit(table(name), 5))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(small_tables, st.integers(1, 8))
def test_l0_equals_a_literal_loop_on_ties(features, steps):
    assert_graph_of(build_graph(features, "l0", steps=steps), literal_pursuit(features, steps))


@pytest.mark.parametrize(("name", "steps"), [("wide", 5), ("square", 9), ("narrow", 2)])
def test_omp_equals_scikit_learn(name, steps):
    atoms = normalize(TABLES[name])
    codes = [
        np.insert(orthogonal_mp(np.delete(atoms, row, 0).T, atom, n_nonzero_coefs=steps), row, 0)
        for row, atom in enumerate(atoms)
    ]
    assert_graph_of(build_graph(atoms, "l0", steps=steps, pursuit="omp"), np.array(codes))


def test_omp_stops_once_the_residual_is_zero():
    exact, more = (
        build_graph(TABLES["rank-deficient"], "l0", steps=steps, pursuit="omp") for steps in (3, 9)
    )
    np.testing.assert_allclose(more.toarray(), exact.toarray())


def test_l0_kmeans_codes_within_clusters_and_leaves_a_lone_row_isolated():
    features = np.vstack([table("wine"), np.full(13, 50)])
    cluster_of = kmeans(features, 4)
    codes = np.zeros((len(features), len(features)))
    for cluster in range(4):
        members = np.flatnonzero(cluster_of == cluster)
        codes[np.ix_(members, members)] = literal_pursuit(features[members], 5)
    weights = build_graph(features, "l0-kmeans", clusters=4)
    assert_graph_of(weights, codes)
    assert weights[[-1]].nnz == 0
