"""Bounds the time that the site spends on costly reads which it can do without."""

import asyncio
import time
from collections.abc import Awaitable, Callable


class TimeBudget:
    """A TimeBudget runs work one at a time, for `share` of the time, after a burst of `burst_seconds`."""

    def __init__(self, share: float, burst_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._share, self._burst_seconds, self._clock = share, burst_seconds, clock
        self._refilled_at = 0.0
        self._turn = asyncio.Lock()

    async def run_or_skip(self, work: Callable[[], Awaitable[None]]) -> None:
        async with self._turn:
            began = self._clock()
            if (self._refilled_at - began) * self._share >= self._burst_seconds:
                return
            try:
                await work()
            finally:
                self._refilled_at = max(self._refilled_at, began) + (self._clock() - began) / self._share
