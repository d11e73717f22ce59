"""The walk in docs/labelling.md, command by command, with the true classes for answers."""

import re
import shlex
import subprocess
from pathlib import Path

import pandas as pd

from llgc_repro.cli import app

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/labelling.md").read_text("utf-8")


def test_the_walk_runs_and_its_summary_is_todays(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(ROOT / "data")
    ecoli = pd.read_csv("data/ecoli.csv")
    truth = ecoli.pop("class")
    ecoli[::3].assign(mcg=ecoli["mcg"] + 0.001).to_csv("next-month.csv", index=False)

    def answer(prompt):
        return truth[int(re.findall(r"\] row (\d+)", capsys.readouterr().out)[-1]) - 2]

    monkeypatch.setattr("builtins.input", answer)
    printed = []
    for command in re.findall(r"```sh\n(.*)\n```", PAGE):
        if not command.startswith("llgc-repro"):
            subprocess.run(command, shell=True, check=True)
            continue
        assert not app(shlex.split(command)[1:], standalone_mode=False)
        printed.append(capsys.readouterr().out)
        if "--out more.xlsx" in command:
            rows = pd.read_excel("more.xlsx", engine="openpyxl")
            rows["site"] = truth[rows["suggested_row"] - 2].to_numpy()
            assert (rows["site"] == "om").sum() >= 5
            rows.sort_values("site").to_excel("more.xlsx", index=False)

    assert pd.read_csv("proteins-labelled.csv")["site"].count() == 40
    predicted = pd.read_csv("next-month-labelled.csv")["predicted"]
    assert (predicted == truth[::3].to_numpy()).mean() > 0.75
    assert "unlike" not in printed[-1]
    # Another processor may break a near tie in another way, and so ask about other rows.
    for figure in (r"unlabelled rows: (\d+)%", r"commonest class, 'cp': (\d+)%"):
        assert abs(int(re.search(figure, PAGE)[1]) - int(re.search(figure, printed[0])[1])) <= 8
