"""Finds answers that a bundle would give away, where the operator could not tell or does not refuse."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.api.revision import RunSpec
from podium.api.sources import Source
from podium.bundles.model import Imported, Json
from podium.bundles.objects import model_of
from podium.contract.reasons import Failure
from podium.rules import exposure


def check(imported: Imported, file_of: Callable[[Json], str]) -> None:
    """Call it on objects that are valid."""
    manifests = imported.of_kind("Phase")
    phases = [model_of(Phase, _located(imported, manifest)) for manifest in manifests]
    for manifest, phase in zip(manifests, phases, strict=True):
        siblings = [other for other in phases if other.spec.competition == phase.spec.competition]
        file, key = file_of(manifest), f"Phase/{phase.name}"
        run = RunSpec(
            phase=phase.name,
            ingestion=phase.spec.ingestion,
            input_data=phase.spec.input_data,
            reference_data=phase.spec.reference_data,
        )
        try:
            exposure.check_exposure([run], "none", exposure.still_secret(phase, siblings))
        except Failure as failure:
            imported.error(file, key, failure.message)
            continue
        for slot, source in run.sources().items():
            if slot in exposure.EXPOSED and run.reference_data and exposure.overlaps(run.reference_data, source):
                message = f"Its {slot} source is the reference data, or lies inside it, and submitted code can read it."
                imported.warn(file, key, f"{message} Make sure that it holds no answers.")
        served = [_download(one.source, one.url) for one in phase.spec.downloads]
        for index, download in reversed(list(enumerate(served))):
            if download and exposure.holds_secrets(download, [other.spec for other in siblings], "none"):
                title = manifest["spec"]["downloads"].pop(index)["title"]
                imported.warn(file, key, f"The download {title!r} holds reference data, so it is left out.")
    for manifest in imported.of_kind("Competition"):
        competition = model_of(Competition, _located(imported, manifest))
        specs = [phase.spec for phase in phases if phase.spec.competition == competition.name]
        if competition.spec.assets and exposure.holds_secrets(competition.spec.assets, specs, "none"):
            del manifest["spec"]["assets"]
            message = "Its assets hold reference data, so they are left out."
            imported.warn(file_of(manifest), f"Competition/{competition.name}", message)


def _download(source: Source | None, link: str | None) -> Source | None:
    return source or (Source(url=link) if link and link.startswith("http") else None)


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
