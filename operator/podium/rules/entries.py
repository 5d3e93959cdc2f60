"""A Submission, cut down to what the rules that span Submissions need."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from podium.api.submission import State, Submission


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    phase: str
    participant: str
    submitted: datetime
    state: State = State.PENDING
    competition: str | None = None
    test: bool = False
    # By the Phase that gave them. None until the Submission has scored.
    scores: Mapping[str, Mapping[str, float]] | None = None
    turn: int = 0

    @classmethod
    def of(cls, submission: Submission) -> Self:
        spec, status = submission.spec, submission.status
        scored = status.state is State.SUCCEEDED
        return cls(
            name=submission.name,
            phase=spec.phase,
            participant=spec.participant,
            submitted=submission.submitted,
            state=status.state or State.PENDING,
            competition=status.competition,
            test=spec.test,
            scores={run.phase: run.scores for run in status.runs if run.scores} if scored else None,
            turn=status.turn or 0,
        )

    @property
    def order(self) -> tuple[datetime, str]:
        return self.submitted, self.name

    @property
    def undecided(self) -> bool:
        return self.state is State.PENDING

    @property
    def competes(self) -> bool:
        return self.scores is not None and not self.test
