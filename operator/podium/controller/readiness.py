"""The Ready condition of Competitions and Phases."""

from podium.api.common import Condition, find_condition, with_condition
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.controller.cluster import Cluster, now


def with_readiness(conditions: list[Condition], outcome: object, raw: Json) -> list[Condition]:
    """Ready, unless the outcome is a Failure."""
    failed = isinstance(outcome, Failure)
    reason, message = (outcome.reason, outcome.message) if isinstance(outcome, Failure) else (Reason.READY, "Ready.")
    return with_condition(conditions, "Ready", not failed, reason, message, now(), raw["metadata"]["generation"])


async def announce_readiness(cluster: Cluster, raw: Json, before: list[Condition], after: list[Condition]) -> None:
    old, new = find_condition(before, "Ready"), find_condition(after, "Ready")
    if new and (not old or old.reason != new.reason):
        expected = (Reason.READY, Reason.STAGING, Reason.COMPETITION_NOT_READY)
        await cluster.announce(raw, new.reason, new.message, warning=new.reason not in expected)
