"""Scoring a Submission again, in place. The old result stands until there is a new one."""

from datetime import datetime

from podium.api.common import with_condition
from podium.api.revision import Revision, RunSpec
from podium.api.submission import RESCORED, Outcome, Run, State, Submission, SubmissionStatus
from podium.contract.reasons import PARTICIPANTS_OWN, Failure, Reason
from podium.rules import lifecycle, runs
from podium.rules.entries import failure_of


def begin(submission: Submission, readiness: Revision | Failure, now: datetime) -> Submission:
    """For a Submission that has ended, and whose spec asks for more than its status has done."""
    status, wanted = submission.status, submission.spec.rescore
    if status.state in (State.REJECTED, State.CANCELLED):
        message = f"A {status.state} Submission is not scored. Submit it again."
        return lifecycle.changed(_marked(submission, False, status.state, message, now), rescore=wanted)
    if not status.revision:  # it was never admitted, so it starts over
        return submission.model_copy(update={"status": SubmissionStatus(rescore=wanted)})
    if isinstance(readiness, Failure):
        return _marked(submission, False, Reason.PHASE_NOT_READY, f"The rescore waits. {readiness.message}", now)
    if readiness.competition != status.competition:
        message = "Its Phase now belongs to another Competition, which does not hold its files. Submit it again."
        return lifecycle.changed(_marked(submission, False, Reason.UPLOAD_NOT_FOUND, message, now), rescore=wanted)

    old = {run.phase: run for run in status.runs}
    same_specs = readiness.name == status.revision
    submission = lifecycle.changed(
        submission,
        previous=Outcome.of(status),
        rescore=wanted,
        revision=readiness.name,
        runs=[_again(spec, old.get(spec.phase), same_specs) for spec in readiness.children or readiness.runs],
        download=runs.queued(readiness.phase) if submission.spec.source.url and not status.source else None,
        start_time=None,
    )
    return lifecycle.conclude(_marked(submission, None, "Rescoring", "It is being scored again.", now), readiness, now)


def _again(spec: RunSpec, old: Run | None, same_specs: bool) -> Run:
    # If no spec changed, what did is the content of a ConfigMap, Secret or claim, and it may be ingestion's.
    # Where the predictions have digests, the referee finds out.
    doubtful = (
        same_specs and spec.predicts_from_mutable_sources and not (old and old.predictions and old.predictions.digests)
    )
    if old and old.predictions and old.predictions.key == spec.prediction_key and not doubtful:
        return runs.queued(spec.phase).model_copy(update={"predictions": old.predictions})
    return runs.queued(spec.phase)


def finish(submission: Submission, now: datetime) -> Submission:
    """Settles a rescore whose runs have ended."""
    status, previous = submission.status, submission.status.previous
    if not previous or not status.final:
        return submission
    succeeded = status.state is State.SUCCEEDED
    reason, message = status.reason or "", status.message or ""
    lost = [run for run in status.runs if run.state is State.FAILED and run.reason not in PARTICIPANTS_OWN]
    if succeeded and lost and previous.state is State.SUCCEEDED:  # a gap that is not theirs must not replace a score
        succeeded, reason, message = False, lost[0].reason, f"{lost[0].phase}: {lost[0].message}"
        own = next((run for run in previous.runs if run.phase == submission.spec.phase), None)
        submission = lifecycle.with_result(submission, own, previous.revision)
    if previous.state is State.FAILED and not status.first_failure:
        submission = lifecycle.changed(submission, first_failure=failure_of(previous, submission.spec.phase))
    if succeeded and submission.status.first_failure:
        message = f"If its failure cost no quota, it competes only while the quota has a place left unused. {message}"
    if not succeeded and previous.state is State.SUCCEEDED:
        submission = lifecycle.changed(submission, revision=previous.revision, runs=previous.runs)
        submission = lifecycle.with_state(submission, previous.state, previous.reason, previous.message, now)
        submission = lifecycle.changed(submission, progress=previous.progress)
        message = f"The old scores stand. {message}"
    return lifecycle.changed(_marked(submission, succeeded, reason, message, now), previous=None)


def _marked(submission: Submission, holds: bool | None, reason: str, message: str, now: datetime) -> Submission:
    conditions = with_condition(submission.status.conditions, RESCORED, holds, reason, message, now)
    return lifecycle.changed(submission, conditions=conditions)
