"""Lists a Submission's steps, and holds what differs between their kinds.

A step is one Job. All steps share the same slots, attempts and time-outs, so `lifecycle` and the operator treat them
alike. A status stores a step as a `Run`: the download in `status.download`, and each evaluation in `status.runs`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from podium.api.competition import StagedSource
from podium.api.programs import PodOptions
from podium.api.revision import Revision
from podium.api.submission import Received, Run, State, SubmissionStatus
from podium.contract import pod, staging
from podium.contract.reasons import Reason
from podium.contract.steps import StepKind
from podium.rules import runs
from podium.rules.observe import POD_RUNNING, POD_STARTING, Observation, Stage
from podium.rules.verdict import staging_verdict


@dataclass(frozen=True)
class Step(ABC):
    """One Job's worth of a Submission's work, with the `Run` that records it."""

    run: Run

    kind: ClassVar[StepKind]
    reporting_container: ClassVar[str]  # its termination message is the step's result
    failure_is_final: ClassVar[bool]  # whether the Submission cannot go on without this step

    @property
    @abstractmethod
    def name(self) -> str:
        """Tells the step from the Submission's others. It is part of the Job's name."""

    @abstractmethod
    def pod_options(self, revision: Revision) -> PodOptions:
        """Returns the options of the step's pod."""

    @abstractmethod
    def store(self, status: SubmissionStatus, run: Run) -> SubmissionStatus:
        """Returns the status with `run` as this step's record."""

    @abstractmethod
    def follow(
        self, status: SubmissionStatus, revision: Revision, observation: Observation, max_attempts: int, now: datetime
    ) -> SubmissionStatus:
        """Returns the status, updated with what has become of the step's Job."""

    def prepare(self, revision: Revision, staged: Sequence[StagedSource]) -> Run:
        """Returns the record, with anything that must be noted before the Job starts."""
        return self.run

    def progress(self) -> tuple[str, str] | None:
        """Returns the Submission's reason and message while this step goes well, if they differ from the step's."""
        return None


class DownloadStep(Step):
    """Fetches a `url` source to the volume. The evaluations wait for it."""

    kind = StepKind.DOWNLOAD
    reporting_container = staging.CONTAINER
    failure_is_final = True

    @property
    def name(self) -> str:
        return "/download"  # no Phase can have this name

    def pod_options(self, revision: Revision) -> PodOptions:
        return revision.pod

    def store(self, status: SubmissionStatus, run: Run) -> SubmissionStatus:
        return status.model_copy(update={"download": run})

    def follow(
        self, status: SubmissionStatus, revision: Revision, observation: Observation, max_attempts: int, now: datetime
    ) -> SubmissionStatus:
        run = runs.follow(self.run, observation, max_attempts, now)
        if observation.stage is not Stage.ENDED:
            return self.store(status, run)
        result = staging_verdict(observation)
        if result.reason:
            return self.store(status, runs.ended(run, State.FAILED, result.reason, result.message, now))
        status = status.model_copy(update={"source": Received(sha256=result.sha256, filename=result.filename)})
        return self.store(
            status, runs.ended(run, State.SUCCEEDED, Reason.READY, f"Fetched {result.size:,} bytes.", now)
        )

    def progress(self) -> tuple[str, str] | None:
        going_well = self.run.message in (POD_RUNNING, POD_STARTING)
        return (Reason.DOWNLOADING, "Fetching the submission.") if going_well else None


class EvaluationStep(Step):
    """Predicts and scores for one Phase, in one pod."""

    kind = StepKind.EVALUATE
    reporting_container = pod.REFEREE
    failure_is_final = False  # a parent may score without one of its children

    @property
    def name(self) -> str:
        return self.run.phase

    def pod_options(self, revision: Revision) -> PodOptions:
        return revision.run(self.run.phase).pod

    def store(self, status: SubmissionStatus, run: Run) -> SubmissionStatus:
        return status.model_copy(update={"runs": [run if old.phase == run.phase else old for old in status.runs]})

    def follow(
        self, status: SubmissionStatus, revision: Revision, observation: Observation, max_attempts: int, now: datetime
    ) -> SubmissionStatus:
        spec, folder = revision.run(self.run.phase), status.results_folder or ""
        return self.store(status, runs.follow_evaluation(self.run, observation, spec, folder, max_attempts, now))

    def prepare(self, revision: Revision, staged: Sequence[StagedSource]) -> Run:
        digests = {source.key: source.sha256 for source in staged}
        return runs.with_staged_digests(self.run, revision.run(self.run.phase), digests)


def all_steps(status: SubmissionStatus) -> list[Step]:
    """Returns the steps that the status records, in the order that they run."""
    return [_step(status, run) for run in status.all_runs]


def current_steps(status: SubmissionStatus) -> list[Step]:
    """Returns the steps whose turn it is: the download until it has succeeded, and then the evaluations."""
    return [_step(status, run) for run in status.work]


def _step(status: SubmissionStatus, run: Run) -> Step:
    return DownloadStep(run) if run is status.download else EvaluationStep(run)
