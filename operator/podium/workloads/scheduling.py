"""Says where Podium's pods may run, and what may move them.

A ReadWriteOnce volume is on one node at a time. The pods of Submissions choose that node, and all others follow.
"""

from collections.abc import Iterable, Iterator

from podium.api.phase import Evaluation
from podium.api.programs import Container, PodOptions
from podium.api.revision import Revision
from podium.contract import labels
from podium.contract.objects import Json

_HOSTNAME = "kubernetes.io/hostname"

# Kubernetes marks a silent node after 50 s, and by default leaves its pods there for 300 s more.
_LOST_NODE_TAINTS = ("node.kubernetes.io/unreachable", "node.kubernetes.io/not-ready")
_LOST_NODE_SECONDS = 30

# Karpenter would otherwise evict a long run to save a node, again and again.
DO_NOT_DISRUPT = {"karpenter.sh/do-not-disrupt": "true"}
# The cluster autoscaler's counterpart is left to the organiser, since GKE Autopilot refuses it beside a pod affinity.
NOT_SAFE_TO_EVICT = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}


def tolerations(own: list[Json]) -> list[Json]:
    """Adds a short wait for a lost node, unless the organiser's tolerations say how long to wait."""
    evictions = [toleration for toleration in own if toleration.get("effect") in (None, "", "NoExecute")]
    named = {toleration.get("key") for toleration in evictions}
    wait = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": _LOST_NODE_SECONDS}
    # These go first: the first toleration that matches counts, and one without a key matches every taint.
    return [*({"key": taint} | wait for taint in _LOST_NODE_TAINTS if taint not in named), *own]


def on_volume_node(affinity: Json, volume_label: dict[str, str], role: str) -> Json:
    """Returns the affinity with terms that keep the pod on the node that has its ReadWriteOnce volume."""
    any_pod = {"matchLabels": volume_label}
    leaders = any_pod | {
        "matchExpressions": [{"key": labels.ROLE, "operator": "In", "values": list(labels.SUBMISSION_ROLES)}]
    }
    required, preferred = (leaders, any_pod) if role in labels.SUBMISSION_ROLES else (any_pod, leaders)
    term = {"labelSelector": required, "topologyKey": _HOSTNAME}
    affinity = _with_term(affinity, "podAffinity", "required", term)
    return _with_term(affinity, "podAffinity", "preferred", _preference(preferred))


def apart(affinity: Json, pod_labels: dict[str, str]) -> Json:
    """Returns the affinity with a preference for a node that has no other replica of the same rollout."""
    preference = _preference({"matchLabels": pod_labels})
    preference["podAffinityTerm"]["matchLabelKeys"] = ["pod-template-hash"]
    return _with_term(affinity, "podAntiAffinity", "preferred", preference)


def following(options: PodOptions, evaluations: Iterable[Evaluation]) -> PodOptions:
    """Widens the options, so that their pod may join a run of any of these on its node."""
    selector, affinity, tolerated = dict(options.node_selector), options.affinity, list(options.tolerations or [])
    for theirs, containers in (pod for evaluation in evaluations for pod in _pods_of(evaluation, options)):
        selector = {key: value for key, value in selector.items() if theirs.node_selector[key] == value}
        affinity = affinity if theirs.affinity == affinity else None
        # Clusters taint a node with its device's name, and let the pods that ask for the device tolerate that.
        devices = {name for each in containers for name in each.resources.limits if "/" in name}
        for_devices = [{"key": name, "operator": "Exists", "effect": "NoSchedule"} for name in sorted(devices)]
        for toleration in (*(theirs.tolerations or []), *for_devices):
            if toleration not in tolerated:
                tolerated.append(toleration)
    changes = {"node_selector": selector, "affinity": affinity, "tolerations": tolerated or None}
    return options.model_copy(update=changes)


def before_runs(revision: Revision) -> PodOptions:
    """Returns the options of a pod that writes to the volume for a Submission, before its runs."""
    return revision.pod if revision.volume.shared else following(revision.pod, revision.runs)


def _pods_of(evaluation: Evaluation, base: PodOptions) -> Iterator[tuple[PodOptions, list[Container]]]:
    """Yields the options of each kind of pod that a run may have, with the containers that may be in it."""
    containers = list(evaluation.containers().values())
    containers += [evaluation.submission_images.container()] if evaluation.submission_images else []
    yield evaluation.pod.over(base), containers
    if scoring := evaluation.scoring_options(base):
        yield scoring, containers


def _preference(selector: Json) -> Json:
    return {"weight": 100, "podAffinityTerm": {"labelSelector": selector, "topologyKey": _HOSTNAME}}


def _with_term(affinity: Json, kind: str, strength: str, term: Json) -> Json:
    key, terms = f"{strength}DuringSchedulingIgnoredDuringExecution", affinity.get(kind) or {}
    return affinity | {kind: terms | {key: [*(terms.get(key) or []), term]}}
