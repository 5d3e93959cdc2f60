"""Queues the objects that need a reconcile."""

import asyncio
import itertools
from datetime import datetime
from typing import Literal, NamedTuple

from podium.controller.clock import Clock
from podium.kube.store import Key

# "Revisions" are a Competition's, to prune. A "Volume" is the pods that share a ReadWriteOnce claim.
# "Standby" is a Phase's pods that have no Submission yet.
Kind = Literal["Competition", "Phase", "Submission", "Revisions", "Volume", "Standby", "TransferPod"]

_MAX_BACKOFF_SECONDS = 15.0


class WorkItem(NamedTuple):
    """Names an object to reconcile."""

    kind: Kind
    namespace: str
    name: str

    @property
    def key(self) -> Key:
        return self.namespace, self.name


class WorkQueue:
    """Holds each item once, gives it to one worker at a time, and retries a failed one with a growing delay.

    A restart empties it. The new leader then adds every object that has unfinished work.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._ready: asyncio.PriorityQueue[tuple[bool, int, WorkItem]] = asyncio.PriorityQueue()
        self._order = itertools.count()
        self._waiting: dict[WorkItem, bool] = {}  # whether it is urgent
        self._added_at: dict[WorkItem, float] = {}
        self._working: dict[WorkItem, float] = {}  # when it had been added
        self._timers: dict[WorkItem, asyncio.TimerHandle] = {}
        self._failures: dict[WorkItem, int] = {}

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def idle(self) -> bool:
        """Whether no worker holds an item."""
        return not self._working

    def seconds_since_added(self, item: WorkItem) -> float:
        """For an item that a worker holds: how long ago the change happened that it is answering."""
        return self._clock.monotonic() - self._working[item]

    def add(self, item: WorkItem, urgent: bool = True) -> None:
        """Adds the item. One that a worker holds comes back when the worker is done."""
        self._added_at.setdefault(item, self._clock.monotonic())
        if item not in self._waiting or (urgent and not self._waiting[item]):
            self._waiting[item] = urgent
            if item not in self._working:
                self._ready.put_nowait((not urgent, next(self._order), item))

    def add_after(self, item: WorkItem, seconds: float) -> None:
        """Adds the item later. It has one timer, and the earliest time wins."""
        loop = asyncio.get_running_loop()
        due = loop.time() + max(seconds, 0)
        if timer := self._timers.get(item):
            if timer.when() <= due:
                return
            timer.cancel()
        self._timers[item] = loop.call_at(due, self._on_timer, item)

    def add_at(self, item: WorkItem, when: datetime) -> None:
        """Adds the item just after `when`, so that its reconcile finds that time passed."""
        self.add_after(item, (when - self._clock.exact()).total_seconds() + 0.01)

    async def take(self) -> WorkItem:
        """Waits for an item. The caller must pass it to `done`."""
        while True:
            _, _, item = await self._ready.get()
            if item in self._waiting and item not in self._working:
                del self._waiting[item]
                self._working[item] = self._added_at.pop(item)
                return item

    def done(self, item: WorkItem, failed: bool = False) -> None:
        self._working.pop(item, None)
        if failed:
            self._failures[item] = failures = self._failures.get(item, 0) + 1
            self.add_after(item, min(0.05 * 2 ** min(failures, 10), _MAX_BACKOFF_SECONDS))
        else:
            self._failures.pop(item, None)
        if item in self._waiting:
            self.add(item, self._waiting.pop(item))

    def _on_timer(self, item: WorkItem) -> None:
        del self._timers[item]
        self.add(item)
