"""A Submission's next status, from admission to its one end."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from podium.api.common import with_condition
from podium.api.competition import StagedSource
from podium.api.revision import Revision
from podium.api.submission import Received, Run, State, Submission
from podium.contract import pod, staging, volume
from podium.contract.reasons import Reason
from podium.rules import runs, top_folder
from podium.rules.observe import POD_RUNNING, POD_STARTING, Observation, Stage, Workload, observe
from podium.rules.verdict import staging_verdict

# No Phase can have this name.
_DOWNLOAD = "/download"
# A status holds its scores up to three times during a rescore, and etcd takes 1.5 MB.
_MAX_SCORE_BYTES = 450_000


def changed(submission: Submission, **changes: Any) -> Submission:
    return submission.model_copy(update={"status": submission.status.model_copy(update=changes)})


def with_state(submission: Submission, state: State, reason: str, message: str, now: datetime) -> Submission:
    status, headline = submission.status, message.partition("\n")[0]
    conditions = with_condition(status.conditions, "Finished", state.final, reason, headline, now)
    succeeded = state is State.SUCCEEDED if state.final else None
    conditions = with_condition(conditions, "Succeeded", succeeded, reason, headline, now)
    end_time = now if state.final else None
    return changed(submission, state=state, reason=reason, message=message, conditions=conditions, end_time=end_time)


def end(submission: Submission, state: State, reason: str, message: str, now: datetime) -> Submission:
    """Ends the Submission, and whatever it still has going."""

    def stopped(run: Run) -> Run:
        return run if run.state.final else runs.ended(run, State.CANCELLED, reason, message.partition("\n")[0], now)

    status = submission.status
    download = status.download and stopped(status.download)
    submission = changed(submission, runs=[stopped(run) for run in status.runs], download=download)
    if not status.previous and status.runs:
        seconds = sum(run.compute_seconds or 0 for run in submission.status.runs)
        submission = changed(submission, compute_seconds=round(seconds, 3))
    return with_state(submission, state, reason, message, now)


def cancel(submission: Submission, now: datetime) -> Submission:
    """A rescore is the organiser's, so it cannot be cancelled to keep an old score."""
    status = submission.status
    if status.final or status.previous or not submission.spec.cancel:
        return submission
    # If it never ran, it costs no quota.
    if all(run.state is State.QUEUED and not run.revealed_score for run in status.all_runs):
        submission = changed(submission, start_time=None)
    return end(submission, State.CANCELLED, Reason.CANCELLED, "Cancelled.", now)


def begin(submission: Submission, revision: Revision, number: int = 1) -> Submission:
    source = submission.spec.source
    return changed(
        submission,
        competition=revision.competition,
        revision=revision.name,
        number=number,
        rescore=submission.spec.rescore,
        results_folder=volume.results(submission.metadata.uid),
        runs=[runs.queued(run.phase) for run in revision.children or revision.runs],
        download=runs.queued(revision.phase) if source.url else None,
        source=Received(sha256=source.upload, filename=source.filename) if source.upload else None,
    )


def look(
    submission: Submission, revision: Revision, workloads: Mapping[str, Workload], now: datetime
) -> dict[str, Observation]:
    """What has become of each Job that holds a slot."""
    sights = {}
    for run in submission.status.work:
        if run.job and run.holds_slot:
            is_download = run is submission.status.download
            options = revision.pod if is_download else revision.run(run.phase).pod
            main = staging.CONTAINER if is_download else pod.REFEREE
            since = runs.waiting_since(run, now)
            sights[run.job] = observe(workloads[run.job], main, run.pod, since, options.start_timeout, now)
    return sights


def advance(
    submission: Submission, revision: Revision, sights: Mapping[str, Observation], max_attempts: int, now: datetime
) -> Submission:
    status = submission.status
    if status.download and status.download.job and status.download.job in sights:
        submission = _follow_download(submission, status.download, sights[status.download.job], max_attempts, now)
    folder = status.results_folder or ""
    followed = [
        runs.follow_evaluation(run, sights[run.job], revision.run(run.phase), folder, max_attempts, now)
        if run.job and run.job in sights
        else run
        for run in status.runs
    ]
    return conclude(changed(submission, runs=followed), revision, now)


def start(
    submission: Submission,
    revision: Revision,
    slots: int,
    turn: int,
    now: datetime,
    staged: Sequence[StagedSource] = (),
) -> Submission:
    """Records the Jobs that will take these slots. They are made only once that record is stored."""
    status = submission.status
    chosen = [run for run in status.work if run.waits_for_slot][:slots]
    if not chosen:
        return submission

    def given(run: Run, part: str) -> Run:
        if not any(run is one for one in chosen):
            return run
        if part != _DOWNLOAD:
            run = runs.with_staged_digests(run, revision.run(part), {one.key: one.sha256 for one in staged})
        return runs.started(run, runs.job_name(submission, part, run.attempt), now)

    submission = changed(
        submission,
        runs=[given(run, run.phase) for run in status.runs],
        download=status.download and given(status.download, _DOWNLOAD),
        start_time=status.start_time or now,
        turn=turn,
    )
    return conclude(submission, revision, now)


def conclude(submission: Submission, revision: Revision, now: datetime) -> Submission:
    """Derives the Submission's state from its runs, and adds the parent's run when the last child has ended."""
    status = submission.status
    if too_large := next((run for run in status.all_runs if run.reason == Reason.TOO_LARGE), None):
        # Only a pod can measure an upload or a download, so this refusal comes late.
        return end(submission, State.REJECTED, Reason.TOO_LARGE, too_large.message, now)
    if status.download and status.download.state is State.FAILED:
        return end(submission, State.FAILED, status.download.reason, status.download.message, now)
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
    message = top_folder.with_note(message, status.runs)
    return end(with_result(submission, own, status.revision), State.SUCCEEDED, Reason.SCORED, message, now)


def with_result(submission: Submission, own: Run | None, revision: str | None) -> Submission:
    return changed(
        submission,
        scores=own and own.scores,
        scores_truncated=own and own.scores_truncated,
        media=own and own.media,
        scored_revision=revision,
    )


def _score_bytes(run: Run) -> int:
    return len(run.model_dump_json(include={"scores", "missing_scores"}, exclude_none=True).encode())


def _in_progress(submission: Submission, revision: Revision, now: datetime) -> Submission:
    status = submission.status
    going = [run for run in status.work if not run.state.final]
    ordinary = (Reason.RUNNING, Reason.STARTING, Reason.WAITING_FOR_SLOT)
    # Trouble is the news; after that, whichever run is furthest along.
    telling = min(going, key=lambda run: ordinary.index(run.reason) if run.reason in ordinary else -1)
    waits = all(run.state is State.QUEUED for run in status.work)
    reason, message = telling.reason, telling.message
    if telling is status.download and message in (POD_RUNNING, POD_STARTING):
        reason, message = Reason.DOWNLOADING, "Fetching the submission."
    elif revision.children and reason != Reason.RUNNING and not (waits and reason in ordinary):
        message = f"{telling.phase}: {message}"
    return with_state(submission, State.QUEUED if waits else State.RUNNING, reason, message, now)


def _follow_download(
    submission: Submission, run: Run, sight: Observation, max_attempts: int, now: datetime
) -> Submission:
    run = runs.follow(run, sight, max_attempts, now)
    if sight.stage is not Stage.ENDED:
        return changed(submission, download=run)
    receipt = staging_verdict(sight)
    if receipt.reason:
        return changed(submission, download=runs.ended(run, State.FAILED, receipt.reason, receipt.message, now))
    run = runs.ended(run, State.SUCCEEDED, Reason.READY, f"Fetched {receipt.size:,} bytes.", now)
    return changed(submission, download=run, source=Received(sha256=receipt.sha256, filename=receipt.filename))
