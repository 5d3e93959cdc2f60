"""Defines the Phase kind."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field

from podium.api.analysis import AnalysisStatus
from podium.api.common import (
    READY_COLUMNS,
    Condition,
    Model,
    Name,
    Object,
    PrinterColumn,
    Size,
    Time,
    amount,
    digest,
    rules,
)
from podium.api.environments import SubmissionImages, SubmissionRequirements
from podium.api.form import MAX_QUESTIONS, Question
from podium.api.leaderboard import Leaderboard, Row
from podium.api.programs import Container, PodOptions, Program, Scoring
from podium.api.site import Download, Feedback, Title
from podium.api.sources import Source
from podium.contract import recreation, sizes
from podium.contract.layouts import LAYOUTS, LayoutName, Mode
from podium.contract.plan import Accepts, OnIngestionFailure
from podium.contract.staging import StagingRequest
from podium.contract.views import PROGRAM_FOLDERS, Folder, Role, Slot


class Child(Model):
    """Names a child Phase, on which a parent runs each Submission."""

    phase: Name
    """A Phase of the same Competition, with no children of its own."""
    folder: Annotated[str, Field(max_length=100, pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]*$")] | None = None
    """The name of its output under the parent's `$input`. Default: `res_<phase>`."""

    @property
    def folder_name(self) -> str:
        return self.folder or f"res_{self.phase}"


class Evaluation(Model):
    """Holds the fields of a Phase that decide how one run goes."""

    order: Annotated[int, Field(ge=0)] | None = None
    """Its place among the Competition's Phases. CodaLab programs read it as `competition-phase`."""
    accepts: Accepts | None = None
    """Either takes a submission for code if it has a `metadata` file. Default: Code if a program runs it."""
    mode: Mode = "Sequential"
    """Whether scoring starts after ingestion, or runs beside it and reads predictions as they appear."""
    layout: LayoutName = "Podium"
    """Where programs find their folders, and what their variables mean."""
    ingestion: Program | None = None
    """Runs the submitted code on the input data. It never sees the reference data."""
    scoring: Scoring | None = None
    """Writes scores.json or scores.txt. A parent's gets its children's outputs, and is optional."""
    submission_program: Container | None = None
    """Runs the command that a submission brings in its `metadata` file."""
    input_data: Source | None = None
    """What ingestion reads."""
    reference_data: Source | None = None
    """The answers. Only scoring reads them."""
    top_folder: Literal["Lift", "Keep", "Auto"] = "Lift"
    """What to do with a submitted archive that holds one folder and nothing else. Auto does as the layout's own
    platform would and, if the run then fails, tries once more the other way."""
    on_missing_score: Literal["Fail", "RankLast"] = "Fail"
    """For a run without the score that orders the leaderboard. RankLast needs only one of the board's scores."""
    on_ingestion_failure: OnIngestionFailure = "Fail"
    """Score: score what ingestion wrote before it crashed or ran out of time. ScoreCrash: only after a crash."""
    network: Literal["None", "Open"] = "None"
    """None puts the pod under a NetworkPolicy that denies everything."""
    pod: PodOptions = PodOptions()
    """Merged with the Competition's. A value that is set here wins."""
    isolation: Literal["SharedPod", "SeparatePods"] = "SharedPod"
    """SeparatePods predicts in a pod that has no reference data and no scorer, and then scores in another. It needs
    Sequential mode. On a parent, it holds for all its children."""
    scoring_pod: PodOptions | None = None
    """For a pod that only scores, in place of `pod`. It keeps only the sizes, time-out and pull Secrets of `pod`."""
    scoring_network: Literal["None", "Open"] | None = None
    """For a pod that only scores. Default: as `network`."""
    submission_images: SubmissionImages | None = None
    """Takes a container image as a submission, and runs it in a pod of its own. A parent's holds for its children,
    and a child's own gives only its resources and time limit."""
    submission_requirements: SubmissionRequirements | None = None
    """Installs a submission's requirements.txt, once for all children. Set it on the Phase that is submitted to."""

    def containers(self) -> dict[Role, Container]:
        """Returns the containers that a run needs. With `accepts: Results`, the untrusted ones are left out."""
        by_role = {Role.INGESTION: self.ingestion, Role.SUBMISSION: self.submission_program, Role.SCORING: self.scoring}
        return {
            role: container
            for role, container in by_role.items()
            if container and (role.trusted or self.accepts != "Results")
        }

    def sources(self) -> dict[Slot, Source]:
        by_slot = {
            Slot.INGESTION: self.ingestion and self.ingestion.source,
            Slot.SCORING: self.scoring and self.scoring.source,
            Slot.INPUT_DATA: self.input_data,
            Slot.REFERENCE_DATA: self.reference_data,
        }
        return {slot: source for slot, source in by_slot.items() if source}

    def installations(self) -> dict[Slot, tuple[str, Container]]:
        """Returns each program that has requirements, with their key under `data/`.

        The key depends on the program's image, so call `with_images` first.
        """
        by_slot = {}
        for role, program in self.containers().items():
            if program.requirements:
                source = program.source if isinstance(program, Program) and program.requirements_file else None
                parts = [program.image, program.requirements.json_dict(False), source and source.json_dict(False)]
                by_slot[Slot.packages(role)] = digest(parts, 24), program
        return by_slot

    def staged_keys(self) -> dict[Slot, str]:
        """Returns the folder under `data/` of each staged source and each set of installed packages."""
        sources = {slot: request.key for slot, request in self.staging_requests().items()}
        return sources | {slot: key for slot, (key, _) in self.installations().items()}

    def with_images(self, image: str, metric_image: str | None = None) -> Self:
        """Returns a copy in which each program that names no image has this one, and a metric has `metric_image`."""
        scoring_image = metric_image if metric_image and self.scoring and self.scoring.metric else image
        images = {"ingestion": image, "submission_program": image, "scoring": scoring_image}
        return self.model_copy(
            update={
                name: program.model_copy(update={"image": default})
                for name, default in images.items()
                if (program := getattr(self, name)) and not program.image
            }
        )

    def staging_requests(self) -> dict[Slot, StagingRequest]:
        inner_zips = LAYOUTS[self.layout, self.mode].codalab
        return {
            slot: source.staging_request("program" if slot in PROGRAM_FOLDERS.values() else "data", inner_zips)
            for slot, source in self.sources().items()
            if source.needs_staging
        }

    staging_orders: ClassVar = staging_requests  # its released name

    @property
    def accepted(self) -> Accepts:
        runs_code = self.ingestion or self.submission_program or self.submission_images
        return self.accepts or ("Code" if runs_code else "Results")

    def untrusted_containers(self) -> dict[Role, Container]:
        """Returns the containers in which submitted files run as code."""
        return {role: container for role, container in self.containers().items() if not role.trusted}

    @property
    def gives_answers_to_ingestion(self) -> bool:
        """Tells whether ingestion's command names $hidden, in a layout where that mounts the reference data."""
        names_hidden = any("$hidden" in word for word in (self.ingestion and self.ingestion.command) or ())
        places = LAYOUTS[self.layout, self.mode].views[Role.INGESTION].places
        return names_hidden and Folder.EXPOSED_REFERENCE in places.values()

    def scoring_options(self, competition: PodOptions) -> PodOptions | None:
        """Returns `scoringPod` with what it takes from `pod` and from the Competition's, if it is set."""
        return self.scoring_pod and self.scoring_pod.over(self.pod.without_placement()).over(competition)


Count = Annotated[int, Field(ge=0)]


class Quota(Model):
    """Limits how much each participant may submit."""

    total: Count | None = None
    """Submissions for each participant. Unset: no limit; 0: nobody may submit."""
    per_day: Count | None = None
    """Submissions for each participant in a UTC day."""
    compute_seconds_per_day: Count | None = None
    """Once a participant's Submissions of this UTC day have run for this long, further ones are refused.
    One waits while the earlier ones could still get there."""
    count_failed: bool = False
    """Counts all Submissions that failed by the participant's own doing, not only those that revealed a score."""
    extra: dict[str, Count] = {}
    """By participant: how many Submissions they may make beyond `total` and `perDay`."""

    @property
    def limits(self) -> bool:
        """Tells whether any limit is set."""
        return (self.total, self.per_day, self.compute_seconds_per_day) != (None, None, None)


class Migration(Model):
    """Names the Phase whose leaderboard entries are resubmitted to this one."""

    phase: Name
    """A Phase of the same Competition."""


_HAS_CHILDREN = "has(self.children) && size(self.children) > 0"
_RUNS_CODE = "has(self.ingestion) || has(self.submissionProgram)"
_EXTENDS = "has(self.extends)"  # rules/inheritance.py checks such a Phase, once it has what it inherits


class PhaseSpec(Evaluation):
    """Holds what the organiser sets for a Phase."""

    model_config = rules(
        (
            "!has(self.startTime) || !has(self.endTime) || self.startTime < self.endTime",
            "endTime must be after startTime",
        ),
        (f"has(self.scoring) || ({_HAS_CHILDREN}) || {_EXTENDS}", "a Phase needs scoring, or children"),
        (
            f"!({_HAS_CHILDREN}) || !({_RUNS_CODE} || has(self.inputData))",
            "a parent only scores: put ingestion, submissionProgram and inputData on its children",
        ),
        (
            f"self.mode != 'Concurrent' || {_RUNS_CODE} || {_EXTENDS}",
            "Concurrent mode needs ingestion or submissionProgram",
        ),
        (
            f"!has(self.accepts) || self.accepts == 'Results' || {_RUNS_CODE} || has(self.submissionImages)"
            f" || ({_HAS_CHILDREN}) || {_EXTENDS}",
            "to accept code, set ingestion or submissionProgram",
        ),
        (
            "self.mode != 'Concurrent' || (self.isolation != 'SeparatePods' && !has(self.submissionImages))",
            "SeparatePods and submissionImages need Sequential mode",
        ),
    )

    competition: Name
    """The Competition that it belongs to. It cannot change once the Phase has Submissions."""
    extends: Name | None = None
    """Another Phase of the Competition. This one takes from it the programs, limits and feedback that it does not
    set, but never its data, dates or network."""
    title: Title | None = None
    """What the site calls it. Default: its name."""
    description: Annotated[str, Field(max_length=20000)] | None = None
    """For the site, in Markdown."""
    color: Annotated[str, Field(max_length=30, pattern=r"^([A-Za-z]+|#[0-9A-Fa-f]{3,8})$")] | None = None
    """Its colour on the site: a CSS name, or #rrggbb."""
    downloads: Annotated[list[Download], Field(max_length=50)] = []
    """Links and files for participants, such as a starting kit."""
    feedback: Feedback = Feedback()
    """What the site shows participants, and when."""
    accepts_submissions: bool = True
    """False for a Phase that runs only as a child."""
    start_time: Time | None = None
    """Submissions count from this moment. Default: at once."""
    end_time: Time | None = None
    """Submissions count until just before this moment. Default: for ever."""
    quota: Quota = Quota()
    """How much each participant may submit."""
    max_submission_size: Size | None = None
    """The size of the submitted file, before unpacking."""
    max_unpacked_size: Size | None = None
    """The size of a submitted archive's files. Default: 100 times `maxSubmissionSize` and at least 256Mi, or 32Gi
    without that. 32Gi is also the most."""
    form: Annotated[list[Question], Field(max_length=MAX_QUESTIONS)] | None = Field(
        default=None, json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
    )
    """Questions to answer with each Submission. An edit does not affect those that have been made."""
    migrate_from: Migration | None = None
    """At `startTime`, resubmits that Phase's leaderboard entries here, outside the quota."""
    children: Annotated[
        list[Child],
        Field(
            max_length=100, json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["phase"]}
        ),
    ] = []
    """Makes it a parent: a Submission runs on each of these, in parallel."""
    on_child_failure: Literal["Score", "Fail"] = "Score"
    """Score: go on with the children that scored. If none did, the Submission fails either way."""
    standby: Annotated[int, Field(ge=0, le=100)] | None = None
    """How many pods to keep started for each of its runs while it is open. They hold their resources meanwhile."""
    leaderboard: Leaderboard | None = None
    """Default: the Competition's; for a child, its parent's columns about it; or else its metric's scores."""

    @property
    def max_unpacked_bytes(self) -> int:
        """Returns how much a submitted archive may unpack to."""
        packed, unpacked = self.max_submission_size, self.max_unpacked_size
        if unpacked is not None:
            return min(int(amount(unpacked)), sizes.MAX_UNPACKED_BYTES)
        return sizes.default_unpacked_bytes(None if packed is None else int(amount(packed)))

    @property
    def is_blind(self) -> bool:
        return self.feedback.scores != "Live"


PhaseState = Literal["Upcoming", "Open", "Closed", "Settled"]


class MigrationStatus(Model):
    """Reports how far a migration has got."""

    phase: str
    """The Phase whose entries move here."""
    cutoff: Time
    """When it began. Later Submissions do not move, unless the dates are moved past it."""
    migrated: int = 0
    """How many participants have been moved."""
    waiting: int = 0
    """How many still have work running there."""
    complete: bool = False
    """True once nobody is left."""
    late_arrivals: list[str] | None = None
    """Submissions that were made in time, but were still being stored when it began. It has taken them into account."""
    participants: list[str] = []
    """Those who have been moved, until it is complete."""


class Tally(Model):
    """Counts a Phase's results, so that after a restore the operator can tell when all are back."""

    uid: str | None = None
    """The UID of the Phase that they were counted for. While it is not this Phase's, results are missing."""
    results: int | None = None
    """How many admitted Submissions to it have ended, plus one for each parent that has any. Unset if a restore lost
    the count."""


class PhaseStatus(Model):
    """Reports a Phase's state, its readiness and the top of its leaderboard."""

    state: PhaseState | None = None
    """Settled is closed, with nothing left to run. A child follows its parents."""
    migration: MigrationStatus | None = None
    """How far `migrateFrom` has got."""
    observed_generation: int | None = None
    """The generation of the spec that this status is about."""
    conditions: list[Condition] = []
    """`Ready` holds once it, its children and their sources can be run. `Open` and `Settled` follow `state`.
    `ScoresComplete` is false while the leaderboard needs a score that a Submission's status dropped, or while
    a restore has not brought back all results.
    `MigratesAfterClose` is false if the Phase of `migrateFrom` stays open after its entries have moved.
    `SelectsByPublicScores` is false if a private score selects among all of a participant's Submissions.
    `OwnFeedback` is false if a parent withholds more from this child's own Submissions than the child does.
    `Standby` is false if it cannot have all the standby pods that it asks for.
    `Analysed` is Unknown while mean ranks over cases or intervals are computed, and false if some cannot be."""
    has_submissions: bool | None = None
    """True while it, or a parent, has a Submission that was admitted."""
    tally: Tally | None = None
    """How many results it has."""
    entries: int = 0
    """How many entries are ranked. Baselines are not."""
    leaderboard: list[Row] = []
    """The top 100 ranked rows and the baselines among them, or as many as fit in 300 KB. While runs wait for slots, it
    is written only every ten seconds. The site and `podium leaderboard` do not lag."""
    analysis: AnalysisStatus | None = None
    """The last analysis of the cases, for a leaderboard with `uncertainty` or `overCases`."""


class Phase(Object):
    """One way to evaluate a submission, or a parent that fans a submission out to several."""

    short_names = ("ph",)
    printer_columns = (
        PrinterColumn(name="Competition", json_path=".spec.competition"),
        PrinterColumn(name="State", json_path=".status.state"),
        *READY_COLUMNS,
        PrinterColumn(name="Starts", json_path=".spec.startTime", priority=1),
        PrinterColumn(name="Ends", json_path=".spec.endTime", priority=1),
        PrinterColumn(name="Entries", json_path=".status.entries", type="integer"),
        PrinterColumn(name="Leader", json_path=".status.leaderboard[?(@.rank==1)].participant"),
    )
    selectable_fields = (".spec.competition",)
    object_rules = (
        (
            "self.spec.competition == oldSelf.spec.competition"
            " || !has(oldSelf.status) || !has(oldSelf.status.hasSubmissions) || !oldSelf.status.hasSubmissions",
            "a Phase that has Submissions cannot change its Competition; give the new Phase another name",
        ),
    )

    spec: PhaseSpec
    """The organiser's settings."""
    status: PhaseStatus = PhaseStatus()
    """Its readiness and its leaderboard."""

    @property
    def awaits_results(self) -> bool:
        """Tells whether it was created again, and is not yet known to have all its results back."""
        if tally := self.status.tally:
            return tally.uid != self.metadata.uid
        return recreation.VELERO_RESTORE in self.metadata.labels and self.status.observed_generation is None

    @property
    def is_migrating(self) -> bool:
        wanted, progress = self.spec.migrate_from, self.status.migration
        return wanted is not None and not (progress and progress.complete and progress.phase == wanted.phase)
