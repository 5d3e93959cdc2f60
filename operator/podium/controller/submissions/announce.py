"""Reports a Submission's recorded change: in metrics, to its Competition, and in Events."""

from collections.abc import Iterator

from podium.api.submission import Run, State, Submission
from podium.contract.objects import Json
from podium.contract.reasons import PARTICIPANTS_OWN, REFUSED_CONTENT, Reason
from podium.controller import metrics
from podium.controller.context import Context
from podium.controller.events import Events
from podium.rules.runs import AWAITS_UNPACKING

_BLOCKED_REASONS = (Reason.UNSCHEDULABLE, Reason.POD_REFUSED, Reason.IMAGE_UNAVAILABLE)
_SECOND_TRY = "it failed, and runs again with its archive's top folder treated the other way."
_RESTARTED = "its Job was never created, or was passed over by the scheduler. A new one starts, as the same attempt."
_NO_STANDBY = "its standby pod was lost or stale, or its files are too large to copy. An ordinary pod starts."
_PREEMPTED = "the cluster's queue stopped its pod. It starts again when resumed, at no cost in quota or attempts."
_STALE = "a source may have changed since its predictions were made, so they are made again."


async def announce(context: Context, raw: Json, before: Submission, after: Submission) -> None:
    _update_metrics(before, after)
    _count_standby_use(before, after, context.standby.is_kept_for((after.namespace, after.spec.phase)))
    for isolated in _new_network_checks(before, after):
        context.network_checks.note((after.namespace, after.status.competition or ""), isolated)
    await _post_events(context.events, raw, before, after)


def _update_metrics(before: Submission, after: Submission) -> None:
    status = after.status
    competition = after.namespace, status.competition or ""
    if status.start_time and not before.status.start_time:
        metrics.QUEUE_WAIT.labels(*competition).observe(
            max(0, (status.start_time - after.waiting_since).total_seconds())
        )
    for old, new in _changed_runs(before, after):
        if not old or not old.holds_slot:
            continue
        if new.attempt > old.attempt and not new.last_loss:
            metrics.RUNS.labels(*competition, new.phase, Reason.RETRYING).inc()
        elif new.attempt > old.attempt:
            metrics.RUNS.labels(*competition, new.phase, Reason.DISRUPTED).inc()
            metrics.RETRIES.labels(*competition).inc()
        elif new.job == old.job and new.start_time and new.end_time:
            start_time = (new.prediction_pod and new.prediction_pod.start_time) or new.start_time
            seconds, computed = (new.end_time - start_time).total_seconds(), new.compute_seconds or 0
            metrics.RUNS.labels(*competition, new.phase, new.reason).inc()
            metrics.RUN_SECONDS.labels(*competition, new.phase).observe(seconds)
            metrics.COMPUTE_SECONDS.labels(*competition, new.phase).inc(max(0, computed))
            if new.state is State.SUCCEEDED:
                metrics.OVERHEAD.labels(*competition).observe(max(0, seconds - computed))
            elif new.state is State.FAILED and new.reason not in PARTICIPANTS_OWN | REFUSED_CONTENT:
                metrics.PLATFORM_FAILURES.labels(*competition).inc()


def _count_standby_use(before: Submission, after: Submission, is_wanted: bool) -> None:
    """Counts each pod once: a standby when it has done its part, and an ordinary pod when it is asked for."""
    phase = after.namespace, after.status.competition or "", after.spec.phase
    for old, new in _changed_runs(before, after):
        has_new_job = new.job != (old.job if old else None)
        has_run = bool(new.pod or new.prediction_pod or (old and new.attempt > old.attempt))
        if old and old.standby and old.holds_slot and (has_new_job or new.state.final) and has_run and not new.restarts:
            metrics.STANDBY_HITS.labels(*phase).inc()
        if is_wanted and has_new_job and new.job and not new.standby and (not new.restarts or (old and old.standby)):
            metrics.STANDBY_MISSES.labels(*phase).inc()


def _new_network_checks(before: Submission, after: Submission) -> Iterator[bool]:
    for old, new in _changed_runs(before, after):
        if new.network_isolated is not None and old and old.job == new.job and not old.state.final:
            yield new.network_isolated


async def _post_events(events: Events, raw: Json, before: Submission, after: Submission) -> None:
    old, new = before.status, after.status
    if (new.final or new.state is State.PENDING) and (new.state, new.reason) != (old.state, old.reason):
        is_normal = new.state is State.SUCCEEDED or new.reason in (Reason.STAGING, Reason.WAITING_FOR_QUOTA)
        await events.post(raw, new.reason or "", new.message or "", warning=not is_normal)
        return
    if new.start_time and not old.start_time:
        await events.post(raw, "Started", f"Started with revision {new.revision}.")
    for old_run, run in _changed_runs(before, after):
        if run.message == AWAITS_UNPACKING:
            await events.post(raw, Reason.UNPACKING, f"{run.phase}: {run.message}")
        elif old_run and run.attempt > old_run.attempt:
            why = f"{run.last_loss}. It runs again." if run.last_loss else _SECOND_TRY if run.first_failure else _STALE
            await events.post(raw, Reason.RETRYING, f"{run.phase}: {why}", warning=bool(run.last_loss))
        elif old_run and run.job != old_run.job and run.restarts:
            await events.post(raw, Reason.RETRYING, f"{run.phase}: {_NO_STANDBY if old_run.standby else _RESTARTED}")
        elif old_run and old_run.pod not in (None, run.pod) and run.job == old_run.job and not run.state.final:
            await events.post(raw, Reason.SUSPENDED, f"{run.phase}: {_PREEMPTED}")
        elif (run.reason in _BLOCKED_REASONS or run.state is State.FAILED) and (
            not old_run or old_run.reason != run.reason
        ):
            await events.post(raw, run.reason, f"{run.phase}: {run.message}", warning=True)


def _changed_runs(before: Submission, after: Submission) -> Iterator[tuple[Run | None, Run]]:
    """Yields each run that changed, as it was (None if it is new) and as it is."""
    old = {run.phase: run for run in before.status.runs}
    return ((old.get(run.phase), run) for run in after.status.runs if run != old.get(run.phase))
