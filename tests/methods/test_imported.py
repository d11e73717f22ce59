"""A config can name a user's graph, propagation or classifier."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.datasets import load_wine

from llgc_repro import InputError, build_graph, run

OUT = Path("results/small")
SMALL = {"dataset": "wine", "label_counts": [6], "repeats": 3}
MODULE = """
from pathlib import Path
from sklearn.neighbors import kneighbors_graph

Path(__file__).with_name("imported").touch()

def neighbours(features, k):
    directed = kneighbors_graph(features, k)
    features[:] = 0
    return directed.maximum(directed.T)

def broken(features):
    return 1 / 0

def leaving(features):
    raise SystemExit(0)

def empty(features):
    return -(features @ features.T)
"""


@pytest.fixture(autouse=True)
def module(tmp_path):
    (tmp_path / "my_idea.py").write_text(MODULE)
    yield
    sys.modules.pop("my_idea", None)


def by_method():
    return pd.read_csv(OUT / "trials.csv").groupby("method")["accuracy"].agg(list)


def test_own_methods_run_on_the_same_splits_as_ours(cli, config):
    methods = [
        {"graph": "my_idea:neighbours", "k": 7, "alpha": 0.9},
        {"name": "ours", "graph": "knn", "k": 7, "alpha": 0.9},
        {
            "name": "theirs",
            "classifier": "sklearn.neighbors.KNeighborsClassifier",
            "n_neighbors": 1,
        },
        "1nn",
        {"classifier": "sklearn.semi_supervised:LabelSpreading"},
        {"classifier": "sklearn.ensemble:ExtraTreesClassifier", "n_estimators": [2, 3]},
    ]
    cli("run", config(dataset="wine", methods=methods))
    found = by_method()
    assert found["neighbours[k=7 alpha=0.9]"] == found["ours"]
    assert found["theirs"] == found["1nn"]
    assert min(found["LabelSpreading"]) > 0.8
    cli("verify", OUT, "--allow-imports")  # so the forest was given a seed


def test_on_our_graph_a_propagation_takes_both_kinds_of_params():
    seen = set()

    def spread(weights, labels, first, second):
        seen.add((*first, *second))
        return weights @ labels

    entry = {"params": {"first": [1]}, "propagation_params": {"second": [2]}}
    run(SMALL | {"methods": [{"graph": "rbf", "propagation": spread} | entry]})
    assert seen == {(1, 2)}


def test_a_classifiers_warning_is_printed_once_and_not_for_each_split(config):
    path = config(methods=[{"classifier": "sklearn.neural_network:MLPClassifier", "max_iter": 1}])
    command = [sys.executable, "-m", "llgc_repro", "run", path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert printed.count("ConvergenceWarning") == 1


def test_stored_results_import_nothing_unless_asked(cli, config):
    cli("run", config(methods=[{"graph": "my_idea:neighbours", "k": 5}]))
    del sys.modules["my_idea"]
    Path("imported").unlink()
    cli("report", OUT)
    assert "--allow-imports" in cli("verify", OUT, status=2)
    assert not Path("imported").exists()
    cli("verify", OUT, "--allow-imports")
    assert Path("imported").exists()


def test_own_methods_that_fail_are_named_with_their_line_and_the_rest_are_kept(cli, config):
    failing = [f"my_idea:{name}" for name in ("broken", "leaving", "empty")]
    printed = cli("run", config(methods=[*failing, "rbf", "l1", "l0", "l0-kmeans"]), status=1)
    line = MODULE.splitlines().index("    return 1 / 0") + 1
    assert f"my_idea.py, line {line}: division by zero" in printed
    assert "leaving failed on iris: SystemExit" in printed
    assert "empty failed on iris: the graph from 'my_idea:empty' has no edge" in printed
    assert len(by_method()) == 4
    assert (OUT / "claims.md").exists()


@pytest.mark.parametrize("mistake", ["def graph(:", "import absent"])
def test_a_module_that_cannot_be_imported_is_named_with_its_line(cli, config, mistake):
    Path("my_idea.py").write_text(f"\n{mistake}\n")
    assert "my_idea.py, line 2" in cli("run", config(methods=["my_idea:graph"]), status=2)


def test_own_code_is_run_again_and_a_librarys_is_not(config):
    def graph(features):
        return build_graph(features, "knn", k=neighbours)

    methods, means = [graph, {"classifier": "sklearn.svm:SVC"}], []
    for neighbours in (2, 20):  # noqa: B007
        results = run(SMALL | {"methods": methods}, out="out")
        means.append(results.ranking["mean"][0])
    assert means[0] != means[1]
    assert results.record.execution.jobs_resumed == 1


def llgc_by_hand(weights, labels, trust=0.5, shift=0):
    weights = weights.toarray()
    scales = weights.sum(axis=1) ** -0.5
    system = np.eye(len(labels)) - trust * scales[:, None] * weights * scales
    return np.linalg.solve(system, labels) - shift


def test_an_own_propagation_runs_on_a_graph_built_once(monkeypatch):
    monkeypatch.setattr("llgc_repro.experiment.jobs.MOST_ROUNDS", 0)
    sizes = []

    def graph(features, k):
        sizes.append(len(features))
        return build_graph(features, "knn", k=k)

    own = {"graph": graph, "k": 7, "propagation": llgc_by_hand, "trust": 0.9, "shift": [0, 1]}
    ranking = run(SMALL | {"methods": [own, {"graph": "knn", "k": 7, "alpha": 0.9}]}).ranking
    assert ranking["method"][0] == "graph+llgc_by_hand[k=7 trust=0.9 shift=0]"
    assert ranking["mean"].nunique() == 1  # negative scores too keep their order
    assert sizes.count(178) == 1


@pytest.mark.parametrize(
    ("propagation", "expected"),
    [
        (lambda weights, labels: labels.argmax(axis=1), r"shape \(178,\).*\(178, 3\)"),
        (lambda weights, labels: None, "returned nothing"),
        (lambda weights, labels: labels * np.nan, "NaN"),
        (lambda weights, labels: labels, "gave the unlabelled rows only zeros"),
        (lambda weights: weights, r"cannot be called as lambda\(weights, labels\)"),
        (lambda weights, labels: labels[999], r"IndexError.*test_imported.py, line \d+"),
    ],
)
def test_a_wrong_propagation_is_explained(propagation, expected):
    with pytest.raises(InputError, match=expected):
        run(SMALL | {"methods": [{"graph": "knn", "propagation": propagation}]})


def test_rows_that_a_propagation_leaves_to_our_rule_are_reported():
    entry = {"graph": "knn", "propagation": lambda weights, labels: weights @ labels}
    with pytest.warns(UserWarning, match="some connected rows only zeros"):
        assert len(run(SMALL | {"methods": [entry]}).record.notes) == 1


class LeavesGaps(BaseEstimator):
    def fit(self, features, labels):
        self.transduction_ = labels


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (lambda features: None, "returned nothing. It must return one matrix"),
        (lambda features: (features, 3), "returned a tuple"),
        (lambda features, k: features, r"called as lambda\(features\): missing .* 'k'"),
        ({"graph": "my_idea"}, "Or name your own, as module:function"),
        ({"graph": "my_idea.py:empty"}, "write mine:graph"),
        ({"graph": "knn", "propagation": "plaplace"}, "graphlearning.ssl:plaplace"),
        ({"classifier": LeavesGaps, "semi_supervised": True}, "gave no class for some rows"),
    ],
)
def test_a_slip_in_naming_or_writing_own_code_is_explained(config, entry, expected):
    with pytest.raises(InputError, match=expected):
        run(SMALL | {"methods": [entry]})


def test_arrays_for_a_data_set_are_refused_with_the_way_to_give_them():
    features, classes = load_wine(return_X_y=True)
    frame, small = pd.DataFrame(features), {"methods": ["1nn"], "repeats": 1}
    for dataset in (features, (features, classes), {"table": frame, "label": classes}):
        with pytest.raises(InputError, match="give one DataFrame"):
            run(small | {"dataset": dataset})
    results = run(small | {"Dataset": {"table": frame.assign(y=classes), "label": "y"}})
    assert results.record.datasets[0].features == 13


def test_verify_says_why_it_cannot_run_a_notebooks_function(cli, config):
    def graph(features):
        return build_graph(features, "knn")

    graph.__module__ = "__main__"
    run(SMALL | {"methods": [graph]}, out="out")
    assert "put that code in a module" in cli("verify", "out", "--allow-imports", status=2)


def test_in_a_sweep_an_own_propagations_argument_goes_only_to_it():
    entry = {"graph": "knn", "k": 7, "propagation": ["llgc", llgc_by_hand], "trust": [0.5, 0.9]}
    assert sorted(run(SMALL | {"methods": [entry]}).ranking["method"]) == [
        "knn+llgc_by_hand[k=7 trust=0.5]",
        "knn+llgc_by_hand[k=7 trust=0.9]",
        "knn[k=7]",
    ]


def test_clipped_negative_weights_are_reported():
    def graph(features):
        weights = np.ones((len(features), len(features)))
        weights[0, :4] = -1
        return weights

    with pytest.warns(UserWarning, match="graph on wine: 3 negative weights"):
        assert len(run(SMALL | {"methods": [graph]}).record.notes) == 1


def test_in_a_sweep_alpha_goes_only_to_the_propagation_that_has_it(config):
    entry = {"graph": "my_idea:neighbours", "k": 5, "alpha": [0.5, 0.9]}
    methods = run(SMALL | {"methods": [entry | {"propagation": ["llgc", "poisson"]}]}).ranking
    assert sorted(methods["method"]) == [
        "neighbours+poisson[k=5]",
        "neighbours[k=5 alpha=0.5]",
        "neighbours[k=5 alpha=0.9]",
    ]
    with pytest.raises(InputError, match="unknown argument 'alpha'"):
        run(SMALL | {"methods": [entry | {"propagation": "poisson"}]})


def test_a_module_of_the_same_name_from_elsewhere_is_not_run_in_its_place(cli, config):
    path = config(methods=[{"graph": "my_idea:neighbours", "k": 5}])
    cli("run", path)
    Path("other").mkdir()
    for name in ("my_idea.py", path.name):
        shutil.copy(name, "other")
    assert "hidden by another module" in cli("run", Path("other", path.name), status=2)
