"""Works out a Submission's next status, from admission to its final state."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from podium.api.common import with_condition
from podium.api.competition import StagedSource
from podium.api.revision import Revision
from podium.api.sources import SubmissionSource
from podium.api.submission import Received, Run, State, Submission, SubmissionStatus
from podium.contract import volume
from podium.contract.conditions import ConditionType
from podium.contract.layouts import unpacks
from podium.contract.reasons import REFUSED_CONTENT, Reason
from podium.rules import runs, steps, top_folder, unused_files
from podium.rules.observe import Observation, Workload, observe

# A status holds its scores up to three times during a rescore, and etcd takes 1.5 MB.
_MAX_SCORE_BYTES = 450_000


def changed(submission: Submission, **changes: Any) -> Submission:
    """Returns the Submission with these fields of its status changed."""
    return _with_status(submission, submission.status.model_copy(update=changes))


def blank(submission: Submission) -> Submission:
    """Returns it as it was before admission. It keeps its time, and its image's digest: the tag may have moved."""
    return _with_status(submission, SubmissionStatus(submitted_at=submission.submitted, image=submission.status.image))


def with_state(submission: Submission, state: State, reason: str, message: str, now: datetime) -> Submission:
    """Sets the state, and the conditions and end time that follow from it."""
    status, headline = submission.status, message.partition("\n")[0]
    conditions = with_condition(status.conditions, ConditionType.FINISHED, state.final, reason, headline, now)
    succeeded = state is State.SUCCEEDED if state.final else None
    conditions = with_condition(conditions, ConditionType.SUCCEEDED, succeeded, reason, headline, now)
    end_time = now if state.final else None
    return changed(submission, state=state, reason=reason, message=message, conditions=conditions, end_time=end_time)


def end(submission: Submission, state: State, reason: str, message: str, now: datetime) -> Submission:
    """Ends the Submission, and cancels its unfinished steps."""
    status, headline = submission.status, message.partition("\n")[0]
    for step in steps.all_steps(status):
        if not step.run.state.final:
            status = step.store(status, runs.ended(step.run, State.CANCELLED, reason, headline, now))
    submission = _with_status(submission, status)
    if not status.previous and status.runs:
        seconds = sum(run.compute_seconds or 0 for run in submission.status.runs)
        submission = changed(submission, compute_seconds=round(seconds, 3))
    return with_state(submission, state, reason, message, now)


def cancel(submission: Submission, now: datetime) -> Submission:
    """Ends it if `spec.cancel` is set. A rescore goes on, or a participant could cancel it to keep an old score."""
    status = submission.status
    if status.final or status.previous or not submission.spec.cancel:
        return submission
    # Clear the start time if no program has run, so that it costs no quota. A pod is recorded only once it runs.
    if not any(run.pod or run.revealed_score or run.prediction_pod for run in status.runs):
        submission = changed(submission, start_time=None)
    return end(submission, State.CANCELLED, Reason.CANCELLED, "Cancelled.", now)


def begin(submission: Submission, revision: Revision, number: int = 1) -> Submission:
    """Pins an admitted Submission to its revision, and queues its first steps."""
    source = submission.spec.source
    return changed(
        _with_resolve_step(submission),
        competition=revision.competition,
        revision=revision.name,
        number=number,
        rescore=submission.spec.rescore,
        results_folder=volume.results(submission.metadata.uid),
        runs=[runs.queued(run.phase) for run in revision.first_runs],
        download=runs.queued(revision.phase) if source.url else None,
        unpack=runs.queued(revision.phase) if source.packed and _reads_unpacked(source, revision) else None,
        source=Received(sha256=source.upload, filename=source.filename) if source.upload else None,
        install=install_step(submission, revision),
    )


def _reads_unpacked(source: SubmissionSource, revision: Revision) -> bool:
    """Tells whether the source is an upload, and some run would not take it as it is."""
    return bool(source.upload) and unpacks((run.layout for run in revision.first_runs), source.filename or "")


def install_step(submission: Submission, revision: Revision) -> Run | None:
    """Returns the step that installs the submission's requirements, if the Phase would use any."""
    return runs.queued(revision.phase) if revision.requirements and not submission.spec.source.image else None


def _with_resolve_step(submission: Submission) -> Submission:
    status = submission.status
    if not submission.spec.source.image or status.resolve or status.image:
        return submission
    return changed(submission, resolve=runs.queued(submission.spec.phase))


def observe_steps(
    submission: Submission, revision: Revision, workloads: Mapping[str, Workload], now: datetime
) -> dict[str, Observation]:
    """Tells what has become of each step that holds a slot. Both maps are keyed by the Job's name."""
    observations = {}
    for step in steps.current_steps(submission.status):
        if (run := step.run).job and run.holds_slot:
            since, timeout = runs.waiting_since(run, now), step.pod_options(submission.status, revision).start_timeout
            observations[run.job] = observe(workloads[run.job], step.reporting_container, run.pod, since, timeout, now)
    return observations


def advance(
    submission: Submission, revision: Revision, sights: Mapping[str, Observation], max_attempts: int, now: datetime
) -> Submission:
    """Updates each step from the observation of its Job, which `sights` holds by the Job's name."""
    return conclude(_follow_steps(submission, revision, sights, max_attempts, now), revision, now)


def resolve_early(
    submission: Submission, revision: Revision, sights: Mapping[str, Observation], max_attempts: int, now: datetime
) -> Submission:
    """Looks up the image of a Submission that waits for admission, or its tag could be moved after the deadline."""
    submission = _follow_steps(_with_resolve_step(submission), revision, sights, max_attempts, now)
    return _ended_by_a_step(submission, now) or submission


def _follow_steps(
    submission: Submission, revision: Revision, sights: Mapping[str, Observation], max_attempts: int, now: datetime
) -> Submission:
    status = submission.status
    for step in steps.all_steps(status):
        if not (sight := sights.get(step.run.job or "")):
            continue
        if runs.was_never_created(step.run, sight) or runs.needs_ordinary_pod(step.run, sight):
            status = step.store(status, runs.restarted(step.run, submission, step.name, now))
        else:
            status = step.follow(status, revision, sight, max_attempts, now)
    status = _unpacking_if_needed(status, revision)
    for step in steps.current_steps(status):
        if step.run.waits_for_slot and step.starts_at_once:
            status = step.store(
                status, runs.started(step.run, runs.job_name(submission, step.name, step.run.attempt), now)
            )
    return _with_status(submission, status)


def _unpacking_if_needed(status: SubmissionStatus, revision: Revision) -> SubmissionStatus:
    """Puts the unpack step first if a pod has found the upload packed, although `source.packed` did not say so."""
    if status.unpack or not any(run.state.final and run.reason == Reason.UNPACKING for run in status.all_runs):
        return status
    for step in steps.all_steps(status):
        if step.run.state is not State.SUCCEEDED:
            status = step.store(status, runs.after_unpacking(step.run))
    return status.model_copy(update={"unpack": runs.queued(revision.phase)})


def start(
    submission: Submission,
    revision: Revision,
    slots: int,
    turn: int,
    now: datetime,
    staged: Sequence[StagedSource] = (),
) -> Submission:
    """Gives the slots to waiting steps, and names their Jobs. The Jobs are created only after this is stored."""
    status = submission.status
    starting = [step for step in steps.current_steps(status) if step.run.waits_for_slot][:slots]
    if not starting:
        return submission
    for step in starting:
        job = runs.job_name(submission, step.name, step.run.attempt)
        status = step.store(status, runs.started(step.prepare(status, revision, staged), job, now))
    submission = changed(_with_status(submission, status), start_time=status.start_time or now, turn=turn)
    return conclude(submission, revision, now)


def conclude(submission: Submission, revision: Revision, now: datetime) -> Submission:
    """Derives the Submission's state from its steps, and adds the parent's run when the last child has ended."""
    status = submission.status
    if ended := _ended_by_a_step(submission, now):
        return ended
    if sum(map(_score_bytes, status.runs)) > _MAX_SCORE_BYTES:
        message = (
            f"Its runs' scores take over {_MAX_SCORE_BYTES:,} bytes, which is more than a Submission can hold. "
            "The organiser should give the leaderboards fewer columns, or shorter names."
        )
        emptied = [run.model_copy(update={"scores": None, "missing_scores": None}) for run in status.runs]
        return end(changed(submission, runs=emptied), State.FAILED, Reason.INVALID_SPEC, message, now)
    done = sum(run.state.final for run in status.runs)
    submission = changed(submission, progress=f"{done}/{len(revision.runs)}")
    if done < len(status.runs):
        return _in_progress(submission, revision, now)

    children = [run for run in status.runs if run.phase != revision.phase]
    failed = [run for run in children if run.state is not State.SUCCEEDED]
    if failed and (revision.on_child_failure == "Fail" or len(failed) == len(children)):
        if all(run.invalid_file for run in failed):
            return end(submission, State.FAILED, Reason.INVALID_SUBMISSION, failed[0].message, now)
        headline = "No child scored. " if len(failed) == len(children) else ""
        message = f"{headline}Child {failed[0].phase} failed ({failed[0].reason}): {failed[0].message}"
        return end(submission, State.FAILED, Reason.CHILD_FAILED, message, now)
    own = next((run for run in status.runs if run.phase == revision.phase), None)
    if own is None and revision.own:
        return _in_progress(changed(submission, runs=[*status.runs, runs.queued(revision.phase)]), revision, now)
    if own and own.state is not State.SUCCEEDED:
        return end(submission, State.FAILED, own.reason, own.message, now)
    missing = ", ".join(f"{run.phase} ({run.reason})" for run in failed)
    message = f"Scored without {missing}." if failed else own.message if own else "Scored."
    message = unused_files.with_note(top_folder.with_note(message, status.runs), status.runs)
    return end(with_result(submission, own, status.revision), State.SUCCEEDED, Reason.SCORED, message, now)


def _ended_by_a_step(submission: Submission, now: datetime) -> Submission | None:
    """Ends the Submission if one of its steps has failed so that no other can go on."""
    status = submission.status
    for run in status.all_runs:
        # Reject it although it was admitted: only a pod can measure a file, or look up an image.
        if run.reason == Reason.TOO_LARGE or (run is status.resolve and run.reason in REFUSED_CONTENT):
            return end(submission, State.REJECTED, run.reason, run.message, now)
    failed = next((run for run in status.preparations if run.state is State.FAILED), None)
    return end(submission, State.FAILED, failed.reason, failed.message, now) if failed else None


def with_result(submission: Submission, own: Run | None, revision: str | None) -> Submission:
    """Makes the scores and media of `own`, the parent's or only run, those of the Submission."""
    return changed(
        submission,
        scores=own and own.scores,
        scores_truncated=own and own.scores_truncated,
        media=own and own.media,
        scored_revision=revision,
    )


def _score_bytes(run: Run) -> int:
    return len(run.model_dump_json(include={"scores", "missing_scores"}, exclude_none=True).encode())


def _with_status(submission: Submission, status: SubmissionStatus) -> Submission:
    return submission.model_copy(update={"status": status})


def _in_progress(submission: Submission, revision: Revision, now: datetime) -> Submission:
    """Sets the state, reason and message of a Submission that has unfinished steps."""
    current = steps.current_steps(submission.status)
    unfinished = [step for step in current if not step.run.state.final]
    ordinary = (Reason.RUNNING, Reason.STARTING, Reason.WAITING_FOR_SLOT)
    # Report a blocked step first, otherwise the most advanced.
    shown = min(unfinished, key=lambda step: ordinary.index(step.run.reason) if step.run.reason in ordinary else -1)
    all_queued = all(step.run.state is State.QUEUED for step in current)
    reason, message = shown.run.reason, shown.run.message
    if progress := shown.progress():
        reason, message = progress
    elif revision.children and reason != Reason.RUNNING and not (all_queued and reason in ordinary):
        message = f"{shown.run.phase}: {message}"
    return with_state(submission, State.QUEUED if all_queued else State.RUNNING, reason, message, now)


look = observe_steps  # its released name
