"""Builds the parts of a pod in which the referee starts commands in other containers: a run's, or an install's."""

from collections.abc import Iterable, Mapping

from podium.api.common import amount
from podium.api.programs import Container, PodOptions, Resources
from podium.api.settings import Settings
from podium.contract import plan, pod
from podium.contract.objects import Json
from podium.workloads import pods
from podium.workloads.volumes import Volumes

WORK_VOLUME = "work"
_SAVING_SECONDS = 900
_DISK = "ephemeral-storage"
_REFEREE_DISK_BYTES = 256 << 20


def pod_spec(
    options: PodOptions, time_limit: int, containers: list[Json], volumes: Volumes, shm_volumes: Iterable[str]
) -> Json:
    """Builds the pod's spec. The referee must be first in `containers`, and `time_limit` covers all the others."""
    shm = {"medium": "Memory", "sizeLimit": str(int(amount(options.shm_size or "1Gi")))}
    return {
        "shareProcessNamespace": True,
        "activeDeadlineSeconds": options.start_timeout + time_limit + _SAVING_SECONDS,
        "containers": containers,
        "volumes": [
            *volumes.entries,
            {"name": WORK_VOLUME, "emptyDir": {"sizeLimit": str(_kubelet_disk_limit(options))}},
            *({"name": name, "emptyDir": shm} for name in shm_volumes),
        ],
    }


def disk_requests(options: PodOptions, programs: int) -> list[int]:
    """Divides scratchSize into the disk requests of the referee and of each program.

    The programs share the working volume, so only the sum matters to the scheduler. Yet each container needs a real
    part, because GKE Autopilot makes a request the container's limit, and gives 1Gi to one that has none.
    """
    total = options.scratch_bytes
    share = (total - min(_REFEREE_DISK_BYTES, total // (programs + 1))) // programs
    if share > 1 << 20:
        share -= share % (1 << 20)  # whole MiB, which kubectl shows as such
    return [total - share * programs, *[share] * programs]


def referee_container(
    settings: Settings,
    plan_variables: Mapping[str, str],
    mounts: list[Json],
    working_folders: Iterable[str],
    disk_bytes: int,
) -> Json:
    """Builds the referee's container, with `mounts` and the whole working volume."""
    mounts = [{"name": WORK_VOLUME, "mountPath": plan.WORK}, *mounts]
    env: list[Json] = [
        *pods.literal_variables(plan_variables),
        {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
    ]
    container = pods.podium_container(settings, pod.REFEREE, ["podium.referee"], mounts, env)
    container["resources"] = pods.resources(settings.referee_resources, Resources(requests={_DISK: disk_bytes}))
    # This hook makes the folders that the other containers mount. The kubelet starts those containers after it, and
    # any folder that the kubelet had to make would belong to root.
    folders = [f"{plan.WORK}/{folder}" for folder in working_folders]
    container["lifecycle"] = {"postStart": {"exec": {"command": ["mkdir", "-p", *folders]}}}
    return container


def program_container(
    settings: Settings,
    options: PodOptions,
    name: str,
    program: Container,
    group: int,
    mounts: list[Json],
    disk_bytes: int,
) -> Json:
    """Builds a container of the organiser's image, which waits for the referee to give it a command."""
    disk = Resources(requests={_DISK: disk_bytes}, limits={_DISK: _kubelet_disk_limit(options)})
    defaults = Resources.model_validate(pods.resources(settings.program_resources, disk))
    return {
        "name": name,
        "image": program.image,
        "args": ["sh", "-c", pods.literal(pod.WRAPPER)],
        "env": [
            variable.json_dict() | ({"value": pods.literal(variable.value)} if variable.value else {})
            for variable in program.env
        ],
        "volumeMounts": mounts,
        "resources": pods.resources(program.resources, defaults),
        "securityContext": pods.security(settings, group),
    }


def work_mount(folder: str, path: str) -> Json:
    """Mounts a folder of the pod's working volume at `path`."""
    return {"name": WORK_VOLUME, "subPath": folder, "mountPath": path}


def _kubelet_disk_limit(options: PodOptions) -> int:
    """Returns a limit above scratchSize. The referee enforces scratchSize, and the kubelet's slow check backs it up."""
    return options.scratch_bytes * 5 // 4 + (256 << 20)
