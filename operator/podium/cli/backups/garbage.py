"""Finds the folders on a volume that no object refers to."""

import re
from collections.abc import Iterable, Iterator, Sequence

from podium.api.revision import Revision
from podium.cli.phases import phases_in
from podium.cli.reading import parsed
from podium.cli.references import nested_fields
from podium.cli.status import FINAL_STATES, status_of
from podium.contract import volume
from podium.contract.objects import Json
from podium.contract.reasons import Reason
from podium.contract.volume import Area
from podium.store.disk import INCOMING

_DIGEST = re.compile("(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])")


def unreferenced(folders: Iterable[str], objects: Sequence[Json]) -> list[str]:
    """Returns the folders that nothing refers to, either directly or by their parent.

    Pass the whole namespace's objects: Competitions can share a claim, and a Submission can outlive its Phase.
    """
    kept = set(_references(objects))
    return [folder for folder in folders if kept.isdisjoint((folder, folder.rpartition("/")[0]))]


def _references(objects: Sequence[Json]) -> Iterator[str]:
    """Yields each folder that the objects need."""

    def of_kind(kind: str) -> list[Json]:
        return [raw for raw in objects if raw["kind"] == kind]

    for raw in (*of_kind("Competition"), *of_kind("Phase")):
        for _, value in nested_fields(raw.get("spec")):
            if isinstance(value, str):
                yield from (volume.upload(Area.ORGANISER, digest) for digest in _DIGEST.findall(value.lower()))
    images = {}
    for competition in of_kind("Competition"):
        images[competition["metadata"]["name"]] = competition.get("spec", {}).get("image")
        for source in status_of(competition).get("sources", []):
            yield volume.staged(source["key"])
            if source["reason"] == Reason.STAGING:  # keep its temporary folders: one looks unused until staging ends
                yield f"{volume.STAGED}/{INCOMING}"
    for phase in phases_in(of_kind("Phase")):
        spec = phase.spec
        # Only the operator knows the chart's image. Keys that depend on it are in status.sources.
        yield from map(volume.staged, spec.with_images(images.get(spec.competition) or "").staged_keys().values())
    pinned = set()
    for submission in of_kind("Submission"):
        source, status = submission["spec"]["source"], status_of(submission)
        yield status.get("resultsFolder") or volume.results(submission["metadata"]["uid"])
        if packages := status.get("packages"):
            yield packages
        for digest in filter(
            None, (source.get("upload"), source.get("sha256"), status.get("source", {}).get("sha256"))
        ):
            yield volume.upload(Area.SUBMISSIONS, digest.lower())
        if status.get("state") not in FINAL_STATES:
            pinned.add(status.get("revision"))
    for revision in of_kind("ControllerRevision"):
        if revision["metadata"]["name"] in pinned:
            for run in parsed(Revision, revision["data"]).runs:
                yield from map(volume.staged, run.staged_keys().values())
