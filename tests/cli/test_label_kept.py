"""The file of answers, over several commands and as the table changes."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from llgc_repro.cli import app

NAMES = np.array(["ash", "elm", "oak"])


@pytest.fixture
def trees(blobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(blobs[0].round(3), columns=[*"abcd"]).assign(id=np.arange(90) + 700)
    frame.to_csv("trees.csv", index=False)
    return frame


def ask(*arguments, lines=("ash", "elm", "oak", "ash")):
    typed = "".join(f"{line}\n" for line in lines)
    result = CliRunner().invoke(app, ["label", *arguments, "--ask", str(len(lines))], typed)
    assert result.exit_code == 0, result.output
    return result.output


def given(path="trees-labelled.csv"):
    return pd.read_csv(path, index_col="id")["label"].dropna().to_dict()


def filled(cli, name):
    cli("suggest", "trees.csv", "-n", 6, "--out", name)
    sheet = pd.read_csv(name)
    sheet["label"] = NAMES[(sheet["id"] - 700) % 3]
    sheet.to_csv(name, index=False)
    return sheet


def test_a_deleted_records_label_is_reported_and_waits_for_it(trees, cli):
    ask("trees.csv")
    before = given()
    gone = min(before)
    trees[trees["id"] != gone].to_csv("trees.csv", index=False)
    assert f"(id {gone}) of trees-answers.csv" in ask("trees.csv", lines=["oak"])
    assert len(given()) == 4 and gone not in given()
    trees.assign(a=trees["a"] * 100).sort_values("b").to_csv("trees.csv", index=False)
    cli("label", "trees.csv")
    assert len(given()) == 5 and before.items() <= given().items()


def test_a_label_does_not_wait_for_a_number_that_has_passed_on(trees, cli):
    ask("trees.csv")
    trees = trees[trees["id"] != min(given())].assign(id=range(700, 789))
    trees.to_csv("trees.csv", index=False)
    ask("trees.csv", lines=["oak"])
    before = given()
    grown = pd.concat([trees, trees[:1].assign(id=789, b=0)])
    grown.assign(a=grown["a"] * 100).to_csv("trees.csv", index=False)
    cli("label", "trees.csv")
    assert given() == before and len(before) == 4


def test_it_asks_when_most_answered_rows_have_changed(trees, cli):
    ask("trees.csv")
    before = given()
    (trees + 0.5).assign(id=trees["id"]).to_csv("trees.csv", index=False)
    assert "4 of its 4 labels" in cli("label", "trees.csv", status=2)
    assert "to learn from" in cli("label", "trees.csv", "--from", "trees-answers.csv")
    assert "label" not in pd.read_csv("trees-labelled.csv")
    cli("label", "trees.csv", "--match", "id")
    cli("label", "trees.csv")
    assert given() == before


def test_each_sheet_and_file_has_its_own_answers(trees, cli):
    with pd.ExcelWriter("trees.xlsx") as book:
        for month in ("Jan", "Feb"):
            trees.to_excel(book, sheet_name=month, index=False)
    ask("trees.xlsx", "--sheet", "Jan", "--out", "jan.csv")
    printed = ask("trees.xlsx", "--sheet", "Feb", "--out", "feb.csv", lines=["x", "y"])
    assert "4 answers in trees-answers.csv for another file or sheet" in printed
    assert sorted(given("feb.csv").values()) == ["x", "y"]
    assert "Took 4 labels" in cli("label", "trees.xlsx", "--sheet", "Jan")
    assert "--label" in cli("label", "trees.csv", status=2)


def test_answers_follow_a_table_that_is_saved_as_a_workbook(trees, cli):
    trees.loc[3, "a"] = np.nan  # so that the labels are not the only column with gaps
    trees.to_csv("trees.csv", index=False)
    ask("trees.csv", "--label", "species")
    trees.to_excel("trees.xlsx", index=False)
    assert "name it in --from" in cli("label", "trees.xlsx", status=2)
    cli("label", "trees.xlsx", "--from", "trees-answers.csv")
    assert "Took 4 labels" in cli("label", "trees.xlsx")


def test_an_output_that_was_corrected_and_taken_back_is_ours_again(trees, cli):
    ask("trees.csv")
    output = pd.read_csv("trees-labelled.csv")
    output.loc[output["label"].isna().idxmax(), "label"] = "oak"
    output.to_csv("trees-labelled.csv", index=False)
    cli("label", "trees.csv", "--from", "trees-labelled.csv", "--force")
    cli("label", "trees.csv")
    assert len(given()) == 5


def test_a_column_that_only_one_sheet_has_is_not_taken_for_its_labels(trees, cli):
    with pd.ExcelWriter("trees.xlsx") as book:
        trees.to_excel(book, sheet_name="Jan", index=False)
        trees.drop(columns="d").to_excel(book, sheet_name="Feb", index=False)
    ask("trees.xlsx", "--sheet", "Jan", "--label", "species")
    ask("trees.xlsx", "--sheet", "Feb", "--label", "health", lines=["x", "y"])
    assert "Took 4 labels of 3 classes" in cli("label", "trees.xlsx", "--sheet", "Jan")


def test_a_sheet_need_be_given_only_once(trees, cli):
    first = filled(cli, "one.csv")
    cli("label", "trees.csv", "--from", "one.csv")
    Path("one.csv").unlink()
    second = filled(cli, "one.csv")
    assert (
        "one.csv"
        not in cli("suggest", "trees.csv", "--from", "one.csv", "--out", "x.csv").split("run:")[1]
    )
    cli("label", "trees.csv")
    assert given() == pd.concat([first, second]).set_index("id")["label"].to_dict()
    assert len(given()) == 12


def test_a_corrected_sheet_replaces_and_takes_back_its_own_labels(trees, cli):
    sheet = filled(cli, "todo.csv")
    cli("label", "trees.csv", "--from", "todo.csv")
    sheet.loc[[0, 1], "label"] = "pine", None
    sheet.to_csv("todo.csv", index=False)
    assert "corrects the kept label" in cli("label", "trees.csv", "--from", "todo.csv")
    cli("label", "trees.csv")
    assert given() == sheet.set_index("id")["label"].dropna().to_dict()


def test_two_people_may_each_fill_half_of_a_sheet(trees, cli):
    sheet = filled(cli, "todo.csv")
    for person, rows in {"ann": slice(4), "bo": slice(4, 6)}.items():
        Path(person).mkdir()
        sheet.assign(label=sheet["label"][rows]).to_csv(f"{person}/todo.csv", index=False)
        cli("label", "trees.csv", "--from", f"{person}/todo.csv")
    assert len(given()) == 6


def test_a_file_never_overwrites_a_typed_answer(trees, cli):
    ask("trees.csv")
    before = given()
    pd.DataFrame({"id": [*before, 5], "label": "pine"}).to_csv("list.csv", index=False)
    printed = cli("label", "trees.csv", "--from", "list.csv")
    assert "already had another label" in printed and "(id 5) of list.csv" in printed
    assert given() == before


def test_answers_may_be_corrected_in_a_spreadsheet(trees, cli):
    ask("trees.csv")
    answers = pd.read_csv("trees-answers.csv").round().assign(why="asked Ann")
    answers.loc[0, "label"] = "pine"
    answers[::-1].to_csv("trees-answers.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    ask("trees.csv", lines=["oak"])
    assert answers.set_index("id")["label"].to_dict().items() <= given().items()
    assert pd.read_csv("trees-answers.csv")["why"].count() == 4


def test_a_row_added_during_the_sitting_is_not_lost(trees, cli, monkeypatch):
    classes = iter(NAMES)

    def answer(prompt):
        trees.iloc[[*range(90), 0]].assign(id=range(700, 791)).to_csv("trees.csv", index=False)
        return next(classes)

    monkeypatch.setattr("builtins.input", answer)
    command = "label", "trees.csv", "--out", "trees.csv", "--force"
    cli(*command, "--ask", 3, status=2)
    cli(*command)
    assert len(pd.read_csv("trees.csv")) == 91 and len(given("trees.csv")) == 3


@pytest.mark.parametrize("version", ["0.2", "0.3"])
@pytest.mark.parametrize("name", ["named", "plain"])
@pytest.mark.parametrize("ending", ["answers.csv", "sheet.csv", "sheet.xlsx"])
def test_what_each_version_saved_still_opens(version, name, ending, cli, tmp_path, monkeypatch):
    """The files were written by those versions, 0.2 at commit 4fea253. Never regenerate them."""
    monkeypatch.chdir(tmp_path)
    saved, path = Path(__file__).with_name(f"saved-{version}"), f"{name}-{ending}"
    shutil.copy(saved / path, path)
    table = pd.read_csv(saved / f"{name}.csv", dtype=str)
    table[::-1].to_csv(f"{name}.csv", index=False)
    rows = pd.read_excel(path, engine="openpyxl") if ending.endswith("x") else pd.read_csv(path)
    cli("label", f"{name}.csv", *(["--from", path] if "sheet" in ending else []))
    labels = pd.read_csv(f"{name}-labelled.csv")["kind"][::-1].set_axis(table.index + 2)
    assert labels.dropna().to_dict() == rows.set_index("suggested_row")["kind"].dropna().to_dict()
    assert Path(path).read_bytes() == (saved / path).read_bytes()
