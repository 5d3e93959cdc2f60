"""Reads the state of one attempt from its Job and pod.

The result comes from the pod, since the Job's own status arrives later and says less.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Self

from podium.contract.objects import Json
from podium.contract.reasons import Reason

POD_STARTING = "Its pod is starting."
POD_RUNNING = "Running."

PULL_PATIENCE = timedelta(seconds=60)  # how long a failing pull, or a missing ConfigMap, Secret or claim, is waited for
_OTHER_CONTAINERS_TIMEOUT = timedelta(seconds=10)
_MISSING_OBJECT = re.compile(r'(configmap|secret|persistentvolumeclaim) "[^"]+"(?= not found)')
_PULL_ERRORS = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName")
_PERMANENT_PULL_ERROR = re.compile(
    "not found|manifest unknown|denied|unauthorized|NeverPull|InvalidImageName", re.IGNORECASE
)


@dataclass(frozen=True)
class Workload:
    """A Job with its pods or, while it does not exist, what is known of its creation."""

    job: Json | None = None
    pods: list[Json] = field(default_factory=list)
    unborn: bool = False  # the released name of `pending_creation`
    invalid: str | None = None  # why the API server will never take the Job
    warning: str | None = None  # the last refusal, or Warning Event, that holds it up

    @classmethod
    def pending(cls, invalid: str | None = None, warning: str | None = None) -> Self:
        """Returns the workload of a Job that is still to be created."""
        return cls(unborn=True, invalid=invalid, warning=warning)

    @property
    def pending_creation(self) -> bool:
        """Whether this process has recorded the Job and has yet to create it. Any other missing Job is lost."""
        return self.unborn


class Stage(Enum):
    """How far an attempt has got."""

    SUSPENDED = auto()
    STARTING = auto()
    RUNNING = auto()
    ENDED = auto()  # the container that reports has ended
    BROKEN = auto()  # it cannot go on, and trying again would not help
    LOST = auto()  # the cluster removed it, so it is tried again


@dataclass(frozen=True)
class Observation:
    """The state of one attempt, with the reason and message that its status should show."""

    stage: Stage
    reason: Reason = Reason.RUNNING
    message: str = POD_RUNNING
    pod: str | None = None
    exits: dict[str, Json] = field(default_factory=dict)  # by container
    images: dict[str, str] = field(default_factory=dict)


def observe(
    workload: Workload, main: str, known_pod: str | None, since: datetime, start_timeout: int, now: datetime
) -> Observation:
    """Returns the attempt's state, and fails one that has taken too long to start, counted from `since`.

    `main` names the container that reports. `known_pod` is the pod that the status already records, if any.
    """
    observation = _observe_job(workload, main, known_pod, now, start_timeout)
    missing = _MISSING_OBJECT.search(observation.message) if observation.stage is Stage.STARTING else None
    if missing and now >= since + min(PULL_PATIENCE, timedelta(seconds=start_timeout)):
        return Observation(
            Stage.BROKEN, Reason.DATA_MISSING, f"The Phase needs a {missing[0]}. The organiser should add it."
        )
    if observation.stage is Stage.STARTING and now >= since + timedelta(seconds=start_timeout):
        reason = Reason.START_FAILED if observation.reason is Reason.STARTING else observation.reason
        first, newline, rest = observation.message.partition("\n")
        advice = "The organiser should mend that, or raise pod.startTimeoutSeconds."
        return Observation(
            Stage.BROKEN, reason, f"It did not start in {start_timeout} s. {first} {advice}{newline}{rest}"
        )
    return observation


def is_over(pod: Json) -> bool:
    """Whether all of the pod's containers have ended."""
    status = pod.get("status", {})
    containers = status.get("containerStatuses", [])
    ended = bool(containers) and all("terminated" in container["state"] for container in containers)
    return ended or status.get("phase") in ("Succeeded", "Failed")


def _observe_job(
    workload: Workload, main: str, known_pod: str | None, now: datetime, start_timeout: int
) -> Observation:
    job = workload.job
    if workload.invalid:
        message = f"Kubernetes refused its Job. The organiser should correct the Phase: {workload.invalid}"
        return Observation(Stage.BROKEN, Reason.INVALID_SPEC, message)
    if job is None and workload.pending_creation:
        return _starting(Reason.POD_REFUSED, workload.warning)
    if job is None or job["metadata"].get("deletionTimestamp"):
        return _lost("its Job was deleted")
    if job["spec"].get("suspend"):
        return Observation(
            Stage.SUSPENDED, Reason.SUSPENDED, "Its Job is suspended, and waits for the cluster's own queue."
        )
    pods = sorted(workload.pods, key=lambda pod: pod["metadata"]["creationTimestamp"])
    live_pods = [pod for pod in pods if not pod["metadata"].get("deletionTimestamp")]
    if pod := next((pod for pod in live_pods if known_pod in (None, pod["metadata"]["name"])), None):
        return _observe_pod(pod, main, workload.warning, now, start_timeout)
    status = job.get("status", {})
    was_suspended = _condition(job, "Suspended") is not None  # suspending a Job deletes its pods too
    if known_pod or status.get("failed") or status.get("succeeded") or (pods and not was_suspended):
        return _lost("its pod was evicted or deleted")
    return _starting(Reason.POD_REFUSED, workload.warning)


def _observe_pod(pod: Json, main: str, warning: str | None, now: datetime, start_timeout: int) -> Observation:
    name, status = pod["metadata"]["name"], pod.get("status", {})
    states = {container["name"]: container["state"] for container in status.get("containerStatuses", [])}
    exits = {container: state["terminated"] for container, state in states.items() if "terminated" in state}
    cause, detail = status.get("reason"), status.get("message", "")
    # Check for a disruption first: an evicted referee can still exit 0 with a report.
    if (disruption := _condition(pod, "DisruptionTarget")) and disruption["status"] == "True":
        return _lost(f"its pod was stopped ({disruption.get('reason')})")
    if cause == "Evicted" and re.search("exceed.*limit", detail):
        message = f"The run wrote too much. Write less, or ask the organiser to raise pod.scratchSize.\n{detail}"
        return Observation(Stage.BROKEN, Reason.OUT_OF_DISK, message, name)
    if cause == "DeadlineExceeded":
        message = "The pod outlived all its time limits. Make the run shorter, or ask the organiser to raise them."
        return Observation(Stage.BROKEN, Reason.TIME_LIMIT_EXCEEDED, message, name)
    if cause or "Unknown" in exits.get(main, {}).get("reason", ""):
        return _lost(f"its node dropped the pod ({cause or 'restart'})")
    if problem := _container_problem(status, now, start_timeout):
        return problem
    if main in exits:
        # Wait briefly for the other containers, which may turn out to have been killed for memory.
        ended = datetime.fromisoformat(exits[main].get("finishedAt") or now.isoformat())
        settled = len(exits) == len(states) or exits[main]["exitCode"] != 0 or now >= ended + _OTHER_CONTAINERS_TIMEOUT
        images = {each["name"]: each["imageID"] for each in status["containerStatuses"] if each.get("imageID")}
        return Observation(Stage.ENDED if settled else Stage.RUNNING, pod=name, exits=exits, images=images)
    if status.get("phase") == "Failed":
        return _lost("its pod failed before it ran")
    if states and not any("waiting" in state for state in states.values()):
        return Observation(Stage.RUNNING, pod=name, exits=exits)
    if (scheduled := _condition(pod, "PodScheduled")) and scheduled["status"] == "False":
        # Leave out an unbound claim at first: every new claim is unbound for a moment.
        why = scheduled.get("message", "")
        return _starting(Reason.UNSCHEDULABLE, why if warning or "PersistentVolumeClaim" not in why else None)
    return _starting(Reason.STARTING, warning)


def _container_problem(status: Json, now: datetime, start_timeout: int) -> Observation | None:
    for container in status.get("containerStatuses", []):
        waiting, ended = container["state"].get("waiting", {}), container["state"].get("terminated", {})
        name, cause, detail = container["name"], waiting.get("reason", ""), waiting.get("message", "")
        if cause in _PULL_ERRORS:
            started = datetime.fromisoformat(status.get("startTime") or now.isoformat())
            may_recover = now < started + min(PULL_PATIENCE, timedelta(seconds=start_timeout))
            return Observation(
                Stage.STARTING if may_recover and not _PERMANENT_PULL_ERROR.search(cause + detail) else Stage.BROKEN,
                Reason.IMAGE_UNAVAILABLE,
                f"The image {container['image']} cannot be pulled. "
                f"The organiser should check its name and pod.imagePullSecrets.\n{detail}".strip(),
            )
        if 'subPath directory for volumeMount "claim-' in detail:
            message = "The path of a claim source does not exist on its claim. The organiser should check it."
            return Observation(Stage.BROKEN, Reason.DATA_MISSING, message)
        if 'subPath directory for volumeMount "lender"' in detail:
            message = "The Competition that fromCompetition names does not have that upload. Check its digest."
            return Observation(Stage.BROKEN, Reason.UPLOAD_NOT_FOUND, message)
        if 'subPath directory for volumeMount "store"' in detail:
            # Try again: the kubelet says the same when two pods make one folder at once.
            return Observation(Stage.LOST, Reason.VOLUME_FULL, "no folder could be made on the Competition's volume")
        if cause in ("CreateContainerConfigError", "CreateContainerError", "RunContainerError"):
            return _starting(Reason.STARTING, f"container {name}: {detail}")
        if ended.get("reason") in ("StartError", "ContainerCannotRun"):
            return Observation(
                Stage.BROKEN,
                Reason.START_FAILED,
                f"The {name} container cannot start. The organiser should check that its image has sh, "
                f"and that its memory limit is not too low.\n{ended.get('message', '')}",
            )
    return None


def _starting(reason: Reason, obstacle: str | None) -> Observation:
    if not obstacle:
        return Observation(Stage.STARTING, Reason.STARTING, POD_STARTING)
    return Observation(Stage.STARTING, reason, f"Its pod is held up: {' '.join(obstacle.split())[:600].rstrip('.')}.")


def _lost(how: str) -> Observation:
    return Observation(Stage.LOST, Reason.DISRUPTED, how)


def _condition(subject: Json, kind: str) -> Json | None:
    conditions = subject.get("status", {}).get("conditions", [])
    return next((condition for condition in conditions if condition["type"] == kind), None)


Sight = Observation  # its released name
