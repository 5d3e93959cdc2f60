"""Decides which standby pods a Phase keeps, which run may have one, and when they give way."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.api.revision import Revision, RunSpec
from podium.api.submission import Run, Submission
from podium.contract.standby import NOT_USED
from podium.rules import schedule
from podium.rules.observe import Observation, Stage, Workload

# The scheduler's and the API server's words for what fewer pods could mend.
_SHORT_IN_CLUSTER = re.compile("Insufficient|Too many pods|max volume count|anti-affinity")
_SHORT_IN_NAMESPACE = re.compile("exceeded quota|pod affinity rules")
_ALWAYS_PULLED = re.compile(r"(.*/)?[^/:@]+(:latest)?")


class Shape(NamedTuple):
    """Tells apart the pods that one revision's runs can have. Those of one shape differ only in their Submission."""

    revision: str
    phase: str
    parts: tuple[str, ...]  # its containers and its sources
    start_timeout: int

    @classmethod
    def of(cls, revision: Revision, spec: RunSpec) -> "Shape":
        return cls(revision.name, spec.phase, (*spec.containers(), *spec.sources()), spec.pod.start_timeout)


def is_wanted(phase: Phase, now: datetime) -> bool:
    return bool(phase.spec.standby) and phase.spec.accepts_submissions and not schedule.refusal(phase, now)


def pod_specs(revision: Revision) -> dict[Shape, RunSpec]:
    """Returns the pods of a Submission that can be started early, the first to be needed first."""
    return {Shape.of(revision, spec): spec for spec in _all_pods(revision) if not obstacle(spec)}


def obstacle(spec: RunSpec) -> str | None:
    """Says why this pod cannot be started early: it could then give another result than a new one."""
    for slot, source in spec.sources().items():
        if source.config_map or source.secret:
            return f"a started pod sees a change to its {slot} ConfigMap or Secret late. Use files, a url or an upload"
        if source.claim and source.claim.path and not spec.scoring:  # only a mount of the whole claim would show that
            return f"a pod that only predicts cannot see its {slot} folder being replaced. Use a claim with no path"
    for role, container in spec.containers().items():
        if any(variable.value_from for variable in container.env):
            return f"a started pod never sees a change to a valueFrom of {role}. Give the value itself"
        if _ALWAYS_PULLED.fullmatch(container.image or ""):
            return f"a started pod misses a new {container.image}. Give the image a tag other than latest"
    if any(label.startswith("kueue.x-k8s.io/") for label in spec.pod.labels):
        return "an idle pod would hold quota in Kueue's queue. Remove standby, or that label"
    return None


def warning(phase: Phase, competition: Competition, revision: Revision) -> str | None:
    """Says why the specs keep the Phase from having all the standby pods that it asks for."""
    if not phase.spec.standby:
        return None
    if not phase.spec.accepts_submissions:
        return "This Phase takes no Submissions, so it has no standby pods. Set standby on its parent."
    for spec in _all_pods(revision):
        if why := obstacle(spec):
            return f"Phase {spec.phase} lacks a standby pod, because {why}."
    wanted, slots = phase.spec.standby * len(_all_pods(revision)), competition.spec.max_concurrent_runs
    if wanted > slots:
        return f"Standby pods use free slots. It asks for {wanted}, and the Competition's maxConcurrentRuns is {slots}."
    return None


def shape_for(submission: Submission, revision: Revision, run: Run) -> Shape | None:
    """Returns the shape of standby pod that could do the run's next Job, or None if that needs a pod of its own."""
    status = submission.status
    spec = revision.pod_spec(status, run.phase)
    has_own_environment = status.image or (status.packages and spec.submission_requirements)
    # A rescore mounts those sources too, to check that its predictions are still valid.
    checks_sources = run.predictions and not run.prediction_pod and revision.run(run.phase).mutable_prediction_sources()
    if run.last_loss or run.restarts or checks_sources or (has_own_environment and spec.untrusted_containers()):
        return None
    return Shape.of(revision, spec)


def arrange(
    wanted: Mapping[Shape, int], idle: Sequence[Shape], delayed: Mapping[Shape, int], room: int
) -> tuple[list[bool], list[Shape]]:
    """Returns whether to keep each idle pod, and which to start, so that there are at most `room`.

    The earlier of `idle` are kept first. `delayed` counts those that are missing, and are not to be started yet.
    """
    missing, kept = Counter(wanted), []
    for shape in idle:
        kept.append(keeps := missing[shape] > 0 and room > 0)
        missing[shape] -= keeps
        room -= keeps
    # Give each shape its first pod before any gets a second.
    numbered = [
        (number, shape)
        for shape, count in wanted.items()
        for number in range(count - missing[shape] + delayed.get(shape, 0), count)
    ]
    return kept, [shape for _, shape in sorted(numbered, key=lambda pair: pair[0])][: max(room, 0)]


def failure_of(observation: Observation, problem: str) -> str:
    """Says why a pod never became ready. `problem` is what is known from the connection to it."""
    if observation.stage is Stage.BROKEN:
        return observation.message.partition("\n")[0]
    cause = observation.message if observation.stage is Stage.LOST else problem
    cause = cause.removeprefix(f"{NOT_USED}: ").rstrip(".")
    return f"{cause[:1].upper()}{cause[1:]}."


def shortage(workload: Workload) -> Literal["Cluster", "Namespace"] | None:
    """Says where standby pods may hold what this Job's pod waits for."""
    conditions = (each for pod in workload.pods for each in pod.get("status", {}).get("conditions", []))
    words = [each.get("message", "") for each in conditions if each["type"] == "PodScheduled"]
    text = " ".join(words) if workload.pods else workload.warning or ""
    return "Cluster" if _SHORT_IN_CLUSTER.search(text) else "Namespace" if _SHORT_IN_NAMESPACE.search(text) else None


def _all_pods(revision: Revision) -> list[RunSpec]:
    def pods_of(run: RunSpec) -> list[RunSpec]:
        if run.predicts_apart:
            return [run.prediction_only(), run.scoring_only()]
        return [run if run.untrusted_containers() else run.in_scoring_pod()]

    return [spec for run in revision.runs for spec in pods_of(run)]
