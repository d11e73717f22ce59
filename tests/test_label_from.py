"""`suggest --out` and `label --from`: labels that are in another file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

NAMES = np.array(["ash", "elm", "oak"])


def month(seed, rows=120):
    random = np.random.default_rng(seed)
    classes = random.integers(3, size=rows)
    frame = pd.DataFrame(7 * np.eye(3)[classes] + random.normal(size=(rows, 3)), columns=[*"abc"])
    frame.insert(0, "entry", np.arange(1, rows + 1))
    frame["site"] = random.choice(["North", "South"], rows)
    frame["seen"] = pd.Timestamp(2024, seed + 1, 1) + pd.to_timedelta(np.arange(rows) % 28, "D")
    return frame, NAMES[classes]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def filled(cli):
    """The rows that `suggest` handed out, with their classes typed in, and the whole truth."""
    frame, truth = month(0)
    frame.to_csv("trees.csv", index=False)
    assert "label trees.csv --from todo.csv" in cli("suggest", "trees.csv", "--out", "todo.csv")
    todo = pd.read_csv("todo.csv", parse_dates=["seen"])
    assert len(todo) == 10 and todo["label"].isna().all()
    return todo.assign(label=truth[todo["suggested_row"] - 2]), truth


@pytest.fixture
def january(cli):
    frame, truth = month(0)
    frame.assign(kind=np.where(np.arange(120) < 15, truth, "")).to_csv("jan.csv", index=False)
    return frame


SAVINGS = {
    "as it was": lambda todo: todo.to_csv("todo.csv", index=False),
    "sorted, rounded and in German": lambda todo: (
        todo.sort_values("b")
        .round(dict.fromkeys("abc", 1))
        .to_csv(
            "todo.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y", encoding="utf-16"
        )
    ),
    "moved, renamed and with notes": lambda todo: (
        todo.assign(notes="checked")
        .iloc[::-1, ::-1]
        .rename(columns=str.title)
        .to_csv("todo.csv", index=False)
    ),
    "without the numbers": lambda todo: todo.drop(columns="suggested_row").to_csv(
        "todo.csv", index=False, float_format="%.12g"
    ),
    "only the numbers": lambda todo: todo[["suggested_row", "label"]].to_csv(
        "todo.csv", index=False
    ),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_filled_in_rows_go_back_to_their_places(filled, saving, cli):
    todo, truth = filled
    SAVINGS[saving](todo)
    before = Path("trees.csv").read_bytes()
    printed = cli("label", "trees.csv", "--from", "todo.csv", "--label", "label")
    result = pd.read_csv("trees-labelled.csv")
    assert "10 labels of 3 classes from todo.csv, for rows of this table" in printed
    assert result.iloc[:, -4].dropna().to_dict() == {row: truth[row] for row in todo["entry"] - 1}
    assert (result["predicted"] == truth).mean() > 0.8
    assert Path("trees.csv").read_bytes() == before


def test_they_are_found_though_the_table_was_sorted_meanwhile(filled, cli):
    todo, truth = filled
    todo.to_excel("todo.xlsx", index=False)
    month(0)[0].sort_values("a").to_csv("trees.csv", index=False)
    cli("label", "trees.csv", "--from", "todo.xlsx")
    given = pd.read_csv("trees-labelled.csv").dropna(subset="label")
    assert sorted(given["entry"]) == sorted(todo["entry"])
    assert given["label"].tolist() == truth[given["entry"] - 1].tolist()


def test_their_numbers_are_not_trusted_in_another_table(filled, cli):
    filled[0].to_csv("todo.csv", index=False)
    frame, truth = month(1)
    frame.to_csv("feb.csv", index=False)
    assert "to learn from" in cli("label", "feb.csv", "--from", "todo.csv")
    result = pd.read_csv("feb-labelled.csv")
    assert "label" not in result
    assert (result["predicted"] == truth).mean() > 0.8


def test_a_second_round_keeps_the_first_and_asks_about_other_rows(filled, cli):
    todo, _ = filled
    todo.to_csv("todo.csv", index=False)
    assert "Choose another name" in cli("suggest", "trees.csv", "--out", "todo.csv", status=2)
    cli("suggest", "trees.csv", "--from", "todo.csv", "--out", "more.xlsx", "-n", 110)
    assert sorted([*todo["entry"], *pd.read_excel("more.xlsx", engine="openpyxl")["entry"]]) == [
        *range(1, 121)
    ]


def test_a_label_in_the_table_is_kept_and_spellings_are_one_class(january, cli):
    first = january.assign(Kind=np.char.upper(month(0)[1]))[14:20]
    first.loc[14, "Kind"] = "pine"
    first.to_csv("more.csv", index=False)
    printed = cli("label", "jan.csv", "--label", "kind", "--from", "more.csv")
    assert "already had another label: row 2" in printed
    assert pd.read_csv("jan-labelled.csv")["kind"][:20].tolist() == month(0)[1][:20].tolist()


@pytest.mark.parametrize("rows", [1, 120])
def test_next_month_is_labelled_from_what_people_gave_last_month(january, cli, rows):
    cli("label", "jan.csv", "--label", "kind")
    earlier = pd.read_csv("jan-labelled.csv").assign(predicted="wrong")
    earlier.to_csv("jan-labelled.csv", index=False, sep=";", decimal=",")
    frame, truth = month(1, rows)
    frame.iloc[:, ::-1].rename(columns=str.upper).to_csv("feb.csv", index=False)
    printed = cli("label", "feb.csv", "--label", "kind", "--from", "jan-labelled.csv", "--explain")
    result = pd.read_csv("feb-labelled.csv")
    assert "Took 15 labels" in printed and "ENTRY (an ID)" in printed
    assert "unlike" not in printed
    assert (result["predicted"] == truth).mean() > 0.8
    assert result["nearest_label"].str.fullmatch(r"row \d+ of jan-labelled.csv").all()


def test_a_look_alike_next_month_is_not_taken_for_the_same_record(cli):
    random = np.random.default_rng(0)
    old, new = (pd.DataFrame(random.choice([*"xyz"], (90, 3)), columns=[*"abc"]) for _ in range(2))
    old.assign(label=old["a"]).to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)
    cli("label", "new.csv", "--from", "old.csv")
    assert "label" not in pd.read_csv("new-labelled.csv")


@pytest.mark.parametrize("change", [{"b": lambda frame: frame["b"] * 100}, {"site": "West"}])
def test_it_says_when_the_new_rows_are_unlike_the_old(january, cli, change):
    month(1)[0].assign(**change).to_csv("feb.csv", index=False)
    printed = cli("label", "feb.csv", "--label", "kind", "--from", "jan.csv")
    assert "unlike those of jan.csv" in printed
    assert f"differ most in {next(iter(change))}." in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--from", "jan.csv"), "which column of jan.csv"),
        (("--from", "jan.csv", "--label", "knid"), "Did you mean 'kind'"),
        (("--from", "jan-labelled.csv", "--label", "predicted"), "guesses of an earlier run"),
        (("--from", "narrow.csv", "--label", "kind"), "narrow.csv has no column 'b'"),
        (("--from", "blank.csv", "--label", "kind"), "blank.csv: column 'kind' has no labels"),
        (("--from", "absent.csv"), "absent.csv"),
        (("--from", "jan.csv", "--label", "kind", "--out", "jan.csv"), "is an input"),
    ],
)
def test_a_mistake_is_named(january, cli, arguments, message):
    labelled = pd.read_csv("jan.csv")
    labelled.assign(predicted="ash", confidence=1, unreached=False).to_csv("jan-labelled.csv")
    labelled.drop(columns="b").to_csv("narrow.csv", index=False)
    labelled.assign(kind="").to_csv("blank.csv", index=False)
    month(1)[0].to_csv("feb.csv", index=False)
    assert message in cli("label", "feb.csv", *arguments, status=2)
    assert not Path("feb-labelled.csv").exists()


def test_a_slip_in_the_other_file_is_placed_there(january, cli):
    labelled = pd.read_csv("jan.csv", dtype=str)
    labelled.loc[5, "b"] = "about 3"
    labelled.to_csv("jan.csv", index=False)
    month(1)[0].to_csv("feb.csv", index=False)
    printed = cli("label", "feb.csv", "--label", "kind", "--keep", "kind", "--from", "jan.csv")
    assert "'about 3' on row 7 of jan.csv" in printed
