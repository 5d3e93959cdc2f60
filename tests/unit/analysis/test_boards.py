"""Analyses boards from their entries' files, and merges the results as the operator, the site and the CLI do."""

import csv
import io
from dataclasses import replace
from statistics import median

import numpy as np
import pytest

from podium.analysis import files
from podium.rules import case_results
from podium.rules.board import leaderboard_of
from podium.rules.board_csv import to_csv
from podium.rules.case_notes import notes as notes_for
from tests.unit.builders import after
from tests.unit.cases import LATER, MEAN_RANK, WITH_INTERVALS, Contest, cases_csv, mean, notes, rank_intervals

BY_MEAN_RANK = {"columns": [MEAN_RANK, {"name": "dice"}]}
PUBLIC_AND_PRIVATE = {
    "entry": "Last",
    "sortBy": "private_dice",
    "columns": [{"name": "dice"}, {"name": "private_dice"}],
    "uncertainty": {"score": "dice"},
}


def drawn(centre, seed=0, cases=40, spread=0.05):
    return np.random.RandomState(seed).normal(centre, spread, cases).tolist()


def three(contest, **options):
    """Adds two that are nearly tied, and one far behind."""
    red = drawn(0.8, 1)
    for name, values in {"red": red, "blue": [value - 0.001 for value in red[::-1]], "grey": drawn(0.5, 2)}.items():
        contest.add(name, dice=values, **options)
    return contest


def mean_ranks(board):
    return {row.participant: row.scores.get("mean_rank") for row in board.rows}


def test_rows_gain_intervals_and_so_does_the_csv(tmp_path):
    contest = three(Contest(tmp_path, WITH_INTERVALS))
    before = contest.board()
    assert [(row.rank, row.rank_low, row.low) for row in before.rows] == [(rank, None, None) for rank in (1, 2, 3)]
    assert notes_for(before, False) == ["The intervals are being computed."]
    board = contest.analyse()
    assert rank_intervals(board) == {"red": (1, 2), "blue": (1, 2), "grey": (3, 3)}
    assert all(row.low < row.scores["dice"] < row.high for row in board.rows) and not notes_for(board, True)
    first = next(csv.DictReader(io.StringIO(to_csv(board))))
    assert (first["rank_low"], first["rank_high"], float(first["low"])) == ("1", "2", board.rows[0].low)
    assert to_csv(before).splitlines()[0] == to_csv(board).splitlines()[0]


def test_the_order_of_a_files_rows_changes_nothing(tmp_path):
    contest = three(Contest(tmp_path, WITH_INTERVALS))
    expected = contest.analyse().rows
    for path in list(tmp_path.rglob("cases.csv"))[:2]:
        header, *lines = path.read_text().splitlines()
        path.unlink()
        path.with_name("Cases.CSV").write_text("\r\n".join([header.upper(), *lines[::-1]]), "utf-8-sig")
    assert contest.analyse().rows == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda contest: contest.add("green", dice=drawn(0.9)),
        lambda contest: contest.entries.pop(),
        lambda contest: setattr(contest, "disqualified", ["grey"]),
        lambda contest: contest.entries.append(replace(contest.entries.pop(), folders=(("main", "rescored"),))),
    ],
)
def test_intervals_go_when_their_inputs_change(tmp_path, change):
    contest = three(Contest(tmp_path, WITH_INTERVALS))
    contest.analyse()
    change(contest)
    board = contest.board()
    assert board.analysis.progress == "Pending" and set(rank_intervals(board).values()) == {(None, None)}


def test_a_submission_that_does_not_stand_needs_no_analysis(tmp_path):
    contest = three(Contest(tmp_path, WITH_INTERVALS))
    expected = contest.analyse().rows
    contest.add("red", dice=drawn(0.1))
    assert contest.board().rows == expected and not contest.needs().is_pending


def test_lower_can_be_better(tmp_path):
    contest = three(Contest(tmp_path, WITH_INTERVALS | {"columns": [{"name": "dice", "order": "Ascending"}]}))
    assert rank_intervals(contest.analyse()) == {"grey": (1, 1), "blue": (2, 3), "red": (2, 3)}


def test_equal_entries_share_their_ranks_and_a_baseline_has_only_a_score_interval(tmp_path):
    contest = Contest(tmp_path, WITH_INTERVALS)
    contest.add("best", dice=drawn(0.9), fields={"baseline": True})
    for name in ("red", "blue"):
        contest.add(name, dice=drawn(0.5))
    board = contest.analyse()
    assert rank_intervals(board) == {"best": (None, None), "red": (1, 2), "blue": (1, 2)}
    assert board.rows[0].low > board.rows[1].high


@pytest.mark.parametrize(
    ("values", "groups", "score", "cause"),
    [
        (drawn(0.5, cases=9), None, mean, "there are too few cases"),
        (drawn(0.5), [case % 9 for case in range(40)], mean, "there are too few groups of cases"),
        (drawn(0.5), None, median, "the score is not the mean of its cases"),
        (drawn(0.5), None, lambda values: 100 * mean(values), "the score is not the mean of its cases"),
    ],
)
def test_it_says_why_there_are_no_intervals(tmp_path, values, groups, score, cause):
    contest = Contest(tmp_path, WITH_INTERVALS)
    contest.add("red", groups, {"main": {"dice": score(values)}}, dice=values)
    board = contest.analyse()
    assert (board.rows[0].rank, board.rows[0].rank_low, board.rows[0].low) == (1, None, None)
    assert notes_for(contest.shown(), False) == [f"There are no intervals, because {cause}."]
    assert contest.needs().condition(None)[:2] == (False, "CasesIncomplete")


def test_few_cases_give_intervals_with_a_caution(tmp_path):
    contest = Contest(tmp_path, WITH_INTERVALS)
    contest.add("red", dice=drawn(0.5, cases=10))
    assert contest.analyse().rows[0].low
    assert contest.needs().condition(None) == (True, "Current", "With fewer than 30 cases, the intervals are rough.")


@pytest.mark.parametrize(
    "score", [lambda values: round(mean(values), 3), lambda values: mean([mean(values[:21]), *values[21:]])]
)
def test_a_score_may_be_rounded_or_the_mean_of_its_groups_means(tmp_path, score):
    contest, values = Contest(tmp_path, WITH_INTERVALS), drawn(0.2, cases=21) + drawn(0.7, cases=30)
    contest.add("red", [max(case, 20) for case in range(51)], {"main": {"dice": score(values)}}, dice=values)
    (row,) = (board := contest.analyse()).rows
    assert row.low < row.scores["dice"] < row.high and not notes(board)


def test_an_entry_without_cases_may_be_above_or_below_any_other(tmp_path):
    contest = three(Contest(tmp_path, WITH_INTERVALS))
    contest.add("old", scores={"main": {"dice": 0.1}})
    contest.add("unscored", scores={"main": {"other": 1}})
    board, none = contest.analyse(), (None, None)
    assert rank_intervals(board) == {"red": (1, 3), "blue": (1, 3), "grey": (3, 4), "old": none, "unscored": none}
    assert "Some entries have no intervals, because scores for each case are missing. That affects old-3." in notes(
        board
    )


def test_a_mistyped_score_is_told_to_the_organiser_alone(tmp_path):
    contest = three(Contest(tmp_path, WITH_INTERVALS | {"uncertainty": {"score": "dyce"}}))
    assert "with a column 'dyce'. It has 'dice'." in notes(contest.analyse())
    assert "dice" not in " ".join(notes_for(contest.shown(), False))


@pytest.mark.parametrize("column", [{"name": "Mean Dice"}, {"name": "dice", "score": "Mean Dice"}])
def test_the_cases_may_have_another_name_than_their_mean(tmp_path, column):
    contest = Contest(tmp_path, {"columns": [column], "uncertainty": {"score": "Dice"}})
    contest.add("red", scores={"main": {"Mean Dice": mean(drawn(0.5))}}, dice=drawn(0.5))
    assert contest.analyse().rows[0].low


def test_a_damaged_file_costs_only_its_own_entry_its_intervals(tmp_path):
    contest = three(Contest(tmp_path, WITH_INTERVALS))
    next(tmp_path.glob("results/grey*/main/output/cases.csv")).write_text("case,dice\n1,1\n1,1\n")
    board = contest.analyse()
    assert [row.rank_low for row in board.rows] == [
        1,
        1,
        None,
    ] and "They are grey-2. Scoring's cases.csv repeats a case." in notes(board)


@pytest.mark.parametrize(("module", "limit"), [(files, "MAX_VALUES"), (case_results, "MAX_ENTRIES")])
def test_a_board_past_the_limits_says_so_and_is_not_tried_again(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    contest = three(Contest(tmp_path, WITH_INTERVALS))
    board = contest.analyse()
    assert "too many" in notes(board) and len(board.rows) == 3 and not contest.needs().is_pending


def test_each_case_is_ranked_and_a_missing_one_ranks_last(tmp_path):
    contest = Contest(tmp_path, BY_MEAN_RANK)
    contest.add("steady", dice=[0.6, 0.6, 0.6, 0.6])
    contest.add("lucky", dice=[0.5, 0.5, 0.5, 9])
    contest.add("picky", dice={0: 0.9, 1: None})
    assert contest.board().withheld and not contest.board().rows
    board = contest.analyse()
    assert list(mean_ranks(board).items()) == [("steady", 1.5), ("lucky", 2), ("picky", 2.5)]
    assert "ranks last on each case" in notes(board)


@pytest.mark.parametrize(
    ("columns", "child"),
    [
        ([MEAN_RANK | {"computed": MEAN_RANK["computed"] | {"caseOrder": "Ascending"}}], {}),
        ([MEAN_RANK, {"name": "Error", "score": "Dice", "phase": "a", "order": "Ascending"}], {}),
        ([MEAN_RANK, {"name": "private_dice", "phase": "a", "order": "Ascending"}], {}),
        ([MEAN_RANK], {"leaderboard": {"columns": [{"name": "dice", "order": "Ascending"}]}}),
    ],
)
def test_the_direction_of_a_case_is_stated_or_that_of_its_column(tmp_path, columns, child):
    contest = Contest(tmp_path, {"columns": columns}, {"a": child})
    contest.add("high", runs={"a": {"dice": [5, 5]}})
    contest.add("low", runs={"a": {"dice": [1, 1]}})
    assert mean_ranks(contest.analyse()) == mean_ranks(contest.shown()) == {"low": 1, "high": 2}


def test_a_parent_ranks_over_the_cases_of_all_its_children_or_of_one(tmp_path):
    contest = Contest(tmp_path, {"columns": [MEAN_RANK, MEAN_RANK | {"name": "on_b", "phase": "b"}]}, "ab")
    contest.add("red", runs={"a": {"dice": [3, 3, 3]}, "b": {"dice": [1]}})
    contest.add("blue", runs={"a": {"dice": [2, 2, 2]}, "b": {"dice": [2]}})
    contest.add("crashed", runs={"b": {"dice": [3]}, "removed": {"dice": [9] * 50}})
    assert [(row.participant, *row.scores.values()) for row in contest.analyse().rows] == [
        ("red", 1.5, 3),
        ("blue", 2, 2),
        ("crashed", 2.5, 1),
    ]


@pytest.mark.parametrize("computed", [True, False])
def test_a_mean_over_children_has_intervals_whoever_computes_it(tmp_path, computed):
    of_children = [{"name": name, "phase": name, "score": "dice"} for name in "ab"]
    overall = {"name": "dice", **({"computed": {"function": "Mean", "of": ["a", "b"]}} if computed else {})}
    contest = Contest(tmp_path, {"columns": [overall, *of_children], "uncertainty": {"score": "dice"}}, "ab")
    a, b = drawn(0.9, 1, 40), dict(zip(range(100, 200), drawn(0.1, 2, 100), strict=True))
    own = {"main": {"dice": (mean(a) + mean(b)) / 2}}
    contest.add("red", scores=own, runs={"a": {"dice": a}, "b": {"dice": b}})
    (row,) = contest.analyse().rows
    error = np.hypot(np.std(a) / 40**0.5, np.std(list(b.values())) / 10) / 2
    assert row.high - row.low == pytest.approx(2 * 1.96 * error, rel=0.1) and row.rank_high == 1


def test_a_mean_of_each_childs_mean_rank_is_better_when_lower(tmp_path):
    of_children = [MEAN_RANK | {"name": name, "phase": name} for name in "ab"]
    overall = {"name": "all", "computed": {"function": "Mean", "of": ["a", "b"]}}
    contest = Contest(tmp_path, {"columns": [overall, *of_children], "uncertainty": {}}, "ab")
    for name, centre in (("red", 0.1), ("blue", 0.5), ("red", 0.9)):
        contest.add(name, runs={child: {"dice": drawn(centre)} for child in "ab"})
    rows = contest.analyse().rows
    assert [(row.submission, row.scores["all"], row.rank_high) for row in rows] == [("red-2", 1, 1), ("blue-1", 2, 2)]


PER_CHILD = [
    {"name": f"{key}_{child}", "score": key, "phase": child} for key in ("dice", "private_dice") for child in "ab"
]
PRIVATE_RANK = {"name": "final", "computed": {"function": "MeanRank", "overCases": "private_dice"}}


@pytest.mark.parametrize("key", ["private_dice", "private_distance"])
def test_a_childs_board_is_ordered_by_a_private_score_if_its_parents_cases_are_private(tmp_path, key):
    final = {"name": "final", "computed": {"function": "MeanRank", "overCases": key}}
    contest = Contest(tmp_path, {"columns": [final, *PER_CHILD]}, "ab")
    parent, child, _ = contest.phases
    assert leaderboard_of(child, contest.competition, [parent]).sort_names == ["private_dice_a"]


def of_both(key):
    return {"name": key, "computed": {"function": "Mean", "of": [f"{key}_a", f"{key}_b"]}}


@pytest.mark.parametrize(
    ("columns", "score", "column", "warning"),
    [
        ([PRIVATE_RANK, *PER_CHILD, of_both("dice"), of_both("private_dice")], "dice", "private_dice", None),
        ([of_both("private_dice") | {"name": "mean"}, *PER_CHILD], "dice", "mean", None),
        ([PRIVATE_RANK, *PER_CHILD], "dice", "final", "no single column, so low and high are about 'final'"),
        ([PRIVATE_RANK, *PER_CHILD], "dcie", "final", "'dcie', which is no single column"),
        ([PRIVATE_RANK], None, "final", "takes a higher private_dice for better"),
    ],
)
def test_the_organiser_alone_is_told_what_had_to_be_guessed(tmp_path, columns, score, column, warning):
    contest = Contest(tmp_path, {"columns": columns, "uncertainty": {"score": score}}, "ab", endTime=after(100))
    contest.add("red", runs={child: {"dice": drawn(0.5), "private_dice": drawn(0.2)} for child in "ab"})
    board = contest.analyse()
    advice = [note.advice for note in board.analysis.notes if note.advice]
    assert board.analysis.column == column and [warning in each for each in advice] == ([True] if warning else [])
    assert not [note for note in notes_for(contest.shown(LATER), False) if "dice" in note or "final" in note]


def test_one_wild_value_does_not_make_an_entry_one_that_could_be_first(tmp_path):
    contest = three(Contest(tmp_path, WITH_INTERVALS))
    contest.add("wild", dice=[-1e6, *drawn(0.1, cases=39)])
    contest.add("hopeless", dice=drawn(-1000, spread=100))
    board = contest.analyse()
    assert [row.participant for row in board.rows if row.rank_low == 1] == ["red", "blue"]
    assert rank_intervals(board)["hopeless"] == (4, 5) and board.rows[-1].low and "extreme cases" in notes(board)


def test_a_difference_that_only_rounding_made_is_no_significant_one(tmp_path):
    contest, values = Contest(tmp_path, WITH_INTERVALS), np.array(drawn(0, spread=0.001))
    for name, score, own in (("red", 0.85, 0.84501 + values), ("blue", 0.84, 0.84499 + values[::-1])):
        contest.add(name, scores={"main": {"dice": score}}, dice=own - values.mean())
    assert rank_intervals(contest.analyse()) == {"red": (1, 2), "blue": (1, 2)}


def test_a_baseline_is_not_tied_with_the_entry_that_it_follows(tmp_path):
    contest = Contest(tmp_path, BY_MEAN_RANK | {"thenBy": ["dice"]})
    contest.add("red", dice=[0.5] * 3)
    contest.add("guess", dice=[0.4, 0.4, 9], fields={"baseline": True})
    assert list(mean_ranks(contest.analyse())) == ["red", "guess"]


def test_a_private_value_that_is_no_number_is_missing_and_only_the_private_board_says_so(tmp_path):
    contest = Contest(tmp_path, PUBLIC_AND_PRIVATE, endTime=after(100))
    scores = {"main": {"dice": mean(drawn(0.5)), "private_dice": mean(drawn(0.2))}}
    contest.add("red", scores=scores, dice=drawn(0.5), private_dice=[*drawn(0.2), float("nan")])
    board = contest.analyse()
    assert board.rows[0].low and "count as missing" in notes(board) and not notes(contest.shown())


def test_a_column_that_is_no_mean_says_so(tmp_path):
    worst = {"name": "worst", "computed": {"function": "Min", "of": ["dice"]}}
    contest = three(Contest(tmp_path, {"columns": [worst, {"name": "dice"}], "uncertainty": {"score": "dice"}}))
    board = contest.analyse()
    assert board.rows[0].low and not board.rows[0].rank_low and "not a mean over cases" in notes(board)


def test_ranks_follow_the_order_and_bounds_the_named_score(tmp_path):
    board = three(Contest(tmp_path, BY_MEAN_RANK | {"uncertainty": {"score": "dice"}})).analyse()
    assert board.analysis.column == "dice" and all(row.low < row.scores["dice"] < row.high < 1 for row in board.rows)
    assert rank_intervals(board) == {"red": (1, 2), "blue": (1, 2), "grey": (3, 3)}


def test_a_baseline_takes_its_place_and_changes_no_mean_rank(tmp_path):
    contest = three(Contest(tmp_path, BY_MEAN_RANK))
    without = mean_ranks(contest.analyse())
    for name, centre in {"top": 2, "middle": 0.65, "bottom": 0}.items():
        contest.add(name, dice=drawn(centre, cases=45), fields={"baseline": True})
    found = mean_ranks(contest.analyse())
    assert [list(found).index(name) for name in ("top", "middle", "bottom")] == [0, 3, 5]
    assert {name: rank for name, rank in found.items() if rank} == without


def test_a_participants_best_goes_by_the_score_of_that_name(tmp_path):
    contest = Contest(tmp_path, {"columns": [MEAN_RANK]})
    best = [contest.add("red", dice=[value] * 3) for value in (0.2, 0.9, 0.4)][1]
    assert [row.submission for row in contest.analyse().rows] == [best.name]
    contest.add("old", scores={"main": {"mean_dice": 1}}, dice=[1] * 3)
    assert "Entries without the score 'dice', which picks that: 1." in notes(contest.analyse())


def test_a_board_by_mean_rank_keeps_its_last_ranking_and_says_so_unless_an_entry_has_left(tmp_path):
    contest = three(Contest(tmp_path, BY_MEAN_RANK))
    rows = contest.analyse().rows
    contest.add("grey", dice=drawn(0.99))
    board = contest.board()
    assert board.rows == rows and not board.is_current and "last complete ranking" in notes_for(board, False)[0]
    contest.disqualified = ["blue"]
    assert contest.board().withheld and not contest.board().rows
    assert list(mean_ranks(contest.analyse())) == ["grey", "red"]


def test_nobody_is_ranked_by_cases_that_nobody_has(tmp_path):
    contest = Contest(tmp_path, BY_MEAN_RANK)
    contest.add("red", scores={"main": {"dice": 1}})
    board = contest.analyse()
    assert board.withheld and "Scoring must write cases.csv with a column 'dice'" in notes(board)


def test_a_mean_rank_that_does_not_order_the_board_is_empty_meanwhile(tmp_path):
    of_it = {"name": "again", "computed": {"function": "MeanRank", "of": ["mean_rank"]}}
    contest = three(Contest(tmp_path, {"columns": [{"name": "dice"}, MEAN_RANK, of_it]}))
    assert [list(row.scores) for row in contest.board().rows] == [["dice"]] * 3
    assert list(contest.analyse().rows[2].scores.values())[1:] == [3, 3]


def with_private(root, private_seed, leaderboard=PUBLIC_AND_PRIVATE):
    contest = Contest(root, leaderboard, endTime=after(100))
    for index, name in enumerate(("red", "blue", "grey")):
        private = dict(zip(range(100, 200), drawn(0.1 * index, private_seed + index, 50 + private_seed), strict=False))
        contest.add(name, dice=drawn(0.9 - 0.2 * index, index), private_dice=private)
    contest.analyse()
    return contest


def test_the_public_board_depends_on_no_private_case(tmp_path):
    first, second = (with_private(tmp_path / str(seed), seed).shown() for seed in (0, 10))
    assert first.rows == second.rows and first.analysis.column == "dice"
    assert rank_intervals(first) == {"red": (1, 1), "blue": (2, 2), "grey": (3, 3)}


def test_the_private_board_is_ready_at_the_end(tmp_path):
    board = with_private(tmp_path, 0).shown(LATER)
    assert rank_intervals(board) == {"grey": (1, 1), "blue": (2, 2), "red": (3, 3)}
    assert all(row.low < row.scores["private_dice"] < row.high < 0.3 for row in board.rows)


def test_a_private_mean_rank_is_withheld_until_the_end(tmp_path):
    private = {"name": "final", "computed": {"function": "MeanRank", "overCases": "private_dice"}}
    contest = with_private(tmp_path, 0, {"entry": "Last", "columns": [private, MEAN_RANK], "uncertainty": {}})
    assert next((row.participant, list(row.scores)) for row in contest.shown().rows) == ("red", ["mean_rank"])
    assert next((row.participant, row.public_rank) for row in contest.shown(LATER).rows) == ("grey", 3)


def test_the_public_board_never_falls_back_on_the_entries_that_a_private_score_picked(tmp_path):
    contest = Contest(tmp_path, {"columns": [{"name": "private_dice"}, MEAN_RANK]}, endTime=after(100))
    public_best = contest.add("red", scores={"main": {"dice": 1, "private_dice": 0}}, dice=[1])
    contest.add("red", scores={"main": {"dice": 0, "private_dice": 1}}, dice=[0])
    contest.analyse()
    contest.add("blue", dice=[1])
    assert [row.submission for row in contest.shown().rows] == [public_best.name]


@pytest.mark.parametrize("feedback", [{"scores": "AfterEnd"}, {"leaderboard": "Never"}])
def test_a_mean_rank_is_withheld_if_any_childs_results_are(tmp_path, feedback):
    columns = [MEAN_RANK, {"name": "dice", "phase": "a"}]
    contest = Contest(tmp_path, {"columns": columns, "uncertainty": {}}, {"a": {}, "b": {"feedback": feedback}})
    contest.add("red", runs={"a": {"dice": drawn(0.5)}, "b": {"dice": drawn(0.1)}})
    contest.analyse()
    (row,) = contest.shown().rows
    assert list(row.scores) == ["dice"] and 0.4 < row.low < row.high < 0.6


def test_a_hidden_score_has_no_bounds_for_participants(tmp_path):
    contest = three(Contest(tmp_path, WITH_INTERVALS | {"columns": [{"name": "dice", "hidden": True}, {"name": "x"}]}))
    contest.add("flat", dice=[0.25] * 40)
    assert contest.analyse().rows[0].low and "no width" in notes(contest.board())
    shown = contest.shown()
    assert next((row.low, row.high, row.rank_low) for row in shown.rows) == (None, None, 1)
    assert shown.analysis.column is None and not notes(shown)


def test_a_link_in_place_of_the_file_is_not_followed(tmp_path):
    contest = Contest(tmp_path, WITH_INTERVALS)
    entry = contest.add("red", scores={"main": {"dice": mean(drawn(0.5))}})
    (tmp_path / "other.csv").write_text(cases_csv({"dice": drawn(0.5)}))
    (tmp_path / entry.folders[0][1] / "output/cases.csv").symlink_to(tmp_path / "other.csv")
    assert contest.analyse().rows[0].low is None
