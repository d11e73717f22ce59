"""`label` and `suggest`, from the command line."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from llgc_repro import GraphClassifier

NAMES = np.array(["NA", "=cat", "Ünter"])
LABEL = ("label", "table.csv", "--label", "kind", "--out", "out.csv")


def read(path):
    """As a spreadsheet shows it, without the apostrophe that keeps `=cat` from being run."""
    return pd.read_csv(path, dtype=str, keep_default_na=False).replace("'=cat", "=cat")


@pytest.fixture
def table(blobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    features, classes = blobs
    frame = pd.DataFrame(features.round(3), columns=["a", "b", "c", "d"])
    frame.insert(0, "id", [f"{row:04}" for row in range(90)])
    frame["kind"] = np.where(np.arange(90) < 20, NAMES[classes], "")
    frame.to_csv("table.csv", index=False)
    return frame


def test_the_same_table_comes_back_with_every_row_labelled(table, blobs, cli):
    printed = cli(*LABEL)
    result = read("out.csv")
    pd.testing.assert_frame_equal(result.iloc[:, :-3], read("table.csv"))
    assert result["predicted"].tolist() == NAMES[blobs[1]].tolist()
    assert result["confidence"].astype(float).between(0.5, 1).all()
    assert int(re.search(r"Expected accuracy on the unlabelled rows: (\d+)%", printed)[1]) > 85
    assert "no better than guessing" not in printed
    assert len(printed.splitlines()) <= 24
    assert "look wrong" not in printed


def test_it_agrees_with_the_estimator(table, cli):
    cli(*LABEL, "--method", "{graph: knn, k: 40, propagation: poisson}")
    model = GraphClassifier(
        graph="knn", graph_params={"k": 40}, propagation="poisson", unlabelled=""
    )
    model.fit(table[list("abcd")], table["kind"])
    confidence = pd.read_csv("out.csv")["confidence"]
    np.testing.assert_allclose(
        confidence[20:], model.label_distributions_.max(axis=1)[20:], atol=1e-4
    )


def test_a_messy_spreadsheet_gives_the_clean_result(table, cli):
    cli(*LABEL)
    rows = table.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False).splitlines()
    messy = ["Survey 2026;;;;;", ";;;;;", *rows[:30], "", *rows[30:], ";;;;;"]
    Path("messy.csv").write_bytes("\r\n".join(messy).encode("utf-16"))
    cli("label", "messy.csv", "--label", "kind")
    np.testing.assert_array_equal(
        read("messy-labelled.csv").iloc[:, -3:], read("out.csv").iloc[:, -3:]
    )


def test_a_wrong_label_is_pointed_out_and_kept(table, cli):
    table.loc[3, "kind"] = "Ünter"
    table.to_csv("table.csv", index=False)
    printed = cli(*LABEL)
    assert "look wrong (1)" in printed
    assert printed.split("look wrong")[1].splitlines()[2].split()[:4] == [
        "row",
        "5",
        "Ünter",
        "NA",
    ]
    assert read("out.csv").loc[3, ["kind", "predicted"]].tolist() == ["Ünter", "Ünter"]


def test_unreached_rows_are_flagged_and_counted(cli, tmp_path):
    (tmp_path / "far.csv").write_text("x,y\n0,a\n1,b\n100,\n101,?\n")
    printed = cli("label", tmp_path / "far.csv", "--label", "y")
    result = pd.read_csv(tmp_path / "far-labelled.csv")
    assert result["predicted"].tolist() == ["a", "b", "b", "b"]
    assert result["unreached"].tolist() == [False, False, True, True]
    assert "2 rows are connected to no label" in printed
    assert "cannot be estimated" in printed


def test_a_workbook_holds_no_formula_and_a_picture_is_drawn(table, cli):
    for _ in range(2):  # its own earlier files may be replaced
        cli(*LABEL[:-1], "out.xlsx", "--plot", "out.png")
    cells = [cell for row in openpyxl.load_workbook("out.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=cat"} == {"s"}
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("target", ["table.csv", "link.csv", "notes.csv"])
def test_the_input_and_other_files_are_replaced_only_with_force(table, cli, target):
    Path("link.csv").symlink_to("table.csv")
    Path("notes.csv").write_text("a,b\n1,2\n")
    before = Path(target).read_bytes()
    assert "--force" in cli(*LABEL[:-1], target, status=2)
    assert Path(target).read_bytes() == before
    cli(*LABEL[:-1], target, "--force")
    assert "predicted" in read(target)


def test_labels_typed_into_an_earlier_result_are_not_lost(table, cli):
    cli(*LABEL)
    edited = read("out.csv")
    edited.loc[50, "kind"] = "Ünter"
    edited.to_csv("out.csv", index=False)
    assert "not as this program left it" in cli(*LABEL, status=2)
    assert "4 feature columns, 21 labels" in cli(
        "label", "out.csv", "--label", "kind", "--out", "next.csv"
    )
    assert list(read("next.csv")) == list(edited)
    edited.drop(columns="confidence").to_csv("trimmed.csv", index=False)
    assert "predicted (an earlier result)" in cli("label", "trimmed.csv", "--label", "kind")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("label", "table.csv", "--label", "kinds"), "Did you mean 'kind'?"),
        (("label", "absent.csv", "--label", "kind"), "absent.csv"),
        ((*LABEL, "--unlabelled", "NA", "--unlabelled", "=cat"), "only the class 'Ünter'"),
        ((*LABEL, "--method", "knnn"), "Did you mean 'knn'?"),
        ((*LABEL, "--plot", "out.doc"), ".png"),
        ((*LABEL, "--plot", "absent/out.png"), "does not exist"),
        ((*LABEL, "--find", "Unter"), "Did you mean 'Ünter'?"),
        (("label", "table.csv"), "--label"),
        (("label", "-", "--ask", 3), "needs the terminal"),
        (("label", "table.csv", "--ask", 3), "'kind' is mostly blank"),
        (("label", "table.csv", "--ask", 3, "--label", "kinds"), "Did you mean 'kind'?"),
        (("suggest", "table.csv", "--label", "kind", "--find", "Unter"), "Did you mean 'Ünter'?"),
        (("suggest", "table.csv", "--label", "kind", "--out", "table.csv"), "is an input"),
        (("suggest", "table.csv", "--label", "kind", "--out", "rows.doc"), ".xlsx"),
        (("suggest", "table.csv"), "'kind' is mostly blank"),
        ((*LABEL, "--method", "{classifier: 'sklearn.svm:SVC', C: -1}"), "from SVC"),
        (("suggest", "table.csv", "--label", "kind", "-n", 71), "only 70 rows"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(table, cli, arguments, message):
    assert message in cli(*arguments, status=2)
    assert [path.name for path in Path().iterdir()] == ["table.csv"]


@pytest.mark.parametrize(("option", "first_free"), [("--drop", 0), ("--label", 20)])
def test_suggest_lists_unlabelled_rows_by_their_numbers(table, blobs, option, first_free):
    command = [
        sys.executable,
        "-m",
        "llgc_repro",
        "suggest",
        "table.csv",
        option,
        "kind",
        "-n",
        "6",
    ]
    listed = pd.read_csv(io.BytesIO(subprocess.check_output(command)))
    assert (listed["row"] == listed["id"] + 2).all()
    assert listed["id"].nunique() == 6
    assert listed["id"].min() >= first_free
    assert set(blobs[1][listed["id"]]) == {0, 1, 2}


def test_suggest_gives_the_line_too_where_it_is_not_the_row(table, cli):
    table["remark"] = "one\ntwo"
    table.to_csv("table.csv", index=False)
    printed = cli("suggest", "table.csv", "--label", "kind", "--drop", "remark", "-n", 4)
    listed = pd.read_csv(io.StringIO(printed[printed.index("row,line") :]))
    assert (listed["row"] == listed["id"] + 2).all()
    assert (listed["line"] == 2 * listed["id"] + 2).all()


def test_it_works_in_a_pipe_with_no_home(table, blobs):
    script = (
        "import pathlib\n"
        "def homeless(): raise RuntimeError('Could not determine home directory.')\n"
        "pathlib.Path.home = homeless\n"
        "from llgc_repro.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "label", "-", "--label", "kind"]
    options = {
        "input": Path("table.csv").read_bytes(),
        "env": {key: value for key, value in os.environ.items() if key != "XDG_CACHE_HOME"},
        "capture_output": True,
        "check": True,
    }
    done = subprocess.run(command, **options)
    assert read(io.BytesIO(done.stdout))["predicted"].tolist() == NAMES[blobs[1]].tolist()
    assert b"Expected accuracy" in done.stderr
    subprocess.run([*command, "--out", "out.csv"], **options)
    assert Path("out.csv").read_bytes() == done.stdout


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_explain_names_the_runner_up_and_a_labelled_row_of_the_class(table, cli, method):
    cli(*LABEL, "--explain", "--method", method)
    result = read("out.csv")
    given, guessed = result[:20], result[20:]
    assert set(given[["runner_up", "runner_up_confidence", "nearest_label"]].stack()) == {""}
    assert (guessed["runner_up"] != guessed["predicted"]).all()
    both = guessed[["confidence", "runner_up_confidence"]].astype(float)
    assert (both.diff(axis=1).iloc[:, 1] <= 0).all() and (both.sum(axis=1) < 1.001).all()
    weightiest = result["kind"][guessed["nearest_label"].astype(int) - 2]
    assert weightiest.tolist() == guessed["predicted"].tolist()
    cli("label", "out.csv", "--label", "kind")
    assert list(read("out-labelled.csv")) == list(result)[:-3]


def test_whoever_typed_over_a_guess_is_told_where_a_correction_belongs(table, cli):
    cli(*LABEL)
    read("out.csv").assign(predicted="Ünter").to_csv("out.csv", index=False)
    assert "belong in 'kind'" in cli(*LABEL, status=2)
    for command in [("out.csv",), ("table.csv", "--from", "out.csv")]:
        assert "belongs in 'kind'" in cli("label", *command, "--label", "kind")


def test_a_method_may_be_any_entry_that_run_takes(table, cli, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("my_walk.py").write_text(
        "def graph(features, power=1):\n    return (features @ features.T) ** power\n"
        "def walk(weights, labels, time):\n    return time * weights @ labels\n"
    )
    cli(*LABEL, "--method", "{graph: 'my_walk:graph', propagation: 'my_walk:walk', time: 3}")
    assert set(read("out.csv")["predicted"]) == set(NAMES)


def test_use_names_the_only_features(table, cli):
    assert "2 feature columns" in cli(*LABEL, "--use", "a", "--use", "B")


def test_links_alone_label_a_table(table, blobs, cli):
    table[["id", "kind"]].to_csv("table.csv", index=False)
    links = {"from": table["id"][3:].to_numpy(), "to": table["id"][:-3].to_numpy()}
    pd.DataFrame(links).to_csv("links.csv", index=False)
    assert "87 links" in cli(*LABEL, "--links", "links.csv")
    assert read("out.csv")["predicted"].tolist() == NAMES[blobs[1]].tolist()
    assert "is an input" in cli(*LABEL[:-1], "links.csv", "--links", "links.csv", status=2)


def test_a_method_that_cannot_use_the_links_says_so(table, cli):
    table[["id"]][3:].assign(to=table["id"][:-3].to_numpy()).to_csv("links.csv", index=False)
    for method, says_so in {"knn": True, "auto": False, "{graph: links}": False}.items():
        printed = cli(*LABEL, "--links", "links.csv", "--method", method)
        assert ("does not use the links" in printed) == says_so
