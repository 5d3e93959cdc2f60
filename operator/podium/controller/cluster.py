"""The operator's hands. Every write first checks the Lease, and its result goes straight into the cache."""

import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from datetime import UTC, datetime

from podium.api.common import Model, digest, stamp
from podium.contract import labels
from podium.contract.objects import Json
from podium.controller import metrics
from podium.controller.cache import Cache
from podium.controller.lease import Lease
from podium.controller.watches import Watches
from podium.kube.api import Api, ApiError
from podium.kube.resources import CONFIG_MAPS, EVENTS, JOBS, PODS, Resource
from podium.kube.store import Key, key_of
from podium.rules.observe import Workload

_DIGEST = "podium.dev/digest"

log = logging.getLogger(__name__)


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class Cluster:
    def __init__(self, api: Api, cache: Cache, watches: Watches, lease: Lease) -> None:
        self.api, self.cache = api, cache
        self._watches, self._lease = watches, lease

    async def record(self, resource: Resource, raw: Json, status: Model) -> None:
        """Fails with 409 unless the object is still as `raw` shows it."""
        patch = {
            "metadata": {"resourceVersion": raw["metadata"]["resourceVersion"]},
            "status": _replacing(raw.get("status"), status.json_dict()),
        }
        await self._write(resource, lambda: self.api.patch(resource, *key_of(raw), patch, "status"))

    async def create(self, resource: Resource, namespace: str, body: Json) -> None:
        """Names derive from content, so an object that exists already is the one we want."""
        try:
            await self._write(resource, lambda: self.api.create(resource, namespace, body))
        except ApiError as error:
            if error.reason != "AlreadyExists":
                raise
            if resource in self.cache.stores:
                await self.refresh(resource, (namespace, body["metadata"]["name"]))

    async def keep(self, resource: Resource, namespace: str, body: Json, config_maps: Iterable[Json] = ()) -> None:
        """Applies it only on a difference, so that an idle operator writes nothing."""
        mark = digest(body)
        body["metadata"]["annotations"] = body["metadata"].get("annotations", {}) | {_DIGEST: mark}
        found = await self.api.get(resource, namespace, body["metadata"]["name"])
        if found and found["metadata"].get("labels", {}).get(labels.COMPETITION) is None:
            raise ApiError(
                403, "NotOurs", f"The {resource.kind} {key_of(found)[1]} is not Podium's. Rename or delete it."
            )
        if not found or found["metadata"].get("annotations", {}).get(_DIGEST) != mark:
            for config_map in config_maps:
                await self.create(CONFIG_MAPS, namespace, config_map)
            await self._write(resource, lambda: self.api.apply(resource, namespace, body))

    async def patch(self, resource: Resource, key: Key, patch: Json) -> None:
        await self._write(resource, lambda: self.api.patch(resource, *key, patch))

    async def delete(self, resource: Resource, found: Json) -> None:
        self._check_lease(resource)
        await self.api.delete(resource, *key_of(found), uid=found["metadata"]["uid"])
        if resource in self.cache.stores:
            self.cache.stores[resource].drop(key_of(found), found["metadata"]["uid"])

    async def refresh(self, resource: Resource, key: Key) -> None:
        store = self.cache.stores[resource]
        held = store.get(key)
        if found := await self.api.get(resource, *key):
            store.put(found)
        elif store.get(key) is held:
            store.drop(key)

    def workload(self, key: Key) -> Workload:
        return Workload(self.cache.jobs.get(key), list(self.cache.pods.group(key).values()))

    async def refresh_workload(self, key: Key) -> None:
        """The cache alone cannot tell an object that is gone from one that it has not heard of yet."""
        await self.refresh(JOBS, key)
        cached = set(self.cache.pods.group(key))
        async for pod in self.api.list(PODS, key[0], f"{labels.JOB_NAME}={key[1]}"):
            self.cache.pods.put(pod)
            cached.discard(key_of(pod))
        for gone in cached:
            self.cache.pods.drop(gone)

    async def last_warning(self, workload: Workload) -> str | None:
        """A refused pod or a volume that will not mount shows only in Events."""
        if not (subject := workload.pods[-1] if workload.pods else workload.job):
            return None
        fields = f"involvedObject.uid={subject['metadata']['uid']},type=Warning"
        try:
            events = [event async for event in self.api.list(EVENTS, key_of(subject)[0], fields=fields)]
        except ApiError:  # it would only have added detail
            return None
        newest = max(events, key=lambda event: int(event["metadata"]["resourceVersion"]), default={})
        return newest.get("message")

    async def announce(self, raw: Json, reason: str, message: str, warning: bool = False) -> None:
        """Only a message's first line: the rest quotes programs, which may have printed hidden scores."""
        metadata, headline = raw["metadata"], message.partition("\n")[0][:1000]
        about = {"namespace": metadata["namespace"], raw["kind"].lower(): metadata["name"], "reason": reason}
        log.info("%s", headline, extra=about)
        event = {
            "metadata": {"name": f"{metadata['name']}.{time.time_ns():x}"},
            "involvedObject": {
                **{key: raw[key] for key in ("apiVersion", "kind")},
                **{key: metadata[key] for key in ("namespace", "name", "uid")},
            },
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": headline,
            "source": {"component": "podium"},
            "firstTimestamp": stamp(now()),
            "lastTimestamp": stamp(now()),
            "count": 1,
        }
        try:
            await self.create(EVENTS, metadata["namespace"], event)
        except ApiError as error:
            # A namespace that is being deleted refuses them, which is no news.
            level = logging.DEBUG if error.status == 403 else logging.WARNING
            log.log(level, "Could not post an Event: %s", error, extra=about)

    async def _write(self, resource: Resource, request: Callable[[], Awaitable[Json]]) -> None:
        self._check_lease(resource)
        self._watches.wrote(resource, await request())

    def _check_lease(self, resource: Resource) -> None:
        if not self._lease.held:
            raise ApiError(0, "NotLeader", "This operator no longer holds the Lease.")
        metrics.API_WRITES.labels(resource.plural).inc()


def _replacing(old: object, new: Json) -> Json:
    """The merge patch that turns `old` into `new`."""
    if not isinstance(old, dict):
        return new
    kept = {key: _replacing(old.get(key), value) if isinstance(value, dict) else value for key, value in new.items()}
    return dict.fromkeys(old) | kept
