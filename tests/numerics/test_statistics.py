"""The statistics against SciPy's, and against their definitions."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from llgc_repro.numerics.statistics import friedman_p, holm, paired_interval, ranks, wilcoxon_p


def test_an_interval_is_the_paired_t_interval_at_the_corrected_level():
    ours, theirs = np.random.default_rng(1).random((2, 20))
    expected = stats.ttest_rel(ours, theirs).confidence_interval(1 - 0.05 / 24)
    assert paired_interval(ours, theirs, 24)[1:] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("datasets", [2, 5, 8, 20, 45])
def test_wilcoxons_test_is_scipys(datasets):
    for differences in np.random.default_rng(datasets).normal(0.4, size=(10, datasets)):
        expected = stats.wilcoxon(differences, method="exact").pvalue
        assert wilcoxon_p(differences) == pytest.approx(expected, rel=1e-9)


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=9))
def test_wilcoxons_test_is_exact_with_ties_and_zeros(values):
    differences = np.array([value for value in values if value])
    signed_ranks = np.sign(differences) * stats.rankdata(np.abs(differences))
    sums = [abs(np.dot(signs, signed_ranks)) for signs in product([1, -1], repeat=len(differences))]
    round_off = 1e-13 * np.arange(len(values))
    p = wilcoxon_p(np.array(values) / 100 + round_off)
    assert p == pytest.approx(np.mean(np.array(sums) >= sums[0]))


def test_holms_correction():
    corrected = holm(np.array([0.04, 0.005, 0.9, 0.03, 0.6]))
    assert corrected == pytest.approx([0.12, 0.025, 1, 0.12, 1])


@pytest.mark.parametrize(("methods", "datasets"), list(product([3, 4, 10], [2, 3, 8])))
def test_friedmans_test_is_given_just_where_it_could_be_significant(methods, datasets):
    in_one_order = np.arange(methods)[:, None] * np.ones(datasets)
    least = stats.friedmanchisquare(*in_one_order).pvalue
    assert friedman_p(pd.DataFrame(in_one_order)) == (
        pytest.approx(least) if least < 0.05 else None
    )


@pytest.mark.parametrize("methods", [3, 7])
def test_friedmans_test_and_the_ranks_are_scipys_with_ties(methods):
    accuracies = np.random.default_rng(methods).integers(4, size=(methods, 9)) / 4
    table = pd.DataFrame(accuracies)
    assert friedman_p(table) == pytest.approx(stats.friedmanchisquare(*accuracies).pvalue)
    assert (ranks(table) == stats.rankdata(-accuracies, axis=0)).all(axis=None)
    assert friedman_p(pd.DataFrame(np.ones((3, 5)))) is None
