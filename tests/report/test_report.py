"""What a report says, and that users' text stays text in it."""

import re
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import sparse, stats

from llgc_repro.experiment.config import bundled_configs
from llgc_repro.experiment.pictures import describe_graph
from llgc_repro.experiment.results import read_record
from llgc_repro.report.curves import AccuracyFigure
from llgc_repro.report.names import Names
from llgc_repro.report.sweeps import lines_along, lines_shown
from llgc_repro.support import drawing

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
    tables += ["ranking-by-labels", "comparisons-by-labels"]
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
    styles = AccuracyFigure(
        Names(read_record(OUT)), pd.read_csv(OUT / "accuracy.csv"), "labels"
    ).styles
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


def table_rows(path):
    """The cells of each table's rows, header first, by the table's caption."""
    blocks = path.read_text("utf-8").replace("**", "").replace("\xa0", " ").split("\n\n")
    return {
        caption: [line[2:-2].split(" | ") for line in block.splitlines() if line.startswith("| ")]
        for caption, block in pairwise(blocks)
        if block.startswith("|")
    }


def test_each_label_count_has_its_tables_and_its_paired_intervals(cli, config):
    path = config(dataset=["iris", "wine"], methods=["knn", "1nn"], label_counts=[6, "20%"])
    cli("run", path)
    trials = pd.read_csv(OUT / "trials.csv").set_index(["dataset", "method", "labels"]).sort_index()
    pairs = pd.read_csv(OUT / "comparisons-by-labels.csv")
    assert set(pairs) == {*pd.read_csv(OUT / "comparisons.csv"), "labels"}
    assert sorted(pairs["labels"]) == [6, 6, 30, 36]
    for pair in pairs.itertuples():
        ours, theirs = (trials.loc[pair.dataset, m, pair.labels] for m in (pair.method, pair.rival))
        test = stats.ttest_rel(ours["accuracy"], theirs["accuracy"])
        assert (pair.low, pair.high) == pytest.approx(test.confidence_interval(0.975), abs=1e-8)
    rows = table_rows(OUT / "ranking-by-labels.md")["Mean accuracy (%) with 20% labels"]
    wine = 100 * trials.loc["wine", "1nn", 36]["accuracy"]
    assert {row[0]: row[2] for row in rows}["1nn"] == f"{wine.mean():.1f} ± {wine.std():.1f}"
    assert len(table_rows(OUT / "comparisons-by-labels.md")) == 2
    assert r"\label{tab:small-ranking-20-percent}" in (OUT / "ranking-by-labels.tex").read_text()


@pytest.mark.parametrize(("datasets", "has_p"), [(5, False), (6, True)])
def test_a_p_value_is_shown_only_if_it_could_be_significant(datasets, has_p, cli, config):
    names = ["iris", "wine", "hepatitis", "sonar", "ecoli", "ionosphere"][:datasets]
    cli("run", config(dataset=names, methods=["majority", "1nn"], label_counts=10))
    ((header, _),) = table_rows(OUT / "comparisons.md").values()
    assert header[datasets + 1 :] == ["Won–lost", *["p"] * has_p]


def test_a_loss_to_a_guess_is_flagged_in_any_run(cli, config):
    methods = ["majority", "1nn"]
    cli(
        "run",
        config(dataset="hepatitis", methods=methods, repeats=20, label_counts=30, label_noise=0.2),
    )
    assert "‡" not in (OUT / "comparisons.md").read_text("utf-8")
    cli("report", OUT, "--highlight", "1nn")
    assert re.search(r"\| majority \| ‡−", (OUT / "comparisons.md").read_text("utf-8"))


@pytest.mark.parametrize(
    ("methods", "drawn"), [(["rbf", "l0"], True), (["rbf", "rbf-literal"], False)]
)
def test_graphs_are_drawn_only_if_they_differ(methods, drawn, cli, config):
    cli("run", config(dataset="wine", methods=methods))
    assert (OUT / "graphs.png").exists() == drawn


@pytest.fixture
def panels(monkeypatch):
    """For each PNG file last drawn, the points of each line of each of its panels."""
    drawn, draw = {}, drawing._save_with_palette

    def spy(canvas, path):
        draw(canvas, path)
        drawn[path.name] = {
            axes.get_title("left"): [line.get_xydata() for line in axes.lines]
            for axes in canvas.figure.axes
        }

    monkeypatch.setattr(drawing, "_save_with_palette", spy)
    return drawn


def test_a_sweep_at_one_label_count_is_drawn_against_its_setting(cli, config, panels):
    cli("run", config(methods=[{"graph": "knn", "k": [9, 3, 5]}, "1nn"], label_counts=9))
    means = 100 * pd.read_csv(OUT / "accuracy.csv").set_index("method")["mean"]
    swept, level = panels["accuracy.png"]["Iris, 9 labels"]
    assert np.allclose(swept, [[k, means[f"knn[k={k}]"]] for k in (3, 5, 9)])
    assert np.allclose(level, [[k, means["1nn"]] for k in (3, 5, 9)])


def test_any_swept_setting_can_be_the_axis(cli, config, panels):
    knn = {"graph": ["knn", "l0-kmeans"], "alpha": [0.5, 0.9], "propagation": ["llgc", "poisson"]}
    cli("run", config(methods=[knn], label_noise=[0, 0.2], scale=["minmax", "none"], repeats=2))
    lines = {"label_noise": 12, "alpha": 8, "scale": 6, "graph": 6, "propagation": 12}
    cli("report", OUT, *(f"--against={setting.upper()}" for setting in lines))
    for setting, count in lines.items():
        names = Names(read_record(OUT))
        assert lines_shown(names, setting, lines_along(names, setting))["title"].nunique() == count
        assert (OUT / f"accuracy-by-{setting}.png").exists()
    trials = pd.read_csv(OUT / "trials.csv")
    first = trials.query("method == 'knn[alpha=0.5]' and scale == 'minmax' and labels == 10")
    expected = (100 * first.groupby("label_noise")["accuracy"].mean()).reset_index()
    assert np.allclose(panels["accuracy-by-label_noise.png"]["Iris, 10 labels"][0], expected)
    assert "Choose from: labels, " in cli("report", OUT, "--against", "k", status=2)


def test_a_figure_that_was_asked_for_stays_with_the_folder(cli, config):
    cli("run", config(methods=[{"graph": "knn", "k": [3, 5]}]))
    cli("report", OUT, "--against", "k")
    cli("report", OUT)
    assert (OUT / "accuracy-by-k.png").exists()


@pytest.mark.parametrize(("methods", "lines"), [(6, [12]), (7, [7, 7])])
def test_two_samplings_are_both_shown_and_compared(methods, lines, cli, config, panels):
    knn = {"graph": "knn", "k": list(range(3, 3 + methods)), "alpha": 0.5}
    printed = cli("run", config(methods=[knn], sampling=["stratified", "random"]))
    assert "over all label counts, random sampling" in printed
    assert list(map(len, panels["accuracy.png"].values())) == lines
    means = pd.read_csv(OUT / "accuracy.csv").pivot_table("mean", ["method", "labels"], "sampling")
    gains = pd.read_csv(OUT / "samplings.csv").set_index(["method", "labels"]).sort_index()
    assert np.allclose(gains["mean"], means["random"] - means["stratified"])
    (caption,) = table_rows(OUT / "samplings.md")
    assert caption.endswith("from the sampling stratified to random")


def test_the_papers_figure_has_the_commonest_class_in_each_panel(cli, config, panels):
    cli("run", config(dataset=["iris", "hepatitis"], methods=["rbf", "l1", "l0", "l0-kmeans"]))
    levels = [lines[-1][0, 1] for lines in panels["accuracy.png"].values()]
    assert levels == pytest.approx([100 * 50 / 150, 100 * 123 / 155])


def test_a_search_of_the_papers_settings_is_drawn(cli, config, figure_texts):
    methods = [{"graph": "rbf", "sigma": [None, 9]}, "l1", "l0", {"graph": "l0-kmeans"}]
    cli("run", config(methods=methods))
    assert "![](sensitivity.png)" in (OUT / "claims.md").read_text("utf-8")
    assert "0.33 d 9" in next(text for text in figure_texts if "σ of classic" in text)
