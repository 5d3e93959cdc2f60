"""The Events and metrics that follow from a Submission's stored change."""

from collections.abc import Iterator

from podium.api.common import Json
from podium.api.submission import Run, State, Submission
from podium.contract.reasons import Reason
from podium.controller import metrics
from podium.controller.cluster import Cluster

_TROUBLE = (Reason.RETRYING, Reason.UNSCHEDULABLE, Reason.POD_REFUSED, Reason.IMAGE_UNAVAILABLE)


def count(before: Submission, after: Submission) -> None:
    for old, new in _changed_runs(before, after):
        where = after.namespace, after.status.competition or "", new.phase
        if old and new.attempt > old.attempt:
            metrics.RUNS.labels(*where, Reason.DISRUPTED).inc()
        elif new.state.final and new.job and old and old.job == new.job:
            metrics.RUNS.labels(*where, new.reason).inc()


def network_checks(before: Submission, after: Submission) -> Iterator[bool]:
    for old, new in _changed_runs(before, after):
        if new.network_isolated is not None and old and old.job == new.job and not old.state.final:
            yield new.network_isolated


async def tell(cluster: Cluster, raw: Json, before: Submission, after: Submission) -> None:
    old, new = before.status, after.status
    if (new.final or new.state is State.PENDING) and (new.state, new.reason) != (old.state, old.reason):
        healthy = new.state is State.SUCCEEDED or new.reason == Reason.STAGING
        await cluster.announce(raw, new.reason or "", new.message or "", warning=not healthy)
        return
    if new.start_time and not old.start_time:
        await cluster.announce(raw, "Started", f"Started with revision {new.revision}.")
    for was, run in _changed_runs(before, after):
        if (run.reason in _TROUBLE or run.state is State.FAILED) and (not was or was.reason != run.reason):
            await cluster.announce(raw, run.reason, f"{run.phase}: {run.message}", warning=True)


def _changed_runs(before: Submission, after: Submission) -> Iterator[tuple[Run | None, Run]]:
    old = {run.phase: run for run in before.status.runs}
    return ((old.get(run.phase), run) for run in after.status.runs if run != old.get(run.phase))
