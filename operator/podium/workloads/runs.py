"""The Job of one run, and the ConfigMaps that carry its inline files."""

from dataclasses import dataclass, replace

from podium.api.common import amount
from podium.api.programs import Container, Resources
from podium.api.revision import Revision, RunSpec
from podium.api.settings import PORT, Settings
from podium.api.submission import Submission
from podium.contract import labels, pod
from podium.contract import plan as plans
from podium.contract.mounts import Mount, container_mounts, working_folders
from podium.contract.objects import Json
from podium.contract.plan import Canary, Plan
from podium.contract.views import PROGRAM_FOLDERS, Role, Slot
from podium.workloads import pods
from podium.workloads.plans import plan_for, spec_for
from podium.workloads.volumes import Volumes

_WORK = "work"
_SAVING_SECONDS = 900


@dataclass(frozen=True)
class RunObjects:
    job: Json
    config_maps: list[Json]


def run_objects(
    settings: Settings, submission: Submission, revision: Revision, phase: str, name: str, canary_host: str = ""
) -> RunObjects:
    spec = spec_for(submission, revision, phase)
    plan = plan_for(submission, revision, phase)
    if spec.network == "None" and len(plan.programs) > 1:
        plan = replace(plan, canary=Canary(canary_host, PORT, settings.network_isolation == "Require"))
    volumes = Volumes(revision.volume, revision.owner, spec)
    for slot in sorted(plan.reuse_digests.keys() - spec.sources()):
        volumes.add(slot, revision.run(phase).sources()[slot])
    if Slot.SUBMISSION in plan.sources:
        volumes.add_submission(submission)
    pod_spec = refereed_pod(settings, spec, plan, volumes, submission.status.results_folder or "")
    pod_labels = {
        labels.ROLE: "run",
        labels.COMPETITION: revision.competition,
        labels.PHASE: phase,
        labels.SUBMISSION: submission.name,
        labels.NETWORK: spec.network,
    }
    template = pods.pod_template(settings, spec.pod, revision.volume, pod_labels, pod_spec, queued=True)
    template["metadata"]["annotations"]["kubectl.kubernetes.io/default-container"] = pod.REFEREE
    return RunObjects(pods.job(name, submission.reference(), template), volumes.config_maps)


def refereed_pod(settings: Settings, spec: RunSpec, plan: Plan, volumes: Volumes, results_folder: str) -> Json:
    programs = spec.containers()
    shm = {"medium": "Memory", "sizeLimit": str(int(amount(spec.pod.shm_size or "1Gi")))}
    time_limits = sum(program.time_limit_seconds for program in programs.values())
    return {
        "shareProcessNamespace": True,
        "activeDeadlineSeconds": spec.pod.start_timeout + time_limits + _SAVING_SECONDS,
        "containers": [
            _referee(settings, plan, volumes, results_folder),
            *(_program(settings, plan, volumes, role, program) for role, program in programs.items()),
        ],
        "volumes": [
            *volumes.entries,
            {"name": _WORK, "emptyDir": {"sizeLimit": str(_backstop(plan))}},
            *({"name": side, "emptyDir": shm} for side in sorted({_shm(role) for role in programs})),
        ],
    }


def _referee(settings: Settings, plan: Plan, volumes: Volumes, results_folder: str) -> Json:
    # It copies programs and small data, and checks that a claim is not empty. Staged data it has no need to see.
    seen = [slot for slot, kind in plan.sources.items() if kind != "staged" or slot in PROGRAM_FOLDERS.values()]
    mounts = [
        {"name": _WORK, "mountPath": plans.WORK},
        {"name": pods.STORE, "subPath": results_folder, "mountPath": plans.RESULTS},
        *(volumes.mount(slot, f"{plans.SOURCES}/{slot}") for slot in seen),
    ]
    env: list[Json] = [
        *({"name": name, "value": pods.literal(part)} for name, part in plan.variables().items()),
        {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
    ]
    container = pods.own_container(settings, pod.REFEREE, ["podium.referee"], mounts, env)
    # The kubelet starts the other containers after this hook. Folders that it had to make would belong to root.
    folders = [f"{plans.WORK}/{folder}" for folder in working_folders(plan)]
    container["lifecycle"] = {"postStart": {"exec": {"command": ["mkdir", "-p", *folders]}}}
    return container


def _program(settings: Settings, plan: Plan, volumes: Volumes, role: Role, program: Container) -> Json:
    disk = Resources(requests={"ephemeral-storage": "1Mi"}, limits={"ephemeral-storage": _backstop(plan)})
    defaults = Resources.model_validate(pods.resources(settings.program_resources, disk))
    return {
        "name": str(role),
        "image": program.image,
        "args": ["sh", "-c", pods.literal(pod.WRAPPER)],
        "env": [
            variable.json_dict() | ({"value": pods.literal(variable.value)} if variable.value else {})
            for variable in program.env
        ],
        "volumeMounts": [
            *(_mount(volumes, mount) for mount in container_mounts(plan, role)),
            {"name": _shm(role), "mountPath": "/dev/shm"},
        ],
        "resources": pods.resources(program.resources, defaults),
        "securityContext": pods.security(settings, pod.group_id(settings.user_id, role)),
    }


def _mount(volumes: Volumes, mount: Mount) -> Json:
    if isinstance(mount.source, Slot):
        return volumes.mount(mount.source, mount.path)
    return {"name": _WORK, "subPath": mount.source, "mountPath": mount.path}


def _shm(role: Role) -> str:
    """A pod's containers share /dev/shm unless told otherwise, and scorers put arrays there."""
    return "shm-scoring" if role.trusted else "shm-untrusted"


def _backstop(plan: Plan) -> int:
    """The referee enforces scratchSize. The kubelet's slower check sits above it."""
    return plan.scratch_bytes * 5 // 4 + (256 << 20)
