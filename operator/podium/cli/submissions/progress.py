"""Words how a Submission is going, and what it scored.

Each function takes a Submission's status or the site's view of it, which have the same fields for this.
"""

from collections.abc import Iterator

from podium.cli.status import FINAL_STATES, summary
from podium.contract.objects import Json
from podium.contract.reasons import Reason

_ORDINARY_REASONS = {None, Reason.WAITING_FOR_SLOT, Reason.STARTING, Reason.RUNNING, Reason.SCORED}
# The operator's and the site's messages that only repeat the state.
_PLAIN_MESSAGES = {
    "",
    "Waiting for a free slot.",
    "It waits for its turn.",
    "Its pod is starting.",
    "Starting.",
    "Running.",
    "Scored.",
}
_STARTING = "Starting"


def describe(status: Json) -> str:
    """Returns the state of a Submission or a run, with its reason and message only if they add to it."""
    state, reason, message = status.get("state") or "Pending", status.get("reason"), status.get("message") or ""
    if reason in _ORDINARY_REASONS and message in _PLAIN_MESSAGES:
        return _STARTING if reason == Reason.STARTING else state
    return summary({"state": state, "reason": reason, "message": message})


def listed_runs(phase: str, status: Json) -> dict[str, str]:
    """Describes each run, by its Phase. A Phase with no children has one run, which the Submission's line covers."""
    runs = {run["phase"]: describe(run) for run in status.get("runs") or []}
    return runs if runs.keys() - {phase} else {}


def headline(phase: str, status: Json) -> str:
    """Describes the Submission, without what it only quotes from a listed run."""
    if status.get("state") not in FINAL_STATES and listed_runs(phase, status):
        reason, message = status.get("reason"), status.get("message") or ""
        if any(run["reason"] == reason and message.endswith(run.get("message", "")) for run in status["runs"]):
            return str(status["state"])
    return describe(status)


def changes(name: str, phase: str, before: Json | None, after: Json) -> Iterator[str]:
    """Yields a line for each change between two statuses. A run gets none while it only waits for its turn or pod."""
    is_final, own = after.get("state") in FINAL_STATES, headline(phase, after)
    is_news = own != "Pending" and (before is None or own != headline(phase, before))
    if is_news and not is_final:
        yield f"{name}: {own}"
    earlier = listed_runs(phase, before or {})
    for run, text in listed_runs(phase, after).items():
        if text not in (earlier.get(run), "Queued", _STARTING):
            yield f"  {run}: {text}"
    if is_news and is_final:
        yield f"{name}: {own}"


def score_lines(status: Json) -> list[str]:
    """Returns the Submission's scores. A parent with no scoring of its own has none, so it gets its children's."""
    if status.get("scores") or status.get("state") != "Succeeded":
        return [f"{key}: {_number(score)}" for key, score in (status.get("scores") or {}).items()]
    runs = status.get("runs") or []
    return [
        f"{run['phase']}/{key}: {_number(score)}" for run in runs for key, score in (run.get("scores") or {}).items()
    ]


def _number(score: float) -> str:
    """Drops the `.0` of a whole number, which the site sends and the API server does not."""
    return str(score).removesuffix(".0")
