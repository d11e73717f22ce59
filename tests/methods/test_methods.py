"""The contract that every method keeps, and the controls against scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale, scale

from llgc_repro import InputError, build_graph
from llgc_repro.graphs import GIVEN_GRAPHS, GRAPHS, LITERAL_GRAPHS
from llgc_repro.methods import METHODS, as_entry, parse_method
from llgc_repro.methods.base import ABSTAIN, Labels, Problem
from llgc_repro.propagation import PROPAGATIONS
from llgc_repro.support.arrays import dense
from llgc_repro.support.features import Features

EVERY_METHOD = [{"method": name} for name in [*GRAPHS, *METHODS]] + [
    {"graph": graph, "propagation": propagation}
    for graph in ["knn", *GIVEN_GRAPHS]
    for propagation in PROPAGATIONS
]
WINE, WINE_CLASSES = load_wine(return_X_y=True)
ROWS = np.array([3, 20, 64, 70, 99, 120, 135, 160])


def predict(entry, features, rows, classes, scaling="minmax", links=None):
    entry = entry if isinstance(entry, dict) else {"method": entry}
    labels = Labels.of(np.array(rows), np.array(classes))
    problem = Problem(Features.of(features), scaling, labels.class_count, links=links)
    prediction = parse_method(entry)[1].prepare(problem).solve(labels)
    return labels.restore(prediction.classes), prediction


@pytest.mark.parametrize("entry", EVERY_METHOD, ids=lambda entry: "+".join(entry.values()))
def test_every_method_keeps_the_contract(entry, blobs):
    method = parse_method(entry)[1]
    assert parse_method(as_entry(method))[1] == method

    def links_for(features):
        """A method that needs none gets none. With 15 neighbours, every row is reached."""
        return build_graph(features, "knn", k=15) if method.needs_links else None

    features, classes = blobs
    rows, renamed, links = np.arange(6), np.array([7, 2, 5]), links_for(features)
    found, prediction = predict(entry, features, rows, classes[rows], links=links)
    np.testing.assert_allclose(prediction.probabilities.sum(axis=1), 1)
    chosen = prediction.probabilities[np.arange(90), prediction.classes]
    np.testing.assert_allclose(chosen, prediction.probabilities.max(axis=1))

    again, _ = predict(entry, features, rows[::-1], renamed[classes[rows[::-1]]], links=links)
    assert again.tolist() == renamed[found].tolist(), "class names or the labels' order counted"

    # Rows of zeros, duplicates and an outlier.
    odd = np.vstack([features[:12], np.zeros((3, 4)), np.ones((14, 4)), np.full((1, 4), 1e4)])
    for kind in (np.asarray, sparse.csr_array):
        found, prediction = predict(entry, kind(odd), [0, 1], [0, 1], "none", links_for(odd))
        assert np.isfinite(prediction.probabilities).all()
        assert set(found) <= {0, 1}

    if method.needs_links:
        with pytest.raises(InputError, match="needs links"):
            method.check_inputs(has_features=True, has_links=False)
    if method.needs_features:
        with pytest.raises(InputError, match="needs features"):
            method.check_inputs(has_features=False, has_links=True)
    else:
        bare = Problem(Features((), 90), "minmax", 3, links=build_graph(features, "knn", k=15))
        assert len(method.prepare(bare).solve(Labels.of(rows, classes[rows])).classes) == 90


@pytest.mark.parametrize("name", ["rbf", "knn", "epsilon", "auto"])
def test_identical_rows_agree(name):
    features = np.repeat([[0.0, 0], [5, 5]], 40, axis=0)
    assert predict(name, features, [0, 79], [1, 0])[0].tolist() == [1] * 40 + [0] * 40


@pytest.mark.parametrize(
    "entry",
    [
        {"graph": "knn", "k": 1},
        {"graph": "epsilon", "epsilon": 2},
        {"graph": "rbf", "sigma": 1},
        {"method": "kmeans-vote"},
    ],
)
def test_rows_that_no_label_reaches_take_the_nearest_or_abstain(entry):
    features = np.array([[0.0], [1], [100], [101]])
    found, prediction = predict(entry, features, [0, 1], [0, 1], "none")
    assert found[2:].tolist() == [1, 1]
    assert prediction.unreached.tolist() == [False, False, True, True]
    found, _ = predict(entry | {"unreached": "abstain"}, features, [0, 1], [0, 1], "none")
    assert found[2:].tolist() == [ABSTAIN, ABSTAIN]


def test_majority_counts_the_given_labels_and_breaks_ties_by_the_first():
    assert set(predict("majority", WINE, [0, 150, 160], [0, 2, 2])[0]) == {2}
    assert set(predict("majority", WINE, [70, 3], [0, 1])[0]) == {1}


@pytest.mark.parametrize(
    ("name", "oracle", "scaled"),
    [
        ("1nn", KNeighborsClassifier(1), minmax_scale(WINE)),
        ("logistic", LogisticRegression(tol=1e-10, max_iter=5000), scale(WINE)),
    ],
)
def test_supervised_controls_equal_scikit_learn(name, oracle, scaled):
    expected = oracle.fit(scaled[ROWS], WINE_CLASSES[ROWS]).predict(scaled)
    assert predict(name, WINE, ROWS, WINE_CLASSES[ROWS])[0].tolist() == expected.tolist()


def test_kmeans_vote_gives_each_cluster_its_commonest_label(blobs):
    features, classes = blobs
    clusters = KMeans(3, n_init=10, random_state=0).fit_predict(minmax_scale(features))
    given = classes[:9].copy()
    given[0] = 1  # outvoted by rows 3 and 6
    found, _ = predict("kmeans-vote", features, np.arange(9), given)
    assert found.tolist() == [np.bincount(given[clusters[:9] == c]).argmax() for c in clusters]


@pytest.mark.parametrize("name", LITERAL_GRAPHS)
def test_a_literal_graph_equals_the_fast_one(name):
    features = minmax_scale(WINE[::3])
    literal, fast = LITERAL_GRAPHS[name](), GRAPHS[name.removesuffix("-literal")]()
    literal, fast = (dense(graph.for_classes(3).build(features)) for graph in (literal, fast))
    np.testing.assert_allclose(literal, fast, atol=1e-7)
