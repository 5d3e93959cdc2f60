"""Collects measurements of each Competition's volume, which the operator never mounts, from its pods."""

import asyncio
import json
from contextlib import suppress

from pydantic import TypeAdapter

from podium.api.competition import Competition, VolumeSpace
from podium.contract import labels, site_routes
from podium.contract.objects import Json
from podium.contract.pod import REFEREE
from podium.contract.space import Space
from podium.contract.staging import CONTAINER
from podium.controller.cache import Cache
from podium.controller.clock import Clock
from podium.controller.sites import Sites
from podium.kube.store import Key

_ASK_SECONDS = 60
_SPACE = TypeAdapter(Space)


class FreeSpace:
    """The latest measurement of each volume. After a restart, the one in the Competition's status serves."""

    def __init__(self, cache: Cache, clock: Clock) -> None:
        self._cache, self._clock = cache, clock
        self._latest: dict[Key, VolumeSpace] = {}

    def latest(self, competition: Key) -> VolumeSpace | None:
        stored = self._cache.competition(competition)
        return self._latest.get(competition) or (stored.status.space if stored else None)

    def forget(self, competition: Key) -> None:
        self._latest.pop(competition, None)

    def note_pod(self, namespace: str, old: Json | None, new: Json) -> None:
        """Takes the measurement from the termination message of a run or a staging pod that has just ended."""
        if (message := _message(new)) and not (old and _message(old)):
            with suppress(ValueError, TypeError, KeyError):
                measured = _SPACE.validate_python(json.loads(message)["space"])
                self._note((namespace, new["metadata"]["labels"][labels.COMPETITION]), measured)

    async def keep_asking(self, sites: Sites) -> None:
        """Asks each site every minute, so that a volume on which nothing runs is measured too."""
        while True:
            models = [parsed.model for _, parsed in self._cache.competitions.items() if parsed.model]
            await asyncio.gather(*(self.ask(sites, competition) for competition in models))
            await asyncio.sleep(_ASK_SECONDS)

    async def ask(self, sites: Sites, competition: Competition) -> None:
        if measured := await sites.ask(competition, site_routes.SPACE, _SPACE):
            self._note((competition.namespace, competition.name), measured)

    def _note(self, competition: Key, measured: Space) -> None:
        free, total, reserve = measured
        if self._cache.competitions.get(competition):
            self._latest[competition] = VolumeSpace(
                free_bytes=free, total_bytes=total, reserve_bytes=reserve, time=self._clock.now()
            )


def _message(pod: Json) -> str:
    containers = pod.get("status", {}).get("containerStatuses", [])
    states = (each["state"] for each in containers if each["name"] in (REFEREE, CONTAINER))
    return next((str(state.get("terminated", {}).get("message", "")) for state in states), "")
