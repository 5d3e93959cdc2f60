"""Explains why the kubelet cannot get an image, and tells when to stop waiting for it.

A container's status keeps its last error while the kubelet pulls again, so only the pod's Events show how a pull goes.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from podium.contract.images import DOCKER_HUB
from podium.contract.objects import Json

# The kubelet's reasons for a container that waits for its image, from pkg/kubelet/images/types.go and the CRI.
_PERMANENT_ERRORS = ("ErrImageNeverPull", "InvalidImageName", "SignatureValidationFailed")
ERRORS = ("ErrImagePull", "ImagePullBackOff", "ImageInspectError", "RegistryUnavailable", *_PERMANENT_ERRORS)
START_ERRORS = ("StartError", "ContainerCannotRun")  # of a container that has its image

_PERMANENT_DETAIL = re.compile("not found|manifest unknown|denied|unauthorized", re.IGNORECASE)
_SHORT_NAME = re.compile("short[- ]name", re.IGNORECASE)
_MIN_FAILURES = 3


@dataclass(frozen=True)
class Pulls:
    """What a pod's Events say of its pulls. The default, for when there are none, never gives up."""

    failures: int = 0
    first_failure: datetime | None = None
    last_try: timedelta = timedelta()  # how long the last one that failed had gone on
    going: bool = False  # the kubelet has pulled since the last failure, or is pulling now

    @classmethod
    def of(cls, events: Sequence[Json]) -> Self:
        """Reads the Events, which must be in the order of their last change."""
        failed = [event for event in events if _is_failure(event)]
        if not failed:
            return cls()
        going = any(event.get("reason") in ("Pulling", "Pulled") for event in events[events.index(failed[-1]) :])
        began = max((_time(event) for event in events if event.get("reason") == "Pulling"), default=_time(failed[-1]))
        return cls(
            failures=sum(event.get("count") or 1 for event in failed),
            first_failure=min(_time(event, "firstTimestamp") for event in failed),
            last_try=_time(failed[-1]) - began,
            going=going,
        )

    def keep_failing(self, patience: timedelta, now: datetime) -> bool:
        """Whether they have failed for too long. A try that outlasted `patience` got somewhere, and earns another."""
        if self.going or self.first_failure is None or self.last_try >= patience:
            return False
        return self.failures >= _MIN_FAILURES and now >= self.first_failure + patience


def is_permanent(error: str, detail: str) -> bool:
    """Whether pulling again cannot help."""
    return error in _PERMANENT_ERRORS or bool(_PERMANENT_DETAIL.search(detail) or _SHORT_NAME.search(detail))


def explain(image: str, error: str, detail: str) -> str:
    """Returns the cause and the remedy, with the kubelet's own words on a second line."""
    if _SHORT_NAME.search(detail):
        problem = "has no registry in its name, which this cluster requires"
        remedy = f"write it in full, such as {qualified(image)}"
    elif error == "SignatureValidationFailed":
        problem, remedy = "has no signature that the node accepts", "sign it, or use another"
    elif error == "ImageInspectError":
        problem, remedy = "cannot be inspected", "check its name, and the node's container runtime"
    else:
        problem, remedy = "cannot be pulled", "check its name and pod.imagePullSecrets"
    return f"The image {image} {problem}. The organiser should {remedy}.\n{detail}".strip()


def qualified(image: str) -> str:
    """Spells out the registry that Docker and containerd assume for a short name. CRI-O assumes none."""
    first, slash, _ = image.partition("/")
    if not slash:
        return f"{DOCKER_HUB}/library/{image}"
    is_host = "." in first or ":" in first or first == "localhost" or first != first.lower()
    return image if is_host else f"{DOCKER_HUB}/{image}"


def _is_failure(event: Json) -> bool:
    return event.get("reason") == "InspectFailed" or "Failed to pull image" in event.get("message", "")


def _time(event: Json, field: str = "lastTimestamp") -> datetime:
    return datetime.fromisoformat(event.get(field) or event["metadata"]["creationTimestamp"])
