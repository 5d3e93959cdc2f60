"""Feeds the cache from Kopf's events, from the operator's own writes, and from lists that catch what Kopf misses."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from podium.contract import labels
from podium.contract.objects import Json
from podium.controller.cache import Cache
from podium.controller.clock import Clock
from podium.controller.watch_health import Watch, WatchHealth
from podium.kube.api import Api, ApiError
from podium.kube.informer import fill
from podium.kube.resources import JOBS, PODS, Resource
from podium.kube.store import key_of, version_of

RELIST_SECONDS = 120
_PAUSE_FACTOR, _LONGEST_PAUSE = 50, 1800  # a slow list earns a longer pause, since it is as costly for the API server
LABEL_SELECTORS = {JOBS: labels.WATCHED, PODS: labels.WATCHED_PODS}  # the API server sends only Podium's own

log = logging.getLogger(__name__)


class Watches:
    """Puts what is learned of the cluster into the cache, and checks that the watches keep up."""

    def __init__(self, api: Api, cache: Cache, namespaces: list[str], clock: Clock) -> None:
        self._api, self._cache, self._namespaces, self._clock = api, cache, namespaces, clock
        self._health = WatchHealth()
        self._list_seconds = 0.0
        self.has_listed = False

    def receive(self, resource: Resource, event: Mapping[str, Any]) -> None:
        """Caches the object of a watch event."""
        raw = event["object"]
        self._health.note_delivery(self._watch_of(resource, raw), version_of(raw), self._clock.monotonic())
        if event["type"] == "DELETED":
            self.note_deletion(resource, raw)
        else:
            self._cache.stores[resource].put(raw)

    def note_write(self, resource: Resource, raw: Json) -> None:
        """Caches the answer to one of the operator's writes."""
        if resource in self._cache.stores:
            self._cache.stores[resource].put(raw)
            self._health.expect(self._watch_of(resource, raw), version_of(raw), self._clock.monotonic())

    def note_deletion(self, resource: Resource, raw: Json) -> None:
        if resource in self._cache.stores:
            self._cache.stores[resource].drop(key_of(raw), raw["metadata"]["uid"])

    def problem(self) -> str | None:
        """Names the dead watches, if there are any."""
        kinds = sorted({resource.plural for resource, _ in self._health.dead(self._clock.monotonic())})
        return f"dead watch: {', '.join(kinds)}" if kinds else None

    async def relist_until_done(self) -> None:
        """Lists every kind. Kopf marks no end of its first list, and misses deletions while it is disconnected."""
        await _retry(self._relist)

    async def keep_listing(self) -> None:
        while True:
            await asyncio.sleep(min(max(RELIST_SECONDS, _PAUSE_FACTOR * self._list_seconds), _LONGEST_PAUSE))
            await self.relist_until_done()

    async def wait_for_definitions(self) -> None:
        """Waits until every kind is served. Kopf looks only once, and Helm may start the pod before the CRDs work."""
        await _retry(self._list_nothing)

    async def _relist(self) -> None:
        namespaces: list[str | None] = [*self._namespaces] or [None]
        began = self._clock.monotonic()
        for resource, store in self._cache.stores.items():
            for namespace in namespaces:
                _, newest = await fill(self._api, resource, namespace, store, LABEL_SELECTORS.get(resource))
                self._health.expect((resource, namespace), newest, self._clock.monotonic())
        self._list_seconds = self._clock.monotonic() - began
        self.has_listed = True

    async def _list_nothing(self) -> None:
        """Asks for one name in one namespace. Across namespaces, the API server would decode every object to look."""
        for resource in self._cache.stores:
            async for _ in self._api.list(resource, next(iter(self._namespaces), "default"), fields="metadata.name=-"):
                pass

    def _watch_of(self, resource: Resource, raw: Json) -> Watch:
        return resource, raw["metadata"]["namespace"] if self._namespaces else None


async def _retry(listing: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            return await listing()
        except ApiError as error:
            log.warning("Could not list: %s", error)
            await asyncio.sleep(1)
