"""Unpacks a submitted archive beside its original, within the limits of the Phase and of the participant."""

import shutil
import threading
from dataclasses import dataclass, replace
from pathlib import Path

from podium.contract.reasons import Failure, Reason
from podium.contract.staging import Share, StagingResult
from podium.store import shares
from podium.store.archive import unpack_and_measure
from podium.store.entries import TooManyBytes, too_many_bytes
from podium.store.limits import SMALL_LIMITS, SUBMISSION_LIMITS, Limits

_TURN_SECONDS = 5
_turns = threading.BoundedSemaphore(2)  # for small archives, in one process


@dataclass(frozen=True)
class Bounds:
    """Says how far one upload is unpacked. These differ between Phases and participants, so no manifest holds them."""

    max_bytes: int = SUBMISSION_LIMITS.unpacked_bytes
    share: Share | None = None
    only_small: bool = False  # anything else stays packed, for a Job

    def check(self, upload: StagingResult, volume_root: Path) -> StagingResult:
        """Returns the upload, or raises TooLarge."""
        check_unpacked_size(upload.unpacked_size, self.max_bytes)
        if self.share and shares.footprint(upload) > (left := self.left(upload, volume_root)):
            raise shares.exceeded(self.share, left)
        return upload

    def left(self, upload: StagingResult, volume_root: Path) -> int:
        """Returns how much the upload may take of the participant's share."""
        return shares.bytes_left(self.share, volume_root, upload.sha256) if self.share else upload.size + self.max_bytes


WHOLE = Bounds()
ONLY_SMALL = Bounds(only_small=True)


def check_unpacked_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise too_many_bytes(replace(SUBMISSION_LIMITS, unpacked_bytes=max_bytes), size)


def unpack_upload(
    original: Path, content: Path, upload: StagingResult, bounds: Bounds, volume_root: Path
) -> StagingResult:
    """Returns the result to store: unpacked, still packed, or with the reason why no Phase could take the archive."""
    if not bounds.only_small:
        return _unpack(original, content, upload, bounds, volume_root, SUBMISSION_LIMITS)
    if upload.size > SMALL_LIMITS.archive_bytes or not _turns.acquire(timeout=_TURN_SECONDS):
        return replace(upload, packed=True)
    try:
        return _unpack(original, content, upload, bounds, volume_root, SMALL_LIMITS)
    finally:
        _turns.release()


def _unpack(
    original: Path, content: Path, upload: StagingResult, bounds: Bounds, volume_root: Path, limits: Limits
) -> StagingResult:
    most = min(limits.unpacked_bytes, bounds.max_bytes, bounds.left(upload, volume_root) - upload.size)
    try:
        files, size = unpack_and_measure(original, content, replace(limits, unpacked_bytes=most))
    except Failure as failure:
        shutil.rmtree(content, ignore_errors=True)
        if failure.reason is Reason.VOLUME_FULL:  # this is not the archive's fault, so do not store it
            raise
        if isinstance(failure, TooManyBytes):
            bounds.check(replace(upload, unpacked_size=failure.size), volume_root)
        if failure.reason is Reason.TOO_LARGE and bounds.only_small:
            return replace(upload, packed=True)
        if isinstance(failure, TooManyBytes):  # the share has grown meanwhile
            raise
        return replace(upload, reason=failure.reason.value, message=failure.message, files=0)
    return bounds.check(replace(upload, files=files, unpacked_size=size), volume_root)
