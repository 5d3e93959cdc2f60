"""Finds copies of the reference data inside the local folders and archives that participants or their code can read."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.api.public import public_sources
from podium.api.sources import Source
from podium.bundles.model import Imported
from podium.bundles.objects import model_of, phases_in
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.rules import exposure
from podium.store.archive import ORGANISER_LIMITS, is_archive
from podium.store.disk import chunks_of
from podium.store.entries import read_entries


class Local(NamedTuple):
    """Locates an uploaded source on this machine."""

    file: Path
    filename: str
    inner: PurePosixPath


def check(imported: Imported, file_of: Callable[[Json], str]) -> None:
    """Reports each such source that has every file of some reference data. The objects must have been checked."""
    phases = phases_in(imported.objects)
    sizes = cache(sizes_in)

    def report(manifest: Json, exposed: Source, secret: list[Phase], readers: str) -> None:
        for phase in secret:
            outer, answers = local_of(imported, exposed), local_of(imported, phase.spec.reference_data)
            if not outer or not answers or outer == answers:  # `answers.check` deals with one source in both places
                continue
            if not sizes(answers) or not sizes(answers) <= sizes(outer):  # compare sizes first, which is quick
                continue
            copies, originals = digests(outer, sizes(answers)), digests(answers, sizes(answers))
            if originals.keys() <= copies.keys():
                imported.error(
                    file_of(manifest),
                    f"{manifest['kind']}/{manifest['metadata']['name']}",
                    f"{copies[min(originals)]} is a copy of the reference data of Phase {phase.name}, and {readers} "
                    "could read it. Move it out.",
                )
                return

    try:
        for manifest, phase in zip(imported.of_kind("Phase"), phases, strict=True):
            siblings = [other for other in phases if other.spec.competition == phase.spec.competition]
            secret = exposure.still_secret(phase, siblings)
            for slot, source in phase.spec.sources().items():
                if slot in exposure.EXPOSED:
                    report(manifest, source, secret, "submitted code")
            for source in filter(None, (download.source for download in phase.spec.downloads)):
                report(manifest, source, secret, "participants")
        for manifest in imported.of_kind("Competition"):
            competition = model_of(Competition, manifest)
            own = [phase for phase in phases if phase.spec.competition == competition.name]
            for source in public_sources(competition, []).values():
                report(manifest, source, own, "anyone")
    except Failure as failure:
        imported.error("", "", failure.message)


def local_of(imported: Imported, source: Source | None) -> Local | None:
    if not source or not (upload := imported.uploads.get(source.upload or "")):
        return None
    return Local(upload.path, source.filename or upload.filename, PurePosixPath(source.path or "."))


def _files(local: Local) -> Iterator[tuple[str, int, Callable[[], Iterator[bytes]]]]:
    """Yields each file's name and size, and a function that reads it."""
    if not is_archive(local.file, local.filename):
        with local.file.open("rb") as file:
            yield local.filename, local.file.stat().st_size, partial(chunks_of, file)
        return
    with closing(read_entries(local.file, ORGANISER_LIMITS)) as entries:
        for entry in entries:
            path = PurePosixPath(entry.name.replace("\\", "/"))
            if entry.kind == "file" and path.is_relative_to(local.inner):
                yield str(path), entry.size, entry.chunks


def sizes_in(local: Local) -> set[int]:
    return {size for _, size, _ in _files(local) if size}


def digests(local: Local, sizes: set[int] | None = None) -> dict[str, str]:
    """Returns the names of the files that are not empty, or have one of these sizes, by digest."""
    names = {}
    for name, size, chunks in _files(local):
        if size and (sizes is None or size in sizes):
            digest = hashlib.sha256()
            for chunk in chunks():
                digest.update(chunk)
            names[digest.hexdigest()] = name
    return names
