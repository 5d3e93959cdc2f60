"""Whether a new Submission may run."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from podium.api.common import find_condition
from podium.api.phase import Phase
from podium.api.revision import Revision
from podium.api.submission import State, Submission
from podium.contract.reasons import Failure, Reason
from podium.rules import lifecycle


@dataclass(frozen=True)
class Gate:
    """The Phase that was submitted to, as it stands."""

    phase: Phase | None
    readiness: Revision | Failure


def admit(submission: Submission, gate: Gate, patience: int, now: datetime) -> Submission:
    """The Submission admitted, refused, or waiting with the reason why."""
    if gate.phase and not gate.phase.spec.accepts_submissions and not submission.spec.test:
        message = f"Phase {gate.phase.name} takes no Submissions of its own. Submit to its parent."
        return lifecycle.end(submission, State.REJECTED, Reason.NOT_ACCEPTING_SUBMISSIONS, message, now)
    if isinstance(gate.readiness, Failure):
        return _wait(submission, gate.readiness, patience, now)
    return lifecycle.begin(submission, gate.readiness)


def _wait(submission: Submission, obstacle: Failure, patience: int, now: datetime) -> Submission:
    missing = obstacle.reason is Reason.PHASE_NOT_FOUND
    reason = Reason.PHASE_NOT_FOUND if missing else Reason.PHASE_NOT_READY
    message = obstacle.message if missing else f"Phase {submission.spec.phase} is not ready. {obstacle.message}"
    if obstacle.reason is Reason.STAGING:  # which has a deadline of its own
        return lifecycle.with_state(submission, State.PENDING, Reason.STAGING, message, now)
    if submission.status.reason == Reason.STAGING:  # that wait did not use up its patience
        submission = lifecycle.changed(submission, conditions=[])
    if now >= gives_up_at(submission, patience, now):
        return lifecycle.end(submission, State.FAILED, reason, f"Gave up after {patience} s. {message}", now)
    return lifecycle.with_state(submission, State.PENDING, reason, message, now)


def gives_up_at(submission: Submission, patience: int, now: datetime) -> datetime:
    """Counted from when the operator first saw it, so that downtime fails nobody."""
    seen = find_condition(submission.status.conditions, "Finished")
    return (seen.last_transition_time if seen else now) + timedelta(seconds=patience)
