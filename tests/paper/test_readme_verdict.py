"""What the README and docs/paper.md say of the paper is what the committed results say."""

from functools import cache
from pathlib import Path

import pytest

from llgc_repro.experiment.config import bundled_configs, read_config
from llgc_repro.experiment.results import read_results
from llgc_repro.paper.claims import ACCURACY_CLAIMS, Verdict
from llgc_repro.paper.readings import PROPOSED, ROLES, VOTE
from llgc_repro.paper.search import Search
from llgc_repro.paper.verdict import Verdicts
from llgc_repro.report.pages import names_of
from llgc_repro.report.summaries import read_summary

ROOT = Path(__file__).parents[2]
README, PAPER_PAGE = (
    " ".join((ROOT / name).read_text("utf-8").split()) for name in ("README.md", "docs/paper.md")
)


class Committed:
    def __init__(self, name):
        results = read_results(ROOT / "results" / name)
        self.record, names = results.record, names_of(results.record)
        self.summary = summary = read_summary(ROOT / "results" / name, results)
        self.verdicts = Verdicts(names, summary.claims, summary.ranking, summary.timing)
        self.search = Search(names, summary.readings, summary.ranking)
        self.means = summary.ranking.groupby("method", sort=False)["mean"].mean() * 100


committed = cache(Committed)


@pytest.mark.parametrize("name", ["paper", "searched", "tuned", "oracle", "sensitivity"])
def test_the_results_are_those_of_the_bundled_config(name):
    assert committed(name).record.config == read_config(bundled_configs()[name]).resolved()


def test_what_holds_by_default():
    paper = committed("paper").verdicts
    for finding in paper.findings:
        counts = f"{len(finding.supported_on)} | {len(finding.reversed_on)}"
        if finding.claim not in ACCURACY_CLAIMS:
            counts = "|"
        assert f"| {finding.claim.statement} | {finding.verdict} | {counts} |" in README
    assert (
        "{:.0%}, {:.0%}, {:.0%} and {:.0%} of the trials".format(*paper.collapsed.values())
        in README
    )
    gains = committed("sensitivity").summary.gains.head(2).set_index("rival")["mean"] * 100
    assert f"K-means adds {gains['l0']:.1f} points" in README
    assert f"l0 code adds {gains[VOTE]:.1f}" in README
    row_by_row = [finding.verdict for finding in committed("literal").verdicts.findings[2:]]
    assert row_by_row == [finding.verdict for finding in paper.findings[2:]]


def test_what_would_produce_the_papers_result():
    search = committed("sensitivity").search
    everywhere = [pattern for pattern in search.patterns if pattern.best_on == 8]
    assert f"{len(everywhere)} of {len(search.patterns)} readings" in README
    assert Verdict.SUPPORTED not in search.verdicts(ACCURACY_CLAIMS[0])
    assert min(pattern.classic_collapsed for pattern in everywhere) > 0.5
    (searched,) = committed("searched").search.patterns
    assert searched.case == search.patterns[0].case
    assert f"collapses in {searched.classic_collapsed:.0%} of" in README


def test_what_is_left_after_tuning():
    (tuned,) = committed("tuned").search.patterns
    assert (
        f"LLGC scores {tuned.classic_mean:.1%} and LLGC(l0,K) {tuned.proposed_mean:.1%}" in README
    )
    means = committed("beyond").means
    for method in (PROPOSED, "1nn", "logistic", "auto"):
        assert f"`{method}` {means[method]:.1f}%" in README


@pytest.mark.parametrize("name", ["paper", "searched", "tuned", "oracle"])
def test_the_table_of_means(name):
    run = committed(name)
    shares = [run.verdicts.collapsed[kind] for kind in ROLES]
    cells = [f"{mean:.1f} ({share:.0%})" for mean, share in zip(run.means, shares, strict=True)]
    assert f"| {' | '.join(cells)} | {run.search.patterns[0].best_on} |" in PAPER_PAGE


def test_the_table_of_later_graphs():
    means = committed("later-graphs").means
    for suffix in ("", " (leave-one-out)"):
        cells = [f"{means[graph + suffix]:.1f}" for graph in ("l0", PROPOSED, "nnk", "lle", "knn")]
        assert f"| {' | '.join(cells)} |" in PAPER_PAGE
