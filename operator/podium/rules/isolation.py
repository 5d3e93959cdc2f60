"""Sets the NetworkIsolated condition from the referees' network checks."""

from datetime import datetime

from podium.api.common import Condition, with_condition
from podium.api.submission import Submission
from podium.contract.conditions import ConditionType
from podium.rules.lifecycle import changed

_OPEN = "The pod's network was open, although its Phase asks for none. The cluster does not enforce NetworkPolicy."


def with_isolation(conditions: list[Condition], closed: bool, now: datetime) -> list[Condition]:
    reason, message = ("CanaryUnreachable", "") if closed else ("CanaryReached", _OPEN)
    return with_condition(conditions, ConditionType.NETWORK_ISOLATED, closed, reason, message, now)


def note_isolation(submission: Submission, now: datetime) -> Submission:
    """Sets the condition on a Submission. It holds only if every run that checked found its network closed."""
    checks = [run.network_isolated for run in submission.status.runs if run.network_isolated is not None]
    if not checks:
        return submission
    return changed(submission, conditions=with_isolation(submission.status.conditions, all(checks), now))
