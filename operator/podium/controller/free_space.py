"""Collects measurements of each Competition's volume, which the operator never mounts, from its pods."""

import asyncio
import json
import logging
from contextlib import suppress

import aiohttp

from podium.api.competition import Competition, VolumeSpace
from podium.api.public import sign
from podium.contract import labels, space
from podium.contract.objects import Json
from podium.contract.pod import REFEREE
from podium.contract.space import Space
from podium.contract.staging import CONTAINER
from podium.controller.cache import Cache
from podium.controller.clock import Clock
from podium.kube.store import Key

_ASK_SECONDS = 60

log = logging.getLogger(__name__)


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
                self._note((namespace, new["metadata"]["labels"][labels.COMPETITION]), json.loads(message)["space"])

    async def keep_asking_sites(self) -> None:
        """Asks each site every minute, so that a volume on which nothing runs is measured too."""
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=10)) as session:
            while True:
                models = (parsed.model for _, parsed in self._cache.competitions.items())
                sites = [(each, each.status.site.service) for each in models if each and each.status.site]
                await asyncio.gather(
                    *(self.ask(session, each, f"http://{service}.{each.namespace}.svc") for each, service in sites)
                )
                await asyncio.sleep(_ASK_SECONDS)

    async def ask(self, session: aiohttp.ClientSession, competition: Competition, url: str) -> None:
        assert competition.status.site
        headers = {space.KEY_HEADER: sign(competition.status.site.key, space.ROUTE)}
        try:
            async with session.get(url + space.ROUTE, headers=headers, allow_redirects=False) as response:
                response.raise_for_status()
                self._note((competition.namespace, competition.name), json.loads(await response.content.read(200)))
        except (aiohttp.ClientError, TimeoutError, ValueError, TypeError) as error:
            log.debug("The site of %s did not tell its free space: %r", competition.name, error)

    def _note(self, competition: Key, measured: list[int]) -> None:
        free, total, reserve = Space(*measured)
        if self._cache.competitions.get(competition):
            self._latest[competition] = VolumeSpace(
                free_bytes=free, total_bytes=total, reserve_bytes=reserve, time=self._clock.now()
            )


def _message(pod: Json) -> str:
    containers = pod.get("status", {}).get("containerStatuses", [])
    states = (each["state"] for each in containers if each["name"] in (REFEREE, CONTAINER))
    return next((str(state.get("terminated", {}).get("message", "")) for state in states), "")
