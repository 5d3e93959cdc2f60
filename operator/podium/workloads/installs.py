"""Builds the Jobs that install requirements: those of an organiser's program, or of a submission.

pip runs in the program's own image, and only the referee mounts the Competition's volume for writing.
"""

from podium.api.competition import Competition, Volume
from podium.api.programs import Container, PodOptions, Program, Resources
from podium.api.revision import Revision
from podium.api.settings import Settings
from podium.api.sources import Named, Source
from podium.api.staging import Staging, staging_of
from podium.api.submission import Submission
from podium.contract import install, labels, volume
from podium.contract.install import InstallPlan, SubmittedRequirements
from podium.contract.layouts import HOME
from podium.contract.objects import Json
from podium.contract.plan import RESULTS, SOURCES, Installation
from podium.contract.views import Slot
from podium.workloads import folders, network, pods, refereed, scheduling
from podium.workloads.plans import source_kind, submission_kind
from podium.workloads.runs import JobObjects
from podium.workloads.volumes import Volumes

_SHM = "shm"
# pip holds each wheel, its unpacked files, and their copy in the target.
_SCRATCH_FOR_EACH_BYTE = 3
_SCRATCH_FOR_PIP = 64 << 20


def requirements_source(program: Container) -> Source | None:
    """Returns the program's source if the install step needs it, which is when it holds the requirements file."""
    return program.source if isinstance(program, Program) and program.requirements_file else None


def install_plan(program: Container, options: PodOptions, time_limit: int, default_index: str | None) -> InstallPlan:
    requirements, source = program.requirements, requirements_source(program)
    assert requirements
    index_url = requirements.index_url or default_index
    return InstallPlan(
        installation=Installation(requirements.file, requirements.packages or [], requirements.ignore_pins, index_url),
        source=source_kind(source) if source else None,
        time_limit=time_limit,
        scratch_bytes=options.scratch_bytes,
        start_timeout=options.start_timeout,
    )


def submission_install_plan(submission: Submission, revision: Revision, default_index: str | None) -> InstallPlan:
    requirements, runs = revision.requirements, revision.first_runs
    assert requirements
    needs_metadata = not any(run.accepted == "Code" for run in runs)
    return InstallPlan(
        installation=Installation(None, [], False, requirements.index_url or default_index),
        source=submission_kind(submission),
        time_limit=requirements.time_limit_seconds,
        scratch_bytes=_SCRATCH_FOR_EACH_BYTE * requirements.max_bytes + _SCRATCH_FOR_PIP,
        start_timeout=revision.pod.start_timeout,
        submitted=SubmittedRequirements(
            submitted_code_program(revision).image or "",
            requirements.max_bytes,
            needs_metadata,
            submission.status.source.filename if submission.status.source else None,
        ),
    )


def submitted_code_program(revision: Revision) -> Container:
    """Returns a program that runs submitted code. All those of a revision with requirements have the same image."""
    return next(program for run in revision.runs for program in run.untrusted_containers().values())


def install_objects(
    settings: Settings, competition: Competition, store: Volume, program: Container, key: str, name: str
) -> JobObjects:
    """Builds the Job `name`, which leaves a program's packages in data/<key>/content."""
    options, container = competition.spec.pod, install.CONTAINER
    plan = install_plan(program, options, settings.staging_timeout_seconds, settings.package_index_url or None)
    volumes, source_mounts = Volumes(store, competition.reference()), []
    if source := requirements_source(program):
        if source.needs_staging:
            volumes.add_staged(container, source.staging_request("program").key)
        else:
            volumes.add(container, source)
        source_mounts.append(volumes.mount(container, f"{SOURCES}/{container}"))
    staging = staging_of(competition.spec.staging, settings.staging)
    referee_mounts = [{"name": pods.STORE, "subPath": volume.staged(key), "mountPath": RESULTS}, *source_mounts]
    # The referee copies the source for pip, but a large file becomes a link to this mount.
    pip_mounts = source_mounts if plan.source != "projected" else []
    pod_spec = _pod_spec(settings, options, plan, program, staging, volumes, referee_mounts, pip_mounts)
    pod_spec["initContainers"] = [folders.init_container(settings, [volume.staged(key)])]
    pod_labels = {labels.ROLE: "staging", labels.COMPETITION: competition.name}
    template = network.with_identity(pods.pod_template(settings, options, store, pod_labels, pod_spec), staging)
    return JobObjects(pods.job(name, competition.reference(), template), volumes.config_maps)


def submission_install_objects(
    settings: Settings, submission: Submission, revision: Revision, name: str, own: Staging | None
) -> JobObjects:
    """Builds the Job `name`, which leaves a submission's packages under packages/.

    pip gets neither the submission's files, nor a GPU, nor the organiser's identity.
    """
    plan = submission_install_plan(submission, revision, settings.package_index_url or None)
    options = scheduling.before_runs(revision).model_copy(update={"scratch_size": plan.scratch_bytes})
    options = options.model_copy(update={"image_pull_secrets": _pull_secrets_of_runs(settings, revision)})
    volumes, step = Volumes(revision.volume, revision.owner), submission.status.install
    volumes.add_submission(submission)
    mounts = [
        {"name": pods.STORE, "subPath": volume.PACKAGES, "mountPath": RESULTS},
        volumes.mount(Slot.SUBMISSION, f"{SOURCES}/{install.CONTAINER}"),
    ]
    program = _without_devices(submitted_code_program(revision))
    pod_spec = _pod_spec(settings, options, plan, program, network.for_submission(settings, own), volumes, mounts, [])
    # Whatever put a file on the volume also made packages/, unless an older release did. Then the retry makes it.
    has_files = submission.status.source or any(run.staged_keys() for run in revision.runs)
    if not has_files or (step and step.last_loss):
        pod_spec["initContainers"] = [folders.for_submission(settings, submission)]
    pod_labels = pods.submission_labels("download", revision, revision.phase, submission) | {labels.STEP: "Install"}
    template = pods.pod_template(settings, options, revision.volume, pod_labels, pod_spec)
    return JobObjects(pods.job(name, submission.reference(), template), volumes.config_maps)


def _pull_secrets_of_runs(settings: Settings, revision: Revision) -> list[Named]:
    return [Named(name=name) for name in pods.pull_secrets(settings, revision.pod, *(run.pod for run in revision.runs))]


def _without_devices(program: Container) -> Container:
    requests, limits = (
        {name: value for name, value in amounts.items() if "/" not in name}
        for amounts in (program.resources.requests, program.resources.limits)
    )
    return program.model_copy(update={"resources": Resources(requests=requests, limits=limits)})


def _pod_spec(
    settings: Settings,
    options: PodOptions,
    plan: InstallPlan,
    program: Container,
    staging: Staging,
    volumes: Volumes,
    referee_mounts: list[Json],
    pip_mounts: list[Json],
) -> Json:
    container = install.CONTAINER
    working_folders = [f"{container}/{folder}" for folder in install.FOLDERS]
    mounts = [
        refereed.work_mount(container, HOME),
        refereed.work_mount(f"{container}/tmp", "/tmp"),
        *pip_mounts,
        {"name": _SHM, "mountPath": "/dev/shm"},
    ]
    referee_disk, disk = refereed.disk_requests(options, 1)
    referee = refereed.referee_container(settings, plan.variables(), referee_mounts, working_folders, referee_disk)
    referee["env"] += network.variables(staging)
    group = install.group_id(settings.user_id)
    pip = refereed.program_container(settings, options, container, program, group, mounts, disk)
    return refereed.pod_spec(options, plan.time_limit, [referee, pip], volumes, [_SHM])
