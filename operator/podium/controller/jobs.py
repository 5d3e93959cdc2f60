"""Creates, looks up and deletes the Jobs that a status records."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from weakref import WeakValueDictionary

from podium.api.settings import Settings
from podium.contract.objects import Json
from podium.controller import metrics
from podium.controller.cache import Cache, owner_of
from podium.controller.clock import Clock
from podium.controller.kueue import Kueue
from podium.controller.reader import Reader
from podium.controller.standby.pool import StandbyPool
from podium.controller.work_queue import WorkItem, WorkQueue
from podium.controller.writer import Writer
from podium.kube.api import ApiError
from podium.kube.resources import CONFIG_MAPS, JOBS
from podium.kube.store import Key
from podium.rules.observe import Workload, is_over
from podium.workloads.runs import JobObjects

_SLOW_START = timedelta(seconds=5)
_CONFIG_MAP_TRUSTED_SECONDS = 60  # how long a ConfigMap that was just created is assumed to exist


class Jobs:
    """The Jobs of Submissions and Competitions.

    Only the process that recorded a Job creates it. After a restart, a recorded Job that is missing is never created
    under that name, because it may have run already, or the last leader's request may yet arrive.
    """

    def __init__(
        self,
        cache: Cache,
        reader: Reader,
        writer: Writer,
        queue: WorkQueue,
        settings: Settings,
        clock: Clock,
        standby: StandbyPool,
    ) -> None:
        self._cache, self._reader, self._writer, self._queue, self._clock = cache, reader, writer, queue, clock
        self._standby = standby
        self._retention = timedelta(seconds=settings.job_retention_seconds)
        self._max_retained = settings.finished_jobs_kept
        self._pending_creation: dict[WorkItem, dict[str, Workload]] = {}  # by owner, then by name
        self._seen: dict[WorkItem, set[str]] = {}  # the active Jobs that this process knows to have existed
        self._to_restart: set[Key] = set()
        self._kueue = Kueue(cache, reader, queue, clock)
        self._retained: dict[str, dict[str, WorkItem]] = {}  # finished Jobs' owners, by namespace; oldest Job first
        self._over_limit: set[Key] = set()  # finished Jobs to delete before their time
        self._config_maps_created: dict[Key, float] = {}
        self._config_map_locks: WeakValueDictionary[Key, asyncio.Lock] = WeakValueDictionary()

    def expect(self, owner: WorkItem, name: str) -> None:
        """Notes that this process is to create the Job."""
        self._pending_creation.setdefault(owner, {}).setdefault(name, Workload.pending())

    def restart(self, key: Key) -> None:
        """Has a run whose pod has no node yet start again in a new Job, as the same attempt."""
        if job := self._cache.jobs.get(key):
            self._to_restart.add(key)
            self._queue.add(owner_of(key, job))

    def is_pending_creation(self, owner: WorkItem, name: str) -> bool:
        pending = self._pending_creation.get(owner, {})
        if self._cache.jobs.get((owner.namespace, name)):
            pending.pop(name, None)
            self._seen.setdefault(owner, set()).add(name)
        return name in pending

    async def workload(self, owner: WorkItem, name: str, starting_since: datetime | None, now: datetime) -> Workload:
        """Returns the Job with its pods. For one that is suspended or slow to start, it also finds out why.

        Every Job that is waited for passes here, so this is also where standby pods learn that they are in the way.
        """
        workload = self._standby.as_told(
            (owner.namespace, name), await self._workload(owner, name, starting_since, now)
        )
        self._standby.give_way_to(owner.namespace, workload)
        return workload

    async def _workload(self, owner: WorkItem, name: str, starting_since: datetime | None, now: datetime) -> Workload:
        if self.is_pending_creation(owner, name):
            return self._pending_creation[owner][name]
        workload = self._cache.workload((owner.namespace, name))
        if (owner.namespace, name) in self._to_restart and not any(pod["spec"]["nodeName"] for pod in workload.pods):
            return Workload(never_seen=True)
        if workload.job is None:
            return replace(workload, never_seen=not workload.pods and name not in self._seen.get(owner, ()))
        if workload.is_suspended:
            return replace(workload, hold=await self._kueue.hold_of(workload.job))
        self._kueue.note_resumed(workload.job)
        is_slow = starting_since is not None and now - starting_since >= _SLOW_START
        live_pods = (pod for pod in workload.pods if not pod["metadata"].get("deletionTimestamp"))
        if is_slow and all(pod.get("status", {}).get("phase") == "Pending" for pod in live_pods):
            return await self._reader.with_events(workload)
        return workload

    async def create(self, owner: WorkItem, objects: JobObjects) -> None:
        """Creates an expected Job. A refusal is kept for the owner's next reconcile to report."""
        name = objects.job["metadata"]["name"]
        try:
            await self.create_objects(owner.namespace, objects)
        except ApiError as error:
            if error.transient:
                raise
            invalid = error.message[:1000] if error.status in (400, 413, 422) else None
            refused = Workload.pending(invalid, warning=error.message)
            if refused != self._pending_creation[owner][name]:
                self._pending_creation[owner][name] = refused
                self._queue.add(owner)
        else:
            self._pending_creation[owner].pop(name, None)
            self._seen.setdefault(owner, set()).add(name)
            metrics.JOB_DELAY.observe(self._queue.seconds_since_added(owner))

    async def create_objects(self, namespace: str, objects: JobObjects) -> None:
        """Creates a Job, after its ConfigMaps."""
        for config_map in objects.config_maps:
            await self._ensure_config_map(namespace, config_map)
        await self._writer.create(JOBS, namespace, objects.job)

    async def delete_unwanted(self, owner: WorkItem, active: Collection[str], ended: Mapping[str, datetime]) -> None:
        """Deletes the owner's Jobs, except the `active` ones and, for a while, those that `ended` by themselves."""
        if not active:
            self._pending_creation.pop(owner, None)
        if seen := self._seen.pop(owner, set()).intersection(active):
            self._seen[owner] = seen
        now = self._clock.now()
        for key, job in list(self._cache.jobs.group(owner).items()):
            name = key[1]
            if name in active:
                continue
            pods = self._cache.workload(key).pods
            is_recent = name in ended and now < ended[name] + self._retention and key not in self._over_limit
            if is_recent and pods and (all(map(is_over, pods)) or self._standby.has_reported(key)):
                self._queue.add_at(owner, ended[name] + self._retention)
                self._retain(owner, name)
            else:
                await self._writer.delete(JOBS, job)

    def forget(self, key: Key) -> None:
        """Drops what is noted about a Job that is gone."""
        self._over_limit.discard(key)
        self._to_restart.discard(key)
        self._standby.forget(key)
        if retained := self._retained.get(key[0]):
            retained.pop(key[1], None)

    def _retain(self, owner: WorkItem, name: str) -> None:
        """Keeps a finished Job, within a limit: the kubelet lists all finished containers every second."""
        retained = self._retained.setdefault(owner.namespace, {})
        retained[name] = owner
        if len(retained) > self._max_retained:
            oldest = next(iter(retained))
            self._over_limit.add((owner.namespace, oldest))
            self._queue.add(retained.pop(oldest), urgent=False)

    async def _ensure_config_map(self, namespace: str, config_map: Json) -> None:
        key, now = (namespace, config_map["metadata"]["name"]), self._clock.monotonic()
        self._config_maps_created = {
            known: time for known, time in self._config_maps_created.items() if now - time < _CONFIG_MAP_TRUSTED_SECONDS
        }
        async with self._config_map_locks.setdefault(key, asyncio.Lock()):  # a fan-out's Jobs all need it at once
            if key not in self._config_maps_created:
                await self._writer.create(CONFIG_MAPS, namespace, config_map)
                self._config_maps_created[key] = now
