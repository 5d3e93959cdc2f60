"""Checks the connection to a pod's port, against a server that speaks the kubelet's protocol."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from aiohttp import web

from podium.kube.api import ApiError, connect
from podium.kube.port_forward import connect_to_port
from podium.kube.proxy import MAX_CONNECTIONS, NO_LIMIT
from tests.unit.kube.servers import OBJECT, read, with_api

pytestmark = pytest.mark.usefixtures("kubeconfig")


def forwarding(*messages):
    """Returns a handler that names the port on both channels, echoes one message, and then sends these."""

    async def handle(request):
        socket = web.WebSocketResponse(protocols=["v4.channel.k8s.io"])
        await socket.prepare(request)
        for channel in (b"\x00", b"\x01"):
            await socket.send_bytes(channel + int(request.query["ports"]).to_bytes(2, "little"))
        async for received in socket:
            for message in (received.data, *messages):
                await socket.send_bytes(message)
            break
        await socket.close()
        return socket

    return handle


async def exchange(api):
    async with connect_to_port(api, "contest", "pod", 0x0A0A) as connection:  # its two bytes are newlines
        await connection.send("né")
        return [line async for line in connection.lines()]


def test_lines_arrive_whole_however_they_are_cut(server):
    server.answers = [forwarding(b"\x00one\ntw", b"\x00o \xc3", b"\x00\xa9\n\ncut off")]
    assert with_api(exchange) == ["né", "one", "two é", ""]


def test_the_nodes_error_is_raised(server):
    server.answers = [forwarding(b"\x01connection refused")]
    with pytest.raises(ApiError, match="connection refused"):
        with_api(exchange)


def test_open_connections_need_not_hold_up_other_requests(server):
    server.answers = [*[forwarding()] * MAX_CONNECTIONS, OBJECT]

    async def read_beside_them():
        async with connect(max_connections=NO_LIMIT) as api, AsyncExitStack() as connections:
            for _ in range(MAX_CONNECTIONS):
                await connections.enter_async_context(connect_to_port(api, "contest", "pod", 1))
            return await read(api)

    assert asyncio.run(read_beside_them()) == OBJECT
