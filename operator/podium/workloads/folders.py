"""Builds the init container that makes the folders which a pod mounts from the Competition's volume.

The kubelet would make a missing one as root. Without fsGroup, Podium could then not write to it, and where root is
squashed the pod would not start.
"""

from collections.abc import Iterable

from podium.api.settings import Settings
from podium.api.submission import Submission
from podium.contract import volume
from podium.contract.objects import Json
from podium.workloads import pods

CONTAINER = "folders"


def init_container(settings: Settings, folders: Iterable[str]) -> Json:
    """Builds a container that makes `folders` on the `store` volume, and the volume's top folders too."""
    mounts = [{"name": pods.STORE, "mountPath": volume.MOUNT}]
    return pods.podium_container(settings, CONTAINER, ["podium.store.prepare", *folders], mounts, [])


def for_submission(settings: Settings, submission: Submission) -> Json:
    """Builds it for a Submission's pod. The last one may have been lost for want of a folder: an older release wrote
    the volume, or there is no such upload, which the referee then reports."""
    received = submission.status.source
    return init_container(settings, [volume.upload(volume.Area.SUBMISSIONS, received.sha256)] if received else [])
