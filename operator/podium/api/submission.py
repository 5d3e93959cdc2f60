"""Defines the Submission kind."""

import re
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field

from podium.api.common import (
    Condition,
    Model,
    Name,
    Object,
    Passthrough,
    PrinterColumn,
    Time,
    digest,
    find_condition,
    rules,
)
from podium.api.sources import SubmissionSource
from podium.contract import labels, recreation, volume
from podium.contract.conditions import ConditionType

ParticipantName = Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f\x7f]+$")]


class State(StrEnum):
    """Lists the states of a Submission and of its runs."""

    PENDING = "Pending"
    QUEUED = "Queued"
    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    REJECTED = "Rejected"
    CANCELLED = "Cancelled"

    @property
    def final(self) -> bool:
        return self not in (State.PENDING, State.QUEUED, State.RUNNING)


def _immutable(*names: str) -> list[tuple[str, str]]:
    """Returns, for each field, a CEL rule that forbids setting, changing or removing it in an update."""
    unchanged = "has(self.{0}) ? has(oldSelf.{0}) && self.{0} == oldSelf.{0} : !has(oldSelf.{0})"
    return [(unchanged.format(name), f"{name} cannot change; make a new Submission") for name in names]


class Exclusion(Model):
    """Records why a Submission was taken off the leaderboard."""

    reason: Annotated[str, Field(min_length=1, max_length=1000)]
    """Why, for the record."""


class SubmissionSpec(Model):
    """Holds what was submitted, and later requests such as a cancel or a rescore."""

    model_config = rules(
        *_immutable("phase", "participant", "source", "test", "submittedAt", "migratedFrom", "baseline"),
        ("self.cancel || !oldSelf.cancel", "cancel cannot be taken back"),
        ("self.rescore >= oldSelf.rescore", "rescore can only be raised"),
        ("!(self.test && self.baseline)", "set test or baseline, not both"),
    )

    phase: Name
    """The Phase to submit to."""
    participant: ParticipantName
    """Who holds the quota and the leaderboard row. A team is one participant."""
    source: SubmissionSource
    """The results, the code or the image."""
    # Any value parses, so that a wrong one which is patched in later cannot take the Submission off its board.
    answers: Passthrough | None = None
    """By the name of each question in the Phase's `form`: text, true or false, or a list. They can be corrected."""
    test: bool = False
    """An organiser's trial, outside the schedule, the quota and the leaderboard."""
    baseline: bool = False
    """An organiser's reference result, outside the schedule and the quota. The leaderboard shows it with no rank."""
    submitted_at: Time | None = None
    """Set by the site or `podium submit` to the time of the last byte, and by a restore or a migration. Default: the
    time the object was created."""
    migrated_from: Name | None = None
    """Set by a migration, to the Submission that this one repeats. It is outside the schedule and the quota."""
    cancel: bool = False
    """Stops it for good, and keeps its logs. It has no effect once the Submission has ended."""
    rescore: Annotated[int, Field(ge=0)] = 0
    """Raise it to score again with the current specs."""
    chosen: bool = False
    """With `entry: Chosen`, the participant's newest chosen Submission stands. With `choose`, it is a final."""
    excluded: Exclusion | None = None
    """Takes it off the leaderboard, and keeps all else."""


class Predictions(Model):
    """Says where a run's predictions are stored, and what made them."""

    results: str
    """The run folder that holds them."""
    key: str
    """A digest of the specs that made them."""
    digests: dict[str, str] | None = None
    """The digests of the sources that made them."""


class PredictionPod(Model):
    """Records the pod that made a run's predictions, once it has ended and scoring has a pod of its own."""

    name: str
    """The pod."""
    results: str
    """The folder on the volume with its logs and the predictions."""
    attempt: int
    """The attempt that it was."""
    start_time: Time | None = None
    """When it got its slot."""
    compute_seconds: float
    """How long its programs ran."""
    has_predictions: bool
    """False if the submission turned out to be results, so that no program ran."""
    reason: str | None = None
    """How its programs failed, if `onIngestionFailure` scores in spite of that."""
    message: str | None = None
    """The message of that failure."""


class Run(Model):
    """Reports the progress and result of one run of a Phase's programs."""

    phase: str
    """The Phase whose programs it runs."""
    state: State = State.QUEUED
    """Queued for a slot, Pending while its pod starts, Running, and then Succeeded, Failed or Cancelled."""
    reason: str
    """Why, in one word."""
    message: str = ""
    """What to do about it. Lines after the first quote the program."""
    step: Literal["Predict", "Score"] | None = None
    """With separate pods: which of the two `job`, `pod` and `results` are about."""
    prediction_pod: PredictionPod | None = None
    """With separate pods: the first, once it has ended."""
    attempt: int = 1
    """Counts from 1. A run is tried again if the cluster lost it, for `topFolder: Auto`, or for stale predictions."""
    restarts: int | None = None
    """How often this attempt got a new Job before it ran, as when a standby pod could not take it."""
    last_loss: str | None = None
    """How the attempt before this one was lost."""
    first_failure: str | None = None
    """With `topFolder: Auto`: why the first try failed. This one treats the archive's top folder the other way."""
    lifted_folder: str | None = None
    """The archive's top folder, if its files became the root."""
    kept_folder: str | None = None
    """The archive's top folder, if `topFolder: Auto` left it in place."""
    job: str | None = None
    """This attempt's Job."""
    standby: bool | None = None
    """True if that Job was started early, as one of the Phase's `standby` pods."""
    pod: str | None = None
    """Its pod, once that runs."""
    results: str | None = None
    """The folder on the volume with its logs and outputs."""
    scores: dict[str, float] | None = None
    """The finite numbers in its scores file."""
    scores_truncated: bool | None = None
    """True if more scores are on the volume than fit here."""
    missing_scores: list[str] | None = None
    """With `scoresTruncated`: the leaderboard's columns that the scores file itself lacks."""
    media: dict[str, str] | None = None
    """The image, video and thumbnail that scoring made, as paths on the volume."""
    predictions: Predictions | None = None
    """Its stored predictions, which a rescore reuses while the specs that made them stay the same."""
    network_isolated: bool | None = None
    """Whether its network was closed when submitted code started. Unset if that was not checked."""
    images: dict[str, str] | None = None
    """The exact image of each container."""
    digests: dict[str, str] | None = None
    """What it read: a digest of each of its ingestion, scoring, input-data and reference-data sources."""
    revealed_score: bool | None = None
    """True if it failed after scoring had written a score, or live results."""
    invalid_file: bool | None = None
    """True if scoring wrote `invalid.txt`. The participant may read `message` in any Phase, and it costs no quota."""
    unused_files: list[str] | None = None
    """If it failed: what the submission holds and the Phase does not use, such as a Dockerfile."""
    start_time: Time | None = None
    """When this attempt got its slot."""
    end_time: Time | None = None
    """When it ended."""
    compute_seconds: float | None = None
    """How long its programs ran."""
    saved_bytes: int | None = None
    """The size of the logs, outputs and predictions that it saved."""

    @property
    def waits_for_slot(self) -> bool:
        return self.job is None and not self.state.final

    @property
    def holds_slot(self) -> bool:
        return self.job is not None and not self.state.final

    def folder_of(self, path: str) -> str | None:
        """Returns the folder on the volume that has this file of the run, since a run may have had two pods."""
        return self.prediction_pod.results if self.prediction_pod and volume.is_from_prediction(path) else self.results


class Received(Model):
    """Identifies the file that was uploaded or fetched for a Submission."""

    sha256: str
    """The digest of the submitted file."""
    filename: str | None = None
    """Its name."""


class ResolvedImage(Model):
    """Identifies the image that a Submission's name stood for when it was submitted."""

    repository: str
    """Its name, with no tag."""
    digest: str
    """The digest of its manifest for the cluster's platform. Every run, retry, rescore and migration uses it."""
    index_digest: str | None = None
    """The digest of the multi-platform index that listed that manifest, if there was one."""
    architecture: str
    """Such as amd64. It runs only on nodes that have it."""
    size: int
    """Of its layers, in bytes, as the registry stores them."""
    command: list[str]
    """Its ENTRYPOINT, and then its CMD."""
    user: str | None = None
    """Its USER, which the pod overrides."""
    env: list[str] | None = None
    """Those of its variables that a shell would not pass on as they are."""

    @property
    def reference(self) -> str:
        return f"{self.repository}@{self.digest}"


class Outcome(Model):
    """Holds a Submission's earlier result while it is rescored."""

    state: State
    """The final state that it had."""
    reason: str
    """Its reason."""
    message: str
    """Its message."""
    revision: str | None = None
    """Its revision."""
    progress: str | None = None
    """Its progress."""
    runs: list[Run] = []
    """Its runs."""

    @classmethod
    def of(cls, status: "SubmissionStatus") -> Self:
        return cls(
            state=status.state or State.PENDING,
            reason=status.reason or "",
            message=status.message or "",
            revision=status.revision,
            progress=status.progress,
            runs=status.runs,
        )


class FirstFailure(Model):
    """Records how a Submission had failed before its first rescore, which decides whether it counts in the quota."""

    own_fault: bool
    """Whether the participant caused it."""
    revealed_score: bool
    """Whether one of its runs had scored."""


class SubmissionStatus(Model):
    """Reports a Submission's state, runs and scores."""

    state: State | None = None
    """Succeeded, Failed, Rejected and Cancelled are final."""
    reason: str | None = None
    """Why, in one word."""
    message: str | None = None
    """What to do about it. Lines after the first quote the program."""
    scores: dict[str, float] | None = None
    """The parent run's, or the only run's."""
    scores_truncated: bool | None = None
    """True if more scores are on the volume than fit here."""
    media: dict[str, str] | None = None
    """The image, video and thumbnail of that run, as paths on the volume."""
    number: int | None = None
    """Counts the participant's admitted Submissions to this Phase, from 1."""
    progress: str | None = None
    """Runs that have ended, out of all."""
    runs: list[Run] = []
    """One for each child, and then the parent's."""
    download: Run | None = None
    """The Job that fetches a `url` source."""
    unpack: Run | None = None
    """The Job that unpacks an `upload`, if that was too large to unpack as it arrived."""
    source: Received | None = None
    """What was uploaded or fetched."""
    resolve: Run | None = None
    """The Job that looks up an `image` source in its registry. It needs no slot."""
    image: ResolvedImage | None = None
    """What that Job found."""
    install: Run | None = None
    """The Job that installs the submission's requirements.txt."""
    packages: str | None = None
    """The folder on the volume with what that Job installed. Unset if the submission has no requirements."""
    competition: str | None = None
    """The Competition of its Phase."""
    revision: str | None = None
    """The ControllerRevision with the specs that it runs with, pinned on admission."""
    scored_revision: str | None = None
    """The revision that produced `scores`. `runs[].digests` tell what its sources held at the time."""
    rescore: int | None = None
    """The value of `spec.rescore` that the operator last acted on."""
    previous: Outcome | None = None
    """During a rescore: the earlier result, which counts until the rescore ends."""
    first_failure: FirstFailure | None = None
    """If it had failed before it was first rescored: how. The quota goes by this, whatever a rescore gives."""
    compute_seconds: float | None = None
    """How long its programs ran, not counting rescores."""
    next_submission_time: Time | None = None
    """If Rejected: when the participant may next submit, if ever."""
    results_folder: str | None = None
    """Its folder on the Competition's volume."""
    turn: int | None = None
    """Orders the slots that have been given out, so that the queue's round-robin survives a restart."""
    submitted_at: Time | None = None
    """When it was submitted. Unlike the object's creation time, this outlasts a restore."""
    start_time: Time | None = None
    """When it first got a slot."""
    end_time: Time | None = None
    """When it reached its final state."""
    conditions: list[Condition] = []
    """`Finished` holds in a final state; `Succeeded` is Unknown until then. Also `Rescored`, `NetworkIsolated`."""

    @property
    def final(self) -> bool:
        return self.state is not None and self.state.final

    @property
    def invalid_file(self) -> bool:
        """Tells whether `message` is the text of a run's `invalid.txt`."""
        return any(run.invalid_file and run.message == self.message for run in self.runs)

    @property
    def preparations(self) -> list[Run]:
        """Returns the steps that come before the runs, in their order."""
        return [step for step in (self.download, self.unpack, self.resolve, self.install) if step]

    @property
    def all_runs(self) -> list[Run]:
        return [*self.preparations, *self.runs]

    @property
    def work(self) -> list[Run]:
        """Returns what needs a Job: each preparation until it succeeds, and then the runs."""
        return [step for step in self.preparations if step.state is not State.SUCCEEDED][:1] or self.runs

    def run(self, phase: str) -> Run | None:
        return next((run for run in self.runs if run.phase == phase), None)


class Submission(Object):
    """One participant's results, code or image, to be evaluated once."""

    short_names = ("sub",)
    printer_columns = (
        PrinterColumn(name="Phase", json_path=".spec.phase"),
        PrinterColumn(name="Participant", json_path=".spec.participant"),
        PrinterColumn(name="State", json_path=".status.state"),
        PrinterColumn(name="Reason", json_path=".status.reason"),
        PrinterColumn(name="Runs", json_path=".status.progress"),
        PrinterColumn(name="Scores", json_path=".status.scores", priority=1),
        PrinterColumn(name="Message", json_path=".status.message", priority=1),
    )
    selectable_fields = (".spec.phase", ".spec.participant", ".status.state")

    spec: SubmissionSpec
    """What was submitted."""
    status: SubmissionStatus = SubmissionStatus()
    """How its evaluation is going."""

    @property
    def submitted(self) -> datetime:
        if recorded := self.recorded_time:
            return recorded
        created = self.metadata.creation_timestamp or datetime.fromtimestamp(0, UTC)
        if not self.has_earlier_status:
            return created
        # A status from a release that did not record the time: its earliest time comes closest.
        times = [self.status.start_time, *(condition.last_transition_time for condition in self.status.conditions)]
        return min([created, *filter(None, times)])

    @property
    def recorded_time(self) -> datetime | None:
        """Returns the time submitted, if anything but the object's creation time tells it."""
        return self.spec.submitted_at or self.status.submitted_at or self.labelled_time

    @property
    def time_label(self) -> dict[str, str]:
        """Returns the label that holds the time submitted. It covers the name, so a copy under another name is new."""
        return {recreation.SUBMITTED: f"{int(self.submitted.timestamp())}-{digest(self.name, 6)}"}

    @property
    def labelled_time(self) -> datetime | None:
        label = self.metadata.labels.get(recreation.SUBMITTED)
        match = re.fullmatch(r"([0-9]{1,11})-(\w+)", label) if label else None
        return datetime.fromtimestamp(int(match[1]), UTC) if match and match[2] == digest(self.name, 6) else None

    @property
    def has_earlier_status(self) -> bool:
        """Tells whether it was admitted under another UID, and its status was restored."""
        folder = self.status.results_folder
        return folder is not None and folder != volume.results(self.metadata.uid)

    @property
    def is_being_restored(self) -> bool:
        """Tells whether a label shows that it had a status before. While it has no state, the operator leaves it."""
        if self.status.state is None and self.status.rescore is not None:  # a rescore has started it over
            return False
        own = self.metadata.labels
        return labels.RESTORING in own or recreation.VELERO_RESTORE in own or self.labelled_time is not None

    @property
    def waiting_since(self) -> datetime:
        """Returns when it began to wait. That is later than `submitted` for a migration, a restore or a rescore."""
        finished = find_condition(self.status.conditions, ConditionType.FINISHED)
        if self.status.previous and finished:
            return finished.last_transition_time
        return self.metadata.creation_timestamp or self.submitted

    @property
    def pinned_image(self) -> str | None:
        """Returns the submitted image by its digest once that is known, and until then by its name."""
        return self.status.image.reference if self.status.image else self.spec.source.image

    @property
    def wants_rescore(self) -> bool:
        return self.status.final and self.spec.rescore > (self.status.rescore or 0)


NETWORK_ISOLATED = ConditionType.NETWORK_ISOLATED.value  # its released name
RESCORED = ConditionType.RESCORED.value  # its released name
