"""What the README and docs/paper.md say of the paper is what the committed results say."""

from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from llgc_repro.experiment.config import bundled_configs, read_config
from llgc_repro.experiment.results import read_results
from llgc_repro.paper.claims import ACCURACY_CLAIMS, TIMING_CLAIMS, Verdicts
from llgc_repro.paper.readings import FOUR, PROPOSED, VOTE
from llgc_repro.report.report import Report
from llgc_repro.report.stored import read_summary

ROOT = Path(__file__).parents[2]
BOTH_SAMPLINGS = ["paper-random", "paper"]
README, PAPER_PAGE = (
    " ".join((ROOT / name).read_text("utf-8").split()) for name in ("README.md", "docs/paper.md")
)


@cache
def committed(name):
    results = read_results(ROOT / "results" / name)
    return Report(results, read_summary(ROOT / "results" / name, results.record))


def verdicts_of(report):
    return Verdicts(report.results, report.summary)


def means(name, score="mean"):
    return 100 * committed(name).summary["ranking"].groupby("method")[score].mean()


def findings(claim):
    """With the paper's own sampling, and then with ours."""
    return [
        run.accuracy[run.cases[0], claim] if claim in ACCURACY_CLAIMS else run.speed(claim)
        for run in (verdicts_of(committed(name)) for name in BOTH_SAMPLINGS)
    ]


def standing(name):
    (only,) = verdicts_of(committed(name)).standings.values()
    return only


@pytest.mark.parametrize("name", [*BOTH_SAMPLINGS, "searched", "tuned", "oracle", "sensitivity"])
def test_the_results_are_those_of_the_bundled_config(name):
    assert committed(name).results.record.config == read_config(bundled_configs()[name]).resolved()


def test_the_verdicts_on_accuracy():
    gains = []
    for claim in ACCURACY_CLAIMS:
        found = findings(claim)
        cells = [f"**{f.verdict}**: won {len(f.won_on)}, lost {len(f.lost_on)}" for f in found]
        assert f"| {' | '.join(cells)} |" in README
        gains.append(
            100 * np.array([np.mean([*f.intervals.values()], axis=0)[:, 0] for f in found])
        )
    assert "{:.1f} and {:.1f} points ahead".format(*gains[0].ravel()) in README
    assert f"{gains[1].min():.0f} to {gains[1].max():.0f} points ahead" in README


def test_the_verdicts_on_time():
    """The README gives no time exactly, since each run measures them anew."""
    for claim, ending in zip(TIMING_CLAIMS, ["than LLGC(l1)", "never slower"], strict=True):
        assert (
            "{} | **{}** | **{}** |".format(ending, *(f.verdict for f in findings(claim))) in README
        )
    for name in BOTH_SAMPLINGS:
        times = verdicts_of(committed(name)).times(TIMING_CLAIMS[1])
        assert 0.8 < times["ionosphere"].ratio.mean < 1.25  # "about level"
        assert max(each.ours - each.rival for each in times.values()) < 0.002


def test_the_losses_are_mostly_to_a_guess():
    others = []
    for name, claim in product(BOTH_SAMPLINGS, ACCURACY_CLAIMS):
        run = verdicts_of(committed(name))
        (case,), rival = run.cases, claim.rivals[-1]
        for dataset in run.accuracy[case, claim].lost_on:
            guesses = run.scores(case, dataset, rival)["collapsed_share"] > 0.5
            is_a_win = run.balanced_gain(case, dataset, rival).low > 0
            if not (dataset == "hepatitis" and guesses and is_a_win):
                others.append((dataset, case.sampling))
        assert 0.3 < standing(name).collapsed["rbf"] < 0.37  # "a third"
    assert others == [("iris", "stratified")]


def test_what_would_produce_the_papers_result():
    search = verdicts_of(committed("sensitivity")).standings
    assert min(each.collapsed["rbf"] for each in search.values() if each.best_on == 8) > 0.5
    assert max(each.tallies[0].supported for each in search.values()) < 8
    assert f"none of its {len(search)} readings" in PAPER_PAGE
    assert verdicts_of(committed("searched")).cases == [next(iter(search))]
    gains = committed("sensitivity").summary["gains"].head(2).set_index("rival")["mean"] * 100
    assert f"K-means**, which adds {gains['l0']:.1f} points" in README
    assert f"That graph adds {gains[VOTE]:.1f} to" in README


def test_what_is_left_after_tuning():
    tuned = standing("tuned").means
    assert f"scores {tuned['rbf']:.1%} and LLGC(l0,K) {tuned[PROPOSED]:.1%}" in README
    assert f"Logistic regression scores {means('controls')['logistic']:.1f}%" in README
    balanced = means("tuned", "balanced_mean")
    lead = balanced[f"{PROPOSED} (leave-one-out)"] - balanced["rbf (leave-one-out)"]
    assert f"balanced accuracy, of {lead:.1f} point" in PAPER_PAGE


@pytest.mark.parametrize("name", [*BOTH_SAMPLINGS, "searched", "tuned", "oracle"])
def test_the_table_of_means(name):
    best_on, _, accuracy, collapsed = standing(name)
    cells = [f"{100 * accuracy[kind]:.1f} ({collapsed[kind]:.0%})" for kind in FOUR]
    assert f"| {' | '.join(cells)} | {best_on} |" in PAPER_PAGE


def test_the_table_of_later_graphs():
    accuracy = means("later-graphs")
    for suffix in ("", " (leave-one-out)"):
        cells = [
            f"{accuracy[graph + suffix]:.1f}" for graph in ("l0", PROPOSED, "nnk", "lle", "knn")
        ]
        assert f"| {' | '.join(cells)} |" in PAPER_PAGE
