"""K-means against scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_wine, make_blobs

from llgc_repro.numerics.kmeans import kmeans
from llgc_repro.support.threads import limit_threads

BLOBS, _ = make_blobs(6_000, 8, centers=5, random_state=0)


def inertia(features, cluster_of):
    clusters = [features[cluster_of == cluster] for cluster in set(cluster_of)]
    return sum(((rows - rows.mean(axis=0)) ** 2).sum() for rows in clusters)


@pytest.mark.parametrize(
    ("features", "clusters"), [(load_digits().data, 10), (load_wine().data, 3), (BLOBS[:900], 12)]
)
def test_kmeans_converges_and_is_as_good_as_scikit_learn(features, clusters):
    cluster_of = kmeans(features, clusters)
    centres = [features[cluster_of == cluster].mean(axis=0) for cluster in range(clusters)]
    assert np.array_equal(cdist(features, centres).argmin(axis=1), cluster_of)
    theirs = KMeans(clusters, n_init=10, random_state=0).fit(features).inertia_
    assert inertia(features, cluster_of) <= 1.005 * theirs


def test_kmeans_depends_on_the_seed_alone():
    features = load_digits().data
    with limit_threads(1):
        expected = kmeans(features, 10, starts=3)
    with limit_threads(3):
        assert np.array_equal(kmeans(features, 10, starts=3), expected)
    assert np.array_equal(kmeans(sparse.csr_array(features), 10, starts=3), expected)
    assert not np.array_equal(kmeans(features, 10, starts=3, seed=1), expected)


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
def test_kmeans_makes_no_more_clusters_than_there_are_distinct_rows(convert):
    assert kmeans(convert(BLOBS[[4, 4, 1, 4, 2, 1]]), 50).tolist() == [0, 0, 1, 0, 2, 1]
