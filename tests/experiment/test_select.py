"""`select`, and a method's own `scale`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.preprocessing import minmax_scale
from sklearn.semi_supervised import LabelSpreading

from llgc_repro import InputError, build_graph, run
from llgc_repro.experiment import select
from llgc_repro.experiment.config import Config
from llgc_repro.methods import parse_method
from llgc_repro.methods.base import Labels, Problem
from llgc_repro.support.features import Features

SMALL = {"dataset": "wine", "label_counts": [6, 12], "repeats": 3}
GRID = {"graph": "rbf", "sigma": [0.1, 0.3, 2], "alpha": 0.5}
SPLIT = ["labels", "repeat"]


def test_the_oracle_takes_the_best_variant_of_each_split_and_says_what_it_is():
    methods = [GRID, GRID | {"select": "oracle"}, GRID | {"select": "oracle", "name": "fair"}]
    trials = run(SMALL | {"methods": methods}).trials
    accuracy = trials.pivot(index=SPLIT, columns="method", values="accuracy")
    variants = accuracy.filter(like="sigma")
    assert set(accuracy) - set(variants) == {"rbf[alpha=0.5] (oracle)", "fair (oracle)"}
    assert accuracy["fair (oracle)"].tolist() == variants.max(axis=1).tolist()
    for trial in trials.query("method == 'fair (oracle)'").itertuples():
        assert variants.loc[(trial.labels, trial.repeat), trial.selected] == trial.accuracy


def test_leave_one_out_picks_what_scikit_learn_would():
    results = run(SMALL | {"methods": [GRID | {"select": "leave-one-out"}], "label_counts": 8})
    features, classes = load_wine(return_X_y=True)

    def merit(sigma, rows):
        weights = build_graph(minmax_scale(features), "rbf", sigma=sigma)
        model = LabelSpreading(lambda a, b: weights.copy(), alpha=0.5, max_iter=999, tol=1e-13)
        hits = chance = 0
        for row in rows:
            given = np.full(len(classes), -1)
            given[rows] = classes[rows]
            given[row] = -1
            model.fit(features, given)
            hits += model.transduction_[row] == classes[row]
            chance += model.label_distributions_[row, model.classes_ == classes[row]].sum()
        return hits, chance

    for repeat, split in results.splits.groupby("repeat"):
        best = max(GRID["sigma"], key=lambda sigma: merit(sigma, split["row"].to_numpy()))
        assert results.trials["selected"][repeat] == f"rbf[sigma={float(best)} alpha=0.5]"


def test_leave_one_out_is_blind_to_every_hidden_label(tmp_path):
    features, classes = load_wine(return_X_y=True)
    rows = np.arange(0, len(classes), 12)
    pd.DataFrame({"labels": 15, "repeat": 0, "row": rows}).to_csv(tmp_path / "s.csv", index=False)
    grid = {"graph": "knn", "k": [2, 10, 100], "select": ["leave-one-out", "oracle"]}
    picks = []
    for hidden in (classes, np.ones_like(classes)):
        labels = np.where(np.isin(np.arange(len(classes)), rows), classes, hidden)
        table = pd.DataFrame(features).add_prefix("x").assign(label=labels)
        table.to_csv(tmp_path / "t.csv", index=False)
        config = {"dataset": tmp_path / "t.csv", "splits": tmp_path / "s.csv", "methods": [grid]}
        picks.append(run(config).trials["selected"].tolist())
    (blind, oracle), (blind_again, oracle_again) = picks
    assert blind == blind_again
    assert oracle != oracle_again


@pytest.mark.parametrize("size", [150, 2100])  # with a direct solver, and with an iterative one
@pytest.mark.parametrize(
    "settings",
    [{"alpha": 0.1}, {}, {"propagation": "harmonic"}, {"k": 3, "mutual": True}],
    ids=str,
)
def test_one_solve_gives_what_a_solve_for_each_label_does(size, settings, monkeypatch):
    monkeypatch.setattr(select, "_LABELS_A_SOLVE", 7)
    random = np.random.default_rng(0)
    classes = random.choice(3, size, p=[0.7, 0.25, 0.05])
    features = random.normal(size=(size, 3)) + 2 * np.eye(3)[classes]
    method = parse_method({"graph": "knn"} | settings)[1]
    prepared = method.prepare(Problem(Features.of(features), "none", 3))
    labels = Labels.of(np.arange(20), classes[:20])
    found, probabilities = select.left_out(method, prepared, labels)
    for row in range(20):
        others = Labels.of(np.delete(labels.rows, row), np.delete(labels.classes, row))
        expected = prepared.solve(others)
        assert found[row] == others.restore(expected.classes)[row]
        np.testing.assert_allclose(
            probabilities[row, others.originals], expected.probabilities[row], atol=1e-4
        )


@pytest.mark.parametrize("rule", ["leave-one-out", "oracle"])
@pytest.mark.parametrize("count", [1, 3, 4, 30])  # with 3, each class has one label
def test_the_order_of_the_variants_changes_nothing(rule, count):
    variants = ["1nn", "majority", *({"graph": "knn", "k": k, "alpha": 0.5} for k in (7, 8, 9))]
    orders = [variants, variants[::-1], variants[2:] + variants[:2]]
    methods = [{"name": at, "select": rule, "variants": each} for at, each in enumerate(orders)]
    trials = run({"dataset": "iris", "methods": methods, "label_counts": count}).trials
    assert (trials.groupby("repeat")[["selected", "accuracy"]].nunique() == 1).all(axis=None)


def test_with_one_label_a_class_leave_one_out_shuns_a_setting_that_floods_one_class():
    grid = {"graph": "rbf", "sigma": [0.2, 3], "alpha": [0.5, 0.999]}
    methods = [grid, grid | {"select": "leave-one-out"}]
    results = run({"dataset": "wine", "methods": methods, "label_counts": 3})
    *variants, selection = results.trials.groupby("method", sort=False)["accuracy"].mean()
    assert min(variants) < 0.5
    assert selection > max(variants) - 0.02


def test_a_variant_that_fails_is_left_out_of_the_choice_with_a_warning():
    grid = {"graph": "rbf", "sigma": [1e-9, 0.3], "select": "leave-one-out"}
    with pytest.warns(UserWarning, match="left out of the choice.*sigma"):
        trials = run(SMALL | {"methods": [grid]}).trials
    assert set(trials["selected"]) == {"rbf[sigma=0.3]"}
    with pytest.raises(InputError, match="so small"):
        run(SMALL | {"methods": [grid | {"sigma": [1e-9, 1e-8]}]})


def test_a_method_with_its_own_scale_runs_at_that_scale_alone():
    own = {"name": "own", "method": "1nn", "scale": "zscore"}
    picked = {"method": "1nn", "scale": ["none", "zscore"], "select": "oracle"}
    results = run(SMALL | {"methods": ["1nn", own, picked], "scale": ["none", "zscore"]})
    means = results.ranking.set_index(["method", "scale"])["mean"]
    assert len(means) == 4
    assert means["own", "zscore"] == means["1nn", "zscore"] > means["1nn", "none"]
    assert means["1nn (oracle)", "selected"] >= means["1nn", "zscore"]


def test_selections_read_back_from_the_stored_config():
    mixed = {"select": "oracle", "variants": ["1nn", {"graph": "knn", "k": [3, 5]}]}
    config = Config.parse(
        {"dataset": "iris", "methods": [mixed, GRID | {"select": "Leave_One_Out"}]}
    )
    names = [curve.name for curve in config.methods]
    assert names == ["1nn/knn (oracle)", "rbf[alpha=0.5] (leave-one-out)"]
    assert Config.parse(config.resolved()) == config
