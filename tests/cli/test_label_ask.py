"""`label --ask`: on a real pseudo-terminal, and then with typed lines for the details."""

import os
import re
import select
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from llgc_repro.cli import app

NAMES = np.array(["ash", "elm", "oak"])


@pytest.fixture
def truth(blobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(blobs[0].round(3), columns=[*"abcd"])
    frame.to_csv("trees.csv", index=False)
    frame.to_excel("trees.xlsx", index=False)
    return NAMES[blobs[1]]


class Terminal:
    def __init__(self, *arguments):
        self.keyboard, screen = pytest.importorskip("pty").openpty()
        command = [sys.executable, "-m", "llgc_repro", *arguments]
        self.process = subprocess.Popen(command, stdin=screen, stdout=screen, stderr=screen)
        os.close(screen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)

    def read_until(self, wanted):
        shown = b""
        while wanted.encode() not in shown:
            assert select.select([self.keyboard], [], [], 120)[0], shown
            shown += os.read(self.keyboard, 4096)
        return shown.decode()

    def next_row(self):
        return int(re.search(r"\] row (\d+)", self.read_until("Class> "))[1]) - 2

    def type(self, text):
        os.write(self.keyboard, f"{text}\n".encode())


def ask(lines, *options, status=0):
    """What was printed, and the rows that were shown."""
    typed = "".join(f"{line}\n" for line in lines)
    result = CliRunner().invoke(app, ["label", "trees.csv", "--ask", *map(str, options)], typed)
    assert result.exit_code == status, result.output
    return result.output, [int(row) for row in re.findall(r"\] row (\d+)", result.output)]


def saved():
    frame = pd.read_csv("trees-answers.csv", dtype=str, keep_default_na=False)
    return list(zip(frame["suggested_row"].astype(int), frame["label"], strict=True))


def test_a_kill_loses_no_answer_and_the_same_command_goes_on(truth):
    before, asked = Path("trees.xlsx").read_bytes(), []
    command = "label", "trees.xlsx", "--label", "species", "--ask", "5"
    with Terminal(*command) as terminal:
        for _ in range(4):
            asked.append(terminal.next_row())
            terminal.type(truth[asked[-1]])
        terminal.next_row()
    with Terminal(*command) as terminal:
        for _ in range(5):
            asked.append(terminal.next_row())
            terminal.type(f"{truth[asked[-1]][0]}\t")
        assert "Expected accuracy" in terminal.read_until("Wrote trees-labelled.xlsx")
        assert terminal.process.wait(60) == 0
    result = pd.read_excel("trees-labelled.xlsx", engine="openpyxl")
    assert len(set(asked)) == 9
    assert result["species"].dropna().to_dict() == {row: truth[row] for row in asked}
    assert result["predicted"].tolist() == truth.tolist()
    assert Path("trees.xlsx").read_bytes() == before


def test_undo_shows_the_row_again_and_a_skipped_row_stays_away(truth):
    printed, rows = ask(["u", "ash", "s", "elk", "u", "elm", "", "9", "q"], 5)
    assert rows[0] == rows[1] and rows[3] == rows[5]
    assert saved() == [(rows[0], "ash"), (rows[2], ""), (rows[3], "elm")]
    assert "Skipped." in printed and "No class has the number 9" in printed
    assert "Nothing to undo" in printed and "Wrote trees-labelled.csv" in printed
    _, later = ask(["1"] * 87, 500)
    assert sorted([rows[0], rows[2], rows[3], *later]) == [*range(2, 92)]


@pytest.mark.parametrize(
    ("typed", "classes"),
    [
        (["Ash", "ASH", "elm", "1", "2"], ["Ash", "Ash", "elm", "Ash", "elm"]),
        (["2", "1", "2.0", "-1"], ["2", "1", "2", "-1"]),
        (["+s", "s", "skip", "+3", "3"], ["s", "s", "", "3", "3"]),
        (["S", "s", "SKIP", "?", "Q", "Undo", "C"], ["S", "S", "", "C"]),
        (["NA", "=1+1", 'a, "b"'], ["NA", "'=1+1", 'a, "b"']),
    ],
)
def test_what_is_typed_is_the_class_and_reads_back(truth, typed, classes, cli):
    ask(typed, 9)
    assert [name for _, name in saved()] == classes
    given = [name for name in classes if name]
    assert f"Took {len(given)} labels of {len(set(given))} classes" in cli("label", "trees.csv")


def test_one_class_is_saved_though_nothing_can_be_predicted(truth):
    printed, rows = ask(["ash"], 1)
    assert "nothing to predict" in printed
    assert saved() == [(rows[0], "ash")]
    assert not Path("trees-labelled.csv").exists()


def test_find_asks_about_rows_of_that_class(truth):
    frame = pd.read_csv("trees.csv")
    frame.assign(label=np.where(np.arange(90) < 6, truth, "")).to_csv("trees.csv", index=False)
    _, rows = ask(["oak"] * 5, 5, "--find", "oak")
    assert set(truth[np.array(rows) - 2]) == {"oak"}


def test_answers_about_an_earlier_export_and_another_column_are_kept(truth):
    ask(["ash", "elm"], 2)
    first = saved()
    (pd.read_csv("trees.csv") + 0.5)[::-1].to_csv("trees.csv", index=False)
    ask(["tall", "short"], 2, "--label", "height")
    assert saved()[:2] == first
    assert pd.read_csv("trees-answers.csv")["height"].dropna().tolist() == ["tall", "short"]


def test_another_file_of_that_name_is_left_alone(truth):
    Path("trees-answers.csv").write_text("question,answer\n1,yes\n")
    assert "Rename it" in ask(["ash"], 1, status=2)[0]
    assert Path("trees-answers.csv").read_text() == "question,answer\n1,yes\n"


def test_the_help_gives_a_commands_word_once_its_letter_is_a_class(truth):
    printed, _ = ask(["U", "Quit"], 5)
    assert "If that was a slip, type undo." in printed
    assert "Or s: skip, undo, q: quit." in printed
    assert [name for _, name in saved()] == ["U"]


@pytest.mark.parametrize(
    ("typed", "given"),
    [
        (["Polit", ""], "Politics and law"),
        (["Sprots", "y"], "Sports"),
        (["Polit", "n"], "Polit"),
        (["Polit", "Polit"], "Polit"),
        (["Polit", "2"], "Sports"),
        (["+Polit"], "Polit"),
        (["Sports 2"], "Sports 2"),
        (["Sports B"], "Sports B"),
        (["Esports"], "Esports"),
    ],
)
def test_a_near_miss_is_offered_its_class(truth, typed, given):
    printed, _ = ask(["Politics and law", "Sports", *typed], 3)
    assert [name for _, name in saved()] == ["Politics and law", "Sports", given]
    assert ("did you mean" in printed) == (len(typed) > 1)


def test_a_long_text_is_shown_whole(truth):
    frame = pd.read_csv("trees.csv")
    texts = [" ".join(f"word{row}x{each}" for each in range(400)) + "\nend" for row in range(90)]
    frame.assign(abstract=texts).to_csv("trees.csv", index=False)
    printed, rows = ask(["q"], 1)
    assert " ".join(texts[rows[0] - 2].split()) in " ".join(printed.split())


def test_of_a_wide_row_it_shows_what_matters_in_the_tables_order(truth):
    genes = np.random.default_rng(0).normal(size=(90, 300)).round(2)
    genes[:, 200] += 9 * (truth == "ash")
    frame = pd.DataFrame(genes).add_prefix("g").assign(cell_id=np.arange(90))
    frame["label"] = np.where(np.arange(90) < 40, np.where(truth == "ash", "ash", "other"), "")
    frame.to_csv("trees.csv", index=False)
    printed, rows = ask(["?", "q"], 1)
    brief, whole = (re.findall(r"g(\d+): ", part) for part in printed.split("[1 of 1]")[1:])
    assert len(brief) <= 24 and "200" in brief and len(whole) == 300
    assert brief == sorted(brief, key=int)
    assert str(abs(genes[rows[0] - 2]).argmax()) in brief
    assert f"cell_id: {rows[0] - 2}" in printed.split("Class> ")[0]
