"""Words for a participant why a Phase takes no submission. The rules' own messages are for the organiser."""

from datetime import UTC, datetime

from podium.api.phase import Phase, Quota
from podium.contract.reasons import Reason
from podium.site.wording import counted, duration, moment


def refusal_text(reason: str, phase: Phase, next_time: datetime | None) -> str | None:
    """Returns the text for a refusal by the Phase's schedule or quota, or None for any other reason.

    `next_time` is when a submission would be taken, if ever. The Phase may have been edited since the refusal.
    """
    spec, now = phase.spec, datetime.now(UTC)
    title = f"\u201c{spec.title or phase.name}\u201d"
    match reason:
        case Reason.PHASE_NOT_OPEN if spec.start_time and spec.start_time > now:
            return f"{title} is not open yet. Submit from {moment(spec.start_time)}."
        case Reason.PHASE_NOT_OPEN:
            return f"{title} had not opened yet."
        case Reason.PHASE_CLOSED if spec.end_time and spec.end_time <= now:
            return f"{title} closed at {moment(spec.end_time)}, and takes no more submissions."
        case Reason.PHASE_CLOSED:
            return f"{title} was closed at the time. Its deadline has since been moved."
        case Reason.NOT_ACCEPTING_SUBMISSIONS:
            return f"{title} takes no submissions of its own. Choose a phase on the Submit page."
        case Reason.QUOTA_EXCEEDED if next_time:
            return f"You have used up {_daily_quota(spec.quota)} for {title}. Submit again from {moment(next_time)}."
        case Reason.QUOTA_EXCEEDED:
            return _used_up_for_good(spec.quota, title)
    return None


def _daily_quota(quota: Quota) -> str:
    limits = [counted(quota.per_day, "submission")] if quota.per_day else []
    limits += [f"{duration(quota.compute_seconds_per_day)} of run time"] if quota.compute_seconds_per_day else []
    return f"the day's {' or '.join(limits) or 'quota'}"


def _used_up_for_good(quota: Quota, title: str) -> str:
    if 0 in (quota.total, quota.per_day, quota.compute_seconds_per_day):
        return f"You have no submissions left for {title}. Only the organiser can allow you any."
    if quota.total and quota.per_day is None and quota.compute_seconds_per_day is None:
        return f"You have used up your {counted(quota.total, 'submission')} for {title}."
    return f"You have used up your quota for {title}, and get no more before it closes."
