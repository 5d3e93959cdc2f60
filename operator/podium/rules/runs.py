"""Works out the next state of one step's record, a `Run`."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from podium.api.common import digest
from podium.api.revision import RunSpec
from podium.api.submission import PredictionPod, Predictions, Run, State, Submission
from podium.contract.objects import Json
from podium.contract.reasons import Reason
from podium.contract.report import DIGEST_LENGTH, Report
from podium.rules import top_folder, unused_files
from podium.rules.observe import POD_STARTING, Observation, Stage
from podium.rules.verdict import run_verdict

# The failures that files in the wrong folder can cause.
_FROM_MISPLACED_FILES = (
    Reason.INVALID_SUBMISSION,
    Reason.INGESTION_FAILED,
    Reason.SCORING_FAILED,
    Reason.NO_SCORES,
    Reason.TIME_LIMIT_EXCEEDED,
)
_BLAMED = f"{Reason.INVALID_SUBMISSION}: "  # in `first_failure`, this precedes the text of invalid.txt
AWAITS_UNPACKING = "It starts again once its archive is unpacked."
_ALL_LOST = "The cluster lost all {attempts} attempts; last, {last}."
_LOST_FOR_VOLUME = f"{_ALL_LOST} The organiser should check if it is full, and that its root folder is writable."
_GIVING_UP = {
    Reason.DISRUPTED: f"{_ALL_LOST} Submit again.",
    Reason.REGISTRY_UNAVAILABLE: "After {attempts} attempts, {last}. That costs no quota. Submit again later.",
}


def queued(phase: str) -> Run:
    """Returns the record of a step that waits for its first slot."""
    return Run(phase=phase, reason=Reason.WAITING_FOR_SLOT, message="Waiting for a free slot.")


def job_name(submission: Submission, part: str, attempt: int, restarts: int | None = None) -> str:
    """Derives the Job's name from the step, `part`, the attempt and its restarts, so that no name is used twice."""
    parts = [submission.metadata.uid, part, submission.status.rescore or 0, attempt]
    unique = digest([*parts, restarts] if restarts else parts, 8)
    return f"{submission.name[:28]}-{part.lstrip('/')[-19:]}-{unique}".replace(".", "-").replace("/", "-")


def started(run: Run, job: str, now: datetime) -> Run:
    """Returns the run as it is once it has a slot and a Job's name."""
    changes = {"state": State.PENDING, "reason": Reason.STARTING, "message": POD_STARTING}
    return run.model_copy(update=changes | {"job": job, "start_time": now})


def was_never_created(run: Run, sight: Observation) -> bool:
    """Whether the run's Job is missing or given up, and nothing shows that its pod ever got a node."""
    not_placed = (Reason.STARTING, Reason.POD_REFUSED, Reason.UNSCHEDULABLE)
    return sight.never_seen and run.state is State.PENDING and run.reason in not_placed


def needs_ordinary_pod(run: Run, sight: Observation) -> bool:
    """Whether the run was given a standby pod that did not take it, or that was lost before it was seen to run."""
    return bool(run.standby) and (sight.not_used or (sight.stage is Stage.LOST and run.state is State.PENDING))


def restarted(run: Run, submission: Submission, part: str, now: datetime) -> Run:
    """Gives the same attempt another Job, in the same slot. The name is new, since the old Job may yet appear."""
    restarts = (run.restarts or 0) + 1
    job = job_name(submission, part, run.attempt, restarts)
    return started(_without_pod(run).model_copy(update={"restarts": restarts}), job, now)


def with_staged_digests(run: Run, spec: RunSpec, fetched: Mapping[str, str | None]) -> Run:
    """Notes which file each staged source came from. `fetched` has their digests, by key."""
    requests = spec.staging_requests()
    known = {slot: request.upload or request.sha256 or fetched.get(request.key) for slot, request in requests.items()}
    reused = spec.prediction_slots if run.predictions else ()
    digests = {str(slot): sha256[:DIGEST_LENGTH] for slot, sha256 in known.items() if sha256 and slot not in reused}
    return run.model_copy(update={"digests": digests or None})


def ended(run: Run, state: State, reason: str, message: str, now: datetime) -> Run:
    """Gives the run a final state. Its compute time is estimated from the clock, until a report corrects it."""
    seconds = (now - run.start_time).total_seconds() if run.pod and run.start_time else None
    if run.prediction_pod:
        seconds = (seconds or 0) + run.prediction_pod.compute_seconds
    changes = {"state": state, "reason": reason, "message": message, "end_time": now, "compute_seconds": seconds}
    return run.model_copy(update=changes)


def evaluated(run: Run, report: Report, spec: RunSpec, now: datetime) -> Run:
    """Returns the run after its referee's report: ended, ready for its scoring pod, or queued for another try."""
    if report.reason == Reason.RETRYING and run.predictions:
        return _next_attempt(run, report.message)
    if report.revealed == "score":
        run = run.model_copy(update={"revealed_score": True})
    if report.has_second_try and report.reason in _FROM_MISPLACED_FILES and not run.first_failure:
        other_way = "kept" if report.lifted_folder else "lifted"
        message = (
            f"It failed ({report.reason}). It will run again with its top folder {other_way}, at no cost in quota."
        )
        why = f"{_BLAMED}{report.message}" if report.invalid_file else report.reason
        return _next_attempt(run, message).model_copy(update={"first_failure": why})
    report = _better_explanation(run, report)

    digests = ((run.predictions and run.predictions.digests) or {}) | (run.digests or {}) | report.digests
    missing = [key for key in spec.columns if key not in report.scores]
    changes: Json = {
        "digests": dict(sorted(digests.items())) or None,
        "lifted_folder": report.lifted_folder or None,
        "kept_folder": report.kept_folder or None,
        "unused_files": report.unused or None,
        "saved_bytes": (run.saved_bytes or 0) + report.saved_bytes or None,
        "missing_scores": (missing or None) if report.scores_truncated and report.has_every_column else None,
    }
    # Keep only a first try's predictions: the scorer may be why that try failed, so a rescore repeats it.
    if report.predictions_saved and run.results and not run.first_failure:
        made_from = {slot: digest for slot, digest in digests.items() if slot in spec.prediction_slots}
        changes["predictions"] = Predictions(results=run.results, key=spec.prediction_key, digests=made_from or None)
    run = run.model_copy(update=changes)
    if report.predicted:
        return _ready_to_score(run, report)
    message = unused_files.with_note(report.message, [run])
    if report.invalid_file:
        return reported(run, replace(report, message=message), now)
    if report.succeeded and spec.required and report.scores.keys().isdisjoint(spec.required):
        headline, newline, quote = message.partition("\n")
        lacking = f"It has no number for {spec.required[0]!r}, which orders the board, so it ranks last."
        message = f"{headline} {lacking}{newline}{quote}"
    return reported(run, replace(report, message=top_folder.with_note(message, [run])), now)


def _better_explanation(run: Run, report: Report) -> Report:
    """Goes back to a first try's invalid.txt if the second try failed too, likely for its treatment of the folder."""
    if not (run.first_failure or "").startswith(_BLAMED) or report.reason not in _FROM_MISPLACED_FILES:
        return report
    if report.invalid_file and report.lifted_folder:  # of two such texts, that of the usual treatment is the more apt
        return report
    text = (run.first_failure or "").removeprefix(_BLAMED)
    first = replace(report, reason=Reason.INVALID_SUBMISSION, message=text, invalid_file=True)
    return replace(first, lifted_folder="", kept_folder="")


def _ready_to_score(run: Run, report: Report) -> Run:
    """Moves the ended pod's record aside, to make room for that of the scoring pod."""
    pod = PredictionPod(
        name=run.pod or "",
        results=run.results or "",
        attempt=run.attempt,
        start_time=run.start_time,
        compute_seconds=report.seconds,
        has_predictions=report.predictions_saved,
        reason=report.excused or None,
        message=report.message or None,
    )
    changes = {"step": "Score", "prediction_pod": pod, "network_isolated": report.network_isolated, "last_loss": None}
    return _without_pod(run).model_copy(update=changes)


def _without_pod(run: Run) -> Run:
    cleared = dict.fromkeys(("job", "standby", "pod", "results", "restarts", "start_time"))
    return run.model_copy(update=cleared | {"state": State.QUEUED})


def _after_loss(run: Run, how: str) -> Run:
    """Returns the next attempt at what the lost pod was doing. What an earlier pod predicted is kept."""
    message = f"Attempt {run.attempt} was lost: {how}. It will run again, at no cost in quota."
    if not run.prediction_pod:
        return _next_attempt(run, message).model_copy(update={"last_loss": how, "predictions": run.predictions})
    changes = {"reason": Reason.RETRYING, "message": message, "attempt": run.attempt + 1, "last_loss": how}
    return _without_pod(run).model_copy(update=changes)


def after_unpacking(run: Run) -> Run:
    """Returns the step as it waits for its upload to be unpacked. One that had a Job needs another."""
    if not run.job:
        return run
    return _next_attempt(run, AWAITS_UNPACKING).model_copy(update={"predictions": run.predictions})


def _next_attempt(run: Run, message: str) -> Run:
    """Returns an attempt that starts from the beginning."""
    return Run(
        phase=run.phase,
        reason=Reason.RETRYING,
        message=message,
        attempt=run.attempt + 1,
        first_failure=run.first_failure,
        revealed_score=run.revealed_score,
    )


def reported(run: Run, report: Report, now: datetime) -> Run:
    """Ends the run with the report's reason, scores and media."""
    run = ended(run, State.SUCCEEDED if report.succeeded else State.FAILED, report.reason, report.message, now)
    earlier = run.prediction_pod
    isolated = run.network_isolated if earlier else report.network_isolated
    seconds = round(report.seconds + earlier.compute_seconds, 3) if earlier else report.seconds
    return run.model_copy(
        update={
            "scores": report.scores or None,
            "invalid_file": report.invalid_file or None,
            "scores_truncated": report.scores_truncated or None,
            "network_isolated": False if report.reason == Reason.NETWORK_NOT_ISOLATED else isolated,
            "media": {kind: f"{run.results}/{path}" for kind, path in report.media.items()} or None,
            "compute_seconds": seconds if report.seconds else run.compute_seconds,
        }
    )


def follow(run: Run, sight: Observation, max_attempts: int, now: datetime) -> Run:
    """Updates a step of any kind from its observation. The caller reads the result of a pod that has ended."""
    if sight.stage is Stage.LOST:
        earlier_attempts = run.prediction_pod.attempt - 1 if run.prediction_pod else bool(run.first_failure)
        if run.attempt < max_attempts + earlier_attempts:
            return _after_loss(run, sight.message)
        message = _GIVING_UP.get(sight.reason, _LOST_FOR_VOLUME).format(attempts=run.attempt, last=sight.message)
        return ended(run, State.FAILED, sight.reason, message, now)
    run = run.model_copy(update={"pod": sight.pod, "start_time": _start_time(run, sight, now)})
    if sight.reason is Reason.NETWORK_NOT_ISOLATED:
        run = run.model_copy(update={"network_isolated": False})
    if sight.stage is Stage.BROKEN:
        return ended(run, State.FAILED, sight.reason, sight.message, now)
    state = {Stage.SUSPENDED: State.QUEUED, Stage.STARTING: State.PENDING}.get(sight.stage, State.RUNNING)
    return run.model_copy(update={"state": state, "reason": sight.reason, "message": sight.message})


def _start_time(run: Run, sight: Observation, now: datetime) -> datetime | None:
    """Starts the run's clock again when its Job is resumed, so that no wait, pull or preempted pod counts."""
    if sight.stage is Stage.SUSPENDED or run.start_time is None:
        return run.start_time
    if sight.resumed and sight.resumed > run.start_time:
        return sight.resumed
    lost_its_pod = run.pod not in (None, sight.pod) and sight.stage is not Stage.BROKEN
    has_pulled = run.reason == Reason.PULLING_IMAGE and sight.stage is Stage.RUNNING
    return now if run.state is State.QUEUED or lost_its_pod or has_pulled else run.start_time


def follow_evaluation(
    run: Run,
    sight: Observation,
    spec: RunSpec,
    folder: str,
    max_attempts: int,
    now: datetime,
    in_pod: RunSpec | None = None,
) -> Run:
    """Updates an evaluation from its observation, and from its report once there is one.

    `in_pod` is the part of `spec` that the observed pod does, if it does not do all.
    """
    run = follow(run, sight, max_attempts, now)
    run = run.model_copy(update={"results": f"{folder}/{run.pod}" if run.pod else None})
    report = run_verdict(sight, in_pod or spec) if run.state is State.RUNNING else None
    if report:
        run = evaluated(
            run.model_copy(update={"images": ((run.images or {}) | sight.images) or None}), report, spec, now
        )
    # Assume that a concurrent scorer had shown a score, unless the report says what it showed.
    if run.state is State.FAILED and run.pod and spec.mode == "Concurrent" and not (report and report.revealed):
        return run.model_copy(update={"revealed_score": True})
    return run


def waiting_since(run: Run, now: datetime) -> datetime:
    """Returns when the start time-out began. It runs only while a pod is starting, and anew for a preempted one."""
    return run.start_time if run.state is State.PENDING and run.start_time else now
