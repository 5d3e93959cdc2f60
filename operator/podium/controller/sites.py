"""Asks a Competition's site about the volume, which the operator never mounts."""

import logging
from typing import TypeVar

import aiohttp
from pydantic import TypeAdapter

from podium.api.competition import Competition
from podium.api.public import sign
from podium.contract.site_routes import KEY_HEADER

T = TypeVar("T")

_TIMEOUT = aiohttp.ClientTimeout(total=5)
_MAX_BYTES = 1 << 16

log = logging.getLogger(__name__)


class Sites:
    """Reaches sites at `address`, which has fields for a Service and its namespace. With none, no site answers."""

    IN_CLUSTER = "http://{service}.{namespace}.svc"

    def __init__(self, address: str | None = None) -> None:
        self._address = address

    async def ask(self, competition: Competition, route: str, answer: TypeAdapter[T]) -> T | None:
        """Returns the site's answer, or None if there is no site or it gives none."""
        if not self._address or not (site := competition.status.site):
            return None
        url = self._address.format(service=site.service, namespace=competition.namespace) + route
        headers = {KEY_HEADER: sign(site.key, route)}
        try:
            async with aiohttp.request(
                "GET", url, headers=headers, allow_redirects=False, timeout=_TIMEOUT
            ) as response:
                response.raise_for_status()
                return answer.validate_json(
                    await response.content.readexactly(min(response.content_length or 0, _MAX_BYTES))
                )
        except (aiohttp.ClientError, TimeoutError, ValueError, EOFError) as error:
            log.debug("The site of %s did not answer at %s: %r", competition.name, route, error)
            return None
