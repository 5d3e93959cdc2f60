"""Decides when a Phase is open, closed and settled."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from podium.api.common import stamp
from podium.api.phase import Phase, PhaseState
from podium.contract.reasons import Reason
from podium.rules.entries import Entry
from podium.rules.quota import Refusal

# A Submission made in the last instant must have reached the operator before the Phase settles or migrates.
SETTLING = timedelta(seconds=2)


def refusal(phase: Phase, submitted: datetime) -> Refusal | None:
    """Returns a Refusal if the Phase is not open at the time submitted."""
    start, end = phase.spec.start_time, phase.spec.end_time
    if start and submitted < start:
        return Refusal(Reason.PHASE_NOT_OPEN, f"Phase {phase.name} is not open yet. Submit from {stamp(start)}.", start)
    if end and submitted >= end:
        return Refusal(Reason.PHASE_CLOSED, f"Phase {phase.name} closed at {stamp(end)}. No more can be submitted.")
    return None


def governing_phases(phase: Phase, parents: Sequence[Phase]) -> list[Phase]:
    """Returns the Phases whose schedules apply to this one: its parents, and itself unless it only serves them."""
    return [phase, *parents] if phase.spec.accepts_submissions or not parents else list(parents)


def window(phases: Iterable[Phase], now: datetime) -> PhaseState:
    """Returns Open if any of the Phases is open, Upcoming if any has yet to open, and otherwise Closed."""
    reasons = {refused.reason if (refused := refusal(phase, now)) else None for phase in phases}
    return "Open" if None in reasons else "Upcoming" if Reason.PHASE_NOT_OPEN in reasons else "Closed"


def is_settled(phases: Sequence[Phase], entries: Iterable[Entry], now: datetime) -> bool:
    """Tells whether the Phases have closed and no result can still change."""
    return window(phases, now - SETTLING) == "Closed" and not any(entry.busy for entry in entries)


def still_arriving(phases: Iterable[Phase], times: Mapping[str, datetime]) -> list[Entry]:
    """Returns a pending entry for each Phase with an upload that ended in time, and has no Submission yet."""
    known = ((phase, times[phase.name]) for phase in phases if phase.name in times)
    return [Entry("", phase.name, "", time) for phase, time in known if not refusal(phase, time)]


def next_change(phases: Sequence[Phase], now: datetime) -> datetime | None:
    """Returns the next time at which the clock alone can change `window` or `is_settled`."""
    times = [phase.spec.start_time for phase in phases if phase.spec.start_time]
    times += [time for phase in phases if (end := phase.spec.end_time) for time in (end, end + SETTLING)]
    return min((time for time in times if time > now), default=None)


keepers = governing_phases  # its released name
