import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from llgc_repro import GraphClassifier, InputError

GRAPHS = ["auto", "rbf", "l1", "l0", "l0-kmeans", "knn", "epsilon"]


def few(classes, count=9):
    return np.where(np.arange(len(classes)) < count, classes, -1)


@parametrize_with_checks(
    [GraphClassifier(), GraphClassifier(graph="knn", propagation="harmonic")],
    expected_failed_checks=lambda _: {"check_classifiers_classes": "-1 marks unlabelled rows"},
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", GRAPHS)
def test_every_graph_predicts_new_rows_near_and_far(method, blobs):
    features, classes = blobs
    model = GraphClassifier(method, propagation_params=None if method == "auto" else {"alpha": 0.5})
    model = pickle.loads(pickle.dumps(model.fit(features[:60], few(classes[:60], 18))))
    assert model.score(features[60:], classes[60:]) > 0.8
    assert model.predict(features[:60]).tolist() == model.transduction_.tolist()
    far = model.predict_proba([[1e9] * 4, [-1e150, 0, 0, 0]])
    np.testing.assert_allclose(far.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("names", "marker", "settings", "container"),
    [
        (["b", "a", "NA"], -1, {}, list),
        (["b", "a", "None"], None, {}, lambda y: np.array(y, dtype=object)),
        (["b", "a", "c"], -1, {}, np.array),
        (["b", "a", "c"], None, {}, pd.Series),
        (["b", "a", "c"], None, {}, pd.Categorical),
        (["b", "a", "c"], "?", {}, np.array),
        (["b", "a", "c"], "", {}, list),
        (["b", "a", "c"], "todo", {"unlabelled": "todo"}, np.array),
        ([2, 1, 7], np.nan, {}, np.array),
        ([2, 1, 7], pd.NA, {}, lambda y: pd.Series(y, dtype="Int64")),
        ([-1, 1, 2], 0, {"unlabelled": 0}, np.array),
    ],
)
def test_class_names_are_kept(names, marker, settings, container, blobs):
    features, classes = blobs
    y = container([names[each] if each >= 0 else marker for each in few(classes)])
    model = GraphClassifier(**settings).fit(features, y)
    assert model.classes_.tolist() == sorted(names)
    assert model.transduction_.tolist() == [names[each] for each in classes]
    assert (model.classes_[model.label_distributions_.argmax(axis=1)] == model.transduction_).all()
    assert model.score(features, y) == 1


def test_classes_of_minus_one_and_one_are_not_taken_for_a_single_class(blobs):
    with pytest.raises(InputError, match="unlabelled="):
        GraphClassifier().fit(blobs[0], np.where(blobs[1] == 0, 1, -1))


def test_score_counts_only_known_labels(blobs):
    features, classes = blobs
    model, y = GraphClassifier().fit(features, few(classes)), few(classes, 20)
    y[10:15] = (y[10:15] + 1) % 3
    assert model.score(features, y) == 0.75


def test_a_data_frame_may_have_text_and_gaps(blobs):
    features, classes = blobs
    frame = pd.DataFrame(features[:, 2:], columns=["u", "v"])
    frame["colour"] = np.array(["red", "green", "blue"])[classes]
    frame.loc[20, "v"] = np.nan
    model = GraphClassifier().fit(frame, few(classes))
    assert model.transduction_.tolist() == classes.tolist()
    assert model.feature_names_in_.tolist() == ["u", "v", "colour"]
    new = pd.DataFrame({"u": [10, 17], "v": [np.nan, 10], "colour": ["Green", "mauve"]})
    assert model.predict(new).tolist() == [1, 2]


def test_gaps_in_an_array_take_the_median_and_leave_the_input_alone(blobs):
    features, classes = blobs
    features[30, 3] = np.nan
    filled = np.nan_to_num(features, nan=np.nanmedian(features[:, 3]))
    with_gap, without = (GraphClassifier("rbf").fit(x, few(classes)) for x in (features, filled))
    np.testing.assert_allclose(with_gap.label_distributions_, without.label_distributions_)
    assert np.isnan(features[30, 3])


@pytest.mark.parametrize("method", ["auto", "knn", "l0"])
def test_sparse_text_features_stay_sparse(method, monkeypatch):
    random = np.random.default_rng(0)
    classes = np.arange(200) % 2
    texts = [" ".join(f"w{each}x{n}" for n in random.zipf(1.2, 60) % 9000) for each in classes]
    features = TfidfVectorizer().fit_transform(texts)
    toarray = sparse.csr_array.toarray

    def guarded(matrix, *arguments, **keywords):
        assert matrix.shape != features.shape
        return toarray(matrix, *arguments, **keywords)

    monkeypatch.setattr(sparse.csr_array, "toarray", guarded)
    model = GraphClassifier(method, scale="none").fit(features, few(classes, 4))
    assert model.score(features, classes) > 0.95


@pytest.mark.parametrize("method", ["auto", "rbf"])
def test_raw_pixels_need_no_width(method):
    pixels, classes = load_digits(n_class=4, return_X_y=True)
    found = GraphClassifier(method, scale="none").fit_predict(16 * pixels, few(classes, 12))
    assert (found == classes).mean() > 0.9


def test_a_width_that_empties_the_graph_is_an_error_naming_it(blobs):
    with pytest.raises(InputError, match="sigma"):
        GraphClassifier("rbf", graph_params={"sigma": 1e-6}).fit(
            blobs[0][[0, *range(89)]], few(blobs[1])
        )


def test_rbf_on_too_many_rows_is_refused_with_the_estimate():
    with pytest.raises(InputError, match=r"GB.*`knn` or `auto`"):
        GraphClassifier("rbf").fit(np.zeros((600_000, 1)), few(np.arange(600_000) % 2))


@pytest.mark.parametrize("kind", [np.asarray, sparse.coo_matrix])
def test_a_precomputed_graph_may_be_cosine_similarity(kind, blobs):
    features, classes = blobs
    similarity = cosine_similarity(features - features.mean(axis=0))
    assert similarity.min() < 0
    model = GraphClassifier(graph="precomputed").fit(kind(similarity[:60, :60]), few(classes[:60]))
    assert model.transduction_.tolist() == classes[:60].tolist()
    new = np.vstack([similarity[60:, :60], np.zeros(60)])
    assert model.predict(kind(new)).tolist() == [*classes[60:], -1]
    np.testing.assert_allclose(model.predict_proba(kind(new))[-1], 1 / 3)


def test_it_works_in_a_pipeline_and_a_grid_search(blobs):
    features, classes = blobs
    pipeline = make_pipeline(StandardScaler(), GraphClassifier(graph="knn"))
    grid = {"graphclassifier__graph_params": [{"k": 5}, {"k": 7}]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(
        features, np.where(np.arange(90) % 5, -1, classes)
    )
    assert search.best_score_ == 1
    assert search.predict(features).tolist() == classes.tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "auto", "graph": "knn"}, "not both"),
        ({"method": "rbff"}, "Did you mean 'rbf'"),
        ({"graph": "knn", "graph_params": {"kk": 3}}, "Did you mean 'k'"),
        ({"graph": "precomputed"}, "square"),
        ({"graph": "knn", "graph_params": {"alpha": 0.5}}, "Put it in propagation_params"),
        ({"method": "knn", "propagation_params": {"K": 3}}, "Put it in graph_params"),
        ({"method": "logistic", "propagation_params": {"penalty": 3}}, "Put it in graph_params"),
        ({"graph": "precomputed", "graph_params": {"k": 3}}, "already built"),
        ({"graph": "knn", "graph_params": "k=3"}, "must be a dict"),
        ({"class_weight": "balance"}, "must be 'balanced'"),
        ({"column_params": {"dorp": "a"}}, "Did you mean 'drop'"),
        ({"scale": "zscor"}, "Did you mean 'zscore'"),
    ],
)
def test_bad_settings_are_named(settings, message, blobs):
    with pytest.raises(ValueError, match=message):
        GraphClassifier(**settings).fit(blobs[0], few(blobs[1]))


@pytest.mark.parametrize(
    ("method", "oracle"),
    [("logistic", LogisticRegression(tol=1e-10)), ("1nn", KNeighborsClassifier(1))],
)
def test_a_control_predicts_new_rows_as_itself(method, oracle, blobs):
    features, classes = blobs
    new = np.random.default_rng(1).uniform(5, 20, size=(50, 4))
    model = GraphClassifier(method, scale="zscore").fit(features, few(classes))
    scaled = StandardScaler().fit(features).transform
    expected = oracle.fit(scaled(features[:9]), classes[:9]).predict_proba(scaled(new))
    model = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-4)


def test_a_graph_gives_a_new_row_the_weighted_mean_of_its_seven_nearest(blobs):
    features, classes = blobs
    model = GraphClassifier("rbf", scale="none").fit(features, few(classes))
    new = features[:3].mean(axis=0)
    squares = np.sum((features - new) ** 2, axis=1)
    nearest = np.argsort(squares)[:7]
    expected = np.average(model.label_distributions_[nearest], 0, 1 / squares[nearest])
    np.testing.assert_allclose(model.predict_proba([new])[0], expected)


def test_balanced_weights_find_more_of_a_rare_class_and_change_no_probability():
    random = np.random.default_rng(0)
    classes = (np.arange(600) % 10 == 0).astype(int)
    features = random.normal(size=(600, 3)) + 0.9 * classes[:, None]
    plain, balanced = (
        GraphClassifier(class_weight=weight).fit(features[:400], few(classes[:400], 100))
        for weight in (None, "balanced")
    )
    rare = features[400:][classes[400:] == 1]
    assert balanced.predict(rare).mean() > plain.predict(rare).mean() + 0.2
    np.testing.assert_array_equal(balanced.predict_proba(rare), plain.predict_proba(rare))
    assert [balanced.predict([row])[0] for row in rare] == balanced.predict(rare).tolist()
