"""Builds a Phase's analysis Job, its request, and the account that may answer that request and no other."""

from podium.api.analysis import CONTAINER, AnalysisRequestSpec
from podium.api.common import GROUP, digest
from podium.api.competition import Competition, Volume
from podium.api.phase import Phase
from podium.api.settings import Settings
from podium.contract import labels, volume
from podium.contract.objects import Json
from podium.workloads import pods
from podium.workloads.competition import binding_of

_TIME_LIMIT_SECONDS = 1800
_THREADS = {"OPENBLAS_NUM_THREADS": "2"}  # NumPy would start one for each of the node's cores


def job_name(phase: Phase, boards: str) -> str:
    """Derives a name that no earlier analysis of the Phase had."""
    before = phase.status.analysis.job if phase.status.analysis else ""
    unique = digest([phase.metadata.uid, phase.metadata.generation, before, boards])
    return f"{phase.name[:40]}-analysis-{unique}".replace(".", "-")


def _account_name(phase: Phase) -> str:
    return f"{phase.name}-podium-analysis"


def _metadata(phase: Phase, name: str) -> Json:
    own_labels = labels.MANAGED | {labels.COMPETITION: phase.spec.competition, labels.PHASE: phase.name}
    return {"metadata": {"name": name, "labels": own_labels, "ownerReferences": [phase.reference()]}}


def service_account(phase: Phase) -> Json:
    return _metadata(phase, _account_name(phase))


def role(phase: Phase) -> Json:
    rules = [
        {"apiGroups": [GROUP], "resources": [resource], "resourceNames": [phase.name], "verbs": [verb]}
        for resource, verb in (("analysisrequests", "get"), ("analysisrequests/status", "patch"))
    ]
    return service_account(phase) | {"rules": rules}


def role_binding(phase: Phase) -> Json:
    return binding_of(service_account(phase), phase.namespace)


def request(phase: Phase, name: str, boards: str) -> Json:
    return _metadata(phase, phase.name) | {"spec": AnalysisRequestSpec(job=name, boards=boards).json_dict()}


def job(settings: Settings, competition: Competition, store: Volume, phase: Phase, name: str) -> Json:
    """The pod runs only Podium's code, and reads only the runs' results."""
    path = f"{volume.MOUNT}/{volume.RESULTS}"
    mounts: list[Json] = [{"name": pods.STORE, "subPath": volume.RESULTS, "mountPath": path, "readOnly": True}]
    module = ["podium.analysis", phase.name, name]
    container = pods.podium_container(settings, CONTAINER, module, mounts, pods.literal_variables(_THREADS))
    spec = {
        "activeDeadlineSeconds": _TIME_LIMIT_SECONDS,
        "serviceAccountName": _account_name(phase),
        "automountServiceAccountToken": True,
        "containers": [container | {"terminationMessagePolicy": "FallbackToLogsOnError"}],
        "volumes": [pods.store_volume(store)],
    }
    pod_labels = {labels.ROLE: labels.ANALYSIS_ROLE, labels.COMPETITION: competition.name, labels.PHASE: phase.name}
    return pods.job(name, phase.reference(), pods.pod_template(settings, competition.spec.pod, store, pod_labels, spec))
