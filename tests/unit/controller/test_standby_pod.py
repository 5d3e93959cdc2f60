"""Plays the referee of a standby pod, with faults, and checks what the operator makes of it."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from podium.contract import standby
from podium.controller.standby.pod import Stage, StandbyPod
from podium.kube.api import ApiError
from podium.rules.standby import Shape
from tests.unit.builders import NOW
from tests.unit.controller.simulation.virtual_time import VirtualLoop

ASSIGNMENT = SimpleNamespace(dumps=lambda: "the plan")


class Referee:
    """The far end of each connection."""

    def __init__(self, loop):
        self.loop, self.refusals, self.connections, self.received = loop, [], 0, []
        self._lines = asyncio.Queue()
        self.pod = StandbyPod(("contest", "job"), "main", "digits", Shape("r", "main", (), 1), "", NOW, lambda _: None)

    def start(self):
        self.loop.call_soon(self.pod.connect, self._connect, "pod")
        self.loop.advance()

    def say(self, line, then_wait=0):
        """Sends a line, or closes the connection with None."""
        self.loop.call_soon(self._lines.put_nowait, line)
        self.loop.advance()
        self.loop.advance(then_wait)

    def give(self):
        self.pod.stage = Stage.RESERVED
        self.loop.call_soon(self.pod.give, ASSIGNMENT)
        self.loop.advance()

    @asynccontextmanager
    async def _connect(self, *_):
        self.connections += 1
        if self.refusals:
            raise self.refusals.pop()
        yield self

    async def send(self, line):
        self.received.append(line)

    async def lines(self):
        while (line := await self._lines.get()) is not None:
            yield line


@pytest.fixture
def referee():
    loop = VirtualLoop()
    yield (referee := Referee(loop))
    referee.pod.close()
    loop.advance()
    loop.close()


def test_a_pod_that_answers_stays_ready_and_its_run_may_be_silent(referee):
    referee.refusals = [ApiError(0, "Disconnected", "connection refused")] * 2
    referee.start()
    referee.loop.advance(2)
    for _ in range(20):
        referee.say(standby.READY, standby.PING_SECONDS)
    assert (referee.pod.stage, set(referee.received)) == (Stage.READY, {""})

    referee.give()
    referee.say(standby.TAKEN, 86_400)
    referee.say("the report")
    assert (referee.pod.stage, referee.pod.message, referee.received[-1]) == (Stage.TAKEN, "the report", "the plan")


@pytest.mark.parametrize("is_given", [False, True])
@pytest.mark.parametrize(("line", "seconds"), [(None, 0), (standby.NOT_USED, 0), (standby.READY, 46)])
def test_a_pod_that_closes_declines_or_goes_silent_is_unused(referee, is_given, line, seconds):
    referee.start()
    referee.say(standby.READY)
    if is_given:
        referee.give()
    referee.say(line, seconds)
    assert referee.pod.stage is Stage.UNUSED


def test_there_is_no_second_connection_once_submitted_code_may_run(referee):
    referee.start()
    referee.say(standby.READY)
    referee.give()
    referee.say(standby.TAKEN)
    referee.say(None, 600)
    referee.start()
    assert (referee.pod.stage, referee.pod.message, referee.connections) == (Stage.TAKEN, None, 1)


def test_a_connection_that_is_forbidden_is_not_tried_again(referee):
    referee.refusals = [ApiError(403, "Forbidden", "cannot get pods/portforward")]
    referee.start()
    assert (referee.pod.stage, referee.connections) == (Stage.UNUSED, 1)
    assert "pods/portforward" in referee.pod.problem
