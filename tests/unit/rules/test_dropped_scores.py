"""Tests that a board never ranks on a score that a status has dropped."""

import pytest

from podium.api.leaderboard import Leaderboard
from podium.api.submission import State
from podium.contract.plan import Plan
from podium.contract.reasons import Failure
from podium.contract.report import Report
from podium.rules import lifecycle, migration
from podium.rules.board import board_of, rank
from podium.rules.entries import Entry
from podium.workloads.plans import plan_for
from tests.unit.builders import NOW, after, competition, family, phase, revision, submission
from tests.unit.rules.test_lifecycle import ended, run_fan_out

KEYS = [f"dice_of_case_number_{number:03}" for number in range(150)]
WIDE = {"columns": [{"name": "mean", "computed": {"function": "Mean", "of": KEYS}}, *({"name": key} for key in KEYS)]}


def reported_entry(name, scores, released=False, board=WIDE):
    """Returns the entry of a run that gave these scores. With `released`, the first release's referee reports them."""
    pinned = revision(phase(leaderboard=board))
    report, columns = Report("Scored", "Scored.", scores), pinned.own.columns
    status, _ = run_fan_out(
        pinned, lambda _: ended(report.within(4096, columns) if released else report.packed(4096, columns))
    )
    return Entry.of(submission(name, participant=name).model_copy(update={"status": status}))


def wide_board(*entries):
    main = phase(leaderboard=WIDE)
    return board_of(main, competition(), [main], entries)


GOOD, ZEROS = dict.fromkeys(KEYS, 0.9123456789012), dict.fromkeys(KEYS, 0.0)


def test_the_better_entry_wins_a_wide_board():
    board = wide_board(reported_entry("zeros", ZEROS), reported_entry("good", GOOD))
    assert [(row.participant, row.scores["mean"]) for row in board.rows] == [("good", 0.9123456789012), ("zeros", 0)]
    assert board.warning is None


def test_an_older_status_withholds_the_ranking_and_names_the_remedy():
    board = wide_board(reported_entry("zeros", ZEROS), reported_entry("good", GOOD, released=True))
    assert (board.rows, board.withheld) == ([], True)
    assert board.warning.startswith("Nobody is ranked") and board.warning.endswith("podium rescore good")


def test_the_warning_names_the_phase_when_many_submissions_need_a_rescore():
    board = wide_board(*(reported_entry(f"team-{number}", GOOD, released=True) for number in range(11)))
    assert board.warning.endswith("podium rescore phase/main")


def test_a_score_that_was_never_given_is_just_missing():
    extras = {f"extra_{number}": 0.1 for number in range(500)}
    partial = reported_entry("partial", dict(list(GOOD.items())[1:]) | extras)
    board = wide_board(partial, reported_entry("zeros", ZEROS))
    assert partial.truncated
    assert ([row.participant for row in board.rows], board.warning) == (["zeros", "partial"], None)


def test_a_board_is_withheld_if_a_column_added_later_may_have_been_dropped():
    assert wide_board(reported_entry("good", GOOD, board={"columns": [{"name": KEYS[0]}]})).withheld


def entry(number, participant, scores, truncated=False):
    dropped = {"main": frozenset()} if truncated else None
    return Entry(
        f"s{number}", "main", participant, after(number), State.SUCCEEDED, scores={"main": scores}, truncated=dropped
    )


RANKED = {"name": "rank", "computed": {"function": "MeanRank", "of": ["a", "b"]}}
ENTRIES = [entry(1, "red", {"a": 9}, True), entry(2, "red", {"a": 1, "b": 1}), entry(3, "blue", {"a": 2, "b": 2})]


@pytest.mark.parametrize(
    ("rule", "sort_by", "rows", "warns"),
    [
        ("Last", "b", [("s3", {"a": 2, "b": 2, "rank": 1}), ("s2", {"a": 1, "b": 1, "rank": 2})], False),
        ("Best", "a", [("s1", {"a": 9}), ("s3", {"a": 2, "b": 2})], True),
        ("Best", "b", [], True),
        ("All", "rank", [], True),
    ],
)
def test_only_what_depends_on_a_dropped_score_is_left_out(rule, sort_by, rows, warns):
    board = rank(
        Leaderboard(entry=rule, sort_by=sort_by, columns=[{"name": "a"}, {"name": "b"}, RANKED]), "main", ENTRIES
    )
    assert ([(row.submission, row.scores) for row in board.rows], bool(board.warning)) == (rows, warns)


def test_a_migration_waits_until_it_can_tell_a_participants_best():
    moves = migration.moves(phase(leaderboard={"columns": [{"name": "b"}]}), competition(), ENTRIES, after(9), ())
    assert (list(moves.ready), moves.waiting) == (["blue"], 1)


def columns(stem, count, **fields):
    return {"columns": [{"name": f"{stem}{number}", **fields} for number in range(count)]}


def test_two_boards_may_not_ask_more_of_one_run_than_it_can_report():
    parent, _, other = family(leaderboard=columns("x", 200, phase="a"))
    with pytest.raises(Failure, match="read 221 scores from one run, which can report 220"):
        revision(parent, phase("a", leaderboard=columns("y", 21)), other)
    parent, _, other = family(leaderboard=columns("x", 200))
    assert len(revision(parent, phase("a", leaderboard=columns("y", 200)), other).run("a").columns) == 200


def test_a_child_reports_the_columns_of_the_competitions_board():
    parent, *_ = family(leaderboard=columns("x", 1))
    pinned = revision(parent, phase("a"), phase("b"), of=competition(leaderboard=columns("y", 1)))
    assert pinned.run("a").columns == ["x0", "y0"]


def test_scores_too_large_to_store_end_the_submission_with_the_reason():
    wide = columns("\N{GRINNING FACE}" * 197, 200)
    children = [phase(name, leaderboard=wide) for name in "abc"]
    pinned = revision(phase(children=[{"phase": name} for name in "abc"], scoring=None), *children)
    keys = pinned.run("a").columns
    status, _ = run_fan_out(pinned, lambda _: ended(Report("Scored", "", dict.fromkeys(keys, 1.0)).packed(4096, keys)))
    assert (status.state, status.reason) == ("Failed", "InvalidSpec")
    assert len(status.model_dump_json()) < 10_000


def test_a_plan_of_any_size_fits_its_variables():
    pinned = revision(phase(leaderboard=columns("\N{GRINNING FACE}" * 197, 200)))
    plan = plan_for(lifecycle.start(lifecycle.begin(submission(), pinned), pinned, 1, 1, NOW), pinned, "main")
    assert len(plan.dumps().encode()) > 128 << 10 > max(len(part.encode()) for part in plan.variables().values())
    assert Plan.from_variables(plan.variables()) == plan
