"""Warns of settings for participants' images and requirements that do nothing, and suggests separate pods."""

from collections.abc import Callable

from podium.api.phase import Phase
from podium.bundles.model import Imported
from podium.bundles.objects import phases_in
from podium.contract.objects import Json
from podium.rules import migration
from podium.rules.board import parents_of


def check(imported: Imported, file_of: Callable[[Json], str]) -> None:
    """The objects must have passed `checks.check`."""
    phases = phases_in(imported.objects)
    for manifest, phase in zip(imported.of_kind("Phase"), phases, strict=True):
        where, spec = (file_of(manifest), f"Phase/{phase.name}"), phase.spec
        if spec.accepts_submissions and spec.submission_images and not spec.submission_images.allowed:
            setting = f'{phase.name}/submissionImages.allowed=["REGISTRY/FOLDER/{{participant}}/"]'
            imported.warn(*where, f"It takes no image until you name those that are allowed: --set '{setting}'.")
        for parent in parents_of(phase, phases):
            for field in sorted(_environments(phase) - _environments(parent)):
                imported.warn(*where, f"Its {field} does nothing in a Submission to {parent.name}. Set it there.")
        if source := migration.source_of(phase, phases):
            for field in sorted(_environments(source) - _environments(phase)):
                imported.warn(*where, f"It lacks the {field} of {source.name}, so entries that need it will fail here.")


def _environments(phase: Phase) -> set[str]:
    return phase.spec.json_dict().keys() & {"submissionImages", "submissionRequirements"}


def could_predict_apart(imported: Imported) -> list[str]:
    """Returns the Phases that run submitted code beside the answers, and need not."""
    phases = phases_in(imported.objects)

    def is_apart(phase: Phase) -> bool:
        return phase.spec.isolation == "SeparatePods"

    return [
        phase.name
        for phase in phases
        if phase.spec.mode == "Sequential"
        and phase.spec.untrusted_containers()
        and not phase.spec.gives_answers_to_ingestion
        and not is_apart(phase)
        and not ((parents := parents_of(phase, phases)) and all(map(is_apart, parents)))
    ]
