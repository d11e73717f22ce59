"""`nnk` and `lle` against SciPy, a row at a time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import nnls
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.preprocessing import minmax_scale

from llgc_repro.graphs import build_graph
from llgc_repro.numerics.nonnegative import nonnegative_minima
from llgc_repro.numerics.structure import components

TABLES = {
    "wine": minmax_scale(load_wine().data),
    "heavy tails": load_breast_cancer().data[:200],
    "plane": np.random.default_rng(0).normal(size=(100, 2)),
    "words": sparse.random_array((80, 300), density=0.1, rng=0, format="csr"),
}


def nnk_code(row, neighbours, sigma):
    kernel = np.exp(-cdist(neighbours, [*neighbours, row], "sqeuclidean") / (2 * sigma**2))
    factor, scale = np.linalg.cholesky(kernel[:, :-1]), kernel[:, -1].max() or 1
    return scale * nnls(factor.T, np.linalg.solve(factor, kernel[:, -1] / scale))[0]


def lle_code(row, neighbours, _):
    """Least squares on the rows themselves, with the sum held to 1 by a heavy equation."""
    offsets, k, heavy = (neighbours - row).T, len(neighbours), 1e5
    system = [offsets / np.linalg.norm(offsets), np.sqrt(1e-3) * np.eye(k), np.full((1, k), heavy)]
    return nnls(np.vstack(system), np.append(np.zeros(len(row) + k), heavy))[0]


def by_rows(code, features, k):
    distances = cdist(features, features)
    sigma = np.sort(distances)[:, k].mean() / 3
    codes = np.zeros(distances.shape)
    for row, nearest in enumerate(np.argsort(distances)[:, 1 : k + 1]):
        codes[row, nearest] = code(features[row], features[nearest], sigma)
    return codes * (codes >= 1e-10 * codes.max(axis=1, keepdims=True))


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("k", [1, 10, 30])
@pytest.mark.parametrize(("name", "code"), [("nnk", nnk_code), ("lle", lle_code)])
def test_the_graph_equals_scipys(name, code, k, table):
    features = TABLES[table]
    codes = by_rows(code, features.toarray() if table == "words" else features, k)
    for rule, expected in [("mean", (codes + codes.T) / 2), ("max", np.maximum(codes, codes.T))]:
        found = build_graph(features, name, k=k, symmetrise=rule).toarray()
        scales = expected.max(axis=1, keepdims=True) + 1e-300  # a far row's tiny weights count too
        np.testing.assert_allclose(found / scales, expected / scales, atol=1e-7)


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
@pytest.mark.parametrize("name", ["nnk", "lle"])
def test_copies_join_their_first_and_leave_the_rest_as_it_was(name, convert):
    rows = TABLES["wine"][:40]
    weights = build_graph(convert(np.tile(rows, (15, 1))), name).toarray()
    np.testing.assert_allclose(weights[:40, :40], build_graph(rows, name).toarray())
    assert np.array_equal(weights[40:], np.tile(np.eye(40, 600), (14, 1)) / 2)
    assert not components(build_graph(convert(np.ones((5, 2))), name)).any()


@pytest.mark.parametrize("name", ["nnk", "lle"])
def test_rows_that_differ_by_round_off_give_finite_weights(name):
    rows = TABLES["wine"][:30]
    weights = build_graph(np.vstack([rows, rows + 1e-15, rows + 1e-8, rows + 0.1]), name)
    assert weights.data.min() > 0 and weights.data.max() <= 1 + 1e-6
    assert weights.sum(axis=1).all()


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 12))
def test_the_minimum_is_scipys_even_if_columns_are_dependent(seed, height, width):
    random = np.random.default_rng(seed)
    matrix, target = random.integers(3, size=(height, width)) * 1.0, random.random(height)
    found = nonnegative_minima((matrix.T @ matrix)[None], (matrix.T @ target)[None])[0]
    assert found.min() >= 0
    assert np.linalg.norm(matrix @ found - target) <= nnls(matrix, target)[1] + 1e-9
