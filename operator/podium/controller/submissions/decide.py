"""Decides a Submission's next status. Everything here is pure: it reads only its arguments, and changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from podium.api.competition import StagedSource
from podium.api.revision import Revision
from podium.api.settings import Settings
from podium.api.submission import State, Submission, SubmissionStatus
from podium.contract.reasons import Reason
from podium.rules import admission, lifecycle, rescoring
from podium.rules.admission import PhaseReadiness
from podium.rules.entries import Entry
from podium.rules.isolation import note_isolation
from podium.rules.observe import Observation, Stage

# Time-outs and Warning Events cause no watch event, so a Submission that waits for one is polled.
STARTING_POLL_SECONDS = 5
PENDING_POLL_SECONDS = 60

_REVISION_GONE = "Its Competition, or the revision that it was pinned to, was deleted. Submit again."


@dataclass(frozen=True)
class Observed:
    """All that the decision depends on."""

    submission: Submission
    now: datetime
    phase: PhaseReadiness
    own_entries: Sequence[Entry] = ()  # while it awaits admission: the participant's others to that Phase
    pinned_revision: Revision | None = None  # None before admission, after the end, or if it was deleted
    observations: Mapping[str, Observation] = field(default_factory=dict)  # by Job
    staged_sources: Sequence[StagedSource] = ()  # the Competition's

    @property
    def is_pinned(self) -> bool:
        return is_pinned(self.submission)


@dataclass(frozen=True)
class Decision:
    """The Submission with its next status, and what acting on that needs."""

    submission: Submission
    revision: Revision | None = None  # what its steps run with, unless it has none to run
    requeue_after: float | None = None  # seconds until the next reconcile, should nothing change sooner

    def __str__(self) -> str:
        """Sums it up for the log, without the scores and messages, which may be hidden."""
        status = self.submission.status
        runs = ", ".join(f"{run.phase} {run.state}/{run.reason} attempt {run.attempt}" for run in status.all_runs)
        return f"{status.state}/{status.reason}; steps: {runs or 'none'}; requeue after: {self.requeue_after}"


def awaits_admission(submission: Submission) -> bool:
    return not submission.status.final and not submission.status.revision and not submission.spec.cancel


def is_pinned(submission: Submission) -> bool:
    """Whether it has been admitted, or its rescore has begun, and it has not ended."""
    return not submission.status.final and bool(submission.status.revision)


def needs_current_specs(before: Submission, after: Submission) -> bool:
    """Whether the change is a rejection or the start of a rescore. Both often follow an edit, and would miss it."""
    is_rejected = after.status.state is State.REJECTED and before.status.state is not State.REJECTED
    return is_rejected or (before.wants_rescore and not after.wants_rescore)


def decide(observed: Observed, settings: Settings) -> Decision:
    """Admits the Submission or begins its rescore, follows its steps, and ends it if it is done or cancelled."""
    submission, now, readiness = observed.submission, observed.now, observed.phase.readiness
    if submission.wants_rescore:
        submission = rescoring.begin(submission, readiness, now)
    elif awaits_admission(submission):
        timeout = settings.pending_timeout_seconds
        submission = admission.admit(submission, observed.phase, timeout, now, observed.own_entries)

    revision = None
    if is_pinned(submission):
        revision = observed.pinned_revision if observed.is_pinned or not isinstance(readiness, Revision) else readiness
        if revision:
            submission = lifecycle.advance(submission, revision, observed.observations, settings.max_attempts, now)
            submission = note_isolation(submission, now)
        else:
            submission = admission.readmit(submission, now) or lifecycle.end(
                submission, State.FAILED, Reason.COMPETITION_NOT_FOUND, _REVISION_GONE, now
            )
    elif _awaits_its_digest(submission) and isinstance(readiness, Revision):
        revision = readiness
        submission = lifecycle.resolve_early(submission, revision, observed.observations, settings.max_attempts, now)

    submission = rescoring.finish(lifecycle.cancel(submission, now), now)
    return Decision(submission, revision, _requeue_after(submission, observed, settings))


def start_steps(observed: Observed, decision: Decision, slots: int, turn: int) -> Decision:
    """Completes the decision with the slots that the dispatcher gave it: as many waiting steps start."""
    assert decision.revision, "only a Submission that is pinned asks for slots"
    submission = lifecycle.start(
        decision.submission, decision.revision, slots, turn, observed.now, observed.staged_sources
    )
    return Decision(submission, decision.revision, STARTING_POLL_SECONDS)


def rejected_as_invalid(problem: str, now: datetime) -> SubmissionStatus:
    """Returns the status of a Submission that does not parse."""
    blank = Submission.model_construct()  # type: ignore[call-arg]
    message = f"Correct {problem}, and submit again."
    return lifecycle.end(blank, State.REJECTED, Reason.INVALID_SPEC, message, now).status


def _awaits_its_digest(submission: Submission) -> bool:
    return awaits_admission(submission) and bool(submission.spec.source.image) and not submission.status.image


def _requeue_after(submission: Submission, observed: Observed, settings: Settings) -> float | None:
    if submission.status.state is State.PENDING and not submission.status.revision:
        deadline = admission.gives_up_at(submission, settings.pending_timeout_seconds, observed.now)
        seconds_left = (deadline - observed.now).total_seconds()
        return seconds_left if 0 < seconds_left < PENDING_POLL_SECONDS else PENDING_POLL_SECONDS
    # A pod with some containers ended is waiting, for a limited time, for the others.
    if any(each.stage is Stage.STARTING or each.exits for each in observed.observations.values()):
        return STARTING_POLL_SECONDS
    return None
