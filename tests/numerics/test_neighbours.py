"""Neighbour search against brute force."""

import faiss
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from llgc_repro.numerics import neighbours
from llgc_repro.numerics.distances import squared_distances
from llgc_repro.numerics.neighbours import (
    is_approximate,
    nearest_among,
    nearest_neighbours,
)
from llgc_repro.support.threads import limit_threads

random = np.random.default_rng(0)
BLOBS, _ = make_blobs(6_000, 8, centers=5, random_state=0)
LARGE = {
    "blobs": BLOBS,
    "wide": BLOBS @ random.normal(size=(8, 150)),
    "offset": BLOBS + 1e10,
    "huge": BLOBS * 1e120,
    "outlier": np.vstack([np.full(8, 1e100), BLOBS]),
    "far apart": BLOBS + 1e9 * random.integers(2, size=(6_000, 1)),
}


@pytest.fixture
def approximate(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_ROWS", 0)
    monkeypatch.setattr(neighbours, "EXACT_WORK", 0)
    monkeypatch.setattr("llgc_repro.numerics.approximate.ROWS_PER_CELL", 128)


def brute_force(features, k, rows):
    distances = cdist(features[rows], features)
    distances[np.arange(len(rows)), rows] = np.inf
    indices = np.argsort(distances, kind="stable")[:, : min(k, len(features) - 1)]
    return indices, np.take_along_axis(distances, indices, axis=1)


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    arrays(float, st.tuples(st.integers(2, 30), st.integers(1, 4)), elements=st.integers(-2, 2)),
    st.integers(1, 12),
    st.sampled_from([(1, 0), (0.1, 0.7), (1, 1e12), (1e-200, 0), (1e200, 0)]),
)
def test_the_earliest_row_wins_ties_at_any_scale(convert, features, k, change):
    scale, offset = change
    expected, lengths = brute_force(features, k, np.arange(len(features)))
    indices, distances = nearest_neighbours(convert(features * scale + offset), k)
    assert np.array_equal(indices, expected)
    np.testing.assert_allclose(distances, lengths * scale)


@pytest.mark.parametrize("name", LARGE)
def test_exact_search_equals_brute_force(name):
    features = LARGE[name][:700]
    indices, distances = nearest_neighbours(features, 10)
    expected, lengths = brute_force(features, 10, np.arange(700))
    assert np.array_equal(indices, expected)
    np.testing.assert_allclose(distances, lengths)


@pytest.mark.parametrize("queries_as", [np.array, sparse.csr_array])
@pytest.mark.parametrize("candidates_as", [np.array, sparse.csr_array])
def test_queries_are_compared_with_other_rows(queries_as, candidates_as):
    queries, candidates = np.maximum(BLOBS[:50], 0), np.maximum(BLOBS[45:75], 0)
    expected = cdist(queries, candidates, "sqeuclidean")
    pair = queries_as(queries), candidates_as(candidates)
    np.testing.assert_allclose(squared_distances(*pair), expected, rtol=1e-11)
    assert np.array_equal(nearest_among(*pair, 99)[0], np.argsort(expected, kind="stable"))


def test_a_far_query_does_not_blind_the_others():
    indices, distances = nearest_among(np.array([[1e280], [2.9]]), np.array([[0.0], [3.0]]), 1)
    assert indices[1] == 1
    np.testing.assert_allclose(distances, [[1e280], [0.1]])


def test_only_large_dense_tables_are_searched_approximately():
    assert not is_approximate(np.empty((10_000, 784)))
    assert is_approximate(np.empty((70_000, 8)))
    assert not is_approximate(sparse.csr_array((70_000, 8)))


@pytest.mark.parametrize("name", LARGE)
def test_approximate_search_finds_nearly_all_neighbours(name, approximate):
    features, rows = LARGE[name], np.arange(0, 6_000, 30)
    indices, distances = nearest_neighbours(features, 10)
    expected, _ = brute_force(features, 10, rows)
    assert (indices[rows, :, None] == expected[:, None]).sum() >= 0.99 * expected.size
    true_lengths = np.linalg.norm(features[indices[rows]] - features[rows, None], axis=2)
    np.testing.assert_allclose(distances[rows], true_lengths)


@pytest.mark.parametrize("columns", [40, 200])  # the wider one is searched in a projection
def test_a_search_through_noise_works_until_its_recall_is_met(columns, approximate):
    features, rows = np.random.default_rng(2).normal(size=(6_000, columns)), np.arange(0, 6_000, 9)
    with neighbours.measuring_recall() as recalls:
        indices, _ = nearest_neighbours(features, 10)
    expected, _ = brute_force(features, 10, rows)
    recall = (indices[rows, :, None] == expected[:, None]).sum() / expected.size
    assert 0.9 <= recall < 1
    assert recalls == [pytest.approx(recall, abs=0.02)]


def test_a_recall_that_no_effort_reaches_gives_the_exact_search(approximate, monkeypatch):
    monkeypatch.setattr(neighbours, "LEAST_RECALL", 1.1)
    with neighbours.measuring_recall() as recalls:
        indices, _ = nearest_neighbours(BLOBS[:2_000], 3)
    assert np.array_equal(indices, brute_force(BLOBS[:2_000], 3, np.arange(2_000))[0])
    assert recalls == []


@pytest.mark.parametrize("columns", [17, 50, 100, 118])
def test_faiss_gets_whole_registers_at_any_width(columns, approximate, monkeypatch):
    widths, factory = [], faiss.index_factory
    monkeypatch.setattr(faiss, "index_factory", lambda *a: widths.append(a[0]) or factory(*a))
    features = BLOBS[:500] @ np.random.default_rng(0).normal(size=(8, columns))
    indices, _ = nearest_neighbours(features, 5)
    assert np.array_equal(indices, brute_force(features, 5, np.arange(500))[0])
    assert [width % 16 for width in widths] == [0]


def test_approximate_search_joins_copies_to_the_earliest(approximate):
    features, rows = BLOBS[np.arange(6_000) % 7], np.arange(0, 6_000, 13)
    indices, _ = nearest_neighbours(features, 10)
    assert np.array_equal(indices[rows], brute_force(features, 10, rows)[0])


def test_approximate_search_takes_a_wide_table_of_equal_rows(approximate):
    indices, distances = nearest_neighbours(np.ones((300, 150)), 2)
    assert indices[5].tolist() == [0, 1] and not distances.any()


def test_approximate_search_does_not_depend_on_threads(approximate):
    features = np.random.default_rng(1).normal(size=(6_000, 140))
    with limit_threads(1):
        expected, _ = nearest_neighbours(features, 5)
    with limit_threads(3):
        assert np.array_equal(nearest_neighbours(features, 5)[0], expected)
