"""Makes, looks at and removes the Jobs that a status records."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from weakref import WeakValueDictionary

from podium.api.settings import Settings
from podium.contract.objects import Json
from podium.controller import metrics
from podium.controller.cluster import Cluster
from podium.controller.queue import Item, WorkQueue
from podium.kube.api import ApiError
from podium.kube.resources import CONFIG_MAPS, JOBS
from podium.kube.store import Key
from podium.rules.observe import Workload, is_over

LOOK_AGAIN_SECONDS = 5
_TRUST_CONFIG_MAP_SECONDS = 60


class Jobs:
    """Only the process that recorded a Job creates it. To any other, a missing Job is a lost one."""

    def __init__(self, cluster: Cluster, queue: WorkQueue, settings: Settings) -> None:
        self._cluster, self._queue = cluster, queue
        self._retention = timedelta(seconds=settings.job_retention_seconds)
        self._max_kept = settings.finished_jobs_kept
        self._kept: dict[str, dict[str, Item]] = {}  # by namespace, then by name, oldest first
        self._surplus: set[Key] = set()
        self._unborn: dict[Item, dict[str, Workload]] = {}
        self._config_maps: dict[Key, float] = {}
        self._making: WeakValueDictionary[Key, asyncio.Lock] = WeakValueDictionary()

    def expect(self, owner: Item, name: str) -> None:
        self._unborn.setdefault(owner, {}).setdefault(name, Workload(unborn=True))

    def is_unborn(self, owner: Item, name: str) -> bool:
        unborn = self._unborn.get(owner, {})
        if self._cluster.cache.jobs.get((owner.namespace, name)):
            unborn.pop(name, None)
        return name in unborn

    async def workload(self, owner: Item, name: str, starting_since: datetime | None, now: datetime) -> Workload:
        if self.is_unborn(owner, name):
            return self._unborn[owner][name]
        workload = self._cluster.workload((owner.namespace, name))
        slow = starting_since is not None and (now - starting_since).total_seconds() >= LOOK_AGAIN_SECONDS
        if slow and all(pod.get("status", {}).get("phase") == "Pending" for pod in workload.pods):
            return replace(workload, warning=await self._cluster.last_warning(workload))
        return workload

    async def create(self, owner: Item, job: Json, config_maps: Collection[Json] = ()) -> None:
        name = job["metadata"]["name"]
        try:
            for config_map in config_maps:
                await self._ensure(owner.namespace, config_map)
            await self._cluster.create(JOBS, owner.namespace, job)
        except ApiError as error:
            if error.transient:
                raise
            invalid = error.message[:1000] if error.status in (400, 413, 422) else None
            refused = Workload(unborn=True, warning=error.message, invalid=invalid)
            if refused != self._unborn[owner][name]:
                self._unborn[owner][name] = refused
                self._queue.add(owner)
        else:
            self._unborn[owner].pop(name, None)
            metrics.JOB_DELAY.observe(self._queue.waited(owner))

    async def tidy(self, owner: Item, going: Collection[str], ended: dict[str, datetime], now: datetime) -> None:
        """Keeps the Jobs that are going, and for a while those that ended by themselves."""
        if not going:
            self._unborn.pop(owner, None)
        for key, job in list(self._cluster.cache.jobs.group(tuple(owner)).items()):
            if key[1] in going:
                continue
            pods = self._cluster.workload(key).pods
            is_recent = key[1] in ended and now < ended[key[1]] + self._retention and key not in self._surplus
            if is_recent and pods and all(map(is_over, pods)):
                self._queue.add_at(owner, ended[key[1]] + self._retention)
                self._keep(owner, key[1])
            else:
                await self._cluster.delete(JOBS, job)

    def forget(self, key: Key) -> None:
        """For a Job that is gone."""
        self._surplus.discard(key)
        if kept := self._kept.get(key[0]):
            kept.pop(key[1], None)

    def _keep(self, owner: Item, name: str) -> None:
        """The kubelet lists every finished container each second, so hundreds of them slow all new pods."""
        kept = self._kept.setdefault(owner.namespace, {})
        kept[name] = owner
        if len(kept) > self._max_kept:
            oldest = next(iter(kept))
            self._surplus.add((owner.namespace, oldest))
            self._queue.add(kept.pop(oldest), urgent=False)

    async def _ensure(self, namespace: str, config_map: Json) -> None:
        key, now = (namespace, config_map["metadata"]["name"]), time.monotonic()
        self._config_maps = {
            known: made for known, made in self._config_maps.items() if now - made < _TRUST_CONFIG_MAP_SECONDS
        }
        async with self._making.setdefault(key, asyncio.Lock()):  # a fan-out's Jobs all want it at once
            if key not in self._config_maps:
                await self._cluster.create(CONFIG_MAPS, namespace, config_map)
                self._config_maps[key] = now
