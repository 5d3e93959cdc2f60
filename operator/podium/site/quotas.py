"""Describes what is left of the visitor's quota, and what they can really send."""

from collections.abc import Sequence
from datetime import datetime

from podium.api.phase import PhaseSpec
from podium.rules import quota
from podium.rules.entries import Entry
from podium.site.schemas.phases import QuotaView


def quota_view(spec: PhaseSpec, participant: str, own: Sequence[Entry], now: datetime) -> QuotaView:
    limits = spec.quota
    left = quota.allowance(limits, participant, own, now, spec.is_blind)

    def with_extra(places: int | None, other_limit: str) -> int | None:
        """Each limit can be exceeded by the whole grant, whatever the other has used of it."""
        if places is None or not left.extra:
            return places
        alone = limits.model_copy(update={other_limit: None})
        return places + quota.allowance(alone, participant, own, now, spec.is_blind).extra

    by_total, by_day = with_extra(left.total, "per_day"), with_extra(left.today, "total")
    has_started = (spec.start_time or now) <= now
    is_open = has_started and not (spec.end_time and spec.end_time <= now)
    today = _least(by_total, by_day) if is_open and left.compute_seconds != 0 else 0
    is_last_day = has_started and spec.end_time is not None and spec.end_time <= left.resets
    in_all = today if is_last_day else _least(by_total, by_day if limits.per_day == 0 else None)
    has_used_some = left.today != limits.per_day or left.compute_seconds != limits.compute_seconds_per_day
    is_held_back = today != in_all or left.compute_seconds != limits.compute_seconds_per_day
    reset_helps = is_open and not is_last_day and in_all != 0 and has_used_some and is_held_back
    return QuotaView(
        total=left.total,
        today=left.today,
        compute_seconds=left.compute_seconds,
        extra=left.extra,
        resets=None if left.today is None and left.compute_seconds is None else left.resets,
        sendable_today=today,
        sendable_in_all=in_all,
        more_from=left.resets if reset_helps else None,
    )


def _least(*limits: int | None) -> int | None:
    return min((limit for limit in limits if limit is not None), default=None)
