"""A work queue: an object is in it once, is worked on by one task at a time, and backs off when it fails."""

import asyncio
import itertools
import time
from datetime import UTC, datetime
from typing import NamedTuple


class Item(NamedTuple):
    kind: str
    namespace: str
    name: str


_MAX_BACKOFF = 15.0


class WorkQueue:
    def __init__(self) -> None:
        self._ready: asyncio.PriorityQueue[tuple[bool, int, Item]] = asyncio.PriorityQueue()
        self._order = itertools.count()
        self._waiting: dict[Item, bool] = {}  # whether it is urgent
        self._asked: dict[Item, float] = {}
        self._working: dict[Item, float] = {}  # when it was asked for
        self._timers: dict[Item, asyncio.TimerHandle] = {}
        self._failures: dict[Item, int] = {}

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def idle(self) -> bool:
        return not self._working

    def waited(self, item: Item) -> float:
        """The seconds since the event that the work now in hand answers."""
        return time.monotonic() - self._working[item]

    def add(self, item: Item, urgent: bool = True) -> None:
        self._asked.setdefault(item, time.monotonic())
        if item not in self._waiting or (urgent and not self._waiting[item]):
            self._waiting[item] = urgent
            if item not in self._working:
                self._ready.put_nowait((not urgent, next(self._order), item))

    def add_after(self, item: Item, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        due = loop.time() + max(seconds, 0)
        if timer := self._timers.get(item):
            if timer.when() <= due:
                return
            timer.cancel()
        self._timers[item] = loop.call_at(due, self._ring, item)

    def add_at(self, item: Item, when: datetime) -> None:
        self.add_after(item, (when - datetime.now(UTC)).total_seconds() + 0.01)

    async def take(self) -> Item:
        while True:
            _, _, item = await self._ready.get()
            if item in self._waiting and item not in self._working:
                del self._waiting[item]
                self._working[item] = self._asked.pop(item)
                return item

    def done(self, item: Item, failed: bool = False) -> None:
        self._working.pop(item, None)
        if failed:
            self._failures[item] = failures = self._failures.get(item, 0) + 1
            self.add_after(item, min(0.05 * 2 ** min(failures, 10), _MAX_BACKOFF))
        else:
            self._failures.pop(item, None)
        if item in self._waiting:
            self.add(item, self._waiting.pop(item))

    def _ring(self, item: Item) -> None:
        del self._timers[item]
        self.add(item)
