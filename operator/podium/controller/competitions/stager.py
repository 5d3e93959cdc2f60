"""Runs the Jobs that put a Competition's sources and installed requirements on its volume, each once."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from podium.api.competition import Competition, StagedSource, Volume
from podium.api.public import public_sources
from podium.api.settings import Settings
from podium.contract import pod
from podium.contract.reasons import Reason
from podium.contract.staging import CONTAINER
from podium.controller.competitions.decide import ObservedSource
from podium.controller.context import Context
from podium.controller.work_queue import WorkItem
from podium.rules import staging
from podium.rules.observe import Workload
from podium.workloads.installs import install_objects, requirements_source
from podium.workloads.runs import JobObjects
from podium.workloads.staging import source_objects

_POLL_SECONDS = 5  # time-outs and Warning Events cause no watch event


@dataclass(frozen=True)
class StagingTask:
    """One thing to put on the volume, and how to build the Job that does it."""

    origin: str  # how the status describes it
    reporting_container: str
    build: Callable[[str], JobObjects]  # takes the Job's name
    uploaded: bool = False


StagingTasks = dict[str, StagingTask]  # by the key of the folder on the volume


class Stager:
    """The observing and acting stages of staging. `rules.staging` decides between them."""

    def __init__(self, context: Context) -> None:
        self._context, self._cache, self._jobs = context, context.cache, context.jobs

    def tasks(
        self, settings: Settings, competition: Competition, volume: Volume, staged: list[StagedSource]
    ) -> StagingTasks:
        """Lists what the Competition and its Phases need. An install is listed once its program's source is staged."""
        namespace = competition.namespace
        ready = {source.key for source in staged if source.reason == Reason.READY}
        tasks = {}
        phases = self._cache.phases_of((namespace, competition.name))
        public = public_sources(competition, phases).values()
        sources = [(source, source.staging_request("data")) for source in public if source.needs_staging]
        for phase in phases:
            spec = phase.spec.with_images(competition.spec.image or settings.runtime_image, settings.runtime_image)
            sources += [(spec.sources()[slot], request) for slot, request in spec.staging_requests().items()]
            for key, program in spec.installations().values():
                source = requirements_source(program)
                inputs = [(source, source.staging_request("program"))] if source and source.needs_staging else []
                sources += inputs
                if ready.issuperset(request.key for _, request in inputs):
                    build = partial(install_objects, settings, competition, volume, program, key)
                    tasks[key] = StagingTask(f"requirements for {program.image}", pod.REFEREE, build)
        for source, request in sources:
            other = self._cache.competition((namespace, source.from_competition or ""))
            other_volume = other.status.volume if other else None
            build = partial(source_objects, settings, competition, volume, source, request, other_volume)
            uploaded = bool(source.upload and not source.from_competition)
            tasks[request.key] = StagingTask(source.origin(), CONTAINER, build, uploaded)
        return tasks

    async def observe(
        self, item: WorkItem, competition: Competition, staged: list[StagedSource], tasks: StagingTasks, now: datetime
    ) -> list[ObservedSource]:
        """Returns each task's status so far, with its Job if one is under way."""
        staged_by_key, observed = {source.key: source for source in staged}, []
        for key, task in sorted(tasks.items()):
            source = staged_by_key.get(key) or StagedSource(
                key=key,
                origin=task.origin,
                uploaded=task.uploaded or None,
                reason=Reason.STAGING,
                message=staging.WAITING_FOR_TURN,
            )
            workload = None
            if staging.is_under_way(source):
                workload = await self._workload(item, staging.job_name(competition, source), source, now)
            observed.append(ObservedSource(source, workload, task.reporting_container))
        return observed

    async def act(
        self, item: WorkItem, competition: Competition, sources: list[StagedSource], tasks: StagingTasks, now: datetime
    ) -> None:
        """Sets the timers, creates the Jobs that the status calls for, and deletes the others."""
        queue, active, ended = self._context.queue, [], {}
        for source in sources:
            name = staging.job_name(competition, source)
            if source.retry_time and source.retry_time > now:
                queue.add_at(item, source.retry_time)
            if not staging.is_under_way(source):
                ended[name] = source.start_time or now
                continue
            active.append(name)
            queue.add_after(item, _POLL_SECONDS)
            self._expect_if_missing(item, name)
            if self._jobs.is_pending_creation(item, name):
                await self._jobs.create(item, tasks[source.key].build(name))
        await self._jobs.delete_unwanted(item, active, ended)

    async def _workload(self, item: WorkItem, name: str, source: StagedSource, now: datetime) -> Workload:
        self._expect_if_missing(item, name)
        workload = await self._jobs.workload(item, name, source.start_time, now)
        if workload.job and not workload.pods and workload.job.get("status", {}).get("succeeded"):
            # The pod holds the result, and the cache may not have seen it yet.
            await self._context.reader.refresh_workload((item.namespace, name))
            return self._cache.workload((item.namespace, name))
        return workload

    def _expect_if_missing(self, item: WorkItem, name: str) -> None:
        """Has a missing Job created again. Unlike a run, staging does no harm if it happens twice."""
        if not self._cache.jobs.get((item.namespace, name)):
            self._jobs.expect(item, name)
