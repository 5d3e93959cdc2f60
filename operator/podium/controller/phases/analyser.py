"""Runs a Phase's analysis Jobs, one at a time, and collects what they found."""

from collections.abc import Sequence
from datetime import datetime

from podium.api.analysis import CONTAINER, MAX_REQUEST_BYTES, AnalysisRequest, AnalysisStatus, BoardRequest, pack
from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.contract.objects import Json
from podium.controller import metrics
from podium.controller.competitions.setup import with_placement
from podium.controller.context import Context
from podium.controller.work_queue import WorkItem
from podium.kube import resources
from podium.kube.api import ApiError
from podium.rules import analysing
from podium.rules.observe import Stage, observe
from podium.workloads import analysis

_POLL_SECONDS = 5  # time-outs and Warning Events cause no watch event


class Analyser:
    """The observing and acting stages of an analysis. `rules.analysing` decides between them.

    A Job is not recorded before it is created: its results name their inputs, so one too many does no harm.
    """

    def __init__(self, context: Context) -> None:
        self._context, self._cache, self._writer = context, context.cache, context.writer
        self._refusals: dict[WorkItem, tuple[str, str]] = {}  # a Job that could not be created, and why

    async def observe(self, item: WorkItem, status: AnalysisStatus | None) -> tuple[AnalysisStatus | None, bool]:
        """Returns the status with the outcome of a Job that has ended, and whether one is still at work."""
        now = self._context.clock.now()
        if refusal := self._refusals.pop(item, None):
            return analysing.failed(status, *refusal, now), False
        if not (job := next((job for job in self._jobs(item) if not status or _name(job) != status.job), None)):
            return status, False
        name, since = _name(job), datetime.fromisoformat(job["metadata"]["creationTimestamp"])
        workload = await self._context.jobs.workload(item, name, since, now)
        observation = observe(workload, CONTAINER, None, since, self._context.settings.pending_timeout_seconds, now)
        if observation.stage in (Stage.SUSPENDED, Stage.STARTING, Stage.RUNNING):
            self._context.queue.add_after(item, _POLL_SECONDS)
            return status, True
        raw = await self._context.reader.get(resources.ANALYSIS_REQUESTS, *item.key)
        if raw and (answer := AnalysisRequest.model_validate(raw).status).job == name:
            return AnalysisStatus(job=name, end_time=now, results=answer.results), False
        return analysing.failed(status, name, analysing.failure_of(observation) or "It left no answer.", now), False

    async def delete_recorded(self, item: WorkItem, status: AnalysisStatus | None, is_wanted: bool) -> None:
        """Deletes the Job whose outcome the stored status has, or every Job if none is wanted."""
        for job in self._jobs(item):
            if not is_wanted or (status and _name(job) == status.job):
                await self._writer.delete(resources.JOBS, job)

    async def start(
        self, item: WorkItem, phase: Phase, competition: Competition, requests: Sequence[BoardRequest]
    ) -> None:
        """Creates the Job. A refusal is kept for the next reconcile to record."""
        if not (volume := competition.status.volume) or competition.is_being_restored:
            return
        name = analysis.job_name(phase, boards := pack(requests))
        if len(boards) > MAX_REQUEST_BYTES:
            self._refuse(item, name, "The board has too many entries, times children, to list in one request.")
            return
        settings = await self._context.namespace_settings.of(item.namespace)
        job = analysis.job(settings, with_placement(self._context, competition, volume), volume, phase, name)
        try:
            for resource, body in (
                (resources.SERVICE_ACCOUNTS, analysis.service_account(phase)),
                (resources.ROLES, analysis.role(phase)),
                (resources.ROLE_BINDINGS, analysis.role_binding(phase)),
                (resources.ANALYSIS_REQUESTS, analysis.request(phase, name, boards)),
            ):
                await self._writer.apply_if_changed(resource, item.namespace, body)
            await self._writer.create(resources.JOBS, item.namespace, job)
        except ApiError as error:
            if error.transient or error.status == 409:
                raise
            self._refuse(item, name, f"Kubernetes refused one of its objects: {error.message[:1000]}")
        else:
            metrics.ANALYSES.labels(item.namespace, competition.name, phase.name).inc()

    def _refuse(self, item: WorkItem, name: str, why: str) -> None:
        self._refusals[item] = name, why
        self._context.queue.add(item)

    def _jobs(self, item: WorkItem) -> list[Json]:
        return [job for job in self._cache.jobs.group(item).values() if not job["metadata"].get("deletionTimestamp")]


def _name(job: Json) -> str:
    return str(job["metadata"]["name"])
