"""Tells a participant which of their Submissions are finals."""

from dataclasses import dataclass
from typing import Literal

from podium.api.leaderboard import Leaderboard
from podium.api.phase import Phase
from podium.rules import choosing
from podium.rules.board import stated_leaderboard
from podium.rules.eligibility import eligible
from podium.rules.entries import Entry
from podium.rules.standing import Finals, finals_of
from podium.site.context import RequestContext


@dataclass(frozen=True)
class Picking:
    """Describes the visitor's finals in a Phase in which they can still pick."""

    count: int
    picked: int
    fill_label: str | None  # None while that column is withheld


def own_entries(context: RequestContext, entry: Entry) -> list[Entry]:
    """Returns the entries of the same participant and Phase."""
    return _entries_of(context, entry.participant, entry.phase)


def kind_of(context: RequestContext, entry: Entry) -> Literal["Picked", "Filled"] | None:
    """Returns which kind of final the entry is, as far as the visitor may know."""
    phase = context.cache.phase(entry.phase)
    if not (leaderboard := stated_leaderboard(phase, context.competition)) or not leaderboard.choose:
        return None
    finals = _finals(context, entry.participant, phase, leaderboard)
    if any(pick.name == entry.name for pick in finals.picked):
        return "Picked"
    is_filled = any(filled.name == entry.name for filled in finals.filled) and not finals.undecidable
    return "Filled" if is_filled and _may_read(context, phase, leaderboard, leaderboard.choose.fill_by) else None


def picking(context: RequestContext, phase: Phase) -> Picking | None:
    """Returns None unless the Phase has finals and is open, and the visitor has submitted to it."""
    name, leaderboard = context.principal.name, stated_leaderboard(phase, context.competition)
    if not name or not leaderboard or not (choose := leaderboard.choose) or not _entries_of(context, name, phase.name):
        return None
    if choosing.change_refusal(phase, context.competition, context.cache.phases(), context.now):
        return None
    column = next(column for column in leaderboard.columns if column.name == choose.fill_by)
    label = (column.label or column.name) if _may_read(context, phase, leaderboard, column.name) else None
    return Picking(choose.count, len(_finals(context, name, phase, leaderboard).picked), label)


def _entries_of(context: RequestContext, participant: str, phase: str) -> list[Entry]:
    cache = context.cache
    return cache.memoised(
        ("entries", participant, phase), lambda: [cached.entry for cached in cache.submissions_by(participant, phase)]
    )


def _finals(context: RequestContext, participant: str, phase: Phase, leaderboard: Leaderboard) -> Finals:
    def compute() -> Finals:
        own = eligible(_entries_of(context, participant, phase.name), [phase], context.competition.name)
        return finals_of(leaderboard, phase.name, own)

    return context.cache.memoised(("finals", participant, phase.name), compute)


def _may_read(context: RequestContext, phase: Phase, leaderboard: Leaderboard, name: str) -> bool:
    """Tells whether the visitor may read, in their own Submissions, every score that the column uses."""
    return context.principal.is_admin or all(
        context.feedback_policy.permissions(phase.name, column.phase or phase.name).shown_scores({column.key: 0})
        for column in leaderboard.needed_for([name])
        if not column.computed
    )
