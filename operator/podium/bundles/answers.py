"""Finds answers that a bundle would give away, where the operator could not tell or does not refuse."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from podium.api.phase import Phase
from podium.api.revision import RunSpec
from podium.api.sources import Source
from podium.bundles.model import Imported
from podium.bundles.objects import model_of
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.rules import exposure

_NO_CLAIM = "own-volume"


def check(imported: Imported, file_of: Callable[[Json], str]) -> None:
    """Call it on objects that are valid."""
    manifests = imported.of_kind("Phase")
    phases = [model_of(Phase, _located(imported, manifest)) for manifest in manifests]
    for manifest, phase in zip(manifests, phases, strict=True):
        siblings = [other for other in phases if other.spec.competition == phase.spec.competition]
        _check_inputs(imported, file_of(manifest), phase, siblings)
        for download in list(manifest["spec"].get("downloads", [])):
            link = str(download.get("url"))
            source = download.get("source") or ({"url": link} if link.startswith("http") else None)
            if source and _holds_answers(_located(imported, source), siblings):
                message = f"The download {download['title']!r} holds reference data, so it is not served."
                imported.warn(file_of(manifest), f"Phase/{phase.name}", message)
                if "url" in download or not _operator_sees(imported, source, phase.spec.competition):
                    manifest["spec"]["downloads"].remove(download)
    for manifest in imported.of_kind("Competition"):
        name, assets = manifest["metadata"]["name"], manifest["spec"].get("assets")
        if assets and _holds_answers(
            _located(imported, assets), [one for one in phases if one.spec.competition == name]
        ):
            imported.warn(
                file_of(manifest), f"Competition/{name}", "Its assets hold reference data, so none is served."
            )
            if not _operator_sees(imported, assets, name):
                del manifest["spec"]["assets"]


def _check_inputs(imported: Imported, file: str, phase: Phase, siblings: list[Phase]) -> None:
    spec, key = phase.spec, f"Phase/{phase.name}"
    run = RunSpec(
        phase=phase.name, ingestion=spec.ingestion, input_data=spec.input_data, reference_data=spec.reference_data
    )
    try:
        exposure.check_exposure([run], _NO_CLAIM, exposure.still_secret(phase, siblings))
    except Failure as failure:
        imported.error(file, key, failure.message)
        return
    for slot, source in run.sources().items():
        if slot in exposure.EXPOSED and run.reference_data and exposure.overlaps(run.reference_data, source):
            message = f"Its {slot} source is the reference data, or lies inside it, and submitted code can read it."
            imported.warn(file, key, f"{message} Make sure that it holds no answers.")


def _holds_answers(source: Json, phases: list[Phase]) -> bool:
    return exposure.holds_secrets(Source.model_validate(source), [phase.spec for phase in phases], _NO_CLAIM)


def _operator_sees(imported: Imported, source: Json, competition: str) -> bool:
    """If so, the operator refuses to serve it, and says so in the Competition's status."""
    stated = [model_of(Phase, one) for one in imported.of_kind("Phase") if one["spec"]["competition"] == competition]
    return _holds_answers(source, stated)


def _located(imported: Imported, value: Any) -> Any:
    """A copy in which each upload is named by its place on this machine, as if that were a bucket.

    A folder and one inside it are uploaded apart, and their digests do not show that one holds the other.
    """
    if isinstance(value, list):
        return [_located(imported, item) for item in value]
    if not isinstance(value, dict):
        return value
    upload = imported.uploads.get(str(value.get("upload")))
    if not upload or not upload.origin:
        return {key: _located(imported, inner) for key, inner in value.items()}
    base = upload.origin.parent if upload.origin.is_dir() else upload.origin  # a folder's archive holds the folder
    place = PurePosixPath(base.as_posix(), value.get("path", ""))
    return {"url": "s3://this-machine/", "path": str(place).lstrip("/")}
