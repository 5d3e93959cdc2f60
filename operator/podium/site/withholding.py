"""Tells a visitor what a Phase withholds from participants, and until when."""

from dataclasses import dataclass
from datetime import UTC, datetime

from podium.api.phase import Phase
from podium.rules.board import BoardRules, leaderboard_of, parents_of
from podium.rules.feedback import FeedbackPolicy
from podium.rules.private_scores import private_columns
from podium.site.context import RequestContext
from podium.site.wording import moment

_AFTER_EVERY_END = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Withheld:
    """Says which of a Submission's scores are withheld. `until` is None if that is for good."""

    label: str | None  # None if the scores that lead are shown
    message: str
    until: datetime | None


def scores(context: RequestContext, phase: Phase) -> Withheld | None:
    """Returns None if participants see all the scores of their Submissions to the Phase."""
    runs = [phase.name, *(child.phase for child in phase.spec.children)]
    now, later = (_participants_policy(context, time) for time in (context.now, _AFTER_EVERY_END))
    withheld = [run for run in runs if not now.permissions(phase.name, run).scores]
    leaderboard = leaderboard_of(phase, context.competition, [])
    if withheld:
        what = "Scores" if len(withheld) == len(runs) else "Some scores"
        comes = any(later.permissions(phase.name, run).scores for run in withheld)
    elif leaderboard and private_columns(leaderboard) and not now.permissions(phase.name, phase.name).ended:
        what, comes = "Private scores", True
    else:
        return None
    until = phase.spec.end_time if comes else None
    message = f"{what} are withheld{' from participants' * context.principal.is_admin} {_how_long(until)}."
    return Withheld(f"{what} withheld" if withheld else None, message + _for_admins(context, "them"), until)


def board_note(context: RequestContext, phase: Phase) -> str | None:
    """Explains a board that participants cannot see now. Returns None if the Phase has none at all."""
    if not leaderboard_of(phase, context.competition, parents_of(phase, context.cache.phases())):
        return None
    until = _first_end(context, _participants_policy(context, _AFTER_EVERY_END).board_rules(phase.name))
    whom = " from participants" * context.principal.is_admin
    return f"This leaderboard is withheld{whom} {_how_long(until)}.{_for_admins(context, 'it')}"


def private_board_note(context: RequestContext, phase: Phase) -> str | None:
    """Tells an admin until when participants see another board in place of this one."""
    if not context.principal.is_admin:
        return None
    now, later = (_participants_policy(context, at).board_rules(phase.name) for at in (context.now, _AFTER_EVERY_END))
    if not now or now == context.feedback_policy.board_rules(phase.name):
        return None
    until = _first_end(context, later) if later != now else None
    return f"Some of these scores are withheld from participants {_how_long(until)}.{_for_admins(context, 'them')}"


def _first_end(context: RequestContext, rules: BoardRules | None) -> datetime | None:
    ends = (context.cache.phase(source).spec.end_time for source in rules.source_phases) if rules else ()
    return min(filter(None, ends), default=None)


def _participants_policy(context: RequestContext, time: datetime) -> FeedbackPolicy:
    return FeedbackPolicy(context.competition, context.cache.phases(), time, admin=False)


def _how_long(until: datetime | None) -> str:
    return f"until {moment(until)}" if until else "for good"


def _for_admins(context: RequestContext, pronoun: str) -> str:
    return f" You see {pronoun} as an admin." if context.principal.is_admin else ""
