"""Feeds the cache: Kopf delivers events, and our own lists catch what it drops."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

import kopf

from podium.contract import labels
from podium.controller.cache import Cache
from podium.kube.api import Api, ApiError
from podium.kube.informer import fill
from podium.kube.resources import JOBS, PODS, Resource
from podium.kube.store import key_of, version_of

RELIST_SECONDS = 120
SILENCE_SECONDS = 30

Watch = tuple[Resource, str | None]

log = logging.getLogger(__name__)


def _selector(resource: Resource) -> str | None:
    return labels.WATCHED if resource in (JOBS, PODS) else None


async def _until_done(listing: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            return await listing()
        except ApiError as error:
            log.warning("Could not list: %s", error)
            await asyncio.sleep(1)


class _NoDiffs(kopf.AnnotationsDiffBaseStorage):
    """Kopf copies each object deeply on each event, for change handlers that we do not have."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}


class Pulse:
    """A watch is dead when it stays silent about a version that we know to exist."""

    def __init__(self) -> None:
        self._delivered: dict[Watch, int] = {}
        self._owed: dict[Watch, tuple[int, float]] = {}

    def heard(self, watch: Watch, version: int, now: float) -> None:
        self._delivered[watch] = max(version, self._delivered.get(watch, 0))
        if owed := self._owed.pop(watch, None):
            self.expect(watch, owed[0], now)

    def expect(self, watch: Watch, version: int, now: float) -> None:
        if version > self._delivered.get(watch, 0):
            owed, since = self._owed.get(watch, (0, now))
            self._owed[watch] = max(version, owed), since

    def dead(self, now: float) -> list[Watch]:
        return [watch for watch, (_, since) in self._owed.items() if now - since > SILENCE_SECONDS]


class Watches:
    def __init__(self, api: Api, cache: Cache, namespaces: list[str]) -> None:
        self._api, self._cache, self._namespaces = api, cache, namespaces
        self.pulse = Pulse()
        self.listed = asyncio.Event()

    def wrote(self, resource: Resource, stored: dict[str, Any]) -> None:
        if resource in self._cache.stores:
            self._cache.stores[resource].put(stored)
            self.pulse.expect(self._watch(resource, stored), version_of(stored), time.monotonic())

    async def relist(self) -> None:
        """Kopf marks no end of its first list, and loses the deletions that happen while it is away."""
        namespaces: list[str | None] = [*self._namespaces] or [None]
        for resource, store in self._cache.stores.items():
            for namespace in namespaces:
                _, newest = await fill(self._api, resource, namespace, store, _selector(resource))
                self.pulse.expect((resource, namespace), newest, time.monotonic())
        self.listed.set()

    async def relist_until_done(self) -> None:
        await _until_done(self.relist)

    async def await_definitions(self) -> None:
        """Kopf looks for its kinds only once, and Helm may start us before their CRDs are served."""

        async def ask() -> None:
            for resource in self._cache.stores:
                async for _ in self._api.list(resource, next(iter(self._namespaces), None), fields="metadata.name=-"):
                    pass

        await _until_done(ask)

    async def keep_listing(self) -> None:
        while True:
            await asyncio.sleep(RELIST_SECONDS)
            await self.relist_until_done()

    async def run_kopf(self) -> None:
        """Returns when the process is told to stop."""
        registry, settings = kopf.OperatorRegistry(), kopf.OperatorSettings()
        settings.posting.enabled = False
        settings.scanning.disabled = True
        settings.persistence.diffbase_storage = _NoDiffs()
        settings.watching.chunk_size = 500
        settings.watching.server_timeout = 600
        settings.networking.connect_timeout = 5
        settings.networking.error_backoffs = [1] * 300
        settings.queueing.idle_timeout = 0.1  # a worker for each of 10,000 objects would linger
        kopf.on.login(registry=registry)(kopf.login_with_service_account)
        for resource in self._cache.stores:
            name = resource.group, resource.version, resource.plural
            if selector := _selector(resource):
                settings.watching.label_selectors[name] = selector
            kopf.on.event(*name, id=resource.plural, registry=registry)(self._handler(resource))
        await kopf.operator(
            registry=registry,
            settings=settings,
            standalone=True,
            clusterwide=not self._namespaces,
            namespaces=self._namespaces,
        )

    def _handler(self, resource: Resource) -> Callable[..., Awaitable[None]]:
        store = self._cache.stores[resource]

        async def handle(event: Any, **_: Any) -> None:
            found = event["object"]
            self.pulse.heard(self._watch(resource, found), version_of(found), time.monotonic())
            if event["type"] == "DELETED":
                store.drop(key_of(found), found["metadata"]["uid"])
            else:
                store.put(found)

        return handle

    def _watch(self, resource: Resource, found: dict[str, Any]) -> Watch:
        return resource, found["metadata"]["namespace"] if self._namespaces else None
