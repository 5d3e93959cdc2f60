"""Builds the Jobs that fetch and unpack a source."""

from podium.api.competition import Competition, Volume
from podium.api.revision import Revision
from podium.api.settings import Settings
from podium.api.sources import Source
from podium.api.staging import Staging, staging_of
from podium.api.submission import Submission
from podium.contract import labels, staging, volume
from podium.contract.objects import Json
from podium.contract.staging import Share, StagingRequest
from podium.workloads import folders, network, pods, scheduling
from podium.workloads.plans import size_limit, unpacked_limit
from podium.workloads.runs import JobObjects


def source_objects(
    settings: Settings,
    competition: Competition,
    store: Volume,
    source: Source,
    request: StagingRequest,
    lender: Volume | None,
    name: str,
) -> JobObjects:
    """Builds the Job for an organiser's source. `lender` is another Competition's volume that holds its upload."""
    mounts: list[Json] = [{"name": pods.STORE, "mountPath": volume.MOUNT}]
    volumes = [pods.store_volume(store)]
    if source.secret_ref:
        mounts.append({"name": "credentials", "mountPath": staging.CREDENTIALS, "readOnly": True})
        volumes.append({"name": "credentials", "secret": {"secretName": source.secret_ref.name}})
    if lender and lender.claim_name != store.claim_name:
        folder = volume.upload(volume.Area.ORGANISER, source.upload or "")
        path = f"{staging.LENDER}/{folder}"
        mounts.append({"name": "lender", "subPath": folder, "mountPath": path, "readOnly": True})
        volumes.append({"name": "lender", "persistentVolumeClaim": {"claimName": lender.claim_name, "readOnly": True}})
    pod_labels = {labels.ROLE: "staging", labels.COMPETITION: competition.name}
    access = staging_of(competition.spec.staging, settings.staging) if source.url else Staging()
    spec = _spec(settings, request, mounts, volumes, access)
    template = network.with_identity(pods.pod_template(settings, competition.spec.pod, store, pod_labels, spec), access)
    return JobObjects(pods.job(name, competition.reference(), template), [])


def download_job(
    settings: Settings,
    submission: Submission,
    revision: Revision,
    name: str,
    own: Staging | None = None,
    share: Share | None = None,
) -> Json:
    """Builds the Job that downloads a Submission's URL."""
    return _submission_job(settings, submission, revision, name, network.for_submission(settings, own), share, {})


def unpack_job(settings: Settings, submission: Submission, revision: Revision, name: str, share: Share | None) -> Json:
    """Builds the Job that unpacks a Submission's upload. It needs no network."""
    own_labels = {labels.STEP: "Unpack", labels.NETWORK: "None"}
    return _submission_job(settings, submission, revision, name, Staging(), share, own_labels)


def _submission_job(
    settings: Settings,
    submission: Submission,
    revision: Revision,
    name: str,
    access: Staging,
    share: Share | None,
    own_labels: dict[str, str],
) -> Json:
    source, area = submission.spec.source, str(volume.Area.SUBMISSIONS)
    request = StagingRequest(
        kind="submission",
        url=source.url,
        upload=source.upload,
        filename=source.filename,
        sha256=source.sha256,
        max_bytes=size_limit(submission, revision),
        allowed_hosts=revision.allowed_hosts,
        max_unpacked_bytes=unpacked_limit(submission, revision),
        share=share.shortened() if share else None,
    )
    mounts: list[Json] = [{"name": pods.STORE, "subPath": area, "mountPath": f"{volume.MOUNT}/{area}"}]
    pod_labels = pods.submission_labels("download", revision, revision.phase, submission) | own_labels
    spec = _spec(settings, request, mounts, [pods.store_volume(revision.volume)], access)
    spec["initContainers"] = [folders.init_container(settings, [area])]
    template = pods.pod_template(settings, scheduling.before_runs(revision), revision.volume, pod_labels, spec)
    return pods.job(name, submission.reference(), template)


def _spec(
    settings: Settings, request: StagingRequest, mounts: list[Json], volumes: list[Json], access: Staging
) -> Json:
    env = pods.literal_variables({staging.VARIABLE: request.dumps()}) + network.variables(access)
    return {
        "activeDeadlineSeconds": settings.staging_timeout_seconds,
        "containers": [pods.podium_container(settings, staging.CONTAINER, ["podium.store.stage"], mounts, env)],
        "volumes": volumes,
    }
