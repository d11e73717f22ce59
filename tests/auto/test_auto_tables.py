"""`auto` on mixed and unbalanced tables: no cliffs, and it learns what more labels show."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from llgc_repro import GraphClassifier, Labeller
from llgc_repro.auto import recipe
from llgc_repro.support.files import bundled


def real(name):
    table = pd.read_csv(bundled("data") / f"{name}.csv", na_values="?")
    return table.drop(columns="class"), pd.factorize(table["class"])[0]


def results(table, classes, count, repeats=6, **options):
    """The unlabelled rows of several draws of labels, with their `truth`."""
    labeller, found = Labeller(table, **options), []
    for repeat in range(repeats):
        rows = np.random.default_rng(repeat).permutation(len(classes))[:count]
        labeller.add(list(labeller.labels), None)
        labeller.add(rows, classes[rows])
        found.append(labeller.predict().assign(truth=classes).reset_index(drop=True).drop(rows))
    return pd.concat(found).assign(right=lambda rows: rows["predicted"] == rows["truth"])


def accuracy(*arguments, **options):
    return results(*arguments, **options)["right"].mean()


@pytest.fixture(scope="module")
def debts():
    """One row in twenty defaults, mostly those with a large balance."""
    random = np.random.default_rng(0)
    balance, income = random.normal(size=(2, 2500))
    table = {"balance": balance, "income": income, "student": random.choice(["no", "yes"], 2500)}
    return pd.DataFrame(table), (balance + random.logistic(size=2500) / 3.3 > 1.9).astype(int)


@pytest.mark.parametrize("rows", [1000, 1001, 2000, 2001, 2500])
def test_a_rare_class_is_given_only_where_it_is_likely(debts, rows):
    table, classes = debts
    found = results(table[:rows], classes[:rows], 200)
    assert found["right"].mean() > np.mean(found["truth"] == 0) - 0.005
    rare = found[found["predicted"] == 1]
    assert len(rare) > 20 and abs(rare["confidence"].mean() - rare["right"].mean()) < 0.2


def test_balancing_finds_most_of_a_rare_class(debts):
    recalls = [
        results(*debts, 200, class_weight=weight).groupby("truth")["right"].mean()
        for weight in (None, "balanced")
    ]
    assert recalls[0][1] < 0.5 and recalls[1].min() > 0.7


@pytest.mark.parametrize("name", ["ecoli", "hepatitis"])
@pytest.mark.parametrize(
    ("size", "value"),
    [
        ("SAMPLED_ROWS", 100),
        ("AXES", 6),
        ("ANCHORS", 80),
        ("WEIGHED_COLUMNS", 6),
        ("LIKELIHOOD_LABELS", 30),
        ("BASIS_LABELS", 40),
        ("REGRESSED_LABELS", 50),
    ],
)
def test_past_each_size_that_bounds_the_work_little_changes(name, size, value, monkeypatch):
    within = results(*real(name), 60)
    monkeypatch.setattr(recipe, size, value)
    past = results(*real(name), 60)
    assert not past["confidence"].equals(within["confidence"])
    assert abs(past["right"].mean() - within["right"].mean()) < 0.03


def test_labels_beyond_the_basis_still_count(monkeypatch):
    features = np.random.default_rng(0).random((2000, 2))
    classes = (features * 3).astype(int).sum(axis=1) % 2
    monkeypatch.setattr(recipe, "BASIS_LABELS", 100)
    monkeypatch.setattr(recipe, "LIKELIHOOD_LABELS", 100)
    assert accuracy(features, classes, 1000, 1) > accuracy(features, classes, 100, 1) + 0.03


@pytest.mark.parametrize(("kind", "count"), [("skewed", 100), ("yes/no", 49)])
def test_one_more_column_changes_little(kind, count):
    table, classes = real("dermatology")
    noise = np.random.default_rng(0).normal(size=(len(table), count + 1))
    extra = np.exp(2 * noise) if kind == "skewed" else noise > 0.5
    wide = np.c_[table, extra]
    before, after = (
        accuracy(each, classes, 30) for each in (wide[:, :count], wide[:, : count + 1])
    )
    assert abs(after - before) < 0.02 and accuracy(wide, classes, 30) > 0.85


def test_the_order_of_rows_changes_nothing():
    table, classes = real("hepatitis")
    given = np.where(np.arange(len(table)) % 6, -1, classes)
    forward = GraphClassifier().fit(table, given).predict_proba(table)
    backward = GraphClassifier().fit(table[::-1], given[::-1]).predict_proba(table)
    np.testing.assert_allclose(backward, forward, atol=1e-6)


@pytest.mark.parametrize("levels", [[20], [60, 50]])
@pytest.mark.parametrize(
    "encode", [pd.DataFrame, lambda table: pd.get_dummies(table).to_numpy(float)]
)
def test_an_irrelevant_category_does_not_drown_the_measurements(levels, encode):
    table, classes = real("iris")
    for count in levels:
        sites = np.random.default_rng(count).permutation(150) % count
        table[f"site of {count}"] = [f"{site}th" for site in sites]
    assert accuracy(encode(table), classes, 30) > 0.92


def test_a_site_does_not_cut_a_narrow_tables_graph_in_parts():
    classes = np.arange(90) % 3
    table = pd.DataFrame(3.5 * np.eye(3)[classes] + np.random.default_rng(0).normal(size=(90, 3)))
    with_sites = table.assign(site=np.repeat(["north", "east", "west"], 30))
    assert accuracy(with_sites, classes, 12, 20) > accuracy(table, classes, 12, 20) - 0.01


def test_the_labels_show_which_of_many_columns_matters():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 30))).add_prefix("x")
    classes = (table["x7"].abs() < 0.7).to_numpy(int)
    assert accuracy(table, classes, 100) > 0.9
    labeller = Labeller(table)
    labeller.add(range(100), classes[:100])
    assert next(iter(labeller.check().importances)) == "x7"


def test_that_a_value_is_missing_is_evidence():
    table, _ = real("diabetes")
    classes = (np.random.default_rng(0).random(len(table)) < 0.3).astype(int)
    table["glucose"] = table["glucose"].where(classes == 0)
    assert accuracy(table, classes, 40) > 0.95


@pytest.mark.parametrize("anchors", [1000, 200])
def test_hundreds_of_classes_get_the_nearest_labels_accuracy_and_a_true_confidence(
    anchors, monkeypatch
):
    monkeypatch.setattr(recipe, "ANCHORS", anchors)
    features, classes = datasets.make_blobs(2000, 12, centers=200, cluster_std=2, random_state=0)
    found = results(features, classes, 500, repeats=1)
    assert found["right"].mean() > accuracy(features, classes, 500, repeats=1, method="1nn") - 0.01
    assert abs(found["confidence"].mean() - found["right"].mean()) < 0.08


@pytest.mark.parametrize("name", ["ionosphere", "ecoli"])
def test_new_rows_do_as_well_as_fitted_ones(name):
    table, classes = real(name)
    gaps = []
    for repeat in range(10):
        fitted, new = np.array_split(np.random.default_rng(repeat).permutation(len(table)), 2)
        given = np.where(np.arange(len(fitted)) < 30, classes[fitted], -1)
        model = GraphClassifier().fit(table.iloc[fitted], given)
        own = np.mean((model.transduction_ == classes[fitted])[30:])
        gaps.append(own - model.score(table.iloc[new], classes[new]))
    assert np.mean(gaps) < 0.02
    assert np.isfinite(model.predict_proba(table[:1] * 1e12)).all()


@pytest.mark.parametrize("rows", [1, 2])
def test_texts_that_share_nothing_are_no_error(rows):
    table = {"size": [1.5, 2.5][:rows], "remark": ["a b c d", "w x y z"][:rows]}
    assert sorted(Labeller(table, text=["remark"]).suggest(2)) == [0, 1][:rows]


def test_many_labels_bring_back_the_kernels_of_a_hypothesis_that_lost():
    """With 700 classes the manifold wins outright, though its anchors cannot tell them apart."""
    random, classes = np.random.default_rng(0), np.arange(14_000) % 700
    table = 2 * random.normal(size=(700, 17))[classes] + random.normal(size=(14_000, 17))
    predicted = GraphClassifier().fit_predict(
        table, np.where(np.arange(14_000) < 1400, classes, -1)
    )
    assert np.mean(predicted[1400:] == classes[1400:]) > 0.85
