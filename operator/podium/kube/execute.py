"""Runs a command in a pod, and streams bytes both ways.

The official client's exec decodes all output as UTF-8, collects it in memory, and drops the exit status.
"""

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
    """Says how a command ended."""

    succeeded: bool
    message: str  # from the kubelet; it includes the exit code
    stderr: str  # the last STDERR_KEPT bytes


async def execute(
    api: Api,
    ns: str,
    pod: str,
    container: str,
    command: list[str],
    on_stdout: Callable[[bytes], object],
    stdin: AsyncIterator[bytes] | None = None,
) -> Exit:
    """Runs `command` to its end. The protocol cannot close stdin, so the command must know how much to read."""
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
            with suppress(ValueError):  # the status may span several messages
                result = json.loads(status)
                succeeded = result.get("status") == "Success"
                return Exit(succeeded, result.get("message", ""), stderr.decode(errors="replace"))
    raise ApiError(0, "Disconnected", "The connection to the pod broke. Try again.")


async def _write(socket: ClientWebSocketResponse, stdin: AsyncIterator[bytes] | None) -> None:
    if stdin:
        with suppress(ClientError, ConnectionError):  # _read reports the cause
            async for chunk in stdin:
                await socket.send_bytes(bytes([STDIN]) + chunk)
                await asyncio.sleep(0)  # lets _read run, since a send yields only when the buffer is full


async def _keep_open(socket: ClientWebSocketResponse) -> None:
    """Sends pings, because load balancers drop an idle connection."""
    while True:
        await asyncio.sleep(PING_SECONDS)
        await socket.ping()
