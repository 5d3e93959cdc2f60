"""Tests the order, ties and computed columns of small boards."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.leaderboard import Leaderboard
from podium.rules.board import board_of, rank
from podium.rules.board_csv import to_csv
from podium.rules.entries import Entry
from podium.rules.ranking import ranks
from tests.unit.builders import after, competition, family

COLUMNS = [{"name": "acc"}, {"name": "loss", "order": "Ascending"}]


def entry(number, participant, scores, test=False):
    return Entry(f"s{number}", "main", participant, after(number), test=test, scores=scores and {"main": scores})


ENTRIES = [
    entry(1, "red", {"acc": 0.9, "loss": 3}),
    entry(2, "blue", {"acc": 0.9, "loss": 2}),
    entry(3, "red", {"acc": 0.5, "loss": 1}),
    entry(4, "green", {"acc": 0.1}),
    entry(5, "red", None),
    entry(6, "organiser", {"acc": 1}, test=True),
]


def board(entries, **spec):
    return rank(Leaderboard.model_validate({"columns": COLUMNS} | spec), "main", entries)


@pytest.mark.parametrize(
    ("spec", "rows"),
    [
        ({}, "1:s1 1:s2 3:s4"),
        ({"entry": "Last"}, "1:s2 2:s3 3:s4"),
        ({"sortBy": "loss"}, "1:s3 2:s2 3:s4"),
        ({"thenBy": ["loss"]}, "1:s2 2:s1 3:s4"),
    ],
)
@given(entries=st.permutations(ENTRIES))
def test_rows_follow_the_entry_rule_and_the_sort_columns(spec, rows, entries):
    assert [f"{row.rank}:{row.submission}" for row in board(entries, **spec).rows] == rows.split()


@pytest.mark.parametrize(("ties", "expected"), [("Min", [3, 1, 1]), ("Average", [3, 1.5, 1.5]), ("Dense", [2, 1, 1])])
def test_equal_keys_share_a_rank_by_the_tie_rule(ties, expected):
    assert ranks([5, 2, 2], ties) == expected


@pytest.mark.parametrize(
    ("function", "values"),
    [("Mean", [1.95, 1.45, None]), ("Min", [0.9, 0.9, None]), ("MeanRank", [1.5, 1, 3]), ("SumOfRanks", [3, 2, 6])],
)
def test_a_computed_column_combines_its_inputs(function, values):
    columns = [*COLUMNS, {"name": "both", "computed": {"function": function, "of": ["acc", "loss"]}}]
    assert [row.scores.get("both") for row in board(ENTRIES, columns=columns).rows] == values


def test_a_child_is_ranked_from_its_parents_submissions():
    phases = family(leaderboard={"columns": [{"name": name, "score": "acc", "phase": name} for name in "ab"]})
    entries = [Entry("s1", "main", "red", after(1), scores={"a": {"acc": 1}, "b": {"acc": 2}})]
    scores = [board_of(member, competition(), phases, entries).rows[0].scores for member in phases]
    assert scores == [{"a": 1, "b": 2}, {"a": 1}, {"b": 2}]


def test_a_name_stays_text_in_csv():
    assert to_csv(board([entry(1, '=1;"x"', {"acc": -1})])).splitlines()[1] == '1,"\'=1;""x""","s1",-1.0,""'
