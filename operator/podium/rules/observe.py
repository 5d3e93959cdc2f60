"""Reads the state of one attempt from its Job and pod.

The result comes from the pod, since the Job's own status arrives later and says less.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Self

from podium.contract import standby
from podium.contract.objects import Json
from podium.contract.reasons import Reason
from podium.contract.report import Report
from podium.rules import image_pulls, submitted_image
from podium.rules.image_pulls import Pulls
from podium.rules.kueue import Hold

POD_STARTING = "Its pod is starting."
POD_RUNNING = "Running."
JOB_SUSPENDED = "Its Job is suspended, and waits for the cluster's own queue."

PULL_PATIENCE = timedelta(seconds=60)  # how long a failing pull, or a missing ConfigMap, Secret or claim, is waited for
_OTHER_CONTAINERS_TIMEOUT = timedelta(seconds=10)
_MISSING_OBJECT = re.compile(r'(configmap|secret|persistentvolumeclaim) "[^"]+"(?= not found)')
_NODE_LOSSES = ("DeletionByTaintManager", "DeletionByPodGC")  # the node stopped answering, or was removed
_JOB_TRACKING = "batch.kubernetes.io/job-tracking"  # a pod's finalizer, until its Job has counted it


@dataclass(frozen=True)
class Workload:
    """A Job with its pods or, while it does not exist, what is known of its creation."""

    job: Json | None = None
    pods: list[Json] = field(default_factory=list)
    unborn: bool = False  # the released name of `pending_creation`
    invalid: str | None = None  # why the API server will never take the Job
    warning: str | None = None  # the last refusal, or Warning Event, that holds it up
    pulls: Pulls = field(default_factory=Pulls)
    hold: Hold | None = None  # what Kueue says of a suspended Job
    never_seen: bool = False  # it is missing, and this process neither created it nor saw it
    message: str | None = None  # a standby pod's termination message, as its referee sent it ahead of the kubelet

    @classmethod
    def pending(cls, invalid: str | None = None, warning: str | None = None) -> Self:
        """Returns the workload of a Job that is still to be created."""
        return cls(unborn=True, invalid=invalid, warning=warning)

    @property
    def pending_creation(self) -> bool:
        """Whether this process has recorded the Job and has yet to create it. Any other missing Job is lost."""
        return self.unborn

    @property
    def is_suspended(self) -> bool:
        """Whether a queue holds the Job, or the Job controller has yet to resume it."""
        job = self.job
        return job is not None and bool(job["spec"].get("suspend") or _condition(job, "Suspended", "True"))


class Stage(Enum):
    """How far an attempt has got."""

    SUSPENDED = auto()
    STARTING = auto()
    RUNNING = auto()
    ENDED = auto()  # the container that reports has ended
    BROKEN = auto()  # it cannot go on, and trying again would not help
    LOST = auto()  # the cluster removed it, so it is tried again


_IMAGE_STAGES = {Reason.PULLING_IMAGE: Stage.STARTING, Reason.REGISTRY_UNAVAILABLE: Stage.LOST}


@dataclass(frozen=True)
class Observation:
    """The state of one attempt, with the reason and message that its status should show."""

    stage: Stage
    reason: Reason = Reason.RUNNING
    message: str = POD_RUNNING
    pod: str | None = None
    exits: dict[str, Json] = field(default_factory=dict)  # by container
    images: dict[str, str] = field(default_factory=dict)
    resumed: datetime | None = None  # when a queue last let the Job go
    never_seen: bool = False  # its Job is missing, and may never have been created
    not_used: bool = False  # it is a standby pod, and it started no program


def observe(
    workload: Workload, main: str, known_pod: str | None, since: datetime, start_timeout: int, now: datetime
) -> Observation:
    """Returns the attempt's state, and fails one that has taken too long to start, counted from `since`.

    If a queue has resumed the Job since then, the time counts from that moment.
    `main` names the container that reports. `known_pod` is the pod that the status already records, if any.
    """
    observation = _observe_job(workload, main, known_pod, now)
    if observation.stage is not Stage.SUSPENDED and workload.job and (resumed := _resumed(workload.job)):
        observation, since = replace(observation, resumed=min(resumed, now)), max(since, resumed)
    missing = _MISSING_OBJECT.search(observation.message) if observation.stage is Stage.STARTING else None
    if missing and now >= since + min(PULL_PATIENCE, timedelta(seconds=start_timeout)):
        return Observation(
            Stage.BROKEN, Reason.DATA_MISSING, f"The Phase needs a {missing[0]}. The organiser should add it."
        )
    if observation.stage is Stage.STARTING and now >= since + timedelta(seconds=start_timeout):
        is_plain = observation.reason in (Reason.STARTING, Reason.PULLING_IMAGE)
        reason = Reason.START_FAILED if is_plain else observation.reason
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


def _observe_job(workload: Workload, main: str, known_pod: str | None, now: datetime) -> Observation:
    job = workload.job
    if workload.invalid:
        message = f"Kubernetes refused its Job. The organiser should correct the Phase: {workload.invalid}"
        return Observation(Stage.BROKEN, Reason.INVALID_SPEC, message)
    if unused := _unused_standby(workload, main):
        return replace(_lost(unused), not_used=True)
    if job is None and workload.pending_creation:
        return _starting(Reason.POD_REFUSED, workload.warning)
    if job is None or job["metadata"].get("deletionTimestamp"):
        return replace(_lost("its Job was deleted"), never_seen=workload.never_seen)
    pods = sorted(workload.pods, key=lambda pod: pod["metadata"]["creationTimestamp"])
    # Never read a pod that is being deleted: its referee reports on half-done work.
    live_pods = [pod for pod in pods if not pod["metadata"].get("deletionTimestamp")]
    # Suspending a Job deletes its pod, and resuming it makes another. The operator may have seen neither.
    was_suspended = _was_suspended(job)
    pod = next((pod for pod in live_pods if was_suspended or known_pod in (None, pod["metadata"]["name"])), None)
    # A Job whose pod ended just as it was suspended is never resumed.
    has_ended = _has_counted_a_pod(job) or (pod is not None and is_over(pod))
    if workload.is_suspended and not has_ended:
        hold = workload.hold or Hold(JOB_SUSPENDED)
        if hold.is_final:
            return Observation(Stage.BROKEN, Reason.DISRUPTED, hold.message)
        return Observation(Stage.SUSPENDED, Reason.SUSPENDED, hold.message)
    if pod:
        return _observe_pod(pod, main, workload, now)
    # The Job controller takes its finalizer off the pods that it deletes itself, and does not count them.
    tracked = [pod for pod in pods if _JOB_TRACKING in pod["metadata"].get("finalizers", ())]
    if has_ended or tracked or (not was_suspended and (known_pod or pods)):
        return _lost((pods and _disruption(pods[-1])) or "its pod was evicted or deleted")
    return _starting(Reason.POD_REFUSED, workload.warning)


def _unused_standby(workload: Workload, main: str) -> str | None:
    """Returns the referee's last word, if that is that it started no program."""
    containers = (each for pod in workload.pods for each in pod.get("status", {}).get("containerStatuses", []))
    messages = [each["state"].get("terminated", {}).get("message") for each in containers if each["name"] == main]
    return next((each for each in (workload.message, *messages) if each and each.startswith(standby.NOT_USED)), None)


def _is_complete(message: str | None) -> bool:
    """Whether a report can stand alone. That of a failure needs the containers' exits, which can overrule it."""
    report = Report.loads(message) if message else None
    return report is not None and (report.succeeded or report.predicted)


def _was_suspended(job: Json) -> bool:
    """Whether the Job may ever have been suspended. A short suspension leaves no condition, but changes the spec."""
    return _condition(job, "Suspended", "True", "False") is not None or job["metadata"].get("generation", 1) > 1


def _resumed(job: Json) -> datetime | None:
    condition = _condition(job, "Suspended", "False")
    time = condition and condition.get("lastTransitionTime")
    return datetime.fromisoformat(time) if time else None


def _has_counted_a_pod(job: Json) -> bool:
    """Whether the Job knows of a pod that succeeded or failed. It then makes no other."""
    status = job.get("status", {})
    counts = (status, status.get("uncountedTerminatedPods", {}))
    return any(count.get("failed") or count.get("succeeded") for count in counts)


def _observe_pod(pod: Json, main: str, workload: Workload, now: datetime) -> Observation:
    name, status, warning = pod["metadata"]["name"], pod.get("status", {}), workload.warning
    states = {container["name"]: container["state"] for container in status.get("containerStatuses", [])}
    exits = {container: state["terminated"] for container, state in states.items() if "terminated" in state}
    cause, detail = status.get("reason"), status.get("message", "")
    # Check for a disruption first: an evicted referee can still exit 0 with a report.
    if disruption := _disruption(pod):
        return _lost(disruption)
    if cause == "Evicted" and re.search("exceed.*limit", detail):
        message = f"The run wrote too much. Write less, or ask the organiser to raise pod.scratchSize.\n{detail}"
        return Observation(Stage.BROKEN, Reason.OUT_OF_DISK, message, name)
    if cause == "DeadlineExceeded":
        message = "The pod outlived all its time limits. Make the run shorter, or ask the organiser to raise them."
        return Observation(Stage.BROKEN, Reason.TIME_LIMIT_EXCEEDED, message, name)
    if cause or "Unknown" in exits.get(main, {}).get("reason", ""):
        return _lost(f"its node dropped the pod ({cause or 'restart'})")
    if own := submitted_image.progress(pod, workload.pulls.keep_failing(PULL_PATIENCE, now)):
        return Observation(_IMAGE_STAGES.get(own[0], Stage.BROKEN), *own)
    if problem := _container_problem(status, workload.pulls, now) or _failed_preparation(status):
        return problem
    if is_complete := _is_complete(workload.message):
        exits.setdefault(main, {"exitCode": 0, "message": workload.message})
    if main in exits:
        # Wait briefly for the other containers, which may turn out to have been killed for memory.
        ended = datetime.fromisoformat(exits[main].get("finishedAt") or now.isoformat())
        settled = len(exits) == len(states) or exits[main]["exitCode"] != 0 or now >= ended + _OTHER_CONTAINERS_TIMEOUT
        settled = settled or is_complete
        images = {each["name"]: each["imageID"] for each in status["containerStatuses"] if each.get("imageID")}
        return Observation(Stage.ENDED if settled else Stage.RUNNING, pod=name, exits=exits, images=images)
    if status.get("phase") == "Failed":
        return _lost("its pod failed before it ran")
    if states and not any("waiting" in state for state in states.values()):
        return Observation(Stage.RUNNING, pod=name, exits=exits)
    if scheduled := _condition(pod, "PodScheduled", "False"):
        # Leave out an unbound claim at first: every new claim is unbound for a moment.
        why = scheduled.get("message", "")
        return _starting(Reason.UNSCHEDULABLE, why if warning or "PersistentVolumeClaim" not in why else None)
    return _starting(Reason.STARTING, warning)


def _container_problem(status: Json, pulls: Pulls, now: datetime) -> Observation | None:
    for container in (*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])):
        waiting, ended = container["state"].get("waiting", {}), container["state"].get("terminated", {})
        name, cause, detail = container["name"], waiting.get("reason", ""), waiting.get("message", "")
        if cause in image_pulls.ERRORS:
            return _image_problem(container["image"], cause, detail, pulls, now)
        if 'subPath directory for volumeMount "claim-' in detail:
            message = "The path of a claim source does not exist on its claim. The organiser should check it."
            return Observation(Stage.BROKEN, Reason.DATA_MISSING, message)
        if 'subPath directory for volumeMount "lender"' in detail:
            message = "The Competition that fromCompetition names does not have that upload. Check its digest."
            return Observation(Stage.BROKEN, Reason.UPLOAD_NOT_FOUND, message)
        if 'subPath directory for volumeMount "store"' in detail:
            # Try again: the kubelet says the same when two pods make one folder at once.
            # It does not say why, and the volume may be full or may refuse root.
            message = "no folder could be made on the Competition's volume"
            return Observation(Stage.LOST, Reason.VOLUME_NOT_WRITABLE, message)
        if cause in ("CreateContainerConfigError", "CreateContainerError", "RunContainerError"):
            return _starting(Reason.STARTING, f"container {name}: {detail}")
        if ended.get("reason") in image_pulls.START_ERRORS:
            return Observation(
                Stage.BROKEN,
                Reason.START_FAILED,
                f"The {name} container cannot start. The organiser should check that its image has sh, "
                f"and that its memory limit is not too low.\n{ended.get('message', '')}",
            )
    return None


def _image_problem(image: str, error: str, detail: str, pulls: Pulls, now: datetime) -> Observation:
    hopeless = image_pulls.is_permanent(error, detail) or pulls.keep_failing(PULL_PATIENCE, now)
    if pulls.going and not hopeless:
        message = f"The image {image} is being pulled again, after an error.\n{detail}".strip()
    else:
        message = image_pulls.explain(image, error, detail)
    return Observation(Stage.BROKEN if hopeless else Stage.STARTING, Reason.IMAGE_UNAVAILABLE, message)


def _failed_preparation(status: Json) -> Observation | None:
    """Reports an init container that failed. It may be Podium's own, or one that the cluster injects."""
    # A sidecar is listed among the init containers, and may be killed once the others have run.
    if any("waiting" not in container["state"] for container in status.get("containerStatuses", [])):
        return None
    for container in status.get("initContainerStatuses", []):
        name, ended = container["name"], container["state"].get("terminated", {})
        if "Unknown" in ended.get("reason", ""):
            return _lost("its node dropped the pod (restart)")
        if ended.get("exitCode") and status.get("phase") == "Failed":
            message = (
                f"Its init container {name} exited with code {ended['exitCode']} ({ended.get('reason')}). "
                f"The organiser should read that container's log.\n{ended.get('message', '')}"
            )
            return Observation(Stage.BROKEN, Reason.START_FAILED, message.strip())
    return None


def _disruption(pod: Json) -> str | None:
    """Says how the cluster stopped the pod, if it did."""
    if not (disruption := _condition(pod, "DisruptionTarget", "True")):
        return None
    cause = disruption.get("reason")
    return f"{'its node was lost' if cause in _NODE_LOSSES else 'its pod was stopped'} ({cause})"


def _starting(reason: Reason, obstacle: str | None) -> Observation:
    if not obstacle:
        return Observation(Stage.STARTING, Reason.STARTING, POD_STARTING)
    return Observation(Stage.STARTING, reason, f"Its pod is held up: {' '.join(obstacle.split())[:600].rstrip('.')}.")


def _lost(how: str) -> Observation:
    return Observation(Stage.LOST, Reason.DISRUPTED, how)


def _condition(subject: Json, kind: str, *statuses: str) -> Json | None:
    conditions = subject.get("status", {}).get("conditions", [])
    return next((each for each in conditions if each["type"] == kind and each["status"] in statuses), None)


Sight = Observation  # its released name
