"""What every graph promises, and the formulas of those that are built from distances."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

from llgc_repro.graphs import GRAPHS, build_graph
from llgc_repro.graphs.base import checked_weights
from llgc_repro.numerics.blocks import in_blocks
from llgc_repro.support.arrays import dense
from llgc_repro.support.errors import InputError
from llgc_repro.support.threads import limit_threads, thread_count

every_graph = pytest.mark.parametrize("name", GRAPHS)
ROWS = np.random.default_rng(0).normal(size=(60, 5))
# Few distinct values, so that ties, equal rows and zero rows abound.
small_tables = arrays(
    float, st.tuples(st.integers(2, 14), st.integers(1, 4)), elements=st.integers(-2, 2)
)


def default_graph(name, features):
    return GRAPHS[name]().for_classes(3).build(features)


@every_graph
@settings(derandomize=True, deadline=None, max_examples=40)
@given(small_tables)
def test_weights_are_a_graph_and_the_same_from_sparse_features(name, features):
    before = features.copy()
    weights = default_graph(name, features)
    if name != "rbf":
        assert isinstance(weights, sparse.csr_array)
        assert weights.indices.dtype == np.int32
        assert weights.data.all()
    weights = dense(weights)
    assert weights.shape == (len(features), len(features))
    assert np.isfinite(weights).all() and weights.min() >= 0
    assert np.array_equal(weights, weights.T) and not weights.diagonal().any()
    assert np.array_equal(features, before)
    from_sparse = default_graph(name, sparse.csr_array(features))
    np.testing.assert_allclose(dense(from_sparse), weights, rtol=1e-9)


@every_graph
@pytest.mark.parametrize("factor", [1e-300, 1e-20, 0.3, 1e20, 1e300])
def test_the_unit_of_measurement_and_its_round_off_change_nothing(name, factor):
    features = np.random.default_rng(1).integers(0, 3, (80, 5)).astype(float)
    expected = dense(default_graph(name, features))
    np.testing.assert_allclose(dense(default_graph(name, features * factor)), expected, rtol=1e-8)


@every_graph
def test_the_thread_count_changes_nothing(name):
    features = np.random.default_rng(2).integers(0, 3, (2_400, 7)).astype(float)
    with limit_threads(1):
        expected = dense(default_graph(name, features))
    with limit_threads(3):
        np.testing.assert_allclose(dense(default_graph(name, features)), expected, rtol=1e-9)


def test_blas_has_one_thread_while_blocks_run_in_threads():
    with limit_threads(2):
        assert in_blocks("Counting", lambda rows: thread_count(), 4, 1) == [1] * 4
        assert thread_count() == 2


@every_graph
def test_every_setting_is_described(name):
    assert GRAPHS[name].__doc__
    assert all(field.description for field in GRAPHS[name].model_fields.values())


@pytest.mark.parametrize("name", sorted(set(GRAPHS) - {"rbf"}))
def test_sparse_graphs_hold_no_square_array(name):
    features = np.random.default_rng(3).normal(size=(5_000, 3))
    default_graph(name, features[:50])
    tracemalloc.start()
    with limit_threads(1):
        default_graph(name, features)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(features) ** 2 / 2  # half a byte for each pair


@every_graph
def test_text_features_stay_sparse(name):
    shape = (12, 200_000 if name != "l1" else 2_000)
    words = sparse.random_array((12, 40), density=0.3, rng=0, format="csr")
    wide = sparse.csr_array((words.data, words.indices * 50, words.indptr), shape)
    expected = dense(default_graph(name, words.toarray()))
    with pytest.MonkeyPatch.context() as patch:
        to_array = sparse.csr_array.toarray

        def refuse_features(matrix):
            assert matrix.shape != shape
            return to_array(matrix)

        patch.setattr(sparse.csr_array, "toarray", refuse_features)
        np.testing.assert_allclose(dense(default_graph(name, wide)), expected, atol=1e-9)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        pd.DataFrame,
        np.asfortranarray,
        sparse.coo_matrix,
        lambda table: table.astype(np.uint8),
        lambda table: table.astype(np.float32),
    ],
)
def test_any_kind_of_table_and_spelling_is_accepted(convert):
    features = np.random.default_rng(4).integers(0, 256, (30, 4)).astype(float)
    expected = build_graph(features, "l0-kmeans", clusters=2, pursuit="omp")
    found = build_graph(convert(features), "L0_KMeans", clusters=2, pursuit="OMP")
    np.testing.assert_allclose(found.toarray(), expected.toarray())


@pytest.mark.parametrize(
    ("features", "name", "options", "message"),
    [
        ([[1, 2], [3, np.nan]], "knn", {}, "row 1, column 1"),
        (sparse.csr_array([[1, -np.inf], [3, 4]]), "knn", {}, "row 0, column 1"),
        ([[1, 2]], "knn", {}, "at least 2 rows"),
        ([1, 2, 3], "knn", {}, "shape"),
        ([["a"], ["b"]], "knn", {}, "real numbers"),
        ([[1], [2, 3]], "knn", {}, "real numbers"),
        ([[1j], [2]], "knn", {}, "complex"),
        (ROWS, "rfb", {}, "Did you mean 'rbf'"),
        (ROWS, "l0", {"step": 3}, "Did you mean 'steps'"),
        (ROWS, "knn", {"k": 0}, "k: must be greater"),
        (ROWS, "l0-kmeans", {}, "clusters"),
        (ROWS * 255, "rbf", {"sigma": 0.1}, "sigma: .* every weight between them is zero"),
        (ROWS, "rbf", {"width": 1e-300}, "width: .* every weight between them is zero"),
        (ROWS * 255, "nnk", {"sigma": 0.1}, "sigma: .* every weight between them is zero"),
        (ROWS, "epsilon", {"epsilon": 1e-3}, "epsilon: .* empty"),
        (np.zeros((2_000_000, 1)), "rbf", {}, r"160,000.0 GB.*`knn`"),
        (np.zeros((2_000_000, 1)), "knn", {"k": 1_000_000}, "Lower `k`"),
        (np.arange(400_000)[:, None], "epsilon", {"epsilon": 1e9}, "Lower `epsilon`"),
    ],
)
def test_bad_input_is_refused_with_its_cause(features, name, options, message):
    with pytest.raises(InputError, match=message):
        build_graph(features, name, **options)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_rbf_follows_its_formula(offset):
    features = ROWS * 255 + offset
    distances = cdist(features, features)
    ranked = np.sort(distances)
    for options, sigma in [
        ({}, ranked[:, 10].mean() / 3),
        ({"neighbours": 3, "width": 2}, ranked[:, 3].mean() * 2),
        ({"sigma": 100}, 100),
    ]:
        expected = np.exp(-(distances**2) / (2 * sigma**2)) - np.eye(len(features))
        np.testing.assert_allclose(build_graph(features, "rbf", **options), expected, rtol=1e-9)


def test_rbf_of_many_identical_rows_takes_its_width_from_unequal_ones():
    weights = build_graph(np.repeat([[0.1], [0.7]], 20, axis=0), "rbf")
    np.testing.assert_allclose(weights[0, 1:], [1] * 19 + [np.exp(-4.5)] * 20)
    assert np.array_equal(build_graph(np.ones((3, 2)), "rbf"), 1 - np.eye(3))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("mutual", [False, True])
def test_knn_agrees_with_scikit_learn(metric, mutual):
    listed = kneighbors_graph(ROWS, 7, metric=metric).toarray()
    expected = (np.minimum if mutual else np.maximum)(listed, listed.T)
    found = build_graph(ROWS, "knn", k=7, metric=metric, mutual=mutual)
    assert np.array_equal(found.toarray(), expected)


def test_gaussian_knn_has_a_bandwidth_for_each_row():
    distances = kneighbors_graph(ROWS, 10, mode="distance").toarray()
    listed = np.exp(-4 * (distances / distances.max(axis=1, keepdims=True)) ** 2) * (distances > 0)
    found = build_graph(ROWS, "knn", weights="gaussian")
    np.testing.assert_allclose(found.toarray(), np.maximum(listed, listed.T))
    assert build_graph(np.ones((30, 2)), "knn", weights="gaussian").data.tolist() == [1] * 490


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
def test_a_zero_row_is_at_right_angles_to_the_others(convert):
    weights = build_graph(convert([[1, 0], [0, 0], [1, 9]]), "knn", k=1, metric="cosine")
    assert weights[0, 2] == 1


def test_epsilon_joins_rows_strictly_nearer_than_the_radius():
    distances = cdist(ROWS, ROWS)
    for options, radius in [({}, np.sort(distances)[:, 10].mean()), ({"epsilon": 2}, 2)]:
        expected = (distances < radius) - np.eye(len(ROWS))
        assert np.array_equal(build_graph(ROWS, "epsilon", **options).toarray(), expected)
    assert build_graph(np.arange(30)[:, None] * 0.1, "epsilon", epsilon=0.2).nnz == 2 * 29


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array, sparse.coo_matrix])
def test_a_precomputed_graph_is_clipped_and_averaged(convert):
    entries = [[5.0, 2, -1], [4, 0, 0], [3, 0, 1]]
    matrix = convert(entries)
    weights = checked_weights(matrix)
    assert sparse.issparse(weights) == sparse.issparse(matrix)
    assert dense(weights).tolist() == [[0, 3, 1.5], [3, 0, 0], [1.5, 0, 0]]
    assert dense(matrix).tolist() == entries


@pytest.mark.parametrize(
    ("matrix", "message"), [(ROWS, "square"), ([[0, np.nan], [1, 0]], "finite")]
)
def test_a_bad_precomputed_graph_is_refused(matrix, message):
    with pytest.raises(InputError, match=message):
        checked_weights(matrix)
