"""Decides which of a bundle's files a page may publish."""

import hashlib
from functools import cache
from pathlib import Path, PurePosixPath

from podium.api.phase import Phase
from podium.api.sources import Source
from podium.bundles import answer_copies
from podium.bundles.files import Files
from podium.bundles.offline_sources import small_files
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.contract.views import Slot

FIGURES = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".bmp", ".ico", ".mp4", ".webm"}


def location(files: Files, source: Source | None) -> Path | None:
    """Returns the file or folder on this machine that a source was made from. For part of an archive, the archive."""
    if source and files.url and source.url == files.url:
        return (files.top / (source.path or ".")).resolve()
    upload = files.imported.uploads.get(source.upload or "") if source else None
    if not source or not upload or not upload.origin:
        return None
    # A folder's archive holds the folder.
    return upload.origin.parent / (source.path or upload.origin.name) if upload.origin.is_dir() else upload.origin


class Gate:
    """A Gate keeps the answers, and the other files that only some may have, from being published by a link."""

    def __init__(self, files: Files, phases: list[Phase], manifests: set[Path]) -> None:
        self._files, self._phases, self._manifests = files, phases, manifests
        self._answers = [phase.spec.reference_data for phase in phases if phase.spec.reference_data]
        self._sizes_in = cache(answer_copies.sizes_in)

    def objection(self, file: Path) -> str | None:
        """Returns why anyone who can open the site may not have the file, or None."""
        file = file.resolve()
        sources = [(slot, source) for phase in self._phases for slot, source in phase.spec.sources().items()]
        slots = {slot for slot, source in sources if self._holds(source, file)}
        try:
            if Slot.REFERENCE_DATA in slots or self._has_answers(file):
                return "it is reference data, or holds a copy of some"
        except Failure as failure:
            return f"it could not be compared with the reference data. {failure.message.rstrip('.')}"
        if file in self._manifests or file.name.startswith("."):
            return "it is one of the bundle's settings"
        others = [each.source for phase in self._phases for each in phase.spec.downloads]
        others += map(_source_of, self._files.imported.of_kind("Submission"))
        is_restricted = bool(slots) or any(self._holds(source, file) for source in others)
        if Slot.INPUT_DATA in slots or (is_restricted and file.suffix.lower() not in FIGURES):
            return "it is part of a program, a solution, a download or the input data. To publish it, link to a copy"
        return None

    def _holds(self, source: Source | None, file: Path) -> bool:
        return (path := location(self._files, source)) is not None and file.is_relative_to(path.resolve())

    def _has_answers(self, file: Path) -> bool:
        """Tells whether the file, or one inside it, equals a file of the reference data or its whole archive."""
        with file.open("rb") as opened:
            whole = hashlib.file_digest(opened, "sha256").hexdigest()
        inside = answer_copies.Local(file, file.name, PurePosixPath())
        digests, sizes = {whole, *answer_copies.digests(inside)}, answer_copies.sizes_in(inside) | {file.stat().st_size}
        for source in self._answers:
            small = (small_files(self._files.imported, source) or {}).values()
            secret = {source.upload, source.sha256, *(hashlib.sha256(data).hexdigest() for data in small if data)}
            local = answer_copies.local_of(self._files.imported, source)
            if local and not sizes.isdisjoint(self._sizes_in(local)):  # compare sizes first, which is quick
                secret.update(answer_copies.digests(local, sizes))
            if not secret.isdisjoint(digests):
                return True
        return False


def _source_of(submission: Json) -> Source | None:
    upload = submission["spec"]["source"].get("upload")
    return Source(upload=upload) if upload else None
