"""One run's next state."""

from datetime import datetime

from podium.api.common import digest
from podium.api.revision import RunSpec
from podium.api.submission import Predictions, Run, State, Submission
from podium.contract.reasons import Reason
from podium.contract.report import Report
from podium.rules.observe import POD_STARTING, Sight, Stage
from podium.rules.verdict import run_verdict


def queued(phase: str) -> Run:
    return Run(phase=phase, reason=Reason.WAITING_FOR_SLOT, message="Waiting for a free slot.")


def job_name(submission: Submission, part: str, attempt: int) -> str:
    """The same attempt always has the same name, so it can never have two Jobs."""
    unique = digest([submission.metadata.uid, part, submission.status.rescore or 0, attempt], 8)
    return f"{submission.name[:28]}-{part.lstrip('/')[-19:]}-{unique}".replace(".", "-")


def started(run: Run, job: str, now: datetime) -> Run:
    changes = {"state": State.PENDING, "reason": Reason.STARTING, "message": POD_STARTING}
    return run.model_copy(update=changes | {"job": job, "start_time": now})


def ended(run: Run, state: State, reason: str, message: str, now: datetime) -> Run:
    # Where there is no report, the clock is the best measure.
    seconds = (now - run.start_time).total_seconds() if run.pod and run.start_time else None
    changes = {"state": state, "reason": reason, "message": message, "end_time": now, "compute_seconds": seconds}
    return run.model_copy(update=changes)


def evaluated(run: Run, report: Report, spec: RunSpec, now: datetime) -> Run:
    """The run after its referee's report."""
    if report.predictions_saved and run.results:
        run = run.model_copy(update={"predictions": Predictions(results=run.results, key=spec.prediction_key)})
    if report.scores_truncated and report.has_every_column:
        missing = [key for key in spec.columns if key not in report.scores]
        run = run.model_copy(update={"missing_scores": missing or None})
    return reported(run, report, now)


def reported(run: Run, report: Report, now: datetime) -> Run:
    run = ended(run, State.SUCCEEDED if report.succeeded else State.FAILED, report.reason, report.message, now)
    return run.model_copy(
        update={
            "scores": report.scores or None,
            "scores_truncated": report.scores_truncated or None,
            "network_isolated": False if report.reason == Reason.NETWORK_NOT_ISOLATED else report.network_isolated,
            "media": {kind: f"{run.results}/{path}" for kind, path in report.media.items()} or None,
            "compute_seconds": report.seconds or run.compute_seconds,
        }
    )


def follow(run: Run, sight: Sight, max_attempts: int, now: datetime) -> Run:
    """All but the verdict on a pod that ended, which depends on what it was for."""
    if sight.stage is Stage.LOST:
        if run.attempt >= max_attempts:
            remedy = (
                "The organiser should check if it is full" if sight.reason is Reason.VOLUME_FULL else "Submit again"
            )
            message = f"The cluster lost all {run.attempt} attempts; last, {sight.message}. {remedy}."
            return ended(run, State.FAILED, sight.reason, message, now)
        message = f"Attempt {run.attempt} was lost: {sight.message}. It will run again, at no cost in quota."
        return Run(
            phase=run.phase,
            reason=Reason.RETRYING,
            message=message,
            attempt=run.attempt + 1,
            last_loss=sight.message,
            predictions=run.predictions,
        )
    run = run.model_copy(update={"pod": sight.pod})
    if sight.stage is Stage.BROKEN:
        return ended(run, State.FAILED, sight.reason, sight.message, now)
    state = {Stage.SUSPENDED: State.QUEUED, Stage.STARTING: State.PENDING}.get(sight.stage, State.RUNNING)
    changes = {"state": state, "reason": sight.reason, "message": sight.message}
    resumed = run.state is State.QUEUED and state is not State.QUEUED
    return run.model_copy(update=changes | {"start_time": now if resumed else run.start_time})


def follow_evaluation(run: Run, sight: Sight, spec: RunSpec, folder: str, max_attempts: int, now: datetime) -> Run:
    run = follow(run, sight, max_attempts, now)
    run = run.model_copy(update={"results": f"{folder}/{run.pod}" if run.pod else None})
    report = run_verdict(sight, spec) if run.state is State.RUNNING else None
    if not report:
        return run
    return evaluated(run.model_copy(update={"images": sight.images or None}), report, spec, now)


def waiting_since(run: Run, now: datetime) -> datetime:
    """No clock runs while a Job is suspended."""
    return now if run.state is State.QUEUED or run.start_time is None else run.start_time
