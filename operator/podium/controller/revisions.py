"""Stores, loads and deletes the ControllerRevisions that Submissions are pinned to."""

import asyncio
from collections import OrderedDict

from podium.api.revision import Revision
from podium.contract import labels
from podium.contract.objects import Json
from podium.controller.cache import Cache
from podium.controller.clock import Clock
from podium.controller.reader import Reader
from podium.controller.writer import Writer
from podium.kube.resources import REVISIONS
from podium.kube.store import Key

# How long a stored revision is kept although no status names it yet. It outlasts that status write's time-out.
GRACE_SECONDS = 45
_MAX_CACHED = 500


class Revisions:
    """The stored revisions. The most recent ones are also kept in memory, and read again after a restart."""

    def __init__(self, cache: Cache, reader: Reader, writer: Writer, clock: Clock) -> None:
        self._cache, self._reader, self._writer, self._clock = cache, reader, writer, clock
        self._cached: OrderedDict[Key, Revision] = OrderedDict()
        self._stored_at: dict[Key, float] = {}
        self._deleting = asyncio.Lock()

    async def store(self, namespace: str, revision: Revision) -> None:
        """Makes sure that the revision exists. Call it before writing a status that names it."""
        key = namespace, revision.name
        self._stored_at[key] = self._clock.monotonic()
        if key in self._cached:
            return
        metadata = {
            "name": revision.name,
            "labels": labels.MANAGED | {labels.COMPETITION: revision.competition, labels.PHASE: revision.phase},
            "ownerReferences": [revision.owner],
        }
        async with self._deleting:  # waits for a deletion of this name that is under way
            pass
        await self._writer.create(
            REVISIONS, namespace, {"metadata": metadata, "revision": 1, "data": revision.json_dict()}
        )
        self._remember(key, revision)

    async def load(self, key: Key) -> Revision | None:
        if key not in self._cached and (stored := await self._reader.get(REVISIONS, *key)):
            self._remember(key, Revision.model_validate(stored["data"]))
        return self._cached.get(key)

    async def delete_if_unused(self, metadata: Json) -> bool:
        """Deletes a revision unless a Submission names it. Returns False if it is too soon to tell."""
        key = metadata["namespace"], metadata["name"]
        async with self._deleting:
            cutoff = self._clock.monotonic() - GRACE_SECONDS
            self._stored_at = {stored: time for stored, time in self._stored_at.items() if time > cutoff}
            if self._cache.uses_revision(key):
                return True
            if key in self._stored_at:
                return False
            self._cached.pop(key, None)
            await self._writer.delete(REVISIONS, {"metadata": metadata})
        return True

    def _remember(self, key: Key, revision: Revision) -> None:
        self._cached[key] = revision
        if len(self._cached) > _MAX_CACHED:
            self._cached.popitem(last=False)
