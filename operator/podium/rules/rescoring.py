"""Scores a Submission again, in place. The old result stands until there is a new one."""

from datetime import datetime

from podium.api.common import with_condition
from podium.api.revision import Revision, RunSpec
from podium.api.submission import Outcome, Run, State, Submission
from podium.contract.conditions import ConditionType
from podium.contract.reasons import PARTICIPANTS_OWN, Failure, Reason
from podium.rules import images, lifecycle, runs
from podium.rules.entries import failure_of


def begin(submission: Submission, readiness: Revision | Failure, now: datetime) -> Submission:
    """Starts the rescore that a finished Submission's spec asks for, or records why it cannot start."""
    status, requested = submission.status, submission.spec.rescore
    if status.state in (State.REJECTED, State.CANCELLED):
        message = f"A {status.state} Submission is not scored. Submit it again."
        refused = _with_rescored_condition(submission, False, status.state, message, now)
        return lifecycle.changed(refused, rescore=requested)
    if not status.revision:  # it was never admitted, so it starts over
        return lifecycle.changed(lifecycle.blank(submission), rescore=requested)
    if isinstance(readiness, Failure):
        return _with_rescored_condition(
            submission, False, Reason.PHASE_NOT_READY, f"The rescore waits. {readiness.message}", now
        )
    if readiness.competition != status.competition:
        message = "Its Phase now belongs to another Competition, which does not hold its files. Submit it again."
        refused = _with_rescored_condition(submission, False, Reason.UPLOAD_NOT_FOUND, message, now)
        return lifecycle.changed(refused, rescore=requested)
    # An image that was taken once stays allowed, since its digest cannot change hands.
    must_check = submission.spec.source.image and not (status.image and readiness.images)
    if must_check and (refusal := images.refusal(readiness, submission)):
        refused = _with_rescored_condition(submission, False, refusal.reason, refusal.message, now)
        return lifecycle.changed(refused, rescore=requested)

    same_specs = readiness.name == status.revision
    specs = [readiness.whole_spec(status, spec.phase) for spec in readiness.first_runs]
    new_runs = [_requeued(spec, status.run(spec.phase), same_specs) for spec in specs]
    predicts = not all(run.predictions for run in new_runs)
    submission = lifecycle.changed(
        submission,
        previous=Outcome.of(status),
        rescore=requested,
        revision=readiness.name,
        runs=new_runs,
        resolve=runs.queued(readiness.phase) if submission.spec.source.image and not status.image else None,
        install=lifecycle.install_step(submission, readiness) if predicts else None,
        download=runs.queued(readiness.phase) if submission.spec.source.url and not status.source else None,
        unpack=runs.queued(readiness.phase) if status.unpack and status.unpack.state is not State.SUCCEEDED else None,
        start_time=None,
        # A restored status of an older release tells the time only by fields that a rescore changes.
        submitted_at=submission.submitted if submission.has_earlier_status else status.submitted_at,
    )
    submission = _with_rescored_condition(submission, None, "Rescoring", "It is being scored again.", now)
    return lifecycle.conclude(submission, readiness, now)


def _requeued(spec: RunSpec, old: Run | None, same_specs: bool) -> Run:
    """Returns a queued run that reuses the old run's predictions if they are still valid."""
    # A rescore with unchanged specs means that the content of a ConfigMap, Secret or claim changed, and ingestion may
    # read it. If the predictions have digests, the referee compares them. Otherwise they must be made again.
    may_be_stale = (
        same_specs and spec.predicts_from_mutable_sources and not (old and old.predictions and old.predictions.digests)
    )
    if old and old.predictions and old.predictions.key == spec.prediction_key and not may_be_stale:
        return runs.queued(spec.phase).model_copy(update={"predictions": old.predictions})
    return runs.queued(spec.phase)


def finish(submission: Submission, now: datetime) -> Submission:
    """Completes a rescore whose runs have ended. If it gave no full result, the old scores are put back."""
    status, previous = submission.status, submission.status.previous
    if not previous or not status.final:
        return submission
    succeeded = status.state is State.SUCCEEDED
    reason, message = status.reason or "", status.message or ""
    lost = [run for run in status.runs if run.state is State.FAILED and run.reason not in PARTICIPANTS_OWN]
    # A result that lacks a run through no fault of the participant must not replace their scores.
    if succeeded and lost and previous.state is State.SUCCEEDED:
        succeeded, reason, message = False, lost[0].reason, f"{lost[0].phase}: {lost[0].message}"
    if previous.state is State.FAILED and not status.first_failure:
        submission = lifecycle.changed(submission, first_failure=failure_of(previous, submission.spec.phase))
    if succeeded and submission.status.first_failure:
        message = f"If its failure cost no quota, it competes only while the quota has a place left unused. {message}"
    if not succeeded and previous.state is State.SUCCEEDED:
        submission = roll_back(submission, now)
        message = f"The old scores stand. {message}"
    return lifecycle.changed(_with_rescored_condition(submission, succeeded, reason, message, now), previous=None)


def roll_back(submission: Submission, now: datetime) -> Submission:
    """Drops the rescore that is under way, if any, and puts back the result from before it.

    `status.rescore` keeps its value, so the dropped rescore does not start again.
    """
    status, previous = submission.status, submission.status.previous
    if not previous:
        return submission
    submission = lifecycle.changed(
        submission,
        previous=None,
        revision=previous.revision,
        runs=previous.runs,
        progress=previous.progress,
        download=_if_ended(status.download),
        unpack=_if_ended(status.unpack),
        resolve=_if_ended(status.resolve),
        install=_if_ended(status.install),
        conditions=[condition for condition in status.conditions if condition.type != ConditionType.RESCORED],
    )
    if previous.state is State.SUCCEEDED:
        own_run = next((run for run in previous.runs if run.phase == submission.spec.phase), None)
        submission = lifecycle.with_result(submission, own_run, previous.revision)
    return lifecycle.with_state(submission, previous.state, previous.reason, previous.message, now)


def _if_ended(step: Run | None) -> Run | None:
    return step if step and step.state.final else None


def _with_rescored_condition(
    submission: Submission, holds: bool | None, reason: str, message: str, now: datetime
) -> Submission:
    conditions = with_condition(submission.status.conditions, ConditionType.RESCORED, holds, reason, message, now)
    return lifecycle.changed(submission, conditions=conditions)
