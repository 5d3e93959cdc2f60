"""Defines a run's plan, which tells the referee what to do."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from podium.contract.layouts import LAYOUTS, LayoutName, Mode
from podium.contract.variables import join_variables, to_variables
from podium.contract.views import DATA_FOLDERS, Folder, Layout, Role, Slot

VARIABLE = "PODIUM_PLAN"
VERSION = 1

# These are paths in the referee's container. A source that programs read through links has the same path in theirs.
WORK = "/podium-work"
SOURCES = "/podium-sources"
RESULTS = "/podium-results"
# This variable gives the Submission's folder in a run's pod. In the Jobs of older releases, that folder is RESULTS.
RESULTS_VARIABLE = "PODIUM_RESULTS"

OnIngestionFailure = Literal["Fail", "Score", "ScoreCrash"]
Accepts = Literal["Results", "Code", "Either"]

# A "staged" or "upload" source is on the Competition's volume. A "projected" one is a ConfigMap or a Secret.
SourceKind = Literal["staged", "claim", "projected", "upload"]


@dataclass(frozen=True)
class PlannedProgram:
    """Holds one program's command and its time limit in seconds."""

    command: list[str] | None  # None means the command in its metadata file
    time_limit: int


@dataclass(frozen=True)
class SubmissionInfo:
    """Describes the Submission to scoring programs, and says how to treat its archive's top folder."""

    name: str
    participant: str
    submitted_at: str
    filename: str | None = None
    lift_top_folder: bool = True
    number: int = 1
    migrated: bool = False
    auto_top_folder: bool = False
    second_try: bool = False  # the first try failed, so the top folder is treated the other way


@dataclass(frozen=True)
class Canary:
    """Names an address that the referee tries to reach, to learn whether the pod's network is closed."""

    host: str  # empty if the operator could not look it up
    port: int
    required: bool  # run nothing until the network is closed


@dataclass(frozen=True)
class Installation:
    """Says which requirements pip installs, and from which index."""

    file: str | None
    packages: list[str]
    ignore_pins: bool
    index_url: str | None


@dataclass(frozen=True)
class PlannedImage:
    """Says how a submitted image starts, as its registry gave it."""

    command: list[str]  # its ENTRYPOINT, and then its CMD
    user: str = ""  # its USER, which the pod overrides
    env: list[str] = field(default_factory=list)  # NAME=value, for those of its variables that a shell would change


@dataclass(frozen=True)
class Plan:
    """Tells the referee which programs to run, on which sources and within which limits."""

    phase: str
    layout_name: LayoutName
    mode: Mode
    accepts: Accepts
    programs: dict[Role, PlannedProgram]
    sources: dict[Slot, SourceKind]
    entrant: SubmissionInfo
    scratch_bytes: int
    start_timeout: int
    phase_number: int = 1
    on_ingestion_failure: OnIngestionFailure = "Fail"
    columns: list[str] = field(default_factory=list)  # the scores that a leaderboard shows
    required: list[str] = field(default_factory=list)  # the run fails unless it gives one of these
    children: dict[str, str] | None = None  # a parent's input: folder name -> that child's run folder
    evaluator: dict[str, Any] | None = None
    installation: Installation | None = None  # set only in the install Jobs of releases that have no InstallPlan
    reuse: str | None = None  # the run folder whose predictions are scored again
    max_submission_bytes: int | None = None
    canary: Canary | None = None
    version: int = VERSION
    reuse_digests: dict[Slot, str] = field(default_factory=dict)  # `reuse` is valid only if sources still match these
    metric: dict[str, Any] | None = None  # the Phase's metric, with the keys of its scores and their direction
    image: PlannedImage | None = None  # the submission, if it is an image
    excused: list[str] | None = None  # the reason and the message of the prediction pod's failure
    has_requirements: bool = False  # the submission's requirements.txt was installed
    max_unpacked_bytes: int | None = None
    cases: list[str] | None = None  # set if a leaderboard uses cases: the scores that it ranks over them
    files: dict[str, str] | None = None  # a Submission's inline files, unless the pod mounts them

    @property
    def scores(self) -> bool:
        """Tells whether this pod runs scoring. If not, it only predicts, and another pod follows."""
        return Role.SCORING in self.programs

    @property
    def runs_submitted_code(self) -> bool:
        return any(not role.trusted for role in self.programs)

    @property
    def layout(self) -> Layout:
        return LAYOUTS[self.layout_name, self.mode]

    def places(self, role: Role) -> dict[str, Folder]:
        """Returns the places in the role's view, without the folders that this run does not have."""
        absent = {Folder.CHECKED_PREDICTIONS} if self.children is not None else set()
        if self.children is not None and Slot.REFERENCE_DATA not in self.sources:
            absent.add(Folder.REFERENCE_DATA)
        ingestion = self.programs.get(Role.INGESTION)
        if not (ingestion and any("$hidden" in word for word in ingestion.command or ())):
            absent.add(Folder.EXPOSED_REFERENCE)
        return {place: folder for place, folder in self.layout.views[role].places.items() if folder not in absent}

    def mounted_data(self, folder: Folder) -> Slot | None:
        """Returns the source that is mounted as this folder, if it is of a kind that may be too large to copy."""
        slot = DATA_FOLDERS.get(folder)
        return slot if slot and self.sources.get(slot) in ("staged", "claim") else None

    def dumps(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"), ensure_ascii=False)

    def variables(self) -> dict[str, str]:
        """Returns the environment variables that hold this plan."""
        return to_variables(VARIABLE, self.dumps())

    @classmethod
    def from_variables(cls, environment: Mapping[str, str]) -> Self:
        return cls.loads(join_variables(VARIABLE, environment))

    @classmethod
    def loads(cls, text: str) -> Self:
        values = json.loads(text)
        values["programs"] = {Role(role): PlannedProgram(**program) for role, program in values["programs"].items()}
        values["sources"] = {Slot(slot): kind for slot, kind in values["sources"].items()}
        values["reuse_digests"] = {Slot(slot): digest for slot, digest in values.get("reuse_digests", {}).items()}
        values["entrant"] = SubmissionInfo(**values["entrant"])
        values["installation"] = values["installation"] and Installation(**values["installation"])
        values["canary"] = values["canary"] and Canary(**values["canary"])
        values["image"] = PlannedImage(**values["image"]) if values.get("image") else None
        return cls(**values)


Entrant = SubmissionInfo  # its released name
Program = PlannedProgram  # its released name
