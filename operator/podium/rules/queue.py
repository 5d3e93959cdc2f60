"""Who gets the next free slot: round-robin between competitions, then between participants."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

from podium.api.submission import Submission

_LONG_AGO = datetime.fromtimestamp(0, UTC)

CompetitionKey = tuple[str, str]  # namespace, name
ParticipantKey = tuple[str, str, str]
Turns = Mapping[CompetitionKey | ParticipantKey, int]  # when each last got a slot


@dataclass(frozen=True, slots=True)
class SlotRequest:
    """An admitted Submission that has not ended."""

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
        status = submission.status
        if status.final or not status.revision or not status.competition:
            return None
        return cls(
            competition=(submission.namespace, status.competition),
            participant=submission.spec.participant,
            submitted=submission.submitted,
            name=submission.name,
            waiting=sum(run.waits_for_slot for run in status.work),
            active=sum(run.holds_slot for run in status.work),
            started=status.start_time is not None,
            since=submission.waiting_since,
        )

    def given(self, slots: int) -> Self:
        return replace(self, waiting=self.waiting - slots, active=self.active + slots, started=True)

    @property
    def participant_key(self) -> ParticipantKey:
        return *self.competition, self.participant


class _Line:
    """One competition's waiting runs."""

    def __init__(self) -> None:
        self.started: deque[SlotRequest] = deque()
        self.fresh: dict[ParticipantKey, deque[SlotRequest]] = {}

    def add(self, claimant: SlotRequest) -> None:
        if claimant.started:
            self.started.extend([claimant] * claimant.waiting)
        else:
            self.fresh.setdefault(claimant.participant_key, deque()).append(claimant)

    def take(self, turns: Turns) -> SlotRequest:
        if not self.started:
            # Participants are in the order of their earliest Submission, and min keeps the first of equals.
            participant = min(self.fresh, key=lambda key: turns.get(key, 0))
            claimant = self.fresh[participant].popleft()
            if not self.fresh[participant]:
                del self.fresh[participant]
            self.started.extend([claimant] * claimant.waiting)
        return self.started.popleft()


def serve(
    claimants: Iterable[SlotRequest], turns: Turns, free_in: Callable[[CompetitionKey], float]
) -> Iterator[SlotRequest]:
    """Yields a claimant for each slot, in the order that slots are given out, until no competition has room."""
    lines: dict[CompetitionKey, _Line] = {}
    for claimant in sorted((one for one in claimants if one.waiting), key=lambda one: (one.submitted, one.name)):
        lines.setdefault(claimant.competition, _Line()).add(claimant)
    last = dict(turns)
    turn = max(last.values(), default=0)
    given: Counter[CompetitionKey] = Counter()
    while open_lines := [
        key for key, line in lines.items() if (line.started or line.fresh) and given[key] < free_in(key)
    ]:
        competition = min(open_lines, key=lambda key: last.get(key, 0))
        claimant = lines[competition].take(last)
        turn += 1
        last[competition] = last[claimant.participant_key] = turn
        given[competition] += 1
        yield claimant


Claimant = SlotRequest  # its released name
