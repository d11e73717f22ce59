"""The choice of rows to label."""

import numpy as np
import pytest
from sklearn import datasets
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import cross_val_predict

from llgc_repro.auto import suggestion
from llgc_repro.auto.prepared import PreparedAuto
from llgc_repro.auto.suggestion import before_classes, given_classes
from llgc_repro.experiment.datasets import load_dataset
from llgc_repro.experiment.splits import draw_split
from llgc_repro.methods.base import Labels
from llgc_repro.support.features import Features
from llgc_repro.tables.source import Source

NONE = np.array([], dtype=int)


def prepare(features):
    return PreparedAuto(Features.of(features))


def test_each_row_leaves_the_least_variance_of_any_choice():
    prepared = prepare(np.random.default_rng(0).normal(size=(40, 3)))
    covariance = prepared.covariance(np.arange(40), np.arange(40))

    def variance_left(rows):
        known = covariance[np.ix_(rows, rows)] + np.eye(len(rows))
        left = covariance - covariance[:, rows] @ np.linalg.inv(known) @ covariance[rows]
        return np.delete(left.diagonal(), [5, 17]).sum()

    chosen = [5, 17]
    for row in before_classes(prepared, 6, np.array(chosen)):
        assert row == min({*range(40)} - {*chosen}, key=lambda each: variance_left([*chosen, each]))
        chosen.append(row)


@pytest.mark.parametrize("sizes", [[200, 60, 40, 30, 30], [3000, 900, 600, 500, 400]])
def test_five_rows_find_five_clusters(sizes):
    features, classes = datasets.make_blobs(sizes, 6, random_state=0)
    assert len(set(classes[before_classes(prepare(features), 5, NONE)])) == 5


def test_it_turns_to_the_cluster_that_has_no_label():
    features, classes = datasets.make_blobs(150, 4, random_state=0)
    labelled = np.flatnonzero(classes != 2)[:8]
    assert classes[before_classes(prepare(features), 1, labelled)].tolist() == [2]


@pytest.mark.parametrize("candidates", [1000, 8])
def test_a_longer_list_extends_a_shorter_until_no_row_is_left(candidates, monkeypatch):
    monkeypatch.setattr(suggestion, "CANDIDATES", candidates)
    prepared = prepare(np.random.default_rng(0).integers(5, size=(50, 2)).astype(float))
    labelled = np.array([4, 9, 30])
    everything = before_classes(prepared, 99, labelled)
    assert sorted([*everything, *labelled]) == [*range(50)]
    for count in (0, 1, 7, 20, 40):
        assert before_classes(prepared, count, labelled).tolist() == everything[:count].tolist()


@pytest.mark.parametrize("find", [None, 0])
@pytest.mark.parametrize("classes", [[0, 0], [0, 1]])
def test_copies_come_after_every_distinct_row_however_many_they_are(classes, find):
    copies = np.array([3000, 3000, 3000, 3000, *[2] * 8])
    sets = np.repeat(np.arange(12), copies)
    prepared = prepare(np.random.default_rng(0).normal(size=(12, 2))[sets])
    labels, skip = Labels.of(np.array([7, 3007]), np.array(classes)), [6000]
    if find is None and classes == [0, 0]:
        rows = before_classes(prepared, 12, labels.rows, skip)
    else:
        rows = given_classes(prepared.fit(labels), 12, find, skip)
    assert sorted(sets[rows[:9]]) == [*range(3, 12)] and len(set(rows)) == 12


def test_a_hunts_left_out_scores_are_those_of_a_regression_on_the_other_labels():
    features, classes = datasets.make_blobs(80, 3, cluster_std=4, random_state=0)
    rows = np.arange(20)
    fitted = prepare(features).fit(Labels.of(rows, classes[rows]))
    hunt = suggestion.HuntScores(fitted)
    covariance = hunt.kernels.covariance(hunt.kernels.basis)
    targets = fitted.labels.one_hot
    expected = cross_val_predict(KernelRidge(kernel="precomputed"), covariance, targets, cv=20)
    np.testing.assert_allclose(hunt.regression.left_out, expected, atol=1e-6)


def test_fifteen_suggested_labels_beat_twenty_five_random_ones():
    def lead(features, classes):
        prepared = prepare(features)

        def accuracy(rows):
            labels = Labels.of(rows, classes[rows])
            return np.delete(labels.restore(prepared.solve(labels).classes) == classes, rows).mean()

        at_random = [draw_split(classes, "random", 25, repeat, 0).rows for repeat in range(10)]
        return accuracy(before_classes(prepared, 15, NONE)) - np.mean([*map(accuracy, at_random)])

    # In any one third, a class may be hit or missed by luck.
    thirds = (np.array_split(each, 3) for each in datasets.load_digits(return_X_y=True))
    assert sum(map(lead, *thirds)) > 0


@pytest.mark.parametrize(("doubted", "candidates"), [(5000, 1000), (5000, 200), (300, 200)])
def test_with_labels_it_asks_about_rows_near_the_boundary(doubted, candidates, monkeypatch):
    monkeypatch.setattr(suggestion, "DOUBTED_ROWS", doubted)
    monkeypatch.setattr(suggestion, "CANDIDATES", candidates)
    features = np.random.default_rng(0).uniform(-1, 1, (800, 2))
    prepared, rows = prepare(features), np.arange(60)
    fitted = prepared.fit(Labels.of(rows, (features[rows, 0] > 0).astype(int)))
    assert np.abs(features[given_classes(fitted, 10), 0]).mean() < 0.25


def test_a_hunt_from_one_example_finds_five_times_as_many_as_chance():
    data = load_dataset(Source(name="ecoli"))
    prepared, is_wanted = PreparedAuto(data.encoded), data.classes == data.class_names.index("om")
    rows = np.flatnonzero(is_wanted)[:1]
    for _ in range(4):
        labels = Labels.of(rows, data.classes[rows])
        wanted = labels.classes[is_wanted[labels.rows]][0]
        rows = np.append(rows, given_classes(prepared.fit(labels), 5, find=wanted))
    assert is_wanted[rows[1:]].mean() > 5 * is_wanted.mean()
