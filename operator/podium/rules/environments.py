"""Passes a parent's isolation, images and requirements on to its children, and checks that its runs can have them."""

from collections.abc import Sequence
from typing import Any

from podium.api.phase import Phase
from podium.api.revision import RunSpec
from podium.contract.reasons import Failure, Reason


def of_run(run: Phase, submitted_to: Phase) -> dict[str, Any]:
    """Returns the fields of a run's spec that depend on the Phase which is submitted to."""
    own, top = run.spec, submitted_to.spec
    if own.children:  # a parent only scores
        return {"submission_images": None, "submission_requirements": None}
    images = top.submission_images and (own.submission_images or top.submission_images)
    return {
        "isolation": "SeparatePods" if "SeparatePods" in (own.isolation, top.isolation) else "SharedPod",
        "submission_images": images,
        "submission_requirements": top.submission_requirements,
        "accepts": own.model_copy(update={"submission_images": images}).accepted,
    }


def check(phase: Phase, runs: Sequence[RunSpec]) -> None:
    """Raises a Failure for settings that could not take effect. `runs` are the children's, or else the Phase's own."""
    for run in runs:
        is_combined = phase.spec.children or phase.spec.extends  # the CRD refuses it in one spec
        if is_combined and run.mode == "Concurrent" and (run.isolation == "SeparatePods" or run.submission_images):
            raise _invalid(f"Phase {run.phase} is Concurrent, but SeparatePods and submissionImages need Sequential.")
        if run.predicts_apart and run.gives_answers_to_ingestion:
            raise _invalid(
                f"Phase {run.phase}: ingestion's command names $hidden, which SeparatePods withholds. Remove one."
            )
        shares_its_pod = run.untrusted_containers() and not run.predicts_apart and not run.submission_images
        if shares_its_pod and (run.scoring_pod or run.scoring_network):
            raise _invalid(f"Phase {run.phase}: scoringPod and scoringNetwork need `isolation: SeparatePods`.")
    if phase.spec.submission_requirements:
        images = sorted({program.image or "" for run in runs for program in run.untrusted_containers().values()})
        if not images:
            raise _invalid("submissionRequirements needs ingestion or submissionProgram, to run the submitted code.")
        if len(images) > 1:
            raise _invalid(
                "submissionRequirements installs once, so all that runs submitted code needs the same image. "
                f"It has {images[0]} and {images[1]}."
            )


def _invalid(message: str) -> Failure:
    return Failure(Reason.INVALID_SPEC, message)
