"""What `run` computes, and how it times it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import minmax_scale
from sklearn.semi_supervised import LabelSpreading

from llgc_repro import build_graph, run
from llgc_repro.experiment.datasets import Dataset
from llgc_repro.graphs.l0 import L0Graph
from llgc_repro.numerics import solvers
from llgc_repro.numerics.direct import Inverse
from llgc_repro.support.features import Features

OUT = Path("results/small")


def accuracies(folder=OUT):
    return pd.read_csv(folder / "trials.csv").drop(columns="solve_seconds")


@pytest.fixture(scope="module")
def finished(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("wine")
    return folder, cli("run", "wine", "--out", folder)


@pytest.fixture
def wine(finished):
    return finished[0]


def test_a_run_writes_every_file_and_says_where(finished, contents):
    folder, printed = finished
    expected = {"trials.csv", "splits.csv", "run.json", "report.html", "claims.md", "datasets.tex"}
    expected |= {f"accuracy.{suffix}" for suffix in ("csv", "md", "tex", "png", "pdf")}
    expected |= {f"timing.{suffix}" for suffix in ("csv", "md", "tex")}
    assert expected <= contents(folder).keys()
    assert len(accuracies(folder)) == 4 * 6 * 20
    assert "LLGC(l0,K)" in printed
    assert str(folder / "report.html") in printed


def test_another_tool_gets_the_same_accuracy_from_the_stored_splits(wine):
    features, classes = load_wine(return_X_y=True)
    weights = build_graph(minmax_scale(features), "rbf")
    oracle = LabelSpreading(lambda a, b: weights.copy(), alpha=0.99, max_iter=20000, tol=1e-13)
    trials = accuracies(wine).query("method == 'rbf'").set_index(["labels", "repeat"])
    for key, split in (
        pd.read_csv(wine / "splits.csv").query("repeat < 2").groupby(trials.index.names)
    ):
        hidden = ~np.isin(np.arange(len(classes)), split["row"])
        found = oracle.fit(features, np.where(hidden, -1, classes)).transduction_[hidden]
        assert trials.loc[key, "accuracy"] == pytest.approx((found == classes[hidden]).mean())
        balanced = balanced_accuracy_score(classes[hidden], found)
        assert trials.loc[key, "balanced_accuracy"] == pytest.approx(balanced)


def test_the_tables_hold_the_means_and_deviations_of_the_trials(wine):
    trials = accuracies(wine).query("method == 'l1' and labels == 15")["accuracy"]
    cell = f"{100 * trials.mean():.1f} ± {100 * trials.std():.1f}"
    (line,) = (
        row for row in (wine / "accuracy.md").read_text("utf-8").split("\n") if "(l1)" in row
    )
    assert line.split(" | ")[3] == cell
    timing = pd.read_csv(wine / "timing.csv")
    parts = timing[["graph_seconds", "prepare_seconds", "solve_seconds"]]
    assert (parts > 0).all(axis=None)
    np.testing.assert_allclose(parts.sum(axis=1), timing["total_seconds"])


def test_other_methods_and_data_sets_change_no_accuracy(cli, config):
    cli("run", config(methods=["l0-kmeans"]))
    alone = accuracies()
    cli(
        "run",
        config(dataset=["wine", "iris"], methods=["knn", "kmeans-vote", "l0-kmeans"]),
        "--fresh",
    )
    among_others = accuracies().query("dataset == 'iris' and method == 'l0-kmeans'")
    pd.testing.assert_frame_equal(alone, among_others.reset_index(drop=True))


def test_another_blas_kernel_and_thread_count_change_no_accuracy(cli, config):
    methods = ["rbf", "l1", "l0", "l0-kmeans", "auto", {"graph": "knn", "propagation": "poisson"}]
    cli("run", config(dataset=["ecoli", "hepatitis"], methods=methods, threads=2, repeats=1))
    record = json.loads((OUT / "run.json").read_text("utf-8"))
    record["config"]["threads"] = 1
    (OUT / "run.json").write_text(json.dumps(record))
    older_kernel = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    subprocess.run(
        [sys.executable, "-m", "llgc_repro", "verify", OUT], env=older_kernel, check=True
    )


def test_a_sweep_builds_each_graph_once_a_scale(cli, config, monkeypatch):
    sizes, build = [], L0Graph.build
    monkeypatch.setattr("llgc_repro.experiment.jobs.MOST_ROUNDS", 0)
    monkeypatch.setattr(L0Graph, "build", lambda s, x: sizes.append(len(x)) or build(s, x))
    methods = [{"graph": "l0", "alpha": [0.5, 0.9, 0.99]}]
    cli("run", config(methods=methods, scale=["minmax", "none"], sampling=["random", "per-class"]))
    assert sizes.count(150) == 2
    assert accuracies().groupby(["method", "scale", "sampling"]).size().tolist() == [6] * 12


def test_quick_methods_are_timed_in_turn_and_slow_ones_once(monkeypatch):
    calls = []

    def graph(features, delay):
        calls.append((delay, len(features)))
        time.sleep(delay)
        return build_graph(features, "knn")

    monkeypatch.setattr("llgc_repro.experiment.run.SECONDS_IF_QUICK", 0.5)
    monkeypatch.setattr("llgc_repro.experiment.jobs.SECONDS_FOR_ROUNDS", 60)
    methods = [{"graph": graph, "delay": [0, 0.01, 0.6]}]
    timings = run({"dataset": "iris", "methods": methods, "repeats": 1}).timings
    assert [delay for delay, rows in calls if rows == 150] == [0, 0.01, 0.6, *[0, 0.01] * 8]
    seconds = timings.pivot(index="round", columns="method", values="seconds")
    assert seconds.shape == (8, 2)
    assert seconds["graph[delay=0.01]"].median() >= 0.01


@pytest.mark.parametrize(("methods", "rounds"), [(8, 1), (9, 0)])
def test_a_race_ends_with_its_time_and_a_large_sweep_has_none(monkeypatch, methods, rounds):
    monkeypatch.setattr("llgc_repro.experiment.run.SECONDS_IF_QUICK", 60)
    monkeypatch.setattr("llgc_repro.experiment.jobs.SECONDS_FOR_ROUNDS", 1e-9)
    sweep = {"graph": "knn", "k": range(1, methods + 1)}
    timings = run({"dataset": "iris", "methods": [sweep], "repeats": 1}).timings
    assert len(timings) == methods * rounds


@pytest.mark.parametrize("propagation", ["llgc", "poisson"])
def test_a_run_inverts_only_for_many_splits_and_charges_the_solves(monkeypatch, propagation):
    inverted, invert = [], Inverse.__init__

    def slowly(solver, coupling):
        if coupling.shape[0] == 569:
            inverted.append(time.sleep(1))
        invert(solver, coupling)

    monkeypatch.setattr(Inverse, "__init__", slowly)
    monkeypatch.setattr(solvers, "MOST_ROWS_INVERTED", 500)  # so 26 splits repay it
    table = load_breast_cancer(as_frame=True).frame
    config = {
        "dataset": {"table": table, "label": "target"},
        "methods": [{"graph": "knn", "propagation": propagation}],
        "label_counts": 10,
    }
    few = run(config | {"repeats": 25})
    assert not inverted
    many = run(config | {"repeats": 26})
    assert len(inverted) == 1
    assert many.trials["accuracy"][:25].equals(few.trials["accuracy"])
    assert many.trials["solve_seconds"].min() > 1 / 27


def test_two_samplings_give_what_each_does_alone():
    config = {"dataset": "iris", "methods": ["1nn"], "label_counts": 10, "repeats": 2}
    both = run(config | {"sampling": ["random", "active"]}).trials
    alone = [run(config | {"sampling": each}).trials for each in ("random", "active")]
    for column in ("sampling", "accuracy"):
        assert both[column].tolist() == pd.concat(alone)[column].tolist()


def test_suggested_splits_see_no_label(cli, config, blobs):
    features, classes = blobs
    splits = []
    for labels in (classes, np.random.default_rng(0).permutation(classes)):
        pd.DataFrame(features).add_prefix("x").assign(y=labels).to_csv("mine.csv", index=False)
        cli("run", config(dataset={"path": "mine.csv", "label": "y"}, sampling="suggested"))
        splits.append(pd.read_csv(OUT / "splits.csv"))
    pd.testing.assert_frame_equal(*splits)
    assert splits[0].groupby(["labels", "repeat"])["row"].nunique().tolist() == [5] * 3 + [10] * 3


def test_auto_runs_without_the_matrix_that_other_methods_need(monkeypatch):
    monkeypatch.setattr(Dataset, "checksum", "")
    monkeypatch.delattr(Features, "matrix")
    config = {"dataset": "hepatitis", "methods": ["auto"], "label_counts": 10, "repeats": 1}
    assert run(config | {"sampling": "active"}).trials["accuracy"][0] > 0.6


def test_too_few_labels_for_the_classes_are_marked(cli, config):
    assert "5†" in cli("run", config(dataset="ecoli"))
    assert "10†" not in (OUT / "accuracy.md").read_text("utf-8")
