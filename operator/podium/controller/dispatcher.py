"""Gives out slots, within each Competition's limit and the cluster's."""

import itertools
from collections import Counter
from collections.abc import Callable

from podium.controller.cache import Cache
from podium.kube.store import Key
from podium.rules.queue import CompetitionKey, ParticipantKey, SlotRequest, record_turn, slot_order


class Dispatcher:
    """Counts the slots that Submissions hold and wait for. No method awaits, so the accounting needs no lock.

    A free slot is first reserved for the Submission that is next, which is woken and claims it in its own reconcile.
    After a restart, `load` rebuilds everything from the statuses, and reservations are made anew.
    """

    def __init__(self, cache: Cache, cluster_limit: int, wake: Callable[[Key], None]) -> None:
        self._cache, self._cluster_limit, self._wake = cache, cluster_limit, wake
        self.requests: dict[Key, SlotRequest] = {}
        self.turn = 0  # counts the slots given out, and so orders the round-robin
        self._waiting: dict[CompetitionKey, dict[Key, SlotRequest]] = {}
        self._active: Counter[CompetitionKey] = Counter()
        self._reserved: dict[Key, int] = {}
        self._last_turns: dict[CompetitionKey | ParticipantKey, int] = {}

    def load(self) -> None:
        """Takes over the slots and turns that the statuses record."""
        for key, cached in self._cache.submissions.items():
            if not (entry := cached.entry) or not entry.competition:
                continue
            self._note_turn((key[0], entry.competition, entry.participant), entry.turn)
            if entry.busy and (submission := cached.unpack().model):
                self._set(key, SlotRequest.of(submission))

    def claim(self, key: Key, request: SlotRequest | None) -> int:
        """Updates what a Submission holds and waits for, and returns how many more slots it now has."""
        self._set(key, request)
        if request and (reserved := self._reserved.pop(key, 0)) and (still_wanted := min(reserved, request.waiting)):
            self._reserved[key] = still_wanted
        self.allocate(asking=key)
        if not request or not (granted := self._reserved.pop(key, 0)):
            return 0
        self._set(key, request.given(granted))
        return granted

    def allocate(self, asking: Key | None = None) -> None:
        """Reserves each free slot, and wakes the Submission that gets it, unless that is the one `asking`."""
        used = self._used()
        free = {competition: self._limit(competition) - used[competition] for competition in self._waiting}
        free_in_cluster = self._cluster_limit - used.total()
        if free_in_cluster <= 0:
            return
        requests = (
            request.given(self._reserved[key]) if key in self._reserved else request
            for competition, waiting in self._waiting.items()
            if free[competition] > 0
            for key, request in waiting.items()
        )
        in_order = slot_order(requests, self._last_turns, free.__getitem__)
        for request in list(itertools.islice(in_order, free_in_cluster)):
            key = request.competition[0], request.name
            self._reserved[key] = self._reserved.get(key, 0) + 1
            self._note_turn(request.participant_key, self.turn + 1)
            if key != asking:
                self._wake(key)

    def has_backlog(self, competition: CompetitionKey) -> bool:
        """Whether some of the Competition's runs hold a slot, and others wait for one."""
        return bool(self._active[competition] and self._waiting.get(competition))

    def free_slots(self, competition: CompetitionKey) -> tuple[int, int]:
        """Returns how many slots no run holds or is about to claim: of the Competition's, and of the cluster's."""
        used = self._used()
        return self._limit(competition) - used[competition], self._cluster_limit - used.total()

    def _used(self) -> Counter[CompetitionKey]:
        used = self._active.copy()
        for key, slots in self._reserved.items():
            used[self.requests[key].competition] += slots
        return used

    def _limit(self, key: CompetitionKey) -> int:
        competition = self._cache.competition(key)
        return competition.spec.max_concurrent_runs if competition else 0

    def _note_turn(self, participant: ParticipantKey, turn: int) -> None:
        self.turn = max(self.turn, turn)
        record_turn(self._last_turns, participant, turn)

    def _set(self, key: Key, request: SlotRequest | None) -> None:
        if old := self.requests.pop(key, None):
            self._active[old.competition] -= old.active
            if old.waiting:
                del self._waiting[old.competition][key]
        if request is None:
            self._reserved.pop(key, None)
            return
        self.requests[key] = request
        self._active[request.competition] += request.active
        if request.waiting:
            self._waiting.setdefault(request.competition, {})[key] = request
