"""The Job of one run, and the ConfigMaps that carry its inline files."""

from dataclasses import dataclass, replace

from podium.api.common import Json, amount, digest
from podium.api.competition import Volume
from podium.api.programs import Container, Resources
from podium.api.revision import Revision, RunSpec
from podium.api.settings import PORT, Settings
from podium.api.submission import Submission
from podium.contract import labels, pod, volume
from podium.contract import plan as plans
from podium.contract.mounts import container_mounts, working_folders
from podium.contract.plan import Canary, Plan
from podium.contract.views import PROGRAM_FOLDERS, Role, Slot
from podium.workloads import pods
from podium.workloads.plans import plan_for, spec_for

_WORK = "work"
_SAVING_SECONDS = 900


@dataclass(frozen=True)
class RunObjects:
    job: Json
    config_maps: list[Json]


class Volumes:
    """A claim that is listed as two volumes hangs the pod, so each gets one entry."""

    def __init__(self, store: Volume, competition: Json, spec: RunSpec) -> None:
        self._store = store.claim_name
        self.entries = [pods.store_volume(store)]
        self.config_maps: list[Json] = []
        self._claims = {self._store: pods.STORE}
        self._mounts: dict[Slot, Json] = {}
        for slot, key in spec.staged_keys().items():
            self._on_claim(slot, self._store, f"{volume.staged(key)}/{volume.CONTENT}")
        for slot, source in spec.sources().items():
            if source.claim:
                self._on_claim(slot, source.claim.name, source.claim.path)
            elif source.files:
                self._inline(slot, source.files, competition)
            elif source.config_map:
                self._projected(slot, {"configMap": {"name": source.config_map.name}})
            elif source.secret:
                self._projected(slot, {"secret": {"secretName": source.secret.name}})

    def add_submission(self, submission: Submission) -> None:
        if received := submission.status.source:
            self._on_claim(Slot.SUBMISSION, self._store, volume.upload(volume.Area.SUBMISSIONS, received.sha256))
        else:
            self._inline(Slot.SUBMISSION, submission.spec.source.files or {}, submission.reference())

    def mount(self, source: Slot | str, path: str) -> Json:
        if isinstance(source, Slot):
            return self._mounts[source] | {"mountPath": path, "readOnly": True}
        return {"name": _WORK, "subPath": source, "mountPath": path}

    def _on_claim(self, slot: Slot, claim: str, path: str | None) -> None:
        if claim not in self._claims:
            self._claims[claim] = f"claim-{len(self._claims)}"
            entry = {"claimName": claim, "readOnly": True}
            self.entries.append({"name": self._claims[claim], "persistentVolumeClaim": entry})
        self._mounts[slot] = {"name": self._claims[claim], **({"subPath": path} if path else {})}

    def _projected(self, slot: Slot, entry: Json) -> None:
        self.entries.append({"name": f"source-{slot}", **entry})
        self._mounts[slot] = {"name": f"source-{slot}"}

    def _inline(self, slot: Slot, files: dict[str, str], owner: Json) -> None:
        name = f"{owner['name']}-files-{digest([owner['uid'], files])}"
        keys = {path: f"f{number}" for number, path in enumerate(sorted(files))}
        self.config_maps.append(
            {
                "metadata": {"name": name, "labels": labels.MANAGED, "ownerReferences": [owner]},
                "immutable": True,
                "data": {key: files[path] for path, key in keys.items()},
            }
        )
        items = [{"key": key, "path": path} for path, key in keys.items()]
        self._projected(slot, {"configMap": {"name": name, "items": items}})


def run_objects(
    settings: Settings, submission: Submission, revision: Revision, phase: str, name: str, canary_host: str = ""
) -> RunObjects:
    spec = spec_for(submission, revision, phase)
    plan = plan_for(submission, revision, phase)
    if spec.network == "None" and len(plan.programs) > 1:
        plan = replace(plan, canary=Canary(canary_host, PORT, settings.network_isolation == "Require"))
    volumes = Volumes(revision.volume, revision.owner, spec)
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
        {"name": plans.VARIABLE, "value": pods.literal(plan.dumps())},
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
            *(volumes.mount(mount.source, mount.path) for mount in container_mounts(plan, role)),
            {"name": _shm(role), "mountPath": "/dev/shm"},
        ],
        "resources": pods.resources(program.resources, defaults),
        "securityContext": pods.security(settings, pod.group_id(settings.user_id, role)),
    }


def _shm(role: Role) -> str:
    """A pod's containers share /dev/shm unless told otherwise, and scorers put arrays there."""
    return "shm-scoring" if role.trusted else "shm-untrusted"


def _backstop(plan: Plan) -> int:
    """The referee enforces scratchSize. The kubelet's slower check sits above it."""
    return plan.scratch_bytes * 5 // 4 + (256 << 20)
