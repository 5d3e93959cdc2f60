"""Works out which pods keep a ReadWriteOnce volume from moving to the node where it is needed."""

from collections.abc import Collection
from datetime import datetime, timedelta

from podium.contract import labels
from podium.contract.objects import Json

_CONFIRMATION_TIMEOUT = timedelta(seconds=20)


def abandoned_at(pod: Json) -> datetime | None:
    """Returns when to stop waiting for the node to confirm that a deleted pod has ended. A dead node never does."""
    metadata = pod["metadata"]
    if not _is_on_node(pod) or not metadata.get("deletionTimestamp") or not metadata.get("deletionGracePeriodSeconds"):
        return None
    deadline = datetime.fromisoformat(metadata["deletionTimestamp"])
    evicted_by_taint = _condition(pod, "DisruptionTarget").get("reason") == "DeletionByTaintManager"
    if evicted_by_taint and _condition(pod, "Ready").get("status") != "True":
        return deadline - timedelta(seconds=metadata["deletionGracePeriodSeconds"])
    return deadline + _CONFIRMATION_TIMEOUT


def run_nodes(pods: Collection[Json]) -> set[str]:
    """Returns the nodes that Submissions' pods have been given."""
    return {pod["spec"]["nodeName"] for pod in pods if _is_active(pod) and _role(pod) in labels.SUBMISSION_ROLES}


def sites_in_the_way(pods: Collection[Json]) -> list[Json]:
    """Returns the sites' pods that alone hold the volume on one node, while a run has been given another."""
    if not run_nodes(pods):
        return []
    in_use = {pod["spec"]["nodeName"] for pod in pods if _is_active(pod) and _role(pod) != "site"}
    # A shared transfer pod that was deleted may still be finishing a long transfer.
    in_use |= {pod["spec"]["nodeName"] for pod in pods if _is_on_node(pod) and _is_shared_transfer(pod)}
    return [pod for pod in pods if _is_active(pod) and pod["spec"]["nodeName"] not in in_use]


def transfers_in_the_way(pods: Collection[Json]) -> list[Json]:
    """Returns the shared transfer pods that hold the volume where a run is not, or where a waiting pod cannot go."""
    active = [pod for pod in pods if _is_active(pod)]
    shared = [pod for pod in active if _is_shared_transfer(pod)]
    if nodes := run_nodes(pods):
        return [pod for pod in shared if pod["spec"]["nodeName"] not in nodes]
    tied, _ = waiting(pods)
    return shared if shared == active and any(map(is_held_by_affinity, tied)) else []


def is_finished_transfer(pod: Json) -> bool:
    """Whether it is a shared transfer pod that has exited. Until it is deleted, its claim cannot be."""
    has_ended = pod.get("status", {}).get("phase") in ("Succeeded", "Failed")
    return has_ended and _is_shared_transfer(pod) and not pod["metadata"].get("deletionTimestamp")


def waiting(pods: Collection[Json]) -> tuple[list[Json], list[Json]]:
    """Returns the pods that have no node yet: those that must join another pod, and those that have none to join."""
    holders = {_role(pod) for pod in pods if _is_on_node(pod)}
    has_runs = not holders.isdisjoint(labels.SUBMISSION_ROLES)
    tied: list[Json] = []
    free: list[Json] = []
    for pod in pods:
        if not pod["spec"].get("nodeName") and not pod["metadata"].get("deletionTimestamp"):
            must_join = has_runs if _role(pod) in labels.SUBMISSION_ROLES else bool(holders)
            (tied if must_join else free).append(pod)
    return tied, free


def is_held_by_affinity(pod: Json) -> bool:
    """Whether the scheduler's last word was that some node would do, but for the pod's affinity."""
    return "pod affinity rules" in _condition(pod, "PodScheduled").get("message", "")


def _role(pod: Json) -> str:
    return str(pod["metadata"]["labels"].get(labels.ROLE))


def _is_shared_transfer(pod: Json) -> bool:
    return labels.REUSABLE in pod["metadata"]["labels"]


def _is_on_node(pod: Json) -> bool:
    """Whether the scheduler counts the pod, as it does until the pod has ended or is gone."""
    return bool(pod["spec"].get("nodeName")) and pod.get("status", {}).get("phase") not in ("Succeeded", "Failed")


def _is_active(pod: Json) -> bool:
    return _is_on_node(pod) and not pod["metadata"].get("deletionTimestamp")


def _condition(pod: Json, kind: str) -> Json:
    return next((each for each in pod.get("status", {}).get("conditions", []) if each["type"] == kind), {})
