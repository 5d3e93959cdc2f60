"""Defines the specs that a Submission runs with. Admission pins them, so that an edit never mixes versions."""

from functools import cached_property
from typing import Any, Literal, Self

from podium.api.common import API_VERSION, Model, digest
from podium.api.competition import Volume
from podium.api.environments import SubmissionImages, SubmissionRequirements
from podium.api.phase import Evaluation
from podium.api.programs import Container, Evaluator, PodOptions, Requirements, Resources
from podium.api.sources import Source
from podium.api.submission import SubmissionStatus
from podium.contract import sizes
from podium.contract.objects import Json
from podium.contract.views import Role, Slot


class RunSpec(Evaluation):
    """Describes one run: a Phase's evaluation with every default filled in."""

    phase: str
    folder: str | None = None  # for a child: the name of its output under its parent's input
    columns: list[str] = []
    required: list[str] = []
    cases: list[str] | None = None  # see Plan

    @property
    def prediction_key(self) -> str:
        """Returns a digest of the fields that predictions depend on. A rescore reuses them while it is equal."""
        fields = {"ingestion", "submission_program", "input_data", "accepts", "mode", "layout", "top_folder"}
        fields |= {"on_ingestion_failure", "network", "submission_requirements"}
        if Slot.REFERENCE_DATA in self.prediction_slots:
            fields.add("reference_data")
        return digest(self.model_dump(mode="json", include=fields, exclude_defaults=True))

    @property
    def prediction_slots(self) -> list[Slot]:
        """Returns the slots of the sources that predictions are made from."""
        sees_answers = any("$hidden" in word for word in (self.ingestion and self.ingestion.command) or ())
        return [Slot.INGESTION, Slot.INPUT_DATA, *([Slot.REFERENCE_DATA] if sees_answers else [])]

    def mutable_prediction_sources(self) -> dict[Slot, Source]:
        """Returns the prediction sources whose content can change with no change of spec."""
        sources = {slot: source for slot, source in self.sources().items() if slot in self.prediction_slots}
        return {slot: source for slot, source in sources.items() if source.config_map or source.secret or source.claim}

    @property
    def predicts_from_mutable_sources(self) -> bool:
        return bool(self.mutable_prediction_sources())

    @property
    def predicts_apart(self) -> bool:
        """Tells whether prediction has a pod of its own."""
        return self.isolation == "SeparatePods" and bool(self.untrusted_containers())

    def prediction_only(self) -> Self:
        return self.model_copy(update={"scoring": None, "reference_data": None, "columns": [], "required": []})

    def scoring_only(self) -> Self:
        without_prediction = {"ingestion": None, "submission_program": None, "input_data": None}
        return self.model_copy(update=without_prediction).in_scoring_pod()

    def in_scoring_pod(self) -> Self:
        changes = {"pod": self.scoring_pod or self.pod, "network": self.scoring_network or self.network}
        return self.model_copy(update=changes)

    def for_image(self, image: str) -> Self:
        """Returns the run in which a submitted image takes the place of ingestion and of the submission's command."""
        assert self.submission_images
        return self.model_copy(
            update={
                "ingestion": None,
                "submission_program": self.submission_images.container(image),
                "submission_requirements": None,
                "accepts": "Code",
                "isolation": "SeparatePods",
                "network": "None",
                "scoring_network": self.scoring_network or self.network,
            }
        )


class ImageRules(SubmissionImages):
    """Holds what decides whether a submitted image is taken."""

    reserved: list[str] = []  # the repositories of the organiser's own images
    pod: PodOptions = PodOptions()  # the Competition's, for the pod that looks an image up


class Revision(Model):
    """Holds all that a Submission needs from its Competition and Phases. A ControllerRevision stores it."""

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
    images: ImageRules | None = None
    requirements: SubmissionRequirements | None = None
    max_unpacked_bytes: int | None = None  # only if the Phase states it, so that other revisions keep their names

    @cached_property
    def name(self) -> str:
        """Derives a name from the content. Statuses store it, so equal specs must keep it in every release."""
        return f"{self.phase}-{digest(_fields_in_name(self, self.json_dict()))}"

    @property
    def unpacked_limit(self) -> int:
        """Returns how much a submitted archive may unpack to."""
        stated = self.max_unpacked_bytes
        return sizes.default_unpacked_bytes(self.max_submission_bytes) if stated is None else stated

    @property
    def owner(self) -> Json:
        return {"apiVersion": API_VERSION, "kind": "Competition", "name": self.competition, "uid": self.competition_uid}

    @property
    def runs(self) -> list[RunSpec]:
        return [*self.children, *([self.own] if self.own else [])]

    @property
    def first_runs(self) -> list[RunSpec]:
        """Returns the runs that are given the submission: the children, or else the Phase's own."""
        return self.children or self.runs

    @property
    def longest_seconds(self) -> int:
        """Returns the most compute that one Submission can use. A run's untrusted programs run in parallel."""
        limits = [
            {role: container.time_limit_seconds for role, container in run.containers().items()} for run in self.runs
        ]
        for run, by_role in zip(self.runs, limits, strict=True):
            if run.submission_images:
                by_role[Role.SUBMISSION] = max(
                    by_role.get(Role.SUBMISSION, 0), run.submission_images.time_limit_seconds
                )
        return sum(by_role.pop(Role.SCORING, 0) + max(by_role.values(), default=0) for by_role in limits)

    def run(self, phase: str) -> RunSpec:
        return next(run for run in self.runs if run.phase == phase)

    def whole_spec(self, status: SubmissionStatus, phase: str) -> RunSpec:
        """Returns the spec of one of a Submission's runs, with its image if it is one."""
        spec = self.run(phase)
        return spec.for_image(status.image.reference) if status.image and spec.submission_images else spec

    def pod_spec(self, status: SubmissionStatus, phase: str) -> RunSpec:
        """Returns the part of that spec which the run's present pod does, or its next."""
        spec, run = self.whole_spec(status, phase), status.run(phase)
        if run and (run.predictions or run.prediction_pod):
            return spec.scoring_only()
        if spec.predicts_apart:
            return spec.prediction_only()
        return spec if spec.untrusted_containers() else spec.in_scoring_pod()


# These fields count in a revision's name even at their default. Never add one: that would rename every revision.
_DEFAULTS_IN_NAME: dict[type[Model], set[str]] = {
    Revision: {"allowed_hosts", "children", "on_child_failure"},
    RunSpec: {"mode", "layout", "top_folder", "on_ingestion_failure", "network", "pod", "columns", "required"},
    Volume: {"shared"},
    PodOptions: {"labels", "annotations", "node_selector"},
    Container: {"resources", "env", "time_limit_seconds"},
    Resources: {"requests", "limits"},
    Requirements: {"ignore_pins"},
    Evaluator: {"module", "class_"},
}


def _fields_in_name(value: object, dumped: Any) -> Any:
    """Returns `dumped` without the fields that are at their default, except those in `_DEFAULTS_IN_NAME`.

    Adding a field to a model therefore renames no revision.
    """
    if isinstance(value, list):
        return [_fields_in_name(*pair) for pair in zip(value, dumped, strict=True)]
    if not isinstance(value, Model):
        return dumped
    always_kept = {name for kind, names in _DEFAULTS_IN_NAME.items() if isinstance(value, kind) for name in names}
    return {
        field.alias: _fields_in_name(getattr(value, name), dumped[field.alias])
        for name, field in type(value).model_fields.items()
        if field.alias in dumped and (name in always_kept or getattr(value, name) != field.default)
    }
