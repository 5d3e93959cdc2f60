"""The specs that a Submission runs with, frozen when it is admitted, so that an edit never mixes versions."""

from functools import cached_property
from typing import Any, Literal, Self

from podium.api.common import API_VERSION, Model, digest
from podium.api.competition import Volume
from podium.api.phase import Evaluation
from podium.api.programs import Container, Evaluator, PodOptions, Requirements, Resources
from podium.api.sources import Source
from podium.contract.objects import Json
from podium.contract.views import Role, Slot


class RunSpec(Evaluation):
    """An evaluation with every default filled in."""

    phase: str
    folder: str | None = None  # a child's, under its parent's input
    columns: list[str] = []
    required: list[str] = []

    @property
    def prediction_key(self) -> str:
        parts = {"ingestion", "submission_program", "input_data", "accepts", "mode", "layout", "top_folder"}
        parts |= {"on_ingestion_failure", "network"}
        if Slot.REFERENCE_DATA in self.prediction_slots:
            parts.add("reference_data")
        return digest(self.model_dump(mode="json", include=parts, exclude_defaults=True))

    @property
    def prediction_slots(self) -> list[Slot]:
        """The sources that predictions are made from."""
        sees_answers = any("$hidden" in word for word in (self.ingestion and self.ingestion.command) or ())
        return [Slot.INGESTION, Slot.INPUT_DATA, *([Slot.REFERENCE_DATA] if sees_answers else [])]

    def mutable_prediction_sources(self) -> dict[Slot, Source]:
        """Those whose content can change with no change of spec."""
        sources = {slot: source for slot, source in self.sources().items() if slot in self.prediction_slots}
        return {slot: source for slot, source in sources.items() if source.config_map or source.secret or source.claim}

    @property
    def predicts_from_mutable_sources(self) -> bool:
        return bool(self.mutable_prediction_sources())

    def scoring_only(self) -> Self:
        return self.model_copy(update={"ingestion": None, "submission_program": None, "input_data": None})


class Revision(Model):
    competition: str
    competition_uid: str
    volume: Volume
    pod: PodOptions
    allowed_hosts: list[str] = []
    phase: str
    children: list[RunSpec] = []
    max_submission_bytes: int | None = None
    own: RunSpec | None = None
    on_child_failure: Literal["Score", "Fail"] = "Score"

    @cached_property
    def name(self) -> str:
        """Statuses store it, so the same specs must have the same name in every release."""
        return f"{self.phase}-{digest(_named_by(self, self.json_dict()))}"

    @property
    def owner(self) -> Json:
        return {"apiVersion": API_VERSION, "kind": "Competition", "name": self.competition, "uid": self.competition_uid}

    @property
    def runs(self) -> list[RunSpec]:
        return [*self.children, *([self.own] if self.own else [])]

    @property
    def longest_seconds(self) -> int:
        """The most compute that one Submission can use. The untrusted programs of a run go side by side."""
        limits = [{role: one.time_limit_seconds for role, one in run.containers().items()} for run in self.runs]
        return sum(by_role.pop(Role.SCORING, 0) + max(by_role.values(), default=0) for by_role in limits)

    def run(self, phase: str) -> RunSpec:
        return next(run for run in self.runs if run.phase == phase)


# The fields whose defaults are part of a name. Never add to it: that would rename every revision.
_NAMING_DEFAULTS: dict[type[Model], set[str]] = {
    Revision: {"allowed_hosts", "children", "on_child_failure"},
    RunSpec: {"mode", "layout", "top_folder", "on_ingestion_failure", "network", "pod", "columns", "required"},
    Volume: {"shared"},
    PodOptions: {"labels", "annotations", "node_selector"},
    Container: {"resources", "env", "time_limit_seconds"},
    Resources: {"requests", "limits"},
    Requirements: {"ignore_pins"},
    Evaluator: {"module", "class_"},
}


def _named_by(value: object, dumped: Any) -> Any:
    """`dumped` without the other fields that are at their default, so that adding a field renames nothing."""
    if isinstance(value, list):
        return [_named_by(*pair) for pair in zip(value, dumped, strict=True)]
    if not isinstance(value, Model):
        return dumped
    always = {name for kind, names in _NAMING_DEFAULTS.items() if isinstance(value, kind) for name in names}
    return {
        field.alias: _named_by(getattr(value, name), dumped[field.alias])
        for name, field in type(value).model_fields.items()
        if field.alias in dumped and (name in always or getattr(value, name) != field.default)
    }
