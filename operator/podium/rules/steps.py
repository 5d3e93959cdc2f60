"""Lists a Submission's steps, and holds what differs between their kinds.

A step is one Job. All steps share the same slots, attempts and time-outs, so `lifecycle` and the operator treat them
alike. A status stores a step as a `Run`: each preparation in a field of its own, and each evaluation in `status.runs`.
With separate pods, one entry there records first the prediction's Job and then scoring's.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import ClassVar

from podium.api.competition import StagedSource
from podium.api.programs import PodOptions
from podium.api.revision import Revision
from podium.api.submission import Received, ResolvedImage, Run, State, SubmissionStatus
from podium.contract import images, pod, staging, volume
from podium.contract.images import ImageName
from podium.contract.reasons import PARTICIPANTS_OWN, Reason
from podium.contract.steps import StepKind
from podium.rules import runs
from podium.rules.observe import POD_RUNNING, POD_STARTING, Observation, Stage
from podium.rules.verdict import image_verdict, staging_verdict


@dataclass(frozen=True)
class Step(ABC):
    """One Job's worth of a Submission's work, with the `Run` that records it."""

    run: Run

    kind: ClassVar[StepKind]
    reporting_container: ClassVar[str]  # its termination message is the step's result

    @property
    @abstractmethod
    def name(self) -> str:
        """Tells the step from the Submission's others. It is part of the Job's name."""

    @property
    def starts_at_once(self) -> bool:
        """Tells whether it gets its Job without waiting for a slot."""
        return False

    @abstractmethod
    def pod_options(self, status: SubmissionStatus, revision: Revision) -> PodOptions:
        """Returns the options of the step's pod."""

    @abstractmethod
    def store(self, status: SubmissionStatus, run: Run) -> SubmissionStatus:
        """Returns the status with `run` as this step's record."""

    @abstractmethod
    def follow(
        self, status: SubmissionStatus, revision: Revision, observation: Observation, max_attempts: int, now: datetime
    ) -> SubmissionStatus:
        """Returns the status, updated with what has become of the step's Job."""

    def prepare(self, status: SubmissionStatus, revision: Revision, staged: Sequence[StagedSource]) -> Run:
        """Returns the record, with anything that must be noted before the Job starts."""
        return self.run

    def progress(self) -> tuple[str, str] | None:
        """Returns the Submission's reason and message while this step goes well, if they differ from the step's."""
        return None


@dataclass(frozen=True)
class _Outcome:
    """How a preparation's pod ended: with Ready and the fields of the status that it gives, or with a failure."""

    reason: str
    message: str
    fields: dict[str, object] | None = None


class Preparation(Step):
    """A step that the evaluations wait for. If it fails, so does the Submission."""

    field: ClassVar[str]  # of the status
    going_well: ClassVar[tuple[Reason, str]]
    retried: ClassVar[Reason | None] = None  # a failure that counts as a lost attempt
    free_failure: ClassVar[Reason | None] = None  # takes the place of any reason that could cost quota

    @property
    def name(self) -> str:
        return f"/{self.field}"  # no Phase can have this name

    def pod_options(self, status: SubmissionStatus, revision: Revision) -> PodOptions:
        return revision.pod

    def store(self, status: SubmissionStatus, run: Run) -> SubmissionStatus:
        return status.model_copy(update={self.field: run})

    def follow(
        self, status: SubmissionStatus, revision: Revision, observation: Observation, max_attempts: int, now: datetime
    ) -> SubmissionStatus:
        outcome = self.outcome(observation) if observation.stage is Stage.ENDED else None
        if outcome and self.retried and outcome.reason == self.retried:
            observation, outcome = (
                replace(observation, stage=Stage.LOST, reason=self.retried, message=outcome.message),
                None,
            )
        run = runs.follow(self.run, observation, max_attempts, now)
        if outcome:
            state = State.SUCCEEDED if outcome.reason == Reason.READY else State.FAILED
            run = runs.ended(run, state, outcome.reason, outcome.message, now)
            status = status.model_copy(update=outcome.fields)
        if self.free_failure and run.reason in PARTICIPANTS_OWN:
            run = run.model_copy(update={"reason": self.free_failure})
        return self.store(status, run)

    @abstractmethod
    def outcome(self, observation: Observation) -> _Outcome:
        """Reads the result of a pod that has ended."""

    def progress(self) -> tuple[str, str] | None:
        if self.run.message not in (POD_RUNNING, POD_STARTING):
            return None
        reason, message = self.going_well
        return reason, f"{message} Before this attempt, {self.run.last_loss}." if self.run.last_loss else message


class DownloadStep(Preparation):
    """Fetches a `url` source to the volume."""

    kind = StepKind.DOWNLOAD
    reporting_container = staging.CONTAINER
    field = "download"
    going_well = Reason.DOWNLOADING, "Fetching the submission."

    def outcome(self, observation: Observation) -> _Outcome:
        result = staging_verdict(observation)
        if result.reason:
            return _Outcome(result.reason, result.message)
        received = Received(sha256=result.sha256, filename=result.filename)
        return _Outcome(Reason.READY, f"Fetched {result.size:,} bytes.", {"source": received})


class UnpackStep(Preparation):
    """Unpacks an `upload` that was too large to unpack as it arrived."""

    kind = StepKind.UNPACK
    reporting_container = staging.CONTAINER
    field = "unpack"
    going_well = Reason.UNPACKING, "Unpacking the submission."

    def outcome(self, observation: Observation) -> _Outcome:
        result = staging_verdict(observation)
        if result.reason:
            return _Outcome(result.reason, result.message)
        return _Outcome(Reason.READY, f"Unpacked {result.unpacked_size:,} bytes.")


class ResolveStep(Preparation):
    """Looks up an `image` source in its registry."""

    kind = StepKind.RESOLVE
    reporting_container = images.CONTAINER
    field = "resolve"
    going_well = Reason.RESOLVING_IMAGE, "Looking up the image."
    retried = free_failure = Reason.REGISTRY_UNAVAILABLE

    @property
    def starts_at_once(self) -> bool:
        return True  # in a queue, its tag could be moved after the deadline

    def pod_options(self, status: SubmissionStatus, revision: Revision) -> PodOptions:
        return revision.images.pod if revision.images else revision.pod

    def outcome(self, observation: Observation) -> _Outcome:
        result = image_verdict(observation)
        if result.reason:
            return _Outcome(result.reason, result.message)
        name = ImageName.parse(result.reference)
        image = ResolvedImage(
            repository=name.repository,
            digest=name.digest,
            index_digest=result.index_digest or None,
            architecture=result.architecture,
            size=result.size,
            command=result.start.command,
            user=result.start.user or None,
            env=result.start.env or None,
        )
        return _Outcome(Reason.READY, f"It is {name.digest}.", {"image": image})


class InstallStep(Preparation):
    """Installs the submission's requirements.txt on the volume, unless an equal one is there."""

    kind = StepKind.INSTALL
    reporting_container = pod.REFEREE
    field = "install"
    going_well = Reason.INSTALLING, "Installing the submission's requirements, if it has any."
    retried = Reason.VOLUME_NOT_WRITABLE  # a retry has an init container, which makes the folder
    free_failure = Reason.REQUIREMENTS_FAILED

    def outcome(self, observation: Observation) -> _Outcome:
        result = staging_verdict(observation, pod.REFEREE)
        if result.reason:
            message = "the volume's packages folder could not be written" if result.reason == self.retried else ""
            return _Outcome(result.reason, message or result.message)
        return _Outcome(
            Reason.READY, result.message, {"packages": volume.packages(result.sha256) if result.sha256 else None}
        )


class EvaluationStep(Step):
    """Predicts and scores for one Phase: in one pod, or first in one and then in another."""

    kind = StepKind.EVALUATE
    reporting_container = pod.REFEREE

    @property
    def name(self) -> str:
        return f"{self.run.phase}/score" if self.run.prediction_pod else self.run.phase

    @property
    def starts_at_once(self) -> bool:
        """Scoring takes over the slot of the pod that has just predicted."""
        return self.run.prediction_pod is not None and self.run.prediction_pod.attempt == self.run.attempt

    def pod_options(self, status: SubmissionStatus, revision: Revision) -> PodOptions:
        return revision.pod_spec(status, self.run.phase).pod

    def store(self, status: SubmissionStatus, run: Run) -> SubmissionStatus:
        return status.model_copy(update={"runs": [run if old.phase == run.phase else old for old in status.runs]})

    def follow(
        self, status: SubmissionStatus, revision: Revision, observation: Observation, max_attempts: int, now: datetime
    ) -> SubmissionStatus:
        spec, folder = revision.whole_spec(status, self.run.phase), status.results_folder or ""
        in_pod = revision.pod_spec(status, self.run.phase)
        return self.store(
            status, runs.follow_evaluation(self.run, observation, spec, folder, max_attempts, now, in_pod)
        )

    def prepare(self, status: SubmissionStatus, revision: Revision, staged: Sequence[StagedSource]) -> Run:
        if self.run.prediction_pod:
            return self.run
        digests = {source.key: source.sha256 for source in staged}
        run = runs.with_staged_digests(self.run, revision.whole_spec(status, self.run.phase), digests)
        return run if revision.pod_spec(status, run.phase).scoring else run.model_copy(update={"step": "Predict"})


def all_steps(status: SubmissionStatus) -> list[Step]:
    """Returns the steps that the status records, in the order that they run."""
    return [_step(status, run) for run in status.all_runs]


def current_steps(status: SubmissionStatus) -> list[Step]:
    """Returns the steps whose turn it is: each preparation until it has succeeded, and then the evaluations."""
    return [_step(status, run) for run in status.work]


def _step(status: SubmissionStatus, run: Run) -> Step:
    for preparation in (DownloadStep, UnpackStep, ResolveStep, InstallStep):
        if run is getattr(status, preparation.field):
            return preparation(run)
    return EvaluationStep(run)
