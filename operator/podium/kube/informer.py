"""Keeps a Store up to date with one kind in one namespace."""

import asyncio
import logging
from typing import Any

from podium.kube.api import Api, ApiError
from podium.kube.resources import Resource
from podium.kube.store import Store, key_of, version_of

log = logging.getLogger(__name__)


async def fill(
    api: Api, resource: Resource, namespace: str | None, store: Store[Any], labels: str | None = None
) -> tuple[int, int]:
    """Lists a kind into `store` and drops what is gone. Returns the list's version and its newest object's."""
    keys, version, newest = set(), 0, 0
    async for page in api.list_pages(resource, namespace, labels):
        version = version or version_of(page)
        for raw in page["items"]:
            store.put(raw)
            keys.add(key_of(raw))
            newest = max(newest, version_of(raw))
    store.keep_only(keys, namespace, version)
    return version, newest


async def follow(api: Api, resource: Resource, namespace: str, store: Store[Any], filled: asyncio.Event) -> None:
    """Fills `store`, sets `filled`, and then applies watch events for ever. After an error it lists again."""
    while True:
        try:
            version, _ = await fill(api, resource, namespace, store)
            filled.set()
            while True:
                async for event in api.events(resource, namespace, version):
                    raw = event["object"]
                    version = version_of(raw)
                    if event["type"] == "DELETED":
                        store.drop(key_of(raw), raw["metadata"]["uid"])
                    elif event["type"] != "BOOKMARK":
                        store.put(raw)
        except ApiError as error:
            log.warning("Will list %s again: %s", resource.plural, error)
            await asyncio.sleep(1)
