"""Tests which new Submissions are admitted, and what the others are told."""

import pytest

from podium.contract.reasons import Failure, Reason
from podium.rules.admission import PhaseReadiness, admit
from podium.rules.entries import Entry
from tests.unit.builders import NOW, after, phase, revision, submission

STRICT = {"endTime": NOW, "quota": {"total": 0}, "maxSubmissionSize": 0}


def ready_phase(**spec):
    return PhaseReadiness(phase(**spec), revision(phase(**spec)))


@pytest.mark.parametrize(
    ("spec", "reason", "words", "next_time"),
    [
        ({"startTime": after(60)}, "PhaseNotOpen", "Submit from 2027-01-01T00:01:00Z", after(60)),
        ({"endTime": NOW}, "PhaseClosed", "closed at 2027-01-01T00:00:00Z", None),
        ({"maxSubmissionSize": 1}, "TooLarge", "2 bytes", None),
        ({"quota": {"total": 1}}, "QuotaExceeded", "No more", None),
        ({"quota": {"perDay": 1}}, "QuotaExceeded", "Submit again from", after(86400)),
    ],
)
def test_rejected_says_why_and_when(spec, reason, words, next_time):
    own = [Entry("first", "main", "team-red", NOW, admitted=True)]
    status = admit(submission(source={"files": {"answer": "é"}}), ready_phase(**spec), 600, NOW, own).status
    assert (status.state, status.reason, status.next_submission_time) == ("Rejected", reason, next_time)
    assert words in status.message


def test_a_submission_of_exactly_the_size_limit_is_taken():
    assert admit(submission(), ready_phase(maxSubmissionSize=1), 600, NOW).status.revision


def test_the_time_submitted_is_judged_and_not_the_time_seen():
    assert admit(submission(), ready_phase(endTime=after(1)), 600, after(9999)).status.revision
    assert admit(submission(), ready_phase(startTime=after(1)), 600, after(9999)).status.reason == "PhaseNotOpen"


@pytest.mark.parametrize("spec", [{"test": True}, {"migratedFrom": "red-0"}])
def test_test_submissions_and_migrations_are_outside_schedule_and_quota(spec):
    assert admit(submission(**spec), ready_phase(**STRICT), 600, NOW).status.revision


def test_quota_is_not_judged_until_the_phase_is_ready():
    staging = PhaseReadiness(phase(quota={"total": 0}), Failure(Reason.STAGING, "It is being staged."))
    assert admit(submission(), staging, 600, NOW).status.state == "Pending"
