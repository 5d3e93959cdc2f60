"""Works out how much a participant may still submit."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from podium.api.common import stamp
from podium.api.phase import Quota
from podium.api.submission import State
from podium.contract.reasons import Reason
from podium.rules.entries import Entry


@dataclass(frozen=True)
class Refusal:
    """A Refusal says why a Submission is not accepted, and when one would be."""

    reason: Reason
    message: str
    next_time: datetime | None = None  # when a Submission would be taken, if ever


@dataclass(frozen=True)
class Allowance:
    """An Allowance is what is left of a participant's quota. None means no limit."""

    total: int | None
    today: int | None
    compute_seconds: float | None
    extra: int
    resets: datetime


def counts(entry: Entry, quota: Quota, blind: bool = False) -> bool:
    """Tells whether the entry uses quota. `blind` is for a Phase that shows no scores while it is open."""
    if entry.outside_quota or not entry.admitted:
        return False
    revealed = entry.revealed_score and not blind
    if entry.first_state is State.FAILED:
        return entry.own_fault and (quota.count_failed or revealed)
    if entry.state is State.CANCELLED:
        return entry.started
    return entry.state is not State.REJECTED or revealed


def allowance(quota: Quota, participant: str, own: Iterable[Entry], at: datetime, blind: bool = False) -> Allowance:
    """Returns what is left of the quota at a moment. `own` holds the participant's other Submissions to the Phase."""
    today = _day(at)
    by_day: Counter[date] = Counter()
    seconds = 0.0
    for entry in own:
        by_day[_day(entry.submitted)] += counts(entry, quota, blind)
        excused = entry.outside_quota or (entry.first_state is State.FAILED and not entry.own_fault)
        if _day(entry.submitted) == today and not excused:
            seconds += entry.compute_seconds
    over_total = 0 if quota.total is None else by_day.total() - quota.total
    over_daily = 0 if quota.per_day is None else sum(max(0, count - quota.per_day) for count in by_day.values())
    budget = quota.compute_seconds_per_day
    return Allowance(
        total=None if quota.total is None else max(0, -over_total),
        today=None if quota.per_day is None else max(0, quota.per_day - by_day[today]),
        compute_seconds=None if budget is None else max(0, budget - seconds),
        extra=max(0, quota.extra.get(participant, 0) - max(0, over_total, over_daily)),
        resets=datetime.combine(today + timedelta(days=1), time(), UTC),
    )


def refusal(quota: Quota, left: Allowance, closes: datetime | None) -> Refusal | None:
    """Returns a Refusal if the allowance has no room for another Submission. `closes` is the Phase's end."""
    if left.total == 0 and not left.extra:
        message = f"The quota of {quota.total} Submissions to this Phase is used up. No more can be made."
        return Refusal(Reason.QUOTA_EXCEEDED, message)
    if left.today == 0 and not left.extra:
        limit, renews = f"{quota.per_day} Submissions", bool(quota.per_day)
    elif left.compute_seconds == 0:
        limit, renews = f"{quota.compute_seconds_per_day} s of compute", bool(quota.compute_seconds_per_day)
    else:
        return None
    used_up = f"The quota of {limit} a day is used up."
    if not renews or (closes and closes <= left.resets):
        return Refusal(Reason.QUOTA_EXCEEDED, f"{used_up} No more can be made before the Phase closes.")
    return Refusal(Reason.QUOTA_EXCEEDED, f"{used_up} Submit again from {stamp(left.resets)}.", left.resets)


def could_be_used_up(left: Allowance, own: Iterable[Entry], at: datetime, longest_seconds: float) -> bool:
    """Tells whether the day's unfinished Submissions could use all the compute that is left."""
    unfinished = [entry for entry in own if entry.admitted and not entry.state.final and not entry.outside_quota]
    today = sum(_day(entry.submitted) == _day(at) for entry in unfinished)
    return left.compute_seconds is not None and today * longest_seconds >= left.compute_seconds


def _day(moment: datetime) -> date:
    return moment.astimezone(UTC).date()
