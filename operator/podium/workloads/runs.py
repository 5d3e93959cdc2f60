"""Builds the Job of one run or of a standby pod, and the ConfigMaps that hold its inline files."""

import json
from dataclasses import dataclass, replace

from podium.api.revision import Revision, RunSpec
from podium.api.settings import PORT, Settings
from podium.api.submission import Submission
from podium.contract import labels, pod, standby, volume
from podium.contract.mounts import Mount, container_mounts, working_folders
from podium.contract.objects import Json
from podium.contract.plan import RESULTS_VARIABLE, SOURCES, Canary, Plan
from podium.contract.standby import Assignment
from podium.contract.views import PROGRAM_FOLDERS, Role, Slot
from podium.workloads import folders, images, pods, refereed
from podium.workloads.plans import plan_for, standby_plan
from podium.workloads.volumes import Volumes

_MAX_BYTES_IN_PLAN = 4096  # of inline files. Larger ones get a ConfigMap, since a Job and its pod are written often


@dataclass(frozen=True)
class JobObjects:
    """Holds a Job, and the ConfigMaps that its pod mounts."""

    job: Json
    config_maps: list[Json]


def run_objects(
    settings: Settings, submission: Submission, revision: Revision, phase: str, name: str, canary_host: str = ""
) -> JobObjects:
    spec, status = revision.pod_spec(submission.status, phase), submission.status
    plan = _with_canary(plan_for(submission, revision, phase), settings, spec, canary_host)
    files = _inline_files(plan, submission)
    if files and sum(len((name + text).encode()) for name, text in files.items()) <= _MAX_BYTES_IN_PLAN:
        plan = replace(plan, files=files)
    volumes = Volumes(revision.volume, revision.owner, spec)
    for slot in sorted(plan.reuse_digests.keys() - spec.sources()):
        volumes.add(slot, revision.run(phase).sources()[slot])
    if Slot.SUBMISSION in plan.sources and not plan.files:
        volumes.add_submission(submission)
    if Slot.SUBMITTED_PACKAGES in plan.sources:
        volumes.add_on_claim(Slot.SUBMITTED_PACKAGES, revision.volume.claim_name, f"{status.packages}/{volume.CONTENT}")
    run = status.run(phase)
    has_files = plan.children is not None or bool({"staged", "upload"} & set(plan.sources.values()))
    has_files = has_files or bool(revision.run(phase).staged_keys() or (run and run.prediction_pod))
    # A pod that only predicts never has the whole volume, which may hold another Phase's answers.
    makes_folders = bool(run and run.last_loss) or not (has_files or plan.scores)
    variables = {RESULTS_VARIABLE: f"{volume.MOUNT}/{status.results_folder or ''}"}
    pod_spec = _pod_spec(settings, spec, plan, volumes, variables, [_results_mount(makes_folders or has_files)])
    if makes_folders:
        pod_spec["initContainers"] = [folders.for_submission(settings, submission)]
    pod_labels = pods.submission_labels("run", revision, phase, submission) | {labels.NETWORK: spec.network}
    if run and run.step:
        pod_labels[labels.STEP] = run.step
    template = pods.pod_template(settings, spec.pod, revision.volume, pod_labels, pod_spec, queued=True)
    if status.image and plan.runs_submitted_code:
        template = images.for_submitted_image(settings, template, plan, status.image)
    return _job_objects(name, submission.reference(), template, volumes)


def standby_objects(
    settings: Settings, revision: Revision, spec: RunSpec, owner: Json, name: str, canary_host: str = ""
) -> JobObjects:
    """Builds a run's Job with no Submission. Its referee mounts all submitted files, to copy those that it is given."""
    plan = _with_canary(standby_plan(revision, spec), settings, spec, canary_host)
    volumes = Volumes(revision.volume, revision.owner, spec)
    mounts = [_results_mount(is_prepared=True)]
    if plan.children is None:
        uploads = {"subPath": str(volume.Area.SUBMISSIONS), "mountPath": standby.UPLOADS, "readOnly": True}
        mounts.append({"name": pods.STORE, **uploads})
    paths = {slot: source.claim.path for slot, source in spec.sources().items() if source.claim and source.claim.path}
    mounts += [volumes.mount_of_root(slot, f"{standby.CLAIMS}/{slot}") for slot in paths]
    pod_spec = _pod_spec(settings, spec, plan, volumes, {standby.VARIABLE: json.dumps(paths)}, mounts)
    pod_spec["initContainers"] = [folders.init_container(settings, [])]
    pod_spec["activeDeadlineSeconds"] += standby.MAX_IDLE_SECONDS
    pod_labels = {
        labels.ROLE: "run",
        labels.COMPETITION: revision.competition,
        labels.PHASE: spec.phase,
        labels.STANDBY: revision.phase,
        labels.NETWORK: spec.network,
    }
    template = pods.pod_template(settings, spec.pod, revision.volume, pod_labels, pod_spec, queued=True)
    return _job_objects(name, owner, template, volumes)


def assignment(submission: Submission, revision: Revision, phase: str) -> Assignment:
    """Returns what a standby pod needs to do the run."""
    plan, status = plan_for(submission, revision, phase), submission.status
    upload = status.source.sha256 if status.source and Slot.SUBMISSION in plan.sources else None
    return Assignment(replace(plan, files=_inline_files(plan, submission)), status.results_folder or "", upload)


def _inline_files(plan: Plan, submission: Submission) -> dict[str, str] | None:
    return submission.spec.source.files if plan.sources.get(Slot.SUBMISSION) == "projected" else None


def _with_canary(plan: Plan, settings: Settings, spec: RunSpec, host: str) -> Plan:
    if spec.network != "None" or not plan.runs_submitted_code:
        return plan
    return replace(plan, canary=Canary(host, PORT, settings.network_isolation == "Require"))


def _job_objects(name: str, owner: Json, template: Json, volumes: Volumes) -> JobObjects:
    template["metadata"]["annotations"]["kubectl.kubernetes.io/default-container"] = pod.REFEREE
    return JobObjects(pods.job(name, owner, template), volumes.config_maps)


def _results_mount(is_prepared: bool) -> Json:
    """Returns the mount in which the referee makes the Submission's folder. An init container would delay the run.

    Whatever put a source, an upload or a child's results on the volume also made results/. Without any, the
    volume may still be empty.
    """
    if is_prepared:
        return {"name": pods.STORE, "subPath": volume.RESULTS, "mountPath": f"{volume.MOUNT}/{volume.RESULTS}"}
    return {"name": pods.STORE, "mountPath": volume.MOUNT}


def _pod_spec(
    settings: Settings, spec: RunSpec, plan: Plan, volumes: Volumes, variables: dict[str, str], own_mounts: list[Json]
) -> Json:
    # The referee copies programs and small data, and checks that a claim is not empty. It needs no staged data.
    slots = [slot for slot, kind in plan.sources.items() if kind != "staged" or slot in PROGRAM_FOLDERS.values()]
    sources = [volumes.mount(slot, f"{SOURCES}/{slot}") for slot in slots if slot != Slot.SUBMISSION or not plan.files]
    programs = spec.containers()
    referee_disk, *disks = refereed.disk_requests(spec.pod, len(programs))
    variables = plan.variables() | variables
    containers = [
        refereed.referee_container(settings, variables, [*own_mounts, *sources], working_folders(plan), referee_disk)
    ]
    for (role, program), disk in zip(programs.items(), disks, strict=True):
        mounts = [_mount(volumes, mount) for mount in container_mounts(plan, role)]
        mounts.append({"name": _shm_volume(role), "mountPath": "/dev/shm"})
        group = pod.group_id(settings.user_id, role)
        containers.append(refereed.program_container(settings, spec.pod, str(role), program, group, mounts, disk))
    time_limit = sum(program.time_limit_seconds for program in programs.values())
    return refereed.pod_spec(
        spec.pod, time_limit, containers, volumes, sorted({_shm_volume(role) for role in programs})
    )


def _mount(volumes: Volumes, mount: Mount) -> Json:
    if isinstance(mount.source, Slot):
        return volumes.mount(mount.source, mount.path)
    return refereed.work_mount(mount.source, mount.path) | ({"readOnly": True} if mount.read_only else {})


def _shm_volume(role: Role) -> str:
    """Names the role's /dev/shm volume. By default a pod's containers share one, and scorers put arrays there."""
    return "shm-scoring" if role.trusted else "shm-untrusted"
