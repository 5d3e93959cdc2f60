"""Decides who gets the next free slot: Competitions take turns, and so do the participants within each."""

import heapq
import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

from podium.api.submission import Submission

_LONG_AGO = datetime.fromtimestamp(0, UTC)

CompetitionKey = tuple[str, str]  # namespace, name
ParticipantKey = tuple[str, str, str]  # namespace, Competition, participant
Turns = Mapping[CompetitionKey | ParticipantKey, int]  # the turn at which each last got a slot


@dataclass(frozen=True, slots=True)
class SlotRequest:
    """A SlotRequest counts the slots that one admitted, unfinished Submission holds and waits for."""

    competition: CompetitionKey
    participant: str
    submitted: datetime
    name: str
    waiting: int  # runs that want a slot
    active: int  # runs that hold one
    started: bool
    since: datetime = _LONG_AGO  # when it began to wait

    @classmethod
    def of(cls, submission: Submission) -> Self | None:
        """Returns None for a Submission that has ended or is not admitted yet."""
        status = submission.status
        if status.final or not status.revision or not status.competition:
            return None
        work = [run for run in status.work if run is not status.resolve]
        return cls(
            competition=(submission.namespace, status.competition),
            participant=submission.spec.participant,
            submitted=submission.submitted,
            name=submission.name,
            waiting=sum(run.waits_for_slot for run in work),
            active=sum(run.holds_slot for run in work),
            started=status.start_time is not None,
            since=submission.waiting_since,
        )

    def given(self, slots: int) -> Self:
        """Returns the request as it is after this many of its waiting runs got a slot."""
        return replace(self, waiting=self.waiting - slots, active=self.active + slots, started=True)

    @property
    def participant_key(self) -> ParticipantKey:
        return *self.competition, self.participant


class _CompetitionQueue:
    """The waiting runs of one Competition. Those of Submissions that have started go first."""

    def __init__(self) -> None:
        self.started: deque[SlotRequest] = deque()  # one item for each waiting run
        self.not_started: dict[ParticipantKey, deque[SlotRequest]] = {}
        # A heap by each participant's last turn, which may be out of date, and then by their earliest Submission.
        self._next: list[tuple[int, int, ParticipantKey]] = []

    def __bool__(self) -> bool:
        return bool(self.started or self.not_started)

    def add(self, request: SlotRequest) -> None:
        if request.started:
            self.started.extend([request] * request.waiting)
            return
        if (participant := request.participant_key) not in self.not_started:
            heapq.heappush(self._next, (0, len(self._next), participant))
        self.not_started.setdefault(participant, deque()).append(request)

    def take(self, turns: Turns) -> SlotRequest:
        if not self.started:
            turn, place, participant = self._next[0]
            while turn != turns.get(participant, 0):
                heapq.heapreplace(self._next, (turns.get(participant, 0), place, participant))
                turn, place, participant = self._next[0]
            request = self.not_started[participant].popleft()
            if not self.not_started[participant]:
                del self.not_started[participant]
                heapq.heappop(self._next)
            self.started.extend([request] * request.waiting)
        return self.started.popleft()


def record_turn(turns: dict[CompetitionKey | ParticipantKey, int], participant: ParticipantKey, turn: int) -> None:
    """Notes in `turns` that the participant, and so their Competition, got a slot at this turn."""
    for key in (participant[:2], participant):
        turns[key] = max(turns.get(key, 0), turn)


def slot_order(
    claimants: Iterable[SlotRequest], turns: Turns, free_in: Callable[[CompetitionKey], float]
) -> Iterator[SlotRequest]:
    """Yields the request that gets each slot, in order, until no Competition has both a free slot and a waiting run."""
    queues: dict[CompetitionKey, _CompetitionQueue] = {}
    waiting = (request for request in claimants if request.waiting)
    for request in sorted(waiting, key=lambda request: (request.submitted, request.name)):
        queues.setdefault(request.competition, _CompetitionQueue()).add(request)
    last_turns = dict(turns)
    turn = max(last_turns.values(), default=0)
    granted: Counter[CompetitionKey] = Counter()
    while candidates := [key for key, queue in queues.items() if queue and granted[key] < free_in(key)]:
        competition = min(candidates, key=lambda key: last_turns.get(key, 0))
        request = queues[competition].take(last_turns)
        turn += 1
        record_turn(last_turns, request.participant_key, turn)
        granted[competition] += 1
        yield request


def positions(submissions: Iterable[Submission]) -> dict[str, int]:
    """Returns the queue position of each Submission that waits for a slot, by name.

    Position 3 gets its Competition's third free slot, unless another Submission arrives first. Positions count slots,
    not Submissions, because slots are what a participant waits for: behind one Submission with two runs comes 3.

    Pass all of a Competition's Submissions, from one namespace. Those that have ended record whose turn is next.
    """
    turns: dict[CompetitionKey | ParticipantKey, int] = {}
    requests = []
    for submission in submissions:
        status = submission.status
        if status.competition and status.turn:
            record_turn(turns, (submission.namespace, status.competition, submission.spec.participant), status.turn)
        if request := SlotRequest.of(submission):
            requests.append(request)
    return positions_of(requests, turns)


def positions_of(requests: Iterable[SlotRequest], turns: Turns) -> dict[str, int]:
    """Is `positions`, for a caller that keeps the requests and the turns."""
    granted: Counter[CompetitionKey] = Counter()
    first_slots: dict[str, int] = {}
    for request in slot_order(requests, turns, lambda _: math.inf):
        granted[request.competition] += 1
        first_slots.setdefault(request.name, granted[request.competition])
    return first_slots


Claimant = SlotRequest  # its released name
serve = slot_order  # its released name
