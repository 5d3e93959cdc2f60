"""Reads the status of raw objects. It uses no models, which are slow to import."""

from podium.cli.errors import CommandError
from podium.contract import labels
from podium.contract.objects import Json

FINAL_STATES = {"Succeeded", "Failed", "Rejected", "Cancelled"}


def status_of(raw: Json) -> Json:
    return raw.get("status") or {}


def standing_state(submission: Json) -> str:
    """Returns the Submission's state. During a rescore, that is the state that it had before."""
    status = status_of(submission)
    return str(status.get("previous", status).get("state", "Pending"))


def is_being_restored(raw: Json) -> bool:
    return labels.RESTORING in raw["metadata"].get("labels", {})


def started_runs(submission: Json) -> list[Json]:
    """Returns the runs that have a results folder. One with separate pods comes once for each, prediction first."""
    pods = []
    for run in status_of(submission).get("runs", []):
        if earlier := run.get("predictionPod"):
            pods.append(run | {"results": earlier["results"], "attempt": earlier["attempt"]})
        if run.get("results"):
            pods.append(run)
    return pods


def summary(status: Json) -> str:
    """Returns one line with the state, reason and message of a Submission's status or of one run."""
    state, reason = str(status.get("state", "Pending")), status.get("reason")
    advice = status.get("message", "").partition("\n")[0]
    return state + (f" ({reason})" if reason and reason != state else "") + (f": {advice}" if advice else "")


def not_started_error(submission: Json) -> CommandError:
    name = submission["metadata"]["name"]
    return CommandError(f"No such run of {name} has started. The Submission is {summary(status_of(submission))}")
