"""Compares a board's history with the board itself, ranked again at each moment."""

from dataclasses import replace
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.leaderboard import Leaderboard
from podium.rules import choice_log
from podium.rules.board import BoardRules, rank
from podium.rules.choice_log import Change
from podium.rules.entries import Entry
from podium.rules.history import has_history, leading_scores
from tests.unit.builders import after

MEAN = {"name": "mean", "computed": {"function": "Mean", "of": ["a", "b"]}}
RANK = {"name": "rank", "computed": {"function": "MeanRank", "of": ["a", "b"]}}
COLUMNS = [{"name": "a"}, {"name": "b", "order": "Ascending"}, MEAN, RANK]
RULES = [
    *({"entry": entry} for entry in ("Best", "Last", "All", "Chosen")),
    *({"entry": "Chosen", "choose": {"count": count, "fillBy": "b"}} for count in (1, 2)),
]


@st.composite
def entries(draw):
    made = []
    for number in range(draw(st.integers(0, 8))):
        second = draw(st.integers(0, 6))
        times = sorted(draw(st.sets(st.integers(second, 9), max_size=3)))
        log = tuple(Change(int(after(time).timestamp() * 1000), index % 2 == 0) for index, time in enumerate(times))
        scores = {"main": {"a": draw(st.integers(0, 4)), "b": draw(st.integers(0, 4))}}
        chosen = log[-1].chosen if log else draw(st.booleans())
        entry = Entry(f"s{number}", "main", draw(st.sampled_from("xy")), after(second), scores=scores, chosen=chosen)
        made.append(replace(entry, choices=log, excluded=number == 3, baseline=number == 5))
    return made


def as_it_was(entry, time):
    earlier = [change.chosen for change in entry.choices if change.milliseconds <= time.timestamp() * 1000]
    return replace(entry, chosen=[False, *earlier][-1]) if entry.choices else entry


@pytest.mark.parametrize("rule", RULES)
@given(drawn=entries(), column=st.sampled_from(["a", "b", "mean"]))
def test_the_history_is_what_the_board_showed(rule, drawn, column):
    board, leaders = Leaderboard.model_validate(rule | {"columns": COLUMNS, "sortBy": column}), []
    for time in map(after, range(10)):
        rows = rank(board, "main", [as_it_was(entry, time) for entry in drawn if entry.submitted <= time]).rows
        leaders += [(time, row.scores[column]) for row in rows if row.rank][:1]
    changes = [next(same) for _, same in groupby(leaders, lambda leader: leader[1])]
    assert leading_scores(board, "main", drawn) == changes


@pytest.mark.parametrize(("column", "expected"), [("mean", True), ("rank", False)])
def test_a_rank_has_no_history(column, expected):
    board = Leaderboard.model_validate({"columns": COLUMNS, "sortBy": column})
    assert has_history(BoardRules("main", board, {"main"})) is expected


@given(st.text("+-0123456789 x"))
def test_any_annotation_reads_as_changes_that_survive_being_written(text):
    assert choice_log.read(choice_log.written(choice_log.read(text))) == choice_log.read(text)
