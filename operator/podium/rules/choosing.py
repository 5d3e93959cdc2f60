"""Decides whether a Submission may be chosen as its participant's entry or final, and what choosing it changes.

In each function, `own` holds the participant's entries in the same Phase, with `entry` among them.
"""

from collections.abc import Collection, Iterable
from datetime import datetime

from podium.api.competition import Competition
from podium.api.leaderboard import Leaderboard
from podium.api.phase import Phase
from podium.api.submission import State
from podium.rules import schedule
from podium.rules.board import parents_of, stated_leaderboard
from podium.rules.eligibility import in_competition, is_over_quota
from podium.rules.entries import Entry

_OVER_QUOTA = "over its participant's quota"


def picks_allowed(leaderboard: Leaderboard | None) -> int:
    return leaderboard.choose.count if leaderboard and leaderboard.choose else 1


def refusal(entry: Entry, own: Iterable[Entry], phase: Phase | None, count: int = 1) -> str | None:
    """Returns why nobody, not even an organiser, may choose the entry, or None. `phase` is None if it does not exist.

    Choosing an entry that cannot stand on the board would only take away the participant's earlier choice.
    """
    own = list(own)
    if entry.baseline:
        return f"{entry.name} is a baseline, which stands by itself. Choose a participant's Submission."
    if obstacle := _obstacle(entry, own, phase):
        return f"{entry.name} is {obstacle}, so it cannot stand on a leaderboard. Choose another."
    if picks := picks_in_the_way(entry, own, phase, count):
        return (
            f"{entry.participant} may pick {count} finals, and has picked {', '.join(pick.name for pick in picks)}. "
            "First take one back, with --undo."
        )
    return None


def participant_refusal(
    entry: Entry, own: Iterable[Entry], phase: Phase, competition: Competition, phases: Iterable[Phase], now: datetime
) -> str | None:
    """Returns why the participant may not choose the entry themselves, or None. `phases` are the Competition's."""
    if closed := change_refusal(phase, competition, phases, now):
        return closed
    own = list(own)
    obstacle = _obstacle(entry, own, phase)
    if obstacle == _OVER_QUOTA:
        return "Your quota has no place left for this submission."
    if obstacle or not entry.state.final:
        return "Only a submission that was scored can be chosen."
    if picks_in_the_way(entry, own, phase, count := picks_allowed(stated_leaderboard(phase, competition))):
        return f"You have picked all your {count} finals. To pick this one, first take another back."
    return None


def change_refusal(phase: Phase, competition: Competition, phases: Iterable[Phase], now: datetime) -> str | None:
    """Returns why participants may now neither choose in the Phase nor take a choice back, or None."""
    leaderboard = stated_leaderboard(phase, competition)
    if not leaderboard or leaderboard.entry != "Chosen":
        return "This phase picks your entry by itself."
    # Once the Phase has ended, the scores that it withheld may be on show, even if a parent of it is still open.
    governing = schedule.governing_phases(phase, parents_of(phase, phases))
    if schedule.window(governing, now) != "Open" or (phase.spec.end_time and now >= phase.spec.end_time):
        return "Entries can be chosen only while the phase is open."
    return None


def picks_in_the_way(entry: Entry, own: list[Entry], phase: Phase | None, count: int) -> list[Entry]:
    """Returns the participant's other picks if they leave no place for the entry. A single pick is simply replaced."""
    others = (other for other in own if other.chosen and other.name != entry.name)
    picks = [other for other in others if not _obstacle(other, own, phase)]
    return sorted(picks, key=lambda pick: pick.order) if 1 < count <= len(picks) else []


def changes(entry: Entry, own: Iterable[Entry], count: int = 1) -> dict[str, bool]:
    """Returns the values of `spec.chosen` to write, by Submission name and in order.

    The new choice comes first, so that an interruption never leaves the participant with none.
    """
    replaced = (other for other in own if count == 1 and other.chosen and other.name != entry.name)
    return {entry.name: True} | {other.name: False for other in replaced}


def competing(own: list[Entry], phase: Phase | None) -> set[str]:
    """Returns the entries that would take up a final's place if they were picked."""
    return {entry.name for entry in own if not _obstacle(entry, own, phase)}


def surplus(own: Iterable[Entry], count: int, competing: Collection[str]) -> list[Entry]:
    """Returns the choices to take back: all but the latest or, of several finals, those made once all were picked."""
    picks = [entry for entry in own if entry.chosen and not entry.baseline and (count == 1 or entry.name in competing)]
    picks.sort(key=lambda entry: (entry.choices[-1:], entry.order))
    return picks[:-1] if count == 1 else picks[count:]


def _obstacle(entry: Entry, own: Iterable[Entry], phase: Phase | None) -> str | None:
    """Returns what keeps the entry from standing for its participant, in words that follow "It is"."""
    if entry.test:
        return "a test"
    if entry.baseline:
        return "a baseline"
    if entry.excluded:
        return "excluded"
    if entry.state.final and entry.state is not State.SUCCEEDED:
        return entry.state
    if phase and not in_competition([entry], phase.spec.competition):
        return f"from Competition {entry.competition}"
    return _OVER_QUOTA if phase and is_over_quota(entry, own, phase) else None
