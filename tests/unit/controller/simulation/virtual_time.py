"""Provides an event loop and a Clock whose time passes only when a test says so, and takes no real time."""

import asyncio
import selectors

from podium.controller.clock import Clock
from tests.unit.builders import after


class _NeverWaits(selectors.DefaultSelector):
    """Jumps to the next timer where a real selector would sleep."""

    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task waits, and no timer is set"
        self.now += timeout
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    """An event loop on virtual time."""

    def __init__(self):
        self._timer = _NeverWaits()
        super().__init__(self._timer)

    def time(self):
        return self._timer.now

    def advance(self, seconds=0.001):
        """Runs all that happens in these seconds. By default that is whatever can run without a timer."""
        self.run_until_complete(asyncio.sleep(seconds))


class VirtualClock(Clock):
    """The operator's Clock, reading a VirtualLoop's time."""

    def __init__(self, loop):
        self._loop = loop

    def exact(self):
        return after(self._loop.time())

    def monotonic(self):
        return self._loop.time()
