"""Stored results of every format, whole or damaged, under `report` and `verify`."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from llgc_repro.methods import METHODS

OUT = Path("results/small")


@pytest.fixture(scope="module")
def finished(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("wine")
    return folder, cli("run", "wine", "--out", folder)


@pytest.fixture
def wine(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "moved")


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
