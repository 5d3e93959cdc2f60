"""Decides whether a Submission may be chosen as its participant's entry, and what choosing it changes.

In each function, `own` holds the participant's entries in the same Phase, with `entry` among them.
"""

from collections.abc import Iterable
from datetime import datetime

from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.api.submission import State
from podium.rules import schedule
from podium.rules.board import parents_of, stated_leaderboard
from podium.rules.eligibility import in_competition, is_over_quota
from podium.rules.entries import Entry

_OVER_QUOTA = "over its participant's quota"


def refusal(entry: Entry, own: Iterable[Entry], phase: Phase | None) -> str | None:
    """Returns why nobody, not even an organiser, may choose the entry, or None. `phase` is None if it does not exist.

    Choosing an entry that cannot stand on the board would only take away the participant's earlier choice.
    """
    obstacle = _obstacle(entry, own, phase)
    return obstacle and f"{entry.name} is {obstacle}, so it cannot stand on a leaderboard. Choose another."


def participant_refusal(
    entry: Entry, own: Iterable[Entry], phase: Phase, competition: Competition, phases: Iterable[Phase], now: datetime
) -> str | None:
    """Returns why the participant may not choose the entry themselves, or None. `phases` are the Competition's."""
    leaderboard = stated_leaderboard(phase, competition)
    if not leaderboard or leaderboard.entry != "Chosen":
        return "This phase picks your entry by itself."
    # Once the Phase has closed, the scores that it withheld may be on show.
    if schedule.window(schedule.governing_phases(phase, parents_of(phase, phases)), now) != "Open":
        return "Entries can be chosen only while the phase is open."
    obstacle = _obstacle(entry, own, phase)
    if obstacle == _OVER_QUOTA:
        return "Your quota has no place left for this submission."
    return "Only a submission that was scored can be chosen." if obstacle or not entry.state.final else None


def changes(entry: Entry, own: Iterable[Entry]) -> dict[str, bool]:
    """Returns the values of `spec.chosen` to write, by Submission name and in order.

    The new choice comes first, so that an interruption never leaves the participant with none.
    """
    return {entry.name: True} | {other.name: False for other in own if other.chosen and other.name != entry.name}


def _obstacle(entry: Entry, own: Iterable[Entry], phase: Phase | None) -> str | None:
    """Returns what keeps the entry off the board, in words that follow "It is"."""
    if entry.test:
        return "a test"
    if entry.excluded:
        return "excluded"
    if entry.state.final and entry.state is not State.SUCCEEDED:
        return entry.state
    if phase and not in_competition([entry], phase.spec.competition):
        return f"from Competition {entry.competition}"
    return _OVER_QUOTA if phase and is_over_quota(entry, own, phase) else None
