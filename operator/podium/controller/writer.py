"""Writes to Kubernetes while this replica holds the Lease, and caches the results."""

from collections.abc import Awaitable, Callable, Iterable

from podium.api.common import Model, digest
from podium.contract import labels
from podium.contract.objects import Json
from podium.controller import metrics
from podium.controller.reader import Reader
from podium.controller.watches import Watches
from podium.kube.api import Api, ApiError
from podium.kube.resources import CONFIG_MAPS, Resource
from podium.kube.store import Key, key_of
from podium.rules.drift import still_has

_DIGEST_ANNOTATION = "podium.dev/digest"


class Writer:
    """The writing half of `Api`. Each result is cached at once, so that the next reconcile sees it."""

    def __init__(self, api: Api, reader: Reader, watches: Watches, is_leader: Callable[[], bool]) -> None:
        self._api, self._reader, self._watches, self._is_leader = api, reader, watches, is_leader

    async def write_status(self, resource: Resource, raw: Json, status: Model) -> None:
        """Replaces the object's status. Fails with 409 if the object has changed since `raw` was read."""
        patch = {
            "metadata": {"resourceVersion": raw["metadata"]["resourceVersion"]},
            "status": _merge_patch(raw.get("status"), status.json_dict()),
        }
        await self._write(resource, lambda: self._api.patch(resource, *key_of(raw), patch, "status"))

    async def create(self, resource: Resource, namespace: str, body: Json) -> None:
        """Creates the object unless it exists. Names derive from content, so one that exists is the right one."""
        try:
            await self._write(resource, lambda: self._api.create(resource, namespace, body))
        except ApiError as error:
            if error.reason != "AlreadyExists":
                raise
            await self._reader.refresh(resource, (namespace, body["metadata"]["name"]))

    async def apply_if_changed(
        self, resource: Resource, namespace: str, body: Json, config_maps: Iterable[Json] = ()
    ) -> bool:
        """Applies the object, after the ConfigMaps that it mounts, if it is missing, outdated or was edited.

        Returns whether that undid someone's edit.
        """
        metadata, body_digest = body["metadata"], digest(body)
        metadata["annotations"] = metadata.get("annotations", {}) | {_DIGEST_ANNOTATION: body_digest}
        existing = await self._reader.get(resource, namespace, metadata["name"])
        applied = existing and existing["metadata"].get("annotations", {}).get(_DIGEST_ANNOTATION)
        if existing and not applied and labels.COMPETITION not in existing["metadata"].get("labels", {}):
            raise ApiError(
                403, "NotOurs", f"The {resource.kind} {metadata['name']} is not Podium's. Rename or delete it."
            )
        if still_has(existing, body):
            return False
        for config_map in config_maps:
            await self.create(CONFIG_MAPS, namespace, config_map)
        stored = await self._write(resource, lambda: self._api.apply(resource, namespace, body))
        return applied == body_digest and still_has(stored, body)

    async def patch(self, resource: Resource, key: Key, patch: Json) -> None:
        await self._write(resource, lambda: self._api.patch(resource, *key, patch))

    async def delete(self, resource: Resource, raw: Json) -> None:
        """Deletes this very object, and never a newer one of the same name."""
        self._begin_write(resource)
        await self._api.delete(resource, *key_of(raw), uid=raw["metadata"]["uid"])
        self._watches.note_deletion(resource, raw)

    async def delete_gently(self, resource: Resource, raw: Json, grace_seconds: int) -> None:
        """Gives this very pod time to finish. It stays in the cache until it is gone."""
        self._begin_write(resource)
        await self._api.delete(resource, *key_of(raw), uid=raw["metadata"]["uid"], grace_seconds=grace_seconds)

    async def force_delete(self, resource: Resource, raw: Json) -> None:
        """Deletes this very pod without waiting for its node to stop it."""
        self._begin_write(resource)
        await self._api.delete(resource, *key_of(raw), uid=raw["metadata"]["uid"], grace_seconds=0)

    async def _write(self, resource: Resource, request: Callable[[], Awaitable[Json]]) -> Json:
        self._begin_write(resource)
        stored = await request()
        self._watches.note_write(resource, stored)
        return stored

    def _begin_write(self, resource: Resource) -> None:
        if not self._is_leader():
            raise ApiError(0, "NotLeader", "This operator no longer holds the Lease.")
        metrics.API_WRITES.labels(resource.plural).inc()


def _merge_patch(old: object, new: Json) -> Json:
    """Returns the merge patch that turns `old` into `new`: it sets each key that `new` lacks to null."""
    if not isinstance(old, dict):
        return new
    kept = {key: _merge_patch(old.get(key), value) if isinstance(value, dict) else value for key, value in new.items()}
    return dict.fromkeys(old) | kept
