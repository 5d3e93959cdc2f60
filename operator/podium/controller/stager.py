"""Stages a Competition's sources and requirements, each once."""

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
from podium.controller.cluster import Cluster
from podium.controller.jobs import LOOK_AGAIN_SECONDS, Jobs
from podium.controller.queue import Item, WorkQueue
from podium.rules import staging
from podium.rules.observe import Workload
from podium.workloads.installs import install_objects, requirements_source
from podium.workloads.runs import RunObjects
from podium.workloads.staging import source_objects


@dataclass(frozen=True)
class Need:
    origin: str
    main: str  # the container that reports
    objects: Callable[[str], RunObjects]  # given the Job's name
    uploaded: bool = False


Wanted = dict[str, Need]


class Stager:
    def __init__(self, cluster: Cluster, settings: Settings, queue: WorkQueue, jobs: Jobs) -> None:
        self._cluster, self._settings, self._queue, self._jobs = cluster, settings, queue, jobs

    def wanted(self, competition: Competition, volume: Volume, known: list[StagedSource]) -> Wanted:
        ready = {source.key for source in known if source.reason == Reason.READY}
        common = self._settings, competition, volume
        wanted = {}
        phases = self._cluster.cache.phases_of((competition.namespace, competition.name))
        public = public_sources(competition, phases).values()
        sources = [(source, source.staging_request("data")) for source in public if source.needs_staging]
        for phase in phases:
            spec = phase.spec.with_images(competition.spec.image or self._settings.runtime_image)
            sources += [(spec.sources()[slot], order) for slot, order in spec.staging_requests().items()]
            for key, program in spec.installations().values():
                source = requirements_source(program)
                inputs = [(source, source.staging_request("program"))] if source and source.needs_staging else []
                sources += inputs
                if ready.issuperset(request.key for _, request in inputs):
                    objects = partial(install_objects, *common, program, key)
                    wanted[key] = Need(f"requirements for {program.image}", pod.REFEREE, objects)
        for source, order in sources:
            lender = self._cluster.cache.competition((competition.namespace, source.from_competition or ""))
            objects = partial(source_objects, *common, source, order, lender.status.volume if lender else None)
            wanted[order.key] = Need(
                source.origin(), CONTAINER, objects, bool(source.upload and not source.from_competition)
            )
        return wanted

    async def follow(
        self, item: Item, competition: Competition, known: list[StagedSource], wanted: Wanted, time: datetime
    ) -> list[StagedSource]:
        by_key, followed = {source.key: source for source in known}, []
        for key, need in sorted(wanted.items()):
            source = by_key.get(key) or StagedSource(
                key=key,
                origin=need.origin,
                uploaded=need.uploaded or None,
                reason=Reason.STAGING,
                message=staging.WAITING_FOR_TURN,
            )
            if staging.is_under_way(source):
                workload = await self._workload(item, staging.job_name(competition, source), source, time)
                source = staging.advance(source, workload, need.main, competition.spec.pod.start_timeout, time)
            followed.append(source)
        return staging.take_turns(followed, self._settings.max_concurrent_staging, time)

    async def _workload(self, item: Item, name: str, source: StagedSource, time: datetime) -> Workload:
        self._expect(item, name)
        workload = await self._jobs.workload(item, name, source.start_time, time)
        if workload.job and not workload.pods and workload.job.get("status", {}).get("succeeded"):
            await self._cluster.refresh_workload((item.namespace, name))
            return self._cluster.workload((item.namespace, name))
        return workload

    def _expect(self, item: Item, name: str) -> None:
        """Staging twice is harmless, so a Job that is missing is simply made."""
        if not self._cluster.cache.jobs.get((item.namespace, name)):
            self._jobs.expect(item, name)

    async def act(
        self, item: Item, competition: Competition, sources: list[StagedSource], wanted: Wanted, time: datetime
    ) -> None:
        going, ended = [], {}
        for source in sources:
            name = staging.job_name(competition, source)
            if source.retry_time and source.retry_time > time:
                self._queue.add_at(item, source.retry_time)
            if not staging.is_under_way(source):
                ended[name] = source.start_time or time
                continue
            going.append(name)
            self._queue.add_after(item, LOOK_AGAIN_SECONDS)
            self._expect(item, name)
            if self._jobs.is_unborn(item, name):
                objects = wanted[source.key].objects(name)
                await self._jobs.create(item, objects.job, objects.config_maps)
        await self._jobs.tidy(item, going, ended, time)
