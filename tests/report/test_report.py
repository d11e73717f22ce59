"""What a report says, and that users' text stays text in it."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import sparse

from llgc_repro.experiment.config import bundled_configs
from llgc_repro.experiment.pictures import describe_graph
from llgc_repro.experiment.results import read_record
from llgc_repro.report.curves import Curves
from llgc_repro.report.names import Names
from llgc_repro.report.sweeps import Sweep

OUT = Path("results/small")
NAMES = [
    r"<script>alert(1)</script> $\oops{ 5% #1 a_b & ~^|",
    "[link](x) *bold* `code` ../../up 数据 þé",
    "_hidden",
    "NA",
]


@pytest.fixture
def awkward(cli, config, blobs):
    pd.DataFrame(blobs[0]).add_prefix("x").assign(y=blobs[1]).to_csv("mine.csv", index=False)
    datasets = [{"path": "mine.csv", "label": "y", "name": name} for name in NAMES]
    cli("run", config(dataset=datasets, methods=[{"graph": "knn", "name": name} for name in NAMES]))


def test_users_names_stay_text(awkward, cli, tmp_path):
    page = (OUT / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    markdown = (OUT / "accuracy.md").read_text("utf-8")
    assert r"[link\](x) \*bold\* \`code\`" in markdown
    rows = [line for line in markdown.splitlines() if line.startswith("|")]
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in rows} == {4}
    assert {path.parent for path in tmp_path.rglob("*.png")} == {tmp_path / OUT}
    assert len(list(OUT.glob("accuracy-*.png"))) == len(NAMES)
    cli("verify", OUT)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_alone_and_inside_a_paper(awkward):
    tables = ["accuracy", "ranking", "comparisons", "timing", "datasets"]
    inputs = "".join(rf"\input{{{name}}}" for name in tables) + r"\ref{tab:small-ranking}"
    (OUT / "paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{inputs}\end{{document}}"
    )
    for name in ("comparisons", "paper", "paper"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        done = subprocess.run(command, cwd=OUT, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
        assert (OUT / f"{name}.pdf").exists()
    assert "undefined" not in done.stdout
    assert "multiply" not in done.stdout


def test_the_page_is_self_contained_and_leads_with_the_news(cli, config):
    for methods, first in ((["rbf", "l1", "l0", "l0-kmeans"], "Verdict"), (["1nn"], "Ranking")):
        cli("run", config(methods=methods), "--force")
        page = (OUT / "report.html").read_text("utf-8")
        assert re.search(r"<h2[^>]*>(\w+)", page)[1] == first
        assert set(re.findall(r'(?:src|href)="(data:|#|.)', page)) == {"data:", "#"}
    assert not (OUT / "claims.md").exists()


@pytest.fixture
def figure_texts(monkeypatch):
    """The texts of each figure that is drawn."""
    figures, draw = [], Figure.draw

    def spy(figure, renderer):
        draw(figure, renderer)
        figures.append(" ".join(" ".join(t.get_text() for t in figure.findobj(Text)).split()))

    monkeypatch.setattr(Figure, "draw", spy)
    return figures


def test_an_oracle_noise_and_shares_show_everywhere(cli, config, figure_texts):
    long_name = "a name far too long for a legend or a picture to set in full"
    oracle = {"name": long_name, "graph": "rbf", "sigma": [0.1, 1], "select": "oracle"}
    methods = [oracle, "l1", "l0", "l0-kmeans"]
    cli("run", config(methods=methods, label_counts=[5, "10%"], label_noise=0.2))
    for stem in ("accuracy", "ranking", "comparisons", "timing", "claims"):
        text = (OUT / f"{stem}.md").read_text("utf-8")
        assert f"{long_name} (oracle)" in text
        assert stem == "timing" or "20% of the given labels wrong" in text
    assert "elsewhere | not shown |" in text
    assert "| 15 (10%) |" in (OUT / "accuracy.md").read_text("utf-8")
    assert all("full (oracle)" in text for text in figure_texts)
    assert " 10% " in figure_texts[0]
    assert "20% of the given labels wrong" in figure_texts[0]


def test_only_the_papers_own_configs_mention_it(cli, config):
    cli("run", config(methods=["rbf", "l1", "l0", "l0-kmeans"]))
    assert not [path for path in OUT.glob("*.tex") if "paper" in path.read_text("utf-8")]
    cli("run", "iris", "--out", "iris")
    assert "the paper's Table 2" in Path("iris/timing.tex").read_text("utf-8")


def test_the_searched_reading_is_marked(cli, config, figure_texts):
    searched = yaml.safe_load(bundled_configs()["searched"].read_text("utf-8"))
    cli("run", config(**searched | {"dataset": "iris"}))
    assert "Found by search" in figure_texts[0]
    for name in ("accuracy.md", "accuracy.tex", "ranking.tex", "comparisons.md", "claims.md"):
        assert "Found by search" in (OUT / name).read_text("utf-8")


def test_a_highlight_is_always_plotted_and_alone_stands_out(cli, config):
    cli("run", config(methods=["l0-kmeans", {"graph": "knn", "k": list(range(1, 23))}]))
    cli("report", OUT, "--highlight", "knn[k=2]")
    styles = Curves(Sweep(Names(read_record(OUT)), "labels"), pd.DataFrame()).styles
    assert [line for line in styles if styles[line]["linestyle"] == "-"] == [("knn[k=2]", "")]
    assert len({style["color"] for style in styles.values()}) == len(styles) == 3
    assert "**knn[k=2]**" in (OUT / "ranking.md").read_text("utf-8")


def test_a_collapsed_method_is_flagged(cli, config):
    flat = {"name": "flat", "graph": "rbf", "sigma": 100}
    printed = cli("run", config(dataset=["wine", "iris"], methods=["knn", flat]))
    flagged = {line.split()[0] for line in printed.splitlines() if re.search(r"‡\d", line)}
    assert flagged == {"flat"}


def test_a_graph_that_reaches_few_rows_is_flagged(cli, config):
    assert re.search(r"§\d", cli("run", config(methods=[{"graph": "l0-kmeans", "clusters": 100}])))


def test_one_repeat_of_one_label_count_still_gives_a_report(cli, config):
    cli("run", config(methods=["rbf", "l1", "l0", "l0-kmeans"], repeats=1, label_counts=6))
    assert "nan" not in (OUT / "accuracy.md").read_text("utf-8")
    cli("verify", OUT)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_a_graph_is_described(kind):
    weights = np.zeros((6, 6))
    weights[[0, 1, 3], [1, 2, 4]] = 3, 1, 1e-30
    described = describe_graph(kind(weights + weights.T), np.array([0, 0, 1, 1, 1, 0]))
    assert described == {"edges": 3, "pieces": 3, "isolated_rows": 1, "same_class_weight": 0.75}
