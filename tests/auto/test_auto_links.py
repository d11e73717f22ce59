"""`auto` gains from links that join like classes, and loses nothing by others."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import balanced_accuracy_score

from llgc_repro import InputError
from llgc_repro.auto.prepared import PreparedAuto
from llgc_repro.methods.base import Labels
from llgc_repro.propagation.poisson import Poisson
from llgc_repro.support.features import Features

SIZE = 800
CLASSES = np.arange(SIZE) % 4


def graph(within, classes=CLASSES, degree=8, signal=1.3):
    """Noisy features, and links of which the share `within` are made to join one class."""
    random = np.random.default_rng(0)
    features = signal * np.eye(4, 8)[classes] + random.normal(size=(len(classes), 8))
    is_same = classes[:, None] == classes
    chances = np.where(is_same, within / is_same.sum(axis=1), (1 - within) / (~is_same).sum(axis=1))
    upper = np.triu(random.random(chances.shape) < degree * np.maximum(chances, chances.T), 1)
    return Features.of(features), sparse.csr_array(upper + upper.T, dtype=float)


def fit(features, links, count, classes=CLASSES):
    return PreparedAuto(features, links).fit(Labels.of(np.arange(count), classes[:count]))


def accuracy(fitted):
    return (fitted.prediction.classes == CLASSES).mean()


@pytest.mark.parametrize(
    ("within", "count", "least_gain"),
    [
        (0.85, 8, 0.3),
        (0.85, 80, 0.25),
        (0.55, 80, 0.05),
        (0.25, 8, -0.02),
        (0.02, 8, -0.02),
        (0.02, 80, -0.02),
    ],
)
def test_links_count_as_far_as_they_join_like_classes(within, count, least_gain):
    features, links = graph(within)
    linked = fit(features, links, count)
    assert accuracy(linked) - accuracy(fit(features, None, count)) > least_gain
    assert (linked.importances["the links"] > 0.3) == (within > 0.5)
    confidence = linked.probabilities.max(axis=1).mean()
    assert count < 80 or confidence == pytest.approx(accuracy(linked), abs=0.1)


def test_labels_turn_off_links_that_follow_the_features_but_not_the_classes():
    features, links = graph(0.85, signal=2.5)
    classes = (features.matrix[:, 7] > 0).astype(int)
    fitted = fit(features, links, 60, classes)
    assert (fitted.labels.restore(fitted.prediction.classes) == classes).mean() > 0.85


def test_with_no_features_it_beats_poisson_and_knows_nothing_of_rows_cut_off():
    links = sparse.block_diag([graph(0.7)[1], np.eye(3)[::-1] - np.diag([0, 1, 0])], format="csr")
    fitted = fit(Features((), SIZE + 3), sparse.csr_array(links), 12)
    theirs = Poisson().prepare(sparse.csr_array(links)).scores(np.arange(12), fitted.labels.one_hot)
    is_right = [each[:SIZE].argmax(axis=1) == CLASSES for each in (fitted.probabilities, theirs)]
    assert is_right[0].mean() > is_right[1].mean() + 0.02
    assert fitted.prediction.unreached[SIZE:].all()
    assert fitted.probabilities[SIZE:].max() < 0.4


def test_a_rare_class_is_neither_lost_nor_spread():
    classes = (np.arange(SIZE) % 25 == 1).astype(int)
    found = fit(*graph(0.99, classes), 150, classes).prediction.classes
    assert (found == classes).mean() > 0.98
    assert balanced_accuracy_score(classes, found) > 0.8


def test_the_unit_of_the_weights_changes_nothing_and_new_rows_are_refused():
    features, links = graph(0.85)
    fitted = fit(features, links, 8)
    np.testing.assert_allclose(fitted.probabilities, fit(features, links * 1e9, 8).probabilities)
    with pytest.raises(InputError, match="new rows have no links"):
        fitted.predictor(features)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11), st.sampled_from([1, 1e-9, 1e9]))),
    st.lists(st.integers(0, 2), min_size=1, max_size=2),
    st.sampled_from([0, 1, 3]),
    st.integers(2, 12),
)
def test_any_small_graph_gets_finite_probabilities(listed, classes, width, size):
    weights = np.zeros((12, 12))
    for start, end, weight in [(0, 1, 1), *listed]:
        weights[start, end] = weights[end, start] = weight * (start != end)
    values = np.random.default_rng(0).integers(2, size=(size, width)).astype(float)
    features = Features.of(values) if width else Features((), size)
    links = sparse.csr_array(weights[:size, :size])
    probabilities = fit(features, links, len(classes), np.array(classes)).probabilities
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("size", [4, 30, 100, 1000])
def test_each_half_of_a_chain_takes_the_class_of_its_end(size):
    chain = sparse.eye_array(size, k=1, format="csr")
    prepared = PreparedAuto(Features((), size), chain + chain.T)
    found = prepared.solve(Labels.of(np.array([0, size - 1]), np.arange(2))).classes
    assert found.tolist() == (2 * np.arange(size) // size).tolist()


@pytest.mark.parametrize(("size", "count"), [(6, 3), (90, 20), (900, 3)])
def test_separate_chains_each_take_their_own_class(size, count):
    chains, classes = sparse.eye_array(size, k=3, format="csr"), np.arange(size) % 3
    fitted = fit(Features((), size), chains + chains.T, count, classes)
    assert fitted.prediction.classes.tolist() == classes.tolist()


def test_many_labels_that_disagree_along_the_links_turn_the_self_training_off():
    fitted = fit(*graph(0.4, degree=30), 400)
    assert fitted.importances["the links"] > 0.5
    by_the_kernels = fitted.probabilities_of(np.arange(SIZE)).argmax(axis=1)
    assert fitted.prediction.classes.tolist() == by_the_kernels.tolist()
