"""Decides a Phase's next status. Everything here is pure: it reads only its arguments, and changes nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate

from podium.api.analysis import BoardRequest
from podium.api.common import Condition, find_condition, with_condition
from podium.api.competition import Competition
from podium.api.leaderboard import Row
from podium.api.phase import Phase, PhaseStatus
from podium.api.revision import Revision
from podium.contract.conditions import ConditionType
from podium.contract.reasons import Failure, Reason
from podium.controller.conditions import with_readiness
from podium.rules import analysing, migration, recreation, schedule, standby
from podium.rules.blind_children import feedback_warning
from podium.rules.board import RESULTS_MISSING, board_of, leaderboard_of, parents_of, stated_leaderboard
from podium.rules.eligibility import in_competition
from podium.rules.entries import Entry
from podium.rules.private_scores import private_columns, selection_warning

# The conditions that warn the organiser, each with its reason when it is True and when it is False.
WARNING_CONDITIONS = {
    ConditionType.SCORES_COMPLETE: ("Complete", "ScoresDropped"),
    ConditionType.MIGRATES_AFTER_CLOSE: ("SourceCloses", "SourceStaysOpen"),
    ConditionType.SELECTS_BY_PUBLIC_SCORES: ("PublicScores", "BestOfPrivateScores"),
    ConditionType.OWN_FEEDBACK: ("AsStated", "WithheldByParent"),
    ConditionType.STANDBY: ("Kept", "NotKept"),
}
_RESTORE_POLL = timedelta(seconds=5)  # a Phase's status is not watched, so one that awaits a restore is polled
_MAX_ROWS = 100
_MAX_ROW_BYTES = 300_000  # etcd takes 1.5 MB, and the spec may have 1.2 MB


@dataclass(frozen=True)
class Observed:
    """All that the decision depends on."""

    status: PhaseStatus  # as stored, with the migration's latest progress and the last analysis
    generation: int
    now: datetime
    readiness: Revision | Failure
    phase: Phase | None  # None if it does not parse
    competition: Competition | None
    siblings: Sequence[Phase]  # all the Phases of its Competition
    entries: Sequence[Entry]  # the Submissions to it and to its parents
    inherited_fields: Sequence[str] = ()  # those that it takes from the Phase that it extends
    disqualified: Collection[str] = ()  # participants' names
    is_analysing: bool = False  # a Job is at work on its cases
    standby_failure: str | None = None  # why a standby pod of its does not start

    @property
    def status_time(self) -> datetime:
        """`now` in whole seconds, as a status stores it."""
        return self.now.replace(microsecond=0)


@dataclass(frozen=True)
class Decision:
    """The next status, and when the schedule will change it again."""

    status: PhaseStatus
    requeue_at: datetime | None = None
    analyse: Sequence[BoardRequest] = ()  # start a Job for these now
    awaits_analysis: bool = False


def decide(observed: Observed) -> Decision:
    """Sets the Phase's readiness and, if it and its Competition are valid, its state and leaderboard."""
    phase, generation = observed.phase, observed.generation
    if phase and phase.awaits_results and not phase.status.tally and observed.now < _created(phase) + _RESTORE_POLL:
        return Decision(observed.status, observed.now + schedule.SETTLING)  # a write would conflict with Velero's
    ready = "Ready."
    if phase and observed.inherited_fields:  # the operator cannot tell a stated default from none, so say what it took
        ready += f" From Phase {phase.spec.extends} it takes {', '.join(observed.inherited_fields)}."
    conditions = with_readiness(observed.status.conditions, observed.readiness, generation, observed.status_time, ready)
    status = observed.status.model_copy(update={"conditions": conditions, "observed_generation": generation})
    if not phase:
        return Decision(status)
    has_submissions = any(entry.competition == phase.spec.competition for entry in observed.entries)
    tally = recreation.tally(phase, in_competition(observed.entries, phase.spec.competition))
    status = status.model_copy(update={"has_submissions": has_submissions or None, "tally": tally})
    if not observed.competition:
        return Decision(status)
    return _with_state_and_board(observed, phase, observed.competition, status)


def _with_state_and_board(observed: Observed, phase: Phase, competition: Competition, status: PhaseStatus) -> Decision:
    phase, siblings, now = phase.model_copy(update={"status": status}), observed.siblings, observed.now
    entries = in_competition(observed.entries, competition.name)
    board = board_of(phase, competition, siblings, entries, _MAX_ROWS, observed.disqualified)
    parents = parents_of(phase, siblings)
    governing = schedule.governing_phases(phase, parents)
    is_incomplete = recreation.is_incomplete([phase, *parents], entries)
    # A Phase that was just created again may be followed by its Submissions.
    earliest = _created(phase) + schedule.SETTLING
    could_settle = not phase.is_migrating and not is_incomplete and schedule.is_settled(governing, entries, now)
    needs = analysing.Needs()
    if board.analysis:
        needs = analysing.needs_of(board.analysis, phase, competition, siblings, entries, observed.disqualified, now)
    # Intervals that keep failing hold up no result, but an order that is not known does.
    could_settle &= not needs.is_pending or (board.is_current and bool(status.analysis and status.analysis.failure))
    is_settled = could_settle and now >= earliest
    state = "Settled" if is_settled else schedule.window(governing, now)

    conditions = status.conditions
    for kind in (ConditionType.OPEN, ConditionType.SETTLED):
        conditions = with_condition(
            conditions, kind, state == kind, state, "", observed.status_time, observed.generation
        )
    warning, reason = (RESULTS_MISSING, Reason.RESULTS_MISSING) if is_incomplete else (board.warning, None)
    conditions = _with_warning(conditions, ConditionType.SCORES_COMPLETE, warning, observed, reason)
    if source := migration.source_of(phase, siblings):
        overlap = migration.overlap_warning(phase, source, parents_of(source, siblings))
        conditions = _with_warning(conditions, ConditionType.MIGRATES_AFTER_CLOSE, overlap, observed)
    else:
        conditions = _without(conditions, ConditionType.MIGRATES_AFTER_CLOSE)
    if (leaderboard := stated_leaderboard(phase, competition)) and private_columns(leaderboard):
        selection = selection_warning(leaderboard)
        conditions = _with_warning(conditions, ConditionType.SELECTS_BY_PUBLIC_SCORES, selection, observed)
    else:
        conditions = _without(conditions, ConditionType.SELECTS_BY_PUBLIC_SCORES)
    if parents and phase.spec.accepts_submissions:
        conditions = _with_warning(conditions, ConditionType.OWN_FEEDBACK, feedback_warning(phase, parents), observed)
    else:
        conditions = _without(conditions, ConditionType.OWN_FEEDBACK)
    if phase.spec.standby and isinstance(observed.readiness, Revision):
        problem = standby.warning(phase, competition, observed.readiness) or observed.standby_failure
        conditions = _with_warning(conditions, ConditionType.STANDBY, problem, observed)
    else:
        conditions = _without(conditions, ConditionType.STANDBY)
    conditions, analysis_due = _with_analysis(conditions, needs, observed, entries)
    applying = leaderboard_of(phase, competition, parents)
    analysis = status.analysis if applying and applying.uses_cases else None
    if analysis and analysis.failure and not needs.is_pending:  # nothing is left of what failed
        analysis = analysis.model_copy(update={"failure": None, "failures": None})
    rows = _rows_that_fit(board.rows, len(analysis.results or "") if analysis else 0)
    changes = {"leaderboard": rows, "entries": board.size, "state": state, "conditions": conditions}
    times = [
        schedule.next_change(governing, now),
        earliest if could_settle and not is_settled else None,
        now + _RESTORE_POLL if phase.awaits_results else None,
        analysis_due if analysis_due and analysis_due > now else None,
    ]
    return Decision(
        status.model_copy(update=changes | {"analysis": analysis}),
        min(filter(None, times), default=None),
        needs.requests if analysis_due and analysis_due <= now else (),
        needs.is_pending,
    )


def _with_analysis(
    conditions: list[Condition], needs: analysing.Needs, observed: Observed, entries: Sequence[Entry]
) -> tuple[list[Condition], datetime | None]:
    """Returns the conditions with `Analysed`, and when to start the next analysis if one is to start."""
    kind, status, now = ConditionType.ANALYSED, observed.status.analysis, observed.status_time
    if not needs.analyses:
        return _without(conditions, kind), None
    conditions = with_condition(conditions, kind, *needs.condition(status), now, observed.generation)
    if not needs.is_pending or observed.is_analysing or not (condition := find_condition(conditions, kind)):
        return conditions, None
    return conditions, analysing.due(status, condition.last_transition_time, entries)


def _created(phase: Phase) -> datetime:
    assert phase.metadata.creation_timestamp, "the API server sets it"
    return phase.metadata.creation_timestamp


def _with_warning(
    conditions: list[Condition], kind: ConditionType, warning: str | None, observed: Observed, reason: str | None = None
) -> list[Condition]:
    reason = reason or WARNING_CONDITIONS[kind][bool(warning)]
    return with_condition(
        conditions, kind, not warning, reason, warning or "", observed.status_time, observed.generation
    )


def _without(conditions: list[Condition], kind: ConditionType) -> list[Condition]:
    return [condition for condition in conditions if condition.type != kind]


def _rows_that_fit(rows: list[Row], taken: int) -> list[Row]:
    sizes = accumulate(len(row.model_dump_json().encode()) for row in rows)
    return [row for row, size in zip(rows, sizes, strict=True) if taken + size <= _MAX_ROW_BYTES]
