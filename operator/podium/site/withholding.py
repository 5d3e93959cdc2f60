"""Tells a visitor what participants cannot see of a Submission or a board, and until when."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from podium.api.phase import Phase
from podium.rules.board import leaderboard_of, parents_of
from podium.rules.feedback import FeedbackPolicy
from podium.rules.private_scores import private_columns
from podium.site.context import RequestContext
from podium.site.wording import moment


@dataclass(frozen=True)
class Withheld:
    """Says which of a Submission's scores are withheld. `until` is None if no date ends that."""

    label: str | None  # None if only private scores are
    message: str
    until: datetime | None


def scores(context: RequestContext, phase: Phase) -> Withheld | None:
    """Returns None if participants see all the scores of their Submissions to the Phase."""
    runs, now = [phase.name, *(child.phase for child in phase.spec.children)], _policy(context, context.now)
    leaderboard = leaderboard_of(phase, context.competition, [])
    if withheld := [run for run in runs if not now.permissions(phase.name, run).scores]:
        what = "Scores" if len(withheld) == len(runs) else "Some scores"
        until = _first_time(context, lambda then: any(then.permissions(phase.name, run).scores for run in withheld))
        return Withheld(f"{what} withheld", _sentence(context, f"{what} are", "them", until), until)
    if leaderboard and private_columns(leaderboard) and not now.permissions(phase.name, phase.name).ended:
        until = _first_time(context, lambda then: then.permissions(phase.name, phase.name).ended)
        return Withheld(None, _sentence(context, "Private scores are", "them", until), until)
    return None


def board_note(context: RequestContext, phase: Phase) -> str | None:
    """Explains a board that participants cannot see, or tells an admin that they see another."""
    now = _policy(context, context.now).board_rules(phase.name)
    if now:
        if not context.principal.is_admin or now == context.feedback_policy.board_rules(phase.name):
            return None
        subject, pronoun = "Some of these scores are", "them"
    elif leaderboard_of(phase, context.competition, parents_of(phase, context.cache.phases())):
        subject, pronoun = "This leaderboard is", "it"
    else:
        return None
    return _sentence(context, subject, pronoun, _first_time(context, lambda then: then.board_rules(phase.name) != now))


def _policy(context: RequestContext, time: datetime) -> FeedbackPolicy:
    return FeedbackPolicy(context.competition, context.cache.phases(), time, admin=False)


def _first_time(context: RequestContext, holds: Callable[[FeedbackPolicy], bool]) -> datetime | None:
    """Returns the first of the coming ends at which participants' policy meets the condition."""
    ends = {end for phase in context.cache.phases() if (end := phase.spec.end_time) and end > context.now}
    return next((end for end in sorted(ends) if holds(_policy(context, end))), None)


def _sentence(context: RequestContext, subject: str, pronoun: str, until: datetime | None) -> str:
    how_long = f"until {moment(until)}" if until else "for good"
    if context.principal.is_admin:
        return f"{subject} withheld from participants {how_long}. You see {pronoun} as an admin."
    return f"{subject} withheld {how_long}."
