"""Stores files under their digest."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from podium.contract import volume
from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingResult
from podium.contract.volume import CONTENT, MANIFEST, ORIGINAL, Area
from podium.store.archive import is_archive
from podium.store.disk import draft_in, make_readable, mark_used, publish
from podium.store.entries import UNSUPPORTED_METHOD
from podium.store.limits import ORGANISER_LIMITS, SUBMISSION_LIMITS, readable_size
from podium.store.space import Room
from podium.store.unpacking import WHOLE, Bounds, unpack_upload

NOT_ON_VOLUME = "The upload is not on this competition's volume. Send it with `podium submit`."


def receive(
    volume_root: Path,
    area: Area,
    chunks: Iterable[bytes],
    filename: str,
    expected_sha256: str | None = None,
    max_bytes: int | None = None,
    bounds: Bounds = WHOLE,
) -> StagingResult:
    """Stores an upload. A bad archive is stored too, with the reason in its result. A Failure stores nothing."""
    with draft_in(volume_root / area) as draft:
        sha256, size = save(chunks, draft / ORIGINAL, size_limit(area, max_bytes), expected_sha256)
        if existing := find(volume_root, area, sha256, filename, bounds):
            return existing
        result = StagingResult(sha256=sha256, filename=plain_name(filename), size=size, files=1)
        bounds.check(result, volume_root)
        if area == Area.SUBMISSIONS and is_archive(draft / ORIGINAL, result.filename):
            result = unpack_upload(draft / ORIGINAL, draft / CONTENT, result, bounds, volume_root)
        publish(
            draft,
            volume_root / volume.upload(area, sha256),
            replace(result, packed=False).dumps(),
            keep_first=result.packed,
        )
        return result


def find(volume_root: Path, area: Area, sha256: str, filename: str, bounds: Bounds = WHOLE) -> StagingResult | None:
    """Returns what `receive` would, if the bytes are on the volume already. It unpacks them if that is still due."""
    folder = volume_root / volume.upload(area, sha256)
    mark_used(folder)
    result = read_manifest(folder, filename)
    if not result or area != Area.SUBMISSIONS:
        return result
    if UNSUPPORTED_METHOD in result.message.partition("\n")[0]:  # an older release read fewer methods, so try again
        result = replace(result, reason=None, message="", files=1)
    if is_packed(folder, bounds.check(result, volume_root)):
        with draft_in(volume_root / area) as draft:
            result = unpack_upload(folder / ORIGINAL, draft / CONTENT, result, bounds, volume_root)
            if not result.packed:
                first = read_manifest(folder) or result
                publish(draft, folder, replace(result, filename=first.filename).dumps())
    return result


def is_packed(upload_folder: Path, result: StagingResult) -> bool:
    """Tells whether a submitted archive has yet to be unpacked: it was large, or its first name was no archive's."""
    if result.reason or not result.files or not is_archive(upload_folder / ORIGINAL, result.filename):
        return False
    return not any((upload_folder / CONTENT).glob("*"))


def read_manifest(upload_folder: Path, filename: str | None = None) -> StagingResult | None:
    """Returns the stored result for an upload or a staged source, or None if the folder is incomplete.

    The same bytes can be an archive under one name and a plain file under another. The result is for `filename`, which
    defaults to the name that they were first uploaded with.
    """
    try:
        result = StagingResult.loads((upload_folder / MANIFEST).read_text(encoding="utf-8"))
    except FileNotFoundError:
        return None
    result = replace(result, filename=plain_name(filename or result.filename))
    original = upload_folder / ORIGINAL
    if original.exists() and not is_archive(original, result.filename):
        return replace(result, reason=None, message="", files=1, unpacked_size=0)
    return result


def save(chunks: Iterable[bytes], path: Path, max_bytes: int, expected_sha256: str | None = None) -> tuple[str, int]:
    """Writes the chunks to a file, and returns its digest and size."""
    digest, size = hashlib.sha256(), 0
    with path.open("wb") as file:
        for chunk in Room(path).taking(chunks):
            size += len(chunk)
            check_size(size, max_bytes)
            digest.update(chunk)
            file.write(chunk)
        file.flush()
        os.fsync(file.fileno())
    make_readable(path)
    check_digest(digest.hexdigest(), expected_sha256)
    return digest.hexdigest(), size


def size_limit(area: Area, max_bytes: int | None = None) -> int:
    ceiling = (SUBMISSION_LIMITS if area == Area.SUBMISSIONS else ORGANISER_LIMITS).archive_bytes
    return ceiling if max_bytes is None else min(max_bytes, ceiling)


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        message = f"The file is larger than the limit of {readable_size(max_bytes)}. Leave out what is not needed."
        raise Failure(Reason.TOO_LARGE, message)


def check_digest(actual: str, expected: str | None) -> None:
    if expected and actual != expected.lower():
        message = f"The file's sha256 is {actual}, not {expected}. If it was meant to change, give the new digest."
        raise Failure(Reason.CHECKSUM_MISMATCH, message)


def plain_name(filename: str) -> str:
    """Returns the name as one safe path segment, whatever the sender called the file. A long name keeps its ending."""
    last = filename.replace("\\", "/").rpartition("/")[2]
    name = "".join(letter if letter.isprintable() else "_" for letter in last)
    name = name.encode()[-250:].decode(errors="ignore")
    return name if name.strip(".") else "file"
