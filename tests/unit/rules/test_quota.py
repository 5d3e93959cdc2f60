"""Tests what uses quota, and when a Submission is refused for lack of it."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.phase import Quota
from podium.api.submission import State
from podium.contract.reasons import Reason
from podium.rules import lifecycle, quota, runs
from podium.rules.entries import Entry
from tests.unit.builders import NOW, after, family, phase, revision, submission

DAY = 86400


def entry(at=0, state=State.SUCCEEDED, **fields):
    return Entry(f"s{at}", "main", "red", after(at), state, **{"admitted": True} | fields)


def refusal(limits, own, at=100, closes=None, participant="red"):
    limits = Quota.model_validate(limits)
    return quota.refusal(limits, quota.allowance(limits, participant, own, after(at)), closes)


@pytest.mark.parametrize(
    ("candidate", "by_default", "with_count_failed"),
    [
        (entry(state=State.QUEUED), True, True),
        (entry(state=State.RUNNING), True, True),
        (entry(), True, True),
        (entry(excluded=True), True, True),
        (entry(state=State.CANCELLED, started=True), True, True),
        (entry(state=State.CANCELLED), False, False),
        (entry(state=State.FAILED, own_fault=True), False, True),
        (entry(state=State.FAILED), False, False),
        (entry(state=State.REJECTED), False, False),
        (entry(state=State.PENDING, admitted=False), False, False),
        (entry(test=True), False, False),
        (entry(migrated=True), False, False),
    ],
)
def test_whether_an_entry_uses_quota_depends_on_its_state_and_kind(candidate, by_default, with_count_failed):
    assert quota.counts(candidate, Quota()) == by_default
    assert quota.counts(candidate, Quota(count_failed=True)) == with_count_failed


@pytest.mark.parametrize(
    ("reasons", "counts"),
    [
        ({"main": Reason.INGESTION_FAILED}, True),
        ({"main": Reason.TIME_LIMIT_EXCEEDED}, True),
        ({"main": Reason.DISRUPTED}, False),
        ({"main": Reason.UNSCHEDULABLE}, False),
        ({"main": Reason.IMAGE_UNAVAILABLE}, False),
        ({"main": Reason.DATA_MISSING}, False),
        ({"main": Reason.INVALID_PROGRAM}, False),
        ({"a": Reason.OUT_OF_MEMORY, "b": Reason.NO_SCORES}, True),
        ({"a": Reason.OUT_OF_MEMORY, "b": Reason.DISRUPTED}, False),
        ({"a": Reason.SCORED, "b": Reason.SCORED, "main": Reason.SCORING_FAILED}, False),
    ],
)
def test_only_the_participants_own_failures_can_count(reasons, counts):
    pinned = revision(*family()) if "a" in reasons else revision(phase())
    ended = [
        runs.ended(runs.queued(name), State.SUCCEEDED if reason is Reason.SCORED else State.FAILED, reason, "", NOW)
        for name, reason in reasons.items()
    ]
    failed = lifecycle.conclude(lifecycle.changed(lifecycle.begin(submission(), pinned), runs=ended), pinned, NOW)
    assert failed.status.state == "Failed"
    assert quota.counts(Entry.of(failed), Quota(count_failed=True)) == counts


@pytest.mark.parametrize("slots", [0, 1])
def test_cancelling_costs_nothing_before_a_pod_runs(slots):
    pinned = revision(phase())
    submitted = lifecycle.start(lifecycle.begin(submission(cancel=True), pinned), pinned, slots, 1, NOW)
    cancelled = lifecycle.cancel(submitted, NOW)
    assert [cancelled.status.state, cancelled.status.runs[0].state] == ["Cancelled"] * 2
    assert not quota.counts(Entry.of(cancelled), Quota())


@pytest.mark.parametrize(
    ("limits", "own", "closes", "words", "next_time"),
    [
        ({"total": 0}, [], None, "No more can be made", None),
        ({"total": 1, "perDay": 1}, [entry()], None, "quota of 1 Submissions to this Phase", None),
        ({"perDay": 1}, [entry()], None, "Submit again from 2027-01-02T00:00:00Z", after(DAY)),
        ({"perDay": 1}, [entry()], after(DAY), "before the Phase closes", None),
        ({"perDay": 0}, [], None, "No more can be made", None),
        ({"computeSecondsPerDay": 60}, [entry(n, compute_seconds=30) for n in (1, 2)], None, "60 s", after(DAY)),
        ({"computeSecondsPerDay": 9, "extra": {"red": 5}}, [entry(compute_seconds=9)], None, "9 s", after(DAY)),
    ],
)
def test_a_refusal_says_why_and_when_to_submit_again(limits, own, closes, words, next_time):
    refused = refusal(limits, own, closes=closes)
    assert (refused.reason, refused.next_time) == ("QuotaExceeded", next_time)
    assert words in refused.message


@pytest.mark.parametrize(
    ("fields", "charged"),
    [
        ({"state": State.FAILED, "own_fault": True}, True),
        ({"state": State.CANCELLED, "started": True}, True),
        ({"state": State.FAILED}, False),
        ({"test": True}, False),
        ({"migrated": True}, False),
        ({"at": -1}, False),
    ],
)
def test_compute_is_charged_only_for_the_participants_own_runs_of_that_day(fields, charged):
    assert bool(refusal({"computeSecondsPerDay": 60}, [entry(compute_seconds=60, **fields)])) == charged


def test_a_day_is_the_utc_day():
    late = Entry(
        "s", "main", "red", datetime.fromisoformat("2027-01-02T08:59:59+09:00"), State.SUCCEEDED, admitted=True
    )
    assert refusal({"perDay": 1}, [late], at=DAY - 1)
    assert not refusal({"perDay": 1}, [late], at=DAY)


def test_extra_is_for_one_participant():
    limits = {"total": 1, "extra": {"red": 1}}
    assert not refusal(limits, [entry()])
    assert refusal(limits, [entry()], participant="blue")


@given(st.integers(0, 8), st.integers(0, 3), st.integers(0, 3), st.lists(st.integers(0, 3 * DAY), max_size=20))
def test_no_history_gets_past_the_limits_or_is_refused_within_them(total, per_day, extra, times):
    limits, own = {"total": total, "perDay": per_day, "extra": {"red": extra}}, []
    for at in sorted(times):
        today = sum(earlier.submitted.date() == after(at).date() for earlier in own)
        if not (refused := refusal(limits, own, at)):
            own.append(entry(at))
            continue
        assert len(own) >= total or today >= per_day
        assert len(own) >= extra
        if refused.next_time:
            assert not refusal(limits, own, (refused.next_time - NOW).total_seconds())
    days = [earlier.submitted.date() for earlier in own]
    assert len(own) <= total + extra
    assert sum(max(0, days.count(day) - per_day) for day in set(days)) <= extra
