"""Exchanges lines of text with a port on a pod's loopback address, through the API server.

No NetworkPolicy applies to that. The official client's port forwarding is not asynchronous.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import ClientWebSocketResponse, WSMsgType

from podium.kube.api import Api, ApiError
from podium.kube.execute import PROTOCOL
from podium.kube.resources import PODS

_DATA, _ERROR = range(2)


class Connection:
    """Sends and receives lines."""

    def __init__(self, socket: ClientWebSocketResponse) -> None:
        self._socket = socket

    async def send(self, line: str) -> None:
        await self._socket.send_bytes(bytes([_DATA]) + line.encode() + b"\n")

    async def lines(self) -> AsyncIterator[str]:
        """Yields each whole line until the connection closes. It raises if the node cannot reach the port."""
        opened, pending = set(), b""
        async for message in self._socket:
            if message.type != WSMsgType.BINARY or not message.data:
                continue
            channel, data = message.data[0], message.data[1:]
            if channel not in opened:  # a channel's first two bytes are the port's number
                opened.add(channel)
                data = data[2:]
            if channel == _ERROR and data:
                raise ApiError(0, "Disconnected", data.decode(errors="replace"))
            *whole, pending = (pending + data).split(b"\n")
            for line in whole:
                yield line.decode(errors="replace")


@asynccontextmanager
async def connect_to_port(api: Api, ns: str, pod: str, port: int) -> AsyncIterator[Connection]:
    async with api.websocket(PODS.path(ns, pod, "portforward"), [("ports", str(port))], PROTOCOL) as socket:
        yield Connection(socket)
