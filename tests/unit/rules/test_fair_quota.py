"""Tests that revealed scores, rescores and bursts of Submissions cannot get round the quota."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.phase import Quota
from podium.api.submission import State
from podium.contract.reasons import Failure, Reason
from podium.contract.report import Report
from podium.rules import lifecycle, quota, rescoring
from podium.rules.admission import PhaseReadiness, admit
from podium.rules.board import board_of
from podium.rules.entries import Entry
from podium.rules.observe import Observation, Stage
from tests.unit.builders import NOW, PROGRAM, after, competition, exited, family, phase, revision, submission
from tests.unit.rules import test_rescoring
from tests.unit.rules.test_lifecycle import CRASHED, LOST, SCORED, ended, run_fan_out

BROKEN = ended(Report("InvalidProgram", "It has no command."))
TOO_LARGE = ended(Report("TooLarge", "It is too large."))


def entry_after(pinned, observations):
    status, _ = run_fan_out(pinned, observations.__getitem__)
    return Entry.of(submission().model_copy(update={"status": status}))


@pytest.mark.parametrize(
    ("policy", "observations", "counts"),
    [
        ("Fail", {"a": SCORED, "b": CRASHED}, True),
        ("Score", {"a": SCORED, "b": CRASHED, "main": CRASHED}, True),
        ("Score", {"a": SCORED, "b": TOO_LARGE}, True),
        ("Fail", {"a": CRASHED, "b": CRASHED}, False),
        ("Fail", {"a": SCORED, "b": LOST}, False),
        ("Fail", {"a": SCORED, "b": BROKEN}, False),
        ("Score", {"a": SCORED, "b": CRASHED, "main": BROKEN}, False),
        ("Score", {"a": SCORED, "b": SCORED, "main": CRASHED}, False),
    ],
)
def test_a_failure_that_revealed_a_score_counts_unless_it_is_not_the_participants(policy, observations, counts):
    failed = entry_after(revision(*family(onChildFailure=policy)), observations)
    assert not failed.competes
    assert quota.counts(failed, Quota()) == counts
    assert not quota.counts(failed, Quota(), blind=True)


KILLED = Observation(Stage.RUNNING, pod="pod", exits={"ingestion": exited(137, reason="OOMKilled")["terminated"]})


@pytest.mark.parametrize(
    ("observation", "counts"),
    [
        (ended(Report("IngestionFailed", revealed="score")), True),
        (ended(Report("IngestionFailed", revealed="nothing")), False),
        (KILLED, True),
        (LOST, False),
    ],
)
def test_a_failure_that_revealed_a_live_score_uses_quota(observation, counts):
    failed = entry_after(revision(phase(mode="Concurrent", ingestion=PROGRAM)), {"main": observation})
    assert quota.counts(failed, Quota()) == counts


def entry_with_history(number, *observations, pinned=test_rescoring.OLD):
    """Returns the entry of a Submission whose run ended as the first observation, and its rescores as the others."""
    current = submission(f"s{number}", submittedAt=after(number))
    current = test_rescoring.run_to_end(lifecycle.begin(current, pinned), pinned, observations[0])
    for count, observation in enumerate(observations[1:], 1):
        current = current.model_copy(update={"spec": current.spec.model_copy(update={"rescore": count})})
        current = test_rescoring.run_to_end(rescoring.begin(current, pinned, NOW), pinned, observation)
    return Entry.of(current)


def standing(entries, **limits):
    """Returns the Submissions on the board under this quota, and those that are over it."""
    main = phase(quota=limits, leaderboard={"entry": "All", "columns": [{"name": "acc"}]})
    board = board_of(main, competition(), [main], entries)
    return [row.submission for row in board.rows], list(board.over_quota)


def test_rescored_failures_fill_only_unused_places_in_the_quota():
    rescored_failures = [entry_with_history(number, CRASHED, SCORED) for number in range(5)]
    assert standing(rescored_failures, total=2) == (["s0", "s1"], ["s2", "s3", "s4"])
    assert standing(rescored_failures, perDay=1, extra={"team-red": 2}) == (["s0", "s1", "s2"], ["s3", "s4"])
    assert standing([*rescored_failures, entry_with_history(5, SCORED)], total=2)[0] == ["s0", "s5"]
    assert standing(rescored_failures)[1] == standing(rescored_failures, total=5, countFailed=True)[1] == []


@given(st.lists(st.sampled_from([SCORED, CRASHED, BROKEN]), min_size=2, max_size=4), st.booleans())
def test_a_rescore_neither_uses_nor_returns_quota(observations, count_failed):
    limits = Quota(total=3, per_day=2, compute_seconds_per_day=60, count_failed=count_failed)
    before, later = (
        quota.allowance(limits, "team-red", [entry_with_history(1, *seen)], NOW)
        for seen in (observations[:1], observations)
    )
    assert later == before


@given(st.lists(st.sampled_from([SCORED, CRASHED, BROKEN]), max_size=7), st.integers(0, 3), st.booleans())
def test_after_any_rescore_as_many_compete_as_the_quota_allows(observations, total, count_failed):
    limits, admitted = Quota(total=total, count_failed=count_failed), []
    for number, observation in enumerate(observations):
        own = [entry_with_history(*pair) for pair in admitted]
        if not quota.refusal(limits, quota.allowance(limits, "team-red", own, NOW), None):
            admitted.append((number, observation))
    rows, _ = standing([entry_with_history(*pair, SCORED) for pair in admitted], total=total, countFailed=count_failed)
    assert len(rows) == min(total, len(admitted))


BUDGETED = phase(scoring=PROGRAM | {"timeLimitSeconds": 40}, quota={"computeSecondsPerDay": 100})
READINESS = PhaseReadiness(BUDGETED, revision(BUDGETED))


def entry(at, state=State.RUNNING, **fields):
    return Entry(f"s{at}", "main", "team-red", after(at), state, **{"admitted": True} | fields)


@pytest.mark.parametrize(
    ("own", "reason"),
    [
        ([entry(1), entry(2)], None),
        ([entry(1), entry(2), entry(3, State.QUEUED)], "WaitingForQuota"),
        ([entry(1, State.SUCCEEDED, compute_seconds=70), entry(2)], "WaitingForQuota"),
        ([entry(1, State.SUCCEEDED, compute_seconds=70), entry(2, State.SUCCEEDED, compute_seconds=1)], None),
        ([entry(1, State.SUCCEEDED, compute_seconds=100)], "QuotaExceeded"),
        ([entry(-1), entry(-2), entry(-3), entry(1, test=True), entry(2, migrated=True), entry(3)], None),
        ([entry(1, State.PENDING, admitted=False, held=True)], "WaitingForQuota"),
        ([entry(99, State.PENDING, admitted=False, held=True)], None),
    ],
)
def test_a_submission_waits_while_earlier_ones_could_use_the_budget_up(own, reason):
    status = admit(submission(submittedAt=after(50)), READINESS, 600, NOW, own).status
    assert (status.reason, status.revision is not None) == (reason, reason is None)


def test_time_spent_waiting_for_quota_does_not_count_towards_the_pending_timeout():
    held = admit(submission(submittedAt=after(50)), READINESS, 600, NOW, [entry(number) for number in range(3)])
    broken = PhaseReadiness(BUDGETED, Failure(Reason.INVALID_SPEC, "It is broken."))
    assert admit(held, broken, 600, after(9000)).status.state == "Pending"


def test_the_longest_run_counts_concurrent_programs_once():
    child = phase("a", ingestion=PROGRAM | {"timeLimitSeconds": 30}, submissionProgram={"timeLimitSeconds": 20})
    assert revision(family()[0], child, phase("b")).longest_seconds == 30 + 600 + 600 + 600


def test_another_competitions_submissions_use_no_quota_and_stand_on_no_board():
    strict = phase(quota={"total": 1}, leaderboard={"columns": [{"name": "acc"}]})
    theirs = entry(1, State.SUCCEEDED, competition="last-year", scores={"main": {"acc": 1}})
    assert admit(submission(), PhaseReadiness(strict, revision(strict)), 600, NOW, [theirs]).status.revision
    assert board_of(strict, competition(), [strict], [theirs]).rows == []
