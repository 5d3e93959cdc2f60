"""Summarises a Submission for the rules that look at many of them: quota, boards and migration."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from podium.api.common import find_condition
from podium.api.submission import FirstFailure, Outcome, State, Submission
from podium.contract import labels
from podium.contract.conditions import ConditionType
from podium.contract.reasons import PARTICIPANTS_OWN, Reason
from podium.rules import choice_log

# The reason with which a migration excludes the copies that it has replaced.
SUPERSEDED = "The deadline moved, and this was no longer the entry that stood in the earlier phase."


def failure_of(outcome: Outcome, phase: str) -> FirstFailure:
    """Describes a failed outcome as the quota needs it. `phase` is the Phase that was submitted to."""
    failed = [run for run in outcome.runs if run.state is State.FAILED]
    # The parent's program gets only what the organiser's other programs wrote, unless a child is missing.
    only_the_parent = len(outcome.runs) > 1 and [run.phase for run in failed] == [phase]
    own_reasons = PARTICIPANTS_OWN.issuperset([run.reason for run in failed] or [outcome.reason])
    revealed_score = any(run.scores or run.revealed_score for run in outcome.runs)
    # Unless it showed a score, or else a file that is wrong for one child would buy free scores on the others.
    only_invalid = bool(failed) and all(run.invalid_file for run in failed) and not revealed_score
    return FirstFailure(
        own_fault=outcome.state is State.FAILED and own_reasons and not only_the_parent and not only_invalid,
        revealed_score=revealed_score,
    )


@dataclass(frozen=True, slots=True)
class Entry:
    """An Entry holds the few facts about a Submission that those rules need, so that thousands fit in memory."""

    name: str
    phase: str
    participant: str
    submitted: datetime
    state: State = State.PENDING  # during a rescore, the state that it had before
    shown: State = State.PENDING  # `status.state`, as kubectl shows it
    competition: str | None = None
    test: bool = False
    # By the Phase that gave them. None until the Submission has scored.
    scores: Mapping[str, Mapping[str, float]] | None = None
    turn: int = 0
    chosen: bool = False
    excluded: bool = False
    migrated: bool = False
    admitted: bool = False
    started: bool = False
    own_fault: bool = False
    compute_seconds: float = 0
    rescoring: bool = False  # asked for, or under way
    restoring: bool = False  # it was created again, and its status is not back
    # The runs whose status lacks some of their scores, each with the keys that its scorer is known not to have given.
    truncated: Mapping[str, frozenset[str]] | None = None
    revealed_score: bool = False
    failed_first: bool = False  # it had failed before it was rescored, and `own_fault` and `revealed_score` tell how
    over_quota: bool = False  # see rules.eligibility
    held: bool = False  # it waits for earlier ones, which could use up the compute budget
    migrated_from: str | None = None
    superseded: bool = False
    labelled: bool = False  # if it is created again, a label will show that it is not new
    baseline: bool = False
    choices: tuple[choice_log.Change, ...] = ()
    rescored: bool = False  # its result is that of a rescore
    folders: tuple[tuple[str, str], ...] = ()  # each run that scored: its Phase, and its folder on the volume
    mean_ranks: Mapping[str, float] | None = None  # by column. Set only on a board's standing entries

    @classmethod
    def of(cls, submission: Submission) -> Self:
        spec, status = submission.spec, submission.status
        standing = status.previous or Outcome.of(status)
        failure = status.first_failure or failure_of(standing, spec.phase)
        scored = standing.state is State.SUCCEEDED
        truncated = {run.phase: frozenset(run.missing_scores or ()) for run in standing.runs if run.scores_truncated}
        rescored = find_condition(status.conditions, ConditionType.RESCORED)
        return cls(
            name=submission.name,
            phase=spec.phase,
            participant=spec.participant,
            submitted=submission.submitted,
            state=standing.state,
            shown=status.state or State.PENDING,
            competition=status.competition,
            test=spec.test,
            scores={run.phase: run.scores for run in standing.runs if run.scores} if scored else None,
            turn=status.turn or 0,
            chosen=spec.chosen,
            excluded=spec.excluded is not None,
            migrated=spec.migrated_from is not None,
            admitted=status.revision is not None,
            started=status.start_time is not None,
            own_fault=failure.own_fault,
            compute_seconds=status.compute_seconds or 0,
            rescoring=status.previous is not None or submission.wants_rescore,
            restoring=submission.is_being_restored and status.state is None,
            truncated=truncated or None,
            revealed_score=failure.revealed_score,
            failed_first=status.first_failure is not None,
            held=status.state is State.PENDING and status.reason == Reason.WAITING_FOR_QUOTA,
            migrated_from=spec.migrated_from,
            superseded=spec.excluded is not None and spec.excluded.reason == SUPERSEDED,
            labelled=submission.labelled_time == submission.submitted or labels.RESTORING in submission.metadata.labels,
            baseline=spec.baseline,
            choices=choice_log.read(submission.metadata.annotations.get(choice_log.ANNOTATION, "")),
            rescored=rescored is not None and rescored.status == "True",
            folders=tuple((run.phase, run.results) for run in standing.runs if scored and run.scores and run.results),
        )

    def may_have_dropped(self, phase: str, key: str) -> bool:
        """Tells whether that run's scorer may have given this score, although the status does not have it."""
        if not self.truncated or phase not in self.truncated:
            return False
        return key not in self.truncated[phase] and key not in (self.scores or {}).get(phase, {})

    @property
    def order(self) -> tuple[datetime, str]:
        """Sorts entries by the time submitted, and then by name."""
        return self.submitted, self.name

    @property
    def undecided(self) -> bool:
        """Tells whether the operator has yet to admit or reject it."""
        return self.state is State.PENDING and not self.restoring

    @property
    def busy(self) -> bool:
        """Tells whether its result can still change, because it has not ended or is being rescored."""
        return not self.state.final or self.rescoring

    @property
    def outside_quota(self) -> bool:
        return self.test or self.migrated or self.baseline

    @property
    def first_state(self) -> State:
        """Returns the state that the quota goes by, which no rescore changes."""
        return State.FAILED if self.failed_first else self.state

    @property
    def competes(self) -> bool:
        """Tells whether it may stand on a board."""
        return self.scores is not None and not self.test and not self.excluded and not self.over_quota
