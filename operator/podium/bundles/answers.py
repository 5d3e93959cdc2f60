"""Finds reference data that a bundle would expose, including the cases that the operator misses or allows."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from podium.api.phase import Phase
from podium.api.revision import RunSpec
from podium.api.sources import Source
from podium.bundles.model import Imported
from podium.bundles.objects import model_of, phases_in
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.rules import exposure

_PLACEHOLDER_CLAIM = "own-volume"


def check(imported: Imported, file_of: Callable[[Json], str]) -> None:
    """Reports exposed reference data, and removes the downloads and assets that the operator would serve anyway.

    The objects must have passed `checks.check`.
    """
    manifests = imported.of_kind("Phase")
    phases = phases_in(_with_local_paths(imported, manifests))
    for manifest, phase in zip(manifests, phases, strict=True):
        siblings = [other for other in phases if other.spec.competition == phase.spec.competition]
        _check_inputs(imported, file_of(manifest), phase, siblings)
        for download in list(manifest["spec"].get("downloads", [])):
            link = str(download.get("url"))
            source = download.get("source") or ({"url": link} if link.startswith("http") else None)
            if source and _holds_answers(_with_local_paths(imported, source), siblings):
                message = f"The download {download['title']!r} holds reference data, so it is not served."
                imported.warn(file_of(manifest), f"Phase/{phase.name}", message)
                if "url" in download or not _operator_detects(imported, source, phase.spec.competition):
                    manifest["spec"]["downloads"].remove(download)
    for manifest in imported.of_kind("Competition"):
        name, assets = manifest["metadata"]["name"], manifest["spec"].get("assets")
        if assets and _holds_answers(
            _with_local_paths(imported, assets), [other for other in phases if other.spec.competition == name]
        ):
            imported.warn(
                file_of(manifest), f"Competition/{name}", "Its assets hold reference data, so none is served."
            )
            if not _operator_detects(imported, assets, name):
                del manifest["spec"]["assets"]


def holds_answers(imported: Imported, source: Json, phases: list[Phase]) -> bool:
    """Tells whether a source holds these Phases' reference data, as the operator or this machine's paths show it."""
    names = {phase.name for phase in phases}
    located = phases_in(_with_local_paths(imported, imported.of_kind("Phase")))
    own = [phase for phase in located if phase.name in names]
    return _holds_answers(source, phases) or _holds_answers(_with_local_paths(imported, source), own)


def _check_inputs(imported: Imported, file: str, phase: Phase, siblings: list[Phase]) -> None:
    spec, key = phase.spec, f"Phase/{phase.name}"
    run = RunSpec(
        phase=phase.name, ingestion=spec.ingestion, input_data=spec.input_data, reference_data=spec.reference_data
    )
    try:
        exposure.check_exposure([run], _PLACEHOLDER_CLAIM, exposure.still_secret(phase, siblings))
    except Failure as failure:
        imported.error(file, key, failure.message)
        return
    for slot, source in run.sources().items():
        if slot in exposure.EXPOSED and run.reference_data and exposure.overlaps(run.reference_data, source):
            message = f"Its {slot} source is the reference data, or lies inside it, and submitted code can read it."
            imported.warn(file, key, f"{message} Make sure that it holds no answers.")


def _holds_answers(source: Json, phases: list[Phase]) -> bool:
    return exposure.holds_secrets(Source.model_validate(source), [phase.spec for phase in phases], _PLACEHOLDER_CLAIM)


def _operator_detects(imported: Imported, source: Json, competition: str) -> bool:
    """Tells whether the operator can see that the source holds answers.

    If so, it refuses to serve the source, and says why in the Competition's status.
    """
    phases = [
        model_of(Phase, manifest)
        for manifest in imported.of_kind("Phase")
        if manifest["spec"]["competition"] == competition
    ]
    return _holds_answers(source, phases)


def _with_local_paths(imported: Imported, value: Any) -> Any:
    """Returns a copy that names each upload by its local path, written as a path in a bucket.

    A folder and a folder inside it are separate uploads, and their digests do not show that one holds the other.
    """
    if isinstance(value, list):
        return [_with_local_paths(imported, item) for item in value]
    if not isinstance(value, dict):
        return value
    upload = imported.uploads.get(str(value.get("upload")))
    if not upload or not upload.origin:
        return {key: _with_local_paths(imported, inner) for key, inner in value.items()}
    base = upload.origin.parent if upload.origin.is_dir() else upload.origin  # a folder's archive holds the folder
    local_path = PurePosixPath(base.as_posix(), value.get("path", ""))
    return {"url": "s3://this-machine/", "path": str(local_path).lstrip("/")}
