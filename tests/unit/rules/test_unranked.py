"""Tests baselines and disqualified participants, which take no rank and change nobody else's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.phase import Quota
from podium.api.submission import State
from podium.rules import admission, migration, quota
from podium.rules.board import board_of
from podium.rules.entries import Entry
from tests.unit.builders import NOW, after, competition, phase, revision, submission

COLUMNS = [
    {"name": "a"},
    {"name": "private_b"},
    {"name": "ranks", "computed": {"function": "MeanRank", "of": ["a", "private_b"]}},
    {"name": "of_ranks", "computed": {"function": "Sum", "of": ["ranks"]}},
]
RULES = [{"entry": rule} for rule in ("Best", "Last", "All", "Chosen")]
RULES += [{"entry": "Chosen", "choose": {"count": 2, "fillBy": "a"}}]


def entry(number, participant, a, b=0, **fields):
    scores = {"main": {"private_b": b} | ({} if a is None else {"a": a})}
    return Entry(f"s{number}", "main", participant, after(number), State.SUCCEEDED, scores=scores, **fields)


def board(entries, top=None, disqualified=(), **fields):
    main = phase(leaderboard={"columns": COLUMNS, **fields})
    return board_of(main, competition(), [main], entries, top, disqualified)


def order(ranked):
    return [(row.rank, row.participant) for row in ranked.rows]


THREE = [entry(1, "red", 6, 6), entry(2, "blue", 4, 4), entry(3, "green", 2, 2)]


@pytest.mark.parametrize("sort_by", ["a", "ranks"])
@pytest.mark.parametrize(("score", "place"), [(7, 0), (6, 1), (5, 1), (3, 2), (1, 3)])
def test_a_baseline_comes_after_those_that_are_at_least_as_good(sort_by, score, place):
    rows = board([entry(0, "Mean", score, score, baseline=True), *THREE], sortBy=sort_by).rows
    assert rows[place].json_dict() == {
        "participant": "Mean",
        "submission": "s0",
        "scores": {"a": score, "private_b": score},
        "baseline": True,
    }


def test_each_baseline_stands_by_itself_beside_a_participant_of_its_name():
    entries = [entry(1, "red", 2), entry(2, "red", 1, baseline=True), entry(3, "red", 3, baseline=True)]
    assert [row.submission for row in board(entries).rows] == ["s3", "s1", "s2"]
    moved = migration.moves(phase(leaderboard={"columns": COLUMNS}), competition(), entries, after(9), ())
    assert moved.ready == {"red": entries}


def test_the_top_holds_as_many_ranked_rows_as_without_baselines():
    ranked = board([*THREE, entry(4, "High", 9, baseline=True), entry(5, "Low", 0, baseline=True)], top=2)
    assert (order(ranked), ranked.size) == ([(None, "High"), (1, "red"), (2, "blue")], 3)


def test_a_baseline_that_dropped_its_score_is_named_and_withholds_nothing():
    ranked = board([*THREE, entry(4, "Mean", None, baseline=True, truncated={"main": frozenset()})])
    assert ranked.rows == board(THREE).rows
    assert ranked.warning.endswith("podium rescore s4")


SCORES = st.integers(0, 3)
DRAWN = st.lists(st.tuples(st.sampled_from(["red", "blue", "green"]), SCORES, SCORES, st.booleans(), st.booleans()))
SORT_BY = st.sampled_from(["a", "private_b", "ranks"])


def entries_of(drawn):
    return [entry(n, name, a, b, chosen=chosen, baseline=base) for n, (name, a, b, chosen, base) in enumerate(drawn)]


@given(DRAWN, st.sampled_from(RULES), SORT_BY)
def test_baselines_change_no_other_row(drawn, rule, sort_by):
    entries = entries_of(drawn)
    rows = board(entries, sortBy=sort_by, **rule).rows
    without = board([each for each in entries if not each.baseline], sortBy=sort_by, **rule)
    assert [row for row in rows if not row.baseline] == without.rows
    assert {row.submission for row in rows if row.baseline} == {each.name for each in entries if each.baseline}


@given(DRAWN, st.sampled_from(RULES), SORT_BY)
def test_the_board_is_as_if_the_disqualified_had_never_submitted(drawn, rule, sort_by):
    entries = entries_of(drawn)
    others = [each for each in entries if each.participant != "red" or each.baseline]
    ranked, without = (
        board(entries, None, [" RED", "absent"], sortBy=sort_by, **rule),
        board(others, sortBy=sort_by, **rule),
    )
    assert (ranked.rows, ranked.size) == (without.rows, without.size)
    assert list(ranked.disqualified) == (["red"] if others != entries else [])


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"startTime": after(60)}, None),
        ({"endTime": after(-60)}, None),
        ({"quota": {"total": 0, "computeSecondsPerDay": 0}}, None),
        ({"acceptsSubmissions": False}, "NotAcceptingSubmissions"),
    ],
)
def test_a_baseline_is_outside_the_schedule_and_the_quota(spec, reason):
    main = phase(**spec)
    status = admission.admit(submission(baseline=True), admission.PhaseReadiness(main, revision(main)), 60, NOW).status
    assert (status.reason if status.state is State.REJECTED else None, bool(status.revision)) == (reason, not reason)


def test_a_baseline_uses_nothing_of_its_namesakes_quota():
    own = [entry(1, "red", 1, baseline=True, admitted=True, compute_seconds=50)]
    left = quota.allowance(Quota(total=1, per_day=1, compute_seconds_per_day=60), "red", own, NOW)
    assert (left.total, left.today, left.compute_seconds) == (1, 1, 60)


def test_a_baseline_migrates_as_one():
    final = phase("final", migrateFrom={"phase": "main"})
    assert migration.resubmission(final, submission(baseline=True), 0)["spec"]["baseline"] is True
