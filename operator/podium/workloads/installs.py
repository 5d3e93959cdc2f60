"""The Job that installs a program's requirements. Its image runs pip; only the referee writes to the volume."""

from podium.api.competition import Competition, Volume
from podium.api.programs import Container, Program, Scoring
from podium.api.revision import RunSpec
from podium.api.settings import Settings
from podium.contract import labels, volume
from podium.contract.plan import Installation, Plan, SubmissionInfo
from podium.workloads import pods
from podium.workloads.plans import plan_of
from podium.workloads.runs import RunObjects, refereed_pod
from podium.workloads.volumes import Volumes


def installer(program: Container, competition: Competition, timeout: int) -> RunSpec:
    source = program.source if isinstance(program, Program) and program.requirements_file else None
    scoring = Scoring(
        source=source, image=program.image, resources=program.resources, env=program.env, time_limit_seconds=timeout
    )
    return RunSpec(phase="requirements", scoring=scoring, network="Open", pod=competition.spec.pod)


def install_plan(spec: RunSpec, program: Container, index_url: str | None) -> Plan:
    wanted = program.requirements
    assert wanted
    installation = Installation(wanted.file, wanted.packages or [], wanted.ignore_pins, wanted.index_url or index_url)
    return plan_of(spec, SubmissionInfo("", "", ""), children={}, installation=installation)


def install_objects(
    settings: Settings, competition: Competition, store: Volume, program: Container, key: str, name: str
) -> RunObjects:
    spec = installer(program, competition, settings.staging_timeout_seconds)
    plan = install_plan(spec, program, settings.package_index_url or None)
    volumes = Volumes(store, competition.reference(), spec)
    pod_spec = refereed_pod(settings, spec, plan, volumes, volume.staged(key))
    pod_labels = {labels.ROLE: "staging", labels.COMPETITION: competition.name}
    template = pods.pod_template(settings, spec.pod, store, pod_labels, pod_spec)
    return RunObjects(pods.job(name, competition.reference(), template), volumes.config_maps)
