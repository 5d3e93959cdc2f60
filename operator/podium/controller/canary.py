"""Looks up the address of the network check's canary, because a pod whose network is closed has no DNS."""

import asyncio
import logging
import socket

_REFRESH_SECONDS = 60
_RETRY_SECONDS = 2

log = logging.getLogger(__name__)


class CanaryAddress:
    """The address of the operator's own Service, which referees try to reach. It is empty until a lookup succeeds."""

    def __init__(self, service: str) -> None:
        self._service = service
        self.host = ""

    async def look_up(self) -> None:
        try:
            async with asyncio.timeout(3):
                addresses = await asyncio.get_running_loop().getaddrinfo(self._service, None, type=socket.SOCK_STREAM)
            self.host = str(addresses[0][4][0])
        except OSError as error:
            log.warning("Could not look up %s, the network canary: %r", self._service, error)

    async def keep_fresh(self) -> None:
        while True:
            await asyncio.sleep(_REFRESH_SECONDS if self.host else _RETRY_SECONDS)
            await self.look_up()
