"""Runs a command in a pod, streaming bytes both ways."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import ClientError, ClientWebSocketResponse, WSMsgType

from podium.kube.api import Api, ApiError
from podium.kube.resources import PODS

PROTOCOL = "v4.channel.k8s.io"  # a message's first byte names its channel
STDIN, STDOUT, STDERR, STATUS = range(4)
STDERR_KEPT = 2**14
PING_SECONDS = 15


@dataclass(frozen=True)
class Exit:
    succeeded: bool
    message: str  # the kubelet's, with the exit code
    stderr: str


async def execute(
    api: Api,
    ns: str,
    pod: str,
    container: str,
    command: list[str],
    on_stdout: Callable[[bytes], object],
    stdin: AsyncIterator[bytes] | None = None,
) -> Exit:
    """The protocol cannot close stdin, so the command must know how much to read."""
    query = [("container", container), ("stdout", "true"), ("stderr", "true")]
    query += [("stdin", "true" if stdin else "false"), *(("command", word) for word in command)]
    async with api.websocket(PODS.path(ns, pod, "exec"), query, PROTOCOL) as socket:
        reader = asyncio.create_task(_read(socket, on_stdout))
        writer = asyncio.create_task(_write(socket, stdin))
        pinger = asyncio.create_task(_keep_open(socket))
        try:
            await asyncio.wait([reader, writer], return_when=asyncio.FIRST_COMPLETED)
            if writer.done():
                writer.result()
            return await reader
        finally:
            for task in (reader, writer, pinger):
                task.cancel()
            await asyncio.gather(reader, writer, pinger, return_exceptions=True)


async def _read(socket: ClientWebSocketResponse, on_stdout: Callable[[bytes], object]) -> Exit:
    stderr = status = b""
    async for message in socket:
        if message.type != WSMsgType.BINARY or len(message.data) < 2:
            continue
        channel, data = message.data[0], message.data[1:]
        if channel == STDOUT:
            on_stdout(data)
        elif channel == STDERR:
            stderr = (stderr + data)[-STDERR_KEPT:]
        elif channel == STATUS:
            status += data
            with suppress(ValueError):  # more of it is to come
                found = json.loads(status)
                return Exit(found.get("status") == "Success", found.get("message", ""), stderr.decode(errors="replace"))
    raise ApiError(0, "Disconnected", "The connection to the pod broke. Try again.")


async def _write(socket: ClientWebSocketResponse, stdin: AsyncIterator[bytes] | None) -> None:
    if stdin:
        with suppress(ClientError, ConnectionError):  # the reader learns why
            async for chunk in stdin:
                await socket.send_bytes(bytes([STDIN]) + chunk)
                await asyncio.sleep(0)  # a send that need not wait would starve the reader


async def _keep_open(socket: ClientWebSocketResponse) -> None:
    """Load balancers drop a quiet connection."""
    while True:
        await asyncio.sleep(PING_SECONDS)
        await socket.ping()
