"""Builds what all of Podium's pods and Jobs have in common."""

from collections.abc import Mapping

from podium.api.common import amount, digest
from podium.api.competition import Volume
from podium.api.programs import PodOptions, Resources
from podium.api.revision import Revision
from podium.api.settings import Settings
from podium.api.submission import Submission
from podium.contract import labels as label
from podium.contract import space
from podium.contract.objects import Json
from podium.workloads import scheduling

STORE = "store"

_PYTHON = ["python", "-m"]

# These turn off service meshes, whose sidecar would keep the pod alive and share its processes, and whose proxy
# on the node would carry its traffic.
_NO_MESH_LABELS = {"sidecar.istio.io/inject": "false", "istio.io/dataplane-mode": "none"}
_NO_MESH_ANNOTATIONS = {"linkerd.io/inject": "disabled"}


def literal(text: str) -> str:
    """Escapes text for a command or a variable, where the kubelet would rewrite $$ and $(NAME)."""
    return text.replace("$", "$$")


def literal_variables(values: Mapping[str, str]) -> list[Json]:
    """Returns a container's `env`, with values that arrive unchanged."""
    return [{"name": name, "value": literal(value)} for name, value in values.items()]


def security(settings: Settings, group: int | None = None) -> Json:
    # This is set on each container, not on the pod, so that programs cannot signal the pod's pause process.
    return {
        "runAsUser": settings.user_id,
        "runAsGroup": group or settings.user_id,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
    }


def resources(specified: Resources, defaults: Resources) -> Json:
    """Merges resources over their defaults. A default changes if it would put a request above its limit."""
    requests, limits = defaults.requests | specified.requests, defaults.limits | specified.limits
    for name in requests.keys() & limits.keys():
        if amount(requests[name]) > amount(limits[name]):
            requests[name] = limits[name] = (specified.limits | specified.requests).get(name, limits[name])
    return {
        "requests": {name: str(value) for name, value in requests.items()},
        "limits": {name: str(value) for name, value in limits.items()},
    }


def podium_container(settings: Settings, name: str, module: list[str], mounts: list[Json], env: list[Json]) -> Json:
    """Builds a container that runs a module of Podium's own image."""
    return {
        "name": name,
        "image": settings.image,
        "imagePullPolicy": settings.image_pull_policy,
        "command": [*_PYTHON, *module],
        "env": env,
        "volumeMounts": mounts,
        "resources": resources(Resources(), settings.referee_resources),
        "securityContext": security(settings) | {"readOnlyRootFilesystem": True},
    }


def store_volume(volume: Volume) -> Json:
    return {"name": STORE, "persistentVolumeClaim": {"claimName": volume.claim_name}}


def pull_secrets(settings: Settings, *all_options: PodOptions) -> list[str]:
    own = (secret for options in all_options for secret in options.image_pull_secrets or [])
    return list(dict.fromkeys(secret.name for secret in (*own, *settings.image_pull_secrets)))


def pod_template(
    settings: Settings, options: PodOptions, volume: Volume, labels: dict[str, str], spec: Json, queued: bool = False
) -> Json:
    """Adds the shared settings to a pod's spec.

    Only runs are `queued`. Other pods get no label of a batch queue, which would hold them behind the runs.
    """
    option_values = options.json_dict()
    copied_keys = ("nodeSelector", "affinity", "runtimeClassName", "priorityClassName")
    volume_label = {} if volume.shared else {label.VOLUME: digest(volume.claim_name, 16)}
    spec = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": 10,
        "imagePullSecrets": [{"name": name} for name in pull_secrets(settings, options)],
        "securityContext": {
            "runAsNonRoot": True,
            "fsGroup": settings.user_id,
            "fsGroupChangePolicy": "OnRootMismatch",
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "tolerations": scheduling.tolerations(options.tolerations or []),
        **{key: option_values[key] for key in copied_keys if option_values.get(key)},
        **spec,
    }
    spec["containers"] = [_with_reserve(container, volume) for container in spec["containers"]]
    if not volume.shared:
        spec["affinity"] = scheduling.on_volume_node(spec.get("affinity", {}), volume_label, labels[label.ROLE])
    organiser_labels = {
        key: value
        for key, value in options.labels.items()
        if not key.startswith("podium.dev/") and (queued or not key.startswith("kueue.x-k8s.io/"))
    }
    metadata = {
        "labels": organiser_labels | _NO_MESH_LABELS | label.MANAGED | volume_label | labels,
        "annotations": scheduling.DO_NOT_DISRUPT | options.annotations | _NO_MESH_ANNOTATIONS,
    }
    return {"metadata": metadata, "spec": spec}


def _with_reserve(container: Json, volume: Volume) -> Json:
    """Tells Podium's own container how much of the volume to leave free."""
    if container.get("command", [])[: len(_PYTHON)] != _PYTHON:
        return container
    reserve = space.AUTO if volume.reserve is None else str(volume.reserve)
    return container | {"env": [*container["env"], {"name": space.VARIABLE, "value": reserve}]}


def submission_labels(role: str, revision: Revision, phase: str, submission: Submission) -> dict[str, str]:
    return {
        label.ROLE: role,
        label.COMPETITION: revision.competition,
        label.PHASE: phase,
        label.SUBMISSION: submission.name,
    }


def job(name: str, owner: Json, template: Json) -> Json:
    return {
        "metadata": {
            "name": name,
            "labels": template["metadata"]["labels"],
            "ownerReferences": [owner | {"controller": True}],
        },
        # The Job never retries. The operator does that itself, and only for pods that the cluster lost.
        "spec": {"backoffLimit": 0, "template": template},
    }
