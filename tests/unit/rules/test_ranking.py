"""Tests ranking against SciPy, and its handling of ties, missing scores and entry rules."""

import csv
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import rankdata

from podium.api.leaderboard import Function, Leaderboard, Ties
from podium.rules.board import rank
from podium.rules.board_csv import to_csv
from podium.rules.entries import Entry
from tests.unit.builders import after

RULES = [(name, ties) for name in get_args(Function) for ties in (get_args(Ties) if "Rank" in name else ["Min"])]
TASKS = "abc"
ORDERS = st.sampled_from(["Ascending", "Descending"])
# There are few values, so that ties are common. None is a missing score.
CELLS = st.sampled_from([None, -0.3, 0.0, 0.1, 0.2, 0.3, 7.0])
TABLES = st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=8)
WEIGHTS = st.none() | st.lists(st.sampled_from([0, 0.5, 1, 3]), min_size=3, max_size=3).filter(any)


def entry(number, values, participant=None, **fields):
    scores = {task: value for task, value in zip(TASKS, values, strict=False) if value is not None}
    return Entry(f"s{number}", "main", participant or f"p{number}", after(number), scores={"main": scores}, **fields)


def leaderboard(function, ties="Min", orders=("Descending",) * 3, weights=None, order=None, **fields):
    computed = {"function": function, "of": list(TASKS[: len(orders)]), "ties": ties, "weights": weights}
    columns = [{"name": task, "order": direction} for task, direction in zip(TASKS, orders, strict=False)]
    overall = {"name": "all", "computed": computed, "order": order}
    return Leaderboard.model_validate({"columns": [overall, *columns], **fields})


def one_column(column=None, **fields):
    return Leaderboard.model_validate({"columns": [{"name": "a"} | (column or {})], **fields})


def places(board, entries):
    return " ".join(f"{row.rank}:{row.submission}" for row in rank(board, "main", entries).rows)


def scipy_ranks(values, ascending, method):
    return rankdata(np.where(np.isnan(values), np.inf, values if ascending else -values), method=method)


def expected_values(table, function, ties, orders, weights):
    series = np.array(table, dtype=float).T
    if "Rank" in function:
        pairs = zip(series, orders, strict=True)
        series = np.array([scipy_ranks(values, order == "Ascending", ties.lower()) for values, order in pairs])
    if function in ("Min", "Max"):
        return series.min(axis=0) if function == "Min" else series.max(axis=0)
    if "Sum" in function:
        return (series.T * (weights or 1)).sum(axis=1)
    return np.average(1 / series if "Reciprocal" in function else series, axis=0, weights=weights)


@pytest.mark.parametrize(("function", "ties"), RULES)
@settings(max_examples=60)
@given(table=TABLES, orders=st.tuples(ORDERS, ORDERS, ORDERS), order=ORDERS, weights=WEIGHTS, data=st.data())
def test_boards_agree_with_scipy_in_any_order_of_arrival(function, ties, table, orders, order, weights, data):
    weights = None if function in ("Min", "Max") else weights
    arrivals = data.draw(st.permutations([entry(number, values) for number, values in enumerate(table)]))
    rows = rank(leaderboard(function, ties, orders, weights, order), "main", arrivals).rows

    values = expected_values(table, function, ties, orders, weights).round(9)
    ranks = scipy_ranks(values, order == "Ascending", "min")
    listed = np.argsort(ranks, kind="stable")
    assert [(row.rank, row.submission) for row in rows] == [(ranks[number], f"s{number}") for number in listed]
    np.testing.assert_allclose([row.scores.get("all", np.nan) for row in rows], values[listed], atol=1e-9)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([(0.1, 0.2, -0.3), (0.0, 0.0, 0.0)], "1:s0 1:s1"),
        ([(1000.1, -1000.0, 0.0), (0.1, 0.0, 0.0)], "1:s0 1:s1"),
        ([(0.1, 0.2, 0.3), (0.3, 0.2, 0.1)], "1:s0 1:s1"),
        ([(1e-20, 0.0, 0.0), (2e-20, 0.0, 0.0)], "1:s1 2:s0"),
        ([(1e308, 1e308, 1e308), (1.0, 0.0, 0.0)], "1:s1 2:s0"),
    ],
)
def test_sums_tie_exactly_when_they_are_equal_in_decimal(values, expected):
    assert places(leaderboard("Sum"), [entry(number, row) for number, row in enumerate(values)]) == expected


@pytest.mark.parametrize(("function", "ties"), RULES)
@settings(max_examples=30)
@given(table=TABLES, orders=st.tuples(ORDERS, ORDERS, ORDERS), order=ORDERS, task=st.integers(0, 2))
def test_a_missing_score_never_helps(function, ties, table, orders, order, task):
    board = leaderboard(function, ties, orders, order=None if "Rank" in function else order)
    others = [entry(number, values) for number, values in enumerate(table)][1:]
    crashed = [None if index == task else value for index, value in enumerate(table[0])]

    def place(values):
        return next(row.rank for row in rank(board, "main", [entry(0, values), *others]).rows if row.submission == "s0")

    assert place(crashed) >= place(table[0])


@pytest.mark.parametrize(("order", "expected"), [("Ascending", "1:s2 2:s1 3:s0"), ("Descending", "1:s1 2:s2 3:s0")])
def test_a_missing_score_is_last_in_either_direction(order, expected):
    assert places(one_column({"order": order}), [entry(0, [None]), entry(1, [5]), entry(2, [-5])]) == expected


HISTORY = [entry(number, [score], "red") for number, score in enumerate([2, 9, 9, 3, 1])]


@pytest.mark.parametrize(
    ("rule", "changes", "expected"),
    [
        ("Best", {}, "1:s1"),
        ("Best", {1: {"excluded": True}, 2: {"test": True}}, "1:s3"),
        ("Last", {}, "1:s4"),
        ("Last", {4: {"scores": None}}, "1:s3"),
        ("All", {}, "1:s1 1:s2 3:s3 4:s0 5:s4"),
        ("Chosen", {}, "1:s4"),
        ("Chosen", {1: {"chosen": True}, 3: {"chosen": True}}, "1:s3"),
        ("Chosen", {0: {"chosen": True}, 3: {"chosen": True, "excluded": True}}, "1:s0"),
    ],
)
@settings(max_examples=10)
@given(finished=st.permutations(range(5)))
def test_the_entry_that_stands_does_not_depend_on_the_order_of_finishing(rule, changes, expected, finished):
    entries = [replace(HISTORY[number], **changes.get(number, {})) for number in finished]
    assert places(one_column(entry=rule), entries) == expected


def test_ranks_are_among_the_entries_on_the_board_and_all_move_when_one_arrives():
    def mean_ranks(entries):
        return {row.submission: row.scores["all"] for row in rank(leaderboard("MeanRank"), "main", entries).rows}

    entries = [entry(0, [3, 3, 3], "red"), entry(1, [2, 2, 2], "red"), entry(2, [1, 1, 1])]
    assert mean_ranks([*entries, entry(3, [9, 9, 9], excluded=True)]) == {"s0": 1, "s2": 2}
    assert mean_ranks([*entries, entry(3, [9, 9, 9])]) == {"s3": 1, "s0": 2, "s2": 3}


@given(own=TABLES, others=TABLES)
def test_best_under_a_rank_column_is_settled_among_the_participants_own(own, others):
    entries = [entry(number, values, "red") for number, values in enumerate(own)]
    entries += [entry(number, values) for number, values in enumerate(others, 10)]
    best = expected_values(own, "MeanRank", "Min", ["Descending"] * 3, None).argmin()
    rows = rank(leaderboard("MeanRank"), "main", entries).rows
    assert [row.submission for row in rows if row.participant == "red"] == [f"s{best}"]


def test_precision_hiding_and_groups_change_no_rank():
    board = one_column({"precision": 1, "hidden": True, "group": "Private"})
    assert places(board, [entry(0, [0.501]), entry(1, [0.502])]) == "1:s1 2:s0"
    assert rank(board, "main", []).columns == board.columns


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", '=a,"b";c'])
def test_no_csv_cell_starts_a_formula(name):
    board = rank(one_column({"name": name, "score": "a"}), "main", [entry(0, [-1], name)])
    heading, row = csv.reader(to_csv(board).splitlines())
    assert (heading[3], row) == (f"'{name}", ["1", f"'{name}", "s0", "-1.0"])
