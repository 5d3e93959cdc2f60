"""When a Phase is open."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from podium.api.common import stamp
from podium.api.phase import Phase, PhaseState
from podium.contract.reasons import Reason
from podium.rules.entries import Entry
from podium.rules.quota import Refusal

# A Submission made in the last instant must have reached the operator before the Phase settles or migrates.
SETTLING = timedelta(seconds=2)


def refusal(phase: Phase, submitted: datetime) -> Refusal | None:
    start, end = phase.spec.start_time, phase.spec.end_time
    if start and submitted < start:
        return Refusal(Reason.PHASE_NOT_OPEN, f"Phase {phase.name} is not open yet. Submit from {stamp(start)}.", start)
    if end and submitted >= end:
        return Refusal(Reason.PHASE_CLOSED, f"Phase {phase.name} closed at {stamp(end)}. No more can be submitted.")
    return None


def keepers(phase: Phase, parents: Sequence[Phase]) -> list[Phase]:
    """The Phases whose schedules let work reach this one."""
    return [phase, *parents] if phase.spec.accepts_submissions or not parents else list(parents)


def window(phases: Iterable[Phase], now: datetime) -> PhaseState:
    reasons = {found.reason if (found := refusal(phase, now)) else None for phase in phases}
    return "Open" if None in reasons else "Upcoming" if Reason.PHASE_NOT_OPEN in reasons else "Closed"


def is_settled(phases: Sequence[Phase], entries: Iterable[Entry], now: datetime) -> bool:
    return window(phases, now - SETTLING) == "Closed" and not any(entry.busy for entry in entries)


def next_change(phases: Sequence[Phase], now: datetime) -> datetime | None:
    times = [phase.spec.start_time for phase in phases if phase.spec.start_time]
    times += [time for phase in phases if (end := phase.spec.end_time) for time in (end, end + SETTLING)]
    return min((time for time in times if time > now), default=None)
