"""Reads the status of raw objects. It uses no models, which are slow to import."""

from podium.cli.errors import CommandError
from podium.contract import labels
from podium.contract.objects import Json

FINAL_STATES = {"Succeeded", "Failed", "Rejected", "Cancelled"}


def status_of(submission: Json) -> Json:
    return submission.get("status") or {}


def standing_state(submission: Json) -> str:
    """During a rescore, the state that it had before."""
    status = status_of(submission)
    return str(status.get("previous", status).get("state", "Pending"))


def is_held(found: Json) -> bool:
    return labels.RESTORING in found["metadata"].get("labels", {})


def started_runs(submission: Json) -> list[Json]:
    return [each for each in status_of(submission).get("runs", []) if each.get("results")]


def summary(status: Json) -> str:
    """Of a Submission's status, or of one run."""
    state, reason = str(status.get("state", "Pending")), status.get("reason")
    advice = status.get("message", "").partition("\n")[0]
    return state + (f" ({reason})" if reason and reason != state else "") + (f": {advice}" if advice else "")


def nothing_yet(submission: Json) -> CommandError:
    name = submission["metadata"]["name"]
    return CommandError(f"No such run of {name} has started. The Submission is {summary(status_of(submission))}")
