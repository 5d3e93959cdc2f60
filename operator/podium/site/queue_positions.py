"""Keeps the queue's positions, from the changes of its Submissions."""

import time

from podium.rules import queue
from podium.rules.queue import CompetitionKey, ParticipantKey, SlotRequest
from podium.site.cached_submission import CachedSubmission

_LONG_QUEUE = 100
_LONG_QUEUE_SECONDS = 2  # how old its positions may be, since it changes faster than anyone reads them


class QueuePositions:
    """Follows one Competition's unfinished Submissions, so that the finished ones cost a position nothing."""

    def __init__(self, competition: CompetitionKey) -> None:
        self._competition = competition
        self._requests: dict[str, SlotRequest] = {}
        self._turns: dict[CompetitionKey | ParticipantKey, int] = {}
        self._positions: dict[str, int] = {}
        self._is_stale, self._keep_until = False, 0.0

    def note(self, name: str, cached: CachedSubmission | None) -> None:
        """Takes a Submission's new version. One whose Phase was deleted keeps its place."""
        self._requests.pop(name, None)
        self._is_stale = True
        if cached and cached.entry.competition == self._competition[1]:
            if cached.entry.turn:
                queue.record_turn(self._turns, (*self._competition, cached.entry.participant), cached.entry.turn)
            if cached.slots:
                self._requests[name] = cached.slots

    def of(self, name: str) -> int | None:
        if self._is_stale and time.monotonic() >= self._keep_until:
            self._positions, self._is_stale = queue.positions_of(self._requests.values(), self._turns), False
            self._keep_until = time.monotonic() + _LONG_QUEUE_SECONDS * (len(self._positions) > _LONG_QUEUE)
        return self._positions.get(name)
