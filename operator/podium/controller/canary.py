"""The address that referees try to reach. A pod whose network is closed cannot look names up, so we do."""

import asyncio
import logging
import socket

_REFRESH_SECONDS = 60

log = logging.getLogger(__name__)


class CanaryAddress:
    def __init__(self, service: str) -> None:
        self._service = service
        self.host = ""

    async def look_up(self) -> None:
        try:
            async with asyncio.timeout(3):
                found = await asyncio.get_running_loop().getaddrinfo(self._service, None, type=socket.SOCK_STREAM)
            self.host = str(found[0][4][0])
        except OSError as error:
            log.warning("Could not look up %s, the network canary: %r", self._service, error)

    async def keep_fresh(self) -> None:
        while True:
            await asyncio.sleep(_REFRESH_SECONDS if self.host else 2)
            await self.look_up()
