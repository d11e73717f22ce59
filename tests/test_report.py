"""What a report says, and that users' text stays text in it."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from llgc_repro.experiment.diagnostics import describe_graph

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
    inputs = r"\input{accuracy}\input{timing}\input{datasets}"
    (OUT / "paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{inputs}\end{{document}}"
    )
    for name in ("timing", "paper"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        done = subprocess.run(command, cwd=OUT, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
        assert (OUT / f"{name}.pdf").exists()


def test_the_page_is_self_contained_and_leads_with_the_news(cli, config):
    for methods, first in ((["rbf", "l1", "l0", "l0-kmeans"], "Verdict"), (["1nn"], "Ranking")):
        cli("run", config(methods=methods))
        page = (OUT / "report.html").read_text("utf-8")
        assert re.search(r"<h2[^>]*>(\w+)", page)[1] == first
        assert set(re.findall(r'(?:src|href)="(data:|#|.)', page)) == {"data:", "#"}
    assert not (OUT / "claims.md").exists()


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
