"""Sets the Ready condition, which Competitions and Phases share, and words its Event."""

from datetime import datetime

from podium.api.common import Condition, find_condition, with_condition
from podium.contract.conditions import ConditionType
from podium.contract.reasons import Failure, Reason

# The reasons of Ready that are part of a normal start, and so give no Warning Event.
_EXPECTED_REASONS = (Reason.READY, Reason.STAGING, Reason.COMPETITION_NOT_READY)


def with_readiness(
    conditions: list[Condition], outcome: object, generation: int, now: datetime, message: str = "Ready."
) -> list[Condition]:
    """Sets Ready to True with this message, unless `outcome` is a Failure."""
    if isinstance(outcome, Failure):
        return with_condition(conditions, ConditionType.READY, False, outcome.reason, outcome.message, now, generation)
    return with_condition(conditions, ConditionType.READY, True, Reason.READY, message, now, generation)


def readiness_event(before: list[Condition], after: list[Condition]) -> tuple[str, str, bool] | None:
    """Returns an Event's reason, message and whether it is a warning, if the reason of Ready has changed."""
    old, new = find_condition(before, ConditionType.READY), find_condition(after, ConditionType.READY)
    if new and (not old or old.reason != new.reason):
        return new.reason, new.message, new.reason not in _EXPECTED_REASONS
    return None
