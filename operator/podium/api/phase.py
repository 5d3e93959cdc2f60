"""The Phase kind."""

from typing import Annotated, Literal

from pydantic import Field

from podium.api.common import READY_COLUMNS, Condition, Model, Name, Object, PrinterColumn, rules
from podium.api.leaderboard import Leaderboard, Row
from podium.api.programs import Container, PodOptions, Program
from podium.api.sources import Source
from podium.contract.layouts import LayoutName, Mode
from podium.contract.plan import Accepts
from podium.contract.staging import Order
from podium.contract.views import PROGRAM_FOLDERS, Role, Slot


class Child(Model):
    phase: Name
    """A Phase of the same Competition, with no children of its own."""
    folder: Annotated[str, Field(max_length=100, pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]*$")] | None = None
    """The name of its output under the parent's `$input`. Default: `res_<phase>`."""

    @property
    def folder_name(self) -> str:
        return self.folder or f"res_{self.phase}"


class Evaluation(Model):
    """The fields that decide how one run goes."""

    accepts: Accepts | None = None
    """Either takes a submission for code if it has a `metadata` file. Default: Code if a program runs it."""
    mode: Mode = "Sequential"
    """Whether scoring starts after ingestion, or runs beside it and reads predictions as they appear."""
    layout: LayoutName = "Podium"
    """Where programs find their folders, and what their variables mean."""
    ingestion: Program | None = None
    """Runs the submitted code on the input data. It never sees the reference data."""
    scoring: Program | None = None
    """Writes scores.json or scores.txt. A parent's gets its children's outputs, and is optional."""
    submission_program: Container | None = None
    """Runs the command that a submission brings in its `metadata` file."""
    input_data: Source | None = None
    """What ingestion reads."""
    reference_data: Source | None = None
    """The answers. Only scoring reads them."""
    top_folder: Literal["Lift", "Keep"] = "Lift"
    """What to do with a submitted archive that holds one folder and nothing else."""
    on_ingestion_failure: Literal["Fail", "Score"] = "Fail"
    """Score: score what ingestion wrote before it crashed or ran out of time."""
    network: Literal["None", "Open"] = "None"
    """None puts the pod under a NetworkPolicy that denies everything."""
    pod: PodOptions = PodOptions()
    """Laid over the Competition's."""

    def containers(self) -> dict[Role, Container]:
        found = {Role.INGESTION: self.ingestion, Role.SUBMISSION: self.submission_program, Role.SCORING: self.scoring}
        return {
            role: container
            for role, container in found.items()
            if container and (role.trusted or self.accepts != "Results")
        }

    def sources(self) -> dict[Slot, Source]:
        found = {
            Slot.INGESTION: self.ingestion and self.ingestion.source,
            Slot.SCORING: self.scoring and self.scoring.source,
            Slot.INPUT_DATA: self.input_data,
            Slot.REFERENCE_DATA: self.reference_data,
        }
        return {slot: source for slot, source in found.items() if source}

    def staging_orders(self) -> dict[Slot, Order]:
        return {
            slot: source.staging_order("program" if slot in PROGRAM_FOLDERS.values() else "data")
            for slot, source in self.sources().items()
            if source.needs_staging
        }

    @property
    def accepted(self) -> Accepts:
        return self.accepts or ("Code" if self.ingestion or self.submission_program else "Results")


_HAS_CHILDREN = "has(self.children) && size(self.children) > 0"
_RUNS_CODE = "has(self.ingestion) || has(self.submissionProgram)"


class PhaseSpec(Evaluation):
    model_config = rules(
        (f"has(self.scoring) || ({_HAS_CHILDREN})", "a Phase needs scoring, or children"),
        (
            f"!({_HAS_CHILDREN}) || !({_RUNS_CODE} || has(self.inputData))",
            "a parent only scores: put ingestion, submissionProgram and inputData on its children",
        ),
        (f"self.mode != 'Concurrent' || {_RUNS_CODE}", "Concurrent mode needs ingestion or submissionProgram"),
        (
            f"!has(self.accepts) || self.accepts == 'Results' || {_RUNS_CODE} || ({_HAS_CHILDREN})",
            "to accept code, set ingestion or submissionProgram",
        ),
    )

    competition: Name
    """The Competition that it belongs to."""
    accepts_submissions: bool = True
    """False for a Phase that runs only as a child."""
    children: Annotated[
        list[Child],
        Field(
            max_length=100, json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["phase"]}
        ),
    ] = []
    """Makes it a parent: a Submission runs on each of these, in parallel."""
    on_child_failure: Literal["Score", "Fail"] = "Score"
    """Score: go on with the children that scored. If none did, the Submission fails either way."""
    leaderboard: Leaderboard | None = None
    """Default: the Competition's, or for a child, its parent's columns about it."""


class PhaseStatus(Model):
    observed_generation: int | None = None
    """The generation of the spec that this status is about."""
    conditions: list[Condition] = []
    """`Ready` holds once it, its children and their sources can be run."""
    entries: int = 0
    """How many rows the full leaderboard has."""
    leaderboard: list[Row] = []
    """The top 100 rows."""


class Phase(Object):
    """One way to evaluate a submission, or a parent that fans a submission out to several."""

    short_names = ("ph",)
    printer_columns = (
        PrinterColumn(name="Competition", json_path=".spec.competition"),
        *READY_COLUMNS,
        PrinterColumn(name="Entries", json_path=".status.entries", type="integer"),
        PrinterColumn(name="Leader", json_path=".status.leaderboard[0].participant"),
    )
    selectable_fields = (".spec.competition",)

    spec: PhaseSpec
    """What the organiser wants."""
    status: PhaseStatus = PhaseStatus()
    """Its readiness and its leaderboard."""
