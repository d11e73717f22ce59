"""`report` with several folders, some of the methods, or a highlight."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from llgc_repro.experiment.results import read_record
from llgc_repro.report.curves import AccuracyFigure

OUT = Path("both")


@pytest.fixture
def run(cli, config, monkeypatch):
    """Run a small config into a folder. No curves are drawn, as they take most of the time."""
    monkeypatch.setattr(AccuracyFigure, "draw", lambda self, datasets, *paths: paths[0].touch())

    def into(folder, **changes):
        cli("run", config(**changes), "--out", folder)
        return Path(folder)

    return into


def methods_in(path):
    rows = [line for line in path.read_text("utf-8").splitlines() if line.startswith("| ")]
    return {row.split("|")[1].strip(" *") for row in rows[1:]}


def test_merged_folders_are_the_run_of_all_their_methods(run, cli, contents):
    datasets, tuned = ["iris", "wine"], {"graph": "knn", "k": [3, 9], "select": "oracle"}
    first = run("a", dataset=datasets, methods=["rbf", "l1", "1nn"])
    second = run("b", dataset=datasets[::-1], methods=["1nn", "l0", "l0-kmeans", tuned])
    whole = run("c", dataset=datasets, methods=["rbf", "l1", "1nn", "l0", "l0-kmeans", tuned])
    before = contents(first), contents(second)
    cli("report", first, second, "--out", OUT)
    assert (contents(first), contents(second)) == before
    merged, expected = contents(OUT), contents(whole)
    for name in ("ranking.md", "comparisons.md", "claims.csv", "wilcoxon.csv", "graphs.png"):
        assert merged[name] == expected[name], name
    cli("verify", OUT)
    cli("report", OUT)
    assert contents(OUT) == merged


@pytest.mark.parametrize("keep_splits", [True, False])
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"seed": 1}, "only one has `seed: 0`"),
        ({"repeats": 4}, "only one has 4 repeats"),
        ({"label_counts": [5]}, "only one has the label count 10"),
        ({"sampling": "random"}, "stratified sampling"),
        ({"label_noise": 0.2}, "label_noise"),
        ({"dataset": "wine"}, "the data set iris"),
        ({"methods": [{"name": "1nn", "graph": "knn"}]}, "'1nn' is in both"),
        ({"scale": "zscore"}, "with other settings (scale"),
    ],
)
def test_folders_that_differ_are_refused_with_the_cause(run, cli, changes, cause, keep_splits):
    first, second = run("a", methods=["1nn"]), run("b", **({"methods": ["1nn"]} | changes))
    if not keep_splits:
        (second / "splits.csv").unlink()
    assert cause in cli("report", first, second, "--out", OUT, status=2)
    assert not OUT.exists()


@pytest.mark.parametrize("change", ["a column that only auto uses", "a gap", "a link"])
def test_runs_on_other_data_are_refused_though_their_matrix_is_the_same(run, cli, change):
    rows = np.arange(400)
    table = pd.DataFrame({"x": rows % 7 + 0.5, "y": np.cos(rows), "class": rows % 2})
    table["shop"] = [f"s{row % 90}" for row in rows]
    links = pd.DataFrame({"source": rows[:-2], "target": rows[:-2] + 1})
    for folder in ("a", "b"):
        table.to_csv("mine.csv", index=False)
        links.to_csv("links.csv", index=False)
        run(folder, dataset={"path": "mine.csv", "links": "links.csv"}, methods=["1nn"])
        if change == "a link":
            links.loc[0, "target"] = 7
        elif change == "a gap":
            table.loc[3, "x"] = np.nan  # it was the median
        else:
            table["shop"] = [f"s{row % 91}" for row in rows]
    assert len({read_record(Path(folder)).datasets[0].checksum for folder in "ab"}) == 1
    assert "mine is other data" in cli("report", "a", "b", "--out", OUT, status=2)
    assert "the data of mine" in cli("verify", "a", status=1)
    cli("verify", "b")


def test_results_of_an_earlier_format_merge_with_new_ones(run, cli):
    old = shutil.copytree(Path(__file__).parents[1] / "format-2", Path("old"))
    new = run("new", methods=["1nn"], label_counts=[5, "6%"], repeats=2, label_noise=0.2)
    cli("report", old, new, "--out", OUT)
    assert set(pd.read_csv(OUT / "timings.csv")["method"]) <= {"1nn"}
    cli("verify", OUT)


def test_a_method_whose_code_changed_is_refused(run, cli):
    first = run("a", methods=["1nn"])
    second = shutil.copytree(first, Path("b"))
    trials = pd.read_csv(second / "trials.csv")
    trials.assign(accuracy=trials["accuracy"] / 2).to_csv(second / "trials.csv", index=False)
    assert "other accuracies" in cli("report", first, second, "--out", OUT, status=2)


def test_splits_from_a_file_and_another_scale_can_be_merged(run, cli):
    first = run("a", methods=["1nn"])
    second = run("b", methods=["knn"], splits="a/splits.csv", seed=7, scale="zscore")
    assert "knn, zscore" in cli("report", first, second, "--out", OUT)
    cli("verify", OUT)


def test_methods_are_picked_by_name_title_or_kind(run, cli, contents):
    folder = run("a", methods=["l0-kmeans", "1nn", "majority", {"graph": "knn", "k": [3, 5]}])
    expected = {"LLGC(l0,K)", "1nn", "knn[k=3]", "knn[k=5]"}
    cli("report", folder, "--methods", "LLGC(l0,K), 1NN,knn", "--out", OUT)
    assert methods_in(OUT / "ranking.md") == expected
    cli("verify", OUT)

    before = contents(folder)
    cli("report", folder, "--methods", "l0-kmeans", "1nn", "--methods", "knn")
    assert methods_in(folder / "accuracy.md") == expected
    assert all(contents(folder)[name] == before[name] for name in before if name.endswith(".csv"))
    cli("report", folder)
    assert contents(folder) == before


def test_the_paired_table_is_against_the_highlight(run, cli):
    datasets = ["iris", "wine", "ecoli", "sonar"]
    folder = run("a", dataset=datasets, methods=["1nn", "majority", "kmeans-vote"])
    cli("report", folder, "--highlight", "majority")
    assert "that majority gains" in (folder / "comparisons.tex").read_text("utf-8")
    assert methods_in(folder / "comparisons.md") == {"1nn", "kmeans-vote"}
    assert r"\textbf{majority}" in (folder / "ranking.tex").read_text("utf-8")
    means = pd.read_csv(folder / "ranking.csv").pivot_table("mean", "dataset", "method")
    tests = pd.read_csv(folder / "wilcoxon.csv")
    expected = [stats.wilcoxon(means["majority"], means[rival]).pvalue for rival in tests["rival"]]
    assert np.allclose(tests["p"], expected)
    assert tests["p_holm"].min() == pytest.approx(2 * min(expected))
    cli("verify", folder)

    # Without trials, the stored pairs are turned round.
    table = (folder / "comparisons.md").read_bytes()
    cli("report", folder, "--highlight", "")
    assert (folder / "comparisons.md").read_bytes() != table
    (folder / "trials.csv").unlink()
    cli("report", folder, "--highlight", "majority")
    assert (folder / "comparisons.md").read_bytes() == table


def test_a_sweep_without_trials_cannot_highlight_a_curve_that_it_did_not_keep(run, cli):
    folder = run("a", methods=[{"graph": "knn", "k": list(range(1, 102))}], label_counts=5)
    (folder / "trials.csv").unlink()
    assert "has no trials.csv" in cli("report", folder, "--highlight", "knn[k=2]", status=2)
    cli("report", folder, "--highlight", "knn[k=1]")


@pytest.mark.parametrize("option", ["--methods", "--highlight"])
def test_a_method_that_failed_cannot_be_chosen(run, cli, config, option):
    cli("run", config(methods=["1nn", {"name": "dead", "graph": "rbf", "sigma": 1e-9}]), status=1)
    assert "'dead' failed" in cli("report", "results/small", option, "dead", status=2)


def test_summaries_that_lost_a_row_are_refused_where_there_are_no_trials(run, cli):
    folder = run("a", methods=["rbf", "l1", "l0", "l0-kmeans"])
    (folder / "trials.csv").unlink()
    for name in ("accuracy.csv", "ranking.csv", "timing.csv", "claims.csv", "readings.csv"):
        lines = (folder / name).read_bytes().splitlines(keepends=True)
        (folder / name).write_bytes(b"".join(lines[:-1]))
        assert f"{name} is damaged" in cli("report", folder, "--force", status=2)
        (folder / name).write_bytes(b"".join(lines))


def test_a_summary_that_was_saved_again_takes_force_where_there_are_no_trials(run, cli):
    folder = run("a", methods=["1nn", "knn"])
    (folder / "trials.csv").unlink()
    before = (folder / "ranking.csv").read_bytes()
    pd.read_csv(folder / "ranking.csv").to_csv(folder / "ranking.csv", index=False, quoting=1)
    assert "add --force" in cli("report", folder, status=2)
    cli("report", folder, "--force")
    assert (folder / "ranking.csv").read_bytes() == before


def test_mistakes_get_a_message_and_lose_nothing(run, cli, contents):
    first = run("a", methods=["1nn", {"graph": "knn", "k": [3, 5]}])
    second = run("b", methods=["majority"])
    before = contents(first), contents(second)
    for arguments, message in [
        ([second], "--out"),
        (["--methods", "1n"], "Did you mean '1nn'?"),
        (["--highlight", "knn"], "fits knn[k=3], knn[k=5]"),
        (["--methods", "knn", "--highlight", "1nn"], "not among --methods"),
        (["--out", second], "lacks majority"),
        (["--out", first, "--methods", "1nn"], "would be lost"),
    ]:
        assert message in cli("report", first, *arguments, status=2)
    assert (contents(first), contents(second)) == before
    (first / "trials.csv").unlink()
    assert "has no trials.csv" in cli("report", first, second, "--out", OUT, status=2)
