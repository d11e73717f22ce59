"""The docs are true, and the layers hold."""

import ast
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import yaml

from llgc_repro.experiment.config import Config
from llgc_repro.experiment.results import read_results
from llgc_repro.paper.verdict import Verdicts
from llgc_repro.report.names import Names
from llgc_repro.report.summary_tables import read_summary

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LAYERS = [
    {"numerics"},
    {"tables", "graphs", "propagation"},
    {"methods"},
    {"experiment"},
    {"report", "paper"},
    {"labelling"},
    {"workflow", "estimator"},
    {"cli"},
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def committed(name, scratch):
    """A results folder as committed, since a fresh run has other timings. Without Git, as it is."""
    folder = ROOT / "results" / name
    for path in folder.glob("*.*"):
        if path.suffix in (".csv", ".json", ".npz"):
            shown = subprocess.run(
                f"git show HEAD:./{path.name}", shell=True, cwd=folder, capture_output=True
            )
            (scratch / path.name).write_bytes(shown.stdout or path.read_bytes())
    record = read_results(scratch).record
    return Verdicts(Names(record), read_summary(scratch, record.files))


def test_the_readmes_verdict_is_that_of_the_committed_results(tmp_path_factory):
    paper, literal, sweep = (
        committed(name, tmp_path_factory.mktemp(name))
        for name in ("paper", "literal", "sensitivity")
    )
    readme = " ".join(PAGES[0].read_text("utf-8").split())
    for finding in paper.first:
        counts = f"{len(finding.supported_on)} | {len(finding.reversed_on)}"
        assert f"| {finding.claim.statement} | {finding.verdict} | {counts} |" in readme
    first_claims = [findings[0] for findings in sweep.findings.values()]
    assert all(finding.verdict != "supported" for finding in first_claims)
    assert f"none of {len(first_claims)} readings" in readme
    gains = sweep.summary.gains.head(2).set_index("rival")["mean"] * 100
    assert f"K-means adds {gains['l0']:.1f} points" in readme
    assert f"l0 code adds {gains['kmeans-vote']:.1f}" in readme
    assert (
        "claim 3 is {} and claim 4 is {}".format(*(f.verdict for f in literal.first[2:])) in readme
    )
    means = pd.read_csv(ROOT / "results/beyond/ranking.csv").groupby("method")["mean"].mean()
    for method in ("l0-kmeans", "1nn", "logistic", "auto"):
        assert f"`{method}` {means[method]:.1%}" in readme


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page):
    for code in blocks(page, "python"):
        exec(code, {})
    for text in blocks(page, "yaml"):
        Config.parse({"dataset": "iris"} | yaml.safe_load(text))
    for target in re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_a_layer_imports_only_from_those_above_it():
    level = {name: depth for depth, names in enumerate(LAYERS, 1) for name in names}
    package = ROOT / "llgc_repro"
    for path in set(package.rglob("*.py")) - set(package.glob("__*.py")):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("llgc_repro."):
                other = node.module.split(".")[1]
                allowed = other == own or other not in level or level[other] <= level.get(own, 0)
                assert allowed, f"{path} imports {other}"
