"""Tests finals, the public board and public ranks: on a Phase's board, on a child's, and in a migration."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.leaderboard import Leaderboard
from podium.api.submission import State
from podium.rules import migration
from podium.rules.board import board_of
from podium.rules.entries import Entry
from podium.rules.feedback import FeedbackPolicy
from podium.rules.private_scores import selection_warning
from podium.rules.standing import finals_of
from tests.unit.builders import NOW, after, competition, phase

END = after(100)
COLUMNS = [{"name": "auc"}, {"name": "private_auc"}]
BOARD = {"entry": "Chosen", "choose": {"count": 2, "fillBy": "auc"}, "sortBy": "private_auc", "columns": COLUMNS}


def entry(number, public, private, participant="red", run="main", **fields):
    scores = {run: {key: value for key, value in {"auc": public, "private_auc": private}.items() if value is not None}}
    return Entry(f"s{number}", "main", participant, after(number), State.SUCCEEDED, scores=scores, **fields)


def four(*picks, run="main"):
    """Returns Submissions whose private scores rise as their public ones fall."""
    return [entry(n, 10 - n, n, run=run, chosen=n in picks) for n in (1, 2, 3, 4)]


def main(**changes):
    return phase(leaderboard=BOARD | changes, endTime=END)


def organisers(entries, *phases):
    return board_of((phases or [main()])[0], competition(), phases, entries)


def participants(entries, now, *phases):
    phases = phases or [main()]
    return FeedbackPolicy(competition(), phases, now, admin=False).board(phases[0].name, entries)


def names(board):
    return [row.submission for row in board.rows]


@pytest.mark.parametrize(
    ("entries", "picked", "filled", "stands"),
    [
        (four(), "", "s1 s2", "s2"),
        (four(3), "s3", "s1", "s3"),
        (four(1), "s1", "s2", "s2"),
        (four(1, 4), "s1 s4", "", "s4"),
        (four(1, 2, 3), "s2 s3", "", "s3"),
        (four()[:1], "", "s1", "s1"),
        ([entry(1, 5, 1), entry(2, 5, 1), entry(3, 5, 9)], "", "s1 s2", "s1"),
        ([entry(1, None, 9), entry(2, 1, 1), entry(3, 2, 2)], "", "s3 s2", "s3"),
        ([*four(), entry(5, 9, 9, chosen=True, excluded=True), entry(6, 99, 9, test=True)], "", "s1 s2", "s2"),
    ],
)
def test_the_best_of_the_picks_and_the_best_public_scores_stands(entries, picked, filled, stands):
    finals = finals_of(Leaderboard.model_validate(BOARD), "main", entries)
    assert [[each.name for each in part] for part in (finals.picked, finals.filled)] == [picked.split(), filled.split()]
    assert names(organisers(entries)) == names(participants(entries, END)) == [stands]


def test_gaps_are_filled_in_the_columns_direction():
    columns = [{"name": "auc", "order": "Ascending"}, {"name": "private_auc"}]
    assert names(organisers(four(), main(columns=columns))) == ["s4"]


def test_the_public_board_shows_the_best_public_score_whatever_is_picked():
    columns = [{"name": "seconds"}, *COLUMNS]
    board = participants(four(3, 4), NOW, main(columns=columns))
    assert [row.json_dict() for row in board.rows] == [
        {"rank": 1, "participant": "red", "submission": "s1", "scores": {"auc": 9}}
    ]


def test_with_no_private_score_the_finals_stand_at_once():
    assert names(participants(four(3, 4), NOW, main(sortBy="auc"))) == ["s3"]


def test_without_choose_the_chosen_entry_stands_on_both_boards():
    assert [names(participants(four(3), now, main(choose=None))) for now in (NOW, END)] == [["s3"], ["s3"]]


def test_the_public_rank_is_the_participants_even_if_another_submission_stands():
    entries = [*four(3, 4), entry(5, 8, 5, "blue"), entry(6, 8, 0, "green")]
    for board in (organisers(entries), participants(entries, END)):
        assert [(row.rank, row.submission, row.public_rank) for row in board.rows] == [
            (1, "s5", 2),
            (2, "s4", 1),
            (3, "s6", 2),
        ]


def test_with_all_entries_the_public_rank_is_the_submissions():
    board = organisers(four(), main(entry="All", choose=None))
    assert [(row.submission, row.public_rank) for row in board.rows] == [("s4", 4), ("s3", 3), ("s2", 2), ("s1", 1)]


@pytest.mark.parametrize(
    "ranked", [main(sortBy="auc"), phase(leaderboard=BOARD, endTime=END, feedback={"scores": "AfterEnd"})]
)
def test_there_is_no_public_rank_where_participants_saw_no_other_order(ranked):
    assert [row.public_rank for row in organisers(four(), ranked).rows] == [None]


def family():
    columns = [
        {"name": "a", "phase": "a", "score": "auc"},
        {"name": "private_a", "phase": "a", "score": "private_auc"},
        {"name": "mean", "computed": {"function": "Mean", "of": ["a"]}},
        {"name": "final", "computed": {"function": "Mean", "of": ["private_a"]}},
    ]
    board = BOARD | {"columns": columns, "sortBy": "final", "choose": {"count": 2, "fillBy": "mean"}}
    return phase("a", acceptsSubmissions=False), phase(children=[{"phase": "a"}], leaderboard=board, endTime=END)


@pytest.mark.parametrize(("picks", "stands"), [((), "s2"), ((3,), "s3")])
def test_a_child_shows_the_best_of_its_parents_finals(picks, stands):
    entries, (child, parent) = four(*picks, run="a"), family()
    assert names(organisers(entries, child, parent)) == names(participants(entries, END, child, parent)) == [stands]
    assert names(participants(entries, NOW, child, parent)) == ["s1"]
    moved = migration.moves(child, competition(), entries, END, (), [parent]).ready["red"]
    assert [each.name for each in moved] == [stands]


@pytest.mark.parametrize(
    ("dropped", "picks", "is_withheld"),
    [
        (entry(5, None, 1), (), True),
        (entry(5, None, 1), (1, 2), False),
        (entry(5, 99, None), (), True),
        (entry(5, 0, None), (), False),
    ],
)
def test_a_dropped_score_withholds_the_board_only_if_it_could_change_what_stands(dropped, picks, is_withheld):
    entries = [*four(*picks), replace(dropped, truncated={"main": frozenset()})]
    assert organisers(entries).withheld == is_withheld
    assert migration.moves(main(), competition(), entries, END, ()).waiting == is_withheld


def test_a_dropped_public_score_leaves_the_public_ranks_empty_and_says_so():
    board = organisers([*four(1, 2), entry(5, None, 1, truncated={"main": frozenset()})])
    assert [row.public_rank for row in board.rows] == [None]
    assert board.warning.endswith("podium rescore s5")


@pytest.mark.parametrize(
    ("source", "picks", "before_the_end", "after_it"),
    [
        (main(), (), "s1", "s2"),
        (main(), (3, 4), "s3", "s4"),
        (main(entry="Best", choose=None), (), "s1", "s4"),
        (main(choose={"count": 1, "fillBy": "private_auc"}), (), "s1", "s4"),
        (main(choose=None), (2,), "s2", "s2"),
    ],
)
def test_private_scores_pick_what_migrates_only_after_the_end(source, picks, before_the_end, after_it):
    moved = [
        migration.moves(source, competition(), four(*picks), cutoff, ()).ready["red"] for cutoff in (after(9), END)
    ]
    assert [[each.name for each in own] for own in moved] == [[before_the_end], [after_it]]


SCORES = st.integers(0, 3)


@given(
    st.lists(st.tuples(st.sampled_from(["red", "blue"]), st.booleans(), SCORES, SCORES, SCORES), max_size=8),
    st.sampled_from(["open", "blind"]),
    st.sampled_from(["open", "blind"]),
)
def test_a_blind_childs_scores_change_neither_a_board_nor_a_migration_before_the_end(drawn, sort_by, fill_by):
    columns = [{"name": name, "phase": name, "score": "auc"} for name in ("open", "blind")]
    board = BOARD | {"columns": columns, "sortBy": sort_by, "choose": {"count": 2, "fillBy": fill_by}}
    phases = [
        phase(children=[{"phase": "open"}, {"phase": "blind"}], leaderboard=board, endTime=END),
        phase("open", acceptsSubmissions=False),
        phase("blind", acceptsSubmissions=False, feedback={"scores": "AfterEnd"}),
    ]

    def seen(world):
        entries = [
            replace(
                entry(n, 0, 0, name, chosen=chosen), scores={"open": {"auc": shown}, "blind": {"auc": blind[world]}}
            )
            for n, (name, chosen, shown, *blind) in enumerate(drawn)
        ]
        policy = FeedbackPolicy(competition(), phases, NOW, admin=False)
        moved = migration.moves(phases[0], competition(), entries, after(50), (), phases=phases).ready
        return [policy.board(name, entries).rows for name in ("main", "open")], [own[0].name for own in moved.values()]

    assert seen(0) == seen(1)


MEAN = {"name": "mean", "computed": {"function": "Mean", "of": ["auc", "private_auc"]}}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, None),
        ({"entry": "Best", "choose": None}, "Set entry: Chosen and choose: {count: 2, fillBy: auc}."),
        ({"entry": "Best", "choose": None, "sortBy": "mean", "columns": [*COLUMNS, MEAN]}, "best mean of all"),
        ({"entry": "Best", "choose": None, "sortBy": "auc"}, None),
        ({"entry": "Last", "choose": None}, None),
        ({"choose": {"fillBy": "private_auc"}}, "Set choose.fillBy to auc."),
    ],
)
def test_a_private_score_that_selects_among_all_submissions_is_warned_of(changes, words):
    warning = selection_warning(Leaderboard.model_validate(BOARD | changes))
    assert words in warning if words else warning is None
