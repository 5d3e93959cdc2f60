"""Measures a participant's uploads against their share of the volume, `storage.perParticipant`."""

import os
from contextlib import suppress
from pathlib import Path

from podium.contract.reasons import Failure, Reason
from podium.contract.staging import Share, StagingResult
from podium.contract.volume import MANIFEST, Area
from podium.store.limits import readable_size
from podium.store.space import BLOCK_BYTES


def footprint(upload: StagingResult) -> int:
    """Returns what an upload counts for: itself, and its unpacked files with a block more for each but the first."""
    return upload.size + upload.unpacked_size + BLOCK_BYTES * max(0, upload.files - 1)


def bytes_left(share: Share, volume_root: Path, sha256: str = "") -> int:
    """Returns what is left of the share. The upload `sha256` is left out, since equal files are stored once."""
    area, used = volume_root / Area.SUBMISSIONS, share.other_bytes
    for name in _folders(area, share.uploads) - {sha256}:
        with suppress(FileNotFoundError):
            used += footprint(StagingResult.loads((area / name / MANIFEST).read_text(encoding="utf-8")))
    return max(0, share.limit - used)


def exceeded(share: Share, left: int) -> Failure:
    remedy = "Submit something smaller, or ask" if left else "Ask"
    message = (
        f"It does not fit in the {readable_size(left)} that you have left of {readable_size(share.limit)} of storage. "
        f"{remedy} the organiser for more room."
    )
    return Failure(Reason.TOO_LARGE, message)


def _folders(area: Path, digests: list[str]) -> set[str]:
    """Returns the folders that the digests name. A Job is given only the start of each."""
    if not (starts := {digest for digest in digests if len(digest) == Share.SHORT_DIGEST}):
        return set(digests)
    return {name for name in os.listdir(area) if name[: Share.SHORT_DIGEST] in starts}
