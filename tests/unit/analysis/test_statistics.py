"""Compares the analysis with SciPy, where that has the same statistic."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

from podium.analysis import statistics
from podium.rules import ranking
from tests.unit.cases import MEAN_RANK, WITH_INTERVALS, Contest, rank_intervals

KEYS = arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([-1.5, 0.0, 0.25, 7.0, np.inf]))


def interval(tmp_path, values, groups=None, **uncertainty):
    contest = Contest(tmp_path, WITH_INTERVALS | {"uncertainty": uncertainty})
    contest.add("red", groups, dice=values)
    (row,) = contest.analyse().rows
    return row.low, row.high


def close_to(expected, share):
    return pytest.approx(tuple(expected), abs=share * (expected[1] - expected[0]))


@pytest.mark.parametrize("ties", ["Min", "Average", "Dense"])
@given(keys=KEYS)
def test_ranks_on_each_case_are_scipys_and_the_boards_own(ties, keys):
    ranks = statistics.case_ranks(keys, ties)
    assert ranks.tolist() == stats.rankdata(keys, ties.lower(), axis=0).tolist()
    assert ranks.T.tolist() == [ranking.ranks(case.tolist(), ties) for case in keys.T]


def test_mean_ranks_are_scipys_on_more_cases_than_a_board_has_columns(tmp_path):
    values = np.random.RandomState(0).randint(0, 9, (7, 1000)) / 8
    contest = Contest(tmp_path, {"columns": [MEAN_RANK]})
    for entry, own in enumerate(values):
        contest.add(str(entry), dice=own)
    found = {row.participant: row.scores["mean_rank"] for row in contest.analyse().rows}
    assert [found[str(entry)] for entry in range(7)] == pytest.approx(stats.rankdata(-values, "min", axis=0).mean(1))


@pytest.mark.parametrize("level", [0.8, 0.95, 0.99])
def test_the_interval_of_a_mean_is_scipys_percentile_bootstrap(tmp_path, level):
    values = np.random.RandomState(1).beta(6, 1.5, 400)
    options = {"confidence_level": level, "method": "percentile", "random_state": np.random.RandomState(1)}
    expected = stats.bootstrap((values,), np.mean, **options).confidence_interval
    assert interval(tmp_path, values, level=level) == close_to(expected, 0.05)


@pytest.mark.parametrize("cases", [10, 20, 50])
def test_with_few_cases_it_is_as_wide_as_students(tmp_path, cases):
    values = stats.norm.ppf((np.arange(cases) + 0.5) / cases)
    assert interval(tmp_path, values) == close_to(stats.ttest_1samp(values, 0).confidence_interval(), 0.05)


def test_a_group_is_resampled_as_one(tmp_path):
    patients = np.random.RandomState(3).normal(size=60)
    expected = stats.ttest_1samp(patients, 0).confidence_interval()
    assert interval(tmp_path, patients.repeat(4), [scan // 4 for scan in range(240)]) == close_to(expected, 0.05)


@pytest.mark.parametrize(("right", "cases"), [(0, 10), (17, 20), (50, 50), (731, 1000)])
def test_a_share_of_right_answers_gets_wilsons_interval(tmp_path, right, cases):
    expected = stats.binomtest(right, cases).proportion_ci(method="wilson")
    assert interval(tmp_path, [1] * right + [0] * (cases - right)) == close_to(expected, 0.011)


@pytest.mark.parametrize(("gap", "is_told_apart"), [(0.15, False), (0.25, True)])
def test_two_entries_are_told_apart_when_the_paired_t_test_does(tmp_path, gap, is_told_apart):
    random = np.random.RandomState(4)
    blue = random.normal(0, 5, 100)
    red = blue + gap + stats.zscore(random.normal(size=100))
    assert (stats.ttest_rel(red, blue).pvalue < 0.05) == is_told_apart
    contest = Contest(tmp_path, WITH_INTERVALS)
    contest.add("red", dice=red)
    contest.add("blue", dice=blue)
    expected = {"red": (1, 1), "blue": (2, 2)} if is_told_apart else {"red": (1, 2), "blue": (1, 2)}
    assert rank_intervals(contest.analyse()) == expected


@given(st.floats(-1e100, 1e100), st.floats(0, 1e100))
def test_rounding_keeps_an_interval_and_widens_it_by_little(low, width):
    high = low + width
    first, last = statistics.rounded(low, high)
    slack = 1e-6 * (high - low) + 1e-15 * max(abs(low), abs(high))
    assert first <= low + slack and last >= high - slack
    assert last - first <= 1.021 * (high - low) + 2 * slack
