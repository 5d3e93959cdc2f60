"""Stores files under their digest."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from podium.contract import volume
from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingResult
from podium.contract.volume import CONTENT, MANIFEST, ORIGINAL, Area
from podium.store.archive import is_archive, unpack
from podium.store.disk import draft_in, make_readable, publish
from podium.store.entries import UNSUPPORTED_METHOD
from podium.store.limits import ORGANISER_LIMITS, SUBMISSION_LIMITS, readable_size


def receive(
    volume_root: Path,
    area: Area,
    chunks: Iterable[bytes],
    filename: str,
    expected_sha256: str | None = None,
    max_bytes: int | None = None,
) -> StagingResult:
    """A bad archive is stored, with the reason in its Receipt. After a Failure nothing is stored."""
    with draft_in(volume_root / area) as draft:
        sha256, size = save(chunks, draft / ORIGINAL, size_limit(area, max_bytes), expected_sha256)
        if known := find(volume_root, area, sha256, filename):
            return known
        receipt = StagingResult(sha256=sha256, filename=plain_name(filename), size=size, files=1)
        if area == Area.SUBMISSIONS and is_archive(draft / ORIGINAL, receipt.filename):
            receipt = _unpacked(draft / ORIGINAL, draft, receipt)
        publish(draft, volume_root / volume.upload(area, sha256), receipt.dumps())
        return receipt


def find(volume_root: Path, area: Area, sha256: str, filename: str) -> StagingResult | None:
    """What `receive` would answer, if the bytes are there already."""
    folder = volume_root / volume.upload(area, sha256)
    with suppress(OSError):  # `podium gc` spares what was wanted lately
        os.utime(folder)
    receipt = read_receipt(folder, filename)
    if not receipt or area != Area.SUBMISSIONS:
        return receipt
    if UNSUPPORTED_METHOD in receipt.message.partition("\n")[0]:  # it may have come to a release that read fewer
        receipt = replace(receipt, reason=None, message="")
    elif receipt.reason:
        return receipt
    if is_archive(folder / ORIGINAL, receipt.filename) and not any((folder / CONTENT).glob("*")):
        with draft_in(volume_root / area) as draft:  # or it first came under a name that is not an archive's
            receipt = _unpacked(folder / ORIGINAL, draft, receipt)
            first = read_receipt(folder) or receipt
            publish(draft, folder, replace(receipt, filename=first.filename).dumps())
    return receipt


def read_receipt(upload_folder: Path, filename: str | None = None) -> StagingResult | None:
    """The same bytes can be an archive under one name and a plain file under another.

    This answers for `filename`, by default the name that they first came under.
    """
    try:
        receipt = StagingResult.loads((upload_folder / MANIFEST).read_text(encoding="utf-8"))
    except FileNotFoundError:
        return None
    receipt = replace(receipt, filename=plain_name(filename or receipt.filename))
    original = upload_folder / ORIGINAL
    if original.exists() and not is_archive(original, receipt.filename):
        return replace(receipt, reason=None, message="", files=1)
    return receipt


def save(chunks: Iterable[bytes], path: Path, max_bytes: int, expected_sha256: str | None = None) -> tuple[str, int]:
    """Returns the digest and the size."""
    digest, size = hashlib.sha256(), 0
    with path.open("wb") as file:
        for chunk in chunks:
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


def check_digest(found: str, expected: str | None) -> None:
    if expected and found != expected.lower():
        message = f"The file's sha256 is {found}, not {expected}. If it was meant to change, give the new digest."
        raise Failure(Reason.CHECKSUM_MISMATCH, message)


def plain_name(filename: str) -> str:
    """One path segment, whatever the sender called the file. A long name keeps its ending."""
    last = filename.replace("\\", "/").rpartition("/")[2]
    name = "".join(letter if letter.isprintable() else "_" for letter in last)
    name = name.encode()[-250:].decode(errors="ignore")
    return name if name.strip(".") else "file"


def _unpacked(original: Path, draft: Path, receipt: StagingResult) -> StagingResult:
    try:
        return replace(receipt, files=unpack(original, draft / CONTENT, SUBMISSION_LIMITS))
    except Failure as failure:
        if failure.reason == Reason.VOLUME_FULL:  # says nothing about these bytes, so it must not be remembered
            raise
        shutil.rmtree(draft / CONTENT, ignore_errors=True)
        return replace(receipt, reason=failure.reason.value, message=failure.message, files=0)
