"""The Events and metrics that follow from a Submission's stored change."""

from collections.abc import Iterator

from podium.api.submission import Run, State, Submission
from podium.contract.objects import Json
from podium.contract.reasons import PARTICIPANTS_OWN, Reason
from podium.controller import metrics
from podium.controller.cluster import Cluster

_TROUBLE = (Reason.UNSCHEDULABLE, Reason.POD_REFUSED, Reason.IMAGE_UNAVAILABLE)
_SECOND_TRY = "it failed, and runs again with its archive's top folder treated the other way."
_STALE = "a source may have changed since its predictions were made, so they are made again."


def count(before: Submission, after: Submission) -> None:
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
            seconds, computed = (new.end_time - new.start_time).total_seconds(), new.compute_seconds or 0
            metrics.RUNS.labels(*competition, new.phase, new.reason).inc()
            metrics.RUN_SECONDS.labels(*competition, new.phase).observe(seconds)
            metrics.COMPUTE_SECONDS.labels(*competition, new.phase).inc(max(0, computed))
            if new.state is State.SUCCEEDED:
                metrics.OVERHEAD.labels(*competition).observe(max(0, seconds - computed))
            elif new.state is State.FAILED and new.reason not in {*PARTICIPANTS_OWN, Reason.TOO_LARGE}:
                metrics.PLATFORM_FAILURES.labels(*competition).inc()


def network_checks(before: Submission, after: Submission) -> Iterator[bool]:
    for old, new in _changed_runs(before, after):
        if new.network_isolated is not None and old and old.job == new.job and not old.state.final:
            yield new.network_isolated


async def tell(cluster: Cluster, raw: Json, before: Submission, after: Submission) -> None:
    old, new = before.status, after.status
    if (new.final or new.state is State.PENDING) and (new.state, new.reason) != (old.state, old.reason):
        healthy = new.state is State.SUCCEEDED or new.reason in (Reason.STAGING, Reason.WAITING_FOR_QUOTA)
        await cluster.announce(raw, new.reason or "", new.message or "", warning=not healthy)
        return
    if new.start_time and not old.start_time:
        await cluster.announce(raw, "Started", f"Started with revision {new.revision}.")
    for was, run in _changed_runs(before, after):
        if was and run.attempt > was.attempt:
            why = f"{run.last_loss}. It runs again." if run.last_loss else _SECOND_TRY if run.first_failure else _STALE
            await cluster.announce(raw, Reason.RETRYING, f"{run.phase}: {why}", warning=bool(run.last_loss))
        elif (run.reason in _TROUBLE or run.state is State.FAILED) and (not was or was.reason != run.reason):
            await cluster.announce(raw, run.reason, f"{run.phase}: {run.message}", warning=True)


def _changed_runs(before: Submission, after: Submission) -> Iterator[tuple[Run | None, Run]]:
    old = {run.phase: run for run in before.status.runs}
    return ((old.get(run.phase), run) for run in after.status.runs if run != old.get(run.phase))
