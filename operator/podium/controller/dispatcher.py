"""Hands out slots. Nothing here waits, so each decision sees all those before it."""

import itertools
from collections import Counter
from collections.abc import Callable

from podium.controller.cache import Cache
from podium.kube.store import Key
from podium.rules.queue import CompetitionKey, ParticipantKey, SlotRequest, serve


class Dispatcher:
    def __init__(self, cache: Cache, cluster_limit: int, wake: Callable[[Key], None]) -> None:
        self._cache, self._cluster_limit, self._wake = cache, cluster_limit, wake
        self.claimants: dict[Key, SlotRequest] = {}
        self._waiting: dict[CompetitionKey, dict[Key, SlotRequest]] = {}
        self._active: Counter[CompetitionKey] = Counter()
        self._promised: dict[Key, int] = {}
        self._turns: dict[CompetitionKey | ParticipantKey, int] = {}
        self.turn = 0

    def load(self) -> None:
        """Takes over the slots and turns that statuses record."""
        for key, stored in self._cache.submissions.items():
            if not (entry := stored.entry) or not entry.competition:
                continue
            self._note_turn((key[0], entry.competition, entry.participant), entry.turn)
            if entry.busy and (submission := stored.open().model):
                self._set(key, SlotRequest.of(submission))

    def claim(self, key: Key, claimant: SlotRequest | None) -> int:
        """Updates what a Submission holds and wants, and returns how many slots it may now take."""
        self._set(key, claimant)
        if claimant and (promised := self._promised.pop(key, 0)) and (taken := min(promised, claimant.waiting)):
            self._promised[key] = taken
        self.allocate(asking=key)
        if not claimant or not (granted := self._promised.pop(key, 0)):
            return 0
        self._set(key, claimant.given(granted))
        return granted

    def allocate(self, asking: Key | None = None) -> None:
        """Promises each free slot, and wakes the Submission that is to take it."""
        used = self._active.copy()
        for key, slots in self._promised.items():
            used[self.claimants[key].competition] += slots
        free = {competition: self._limit(competition) - used[competition] for competition in self._waiting}
        room = self._cluster_limit - used.total()
        if room <= 0:
            return
        claimants = (
            claimant.given(self._promised[key]) if key in self._promised else claimant
            for competition, waiting in self._waiting.items()
            if free[competition] > 0
            for key, claimant in waiting.items()
        )
        for claimant in list(itertools.islice(serve(claimants, self._turns, free.__getitem__), room)):
            key = claimant.competition[0], claimant.name
            self._promised[key] = self._promised.get(key, 0) + 1
            self._note_turn(claimant.participant_key, self.turn + 1)
            if key != asking:
                self._wake(key)

    def _limit(self, key: CompetitionKey) -> int:
        competition = self._cache.competition(key)
        return competition.spec.max_concurrent_runs if competition else 0

    def _note_turn(self, participant: ParticipantKey, turn: int) -> None:
        self.turn = max(self.turn, turn)
        for key in (participant[:2], participant):
            self._turns[key] = max(self._turns.get(key, 0), turn)

    def _set(self, key: Key, claimant: SlotRequest | None) -> None:
        if old := self.claimants.pop(key, None):
            self._active[old.competition] -= old.active
            if old.waiting:
                del self._waiting[old.competition][key]
        if claimant is None:
            self._promised.pop(key, None)
            return
        self.claimants[key] = claimant
        self._active[claimant.competition] += claimant.active
        if claimant.waiting:
            self._waiting.setdefault(claimant.competition, {})[key] = claimant
