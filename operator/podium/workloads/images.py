"""Builds what a submitted image needs: the Job that looks it up, and the changes to the pod that runs it."""

from podium.api.revision import Revision
from podium.api.settings import Settings
from podium.api.staging import Staging
from podium.api.submission import ResolvedImage, Submission
from podium.contract import images, labels, pod
from podium.contract.images import ImageRequest
from podium.contract.layouts import HOME
from podium.contract.objects import Json
from podium.contract.plan import WORK, Plan
from podium.contract.views import Role
from podium.workloads import network, pods, refereed

_ARCHITECTURE = "kubernetes.io/arch"
# Each attempt waits three times as long for a registry as the one before. Five attempts take some ten minutes.
_FIRST_PATIENCE_SECONDS = 5
_MAX_PATIENCE_SECONDS = 600
_DEADLINE_MARGIN_SECONDS = 600


def resolve_job(settings: Settings, submission: Submission, revision: Revision, name: str, own: Staging | None) -> Json:
    """Builds the Job that asks the registry. It has the runs' pull Secrets, the proxy and the CAs, but no volume."""
    rules, step = revision.images, submission.status.resolve
    assert rules and step
    runs = [run.pod for run in revision.first_runs]
    request = ImageRequest(
        name=submission.spec.source.image or "",
        max_bytes=rules.max_bytes,
        architecture=next(filter(None, (options.node_selector.get(_ARCHITECTURE) for options in runs)), ""),
        plain_http=rules.plain_http,
        patience=min(_FIRST_PATIENCE_SECONDS * 3 ** (step.attempt - 1), _MAX_PATIENCE_SECONDS),
    )
    secrets = {f"secret-{number}": secret for number, secret in enumerate(pods.pull_secrets(settings, *runs))}
    mounts: list[Json] = [
        {"name": key, "mountPath": f"{images.PULL_SECRETS}/{key}", "readOnly": True} for key in secrets
    ]
    env = pods.literal_variables({images.VARIABLE: request.dumps()})
    env += network.variables(network.for_submission(settings, own))
    spec = {
        "activeDeadlineSeconds": rules.pod.start_timeout + int(request.patience) + _DEADLINE_MARGIN_SECONDS,
        "containers": [pods.podium_container(settings, images.CONTAINER, ["podium.store.resolve"], mounts, env)],
        # They are optional, as the kubelet too goes on without a pull Secret that is missing.
        "volumes": [
            {"name": key, "secret": {"secretName": secret, "optional": True}} for key, secret in secrets.items()
        ],
    }
    pod_labels = pods.submission_labels("download", revision, revision.phase, submission) | {labels.STEP: "Resolve"}
    any_node = revision.volume.model_copy(update={"shared": True})
    return pods.job(name, submission.reference(), pods.pod_template(settings, rules.pod, any_node, pod_labels, spec))


def for_submitted_image(settings: Settings, template: Json, plan: Plan, image: ResolvedImage) -> Json:
    """Returns a prediction pod's template, changed so that its submission container can be any image.

    An init container checks the network, so the kubelet neither pulls nor starts the image before that has passed.
    It also brings a static shell, which runs the usual wrapper in place of the image's ENTRYPOINT until that is due.
    """
    spec, metadata = template["spec"], template["metadata"]
    env = pods.literal_variables(plan.variables())
    mounts = [{"name": refereed.WORK_VOLUME, "mountPath": WORK}]
    setup = pods.podium_container(settings, pod.IMAGE_SETUP, ["podium.referee.image_setup"], mounts, env)
    shell = {"command": [f"{HOME}/{pod.CONTROL}/{pod.SHELL}"], "imagePullPolicy": "IfNotPresent"}
    changes = {
        "initContainers": [*spec.get("initContainers", []), setup],
        "containers": [each | shell if each["name"] == Role.SUBMISSION else each for each in spec["containers"]],
        "nodeSelector": {_ARCHITECTURE: image.architecture} | spec.get("nodeSelector", {}),
    }
    pod_labels = metadata["labels"] | {labels.SUBMITTED_IMAGE: "true"}
    return {"metadata": metadata | {"labels": pod_labels}, "spec": spec | changes}
