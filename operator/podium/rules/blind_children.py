"""Warns an organiser of a child that takes Submissions of its own, and withholds more than its spec says."""

from collections.abc import Sequence

from podium.api.phase import Phase
from podium.api.site import Feedback

_STRICTNESS = {"Live": 0, "AfterEnd": 1, "Never": 2}


def feedback_warning(child: Phase, parents: Sequence[Phase]) -> str | None:
    """Returns a warning if a parent withholds from the child's own Submissions what the child would show."""
    for parent in parents if child.spec.accepts_submissions else ():
        kinds = [
            field.alias or name for name, field in Feedback.model_fields.items() if _is_stricter(parent, child, name)
        ]
        if kinds:
            what = "scores" if "scores" in kinds else ", ".join(kinds)
            return (
                f"It takes Submissions of its own, and its parent {parent.name} withholds {what}. So it withholds "
                "them too, for at least as long. If it is only a task of that parent, set acceptsSubmissions: false."
            )
    return None


def _is_stricter(parent: Phase, child: Phase, kind: str) -> bool:
    theirs, own = (getattr(each.spec.feedback, kind) or each.spec.feedback.scores for each in (parent, child))
    if theirs == own == "AfterEnd" and child.spec.end_time:
        return parent.spec.end_time is None or parent.spec.end_time > child.spec.end_time
    return _STRICTNESS[theirs] > _STRICTNESS[own]
