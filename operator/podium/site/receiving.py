"""Reads an upload's body in a thread, and tells when its bytes arrived."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import anyio
import anyio.from_thread
import anyio.to_thread
from starlette.requests import ClientDisconnect

from podium.site.context import RequestContext
from podium.site.refusals import Refused

T = TypeVar("T")

_STALL_SECONDS = 120


class Body:
    """A Body is a request's file, or a part of one."""

    def __init__(self, context: RequestContext) -> None:
        headers = context.request.headers
        if headers.get("Content-Type", "").startswith("multipart/"):
            raise Refused(415, "NotAFile", "Send the file itself as the body, as `curl --data-binary @FILE` does.")
        self.stated_size = int(headers.get("Content-Length", 0))
        self._stream: AsyncIterator[bytes] = context.request.stream()
        self._began = self._arrived = context.now
        self._held: timedelta | None = None  # how long the site took before it first read

    def arrived(self) -> datetime:
        """Returns when the latest chunk would have arrived, had the site not kept the sender waiting at first."""
        return self._arrived

    async def write(self, write: Callable[[Iterator[bytes]], T]) -> T:
        """Calls `write` in a thread, with the chunks as they arrive."""
        try:
            return await in_own_thread(lambda: write(self._chunks()))
        except (ClientDisconnect, TimeoutError) as error:
            raise Refused(408, "Interrupted", "The upload was interrupted. Send it again.") from error
        except asyncio.CancelledError as error:  # the server is stopping, and would answer with a bare 500
            raise Refused(503, "Restarting", "The site restarted during the upload. Send it again.", 5) from error

    def _chunks(self) -> Iterator[bytes]:
        if not (first := anyio.from_thread.run(self._read)):
            raise Refused(422, "EmptyFile", "The file is empty.")
        yield first
        yield from iter(lambda: anyio.from_thread.run(self._read), b"")

    async def _read(self) -> bytes:
        if self._held is None:
            self._held = datetime.now(UTC) - self._began
        with anyio.fail_after(_STALL_SECONDS):
            chunk = await anext(self._stream, b"")
        # With no stated size, the body's end counts too: until then, the sender can still break it off.
        if chunk or not self.stated_size:
            self._arrived = datetime.now(UTC) - self._held
        return chunk


async def in_own_thread(work: Callable[[], T]) -> T:
    """Runs slow work with its own limiter, so that uploads cannot use up the threads that serve files."""
    return await anyio.to_thread.run_sync(work, limiter=anyio.CapacityLimiter(1))
