"""`run`, `report` and `verify`, from the command line."""

import json
import os
import re
import shutil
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
from llgc_repro.methods import METHODS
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
def wine(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "moved")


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


def test_report_redraws_the_same_files_without_computing(wine, cli, contents, monkeypatch):
    before = contents(wine)
    for name in ("accuracy.png", "accuracy.csv", "claims.md", "timing.tex", "report.html"):
        (wine / name).unlink()
    monkeypatch.delattr("llgc_repro.experiment.jobs.Job.run")
    cli("report", wine)
    assert contents(wine) == before


def test_verify_passes_anywhere_and_changes_nothing(wine, cli, contents):
    shutil.rmtree(wine / ".llgc-repro")
    before = contents(wine)
    assert "every accuracy is the same" in cli("verify", wine)
    assert contents(wine) == before
    assert len(list(wine.iterdir())) == len(before)


def test_verify_names_the_accuracy_that_moved_and_ignores_timings(wine, cli):
    trials = pd.read_csv(wine / "trials.csv")
    trials["solve_seconds"] *= 50
    trials.loc[123, "accuracy"] += 1e-6
    trials.to_csv(wine / "trials.csv", index=False)
    _, line = cli("verify", wine, status=1).splitlines()
    assert "method l1" in line
    assert "labels 5, repeat 3: accuracy was" in line


@pytest.mark.parametrize("name", ["trials.csv", "splits.csv", "accuracy.csv"])
def test_verify_notices_a_lost_row(wine, cli, name):
    pd.read_csv(wine / name).drop(index=7).to_csv(wine / name, index=False)
    assert "missing" in cli("verify", wine, status=1)


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda text: text[:-3], "last line is cut short"),
        (lambda text: text[: text.rindex("wine")], "lacks 1 of 480 rows.*labels 30, repeat 19"),
        (lambda text: text + text[text.rindex("wine") :], "line 482 is a repeat"),
        (lambda text: text.replace(",5,1,0.", ",5,1,33.", 1), "line 3: accuracy is '33"),
        (lambda text: text.replace(",5,1,0.", ",5,1,-0.", 1), "line 3: accuracy is '-0"),
        (lambda text: text.replace(",5,1,0.", ",5,1,O.", 1), "line 3: accuracy is 'O"),
        (lambda text: text.replace(",5,1,", ",5,1.5,", 1), "line 3: repeat"),
        (lambda text: text.replace(",rbf,", ",other,", 1), "line 2 is not in run.json"),
    ],
)
def test_report_refuses_damaged_trials_and_names_the_place(wine, cli, damage, expected):
    (wine / "trials.csv").write_text(damage((wine / "trials.csv").read_text()))
    assert re.search(f"trials.csv is damaged.*{expected}", cli("report", wine, status=2))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda record: record["datasets"][0].update(class_sizes=[]), "datasets.0.class_sizes"),
        (lambda record: record["datasets"][0].update(name="iris"), "not those of its config"),
        (lambda record: record["config"]["methods"][0].update(alpha=7), "alpha"),
        (lambda record: record.update(format_version="one"), ""),
    ],
)
def test_report_refuses_a_record_that_makes_no_sense(wine, cli, change, expected):
    record = json.loads((wine / "run.json").read_text("utf-8"))
    change(record)
    (wine / "run.json").write_text(json.dumps(record))
    assert re.search(f"run.json is damaged.*{expected}", cli("report", wine, status=2))


def test_verify_says_that_a_method_has_changed_and_checks_the_others(cli, config, monkeypatch):
    cli("run", config(methods=["auto", "1nn"], sampling=["random", "suggested"]))
    monkeypatch.setattr(METHODS["auto"], "revision", METHODS["auto"].revision + 1)
    monkeypatch.delattr(METHODS["auto"], "prepare")
    printed = cli("verify", OUT, status=1)
    assert "the method auto has changed" in printed
    assert "suggested splits has changed" in printed
    assert "every accuracy is the same for 1nn" in printed
    trials = pd.read_csv(OUT / "trials.csv")
    trials.assign(accuracy=trials["accuracy"] / 2).to_csv(OUT / "trials.csv", index=False)
    printed = cli("verify", OUT, status=1)
    assert printed.count("accuracy was") == printed.count("method 1nn") == 12


def test_from_python_the_tables_are_those_of_the_files(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = run("wine")
    assert not any(tmp_path.iterdir())
    for name in ("splits", "accuracy", "ranking"):
        stored = pd.read_csv(finished[0] / f"{name}.csv")
        pd.testing.assert_frame_equal(getattr(results, name), stored, check_dtype=False)
    assert results.predictions is None
    assert "l0-kmeans" in repr(results)


def test_a_data_frame_gives_what_its_file_does_and_its_text_stays_text(cli, config, blobs):
    table = pd.DataFrame(blobs[0]).add_prefix("x").assign(y=np.array(["=a", "b", "c"])[blobs[1]])
    table.to_csv("mine.csv", index=False)
    rest = {"methods": [{"name": "@me", "method": "1nn"}], "label_noise": 0.2, "repeats": 2}
    in_memory = run({"dataset": {"table": table, "label": "y"}} | rest, out="frame")
    from_file = run({"dataset": {"path": "mine.csv", "label": "y"}} | rest, out="file")
    assert in_memory.trials["accuracy"].tolist() == from_file.trials["accuracy"].tolist()
    assert "made from a DataFrame" in cli("verify", "frame", status=2)
    cli("verify", "file")
    assert set(pd.read_csv("file/splits.csv")["given"]) == {"'=a", "b", "c"}
    assert set(pd.read_csv("file/ranking.csv")["method"]) == {"'@me"}


def test_a_dict_may_hold_arrays_and_ranges():
    methods = [{"graph": "knn", "k": np.array([3, 5]), "alpha": np.float64(0.5)}]
    trials = run({"dataset": "iris", "methods": methods, "label_counts": range(3, 5)}).trials
    assert len(trials) == 2 * 2 * 20


def test_a_bad_folder_does_not_stop_the_check_of_the_next(wine, cli, tmp_path):
    assert "every accuracy is the same" in cli("verify", tmp_path, wine, status=2)


def test_a_folder_without_trials_is_verified_and_redrawn_from_its_summaries(wine, cli, contents):
    (wine / "trials.csv").unlink()
    (wine / "splits.csv").unlink()
    before = contents(wine)
    cli("verify", wine)
    cli("report", wine)
    assert contents(wine) == before
    ranking = pd.read_csv(wine / "ranking.csv")
    ranking.loc[0, "mean"] += 0.001
    ranking.to_csv(wine / "ranking.csv", index=False)
    assert "ranking.csv: dataset wine, method rbf" in cli("verify", wine, status=1)


def test_verify_finds_a_users_table_after_a_move_and_notices_a_change(cli, config, blobs, tmp_path):
    table = pd.DataFrame(blobs[0]).add_prefix("x").assign(y=blobs[1])
    table.to_csv("mine.csv", index=False)
    cli("run", config(dataset={"path": "mine.csv", "label": "y"}))
    cli("verify", shutil.copytree(OUT, "far/away/alone"))
    (tmp_path / "project").mkdir()
    for name in ("mine.csv", "results"):
        shutil.move(name, "project")
    cli("verify", "project" / OUT)
    table.assign(x0=table["x1"]).to_csv("project/mine.csv", index=False)
    assert "the data of mine" in cli("verify", "project" / OUT, status=1)


@pytest.mark.parametrize("command", ["verify", "report"])
@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("run.json", "{", "damaged"),
        ("run.json", '{"format_version": 1}', "damaged"),
        ("run.json", '{"format_version": 99}', "Upgrade"),
        ("trials.csv", "dataset,accuracy\nwine,high\n", "damaged"),
        ("pictures.npz", "not an archive", "damaged"),
    ],
)
def test_damaged_results_get_a_message(wine, cli, command, name, text, expected):
    (wine / name).write_text(text)
    message = cli(command, wine, status=2)
    assert expected in message
    assert name in message


def test_results_of_format_1_still_open(cli, tmp_path):
    """The folder was written by the first release. It is never to be regenerated."""
    folder = shutil.copytree(Path(__file__).parents[1] / "format-1", tmp_path / "old")
    cli("verify", folder)
    trials = (folder / "trials.csv").read_bytes()
    cli("report", folder)
    assert "LLGC(l0,K)" in (folder / "claims.md").read_text("utf-8")
    assert (folder / "trials.csv").read_bytes() == trials
    cli("verify", folder)


def test_results_of_format_2_still_open(cli, tmp_path):
    """With selections, a method's own scale, a share and noise. It is never to be regenerated."""
    folder = shutil.copytree(Path(__file__).parents[1] / "format-2", tmp_path / "old")
    assert "knn (oracle)" in cli("report", folder)
    cli("report", folder, "--out", tmp_path / "copy")
    for name in ("trials.csv", "splits.csv"):
        assert (tmp_path / "copy" / name).read_text() == (folder / name).read_text()
    cli("verify", folder)


def test_results_of_format_3_still_open(cli, tmp_path):
    """With links, roles, two noises and timings. It is never to be regenerated."""
    folder = shutil.copytree(Path(__file__).parents[1] / "format-3", tmp_path / "old")
    cli("verify", folder)
    assert "links (validation)" in cli("report", folder)
    cli("report", folder, "--out", tmp_path / "copy")
    for name in ("trials.csv", "splits.csv", "timings.csv"):
        assert (tmp_path / "copy" / name).read_text() == (folder / name).read_text()
    cli("verify", folder)
