"""Passes the result of a run's network check from the Submission's reconciler to the Competition's."""

from podium.controller.work_queue import WorkItem, WorkQueue
from podium.kube.store import Key


class NetworkChecks:
    """The latest result for each Competition. After a restart, its condition stays as it is until a run checks."""

    def __init__(self, queue: WorkQueue) -> None:
        self._queue = queue
        self._isolated: dict[Key, bool] = {}

    def note(self, competition: Key, isolated: bool) -> None:
        if self._isolated.get(competition) != isolated:
            self._isolated[competition] = isolated
            self._queue.add(WorkItem("Competition", *competition))

    def latest(self, competition: Key) -> bool | None:
        return self._isolated.get(competition)

    def forget(self, competition: Key) -> None:
        self._isolated.pop(competition, None)
