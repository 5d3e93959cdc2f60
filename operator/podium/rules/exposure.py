"""Catches specs that would mount the answers where submitted code runs, or on the site."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from podium.api.phase import Evaluation
from podium.api.revision import RunSpec
from podium.api.sources import Source
from podium.contract import volume
from podium.contract.reasons import Failure, Reason
from podium.contract.views import Slot


def _answers(runs: Sequence[Evaluation], own_claim: str) -> list[Source]:
    kept = (volume.STAGED, volume.RESULTS, "uploads")
    on_volume = [Source.model_validate({"claim": {"name": own_claim, "path": path}}) for path in kept]
    return [*(run.reference_data for run in runs if run.reference_data), *on_volume]


def holds_secrets(source: Source, phases: Sequence[Evaluation], own_claim: str) -> bool:
    """Whether the site, by serving this source, would serve the answers."""
    return any(_holds(source, hidden) or _same(source, hidden) for hidden in _answers(phases, own_claim))


def check_exposure(runs: Sequence[RunSpec], own_claim: str) -> None:
    answers = _answers(runs, own_claim)
    for run in runs:
        for slot, source in run.sources().items():
            if slot in (Slot.INPUT_DATA, Slot.INGESTION) and any(_holds(source, hidden) for hidden in answers):
                raise Failure(
                    Reason.INVALID_SPEC,
                    f"Phase {run.phase}: the {slot} source holds the reference data, so submitted code could read the "
                    "answers. Keep them in separate folders, Secrets or ConfigMaps.",
                )


def _holds(outer: Source, inner: Source) -> bool:
    if outer.claim and inner.claim:
        return outer.claim.name == inner.claim.name and _within(inner.claim.path, outer.claim.path)
    if outer.needs_staging and (outer.url, outer.upload) == (inner.url, inner.upload):
        # The very same archive is left alone: bundles with no secret answers do give one file for both.
        return outer.path != inner.path and _within(inner.path, outer.path)
    return bool(outer.secret or outer.config_map) and (outer.secret, outer.config_map) == (
        inner.secret,
        inner.config_map,
    )


def _same(one: Source, other: Source) -> bool:
    if one.needs_staging:
        return (one.url, one.upload, one.path) == (other.url, other.upload, other.path)
    return one.files is not None and one.files == other.files


def _within(inner: str | None, outer: str | None) -> bool:
    return PurePosixPath(inner or ".").is_relative_to(outer or ".")
