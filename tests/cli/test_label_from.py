"""`suggest --out` and `label --from`: labels that are in another file."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from llgc_repro.columns.images import ImageModel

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
    assert (result["predicted"] == truth).mean() > 0.9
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
    alike = filled[0].iloc[0]  # by chance, the row in that place resembles it
    frame.loc[alike["suggested_row"] - 2, [*"abc"]] = alike[[*"abc"]].to_numpy(float) + 0.1
    frame.to_csv("feb.csv", index=False)
    assert "to learn from" in cli("label", "feb.csv", "--from", "todo.csv")
    result = pd.read_csv("feb-labelled.csv")
    assert "label" not in result
    assert (result["predicted"] == truth).mean() > 0.9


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
    assert (result["predicted"] == truth).mean() > 0.9
    assert result["nearest_label"].str.fullmatch(r"row \d+ of jan-labelled.csv").all()


def test_a_look_alike_next_month_is_not_taken_for_the_same_record(cli):
    random = np.random.default_rng(0)
    old, new = (pd.DataFrame(random.choice([*"xyz"], (90, 3)), columns=[*"abc"]) for _ in range(2))
    old.assign(label=old["a"]).to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)
    cli("label", "new.csv", "--from", "old.csv")
    assert "label" not in pd.read_csv("new-labelled.csv")


@pytest.mark.parametrize(
    "change",
    [
        {"b": lambda frame: frame["b"] * 100},
        {"b": lambda frame: "about " + frame["b"].astype(str) + " maybe"},
        {"site": "West"},
    ],
)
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


@pytest.mark.parametrize("name", ["label", "kind"])
def test_a_column_is_not_taken_for_the_labels_because_of_its_place(filled, cli, name):
    todo = filled[0].rename(columns={"label": name})
    moved = todo[["suggested_row", "site", name, *"abc", "entry", "seen"]]
    moved.to_csv("todo.csv", index=False)
    assert "10 labels of 3 classes" in cli("label", "trees.csv", "--from", "todo.csv")

    Path("trees-answers.csv").unlink()
    moved.insert(1, "notes", ["sure", "unsure"] * 5)
    moved.to_csv("todo.csv", index=False)
    printed = cli("label", "trees.csv", "--from", "todo.csv", status=0 if name == "label" else 2)
    assert ("10 labels of 3 classes" if name == "label" else "with --label") in printed


def test_a_redirected_list_can_be_filled_in(january, cli):
    printed = cli("suggest", "jan.csv", "--label", "kind", "-n", 5)
    todo = pd.read_csv(io.StringIO(printed[printed.index("row,") :]))
    assert todo["kind"].isna().all()
    todo.assign(kind="oak").to_csv("todo.csv", index=False)
    printed = cli("label", "jan.csv", "--from", "todo.csv")
    assert "5 labels of 1 class from todo.csv, for rows of this table" in printed


def test_rows_that_are_in_both_months_keep_their_labels(january, cli):
    frame = pd.concat([january[:30], month(1)[0].assign(entry=january["entry"] + 120)])
    frame.to_csv("feb.csv", index=False)
    cli("label", "feb.csv", "--label", "kind", "--from", "jan.csv")
    given = pd.read_csv("feb-labelled.csv")["kind"].dropna()
    assert given.to_dict() == dict(enumerate(month(0)[1][:15]))


@pytest.mark.parametrize(
    ("classes", "options"), [(["AA", "Aa", "aa"], ()), (["aa", "b", "c"], ("--keep", "kind"))]
)
def test_classes_that_differ_in_letter_case_can_stay_apart(cli, classes, options):
    frame = month(0)[0]
    frame.assign(kind=["AA", *[""] * 119]).to_csv("jan.csv", index=False)
    frame[1:4].assign(kind=classes).to_csv("more.csv", index=False)
    cli("label", "jan.csv", "--label", "kind", "--from", "more.csv", *options)
    assert pd.read_csv("jan-labelled.csv")["kind"][:4].tolist() == ["AA", *classes]


@pytest.mark.parametrize("words", ["bark leaf root twig bud", "Rinde Blatt Wurzel Zweig Knospe"])
def test_it_says_when_a_text_beside_numbers_has_changed(january, cli, words):
    random = np.random.default_rng(0)

    def remarks(words):
        return [" ".join(random.choice(f"{words} a b c d e".split(), 9)) for _ in range(120)]

    old = pd.read_csv("jan.csv").assign(remark=remarks("bark leaf root twig bud"))
    old.to_csv("jan.csv", index=False)
    month(1)[0].assign(remark=remarks(words)).to_csv("feb.csv", index=False)
    printed = cli("label", "feb.csv", "--label", "kind", "--from", "jan.csv")
    assert ("differ most in remark" in printed) == ("Blatt" in words)


def test_a_picture_that_has_moved_or_is_damaged_gives_no_label(cli, monkeypatch):
    def colours(model, batch):
        return np.array([np.mean(picture, axis=(0, 1)) for picture in batch])

    monkeypatch.setattr(ImageModel, "named", staticmethod(lambda _: ImageModel("", Path(), "mean")))
    monkeypatch.setattr(ImageModel, "side", 8)
    monkeypatch.setattr(ImageModel, "encode", colours)
    for number in range(12):
        folder = Path("photos", ["red", "blue", ""][number % 3])
        folder.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8), (number % 3 * 100, number, 0)).save(folder / f"{number}.png")
    Path("photos/red/damaged.png").write_bytes(b"x")
    assert "8 labels of 2 classes" in cli("label", "photos")
    Path("photos/red/0.png").rename("photos/0.png")
    printed = cli("label", "photos", "--from", "photos-labelled.csv", "--out", "again.csv")
    assert "learn from" not in printed and "(path red/0.png) of photos-labelled.csv" in printed
