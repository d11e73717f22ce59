"""The verdict logic, on planted effects."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from llgc_repro.experiment.config import Config
from llgc_repro.experiment.results import TRIAL_KEYS, read_results
from llgc_repro.paper import evidence
from llgc_repro.paper.claims import NAMED_DATASETS, TIMING_CLAIMS, TimePair, timing_finding
from llgc_repro.paper.readings import readings
from llgc_repro.paper.search import Search
from llgc_repro.paper.verdict import Verdicts
from llgc_repro.report.pages import names_of
from llgc_repro.report.summaries import summarise

TEMPLATE = read_results(Path(__file__).parents[1] / "format-1")
SEVEN = sorted(NAMED_DATASETS)
FOUR = ["rbf", "l1", "l0", "l0-kmeans"]


def record_of(methods, datasets=SEVEN):
    config = Config.parse({"dataset": datasets, "methods": methods, "label_counts": 5}).resolved()
    like = TEMPLATE.record.datasets[0]
    splits = {"label_counts": [5], "repeats": 20}
    described = [like.model_copy(update={"name": name} | splits) for name in datasets]
    return TEMPLATE.record.model_copy(update={"config": config, "datasets": described})


def planted(gains, methods=FOUR, datasets=SEVEN, noise=0.01):
    """The names and the summary of made-up trials, in which some methods gain on each data set."""
    record = record_of(methods, datasets)
    names = [entry["name"] for entry in record.config["methods"]]
    keys = product(datasets, names, ["minmax"], ["stratified"], [5], range(20))
    trials = pd.DataFrame(keys, columns=TRIAL_KEYS)
    gain = [np.broadcast_to(gains.get(name, 0), len(datasets)) for name in names]
    luck_of_the_split = 0.2 * np.sin(trials["repeat"])  # which only a paired test sees through
    scatter = np.random.default_rng(0).normal(0, noise, (len(trials) // 20, 20))
    scatter -= scatter.mean(axis=1, keepdims=True)
    trials["accuracy"] = 0.6 + luck_of_the_split + scatter.ravel() + np.transpose(gain).repeat(20)
    trials[["balanced_accuracy", "unreached", "top_class_share", "solve_seconds"]] = 0.0
    builds = trials[["dataset", "method", "scale"]].drop_duplicates()
    builds = builds.assign(graph_seconds=1, prepare_seconds=0, threads=1)
    return names_of(record), summarise(
        replace(TEMPLATE, record=record, trials=trials, builds=builds)
    )


def accuracy_findings(gains, **more):
    names, summary = planted({"l0-kmeans": gains}, **more)
    return Verdicts(names, summary.claims, summary.ranking, summary.timing).findings[:2]


@pytest.mark.parametrize(
    ("gains", "verdict", "holds_on", "reversed_on"),
    [
        (0.03, "supported", SEVEN, []),
        (0, "not supported", [], []),
        (-0.03, "not supported", [], SEVEN),
        ([0.03] * 6 + [0], "partly supported", SEVEN[:6], []),
        ([0.03] * 3 + [-0.03] * 4, "not supported", SEVEN[:3], SEVEN[3:]),
    ],
)
def test_accuracy_verdicts_follow_the_planted_effect(gains, verdict, holds_on, reversed_on):
    for finding in accuracy_findings(gains):
        assert finding.verdict == verdict
        assert (finding.supported_on, finding.reversed_on) == (holds_on, reversed_on)


@pytest.mark.parametrize("datasets", [["ecoli"], SEVEN[1:]])
def test_a_claim_about_every_data_set_needs_them_all(datasets):
    for finding in accuracy_findings(0.1, datasets=datasets):
        assert (finding.verdict, finding.supported_on) == ("partly supported", datasets)


def test_a_sure_but_tiny_gain_is_not_a_clear_one():
    assert accuracy_findings(0.003, noise=0.001)[0].verdict == "partly supported"


def test_identical_methods_support_nothing():
    assert [finding.verdict for finding in accuracy_findings(0, noise=0)] == ["not supported"] * 2


@pytest.mark.parametrize("others", [[], ["knn", "1nn"], [{"graph": "knn", "k": [*range(1, 12)]}]])
def test_one_comparison_has_one_interval_whatever_else_is_run(others):
    _, summary = planted({"l0-kmeans": 0.03}, methods=FOUR + others)
    pairs = summary.comparisons.query("method == 'l0-kmeans'")
    both = summary.claims.merge(pairs, on=["dataset", "rival"])
    assert len(both) == 21
    assert both["low_x"].equals(both["low_y"])
    standard_error = 0.01 * np.sqrt(2 / 20)
    for table, family in ((summary.claims, 21), (pairs[~pairs["rival"].isin(FOUR)], None)):
        if len(table):
            methods = summary.ranking["method"].nunique()
            family = family or 7 * methods * (methods - 1) / 2
            expected = stats.t.isf(0.025 / family, 19) * standard_error
            assert (table["high"] - table["mean"]).mean() == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    ("usually", "but", "verdicts"),
    [
        ((1, 50), {}, ["supported", "supported"]),
        ((1, 1.7), {}, ["partly supported", "supported"]),
        ((1, 1.3), {}, ["inconclusive", "inconclusive"]),
        ((1.3, 1), {}, ["inconclusive", "inconclusive"]),
        ((0.001, 0.005), {}, ["inconclusive", "inconclusive"]),
        ((3, 1), {}, ["not supported", "not supported"]),
        ((1, 5), {"iris": (5, 1)}, ["supported", "not supported"]),
        ((1, 5), {"iris": (0.002, 0.001)}, ["supported", "supported"]),
        ((1, 5), {"diabetes": (1, 1)}, ["inconclusive", "supported"]),
    ],
)
def test_timing_verdicts_follow_the_planted_seconds(usually, but, verdicts):
    times = {name: TimePair(*but.get(name, usually)) for name in SEVEN}
    assert [timing_finding(claim, times).verdict for claim in TIMING_CLAIMS] == verdicts


def test_one_other_data_set_does_not_show_no_more_time_elsewhere():
    findings = [timing_finding(claim, {"mine": TimePair(1, 9)}) for claim in TIMING_CLAIMS]
    assert [finding.verdict for finding in findings] == ["supported", "partly supported"]


@pytest.mark.parametrize(
    ("methods", "expected"),
    [
        ([{"graph": FOUR, "alpha": [0.5, 0.99]}], ["defaults", "alpha=0.5"]),
        (
            [{"graph": "rbf", "sigma": 1}, "l1", "l0", {"graph": "l0-kmeans", "clusters": 12}],
            ["sigma=1.0 clusters=12"],
        ),
        (
            [*FOUR, {"graph": "rbf", "sigma": 1}, {"graph": "l0-kmeans", "clusters": 4}],
            ["defaults", "sigma=1.0", "clusters=4", "sigma=1.0 clusters=4"],
        ),
        ([{"graph": "rbf", "alpha": 0.5}, *FOUR[1:]], ["rbf.alpha=0.5"]),
        ([{"graph": "rbf", "alpha": 0.5}, *FOUR], ["defaults", "rbf.alpha=0.5"]),
        ([{"graph": "rbf", "scale": "zscore"}, *FOUR[1:]], ["rbf.scale=zscore"]),
        (
            [{"graph": "rbf", "sigma": [1, 2], "select": "oracle"}, *FOUR[1:]],
            ["rbf.select=oracle"],
        ),
        (FOUR[1:], []),
    ],
)
def test_any_run_of_the_four_has_its_readings(methods, expected):
    assert list(readings(record_of(methods))) == expected


@pytest.mark.parametrize("most_in_full", [3, 4])
def test_the_search_finds_a_pattern_that_takes_two_settings_together(most_in_full, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_CASES_IN_FULL", most_in_full)
    methods = [*FOUR, {"graph": "rbf", "sigma": 1}, {"graph": "l0-kmeans", "clusters": 4}]
    gains = {"rbf": 0.1, "rbf[sigma=1.0]": 0.03, "l0-kmeans[clusters=4]": 0.06}
    names, summary = planted(gains, methods)
    nearest, second, *_ = Search(names, summary.readings, summary.ranking).patterns
    assert nearest.case.reading == "sigma=1.0 clusters=4"
    assert (nearest.best_on, nearest.holds_on, second.best_on) == (7, [7, 7], 0)
    assert summary.claims["reading"].nunique() == (4 if most_in_full == 4 else 1)
