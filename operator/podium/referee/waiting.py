"""Waits for running programs, and does periodic work meanwhile."""

import select
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from podium.referee.programs import RunningProgram

TICK_SECONDS = 0.05


class PeriodicTask:
    """Repeats some work at an interval, and less often if the work would take over a fifth of the time."""

    def __init__(self, interval: float, work: Callable[[], None]) -> None:
        self._interval, self._work = interval, work
        self._due = 0.0

    def run_if_due(self) -> None:
        if (started := time.monotonic()) >= self._due:
            self._work()
            self._due = started + max(self._interval, 5 * (time.monotonic() - started))


def wait_until(done: Callable[[], bool], programs: Collection[RunningProgram], tasks: Collection[PeriodicTask]) -> None:
    """Polls the programs and runs the tasks until `done` returns True."""
    while not done():
        descriptors = [descriptor for program in programs for descriptor in program.descriptors()]
        with suppress(InterruptedError):
            select.select(descriptors, [], [], TICK_SECONDS)
        for program in programs:
            program.poll()
        for task in tasks:
            task.run_if_due()
