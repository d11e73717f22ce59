"""GraphLearning's solvers as propagations. They need a compiler to install."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, load_wine
from sklearn.preprocessing import minmax_scale

from llgc_repro import build_graph, run
from llgc_repro.methods import parse_method
from llgc_repro.methods.base import ABSTAIN, Labels, Problem
from llgc_repro.support.features import Features

graphlearning = pytest.importorskip("graphlearning")
_ALL = {kind.__name__ for kind in graphlearning.ssl.ssl.__subclasses__()}
SOLVERS = sorted(_ALL - {"modularity_mbo"})  # which raises a NameError on any graph, in 1.7.5
SMALL = {"dataset": "wine", "label_counts": [6], "repeats": 3}


@pytest.mark.filterwarnings("ignore")  # their own
@pytest.mark.parametrize("priors", [{}, {"class_priors": True}], ids=["", "priors"])
@pytest.mark.parametrize("solver", SOLVERS)
def test_on_a_disconnected_graph_no_class_wins_where_it_has_no_label(solver, priors):
    features, classes = load_iris(return_X_y=True)  # whose first class is a component of its own
    path = sparse.eye_array(4, k=1) + sparse.eye_array(4, k=-1)
    iris = build_graph(minmax_scale(features), "knn")
    links = sparse.block_diag([iris, path, path, [[0]]], format="csr")
    rows = np.array([0, 7, 55, 69, 102, 120, 150, 153])
    labels = Labels.of(rows, np.array([0, 0, 1, 1, 2, 2, 0, 2]))
    entry = {"graph": "links", "propagation": f"graphlearning.ssl:{solver}"} | priors
    problem = Problem(Features((), 159), "none", 3, links=links)
    found = parse_method(entry)[1].prepare(problem).solve(labels).classes
    assert set(found[:50]) == {0}
    assert set(found[50:150]) == {1, 2}
    assert (found[50:150] == classes[50:]).mean() > 0.6
    assert found[150:154].tolist() == [0, 0, 2, 2]
    assert set(found[154:]) == {ABSTAIN}


@pytest.mark.parametrize(
    ("solver", "settings", "name"),
    [
        ("plaplace", {"p": 5}, "theirs"),
        ("laplace", {"reweighting": "wnll"}, "theirs"),
        ("poisson_mbo", {}, "theirs (true class shares)"),
        ("poisson", {"class_priors": True}, "theirs (true class shares)"),
    ],
)
def test_graphlearnings_solvers_give_what_they_give_alone(solver, settings, name):
    entry = {"name": "theirs", "graph": "knn", "propagation": f"graphlearning.ssl:{solver}"}
    results = run(SMALL | {"methods": [entry | settings]})
    assert set(results.trials["method"]) == {name}
    features, classes = load_wine(return_X_y=True)
    weights = build_graph(minmax_scale(features), "knn")
    if "true" in name:
        settings = {"class_priors": np.bincount(classes) / len(classes)}
    for repeat, split in results.splits.groupby("repeat"):
        rows = split["row"].to_numpy()
        model = getattr(graphlearning.ssl, solver)(weights, **settings)
        right = np.delete(model.fit_predict(rows, classes[rows]) == classes, rows)
        assert results.trials["accuracy"][repeat] == pytest.approx(right.mean())
