"""Follows one standby pod through the one connection to its referee."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from datetime import datetime
from enum import StrEnum

from aiohttp import ClientError

from podium.contract import standby
from podium.contract.standby import Assignment
from podium.controller.work_queue import WorkItem
from podium.kube.api import ApiError
from podium.kube.port_forward import Connection
from podium.kube.store import Key
from podium.rules.standby import Shape

Connect = Callable[[str, str, int], AbstractAsyncContextManager[Connection]]  # namespace, pod and port

_READY_SECONDS = 120  # from when its containers run
_RETRY_SECONDS = 0.5
_ANSWER_SECONDS = 10


class Stage(StrEnum):
    """How far a standby pod has got. It never goes back, so no pod is offered twice."""

    STARTING = "Starting"
    READY = "Ready"
    RESERVED = "Reserved"  # a Submission's status is being written with its Job's name
    GIVEN = "Given"
    TAKEN = "Taken"  # its referee has confirmed that
    UNUSED = "Unused"


class StandbyPod:
    """A standby pod that this process started. No other is connected to: submitted code may be listening in it."""

    def __init__(
        self,
        key: Key,
        phase: str,
        competition: str,
        shape: Shape,
        canary_host: str,
        created: datetime,
        on_change: Callable[["StandbyPod"], None],
    ) -> None:
        self.key, self.phase, self.competition = key, (key[0], phase), (key[0], competition)  # the first is its Job's
        self.shape, self.canary_host = shape, canary_host
        self.created = self.next_look_at_events = created
        self.stage = Stage.STARTING
        self.was_ready = False
        self.owner: WorkItem | None = None  # its Submission
        self.message: str | None = None  # its termination message, if the referee has sent it
        self.problem = "its referee did not answer"
        self.connection: asyncio.Task[None] | None = None
        self._on_change = on_change
        self._assignment: asyncio.Queue[str] = asyncio.Queue()
        self._deadline = asyncio.Timeout(None)

    @property
    def is_idle(self) -> bool:
        return self.stage in (Stage.STARTING, Stage.READY)

    def connect(self, connect: Connect, pod: str) -> None:
        self.connection = self.connection or asyncio.create_task(self._follow(connect, pod))

    def give(self, assignment: Assignment) -> None:
        if self.stage is Stage.RESERVED:
            self.stage = Stage.GIVEN
            self._assignment.put_nowait(assignment.dumps())
            self._expect_line(_ANSWER_SECONDS)

    def close(self) -> None:
        """Ends the connection. A referee that has no Submission yet then stops its pod."""
        if self.stage is not Stage.TAKEN:
            self.stage = Stage.UNUSED
        if self.connection:
            self.connection.cancel()

    async def _follow(self, connect: Connect, pod: str) -> None:
        try:
            with suppress(TimeoutError):
                async with self._deadline:
                    self._expect_line(_READY_SECONDS)
                    # The referee listens a moment after its container has started.
                    while await self._exchange(connect, pod) and self.stage is Stage.STARTING:
                        await asyncio.sleep(_RETRY_SECONDS)
        finally:
            if self.stage is not Stage.TAKEN:
                self.stage = Stage.UNUSED
            self._on_change(self)

    async def _exchange(self, connect: Connect, pod: str) -> bool:
        """Sends and receives until the connection ends. Returns whether it is worth trying again."""
        try:
            async with connect(self.phase[0], pod, standby.PORT) as connection:
                sender = asyncio.create_task(self._send(connection))
                try:
                    async for line in connection.lines():
                        self._receive(line)
                finally:
                    sender.cancel()
        except ApiError as error:
            self.problem = f"the operator cannot reach its referee: {error.message[:600]}"
            return error.transient
        return self.message is None

    async def _send(self, connection: Connection) -> None:
        """Sends an empty line now and then, until it has the assignment to send."""
        line = ""
        with suppress(ClientError, ConnectionError):  # reading ends too
            while not line:
                with suppress(TimeoutError):
                    async with asyncio.timeout(standby.PING_SECONDS):
                        line = await self._assignment.get()
                await connection.send(line)

    def _receive(self, line: str) -> None:
        if line == standby.READY:
            if self.stage is Stage.STARTING:
                self.stage, self.was_ready = Stage.READY, True
                self._on_change(self)
            if self.stage is not Stage.GIVEN:
                self._expect_line(standby.SILENCE_SECONDS)
        elif line == standby.TAKEN and self.stage is Stage.GIVEN:
            self.stage = Stage.TAKEN
            self._expect_line(None)
            self._on_change(self)
        else:
            self.message = self.problem = line
            self.stage = Stage.TAKEN if self.stage is Stage.TAKEN else Stage.UNUSED
            self._on_change(self)

    def _expect_line(self, seconds: float | None) -> None:
        if not self._deadline.expired():
            self._deadline.reschedule(seconds and asyncio.get_running_loop().time() + seconds)
