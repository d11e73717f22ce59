"""The verdict logic on planted effects, and its statistics against SciPy's."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from llgc_repro.experiment.config import Config
from llgc_repro.experiment.results import TRIAL_KEYS, read_results
from llgc_repro.paper.claims import TIMING_CLAIMS, Finding, Verdict
from llgc_repro.paper.readings import readings
from llgc_repro.paper.verdict import Verdicts
from llgc_repro.report.names import Names
from llgc_repro.report.statistics import paired_interval, rank_across_datasets
from llgc_repro.report.summary import summarise

TEMPLATE = read_results(Path(__file__).parent / "format-1")
DATASETS = ["ionosphere", "iris", "wine"]
METHODS = ["rbf", "l1", "l0", "l0-kmeans"]


def planted(gains=(0, 0, 0), seconds=(1, 1, 1, 1), noise=0.02):
    """Verdicts on made-up trials, in which l0-kmeans gains so much on each data set."""
    config = Config.parse({"dataset": DATASETS}).resolved()
    datasets = [TEMPLATE.record.datasets[0].model_copy(update={"name": name}) for name in DATASETS]
    record = TEMPLATE.record.model_copy(update={"config": config, "datasets": datasets})
    keys = product(DATASETS, METHODS, ["minmax"], ["stratified"], config["label_counts"], range(20))
    trials = pd.DataFrame(keys, columns=TRIAL_KEYS)
    gain = trials["dataset"].map(dict(zip(DATASETS, gains, strict=True)))
    luck_of_the_split = 0.2 * np.sin(trials["repeat"])  # which only a paired test sees through
    scatter = np.random.default_rng(0).normal(0, noise, (len(trials) // 120, 120))
    scatter = (scatter - scatter.mean(axis=1, keepdims=True)).ravel()
    trials["accuracy"] = (
        0.6 + luck_of_the_split + scatter + gain * (trials["method"] == "l0-kmeans")
    )
    trials[["balanced_accuracy", "unreached", "top_class_share", "solve_seconds"]] = 0.0
    builds = trials[["dataset", "method", "scale"]].drop_duplicates()
    builds["graph_seconds"] = builds["method"].map(dict(zip(METHODS, seconds, strict=True)))
    results = replace(TEMPLATE, record=record, builds=builds.assign(prepare_seconds=0, threads=1))
    return Verdicts(Names(record), summarise(results, trials)).first


@pytest.mark.parametrize(
    ("gains", "verdict", "holds_on", "reversed_on"),
    [
        ((0.03, 0.03, 0.03), "supported", DATASETS, []),
        ((0, 0, 0), "not supported", [], []),
        ((-0.03, -0.03, -0.03), "not supported", [], DATASETS),
        ((0.03, 0, 0.03), "partly supported", ["ionosphere", "wine"], []),
        ((0.03, -0.03, -0.03), "not supported", ["ionosphere"], ["iris", "wine"]),
    ],
)
def test_accuracy_verdicts_follow_the_planted_effect(gains, verdict, holds_on, reversed_on):
    for finding in planted(gains)[:2]:
        assert finding.verdict == verdict
        assert (finding.supported_on, finding.reversed_on) == (holds_on, reversed_on)


def test_a_sure_but_tiny_gain_is_not_a_clear_one():
    assert planted((0.003,) * 3, noise=0.001)[0].verdict == "partly supported"


def test_identical_methods_support_nothing():
    assert [finding.verdict for finding in planted(noise=0)[:2]] == ["not supported"] * 2


def test_the_intervals_widen_with_the_number_of_comparisons_in_the_verdict():
    evidence = pd.concat(finding.evidence for finding in planted()[:2])
    standard_error = 0.02 * np.sqrt(2 / 120)
    expected = stats.t.isf(0.025 / len(evidence), 19) * standard_error  # uncorrected: a third less
    assert (evidence["high"] - evidence["mean"]).mean() == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize(
    ("seconds", "verdicts"),
    [
        ((2, 50, 1, 1), ["supported", "supported"]),
        ((1, 1, 1, 1), ["not supported", "partly supported"]),
        ((1, 1.5, 1, 1), ["partly supported", "partly supported"]),
        ((1, 1, 1, 3), ["not supported", "not supported"]),
    ],
)
def test_timing_verdicts_follow_the_planted_times(seconds, verdicts):
    assert [finding.verdict for finding in planted(seconds=seconds)[2:]] == verdicts


def test_an_interval_is_the_paired_t_interval_at_the_corrected_level():
    ours, theirs = np.random.default_rng(1).random((2, 20))
    expected = stats.ttest_rel(ours, theirs).confidence_interval(1 - 0.05 / 24)
    assert paired_interval(ours, theirs, 24)[1:] == pytest.approx(expected, abs=1e-8)


def test_ranks_across_data_sets():
    # Demšar's critical difference for 4 methods on 14 data sets is 1.25 ranks.
    accuracies = np.array([[0.9, 0.8, 0.7, 0.6]] * 14)
    ranks = rank_across_datasets(accuracies)
    assert ranks.mean_ranks.tolist() == [1, 2, 3, 4]
    assert ranks.behind_the_first == [2, 3]
    assert ranks.friedman_p == pytest.approx(stats.chi2.sf(14 * 3, 3))
    assert rank_across_datasets(np.ones((5, 3))).friedman_p is None


def test_a_reading_pairs_only_variants_that_agree_on_shared_settings():
    methods = [
        {"graph": METHODS, "alpha": [0.5, 0.99]},
        {"graph": "l0-kmeans", "clusters": 4},
        {"graph": "l0-kmeans", "steps": 2},  # no l0 takes 2 steps, so this is no reading
    ]
    config = Config.parse({"dataset": "iris", "methods": methods}).resolved()
    found = {
        r.name: r.methods
        for r in readings(Names(TEMPLATE.record.model_copy(update={"config": config})))
    }
    assert list(found) == ["defaults", "alpha=0.5", "clusters=4"]
    assert found["alpha=0.5"]["rbf"] == "rbf[alpha=0.5]"
    assert found["clusters=4"]["rbf"] == "rbf[alpha=0.99]"


def test_the_papers_two_timed_data_sets_decide_claim_3():
    verdicts = dict.fromkeys(["diabetes", "ionosphere"], Verdict.SUPPORTED)
    verdicts["iris"] = Verdict.NOT_SUPPORTED
    evidence = pd.DataFrame({"dataset": list(verdicts), "ratio": [5, 5, 1]})
    assert [Finding(claim, verdicts, evidence).verdict for claim in TIMING_CLAIMS] == [
        "supported",
        "partly supported",
    ]
