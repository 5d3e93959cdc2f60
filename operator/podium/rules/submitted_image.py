"""Reads what a pod's status says of a participant's own image, in words for them: its network check, pull and start."""

import re

from podium.contract import labels
from podium.contract.objects import Json
from podium.contract.pod import IMAGE_SETUP, REFEREE
from podium.contract.reasons import Reason
from podium.contract.report import Report
from podium.contract.views import Role
from podium.rules import image_pulls

_PULLING = "Pulling the image, which does not count against the time limit."
_CREATING = ("PodInitializing", "ContainerCreating")
_DAMAGED = re.compile("failed to extract layer|wrong diff id|no match for platform|mismatched image rootfs")


def progress(pod: Json, pulls_keep_failing: bool) -> tuple[Reason, str] | None:
    """Returns a reason and its message. None if the pod has no such image, or is at another stage."""
    status = pod.get("status", {})
    containers = (*status.get("initContainerStatuses", []), *status.get("containerStatuses", []))
    states = {container["name"]: container["state"] for container in containers}
    setup, own = states.get(IMAGE_SETUP, {}).get("terminated"), states.get(Role.SUBMISSION, {})
    if not setup or labels.SUBMITTED_IMAGE not in pod["metadata"].get("labels", {}):
        return None
    if setup["exitCode"]:
        report = Report.loads(setup.get("message", ""))
        return (Reason(report.reason), report.message) if report else None
    waiting, ended = own.get("waiting", {}), own.get("terminated", {})
    if ended.get("reason") in image_pulls.START_ERRORS:
        advice = "Check that any user can enter its WORKDIR, and that /input, /output and /tmp are not files in it."
        return Reason.INVALID_IMAGE, f"The image cannot start. {advice}\n{ended.get('message', '')}"
    if waiting.get("reason") in image_pulls.ERRORS:
        return _failed_pull(waiting["reason"], waiting.get("message", ""), pulls_keep_failing)
    nothing_else = all(state.get("waiting", {}).get("reason") in (None, *_CREATING) for state in states.values())
    is_pulling = waiting.get("reason") in _CREATING and nothing_else and "terminated" not in states.get(REFEREE, {})
    return (Reason.PULLING_IMAGE, _PULLING) if is_pulling else None


def _failed_pull(error: str, detail: str, keeps_failing: bool) -> tuple[Reason, str]:
    if _DAMAGED.search(detail) and "no space left" not in detail:
        return Reason.INVALID_IMAGE, f"The node cannot unpack the image. Build it and push it again.\n{detail}"
    if image_pulls.is_permanent(error, ""):
        return Reason.IMAGE_UNAVAILABLE, f"The node refuses the image ({error}). Tell the organiser.\n{detail}"
    if image_pulls.is_permanent(error, detail):
        message = "The image is no longer in its registry, or the node may not pull it. Push it again, and submit that."
        return Reason.IMAGE_NOT_FOUND, f"{message}\n{detail}"
    if keeps_failing:
        cause = "for lack of disk" if "no space left" in detail else "from the registry"
        return Reason.REGISTRY_UNAVAILABLE, f"the node could not pull the image {cause}"
    return Reason.PULLING_IMAGE, f"{_PULLING} A pull failed.\n{detail}".strip()
