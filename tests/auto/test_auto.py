"""`auto` as its users meet it: accuracy, honest confidence, and tables that trip other methods."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from llgc_repro.auto import Auto
from llgc_repro.auto.suggestion import before_classes
from llgc_repro.experiment.splits import draw_split
from llgc_repro.methods.base import Labels, Problem
from llgc_repro.methods.graph_method import GraphMethod
from llgc_repro.numerics.principal_axes import principal_axes
from llgc_repro.support.features import Features


def prepare(features, method=None):
    return (method or Auto()).prepare(Problem(Features.of(features), "none", class_count=0))


def solve(prepared, rows, classes):
    labels = Labels.of(np.asarray(rows), np.asarray(classes))
    prediction = prepared.solve(labels)
    return labels.restore(prediction.classes), prediction


def splits(classes, count, repeats=8):
    return [draw_split(classes, "random", count, repeat, 0).rows for repeat in range(repeats)]


def accuracy(prepared, classes, count, repeats=8):
    hits = [
        np.delete(solve(prepared, rows, classes[rows])[0] == classes, rows)
        for rows in splits(classes, count, repeats)
    ]
    return np.mean(hits)


def on_raw_neighbours(features):
    return prepare(features, GraphMethod.from_entry("knn", {"weights": "gaussian", "alpha": 0.9}))


def column(values):
    return np.asarray(values, dtype=float)[:, None]


@pytest.fixture(scope="module")
def wine():
    return datasets.load_wine(return_X_y=True)


@pytest.fixture(scope="module")
def digits():
    pixels, classes = datasets.load_digits(return_X_y=True)
    return pixels[:700], classes[:700]


@pytest.fixture(scope="module")
def documents():
    random = np.random.default_rng(0)
    classes = np.arange(400) % 4
    topics = random.dirichlet(np.full(3000, 0.05), 5)
    counts = [random.multinomial(60, 0.3 * topics[each] + 0.7 * topics[4]) for each in classes]
    return sparse.csr_array(TfidfTransformer().fit_transform(np.array(counts))), classes


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine])
def test_beats_logistic_regression_by_three_points(load):
    features, classes = load(return_X_y=True)
    scaled = scale(features)
    theirs = [
        np.delete(LogisticRegression().fit(scaled[r], classes[r]).predict(scaled) == classes, r)
        for r in splits(classes, 10)
    ]
    assert accuracy(prepare(features), classes, 10) > np.mean(theirs) + 0.03


def test_follows_curved_classes():
    features, classes = datasets.make_circles(400, noise=0.06, factor=0.5, random_state=1)
    assert accuracy(prepare(features), classes, 10) > 0.95


def test_overlapping_classes_are_parted_nearly_as_well_as_by_the_true_boundary():
    classes = np.arange(400) % 2
    features = np.random.default_rng(0).normal(size=(400, 2)) + 0.7 * classes[:, None]
    best = np.mean((features.sum(axis=1) > 0.7) == classes)
    assert accuracy(prepare(features), classes, 80, repeats=20) > best - 0.03


@pytest.mark.parametrize("separation", [0.5, 1.0, 3.0, 8.0])
def test_confidence_matches_accuracy_on_hard_and_easy_tables(separation):
    classes = np.arange(300) % 2
    features = np.random.default_rng(3).normal(size=(300, 4)) + separation * classes[:, None]
    prepared, gaps = prepare(features), []
    for rows in splits(classes, 20, repeats=20):
        predicted, prediction = solve(prepared, rows, classes[rows])
        gaps.append(np.delete(prediction.probabilities.max(axis=1) - (predicted == classes), rows))
    assert abs(np.mean(gaps)) < 0.1


def test_rows_cut_off_from_every_label_follow_the_nearer_and_are_flagged():
    predicted, prediction = solve(prepare(column([0, 1, 100, 101])), [0, 1], [0, 1])
    assert predicted.tolist() == [0, 1, 1, 1]
    assert prediction.unreached.tolist() == [False, False, True, True]


@pytest.mark.parametrize("length", [2, 4, 30, 300, 1000, 5000])
def test_each_half_of_a_path_takes_its_ends_class(length):
    predicted, prediction = solve(prepare(column(range(length))), [0, length - 1], [0, 1])
    misplaced = np.count_nonzero(predicted != (np.arange(length) >= length / 2))
    assert misplaced <= length // 1500  # the anchors may move the boundary by a few rows
    assert not prediction.unreached.any()


def test_the_middle_of_a_path_goes_to_the_class_labelled_first():
    assert solve(prepare(column(range(31))), [0, 30], [7, 3])[0][15] == 7


def test_unbalanced_labels_do_not_swallow_a_class(wine):
    features, classes = wine
    rows = np.r_[np.flatnonzero(classes == 1)[:25], 10, 30, 150, 170]
    predicted, _ = solve(prepare(features), rows, classes[rows])
    assert min(np.mean(predicted[classes == each] == each) for each in range(3)) > 0.6


def test_equal_rows_agree(wine):
    features, _ = wine
    copies = np.r_[np.arange(178), np.full(50, 70), np.arange(20)]
    _, prediction = solve(prepare(features[copies]), [0, 70, 150], [0, 1, 2])
    assert np.array_equal(prediction.scores, prediction.scores[copies])


def test_one_repeated_row_takes_its_commonest_label():
    predicted, prediction = solve(prepare(np.ones((9, 3))), [0, 1, 2], [0, 1, 1])
    assert (predicted == 1).all() and np.isfinite(prediction.probabilities).all()


@pytest.mark.parametrize("largest", [1e3, 1e200])
def test_units_and_order_of_columns_change_nothing(wine, largest):
    features, classes = wine
    rows = splits(classes, 10)[0]
    changed = (scale(features)[:, ::-1] + 3) * np.geomspace(largest, 100 / largest**0.1, 13)
    before, after = (solve(prepare(each), rows, classes[rows])[1] for each in (features, changed))
    np.testing.assert_allclose(after.probabilities, before.probabilities, atol=1e-8)


@pytest.mark.parametrize("table", ["grid", "yes/no", "one-hot"])
def test_round_off_changes_no_class_or_suggestion_where_distances_tie(table, monkeypatch):
    random = np.random.default_rng(0)
    features = {
        "grid": np.indices((12, 12)).reshape(2, -1).T,
        "yes/no": random.integers(2, size=(200, 7)),
        "one-hot": np.eye(60)[random.integers(60, size=(200, 2))].reshape(200, -1),
    }[table].astype(float)

    def answers():
        prepared = prepare(features)
        classes = solve(prepared, [0, 11, 132, 143], [0, 1, 1, 0])[0]
        return classes.tolist(), before_classes(prepared, 10, []).tolist()

    def eigh_of_another_blas(matrix, eigh=np.linalg.eigh):
        return eigh(matrix * (1 + 1e-15 * random.normal(size=matrix.shape)))

    expected = answers()
    monkeypatch.setattr(np.linalg, "eigh", eigh_of_another_blas)
    assert answers() == expected


def test_pixels_and_principal_components_do_about_as_well_as_on_their_raw_neighbours(digits):
    pixels, classes = digits
    noise = np.random.default_rng(0).normal(size=(len(pixels), 256))
    large = np.kron(pixels, np.ones(4)) + noise
    components = PCA(90, random_state=0).fit_transform(large)
    for features, allowed in ((pixels, 0.01), (large, 0.01), (components, 0.05)):
        theirs = accuracy(on_raw_neighbours(features), classes, 30)
        assert accuracy(prepare(features), classes, 30) > theirs - allowed


def test_one_huge_column_does_not_drown_a_wide_table(digits):
    pixels, classes = digits
    income = np.random.default_rng(0).lognormal(10, 1, len(pixels))
    assert accuracy(prepare(np.c_[pixels, pixels, income]), classes, 30) > 0.8


def test_a_wide_table_of_mixed_units_loses_little(digits):
    pixels, classes = digits
    units = 10 ** np.random.default_rng(0).uniform(-4, 4, 128)
    mixed = accuracy(prepare(np.c_[pixels, pixels] * units), classes, 30)
    assert mixed > accuracy(prepare(pixels), classes, 30) - 0.02


def test_a_very_wide_table_needs_no_matrix_of_columns_by_columns():
    rows = np.random.default_rng(0).normal(size=(20, 200_000))
    assert principal_axes(rows, 5)[0].shape == (200_000, 5)


def test_weak_clusters_in_many_noisy_columns_are_found():
    features, classes = datasets.make_blobs(600, 300, centers=4, cluster_std=25, random_state=0)
    assert accuracy(prepare(features), classes, 20) > 0.9


def test_word_counts_beat_their_raw_neighbours_dense_or_sparse(documents, monkeypatch):
    features, classes = documents
    theirs = accuracy(on_raw_neighbours(features), classes, 12)
    assert accuracy(prepare(features.toarray()), classes, 12) > theirs
    to_array = sparse.csr_array.toarray

    def narrow_only(matrix):
        assert matrix.shape[1] <= len(classes)
        return to_array(matrix)

    monkeypatch.setattr(sparse.csr_array, "toarray", narrow_only)
    assert accuracy(prepare(features), classes, 12) > theirs


@pytest.mark.parametrize("width", [50, 51, 120])
def test_the_labels_overrule_column_sizes_that_mislead(width):
    classes = np.arange(400) % 2
    features = np.random.default_rng(0).normal(size=(400, width))
    features[:, :4] += 1.5 * classes[:, None]
    misleading = accuracy(prepare(features * np.geomspace(1, 20, width)), classes, 60)
    assert misleading > accuracy(prepare(features), classes, 60) - 0.02


def test_labels_chosen_by_likeness_leave_the_rare_class_its_rows():
    random = np.random.default_rng(0)
    features = random.normal(size=(1000, 5))
    classes = (features[:, 0] + random.logistic(size=1000) / 3 > 2).astype(int)
    hunted = np.argsort(-features[:, 0])[:100]
    prediction = solve(prepare(features), hunted, classes[hunted])[1]
    chances = prediction.probabilities[:, int(classes[hunted.min()] == 0)]
    assert np.delete(chances, hunted).sum() > np.delete(classes, hunted).sum() / 2
    assert prediction.probabilities.max() < 0.999


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.data())
def test_any_table_and_labels_give_probabilities(data):
    shape = data.draw(st.integers(2, 14)), data.draw(st.sampled_from([1, 2, 12, 60, 130]))
    cells = st.sampled_from([0.0, -0.0, 1.0, 2.0, -3.5, 1e-9, 1e12])
    features = data.draw(arrays(float, shape, elements=cells))
    rows = data.draw(st.lists(st.integers(0, shape[0] - 1), min_size=1, unique=True))
    classes = [data.draw(st.integers(0, 3)) for _ in rows]
    as_given = sparse.csr_array(features) if data.draw(st.booleans()) else features
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        predicted, prediction = solve(prepare(as_given), rows, classes)
    assert set(predicted) <= set(classes)
    assert (prediction.scores >= 0).all() and not prediction.unreached[rows].any()
    np.testing.assert_allclose(prediction.probabilities.sum(axis=1), 1)
