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
from llgc_repro.paper.claims import ACCURACY_CLAIMS, NAMED_DATASETS, TIMING_CLAIMS, Verdicts
from llgc_repro.paper.readings import readings
from llgc_repro.report import summaries
from llgc_repro.report.claims_page import ClaimsPage
from llgc_repro.report.report import Report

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
    """The report of made-up trials, in which some methods gain on each data set."""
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
    return Report.of(replace(TEMPLATE, record=record, trials=trials, builds=builds))


def verdicts_of(report):
    return Verdicts(report.results, report.summary)


def accuracy_findings(gains, **more):
    verdicts = verdicts_of(planted({"l0-kmeans": gains}, **more))
    findings = [verdicts.accuracy[verdicts.cases[0], claim] for claim in ACCURACY_CLAIMS]
    for finding in findings:  # readings.csv must lead to the same verdict
        assert finding.tally.verdict(finding.intervals) == finding.verdict
    return findings


def remarks(results):
    report = Report.of(results)
    blocks = ClaimsPage(report.names, verdicts_of(report)).headline().blocks
    return [block for block in blocks if isinstance(block, str)]


@pytest.mark.parametrize(
    ("gains", "verdict", "holds_on", "reversed_on"),
    [
        (0.03, "supported", SEVEN, []),
        (0, "not shown", [], []),
        (-0.03, "refuted", [], SEVEN),
        ([0.03] * 6 + [0], "not shown", SEVEN[:6], []),
        ([0.03] * 6 + [-0.001], "not shown", SEVEN[:6], []),
        ([0.03] * 6 + [-0.03], "refuted", SEVEN[:6], SEVEN[6:]),
    ],
)
def test_accuracy_verdicts_follow_the_planted_effect(gains, verdict, holds_on, reversed_on):
    for finding in accuracy_findings(gains):
        assert finding.verdict == verdict
        assert (finding.won_on, finding.lost_on) == (holds_on, reversed_on)


@pytest.mark.parametrize("datasets", [["ecoli"], SEVEN[1:]])
def test_a_claim_about_every_data_set_needs_them_all(datasets):
    for finding in accuracy_findings(0.1, datasets=datasets):
        assert (finding.verdict, finding.won_on) == ("not shown", datasets)


def test_a_sure_but_tiny_gain_is_not_a_clear_one():
    finding = accuracy_findings(0.003, noise=0.001)[0]
    assert (finding.verdict, set(finding.outcomes.values())) == ("not shown", {"small win"})


def test_identical_methods_support_nothing():
    assert [finding.verdict for finding in accuracy_findings(0, noise=0)] == ["not shown"] * 2


@pytest.mark.parametrize(
    ("top_share", "balanced", "said"),
    [(1, -0.1, "it is a win: +10.0"), (1, 0.1, "it is a loss"), (1, 0, "undecided"), (0.5, -1, "")],
)
def test_a_loss_to_a_method_that_guesses_one_class_is_called_that(top_share, balanced, said):
    results = planted({"l0": [0.05] + [0] * 6}).results
    results.trials["balanced_accuracy"] = 0.6
    is_rival = results.trials["method"] == "l0"
    results.trials.loc[is_rival, ["top_class_share", "balanced_accuracy"]] = (
        top_share,
        0.6 + balanced,
    )
    found = remarks(results)
    assert len(found) == bool(said)
    assert all(line.startswith("Claim 2: the loss on") and said in line for line in found)


@pytest.mark.parametrize(("gains", "count"), [([-0.03, 0], 0), ([0, -0.03], 2)])
def test_a_loss_only_on_other_data_is_called_that(gains, count):
    found = remarks(planted({"l0-kmeans": gains}, datasets=["iris", "sonar"]).results)
    assert sum("no loss is on a data set that the paper names" in line for line in found) == count


@pytest.mark.parametrize("others", [[], ["knn", "1nn"], [{"graph": "knn", "k": [*range(1, 12)]}]])
def test_one_comparison_has_one_interval_whatever_else_is_run(others):
    summary = planted({"l0-kmeans": 0.03}, methods=FOUR + others).summary
    pairs = summary["comparisons"].query("method == 'l0-kmeans'")
    both = summary["claims"].merge(pairs, on=["dataset", "rival"])
    assert len(both) == 21
    assert both["low_x"].equals(both["low_y"])
    standard_error = 0.01 * np.sqrt(2 / 20)
    for table, family in ((summary["claims"], 21), (pairs[~pairs["rival"].isin(FOUR)], None)):
        if len(table):
            methods = summary["ranking"]["method"].nunique()
            family = family or 7 * methods * (methods - 1) / 2
            expected = stats.t.isf(0.025 / family, 19) * standard_error
            assert (table["high"] - table["mean"]).mean() == pytest.approx(expected, rel=0.1)


def timed(usually, but, rounds, datasets=SEVEN):
    """The verdicts of a run whose rivals take so many times the 2 ms of LLGC(l0,K)."""
    results = planted({}, datasets=datasets).results
    ratios = results.builds["dataset"].map(lambda name: but.get(name, usually))
    seconds = 0.002 * ratios.where(results.builds["method"] != "l0-kmeans", 1)
    builds = results.builds.assign(graph_seconds=seconds)
    timings = builds.merge(pd.DataFrame({"round": range(rounds)}), how="cross")
    load = 2 + np.sin(timings["round"])  # which only a paired interval sees through
    scatter = np.random.default_rng(0).lognormal(0, 0.02, len(timings))
    timings["seconds"] = timings["graph_seconds"] * load * scatter
    return verdicts_of(Report.of(replace(results, builds=builds, timings=timings)))


@pytest.mark.parametrize(
    ("usually", "but", "rounds", "expected"),
    [
        (50, {}, 10, ["supported", "supported"]),
        (1.2, {}, 10, ["not shown", "supported"]),
        (1, {}, 10, ["not shown", "not shown"]),
        (0.8, {}, 10, ["refuted", "refuted"]),
        (5, {"iris": 0.8}, 10, ["supported", "refuted"]),
        (5, {"diabetes": 1}, 10, ["not shown", "supported"]),
        (5, {"diabetes": 1.5}, 10, ["supported", "supported"]),
        (1.2, {}, 3, ["not shown", "not shown"]),
        (0.8, {}, 0, ["not shown", "not shown"]),
        (3, {"iris": 0.5}, 0, ["supported", "refuted"]),
    ],
)
def test_timing_verdicts_follow_the_planted_seconds(usually, but, rounds, expected):
    verdicts = timed(usually, but, rounds)
    assert [verdicts.speed(claim).verdict for claim in TIMING_CLAIMS] == expected


def test_a_ratio_of_times_pairs_the_rounds_and_withstands_a_slow_one():
    verdicts = timed(3, {}, 4)
    timings = verdicts.results.timings
    timings.loc[(timings["method"] == "l0-kmeans") & (timings["round"] == 2), "seconds"] *= 2
    ratio = Verdicts(verdicts.results, verdicts.summary).times(TIMING_CLAIMS[1])["iris"].ratio
    assert ratio == pytest.approx((3, 1.5, 3), rel=0.07)


def test_one_other_data_set_does_not_show_no_more_time_elsewhere():
    verdicts = timed(9, {}, 10, ["sonar"])
    assert [verdicts.speed(claim).verdict for claim in TIMING_CLAIMS] == ["supported", "not shown"]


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
    monkeypatch.setattr(summaries, "MOST_CASES_IN_FULL", most_in_full)
    methods = [*FOUR, {"graph": "rbf", "sigma": 1}, {"graph": "l0-kmeans", "clusters": 4}]
    gains = {"rbf": 0.1, "rbf[sigma=1.0]": 0.03, "l0-kmeans[clusters=4]": 0.06}
    report = planted(gains, methods)
    (case, nearest), (_, second), *_ = verdicts_of(report).standings.items()
    assert case.reading == "sigma=1.0 clusters=4"
    assert (nearest.best_on, nearest.tallies, second.best_on) == (7, [(7, 0, 0)] * 2, 0)
    assert report.summary["claims"]["reading"].nunique() == (4 if most_in_full == 4 else 1)
