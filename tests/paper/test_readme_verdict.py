"""What the README and docs/paper.md say of the paper is what the committed results say."""

from functools import cache
from pathlib import Path

import pytest

from llgc_repro.experiment.config import bundled_configs, read_config
from llgc_repro.experiment.results import read_results
from llgc_repro.paper.readings import PROPOSED, ROLES
from llgc_repro.report.report import Report
from llgc_repro.report.summaries import read_summary

ROOT = Path(__file__).parents[2]
README, PAPER_PAGE = (
    " ".join((ROOT / name).read_text("utf-8").split()) for name in ("README.md", "docs/paper.md")
)


@cache
def committed(name):
    results = read_results(ROOT / "results" / name)
    return Report(results, read_summary(ROOT / "results" / name, results.record))


@pytest.mark.parametrize("name", ["paper", "searched", "tuned", "oracle", "sensitivity"])
def test_the_results_are_those_of_the_bundled_config(name):
    assert committed(name).results.record.config == read_config(bundled_configs()[name]).resolved()


@pytest.mark.parametrize("name", ["paper", "searched", "tuned", "oracle"])
def test_the_table_of_means(name):
    ((best_on, _, means, collapsed),) = committed(name).verdicts.standings.values()
    cells = [f"{100 * means[kind]:.1f} ({collapsed[kind]:.0%})" for kind in ROLES]
    assert f"| {' | '.join(cells)} | {best_on} |" in PAPER_PAGE


def test_the_table_of_later_graphs():
    means = committed("later-graphs").summary.ranking.groupby("method")["mean"].mean() * 100
    for suffix in ("", " (leave-one-out)"):
        cells = [f"{means[graph + suffix]:.1f}" for graph in ("l0", PROPOSED, "nnk", "lle", "knn")]
        assert f"| {' | '.join(cells)} |" in PAPER_PAGE
